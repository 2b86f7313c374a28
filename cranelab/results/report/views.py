"""What each camera was showing at each tick, worked out again from the recording."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from cranelab.core.signals import Observation, Tick
from cranelab.core.units import TICK_S
from cranelab.results.result import Result
from cranelab.sim.realise.cameras import inject_fault, new_shutters
from cranelab.sim.rig import HISTORY_S
from cranelab.sim.truth import Truth, between_ticks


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
    shutters = new_shutters(result.scenario)
    for fault, began_s in result.faults_began():
        inject_fault(fault, shutters, began_s)
    history: deque[Truth] = deque(maxlen=round(HISTORY_S / TICK_S))
    views: dict[str, View] = {}
    for tick, truth in recording:
        history.append(truth)
        for seen in tick.observations:
            name, faults = seen.camera, shutters[seen.camera].faults.at(seen.captured_s)
            if name in views and faults.frozen:
                views[name] = replace(views[name], observation=seen, target_box_px=None)
            else:
                views[name] = View(
                    truth=between_ticks(history, TICK_S, seen.captured_s),
                    covered=faults.covered,
                    observation=seen,
                )
        for name, box_px in (tick.status.target_boxes_px or {}).items():
            views[name] = replace(views[name], target_box_px=box_px)
        yield tick, truth, dict(views)
