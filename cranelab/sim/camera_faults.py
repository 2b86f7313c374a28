"""Injected camera faults. Rendered, streamed, real and ideal cameras all get theirs from here."""

import math
from collections.abc import Callable
from typing import NamedTuple

from cranelab.core.camera import CameraFault
from cranelab.core.signals import Frame, Health, Observation


class ScheduledFault(NamedTuple):
    kind: CameraFault
    start_s: float
    end_s: float
    amount: float  # seconds for a late camera, and radians for a knocked one


class ActiveFaults(NamedTuple):
    """What is wrong with one frame."""

    covered: bool = False
    frozen: bool = False
    dropped: bool = False
    late_s: float = 0.0
    knock_rad: float = 0.0

    @property
    def health(self) -> Health:
        """What a perfect health check would say."""
        if self.frozen:
            return Health.FROZEN
        return Health.BLIND if self.covered else Health.OK


_NONE = ActiveFaults()


class CameraFaults:
    """One camera's fault schedule, wrapped around whatever takes its frames.

    A cover and a knock change what the lens sees, so the wrapped source is told of them.
    Whatever delivers the frames adds `late_s`.
    """

    def __init__(self) -> None:
        self.schedule: list[ScheduledFault] = []
        self._last: Frame | None = None

    def inject(
        self, kind: CameraFault, start_s: float, end_s: float = math.inf, amount: float = 1.0
    ) -> None:
        self.schedule.append(ScheduledFault(kind, start_s, end_s, amount))

    def at(self, captured_s: float) -> ActiveFaults:
        amounts: dict[CameraFault, float] = {}
        for kind, start_s, end_s, amount in self.schedule:
            if start_s <= captured_s < end_s:
                amounts[kind] = amounts.get(kind, 0.0) + amount
        if not amounts:
            return _NONE
        return ActiveFaults(
            covered="camera_cover" in amounts,
            frozen="camera_freeze" in amounts,
            dropped="camera_drop" in amounts,
            late_s=amounts.get("camera_late", 0.0),
            knock_rad=amounts.get("camera_knock", 0.0),
        )

    def frame(self, captured_s: float, take: Callable[[ActiveFaults], Frame]) -> Frame | None:
        """The frame that `take` gives, as the faulty camera sends it; None if it is dropped."""
        active = self.at(captured_s)
        if active.dropped:
            return None
        if active.frozen and self._last:
            # The last picture under a new stamp, as from a stuck encoder.
            return Frame(captured_s=captured_s, image=self._last.image)
        self._last = take(active)
        return self._last

    def observation(
        self, camera: str, captured_s: float, observe: Callable[[ActiveFaults], Observation]
    ) -> Observation | None:
        """As `frame`, for an ideal sensor, which has no pixels and always notices the fault."""
        active = self.at(captured_s)
        if active.dropped:
            return None
        if active.health is not Health.OK:
            return Observation(camera=camera, captured_s=captured_s, health=active.health)
        return observe(active)
