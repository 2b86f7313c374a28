"""How far a run has come."""

from dataclasses import dataclass
from typing import Literal, Self

from cranelab.core.reasons import Reason, is_same
from cranelab.core.signals import Tick


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    stage: Literal["simulate", "report"]  # the first is the move, on a real rig too
    time_s: float  # on the run's clock
    total_s: float  # during the move, the timeout: most runs end sooner
    phase: str = ""
    reason: str = ""  # why the crane waits
    cause: Reason | None = None  # the same, with its code and figures

    @classmethod
    def of(cls, tick: Tick, timeout_s: float) -> Self:
        phase, reason = tick.status.phase, tick.status.reason
        return cls(
            stage="simulate",
            time_s=tick.now_s,
            total_s=timeout_s,
            phase=phase,
            reason=reason,
            cause=tick.status.cause,
        )

    def says_the_same_as(self, other: Self) -> bool:
        """But for its time and its figures."""
        same = is_same(self.cause, other.cause) if self.cause else self.reason == other.reason
        return same and self.phase == other.phase

    @classmethod
    def of_arming(cls, notice: str) -> Self:
        return cls(stage="simulate", time_s=0.0, total_s=0.0, phase="arming", reason=notice)
