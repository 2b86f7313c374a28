"""Scores any commander's move from the truth. Its phases are told from what the crane does."""

from dataclasses import replace

from cranelab.control.limits import safe_height_m
from cranelab.control.sequence import GATE_HEIGHT_M, LIFT_HEIGHT_M
from cranelab.core.crane import Landing
from cranelab.core.signals import (
    Alarm,
    Command,
    GuardState,
    GuardStatus,
    Lock,
    Observation,
    Phase,
    Status,
    Telemetry,
    Tick,
)
from cranelab.results.guard_scorer import MOVING_MPS
from cranelab.results.scorer import Scorer
from cranelab.sim.truth import Truth

_WITHIN_M = 0.05


class PhaseInference:
    def __init__(self, job: Landing, scorer: Scorer, danger_m: float | None) -> None:
        """`danger_m` is the reach of the load's danger zone, if there are people to score."""
        self._job, self.scorer, self._danger_m = job, scorer, danger_m
        self.phase = Phase.SEARCH
        self.max_speed_mps = self.speed_mps = 0.0

    def observe(
        self,
        now_s: float,
        truth: Truth,
        telemetry: Telemetry,
        command: Command,
        observations: tuple[Observation, ...],
    ) -> Tick | None:
        """The tick as it was scored, until the move has ended. `now_s` counts from its start."""
        self.speed_mps = max(map(abs, (*telemetry.speed[:2], telemetry.payout_mps)))
        self.max_speed_mps = max(self.max_speed_mps, self.speed_mps)
        if self.scorer.ended:
            return None
        height_m = truth.spreader.position_m[2] - self._job.top_m
        self.phase, guard = self._phase(height_m, telemetry, command), None
        if self._danger_m is not None:
            # Without an alarm, it still counts as a stop that nothing is asked for.
            state = GuardState.CLEAR if any(command.all_speeds) else GuardState.STARTING
            state = GuardState.DANGER if command.alarm is Alarm.DANGER else state
            guard = GuardStatus(state=state, reason="", danger_m=self._danger_m, people=())
        aloft = self.phase in (Phase.SEARCH, Phase.ALIGN)
        reason = "its commander keeps it at a safe height" * aloft
        reason = "its commander's alarm is on" if command.alarm is Alarm.DANGER else reason
        status = Status(phase=self.phase, reason=reason, guard=guard)
        touches = tuple(
            replace(it, time_s=it.time_s - (truth.time_s - now_s)) for it in truth.touches
        )
        tick = Tick(
            now_s=now_s,
            telemetry=telemetry,
            observations=observations,
            command=command,
            status=status,
        )
        self.scorer.observe(tick, replace(truth, touches=touches))
        self.scorer.moments.untold |= {"hold", "fault", "slow"}  # only the commander knows
        return tick

    def _phase(self, height_m: float, drives: Telemetry, command: Command) -> Phase:
        if drives.all_locks(Lock.LOCKED):
            lifted = height_m >= LIFT_HEIGHT_M - _WITHIN_M and all(drives.landed_pins)
            return Phase.DONE if lifted and self.speed_mps < MOVING_MPS else Phase.LIFT
        if all(drives.landed_pins):
            return Phase.LOCK
        if height_m < GATE_HEIGHT_M - _WITHIN_M:
            return Phase.LAND
        if height_m < safe_height_m(self._job) - 2 * _WITHIN_M:
            return Phase.DESCEND
        return (
            Phase.ALIGN if any(command.all_speeds) or self.phase is not Phase.SEARCH else self.phase
        )
