"""What the sequence is told at each tick, and what it answers."""

import math
from dataclasses import dataclass, field

from cranelab.control.estimation.kalman import Forecast
from cranelab.control.estimation.track import Sight
from cranelab.control.safety.guard import SafetyLimits
from cranelab.core.signals import LockRequest, Speeds, Telemetry


@dataclass(frozen=True, slots=True, kw_only=True)
class State:
    now_s: float
    telemetry: Telemetry
    height_m: float  # of the feet above the target
    braking_m: float  # how much lower they would go, if the hoist were stopped now
    sight: Sight
    gusts_m: float = 0.0  # see `Gusts.level_m`
    gust_samples: int = 0
    kick_m: float = 0.0  # the swing that the speeds last commanded would start
    lifts_into_the_wind: bool = True  # no stacks shelter the box that it is to lift
    too_windy_to_lift: bool = False
    skew_excess_rad: float = 0.0  # how far the target is turned beyond the skew drive's travel
    reach_m: float = math.inf  # the worst twistlock's greatest error, if the swing went on
    error_m: float = math.inf  # and its error now
    at_contact: Forecast | None = None
    permit: SafetyLimits = field(default_factory=SafetyLimits)


@dataclass(frozen=True, slots=True, kw_only=True)
class Intent:
    steer: bool = False
    height_m: float | None = None  # None stops the hoist
    hoist_mps: float = math.inf
    may_lower: bool = False
    lock: LockRequest = LockRequest.KEEP
    unseen_speeds: Speeds | None = None  # planned, with no target in sight
