"""The emulated PLC's interlock on the twistlocks. It trusts no commander."""

from collections.abc import Callable

from cranelab.core.signals import Lock, LockRequest, Telemetry

UNLOCK_UNDER_LOAD = "an unlock was asked for while the load hung, and was refused"
UNLOCK_TOO_SOON = "an unlock was refused: it needs four landed pins and slack ropes"
LOCK_TOO_SOON = "a lock was refused: it needs four landed pins"
_SLACK_SHARE = 0.8  # of the spreader's weight: under this, the ropes carry none of a container


class TwistlockInterlock:
    def __init__(self, spreader_weight_n: float, on_event: Callable[[str], None]) -> None:
        self._weight_n, self._on_event = spreader_weight_n, on_event
        self._refusal = ""

    def permitted(self, telemetry: Telemetry, *, lock: bool, unlock: bool) -> LockRequest:
        """What the twistlocks get. Neither request, or both, leaves them as they are."""
        refusal = self._objection(telemetry, lock=lock, unlock=unlock)
        if refusal and refusal != self._refusal:
            self._on_event(refusal)
        self._refusal = refusal
        if refusal or lock == unlock:
            return LockRequest.KEEP
        return LockRequest.LOCK if lock else LockRequest.UNLOCK

    def _objection(self, telemetry: Telemetry, *, lock: bool, unlock: bool) -> str:
        is_landed, load_n = all(telemetry.landed_pins), telemetry.rope_load_n
        if unlock and not telemetry.all_locks(Lock.OPEN):
            if load_n > self._weight_n:
                return UNLOCK_UNDER_LOAD
            # The pins stay pressed under a hanging load, so only the ropes show that it is down.
            if not (is_landed and load_n < _SLACK_SHARE * self._weight_n):
                return UNLOCK_TOO_SOON
        if lock and not (is_landed or telemetry.all_locks(Lock.LOCKED)):
            return LOCK_TOO_SOON
        return ""
