"""A command source asks for motion. What it gets is the safety filter's to decide."""

from typing import Protocol

from cranelab.control.safety.limits import SafetyLimits
from cranelab.control.state import State
from cranelab.core.job import Leg
from cranelab.core.reasons import Reason
from cranelab.core.signals import MotionRequest, Phase


class Task(Protocol):
    """The command source that a run is for."""

    leg: Leg
    by_hand: bool  # an operator watches the load, in place of its cameras

    @property
    def phase(self) -> Phase: ...

    @property
    def cause(self) -> Reason | None: ...

    @property
    def is_at_place(self) -> bool:
        """Whether the leg's target may be in view."""

    @property
    def is_interruptible(self) -> bool:
        """Whether a manual jog may take over."""

    def step(self, now: State, limits: SafetyLimits) -> MotionRequest: ...

    def suspend(self) -> None:
        """It is not stepped at this tick."""

    def abort(self, fault: Reason) -> None:
        """End in a fault, here and now, unless it has already ended."""
