"""The pick: search, align, descend, land, lock, lift; and hold, from which it starts again."""

import math
from dataclasses import dataclass

from cranelab.control.estimator import Forecast
from cranelab.control.limits import (
    COMMIT_HEIGHT_M,
    MAX_UNSEEN_S,
    TOUCHDOWN_MPS,
    UNSEEN_FLOOR_M,
    safe_height_m,
)
from cranelab.control.track import STALE_AFTER_S
from cranelab.core.crane import PICK_TOLERANCE_M, TWISTLOCK_REACH_M, CraneSpec, Job
from cranelab.core.signals import Lock, LockRequest, Phase, Telemetry
from cranelab.core.units import GRAVITY_MPS2

GATE_HEIGHT_M = 0.32  # it waits here for a good moment, the holes still in view
SEARCH_ABOVE_SAFE_M = (2.0, 0.3)  # high for a wide view, then low for fog, in turn
SEARCH_DWELL_S = 8.0  # about one swing
FUNNEL_SLOPE = 2.5  # height kept for each metre that the spreader may yet swing, to keep the view
DESCEND_WITHIN_M = 0.06
COMMIT_WITHIN_M = 0.010
COMMIT_SIGMAS = 2.5
ABORT_SIGMAS = 1.5  # fewer, so that a marginal commitment does not dither
LOST_WHILE_LANDING_S = 0.25
PATIENCE_AT_GATE_S = 8.0
PATIENCE_ALOFT_S = 20.0
SETTLE_S = 0.4
LOCK_TIMEOUT_S = 6.0
LIFT_HEIGHT_M = 0.3
LIFT_MPS = 0.15  # slow, because slack rope comes taut at this speed
TOO_MUCH_SWAY = "wind or sway: the error predicted at contact is outside tolerance"


@dataclass(frozen=True, slots=True, kw_only=True)
class Situation:
    now_s: float
    telemetry: Telemetry
    height_m: float  # of the feet above the target
    camera_trouble: str
    silent_s: float  # since both cameras had reported the target; infinite if it is not tracked
    unseen_s: float  # the same, from the capture
    reach_m: float  # the worst twistlock's greatest error, if the swing went on
    at_contact: Forecast | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Intent:
    steer: bool = False
    height_m: float | None = None  # None stops the hoist
    hoist_mps: float = math.inf
    lock: LockRequest = LockRequest.KEEP


def time_to_contact_s(height_m: float) -> float:
    """Until the twistlocks' points reach the castings, counted from no higher than a commitment."""
    return max(min(height_m, COMMIT_HEIGHT_M) - TWISTLOCK_REACH_M, 0.0) / TOUCHDOWN_MPS


class Sequence:
    def __init__(self, spec: CraneSpec, job: Job) -> None:
        self._safe_m = safe_height_m(job)
        self._slack_n = 0.3 * spec.spreader_mass_kg * GRAVITY_MPS2
        self.phase = Phase.SEARCH
        self.reason = ""
        self._entered_s: float | None = None
        self._slack_since_s = math.inf
        self._hover_m = math.inf

    def step(self, now: Situation) -> Intent:
        if self._entered_s is None:
            self._entered_s = now.now_s
        slack = now.telemetry.rope_load_n < self._slack_n
        self._slack_since_s = min(self._slack_since_s, now.now_s) if slack else math.inf
        phase, self.reason = self._next(now, now.now_s - self._entered_s)
        if phase is not self.phase:
            self.phase, self._entered_s, self._hover_m = phase, now.now_s, now.height_m
        return self._intent(now, now.now_s - self._entered_s)

    def fail(self, reason: str) -> None:
        self.phase, self.reason = Phase.FAULT, reason

    def _next(self, now: Situation, for_s: float) -> tuple[Phase, str]:
        seeing = now.silent_s <= STALE_AFTER_S
        blind = f"blind: {now.camera_trouble or 'the lock holes are not in sight'}"
        match self.phase:
            case Phase.SEARCH if not now.telemetry.all_locks(Lock.OPEN):
                return Phase.FAULT, "a pick must start with all four twistlocks open"
            case Phase.SEARCH:
                return (Phase.ALIGN, "") if seeing else (Phase.SEARCH, blind)
            case Phase.ALIGN | Phase.DESCEND if not seeing:
                return Phase.HOLD, blind
            case Phase.ALIGN:
                if now.reach_m <= DESCEND_WITHIN_M and self._could_commit(now):
                    return Phase.DESCEND, ""
                waiting = for_s > PATIENCE_ALOFT_S or self.reason == TOO_MUCH_SWAY
                return Phase.ALIGN, TOO_MUCH_SWAY if waiting else ""
            case Phase.DESCEND:
                if now.height_m <= COMMIT_HEIGHT_M and self._may_commit(now):
                    return Phase.LAND, ""
                if now.height_m > COMMIT_HEIGHT_M:
                    self._entered_s = now.now_s  # patience counts from the gate
                if now.reach_m > 2.5 * DESCEND_WITHIN_M or for_s > PATIENCE_AT_GATE_S:
                    return Phase.HOLD, TOO_MUCH_SWAY
            case Phase.LAND:
                return self._next_while_landing(now, blind)
            case Phase.LOCK:
                if now.telemetry.all_locks(Lock.LOCKED):
                    return Phase.LIFT, ""
                if for_s > LOCK_TIMEOUT_S:
                    return Phase.FAULT, "the twistlocks did not all lock"
            case Phase.LIFT:
                if now.height_m >= LIFT_HEIGHT_M - 0.01 and abs(now.telemetry.payout_mps) < 0.01:
                    return Phase.DONE, ""
            case Phase.HOLD:
                if now.height_m >= self._safe_m - 0.05 and seeing:
                    return Phase.ALIGN, self.reason if self.reason == TOO_MUCH_SWAY else ""
                if now.height_m >= self._safe_m - 0.05 and math.isinf(now.silent_s):
                    return Phase.SEARCH, blind
        return self.phase, self.reason

    def _next_while_landing(self, now: Situation, blind: str) -> tuple[Phase, str]:
        if all(now.telemetry.landed_pins):
            return Phase.LOCK, ""
        if now.now_s - self._slack_since_s > SETTLE_S or now.height_m < UNSEEN_FLOOR_M + 0.02:
            return Phase.HOLD, "the spreader did not seat on all four pins"
        if now.height_m <= TWISTLOCK_REACH_M:
            return Phase.LAND, ""
        unseen_at_contact_s = now.unseen_s + time_to_contact_s(now.height_m)
        if now.silent_s > LOST_WHILE_LANDING_S and unseen_at_contact_s > MAX_UNSEEN_S:
            return Phase.HOLD, blind
        can_stop = now.height_m > GATE_HEIGHT_M - 0.06
        if can_stop and not _inside(now.at_contact, ABORT_SIGMAS):
            return Phase.HOLD, TOO_MUCH_SWAY
        return Phase.LAND, ""

    @staticmethod
    def _could_commit(now: Situation) -> bool:
        """Whether the gusts leave any chance. If not, there is no point in going lower."""
        margin_m = PICK_TOLERANCE_M + 0.01 * max(now.height_m - 1, 0)  # far views are noisier
        return now.at_contact is not None and COMMIT_SIGMAS * now.at_contact.sigma_m < margin_m

    @staticmethod
    def _may_commit(now: Situation) -> bool:
        return (
            now.at_contact is not None
            and now.at_contact.expected_m <= COMMIT_WITHIN_M
            and _inside(now.at_contact, COMMIT_SIGMAS)
            and now.silent_s <= LOST_WHILE_LANDING_S
            and not now.camera_trouble
        )

    def _intent(self, now: Situation, for_s: float) -> Intent:
        seeing = now.silent_s <= STALE_AFTER_S
        up_to_safety_m = self._safe_m if now.height_m < self._safe_m - 0.005 else None
        match self.phase:
            case Phase.SEARCH if now.camera_trouble or for_s < 1:
                return Intent(height_m=up_to_safety_m)
            case Phase.SEARCH:
                turn = int(for_s / SEARCH_DWELL_S) % 2
                return Intent(height_m=self._safe_m + SEARCH_ABOVE_SAFE_M[turn])
            case Phase.ALIGN:
                self._hover_m = min(self._hover_m, FUNNEL_SLOPE * now.reach_m + 0.6)
                # Until the filter has seen some of the swing, it cannot know how far it reaches.
                if for_s < 1:
                    self._hover_m = now.height_m
                    return Intent(steer=True, height_m=up_to_safety_m)
                return Intent(steer=True, height_m=max(self._hover_m, self._safe_m))
            case Phase.DESCEND:
                return Intent(steer=True, height_m=GATE_HEIGHT_M)
            case Phase.LAND:
                # Once the points are in the holes, the castings do the steering.
                steer = now.height_m > TWISTLOCK_REACH_M - 0.03
                return Intent(steer=steer, height_m=UNSEEN_FLOOR_M, hoist_mps=TOUCHDOWN_MPS)
            case Phase.LOCK if for_s > SETTLE_S and all(now.telemetry.landed_pins):
                return Intent(lock=LockRequest.LOCK)
            case Phase.LIFT:
                return Intent(height_m=LIFT_HEIGHT_M, hoist_mps=LIFT_MPS)
            case Phase.HOLD:
                clear = now.height_m > TWISTLOCK_REACH_M + 0.05
                return Intent(steer=seeing and clear, height_m=up_to_safety_m)
        return Intent()


def _inside(forecast: Forecast | None, sigmas: float) -> bool:
    if forecast is None:
        return False
    return forecast.expected_m + sigmas * forecast.sigma_m <= PICK_TOLERANCE_M
