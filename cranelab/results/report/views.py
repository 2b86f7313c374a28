"""What each camera was showing at each tick, worked out again from the recording."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from cranelab.core.signals import Observation, Tick
from cranelab.results.result import Result
from cranelab.scenarios import build
from cranelab.sim.shutter import Shutter
from cranelab.sim.truth import Truth

_HISTORY_S = 5.0  # longer than any camera's latency


@dataclass(frozen=True, slots=True, kw_only=True)
class View:
    """One camera's newest frame."""

    truth: Truth  # when its picture was taken: long ago, if the camera is frozen
    covered: bool
    observation: Observation
    target_box_px: tuple[float, float, float, float] | None = None


def with_views(
    result: Result, recording: Iterable[tuple[Tick, Truth]]
) -> Iterator[tuple[Tick, Truth, dict[str, View]]]:
    """Adds the views by camera. One that has sent no frame yet is missing."""
    shutters = _shutters(result)
    history: deque[Truth] = deque(maxlen=round(_HISTORY_S / build.TICK_S))
    views: dict[str, View] = {}
    for tick, truth in recording:
        history.append(truth)
        for seen in tick.observations:
            name, shutter = seen.camera, shutters[seen.camera]
            if name in views and shutter.has("camera_freeze", seen.captured_s):
                views[name] = replace(views[name], observation=seen, target_box_px=None)
            else:
                views[name] = View(
                    truth=_truth_at(history, seen.captured_s),
                    covered=shutter.has("camera_cover", seen.captured_s),
                    observation=seen,
                )
        for name, box_px in (tick.status.target_boxes_px or {}).items():
            views[name] = replace(views[name], target_box_px=box_px)
        yield tick, truth, dict(views)


def _shutters(result: Result) -> dict[str, Shutter]:
    scenario = result.scenario
    shutters = {
        camera.name: Shutter(camera.name, build.timing(scenario), scenario.seed)
        for camera in build.cameras(scenario)
    }
    for fault, began_s in result.faults_began():
        for name, shutter in shutters.items():
            if fault.camera in ("spreader", name):
                shutter.inject(fault.kind, began_s, began_s + (fault.for_s or math.inf))
    return shutters


def _truth_at(history: deque[Truth], time_s: float) -> Truth:
    ticks_ago = min(max((history[-1].time_s - time_s) / build.TICK_S, 0.0), len(history) - 1)
    later, earlier = history[-1 - math.floor(ticks_ago)], history[-1 - math.ceil(ticks_ago)]
    return replace(
        later,
        time_s=time_s,
        spreader=later.spreader.toward(earlier.spreader, ticks_ago % 1),
        target=later.target.toward(earlier.target, ticks_ago % 1),
    )
