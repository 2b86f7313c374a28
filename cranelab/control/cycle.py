"""A whole move: the pick, the travel over the stacks, and the set-down."""

import cmath
from collections.abc import Callable, Sequence
from dataclasses import replace

from cranelab.control import limits
from cranelab.control.autopilot import NO_TELEMETRY
from cranelab.control.controllers.hoist import Hoist
from cranelab.control.estimation.track import Track
from cranelab.control.planning.shaping import ShapedMove
from cranelab.control.safety.filter import supervise
from cranelab.core.crane import CraneSpec, Landing
from cranelab.core.crane_model import frequencies_radps
from cranelab.core.protocols import Pilot
from cranelab.core.signals import (
    Command,
    Lock,
    Observation,
    Phase,
    RigState,
    Speeds,
    Status,
    Telemetry,
)
from cranelab.core.units import TICK_S

# Of the load's underside, above the highest stack on the way.
SETS_OFF_M, CRUISES_M, ARRIVES_M = 0.6, 2.0, 1.1
_STILL_MPS = 0.003


class Cycle:
    """A `Pilot`. `pilot_for` makes the autopilot of each end."""

    def __init__(
        self,
        spec: CraneSpec,
        pick: Landing,
        set_down: Landing,
        highest_m: float,
        pilot_for: Callable[[Landing], Pilot],
    ) -> None:
        self._spec, self._laden = spec, spec.laden(set_down)
        self._pick, self._set_down, self._highest_m = pick, set_down, highest_m
        self._pilot_for = pilot_for
        self._pilot: Pilot | None = pilot_for(pick)  # None while it travels
        self._has_picked = False
        self._watch = Track(spec, pick)  # only for the cameras' health
        self._hoist = Hoist(self._laden.axes.hoist, TICK_S)
        self._move: tuple[float, ShapedMove] | None = None
        self._past_half_way = False
        self._fault = ""
        self._last = Command(until_s=0.0)

    def step(
        self,
        now_s: float,
        telemetry: Telemetry | None,
        observations: Sequence[Observation],
        rig: RigState | None = None,
    ) -> tuple[Command, Status]:
        if self._pilot is None:
            self._fault = self._fault or (rig.fault if rig else "")
            self._last, status = self._travel(now_s, limits.usable(telemetry, now_s), observations)
            return self._last, status
        command, status = self._pilot.step(now_s, telemetry, observations, rig)
        if status.phase is Phase.DONE and telemetry and not self._has_picked:
            self._pilot, self._has_picked = None, True
            self._aim(telemetry)
            return command, replace(status, phase=Phase.LIFT)
        return command, status

    def _aim(self, telemetry: Telemetry) -> None:
        """The pick has shown where the block truly stands, and how it is turned."""
        (x_m, y_m, skew_rad), planned_m = telemetry.position, complex(*self._set_down.slot_m)
        at_m = complex(x_m, y_m) + (planned_m - complex(*self._pick.slot_m)) * cmath.rect(
            1, skew_rad
        )
        self._set_down = replace(self._set_down, slot_m=(at_m.real, at_m.imag))

    def _travel(
        self, now_s: float, telemetry: Telemetry | None, observations: Sequence[Observation]
    ) -> tuple[Command, Status]:
        stop, landing = Command(until_s=now_s + limits.COMMAND_LIFE_S), self._set_down
        if telemetry and not telemetry.all_locks(Lock.LOCKED):
            self._fault = "a twistlock stopped showing locked under the load"
        if self._fault or telemetry is None:
            self._move, _ = None, self._hoist.stop()
            phase = Phase.FAULT if self._fault else Phase.TRAVEL
            return stop, Status(phase=phase, reason=self._fault or NO_TELEMETRY)
        self._watch.update(now_s, telemetry, [replace(view, holes=()) for view in observations])
        underside_m = self._underside_m(telemetry.rope_length_m, telemetry)
        ceiling_m = self._underside_m(self._spec.axes.hoist.travel[0], telemetry) - 0.05
        if ceiling_m < self._highest_m + ARRIVES_M:
            self._fault = "the hoist cannot lift the load over these stacks"
        goal_m = min(self._highest_m + (ARRIVES_M if self._past_half_way else CRUISES_M), ceiling_m)
        is_clear = underside_m > self._highest_m + SETS_OFF_M
        # Between the stacks it climbs on, since the cameras see only walls there.
        sight = self._watch.sight(now_s)
        trouble = sight.why_blind if sight.trouble and is_clear else ""
        speeds = Speeds()
        if trouble:
            self._move, payout_mps = None, self._hoist.stop()
        else:
            payout_mps = self._hoist.payout_mps(underside_m, telemetry.payout_mps, goal_m, 10.0)
            if is_clear:
                speeds = self._follow_the_path(now_s, telemetry, underside_m, ceiling_m)
        command, overrides = supervise(
            stop.with_speeds((*speeds, payout_mps)),
            last=self._last,
            telemetry=telemetry,
            spec=self._spec,
            may_move=is_clear,
            may_lower=is_clear,
            dt_s=TICK_S,
        )
        phase = Phase.TRAVEL if is_clear else Phase.LIFT
        height_m = underside_m - landing.top_m
        return command, Status(phase=phase, reason=trouble, height_m=height_m, overrides=overrides)

    def _follow_the_path(
        self, now_s: float, telemetry: Telemetry, underside_m: float, ceiling_m: float
    ) -> Speeds:
        is_still = max(map(abs, telemetry.speed[:2])) < _STILL_MPS
        if self._move is None and is_still:
            (x_m, y_m), (at_x_m, at_y_m, _) = self._set_down.slot_m, telemetry.position
            # For the middle of the lengths that the ropes will have on the way.
            usual_m = min(self._highest_m + (CRUISES_M + ARRIVES_M) / 2, ceiling_m)
            omega_radps = frequencies_radps(
                self._laden, telemetry.rope_length_m + underside_m - usual_m
            )
            self._move = (
                now_s,
                ShapedMove((x_m - at_x_m, y_m - at_y_m), self._laden.axes, omega_radps, "zvd"),
            )
        if self._move is None:
            return Speeds()
        for_s, move = now_s - self._move[0], self._move[1]
        self._past_half_way = self._past_half_way or for_s > move.duration_s / 2
        if for_s > move.duration_s and is_still:
            self._pilot = self._pilot_for(self._set_down)
        return move.speeds(for_s)

    def _underside_m(self, rope_length_m: float, telemetry: Telemetry) -> float:
        feet_m = self._spec.feet_height_m(rope_length_m, telemetry.rope_load_n)
        return feet_m - self._set_down.container.height_m
