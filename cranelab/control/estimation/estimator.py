"""Turns each tick's telemetry and observations into the situation that the sequence acts on.

Heights are those at which a pick's twistlocks would touch: a carried load counts as if it had some.
"""

import math
from collections.abc import Sequence

from cranelab.control import commit, limits
from cranelab.control.controllers.hoist import braking_distance_m
from cranelab.control.estimation.corner_error import reach_m, worst_corner_m
from cranelab.control.estimation.track import Sight, Track
from cranelab.control.safety.guard import SafetyLimits
from cranelab.control.state import State
from cranelab.core.crane import TWISTLOCK_REACH_M, CraneSpec, Landing
from cranelab.core.crane_model import pendulum_radps
from cranelab.core.signals import Command, Estimate, Hole, Observation, Telemetry

_FORECAST_S = 0.8  # the cameras go on correcting until this last stretch, which is flown blind
_SKEW_END_RAD = math.radians(0.1)  # kept clear of the end of the skew drive's travel


class Estimator:
    def __init__(self, bare: CraneSpec, landing: Landing, tick_s: float) -> None:
        self.spec = bare.laden(landing) if landing.carrying else bare  # with all that hangs
        self.lead_m = TWISTLOCK_REACH_M * landing.carrying
        self.safe_m = limits.safe_height_m(landing) + self.lead_m
        self._landing, self._tick_s = landing, tick_s
        self._track = Track(self.spec, landing)

    def look(
        self, now_s: float, telemetry: Telemetry, observations: Sequence[Observation]
    ) -> dict[str, Hole]:
        """Returns the holes taken for the target's, by camera."""
        return self._track.update(now_s, telemetry, observations)

    def situation(
        self,
        now_s: float,
        telemetry: Telemetry,
        last: Command,
        permit: SafetyLimits,
        *,
        looking: bool,
    ) -> tuple[State, Estimate | None]:
        """`last` is what the drives were last sent."""
        landing, track, height_m = self._landing, self._track, self._height_m(telemetry)
        # While it gathers speed, the drive has yet to reach what it was last told.
        payout_mps = max(telemetry.payout_mps, last.payout_mps, 0)
        sight, estimator = (track.sight(now_s), track.estimator) if looking else (Sight(), None)
        estimate = estimator.estimate if estimator else None
        ahead_s = min(commit.time_to_contact_s(height_m), _FORECAST_S)
        return State(
            now_s=now_s,
            telemetry=telemetry,
            height_m=height_m,
            braking_m=braking_distance_m(self.spec.axes.hoist, payout_mps, self._tick_s),
            sight=sight,
            gusts_m=track.gusts.level_m,
            gust_samples=track.gusts.samples,
            lifts_into_the_wind=not (landing.sheltered or landing.carrying),
            too_windy_to_lift=track.wind.forbids_the_lift(),
            skew_excess_rad=self._skew_excess_rad(estimator.equilibrium[2]) if estimator else 0.0,
            reach_m=reach_m(landing.container, estimate) if estimate else math.inf,
            kick_m=math.hypot(last.x_mps, last.y_mps) / pendulum_radps(telemetry.rope_length_m),
            error_m=worst_corner_m(landing.container, estimate.error) if estimate else math.inf,
            at_contact=track.forecast(telemetry, ahead_s, sight.latency_s) if estimate else None,
            permit=permit,
        ), estimate

    def _height_m(self, telemetry: Telemetry) -> float:
        feet_m = self.spec.feet_height_m(telemetry.rope_length_m, telemetry.rope_load_n)
        load_m = self._landing.container.height_m * self._landing.carrying
        return feet_m - self._landing.top_m + (self.lead_m - load_m)

    def _skew_excess_rad(self, rest_rad: float) -> float:
        low_rad, high_rad = self.spec.axes.skew.travel
        return rest_rad - min(max(rest_rad, low_rad + _SKEW_END_RAD), high_rad - _SKEW_END_RAD)
