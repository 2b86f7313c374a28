"""The pick: search, align, descend, land, lock, lift; and hold, from which it starts again."""

import math

from cranelab.control import commit
from cranelab.control.commit import TOO_MUCH_SWAY
from cranelab.control.limits import COMMIT_HEIGHT_M, TOUCHDOWN_MPS, UNSEEN_FLOOR_M, safe_height_m
from cranelab.control.params import DEFAULT_PARAMS
from cranelab.control.safety.interlock import ControlAuthority
from cranelab.control.state import Intent, State
from cranelab.core.crane import TWISTLOCK_REACH_M, CraneSpec, Landing
from cranelab.core.signals import Lock, LockRequest, Phase
from cranelab.core.units import GRAVITY_MPS2

GATE_HEIGHT_M = 0.34  # it waits here for a good moment, the holes still in view
SEARCH_ABOVE_SAFE_M = (2.0, 0.3)  # high for a wide view, then low for fog, in turn
SEARCH_DWELL_S = 8.0  # about one swing
FIRST_LOOK_S = 2.0  # it stays put this long, in case the target is already in view
FUNNEL_SLOPE = 2.5  # height kept for each metre that the spreader may yet swing, to keep the view
FUNNEL_FOOT_M = 0.6
# How far it may yet swing, to go down and to stay down. Higher stacks leave less room.
IN_THE_OPEN_M = (0.1, 0.25)
BETWEEN_STACKS_M = (0.06, 0.15)
PATIENCE_AT_GATE_S = 30.0
PATIENCE_ALOFT_S = 20.0
BACK_TO_GATE_S = 4.0  # from a landing that is broken off, until the holes must be in sight again
SETTLE_S = 0.4
LOCK_TIMEOUT_S = 6.0
LIFT_HEIGHT_M = 0.3
LIFT_MPS = 0.15  # slow, because slack rope comes taut at this speed
MAX_BAD_SEATINGS = 3
NOT_SEATED = "the spreader did not seat on all four pins"
NOT_OPEN = "a pick must start with all four twistlocks open"
_IN_TURN = (Phase.DESCEND, Phase.LAND, Phase.LOCK, Phase.LIFT)
_ARRIVED_M = 0.03
_GUIDED_M = TWISTLOCK_REACH_M - 0.03  # from here down, the castings steer the points


class Sequence:
    def __init__(
        self, spec: CraneSpec, landing: Landing, authority: ControlAuthority | None = None
    ) -> None:
        self._manual = authority.manual if authority else frozenset()
        self._stop_at = authority.stop_at if authority else None
        self._safe_m = safe_height_m(landing)
        self._hemmed_in = landing.neighbours_top_m > landing.top_m + TWISTLOCK_REACH_M
        self._descend_m, self._retreat_m = BETWEEN_STACKS_M if self._hemmed_in else IN_THE_OPEN_M
        self._weight_n = spec.spreader_mass_kg * GRAVITY_MPS2
        self._ceiling_m = (
            spec.feet_height_m(spec.axes.hoist.travel[0], self._weight_n) - landing.top_m
        )
        self.phase = Phase.SEARCH
        self.reason = ""
        self.failure = ""
        self._entered_s: float | None = None
        self._slack_since_s = math.inf
        self._hover_m = math.inf
        self._past_return = False
        self._broke_off_s = -math.inf
        self._bad_seatings = 0
        self._stepped_s = 0.0
        self._was_stopped = False

    def step(self, now: State) -> Intent:
        if self._entered_s is None:
            self._entered_s = now.now_s
        elif now.permit.stops:
            self._entered_s += now.now_s - self._stepped_s  # no patience is spent on the guard
        slack = now.telemetry.rope_load_n < 0.3 * self._weight_n
        self._slack_since_s = min(self._slack_since_s, now.now_s) if slack else math.inf
        for_s = now.now_s - self._entered_s
        phase, self.reason = self._follow_the_driver(now) or self._next(now, for_s)
        if self._stop_at and phase in _IN_TURN[_IN_TURN.index(self._stop_at) :]:
            phase = Phase.DONE
        if phase is not self.phase:
            self.phase, self._entered_s, self._hover_m = phase, now.now_s, now.height_m
            self._past_return = False
        self._stepped_s, self._was_stopped = now.now_s, now.permit.stops
        return Intent() if now.permit.stops else self._intent(now, now.now_s - self._entered_s)

    def fail(self, reason: str) -> None:
        """End the move in a fault, once the spreader is at a safe height or has been set down."""
        self.failure = self.failure or reason

    def abort(self, reason: str) -> None:
        """End the move in a fault, here and now."""
        if self.phase not in (Phase.FAULT, Phase.DONE):
            self.phase, self.reason = Phase.FAULT, reason

    def _follow_the_driver(self, now: State) -> tuple[Phase, str] | None:
        """A driver who has the hoist lands and lifts without waiting for the sequence."""
        drives = now.telemetry
        if "hoist" not in self._manual or self.phase in (Phase.DONE, Phase.FAULT):
            return None
        if self.phase is Phase.LIFT and drives.all_locks(Lock.LOCKED):
            return Phase.DONE if now.height_m >= LIFT_HEIGHT_M - 0.01 else Phase.LIFT, ""
        if self.phase in (Phase.LOCK, Phase.LIFT):
            left = not any(drives.landed_pins) and drives.all_locks(Lock.OPEN)
            if left or self.phase is Phase.LIFT:
                return Phase.SEARCH, ""
            return None
        if not drives.all_locks(Lock.OPEN) and self.phase is Phase.SEARCH:
            return Phase.SEARCH, NOT_OPEN
        # Only a landing of its own may go on to turn the twistlocks.
        if all(drives.landed_pins) and "locks" in self._manual:
            return Phase.LOCK, ""
        return None

    def _next(self, now: State, for_s: float) -> tuple[Phase, str]:
        drives = now.telemetry
        match self.phase:
            case Phase.SEARCH if wrong := self._wrong_start(now):
                return Phase.FAULT, wrong
            case Phase.SEARCH if self._ceiling_m < self._safe_m:
                return Phase.FAULT, "the hoist cannot reach a safe height above these stacks"
            case Phase.SEARCH | Phase.ALIGN | Phase.HOLD if now.permit.stops:
                return self.phase, self.reason
            case Phase.DESCEND if now.permit.stops:
                return Phase.HOLD, ""
            case Phase.SEARCH | Phase.ALIGN | Phase.DESCEND if self.failure:
                return Phase.HOLD, self.failure
            case Phase.SEARCH if not now.sight.is_fresh:
                return Phase.SEARCH, now.sight.why_blind
            case Phase.SEARCH:
                return Phase.ALIGN, ""
            case Phase.DESCEND if self._has_dipped_from_sight(now):
                return Phase.DESCEND, ""
            case Phase.ALIGN | Phase.DESCEND if not now.sight.is_fresh:
                return Phase.HOLD, now.sight.why_blind
            case Phase.ALIGN:
                return self._next_while_aligning(now, for_s)
            case Phase.DESCEND:
                return self._next_while_descending(now, for_s)
            case Phase.LAND:
                return self._next_while_landing(now)
            case Phase.LOCK if self.failure and for_s > SETTLE_S:
                return Phase.FAULT, self.failure
            case Phase.LOCK if drives.all_locks(Lock.LOCKED):
                return Phase.LIFT, ""
            case Phase.LOCK if for_s > LOCK_TIMEOUT_S and "locks" not in self._manual:
                return Phase.FAULT, "the twistlocks did not all lock"
            case Phase.LIFT if not drives.all_locks(Lock.LOCKED):
                return Phase.FAULT, "a twistlock stopped showing locked during the lift"
            case Phase.LIFT:
                if (
                    now.height_m >= LIFT_HEIGHT_M - 0.01
                    and abs(drives.payout_mps) < DEFAULT_PARAMS.hoist.standstill_mps
                ):
                    return Phase.DONE, ""
            case Phase.HOLD:
                return self._next_while_holding(now)
        return self.phase, self.reason

    def _next_while_aligning(self, now: State, for_s: float) -> tuple[Phase, str]:
        if obstacle := commit.obstacle(now):
            return Phase.ALIGN, obstacle
        if now.reach_m <= self._descend_m and commit.has_a_chance(now):
            return Phase.DESCEND, ""
        waiting = for_s > PATIENCE_ALOFT_S or self.reason == TOO_MUCH_SWAY
        return Phase.ALIGN, TOO_MUCH_SWAY if waiting else ""

    def _next_while_descending(self, now: State, for_s: float) -> tuple[Phase, str]:
        if self._hemmed_in and now.kick_m > self._retreat_m:
            return Phase.HOLD, TOO_MUCH_SWAY  # by the time the cameras saw it, it would be too late
        if commit.may_commit(now):
            return Phase.LAND, ""
        if now.height_m > COMMIT_HEIGHT_M:
            self._entered_s = now.now_s  # patience counts from the gate
        if now.reach_m > self._retreat_m or for_s > PATIENCE_AT_GATE_S or commit.obstacle(now):
            return Phase.HOLD, commit.obstacle(now) or TOO_MUCH_SWAY
        return Phase.DESCEND, ""

    def _next_while_landing(self, now: State) -> tuple[Phase, str]:
        if all(now.telemetry.landed_pins):
            return Phase.LOCK, ""
        return self._next_before_seating(now)

    def _next_before_seating(self, now: State) -> tuple[Phase, str]:
        if now.permit.stops:
            return Phase.HOLD if commit.can_stop(now) else Phase.LAND, ""
        if self._was_stopped and now.height_m > _GUIDED_M:
            return Phase.HOLD, ""  # it has swung unsteered, so it must look again
        if now.now_s - self._slack_since_s > SETTLE_S or now.height_m < UNSEEN_FLOOR_M + 0.02:
            return self._seated_badly(NOT_SEATED)
        if now.height_m <= TWISTLOCK_REACH_M:
            return Phase.LAND, ""
        if commit.can_stop(now):
            self._past_return = False
            if self._hemmed_in and now.kick_m > self._retreat_m:
                return Phase.HOLD, TOO_MUCH_SWAY
            if self.failure:
                return Phase.HOLD, self.failure
        elif commit.is_seen_to_contact(now):
            # Decided once: a late change of mind would only stop the points inside the holes.
            self._past_return = True
        reason = "" if self._past_return else commit.abort_reason(now)
        if reason == TOO_MUCH_SWAY:
            self._broke_off_s = now.now_s
            return Phase.DESCEND, ""  # nothing has failed, so back to the gate is enough
        return Phase.HOLD if reason else Phase.LAND, reason

    def _has_dipped_from_sight(self, now: State) -> bool:
        """The hoist stops lower than healthy cameras can see, and is on its way back up."""
        just_now = now.now_s - self._broke_off_s < BACK_TO_GATE_S
        return just_now and not (now.sight.is_fresh or now.sight.trouble or self._hemmed_in)

    def _seated_badly(self, reason: str) -> tuple[Phase, str]:
        self._bad_seatings += 1
        if self._bad_seatings >= MAX_BAD_SEATINGS:
            self.fail(f"{reason}, in {MAX_BAD_SEATINGS} tries")
        return Phase.HOLD, reason

    def _wrong_start(self, now: State) -> str:
        return "" if now.telemetry.all_locks(Lock.OPEN) else NOT_OPEN

    def _next_while_holding(self, now: State) -> tuple[Phase, str]:
        reason = self.failure or (self.reason if now.sight.is_fresh else now.sight.why_blind)
        if self.reason == NOT_SEATED and not self.failure:
            reason = NOT_SEATED  # it is blind that low in any case
        lowest_m = now.height_m - now.braking_m
        if lowest_m < self._safe_m - _ARRIVED_M:
            return Phase.HOLD, reason
        if self.failure:
            return Phase.FAULT, reason
        if now.sight.is_fresh:
            return Phase.ALIGN, reason if reason == TOO_MUCH_SWAY else ""
        return Phase.SEARCH if math.isinf(now.sight.silent_s) else Phase.HOLD, reason

    def _intent(self, now: State, for_s: float) -> Intent:
        up_to_safety_m = self._safe_m if now.height_m < self._safe_m - _ARRIVED_M / 2 else None
        free = now.height_m > _GUIDED_M  # a driver may lower it in any phase
        match self.phase:
            case Phase.SEARCH if now.sight.trouble or for_s < FIRST_LOOK_S:
                return Intent(height_m=up_to_safety_m)
            case Phase.SEARCH:
                above_m = SEARCH_ABOVE_SAFE_M[int(for_s / SEARCH_DWELL_S) % 2]
                goal_m = min(self._safe_m + above_m, self._ceiling_m - _ARRIVED_M)
                return Intent(height_m=goal_m, may_lower=now.height_m > self._safe_m)
            case Phase.ALIGN:
                self._hover_m = min(self._hover_m, FUNNEL_SLOPE * now.reach_m + FUNNEL_FOOT_M)
                return Intent(steer=free, height_m=max(self._hover_m, self._safe_m), may_lower=True)
            case Phase.DESCEND if now.sight.trouble or (
                for_s == 0 and now.height_m < GATE_HEIGHT_M
            ):
                # After an abort too: nothing stops the hoist sooner than its own ramp.
                return Intent(steer=free)
            case Phase.DESCEND:
                sees = now.sight.is_fresh
                return Intent(steer=free and sees, height_m=GATE_HEIGHT_M, may_lower=sees)
            case Phase.LAND:
                return Intent(
                    steer=free,
                    height_m=UNSEEN_FLOOR_M,
                    hoist_mps=TOUCHDOWN_MPS,
                    may_lower=True,
                )
            case Phase.LOCK if for_s > SETTLE_S and all(now.telemetry.landed_pins):
                return Intent(lock=LockRequest.LOCK)
            case Phase.LIFT:
                return Intent(height_m=LIFT_HEIGHT_M, hoist_mps=LIFT_MPS)
            case Phase.HOLD:
                clear = now.height_m > TWISTLOCK_REACH_M + 0.05
                return Intent(steer=now.sight.is_fresh and clear, height_m=up_to_safety_m)
        return Intent()
