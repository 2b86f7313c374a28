"""When a descent may be begun and carried on. Each test returns what stands against it, or None."""

import math

from cranelab.control.estimation.estimator import time_to_contact_s
from cranelab.control.params import AutopilotParams
from cranelab.control.state import State
from cranelab.core.crane import PICK_TOLERANCE_M, TWISTLOCK_REACH_M
from cranelab.core.crane_model import pendulum_radps
from cranelab.core.reasons import Code, Reason


def obstacle(now: State, params: AutopilotParams) -> Reason | None:
    """What rules out a landing however well the spreader is steered."""
    approach, latency_s = params.approach, now.sight.latency_s
    if abs(now.skew_excess_rad) > approach.max_skew_excess_rad:
        return Reason.of(Code.TOO_SKEWED, excess_deg=math.degrees(abs(now.skew_excess_rad)))
    if latency_s > approach.max_latency_s:
        limit_ms = 1000 * approach.max_latency_s
        return Reason.of(Code.TOO_LATE, latency_ms=1000 * latency_s, limit_ms=limit_ms)
    if now.lift_swing_m > now.landing.clearance_m:
        return _swing(Code.TOO_GUSTY, now.lift_swing_m, now.landing.clearance_m)
    limit_m = _max_gusts_m(now, max(now.gust_samples, approach.grace_samples), params)
    return _swing(Code.TOO_GUSTY, now.gusts_m, limit_m) if now.gusts_m > limit_m else None


def against_descent(now: State, params: AutopilotParams) -> Reason | None:
    """From the safe height. A forecast too unsure ever to allow a landing is no cause to go."""
    approach, (limit_m, _) = params.approach, _max_swings_m(now, params)
    if now.at_contact is None or not now.reach_m <= limit_m:
        return _swing(Code.DAMPING, now.reach_m, limit_m)
    far_m = approach.sigma_margin_per_m * max(now.height_m - 1, 0)
    limit_m = PICK_TOLERANCE_M + approach.sigma_margin_m + far_m
    unsure_m = params.landing.abort_sigmas * now.at_contact.sigma_m
    return None if unsure_m < limit_m else _error(Code.FORECAST_UNSURE, unsure_m, limit_m)


def too_wide_a_swing(now: State, params: AutopilotParams) -> Reason | None:
    _, limit_m = _max_swings_m(now, params)
    return _swing(Code.SWING, now.reach_m, limit_m) if now.reach_m > limit_m else None


def too_fast_between_stacks(now: State, params: AutopilotParams) -> Reason | None:
    """By the time that the cameras saw the swing which a speed starts, it would be too late."""
    if not is_hemmed_in(now):
        return None
    swing_m = math.hypot(*now.applied[:2]) / pendulum_radps(now.telemetry.rope_length_m)
    _, limit_m = _max_swings_m(now, params)
    return _swing(Code.SPEED_BETWEEN_STACKS, swing_m, limit_m) if swing_m > limit_m else None


def is_at_decision_height(now: State, params: AutopilotParams) -> bool:
    lowest_m, highest_m = params.landing.min_decision_height_m, params.landing.decision_height_m
    return lowest_m <= now.height_m <= highest_m and can_stop(now, params)


def against_final_descent(now: State, params: AutopilotParams) -> Reason | None:
    landing, forecast = params.landing, now.at_contact
    if now.gusts_m > (limit_m := _max_gusts_m(now, now.gust_samples, params)):
        figures = {"swing_mm": 1000 * now.gusts_m, "limit_mm": 1000 * max(limit_m, 0.0)}
        return Reason(Code.AWAITING_GUST_RECORD, figures | {"samples": now.gust_samples})
    if forecast and not forecast.expected_m <= landing.max_expected_m:
        return _error(Code.AWAITING_CALM, forecast.expected_m, landing.max_expected_m)
    if forecast and not forecast.bound_m(landing.start_sigmas) <= PICK_TOLERANCE_M:
        return _error(Code.AWAITING_CALM, forecast.bound_m(landing.start_sigmas), PICK_TOLERANCE_M)
    if forecast is None or _is_lost(now, params) or now.sight.missed:
        return Reason(Code.AWAITING_FRAME)
    return obstacle(now, params)


def abort_reason(now: State, params: AutopilotParams) -> Reason | None:
    """Against going on with a final descent."""
    landing, spare_m = params.landing, now.spare_m(params)
    if not is_seen_to_contact(now, params):
        # A few frames without the hole are waited out, but not past the last chance to stop.
        is_last_chance = now.sight.missed and 0 <= spare_m <= landing.deciding_m / 2
        if _is_lost(now, params) or is_last_chance or now.sight.unseen_s > landing.max_unseen_s:
            return now.sight.why_blind
    if now.at_contact is None:
        return now.sight.why_blind
    error_m = now.at_contact.bound_m(landing.abort_sigmas if spare_m <= landing.deciding_m else 0)
    if spare_m >= 0 and error_m > PICK_TOLERANCE_M:
        return _error(Code.CONTACT_ERROR, error_m, PICK_TOLERANCE_M)
    return None


def can_stop(now: State, params: AutopilotParams) -> bool:
    return now.spare_m(params) >= 0


def is_seen_to_contact(now: State, params: AutopilotParams) -> bool:
    """Whether the frames so far are enough to finish on."""
    ahead_s = time_to_contact_s(now.height_m + params.landing.height_margin_m, params)
    return now.sight.unseen_s + ahead_s <= params.landing.max_unseen_s


def is_hemmed_in(now: State) -> bool:
    return now.landing.stacks_above_m > TWISTLOCK_REACH_M


def _max_swings_m(now: State, params: AutopilotParams) -> tuple[float, float]:
    return params.approach.hemmed_swing_m if is_hemmed_in(now) else params.approach.open_swing_m


def _max_gusts_m(now: State, samples: int, params: AutopilotParams) -> float:
    """Only a box that is lifted in the open has a limit. A short record may be a lull."""
    if now.landing.sheltered or now.landing.carrying:
        return math.inf
    return params.approach.max_gusts_m * (1 - params.approach.lull_samples / max(samples, 1))


def _is_lost(now: State, params: AutopilotParams) -> bool:
    return now.sight.silent_s > params.landing.lost_after_s or bool(now.sight.trouble)


def _swing(code: Code, swing_m: float, limit_m: float) -> Reason:
    return Reason(code, {"swing_mm": 1000 * swing_m, "limit_mm": 1000 * limit_m})


def _error(code: Code, error_m: float, limit_m: float) -> Reason:
    return Reason(code, {"error_mm": 1000 * error_m, "limit_mm": 1000 * limit_m})
