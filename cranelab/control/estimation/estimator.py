"""The estimator: from each tick's telemetry and observations to the `State`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from cranelab.control.controllers.hoist import braking_distance_m
from cranelab.control.estimation.corner_error import reach_m, worst_corner_m
from cranelab.control.estimation.track import Sight, Track
from cranelab.control.params import AutopilotParams
from cranelab.control.state import BlockPose, State, is_seated, lead_m, locks_before
from cranelab.core.crane import TWISTLOCK_REACH_M, CraneSpec
from cranelab.core.job import Leg
from cranelab.core.reasons import Code
from cranelab.core.signals import Command, Hole, Observation, Telemetry
from cranelab.core.units import GRAVITY_MPS2, TICK_S, Vec3

_NO_SIGHT = Sight()


def time_to_contact_s(height_m: float, params: AutopilotParams) -> float:
    """Until the twistlocks' points reach the castings, from the decision height at most."""
    from_m = min(height_m, params.landing.decision_height_m)
    return max(from_m - TWISTLOCK_REACH_M, 0.0) / params.landing.touchdown_mps


class Estimator:
    """It lives as long as the crane, and starts a new track for each leg of the job."""

    def __init__(self, crane: CraneSpec, leg: Leg, params: AutopilotParams) -> None:
        self._bare, self._params = crane, params
        self._weight_n = crane.spreader_mass_kg * GRAVITY_MPS2
        self._block: BlockPose | None = None
        self._slack_from: tuple[float, float] | None = None  # the time, and the rope's length
        self._newest: dict[str, Observation] = {}
        self.hits: dict[str, Hole] = {}  # this tick's holes of the target, by camera
        self._begin(leg)

    def step(
        self,
        now_s: float,
        telemetry: Telemetry,
        observations: Sequence[Observation],
        last: Command,
        leg: Leg,
        *,
        is_at_place: bool,
    ) -> State:
        """`last` is what the drives were last sent. On the way to a place, no hole is used."""
        if leg is not self._leg:
            self._begin(leg)
            # The cameras' health carries over.
            observations = [*_without_holes(self._newest.values()), *observations]
        for view in observations:
            self._newest[view.camera] = view
        landing, track = leg.landing, self._track
        slack_s, slack_m = self._slack(now_s, telemetry)
        seated = is_seated(landing, telemetry, is_slack=slack_s >= 0)
        looking = not seated and telemetry.all_locks(locks_before(landing))
        self.hits, sight = {}, _NO_SIGHT
        if looking:
            views = observations if is_at_place else _without_holes(observations)
            self.hits = track.update(now_s, telemetry, views)
            sight = track.sight(now_s) if is_at_place else _health_only(track.sight(now_s))
        kalman = track.estimator if looking else None
        estimate, equilibrium = (kalman.estimate, kalman.equilibrium) if kalman else (None, None)
        if equilibrium or (seated and not landing.carrying):
            self._locate(equilibrium or telemetry.position)
        height_m = self._height_m(telemetry.rope_length_m, telemetry.rope_load_n)
        ahead_s = min(time_to_contact_s(height_m, self._params), self._params.landing.forecast_s)
        # While it gathers speed, the drive has yet to reach what it was last told.
        payout_mps = max(telemetry.payout_mps, last.payout_mps, 0)
        return State(
            now_s=now_s,
            telemetry=telemetry,
            applied=last.speeds,
            applied_payout_mps=last.payout_mps,
            crane=self._crane,
            landing=landing,
            site=leg.site,
            block=self._block,
            height_m=height_m,
            ceiling_m=self._ceiling_m,
            braking_m=braking_distance_m(self._crane.axes.hoist, payout_mps, TICK_S),
            slack_s=slack_s,
            slack_m=slack_m,
            is_looking=looking,
            has_found=self._has_found,
            sight=sight,
            estimate=estimate,
            error_m=worst_corner_m(landing.container, estimate.error) if estimate else math.inf,
            reach_m=reach_m(landing.container, estimate) if estimate else math.inf,
            at_contact=track.forecast(telemetry, ahead_s, sight.latency_s) if estimate else None,
            skew_excess_rad=self._skew_excess_rad(equilibrium[2]) if equilibrium else 0.0,
            gusts_m=track.gusts.level_m,
            gust_samples=track.gusts.samples,
            lift_swing_m=track.wind.lift_swing_m(),
        )

    def _begin(self, leg: Leg) -> None:
        self._leg, landing = leg, leg.landing
        self._crane = self._bare.laden(landing) if landing.carrying else self._bare
        self._offset_m = lead_m(landing) - (landing.container.height_m if landing.carrying else 0.0)
        self._ceiling_m = self._height_m(self._crane.axes.hoist.travel[0], self._weight_n)
        self._has_found = False
        if self._block:
            landing = replace(landing, slot_m=self._block.to_yard(landing.slot_m))
        self._track = Track(self._crane, landing, self._params)

    def _locate(self, over_target: Vec3) -> None:
        """From the drives' positions at which the spreader is over the target."""
        x_m, y_m, heading_rad = over_target
        self._block = BlockPose(complex(*self._leg.landing.slot_m), complex(x_m, y_m), heading_rad)
        self._has_found = True

    def _slack(self, now_s: float, telemetry: Telemetry) -> tuple[float, float]:
        if telemetry.rope_load_n >= self._params.safety.slack_share * self._weight_n:
            self._slack_from = None
            return -math.inf, 0.0
        since_s, rope_m = self._slack_from = self._slack_from or (now_s, telemetry.rope_length_m)
        return now_s - since_s, telemetry.rope_length_m - rope_m

    def _height_m(self, rope_length_m: float, rope_load_n: float) -> float:
        feet_m = self._crane.feet_height_m(rope_length_m, rope_load_n)
        return feet_m - self._leg.landing.top_m + self._offset_m

    def _skew_excess_rad(self, equilibrium_rad: float) -> float:
        low_rad, high_rad = self._crane.axes.skew.travel
        end_rad = min(self._params.approach.skew_end_rad, (high_rad - low_rad) / 2)
        return equilibrium_rad - min(max(equilibrium_rad, low_rad + end_rad), high_rad - end_rad)


def _without_holes(observations: Iterable[Observation]) -> list[Observation]:
    return [replace(view, holes=()) for view in observations]


def _health_only(sight: Sight) -> Sight:
    """No row need be told from the next while no target is sought."""
    return Sight(trouble=tuple(one for one in sight.trouble if one.code is not Code.ROW_AMBIGUOUS))
