"""Estimator, sequence, controller and supervisor, stepped together. Pure: it is given the time."""

import math
from collections.abc import Sequence as Many
from dataclasses import replace

from cranelab.control import commit, limits
from cranelab.control.guard import Guard, Permit
from cranelab.control.hoist import MAX_CORRECTION_MPS, Hoist, braking_distance_m
from cranelab.control.interlock import Interlock, Mandate
from cranelab.control.pendulum import reach_m, worst_corner_m
from cranelab.control.sequence import Sequence
from cranelab.control.set_down import SetDown
from cranelab.control.situation import Intent, Situation
from cranelab.control.steering import Steering
from cranelab.control.supervisor import supervise
from cranelab.control.track import Sight, Track
from cranelab.core.crane import AXIS_NAMES, TWISTLOCK_REACH_M, CraneSpec, Job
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
from cranelab.core.units import GRAVITY_MPS2
from cranelab.core.zones import GuardSpec, axis_speeds

NO_TELEMETRY = "no fresh telemetry from the drives"
_ON_THE_LOAD = (Phase.LOCK, Phase.UNLOCK, Phase.LIFT, Phase.DONE)
_FORECAST_S = 0.8  # the cameras go on correcting until this last stretch, which is flown blind
_SKEW_END_RAD = math.radians(0.1)  # kept clear of the end of the skew drive's travel
_OVER = (Phase.FAULT, Phase.DONE)


class Autopilot:
    def __init__(
        self,
        spec: CraneSpec,
        job: Job,
        controller: Controller,
        tick_s: float,
        guard: GuardSpec | None = None,
        mandate: Mandate | None = None,
        *,
        enforces: bool = True,
    ) -> None:
        """On a real rig it has a `mandate`, and each step is given the rig's state.

        Unless it `enforces`, the controller's speeds go out as they are, and are only judged.
        """
        if mandate:
            job = replace(job, sheltered=False)  # nobody has shown that the real stacks stand so
        self._bare, self._job, self._tick_s, self._enforces = spec, job, tick_s, enforces
        self._sequence = SetDown(spec, job) if job.carrying else Sequence(spec, job, mandate)
        self._spec = spec = spec.laden(job) if job.carrying else spec
        # The sequence's heights are those at which a pick's twistlocks would touch.
        self._lead_m = TWISTLOCK_REACH_M * job.carrying
        self._safe_m = limits.safe_height_m(job) + self._lead_m
        self._manual = mandate.manual if mandate else frozenset()
        self._track = Track(spec, job)
        self._guard = Guard(guard, spec, job) if guard else None
        self._interlock = Interlock(mandate.armed) if mandate else None
        slowed = _slowed(spec, guard) if guard else spec
        self._steering = Steering(
            slowed, controller, tick_s, self._manual if enforces else AXIS_NAMES
        )
        self._hoist = Hoist(spec.axes.hoist, tick_s)
        self._last = Command(until_s=0.0)
        self._owed = ""  # a camera's trouble that broke off a landing, and is yet to latch

    def step(
        self,
        now_s: float,
        telemetry: Telemetry | None,
        observations: Many[Observation],
        rig: RigState | None = None,
    ) -> tuple[Command, Status]:
        telemetry, rig, permit = limits.usable(telemetry, now_s), rig or RigState(), Permit()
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
        permit: Permit,
        rig: RigState,
    ) -> tuple[Command, Status]:
        until_s, sequence = now_s + limits.COMMAND_LIFE_S, self._sequence
        if sequence.phase is Phase.FAULT:
            return self._stop(until_s, sequence.reason)
        if telemetry is None or rig.ending:
            return self._stop(until_s, rig.ending or NO_TELEMETRY)

        looking = sequence.phase not in _ON_THE_LOAD
        hits = self._track.update(now_s, telemetry, observations) if looking else {}
        now, estimate = self._situation(now_s, telemetry, looking, permit)
        if self._interlock:
            now = replace(now, permit=replace(permit, halt=self._halt(self._interlock, now, rig)))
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
            height_m=now.height_m - self._lead_m,
            estimate=estimate,
            corner_error_m=now.error_m if estimate else None,
            contact_error_m=forecast.bound_m(commit.ABORT_SIGMAS) if forecast else None,
            target_boxes_px={name: hole.box_px for name, hole in hits.items()} or None,
            overrides=overrides,
            halted=bool(halt),
        )

    def _halt(self, interlock: Interlock, now: Situation, rig: RigState) -> str:
        phase = self._sequence.phase
        # Twistlocks at the castings' rims are the worst place to stop, so it first gets clear.
        needs_sight = phase in (Phase.SEARCH, Phase.ALIGN, Phase.DESCEND) or (
            phase is Phase.HOLD and now.height_m > limits.COMMIT_HEIGHT_M
        )
        # No blind search: the real stack may be higher than the job says.
        unseen = phase is Phase.SEARCH and not now.sight.is_fresh
        trouble = self._owed or now.sight.why_blind * bool(now.sight.trouble)
        self._owed = trouble * (phase is Phase.HOLD and not needs_sight)
        return interlock.halt(
            rig,
            now.permit.status,
            trouble=trouble * needs_sight,
            waiting=now.sight.why_blind if unseen else "",
        )

    def _stop(self, until_s: float, reason: str) -> tuple[Command, Status]:
        self._hoist.stop()
        self._steering.release()
        self._last = Command(until_s=until_s)
        return self._last, Status(phase=self._sequence.phase, reason=reason)

    def _situation(
        self, now_s: float, telemetry: Telemetry, looking: bool, permit: Permit
    ) -> tuple[Situation, Estimate | None]:
        spec, track = self._spec, self._track
        height_m = spec.feet_height_m(telemetry.rope_length_m, telemetry.rope_load_n)
        height_m -= self._job.top_m
        height_m += self._lead_m - self._job.container.height_m * self._job.carrying
        # While it gathers speed, the drive has yet to reach what it was last told.
        payout_mps = max(telemetry.payout_mps, self._last.payout_mps, 0)
        braking_m = braking_distance_m(spec.axes.hoist, payout_mps, self._tick_s)
        sight, estimator = (track.sight(now_s), track.estimator) if looking else (Sight(), None)
        estimate, forecast, reach, excess_rad = None, None, math.inf, 0.0
        if estimator is not None:
            estimate = estimator.estimate
            ahead_s = min(commit.time_to_contact_s(height_m), _FORECAST_S)
            forecast = track.forecast(telemetry, ahead_s, sight.latency_s)
            reach = reach_m(self._job.container, estimate)
            (low_rad, high_rad), rest_rad = spec.axes.skew.travel, estimator.rest[2]
            excess_rad = rest_rad - min(
                max(rest_rad, low_rad + _SKEW_END_RAD), high_rad - _SKEW_END_RAD
            )
        return Situation(
            now_s=now_s,
            telemetry=telemetry,
            height_m=height_m,
            braking_m=braking_m,
            sight=sight,
            gusts_m=track.gusts.level_m,
            gust_samples=track.gusts.samples,
            lifts_into_the_wind=not (self._job.sheltered or self._job.carrying),
            too_windy_to_lift=track.wind.forbids_the_lift(),
            skew_excess_rad=excess_rad,
            reach_m=reach,
            kick_m=math.hypot(self._last.x_mps, self._last.y_mps)
            * math.sqrt(telemetry.rope_length_m / GRAVITY_MPS2),
            error_m=worst_corner_m(self._job.container, estimate.error) if estimate else math.inf,
            at_contact=forecast,
            permit=permit,
        ), estimate

    def _steer(self, now: Situation, estimate: Estimate | None) -> Speeds:
        if estimate is None:
            return self._steering.release()
        # Climbing out from between higher stacks leaves no room for a law that may be the trouble.
        stacks_m = self._safe_m - limits.SAFE_CLEARANCE_M
        climbing = self._sequence.phase in (Phase.HOLD, Phase.ALIGN)
        hemmed_in = climbing and stacks_m > 0 and now.height_m < stacks_m + TWISTLOCK_REACH_M
        goal = (0.0, 0.0, -now.skew_excess_rad)
        speeds = self._steering.speeds(
            estimate, goal, self._last.speeds, reserve=hemmed_in and self._enforces
        )
        if self._steering.failure:
            self._sequence.fail(self._steering.failure)
        return speeds

    def _payout_mps(self, now: Situation, intent: Intent) -> float:
        if intent.height_m is None:
            return self._hoist.stop()
        if "hoist" in self._manual:
            self._hoist.follow(now.height_m)
        most_mps = min(intent.hoist_mps, now.permit.hoist_goal_mps - MAX_CORRECTION_MPS)
        payout_mps = self._hoist.payout_mps(
            now.height_m, now.telemetry.payout_mps, intent.height_m, most_mps
        )
        return payout_mps if intent.may_lower else min(payout_mps, 0.0)

    def _supervise(
        self, wanted: Command, now: Situation, intent: Intent
    ) -> tuple[Command, tuple[str, ...]]:
        sight = now.sight
        committed = self._sequence.phase is Phase.LAND and (
            sight.unseen_s <= limits.MAX_UNSEEN_S or now.height_m <= TWISTLOCK_REACH_M + 0.02
        )
        aloft = now.height_m > self._safe_m and not sight.trouble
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
