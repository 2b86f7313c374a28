"""Estimator, sequence, controller and supervisor, stepped together. Pure: it is given the time."""

from collections.abc import Sequence as Many
from dataclasses import replace

from cranelab.control import commit, limits
from cranelab.control.controllers.hoist import Hoist
from cranelab.control.controllers.steering import Steering
from cranelab.control.estimation.estimator import Estimator
from cranelab.control.params import DEFAULT_PARAMS
from cranelab.control.safety.filter import supervise
from cranelab.control.safety.guard import Guard, SafetyLimits
from cranelab.control.safety.interlock import ControlAuthority, PickInterlock
from cranelab.control.sequence import Sequence
from cranelab.control.set_down import SetDown
from cranelab.control.state import Intent, State
from cranelab.core.crane import AXIS_NAMES, TWISTLOCK_REACH_M, CraneSpec, Landing
from cranelab.core.protocols import Controller
from cranelab.core.signals import (
    Command,
    Estimate,
    Observation,
    Phase,
    RigState,
    Speeds,
    Status,
    Telemetry,
)
from cranelab.core.zones import GuardSpec, axis_speeds

NO_TELEMETRY = "no fresh telemetry from the drives"
_ON_THE_LOAD = (Phase.LOCK, Phase.UNLOCK, Phase.LIFT, Phase.DONE)
_OVER = (Phase.FAULT, Phase.DONE)


class Autopilot:
    def __init__(
        self,
        spec: CraneSpec,
        landing: Landing,
        controller: Controller,
        tick_s: float,
        guard: GuardSpec | None = None,
        authority: ControlAuthority | None = None,
        *,
        enforces: bool = True,
    ) -> None:
        """On a real rig it has a `mandate`, and each step is given the rig's state.

        Unless it `enforces`, the controller's speeds go out as they are, and are only judged.
        """
        if authority:
            landing = replace(landing, sheltered=False)
        self._bare, self._tick_s, self._enforces = spec, tick_s, enforces
        self._sequence = (
            SetDown(spec, landing) if landing.carrying else Sequence(spec, landing, authority)
        )
        self._observer = Estimator(spec, landing, tick_s)
        spec = self._observer.spec
        self._manual = authority.manual if authority else frozenset()
        self._guard = Guard(guard, spec, landing) if guard else None
        self._interlock = PickInterlock(authority) if authority else None
        slowed = _slowed(spec, guard) if guard else spec
        self._steering = Steering(
            slowed, controller, tick_s, self._manual if enforces else AXIS_NAMES
        )
        self._hoist = Hoist(spec.axes.hoist, tick_s)
        self._last = Command(until_s=0.0)

    def step(
        self,
        now_s: float,
        telemetry: Telemetry | None,
        observations: Many[Observation],
        rig: RigState | None = None,
    ) -> tuple[Command, Status]:
        telemetry, rig, permit = limits.usable(telemetry, now_s), rig or RigState(), SafetyLimits()
        if self._guard is not None:
            # It watches on through a fault, so that nobody comes or goes unnoticed.
            permit = self._guard.step(
                now_s, telemetry, observations, self._last, acknowledged=rig.acknowledged
            )
        if rig.fault or (self._interlock and telemetry is None):
            self._sequence.abort(rig.fault or NO_TELEMETRY)
        command, status = self._fly(now_s, telemetry, observations, permit, rig)
        if permit.status is None:
            return command, status
        held = permit.stops and not status.halted and status.phase not in _OVER
        return replace(command, alarm=permit.alarm), replace(
            status, guard=permit.status, reason=permit.status.reason if held else status.reason
        )

    def _fly(
        self,
        now_s: float,
        telemetry: Telemetry | None,
        observations: Many[Observation],
        permit: SafetyLimits,
        rig: RigState,
    ) -> tuple[Command, Status]:
        until_s, sequence = now_s + limits.COMMAND_LIFE_S, self._sequence
        if sequence.phase is Phase.FAULT:
            return self._stop(until_s, sequence.reason)
        if telemetry is None or rig.ending:
            return self._stop(until_s, rig.ending or NO_TELEMETRY)

        looking = sequence.phase not in _ON_THE_LOAD
        hits = self._observer.look(now_s, telemetry, observations) if looking else {}
        now, estimate = self._observer.situation(
            now_s, telemetry, self._last, permit, looking=looking
        )
        if self._interlock:
            halt = self._interlock.halt_in(sequence.phase, now, rig)
            now = replace(now, permit=replace(permit, halt=halt))
        intent = sequence.step(now)
        speeds = self._steer(now, estimate if intent.steer else None)
        speeds = intent.unseen_speeds or speeds
        if self._interlock and self._steering.failure:
            sequence.abort(self._steering.failure)  # no other law takes over a real crane
            return self._stop(until_s, sequence.reason)
        wanted = Command(
            until_s=until_s,
            x_mps=speeds.x_mps,
            y_mps=speeds.y_mps,
            skew_radps=speeds.skew_radps,
            payout_mps=self._payout_mps(now, intent),
            lock=intent.lock,
        )
        self._last, overrides = self._supervise(wanted, now, intent)
        if not self._enforces:
            self._last = self._last.with_speeds((*speeds, self._last.payout_mps))
        if abs(self._last.payout_mps - wanted.payout_mps) > 0.01:
            self._hoist.stop()  # the plan would run on ahead of the drive
        halt = "" if sequence.phase in _OVER else now.permit.halt
        if self._interlock and self._interlock.power and sequence.phase not in _OVER:
            self._last = replace(self._last, power=True)
        forecast = now.at_contact
        return self._last, Status(
            phase=sequence.phase,
            reason=halt or sequence.reason,
            height_m=now.height_m - self._observer.lead_m,
            estimate=estimate,
            corner_error_m=now.error_m if estimate else None,
            contact_error_m=forecast.bound_m(commit.ABORT_SIGMAS) if forecast else None,
            target_boxes_px={name: hole.box_px for name, hole in hits.items()} or None,
            overrides=overrides,
            halted=bool(halt),
        )

    def _stop(self, until_s: float, reason: str) -> tuple[Command, Status]:
        self._hoist.stop()
        self._steering.release()
        self._last = Command(until_s=until_s)
        return self._last, Status(phase=self._sequence.phase, reason=reason)

    def _steer(self, now: State, estimate: Estimate | None) -> Speeds:
        if estimate is None:
            return self._steering.release()
        # Climbing out from between higher stacks leaves no room for a law that may be the trouble.
        stacks_m = self._observer.safe_m - limits.SAFE_CLEARANCE_M
        climbing = self._sequence.phase in (Phase.HOLD, Phase.ALIGN)
        hemmed_in = climbing and stacks_m > 0 and now.height_m < stacks_m + TWISTLOCK_REACH_M
        goal = (0.0, 0.0, -now.skew_excess_rad)
        speeds = self._steering.speeds(
            estimate, goal, self._last.speeds, reserve=hemmed_in and self._enforces
        )
        if self._steering.failure:
            self._sequence.fail(self._steering.failure)
        return speeds

    def _payout_mps(self, now: State, intent: Intent) -> float:
        if intent.height_m is None:
            return self._hoist.stop()
        if "hoist" in self._manual:
            self._hoist.follow(now.height_m)
        most_mps = min(
            intent.hoist_mps, now.permit.hoist_goal_mps - DEFAULT_PARAMS.hoist.max_correction_mps
        )
        payout_mps = self._hoist.payout_mps(
            now.height_m, now.telemetry.payout_mps, intent.height_m, most_mps
        )
        return payout_mps if intent.may_lower else min(payout_mps, 0.0)

    def _supervise(
        self, wanted: Command, now: State, intent: Intent
    ) -> tuple[Command, tuple[str, ...]]:
        sight = now.sight
        committed = self._sequence.phase is Phase.LAND and (
            sight.unseen_s <= limits.MAX_UNSEEN_S or now.height_m <= TWISTLOCK_REACH_M + 0.02
        )
        aloft = now.height_m > self._observer.safe_m and not sight.trouble
        return supervise(
            wanted,
            last=self._last,
            telemetry=now.telemetry,
            spec=self._bare,
            may_move=sight.is_fresh or committed or (aloft and intent.unseen_speeds is not None),
            may_lower=sight.is_fresh or committed or aloft,
            dt_s=self._tick_s,
            permit=now.permit,
        )


def _slowed(spec: CraneSpec, guard: GuardSpec) -> CraneSpec:
    """So that a controller plans with the speeds that the guard will let through."""
    x_mps, y_mps, *_ = axis_speeds(spec.axes, guard.full_mps)
    trolley, gantry = (
        replace(spec.axes.trolley, max_speed=x_mps),
        replace(spec.axes.gantry, max_speed=y_mps),
    )
    return replace(spec, axes=replace(spec.axes, trolley=trolley, gantry=gantry))
