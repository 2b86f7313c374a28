"""The state: what the estimator gives the command sources and the safety filter at each tick."""

import cmath
import math
from typing import NamedTuple

from cranelab.control.estimation.kalman import Forecast
from cranelab.control.estimation.track import Sight
from cranelab.control.params import AutopilotParams
from cranelab.core.crane import TWISTLOCK_REACH_M, CraneSpec
from cranelab.core.job import Landing
from cranelab.core.signals import Estimate, Lock, Speeds, Telemetry
from cranelab.core.site_plan import SitePlan
from cranelab.core.units import Vec2


class BlockPose(NamedTuple):
    """Where the block of stacks has been found: a point of the plan is at `found_m`."""

    planned_m: complex
    found_m: complex
    heading_rad: float

    def to_yard(self, planned_m: Vec2) -> Vec2:
        at_m = self.found_m + (complex(*planned_m) - self.planned_m) * cmath.rect(
            1, self.heading_rad
        )
        return at_m.real, at_m.imag

    def to_plan(self, at_m: Vec2) -> Vec2:
        planned_m = self.planned_m + (complex(*at_m) - self.found_m) * cmath.rect(
            1, -self.heading_rad
        )
        return planned_m.real, planned_m.imag


class State(NamedTuple):
    """Heights are of the spreader's feet above the target.

    A carried load counts as a spreader with twistlocks under it. So whatever is being landed, it
    reaches the target's top at a height of `TWISTLOCK_REACH_M`.
    """

    now_s: float
    telemetry: Telemetry
    applied: Speeds  # what the drives were last sent
    applied_payout_mps: float
    crane: CraneSpec  # with all that hangs on this leg
    landing: Landing
    site: SitePlan
    sight: Sight
    height_m: float
    ceiling_m: float  # the height at the hoist's upper limit

    block: BlockPose | None = None
    braking_m: float = 0.0  # how much lower it would go, if the hoist were stopped now
    slack_s: float = -math.inf  # for how long the ropes have been slack; negative if they are not
    slack_m: float = 0.0  # the rope paid out since then

    is_looking: bool = True  # it needs the cameras, since it has yet to land
    has_found: bool = False  # the target has been tracked on this leg
    estimate: Estimate | None = None
    error_m: float = math.inf  # at the worst twistlock
    reach_m: float = math.inf  # the greatest that this would become, if the swing went on
    at_contact: Forecast | None = None
    skew_excess_rad: float = 0.0  # how far the target is turned beyond the skew drive's travel
    gusts_m: float = 0.0  # how far gusts move the equilibrium in a second, rms
    gust_samples: int = 0
    lift_swing_m: float = 0.0  # how far the wind could swing the box that it is to lift

    @property
    def lead_m(self) -> float:
        return lead_m(self.landing)

    @property
    def safe_m(self) -> float:
        return self.landing.safe_height_m + self.lead_m

    def clear_m(self, params: AutopilotParams) -> float:
        """The height to which it rises before a failure stops it.

        The castings' rims, and the gap between higher stacks, are the worst places to hang.
        """
        return self.landing.stacks_above_m + params.landing.decision_height_m

    def spare_m(self, params: AutopilotParams) -> float:
        """The height that is left above the braking height."""
        return self.height_m - self.braking_m - TWISTLOCK_REACH_M - params.landing.stop_clearance_m

    @property
    def planned_at_m(self) -> Vec2:
        """Where the trolley is, in the plan's frame."""
        at_m = self.telemetry.position[:2]
        return self.block.to_plan(at_m) if self.block else at_m

    @property
    def aim_m(self) -> Vec2:
        """Where the target is thought to be, in the yard frame."""
        return self.block.to_yard(self.landing.slot_m) if self.block else self.landing.slot_m

    @property
    def is_slack(self) -> bool:
        return self.slack_s >= 0

    @property
    def is_seated(self) -> bool:
        return is_seated(self.landing, self.telemetry, is_slack=self.is_slack)


def lead_m(landing: Landing) -> float:
    """By which heights on this leg exceed the true gap to the target."""
    return TWISTLOCK_REACH_M if landing.carrying else 0.0


def is_seated(landing: Landing, telemetry: Telemetry, *, is_slack: bool) -> bool:
    # The pins stay pressed under a hanging load, so only slack ropes show that it is set down.
    return all(telemetry.landed_pins) and (is_slack or not landing.carrying)


def locks_before(landing: Landing) -> Lock:
    return Lock.LOCKED if landing.carrying else Lock.OPEN


def locks_after(landing: Landing) -> Lock:
    return Lock.OPEN if landing.carrying else Lock.LOCKED
