"""Estimator, sequence, controller and supervisor, stepped together. Pure: it is given the time."""

import math
from collections.abc import Sequence as Many

from cranelab.control import limits
from cranelab.control.hoist import Hoist
from cranelab.control.pendulum import worst_corner_m
from cranelab.control.sequence import COMMIT_SIGMAS, Sequence, Situation, time_to_contact_s
from cranelab.control.supervisor import is_finite, supervise
from cranelab.control.track import STALE_AFTER_S, Track
from cranelab.core.crane import TWISTLOCK_REACH_M, CraneSpec, Job
from cranelab.core.protocols import Controller
from cranelab.core.signals import Command, Estimate, Observation, Phase, Speeds, Status, Telemetry

_ON_TARGET = (0.0, 0.0, 0.0)
_ON_THE_LOAD = (Phase.LOCK, Phase.LIFT, Phase.DONE)


class Autopilot:
    def __init__(self, spec: CraneSpec, job: Job, controller: Controller, tick_s: float) -> None:
        self._spec, self._job, self._tick_s = spec, job, tick_s
        self._controller = controller
        self._track = Track(spec, job)
        self._sequence = Sequence(spec, job)
        self._hoist = Hoist(spec.axes.hoist, tick_s)
        self._last = Command(until_s=0.0)
        self._steering = False

    def step(
        self, now_s: float, telemetry: Telemetry | None, observations: Many[Observation]
    ) -> tuple[Command, Status]:
        until_s, sequence = now_s + limits.COMMAND_LIFE_S, self._sequence
        if sequence.phase is Phase.FAULT:
            return self._stop(until_s, sequence.reason)
        if telemetry is None or not telemetry.is_fresh(now_s, limits.TELEMETRY_MAX_AGE_S):
            return self._stop(until_s, "no fresh telemetry from the drives")

        hits = self._track.update(now_s, telemetry, observations)
        estimator = None if sequence.phase in _ON_THE_LOAD else self._track.estimator
        estimate = estimator.estimate if estimator else None
        feet_m = self._spec.feet_height_m(telemetry.rope_length_m, telemetry.rope_load_n)
        height_m = feet_m - self._job.top_m
        # The cameras go on correcting until the last stretch, so only that one is flown blind.
        ahead_s = min(time_to_contact_s(height_m), 0.8 * limits.MAX_UNSEEN_S)
        now = Situation(
            now_s=now_s,
            telemetry=telemetry,
            height_m=height_m,
            camera_trouble=self._track.camera_trouble(now_s),
            silent_s=self._track.silent_s(now_s) if estimator else math.inf,
            unseen_s=self._track.unseen_s(now_s),
            reach_m=self._reach_m(estimate),
            at_contact=estimator.forecast(ahead_s) if estimator else None,
        )
        intent = sequence.step(now)
        speeds = self._steer(estimate if intent.steer else None)
        wanted = Command(
            until_s=until_s,
            x_mps=speeds.x_mps,
            y_mps=speeds.y_mps,
            skew_radps=speeds.skew_radps,
            payout_mps=self._hoist.payout_mps(height_m, intent.height_m, intent.hoist_mps),
            lock=intent.lock,
        )
        if not is_finite(wanted):
            sequence.fail(f"the controller asked for speeds that are not numbers: {tuple(speeds)}")
        self._last, overrides = self._supervise(wanted, now)
        forecast = now.at_contact
        return self._last, Status(
            phase=sequence.phase,
            reason=sequence.reason,
            height_m=height_m,
            estimate=estimate,
            corner_error_m=estimate and worst_corner_m(self._job.container, estimate.error),
            contact_error_m=forecast and forecast.expected_m + COMMIT_SIGMAS * forecast.sigma_m,
            target_boxes_px={name: hole.box_px for name, hole in hits.items()} or None,
            overrides=overrides,
        )

    def _stop(self, until_s: float, reason: str) -> tuple[Command, Status]:
        self._hoist.restart()
        self._steering = False
        self._last = Command(until_s=until_s)
        return self._last, Status(phase=self._sequence.phase, reason=reason)

    def _steer(self, estimate: Estimate | None) -> Speeds:
        if estimate is not None and not self._steering:
            self._controller.reset(self._spec)
        self._steering = estimate is not None
        if estimate is None:
            return Speeds()
        return self._controller.step(estimate, _ON_TARGET, self._last.speeds, self._tick_s)

    def _reach_m(self, estimate: Estimate | None) -> float:
        if estimate is None:
            return math.inf
        x, y, skew = (
            abs(error - sway) + math.hypot(sway, rate / omega)
            for error, rate, sway, omega in zip(
                estimate.error,
                estimate.error_rate,
                estimate.sway,
                estimate.frequency_radps,
                strict=True,
            )
        )
        return worst_corner_m(self._job.container, (x, y, skew))

    def _supervise(self, wanted: Command, now: Situation) -> tuple[Command, tuple[str, ...]]:
        seeing = now.silent_s <= STALE_AFTER_S
        committed = self._sequence.phase is Phase.LAND and (
            now.unseen_s <= limits.MAX_UNSEEN_S or now.height_m <= TWISTLOCK_REACH_M
        )
        aloft = now.height_m > limits.safe_height_m(self._job) and not now.camera_trouble
        return supervise(
            wanted,
            last=self._last,
            telemetry=now.telemetry,
            spec=self._spec,
            may_move=seeing or committed,
            may_lower=seeing or committed or aloft or all(now.telemetry.landed_pins),
            dt_s=self._tick_s,
        )
