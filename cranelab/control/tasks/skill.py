"""A skill is one step of a leg: an immutable state machine, whose transitions are pure."""

import math
from enum import Enum, auto
from typing import NamedTuple, Protocol, Self

from cranelab.control.params import AutopilotParams
from cranelab.control.safety.limits import SafetyLimits
from cranelab.control.state import State
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Lock, LockRequest, Phase, Speeds


class Context(NamedTuple):
    """What a skill is given beside the state."""

    params: AutopilotParams
    limits: SafetyLimits
    for_s: float = 0.0  # in the present phase, less the time that the crane was stopped
    was_stopped: bool = False  # at the tick before, by the safety filter or for another source
    manual: frozenset[str] = frozenset()  # the axes, and "locks", that are a driver's
    failure: Reason | None = None  # the controller's


class Setpoints(NamedTuple):
    """What a skill wants of the controllers."""

    steer: bool = False  # by feedback, to the target
    speeds: Speeds = Speeds()  # otherwise
    height_m: float | None = None  # None stops the hoist
    hoist_mps: float = math.inf
    may_lower: bool = False
    lock: LockRequest = LockRequest.KEEP


class Exit(Enum):
    DONE = auto()
    LOST = auto()  # the target must be found again


class Skill(Protocol):
    @property
    def phase(self) -> Phase: ...

    @property
    def cause(self) -> Reason | None: ...

    def advance(self, now: State, context: Context) -> Self | Exit | Reason:
        """Its next state, or its end. A `Reason` is a fault."""

    def setpoints(self, now: State, context: Context) -> Setpoints: ...


def up_to_safety_m(now: State, params: AutopilotParams) -> float | None:
    """The safe height, unless it is already there or above."""
    return now.safe_m if now.height_m < now.safe_m - params.approach.arrived_m / 2 else None


def wrong_locks(now: State, wanted: Lock) -> Reason | None:
    turned = now.telemetry.locks.count(wanted)
    return None if turned == 4 else Reason.of(Code.WRONG_LOCKS, state=wanted.value, turned=turned)


def awaiting_height(now: State, needed_m: float) -> Reason:
    height_m, needed_m = now.height_m - now.lead_m, needed_m - now.lead_m
    return Reason.of(Code.AWAITING_HEIGHT, height_m=height_m, needed_m=needed_m)


def no_headroom(needed_m: float, ceiling_m: float) -> Reason:
    return Reason.of(Code.NO_HEADROOM, needed_m=needed_m, ceiling_m=ceiling_m)
