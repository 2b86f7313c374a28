"""When a landing may be tried, begun and carried on."""

from cranelab.control.limits import COMMIT_HEIGHT_M, MAX_UNSEEN_S, TOUCHDOWN_MPS
from cranelab.control.state import State
from cranelab.core.crane import PICK_TOLERANCE_M, TWISTLOCK_REACH_M

# It sets off hopefully, and decides at the last chance to stop, when the forecast is sharpest.
COMMIT_WITHIN_M = 0.014
COMMIT_SIGMAS = 1.2
ABORT_SIGMAS = 2.2
_LOWEST_START_M = 0.31  # from lower down, it would still be gathering speed as it decides
_DECIDING_M = 0.02  # the last of the height from which it can stop
# A container shows the wind five times the spreader's side. In gusts stronger than this, an empty
# one can swing across a 0.4 m gap as it is lifted, however well the landing went.
MAX_GUSTS_M = 0.021
_GUST_DOUBT_SAMPLES = 3.4
_GUST_GRACE_SAMPLES = 16  # it may go down to the gate while the first of these come in
MAX_LATENCY_S = 0.65
MAX_SKEW_EXCESS_RAD = 0.002
LOST_AFTER_S = 0.25
_HEIGHT_DOUBT_M = 0.012  # it may be this much higher than the hoist says
_CLEAR_M = 0.025  # a stop must leave the points this far above the castings, errors and all

TOO_MUCH_SWAY = "wind or sway: the error predicted at contact is outside tolerance"
TOO_GUSTY = "wind: the gusts could swing a lifted container into its neighbours"
TOO_LATE = "the cameras' frames arrive too late to land by"
TOO_SKEWED = "the container is turned further than the skew drive can reach"


def time_to_contact_s(height_m: float) -> float:
    """Until the twistlocks' points reach the castings, counted from no higher than a commitment."""
    return max(min(height_m, COMMIT_HEIGHT_M) - TWISTLOCK_REACH_M, 0.0) / TOUCHDOWN_MPS


def obstacle(now: State) -> str:
    """What rules out a landing however well the spreader is steered; empty if nothing does."""
    if abs(now.skew_excess_rad) > MAX_SKEW_EXCESS_RAD:
        return TOO_SKEWED
    if now.sight.latency_s > MAX_LATENCY_S:
        return TOO_LATE
    if now.too_windy_to_lift:
        return TOO_GUSTY
    samples = max(now.gust_samples, _GUST_GRACE_SAMPLES)
    return TOO_GUSTY if _is_gusty(now, samples) else ""


def has_a_chance(now: State) -> bool:
    """Whether the forecast is sharp enough ever to allow it. If not, why go lower?"""
    margin_m = PICK_TOLERANCE_M + 0.005 + 0.01 * max(now.height_m - 1, 0)  # far views are noisier
    return now.at_contact is not None and ABORT_SIGMAS * now.at_contact.sigma_m < margin_m


def may_commit(now: State) -> bool:
    return (
        _LOWEST_START_M <= now.height_m <= COMMIT_HEIGHT_M
        and can_stop(now)
        and now.permit.may_commit
        and now.at_contact is not None
        and now.at_contact.expected_m <= COMMIT_WITHIN_M
        and now.at_contact.bound_m(COMMIT_SIGMAS) <= PICK_TOLERANCE_M
        and not _is_gusty(now, now.gust_samples)
        and not (_is_lost(now) or now.sight.missed or obstacle(now))
    )


def can_stop(now: State) -> bool:
    return _spare_m(now) >= 0


def is_seen_to_contact(now: State) -> bool:
    """Whether the frames so far are enough to finish on."""
    ahead_s = time_to_contact_s(now.height_m + _HEIGHT_DOUBT_M)
    return now.sight.unseen_s + ahead_s <= MAX_UNSEEN_S


def abort_reason(now: State) -> str:
    """Why a committed landing must be given up; empty if it may go on."""
    if not is_seen_to_contact(now):
        # A few frames without the hole are waited out, but not past the last chance to stop.
        last_chance = 0 <= _spare_m(now) <= _DECIDING_M / 2
        if _is_lost(now) or (last_chance and now.sight.missed) or now.sight.unseen_s > MAX_UNSEEN_S:
            return now.sight.why_blind
    if now.at_contact is None:
        return now.sight.why_blind
    sigmas = ABORT_SIGMAS * (_spare_m(now) <= _DECIDING_M)
    if can_stop(now) and now.at_contact.bound_m(sigmas) > PICK_TOLERANCE_M:
        return TOO_MUCH_SWAY
    return ""


def _is_gusty(now: State, samples: int) -> bool:
    """A short record may be a lull, so it must show less."""
    limit_m = MAX_GUSTS_M * (1 - _GUST_DOUBT_SAMPLES / max(samples, 1))
    return now.lifts_into_the_wind and now.gusts_m > limit_m


def _is_lost(now: State) -> bool:
    return now.sight.silent_s > LOST_AFTER_S or bool(now.sight.trouble)


def _spare_m(now: State) -> float:
    return now.height_m - now.braking_m - TWISTLOCK_REACH_M - _CLEAR_M
