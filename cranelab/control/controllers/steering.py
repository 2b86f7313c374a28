"""Runs the x, y and skew controller, which may be a user's, and notices if it fails."""

import math
import traceback
from dataclasses import replace

from cranelab.control.controllers.antisway import AntiswayPid, AntiswayTuning
from cranelab.control.params import AutopilotParams
from cranelab.control.safety.interlock import ControlAuthority
from cranelab.core.crane import CraneSpec
from cranelab.core.protocols import Controller
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Estimate, Speeds
from cranelab.core.units import TICK_S, Vec3
from cranelab.core.zones import GuardSpec, axis_speeds

_RESERVE_TUNING = AntiswayTuning(
    bandwidth_radps=1.5, damping_ratio=0.7, integral_per_s=0.0, effort=0.9
)


class Steering:
    """Once the given controller has failed, nothing steers."""

    def __init__(
        self,
        controller: Controller,
        guard: GuardSpec | None,
        authority: ControlAuthority,
        params: AutopilotParams,
    ) -> None:
        self._guard, self._enforces, self._params = guard, authority.enforces, params.steering
        # Where a driver takes an axis is not held against the controller.
        self._judged = [
            index
            for index, name in enumerate(("trolley", "gantry"))
            if authority.enforces and name not in authority.manual
        ]
        self._given, self._reserve = controller, AntiswayPid(_RESERVE_TUNING, params.antisway)
        self._in_control: Controller | None = None
        self._nearest_m = math.inf
        self._pumped_m = 0.0  # kept through a release: a wide swing loses the target every time
        self.failure: Reason | None = None

    def use(self, controller: Controller) -> None:
        self._given = controller

    def release(self) -> None:
        self._in_control, self._nearest_m = None, math.inf

    def speeds(
        self, crane: CraneSpec, estimate: Estimate, goal: Vec3, applied: Speeds, *, reserve: bool
    ) -> Speeds:
        """With `reserve`, a built-in anti-sway controller steers in place of the given one."""
        if reserve and self._enforces and not self.failure:
            return self._run(self._reserve, crane, estimate, goal, applied)
        self.failure = (
            self.failure
            or self._runaway(crane, estimate, applied)
            or self._pumping(estimate, applied)
        )
        if self.failure:
            return Speeds()
        try:
            speeds = Speeds._make(
                map(float, self._run(self._given, crane, estimate, goal, applied))
            )
        except (Exception, SystemExit) as error:
            self.failure = Reason.of(Code.CONTROLLER_RAISED, detail=_described(error))
            return Speeds()
        if all(map(math.isfinite, speeds)):
            # A controller need not know that the crane has no skew drive.
            return speeds if crane.axes.skew.max_speed else speeds._replace(skew_radps=0.0)
        self.failure = Reason.of(Code.CONTROLLER_NOT_FINITE, speeds=str(speeds[:]))
        return Speeds()

    def _runaway(self, crane: CraneSpec, estimate: Estimate, applied: Speeds) -> Reason | None:
        """Judged by where the drives would come to rest, if they were stopped now."""
        axes = crane.axes.horizontal
        rests_m = (
            estimate.error[i]
            - estimate.sway[i]
            + applied[i] * abs(applied[i]) / (2 * axes[i].max_accel)
            for i in self._judged
        )
        away_m = math.hypot(*rests_m)
        self._nearest_m = min(self._nearest_m, away_m)
        if away_m > self._nearest_m + self._params.runaway_m:
            return Reason.of(Code.CONTROLLER_RUNAWAY, distance_m=away_m - self._nearest_m)
        return None

    def _pumping(self, estimate: Estimate, applied: Speeds) -> Reason | None:
        """Only the drives' part counts: d(swing²)/dt = −2·sway·speed, whatever the wind adds."""
        swing_m2 = work_m2ps = 0.0
        for i in self._judged:
            sway_m = estimate.sway[i]
            swing_m2 += sway_m**2 + (estimate.error_rate[i] / estimate.frequency_radps[i]) ** 2
            work_m2ps -= sway_m * applied[i]
        if swing_m := math.sqrt(swing_m2):
            pumped_m = self._pumped_m + work_m2ps / swing_m * TICK_S
            self._pumped_m = min(max(pumped_m, 0.0), swing_m)
        if self._pumped_m > self._params.pumped_m:
            return Reason.of(Code.CONTROLLER_PUMPING, swing_m=self._pumped_m)
        return None

    def _run(
        self,
        controller: Controller,
        crane: CraneSpec,
        estimate: Estimate,
        goal: Vec3,
        applied: Speeds,
    ) -> Speeds:
        if controller is not self._in_control:
            if self._guard:  # so that it plans with the speeds that the guard will let through
                x_mps, y_mps, *_ = axis_speeds(crane.axes, self._guard.full_mps)
                crane = replace(crane, axes=crane.axes.capped(x_mps, y_mps))
            controller.reset(crane)
            self._in_control = controller
        return controller.step(estimate, goal, applied, TICK_S)


def _described(error: BaseException) -> str:
    """One line, and then the traceback from where it enters the user's code."""
    frames, line = error.__traceback__, f"{type(error).__name__}: {error}"
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith("cranelab."):
        frames = frames.tb_next
    if frames is None:
        return line
    return f"{line}\n{''.join(traceback.format_exception(type(error), error, frames)).rstrip()}"
