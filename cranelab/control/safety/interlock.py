"""Who may move the crane, and when. Every stop latches until the operator acknowledges it."""

from dataclasses import dataclass

from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Phase, RigState


@dataclass(frozen=True, slots=True, kw_only=True)
class ControlAuthority:
    """What the autopilot is allowed, and who attends it."""

    armed: bool  # if not, it only says what it would have sent
    has_enable: bool = True  # false if the enable is simulated, and so cannot stick
    acknowledges_itself: bool = False  # each stop, as its cause goes. It vouches for no person
    manual: frozenset[str] = frozenset()  # axes, and "locks", that are the driver's
    stop_at: Phase | None = None  # the move is done where this phase would begin
    # If not, a controller's speeds are only judged by the filter's rules, except by those of the
    # guard and the interlock.
    enforces: bool = True


SIMULATED_OPERATOR = ControlAuthority(armed=True, has_enable=False, acknowledges_itself=True)


class Interlock:
    """Power needs a fresh enable: off and then on, after arming and after each acknowledgement."""

    def __init__(self, authority: ControlAuthority) -> None:
        self._authority = authority
        self._latched: Reason | None = None
        self._has_run = self._was_off = False
        self.power = False

    def stop(
        self,
        rig: RigState,
        cause: Reason | None,
        *,
        is_danger: bool = False,
        waiting: Reason | None = None,
    ) -> Reason | None:
        """Why the crane must stand; None if it may move.

        `cause` latches once the crane has run, or at once if it `is_danger`. `waiting` is part of
        the move, and does not latch.
        """
        authority = self._authority
        if not authority.armed:
            return cause or waiting
        if cause:
            if self._has_run or is_danger:
                self._latched = self._latched or cause
        elif self.power and not rig.enabled:
            self._latched = Reason(Code.ENABLE_RELEASED)
        elif self._latched and (rig.acknowledged or authority.acknowledges_itself):
            # One that was made while the cause was there is not kept.
            self._latched, self._was_off = None, False
        self._was_off = self._was_off or not (rig.enabled and authority.has_enable)
        refusal = cause or (self._latched and Reason.of(Code.LATCHED, self._latched))
        if not (refusal or self._has_run):
            refusal = waiting
        if not (refusal or (rig.enabled and self._was_off)):
            refusal = Reason(Code.STALE_ENABLE if rig.enabled else Code.NOT_ENABLED)
        self.power = refusal is None
        self._has_run = self._has_run or self.power
        return refusal or waiting or (None if rig.ready else Reason(Code.NOT_READY))
