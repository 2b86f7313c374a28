"""The report's video, drawn again from the recorded truth and encoded as it goes."""

import io
import math
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass

import av
import cv2

from cranelab.core.signals import Phase, Tick
from cranelab.core.units import Pixels
from cranelab.results.report import montage
from cranelab.results.report.views import with_views
from cranelab.results.result import Result
from cranelab.scenarios import build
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
    recording: Iterable[tuple[Tick, Truth]],
    choice: RendererChoice,
    on_progress: Callable[[float], None],
) -> Video:
    """Raises `MachineError` without OpenGL. `on_progress` is given the simulated time."""
    speedup, poster_s = speedup_for(result.duration_s), _poster_s(result)
    mp4 = io.BytesIO()
    with (
        av.open(mp4, "w", format="mp4") as container,
        closing(_frames(result, recording, choice, speedup)) as frames,
    ):
        # A key frame each second, so that a click on a plot seeks at once.
        options = {"preset": "veryfast", "crf": "25", "g": str(RATE_HZ), "threads": "2"}
        stream = container.add_stream("libx264", rate=RATE_HZ, options=options)
        stream.width, stream.height = montage.SIZE_PX
        stream.pix_fmt = "yuv420p"  # the one that every browser plays
        for time_s, image in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
            if time_s <= poster_s:
                poster = image
            on_progress(time_s)
        container.mux(stream.encode())
    _, jpeg = cv2.imencode(".jpg", poster[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 88))
    return Video(mp4=mp4.getvalue(), poster_jpeg=jpeg.tobytes(), speedup=speedup)


def _poster_s(result: Result) -> float:
    """As the descent starts, the holes are large and still in view."""
    starts_s = (event.time_s for event in result.events if event.name == Phase.DESCEND)
    return next(starts_s, result.duration_s / 2)


def _frames(
    result: Result, recording: Iterable[tuple[Tick, Truth]], choice: RendererChoice, speedup: int
) -> Generator[tuple[float, Pixels], None, None]:
    from cranelab.sim.camera import OverviewCamera, SimCamera
    from cranelab.sim.render.renderer import Renderer

    scenario = result.scenario
    scene = build.scene(scenario)
    ticks_per_frame = round(speedup / RATE_HZ / build.TICK_S)
    last_tick = round(result.duration_s / build.TICK_S)
    with Renderer(scene, choice) as renderer:
        overview = OverviewCamera(scene, renderer, montage.YARD_PX)
        cameras = {
            mount.name: SimCamera(mount, build.sensor_spec(scenario), renderer, scenario.seed)
            for mount in build.cameras(scenario)
        }
        taken: dict[str, tuple[Truth, Pixels]] = {}  # so that a frozen picture's noise freezes too
        for index, (tick, truth, views) in enumerate(with_views(result, recording)):
            if index % ticks_per_frame and index != last_tick:
                continue
            for name, view in views.items():
                if name not in taken or taken[name][0] is not view.truth:
                    picture = cameras[name].picture(view.truth, covered=view.covered)
                    taken[name] = view.truth, picture
            tiles = [
                montage.camera_tile(taken[name][1], views[name])
                if name in views
                else montage.waiting_tile(name)
                for name in cameras
            ]
            yield tick.now_s, montage.montage(overview.picture(truth), tiles, tick, speedup)
