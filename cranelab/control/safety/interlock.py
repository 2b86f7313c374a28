"""Who may move a real crane, and when. Every stop latches until the operator acknowledges it."""

from dataclasses import dataclass

from cranelab.control.limits import COMMIT_HEIGHT_M
from cranelab.control.state import State
from cranelab.core.signals import GuardState, GuardStatus, Phase, RigState

NOT_ENABLED = "waiting for the operator's enable"
STALE_ENABLE = (
    "the enable reads held. If no one holds it, end the run: it is stuck or inverted."
    " Otherwise let go of it, and hold it again"
)
RELEASED = "the operator let go of the enable"
NOT_READY = "waiting for the drives to run and open their brakes"
ACKNOWLEDGE = "acknowledge to go on"
_LOWEST_STOP_M = 0.3  # in a descent: any lower, and it is on its way back from a landing


@dataclass(frozen=True, slots=True, kw_only=True)
class ControlAuthority:
    """What the autopilot is allowed on a real rig."""

    armed: bool  # if not, it only says what it would have sent
    has_enable: bool = True  # false if the operator is simulated
    manual: frozenset[str] = frozenset()  # axes, and "locks", that are the driver's
    stop_at: Phase | None = None  # the move is done where this phase would begin


class Interlock:
    """Power needs a fresh enable: off and then on, after arming and after each acknowledgement."""

    def __init__(self, armed: bool, *, has_enable: bool = True) -> None:
        """A simulated operator has no enable that could stick."""
        self._armed, self._has_enable = armed, has_enable
        self._latched = ""
        self._has_run = self._was_off = False
        self.power = False

    def halt(
        self, rig: RigState, guard: GuardStatus | None, *, trouble: str = "", waiting: str = ""
    ) -> str:
        """Why the crane must stand; empty if it may move.

        `trouble` latches, once the crane has run. `waiting` is part of the move, and does not.
        """
        cause = guard.reason if guard and guard.state.stops else rig.stalled or trouble
        if not self._armed:
            return cause or waiting
        if cause:
            if self._has_run or (guard and guard.state is GuardState.DANGER):
                self._latched = self._latched or cause
        elif self.power and not rig.enabled:
            self._latched = RELEASED
        elif self._latched and rig.acknowledged:  # one made while the cause is there is not kept
            self._latched, self._was_off = "", False
        self._was_off = self._was_off or not (rig.enabled and self._has_enable)
        refusal = cause or (self._latched and f"stopped: {self._latched}; {ACKNOWLEDGE}")
        if not (refusal or self._has_run):
            refusal = waiting
        if not (refusal or (rig.enabled and self._was_off)):
            refusal = STALE_ENABLE if rig.enabled else NOT_ENABLED
        self.power = not refusal
        self._has_run = self._has_run or self.power
        return refusal or waiting or ("" if rig.ready else NOT_READY)


class PickInterlock(Interlock):
    """It knows in which phases of a pick the cameras are needed."""

    def __init__(self, authority: ControlAuthority) -> None:
        super().__init__(authority.armed, has_enable=authority.has_enable)
        self._owed = ""  # a camera's trouble that broke off a landing, and is yet to latch

    def halt_in(self, phase: Phase, now: State, rig: RigState) -> str:
        # Twistlocks at the castings' rims are the worst place to stop, so it first gets clear.
        rising = (phase is Phase.HOLD and now.height_m <= COMMIT_HEIGHT_M) or (
            phase is Phase.DESCEND and now.height_m < _LOWEST_STOP_M
        )
        needs_sight = phase in (Phase.SEARCH, Phase.ALIGN, Phase.DESCEND, Phase.HOLD) and not rising
        # No blind search: the real stack may be higher than the job says.
        unseen = phase is Phase.SEARCH and not now.sight.is_fresh
        trouble = self._owed or now.sight.why_blind * bool(now.sight.trouble)
        self._owed = trouble * rising
        return self.halt(
            rig,
            now.permit.status,
            trouble=trouble * needs_sight,
            waiting=now.sight.why_blind if unseen else "",
        )
