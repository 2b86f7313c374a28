"""What the safety filter will let through at this tick, so that a source can plan within it."""

import math
from typing import NamedTuple

from cranelab.core.reasons import Reason
from cranelab.core.zones import AxisSpeeds


class SafetyLimits(NamedTuple):
    stop: Reason | None = None  # why the whole crane must stand
    speeds: AxisSpeeds = (math.inf,) * 4
    hoist_goal_mps: float = math.inf  # where the hoist's limit is heading
    against_landing: Reason | None = None  # why a final descent should not be begun
