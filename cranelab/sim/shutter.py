"""When one simulated camera's frames are taken, and when they arrive."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from cranelab.core.seeds import stream
from cranelab.core.signals import Observation
from cranelab.sim.camera_faults import ActiveFaults, CameraFaults


@dataclass(frozen=True, slots=True, kw_only=True)
class Timing:
    rate_hz: float
    latency_s: float
    jitter_s: float  # each frame's latency is drawn within ± this


class Shutter:
    def __init__(self, name: str, timing: Timing, seed: int) -> None:
        self.faults = CameraFaults()
        self._name, self._timing = name, timing
        self._rng = stream(seed, f"shutter {name}")
        self._first_s = self._rng.uniform(0, 1 / timing.rate_hz)  # cameras are not synchronised
        self._frames = 0
        self._arrives_s = self._draw_arrival_s()

    def newest_capture_s(self, now_s: float) -> float | None:
        """The capture time of the newest frame to have arrived since the last call."""
        captured_s = None
        while self._arrives_s <= now_s:
            active = self.faults.at(self.next_capture_s)
            if self._arrives_s + active.late_s > now_s:
                break
            if not active.dropped:
                captured_s = self.next_capture_s
            self._frames += 1
            self._arrives_s = self._draw_arrival_s()
        return captured_s

    def newest_observation(
        self, now_s: float, observe: Callable[[float, ActiveFaults], Observation]
    ) -> Observation | None:
        """For an ideal sensor: what `observe` makes of that frame, given its capture time."""
        if (captured_s := self.newest_capture_s(now_s)) is None:
            return None
        return self.faults.observation(self._name, captured_s, partial(observe, captured_s))

    @property
    def next_capture_s(self) -> float:
        """Of the oldest frame that has not arrived."""
        return self._first_s + self._frames / self._timing.rate_hz

    def _draw_arrival_s(self) -> float:
        jitter_s = -self._timing.jitter_s + 2 * self._timing.jitter_s * self._rng.random()
        return self.next_capture_s + max(self._timing.latency_s + jitter_s, 0.0)
