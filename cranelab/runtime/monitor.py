"""The newest of a running loop, for another thread to look at.

The loop only ever replaces a reference or appends to a bounded queue, so no reader can delay it.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from cranelab.core.nominal import NominalConfig
from cranelab.core.signals import Frame, Observation, Tick
from cranelab.core.units import TICK_S, Pixels
from cranelab.results.result import Result
from cranelab.runtime.live.messages import LinkHealth
from cranelab.scenarios import Scenario
from cranelab.scenarios.mission import Mission
from cranelab.sim.truth import Truth

HISTORY_S = 30.0
STOPPED = "stopped by the stop button"
_FRAMES_KEPT = 8  # of each camera, until what was found in one arrives
_WATCHED_FOR_S = 1.0

Mode = Literal["starting", "running", "paused", "ended"]


class Picture(NamedTuple):
    seen: Observation
    image: Pixels | None  # an ideal sensor takes none
    target_box_px: tuple[float, float, float, float] | None = None
    is_preview: bool = False  # drawn for a paused start, and never searched


class Moment(NamedTuple):
    tick: Tick
    truth: Truth | None
    links: Mapping[str, LinkHealth]
    published_s: float  # on the monotonic clock


@dataclass(slots=True, kw_only=True)
class WatchedRun:
    """One run, from its first tick."""

    number: int
    scenario: Scenario
    nominal: NominalConfig
    mission: Mission | None
    now: Moment | None = None
    ticks: deque[Tick] = field(default_factory=lambda: deque(maxlen=round(HISTORY_S / TICK_S)))
    pictures: dict[str, Picture] = field(default_factory=dict)
    result: Result | None = None


class Monitor:
    def __init__(self) -> None:
        self.run: WatchedRun | None = None
        self.mode: Mode = "starting"
        self.message = ""
        self.is_behind = False  # whether a simulation has lately fallen behind the wall's clock
        self.stop = threading.Event()  # set it to bring a real rig to rest, and end its run
        self._frames: dict[str, deque[Frame]] = {}
        self._looked_s = -math.inf

    @property
    def is_watched(self) -> bool:
        return time.monotonic() - self._looked_s < _WATCHED_FOR_S

    def look(self) -> WatchedRun | None:
        self._looked_s = time.monotonic()
        return self.run

    def begin(
        self, scenario: Scenario, nominal: NominalConfig, mission: Mission | None = None
    ) -> WatchedRun:
        number = self.run.number + 1 if self.run else 1
        self._frames = {name: deque(maxlen=_FRAMES_KEPT) for name in nominal.mounts}
        self.run = WatchedRun(number=number, scenario=scenario, nominal=nominal, mission=mission)
        self.message = ""
        return self.run

    def show(self, camera: str, frame: Frame) -> None:
        if camera in self._frames:
            self._frames[camera].append(frame)

    def publish(
        self, tick: Tick, truth: Truth | None, links: Mapping[str, LinkHealth] | None = None
    ) -> None:
        assert self.run is not None
        for seen in tick.observations:
            frames = tuple(self._frames.get(seen.camera, ()))
            image = next((one.image for one in frames if one.captured_s == seen.captured_s), None)
            if image is not None or not frames:
                target_px = (tick.status.target_boxes_px or {}).get(seen.camera)
                self.run.pictures[seen.camera] = Picture(seen, image, target_px)
        self.run.ticks.append(tick)
        self.run.now = Moment(tick, truth, links or {}, time.monotonic())
