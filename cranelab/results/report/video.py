"""The report's video: a rig's recorded frames, or a simulation drawn again from its truth."""

import io
import math
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction

import cv2
import numpy as np

from cranelab.core.camera import Lens, SpreaderCamera, ZoneCamera
from cranelab.core.errors import MachineError
from cranelab.core.signals import GuardState, Phase, Tick
from cranelab.core.units import TICK_S, Pixels
from cranelab.results.mp4 import write_video
from cranelab.results.recording import Recording
from cranelab.results.report import montage
from cranelab.results.report.plan import Plan
from cranelab.results.report.reel import recorded_frames
from cranelab.results.report.views import View, with_views
from cranelab.results.result import Result
from cranelab.scenarios.nominal_crane import spreader_cameras
from cranelab.scenarios.nominal_guard import guard_spec
from cranelab.sim.realise.cameras import sensor_spec, true_mount
from cranelab.sim.realise.yard import scene_with_masts
from cranelab.sim.scene import RendererChoice
from cranelab.sim.truth import Truth

RATE_HZ = 10
MAX_FRAMES = 300


@dataclass(frozen=True, slots=True, kw_only=True)
class Video:
    mp4: bytes
    poster_jpeg: bytes
    speedup: int  # simulated seconds in each second of video


def speedup_for(duration_s: float) -> int:
    return max(math.ceil(duration_s * RATE_HZ / MAX_FRAMES), 1)


def film(
    result: Result,
    recording: Recording,
    choice: RendererChoice,
    on_progress: Callable[[float], None],
) -> Video:
    """Raises `MachineError` without OpenGL. `on_progress` is given the simulated time."""
    speedup, poster_s = speedup_for(result.duration_s), _poster_s(result)
    mp4, poster = io.BytesIO(), None
    pictures = (
        recorded_frames(recording, speedup / RATE_HZ, speedup)
        if result.rig
        else _frames(result, recording.with_truth(), choice, speedup)
    )
    # A key frame each second, so that a click on a plot seeks at once.
    with write_video(mp4, Fraction(RATE_HZ), crf="25", g=str(RATE_HZ)) as write, closing(pictures):
        for time_s, image in pictures:
            write(image)
            if poster is None or time_s <= poster_s:
                poster = image
            on_progress(time_s)
    if poster is None:
        raise MachineError("No camera's frames were used in this run.")
    _, jpeg = cv2.imencode(".jpg", poster[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 88))
    return Video(mp4=mp4.getvalue(), poster_jpeg=jpeg.tobytes(), speedup=speedup)


def _poster_s(result: Result) -> float:
    """Just after a stop for a person, or else as the descent starts and the holes are large."""
    stops_s = [event.time_s + 2 for event in result.events if event.name == GuardState.DANGER]
    starts_s = [event.time_s for event in result.events if event.name == Phase.DESCEND]
    return [*stops_s, *starts_s, result.duration_s / 2][0]


def _frames(
    result: Result, recording: Iterable[tuple[Tick, Truth]], choice: RendererChoice, speedup: int
) -> Generator[tuple[float, Pixels], None, None]:
    from cranelab.sim.camera import SimCamera
    from cranelab.sim.overview import OverviewCamera
    from cranelab.sim.render.renderer import Renderer

    scenario = result.scenario
    scene = scene_with_masts(scenario)
    ticks_per_frame = round(speedup / RATE_HZ / TICK_S)
    last_tick = round(result.duration_s / TICK_S)
    with Renderer(scene, choice) as renderer:
        overview = OverviewCamera(scene, renderer, montage.YARD_PX)
        mounts = spreader_cameras(scenario)
        zone = guard_spec(scenario).cameras[:2] if scenario.is_guarded else ()
        plan = Plan(scenario, montage.PLAN_PX) if zone else None
        # A zone camera's tile is small, so drawing all of its pixels would only cost time.
        drawn: list[SpreaderCamera | ZoneCamera] = [*mounts]
        drawn += [replace(mount, lens=mount.lens.scaled(0.5)) for mount in zone]
        cameras = {
            mount.name: SimCamera(
                true_mount(scenario, mount),
                sensor_spec(scenario, mount.role),
                renderer,
                scenario.seed,
            )
            for mount in drawn
        }
        taken: dict[str, tuple[Truth, Pixels]] = {}  # so that a frozen picture's noise freezes too

        def tile(name: str, lens: Lens, view: View | None, size_px: tuple[int, int]) -> Pixels:
            if view is None:
                return montage.waiting_tile(name, size_px)
            if name not in taken or taken[name][0] is not view.truth:
                taken[name] = view.truth, cameras[name].picture(view.truth, covered=view.covered)
            return montage.camera_tile(
                taken[name][1], view.observation, view.target_box_px, size_px, lens
            )

        for index, (tick, truth, views) in enumerate(with_views(result, recording)):
            if index % ticks_per_frame and index != last_tick:
                continue
            tiles = [
                tile(one.name, one.lens, views.get(one.name), montage.TILE_PX) for one in mounts
            ]
            frame = montage.montage(overview.picture(truth), tiles, tick, speedup)
            if plan and tick.status.guard:
                size_px = montage.ZONE_TILE_PX
                tiles = [tile(one.name, one.lens, views.get(one.name), size_px) for one in zone]
                row = montage.guard_row(tiles, plan.now(tick, truth), tick.status.guard)
                frame = np.vstack((row, frame))  # above, where a player's controls do not cover it
            yield tick.now_s, frame
