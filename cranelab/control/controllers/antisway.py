"""PID on x, y and skew with sway feedback, its gains scheduled to keep the drives unsaturated.

setpoint = −kp·error − ki·∫error − kd·error' + ks·sway
"""

import math
from dataclasses import dataclass

from simple_pid import PID

from cranelab.control.controllers.gain_schedule import GainSchedule, compile_choice
from cranelab.control.params import DEFAULT_PARAMS, AntiswayParams
from cranelab.core.axes import AxisSpec
from cranelab.core.crane import CraneSpec
from cranelab.core.crane_model import swing_derivatives
from cranelab.core.signals import Estimate, Speeds
from cranelab.core.units import Vec3, clamp


@dataclass(frozen=True, slots=True, kw_only=True)
class AntiswayTuning:
    """The scenario's `controller.params`."""

    bandwidth_radps: float
    damping_ratio: float
    integral_per_s: float  # ki over kp
    effort: float  # the share of each drive's acceleration to plan with


class AntiswayPid:
    """The default controller. Each axis has a PID and a gain schedule of its own."""

    def __init__(
        self, tuning: AntiswayTuning, params: AntiswayParams = DEFAULT_PARAMS.antisway
    ) -> None:
        self._tuning, self._params = tuning, params
        self._axes: list[_Axis] = []
        compile_choice()

    def reset(self, spec: CraneSpec) -> None:
        corner_m = math.hypot(*spec.cameras[0].position_m[:2])
        self._axes = [
            _Axis(axis, self._tuning, self._params, arm_m)
            for axis, arm_m in zip(spec.axes.horizontal, (1.0, 1.0, corner_m), strict=True)
        ]

    def step(self, estimate: Estimate, goal: Vec3, applied: Speeds, dt_s: float) -> Speeds:
        return Speeds(
            *(
                axis.speed(
                    (estimate.error[i] - goal[i], estimate.error_rate[i], estimate.sway[i]),
                    estimate.frequency_radps[i],
                    applied[i],
                    dt_s,
                )
                for i, axis in enumerate(self._axes)
            )
        )


class _Axis:
    def __init__(
        self, spec: AxisSpec, tuning: AntiswayTuning, params: AntiswayParams, arm: float
    ) -> None:
        """`arm` turns this axis's unit into metres at a twistlock."""
        self._spec, self._tuning, self._params, self._arm = spec, tuning, params, arm
        self._stiffness = 1.0
        self._schedule: GainSchedule | None = None
        # It needs no clock. Limits here would clip P before D and the sway term offset it.
        self._pid = PID(sample_time=None, time_fn=float)

    def speed(self, state: Vec3, omega_radps: float, applied: float, dt_s: float) -> float:
        spec, tuning, params, schedule = self._spec, self._tuning, self._params, self._schedule
        if not spec.max_speed:  # the crane lacks this drive
            return 0.0
        if (
            schedule is None
            or abs(omega_radps / schedule.omega_radps - 1) > params.reschedule_share
        ):
            self._schedule = schedule = GainSchedule(
                spec,
                omega_radps,
                tuning.bandwidth_radps,
                tuning.damping_ratio,
                tuning.effort,
                params.schedule,
            )
        # Delay compensation: use the state as it will be when the drive has responded.
        lead_s = dt_s + spec.behind_s + spec.max_accel / spec.max_jerk / 4
        error, rate, sway = state
        d_error, d_rate, d_sway = swing_derivatives(omega_radps, 0.0, rate, sway, applied)
        error, rate, sway = error + d_error * lead_s, rate + d_rate * lead_s, sway + d_sway * lead_s
        deviation_m = self._arm * math.hypot(error, rate / tuning.bandwidth_radps)
        needed = min(
            (deviation_m - params.soft_within_m) / (params.stiff_beyond_m - params.soft_within_m),
            1.0,
        )
        self._stiffness = max(
            needed, self._stiffness - dt_s / params.relax_s, params.min_stiffness_share
        )
        gains, unsaturated = schedule.choose((error, rate, sway), applied, self._stiffness)
        if not unsaturated or deviation_m > params.integrate_within_m:
            self._pid.reset()  # anti-windup
        self._pid.Kp, self._pid.Ki = gains.kp_per_s, gains.kp_per_s * tuning.integral_per_s
        # The D term takes the filter's rate: differencing the error would amplify each update.
        setpoint = (self._pid(error, dt=dt_s) or 0.0) - gains.kd * rate + gains.ks_per_s * sway
        return clamp(applied + clamp(setpoint - applied, spec.max_accel * dt_s), spec.max_speed)
