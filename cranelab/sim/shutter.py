"""When one camera's frames are taken and when they arrive, and the faults that it has."""

import math
from dataclasses import dataclass
from typing import Literal

from cranelab.core.seeds import stream

CameraFault = Literal["camera_cover", "camera_freeze", "camera_drop", "camera_late", "camera_knock"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Timing:
    rate_hz: float
    latency_s: float
    jitter_s: float  # each frame's latency is drawn within ± this


class Shutter:
    def __init__(self, name: str, timing: Timing, seed: int) -> None:
        self._timing = timing
        self._rng = stream(seed, f"shutter {name}")
        self._first_s = self._rng.uniform(0, 1 / timing.rate_hz)  # cameras are not synchronised
        self._frames = 0
        self._faults: list[tuple[CameraFault, float, float, float]] = []
        self._arrives_s = self._draw_arrival_s()

    def newest_capture_s(self, now_s: float) -> float | None:
        """The capture time of the newest frame to have arrived since the last call."""
        captured_s = None
        while self._arrives_s + self.amount("camera_late", self.next_capture_s) <= now_s:
            if not self.has("camera_drop", self.next_capture_s):
                captured_s = self.next_capture_s
            self._frames += 1
            self._arrives_s = self._draw_arrival_s()
        return captured_s

    def inject(
        self, fault: CameraFault, start_s: float, end_s: float = math.inf, amount: float = 1.0
    ) -> None:
        """`amount` is in seconds for a late camera, and in radians for a knocked one."""
        self._faults.append((fault, start_s, end_s, amount))

    def amount(self, fault: CameraFault, time_s: float) -> float:
        if not self._faults:
            return 0.0
        return sum(
            by for kind, start, end, by in self._faults if kind == fault and start <= time_s < end
        )

    def has(self, fault: CameraFault, time_s: float) -> bool:
        return self.amount(fault, time_s) != 0

    @property
    def next_capture_s(self) -> float:
        """Of the oldest frame that has not arrived."""
        return self._first_s + self._frames / self._timing.rate_hz

    def _draw_arrival_s(self) -> float:
        jitter_s = self._rng.uniform(-self._timing.jitter_s, self._timing.jitter_s)
        return self.next_capture_s + max(self._timing.latency_s + jitter_s, 0.0)
