"""The crane model that the estimator, the controllers and the studies share.

Each of x, y and skew is a pendulum under a speed-controlled drive:

    speed' = (command(t − delay) − speed) / lag
    error' = rate
    rate'  = −ω² sway − 2ζω (rate − speed) + disturbance
    sway'  = rate − speed

`error` is the load's position from the target, and `sway` from its equilibrium under the drive.
`disturbance` is the wind's force over the mass, or its torque over the inertia, less any steady
part that the equilibrium includes. The simulated plant is independent of this module.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cranelab.core.crane import CraneSpec, Splay
from cranelab.core.units import GRAVITY_MPS2, WIND_DRAG_KGPM3, Floats, Vec2, Vec3

HORIZONTAL_AXES = ("x", "y", "skew")
_MIN_LENGTH_M = 0.1
_ROLLING_RADIUS_M = 1.0  # of gyration about the long axis, near enough with or without a load


def pendulum_radps(length_m: float) -> float:
    """The natural frequency of a simple pendulum, √(g / L)."""
    return math.sqrt(GRAVITY_MPS2 / max(length_m, _MIN_LENGTH_M))


def frequencies_radps(spec: CraneSpec, rope_length_m: float) -> Vec3:
    """The natural frequencies of x, y and skew, at this reading of the hoist's encoder."""
    length_m = max(rope_length_m + spec.rope_offset_m, _MIN_LENGTH_M)
    if spec.splay:
        return _splayed_radps(spec, spec.splay, length_m)
    sway_radps = pendulum_radps(length_m)
    return sway_radps, sway_radps, sway_radps * spec.skew_frequency_ratio


def _splayed_radps(spec: CraneSpec, splay: Splay, length_m: float) -> Vec3:
    """The frequencies of a four-bar linkage, whose load tilts by kθ as it swings by θ."""
    height_m, drop_m = max(splay.height_m(length_m), _MIN_LENGTH_M), splay.drop_m
    (b_x, b_y), (t_x, t_y) = splay.lower_m, splay.upper_m
    gyration_m = math.hypot(b_x, b_y) / spec.skew_frequency_ratio

    def sway_radps(lower_m: float, upper_m: float, tilting_radius_m: float) -> float:
        k = upper_m / lower_m - 1
        restoring_m = height_m + k**2 * (drop_m + lower_m * (upper_m - lower_m) / height_m)
        inertia_m2 = (height_m - k * drop_m) ** 2 + (k * tilting_radius_m) ** 2
        return math.sqrt(GRAVITY_MPS2 * restoring_m / inertia_m2)

    # Unless the two rectangles are similar, a twist also stretches the ropes.
    stretch_n = 4 * spec.rope_stiffness_n / length_m * ((t_x * b_y - t_y * b_x) / length_m) ** 2
    twist_m2ps2 = (
        GRAVITY_MPS2 * (b_x * t_x + b_y * t_y) / height_m + stretch_n / spec.spreader_mass_kg
    )
    return (
        sway_radps(b_x, t_x, _ROLLING_RADIUS_M),
        sway_radps(b_y, t_y, gyration_m),
        math.sqrt(twist_m2ps2) / gyration_m,
    )


def wind_disturbance_mps2(wind_mps: float, area_m2: float, mass_kg: float) -> float:
    """The disturbance of a side-on wind, ½ρ·Cd·A·U² / m. A steady one deflects by this over ω²."""
    return WIND_DRAG_KGPM3 * area_m2 * wind_mps**2 / mass_kg


def swing_derivatives(
    omega_radps: float, damping_ratio: float, rate: Any, sway: Any, speed: Any
) -> tuple[Any, Any, Any]:
    """error', rate' and sway' with no disturbance, of numbers or of arrays."""
    sway_rate = rate - speed
    return rate, -(omega_radps**2) * sway - 2 * damping_ratio * omega_radps * sway_rate, sway_rate


class StateSpace(NamedTuple):
    """x' = A x + B command + E disturbance, or the same for the next x in discrete time.

    C x + D command is error, rate, sway and speed. The first three are also the first states.
    """

    a: Floats
    b: Floats
    c: Floats
    d: Floats
    e: Floats


@dataclass(frozen=True, slots=True, kw_only=True)
class AxisModel:
    """One axis, linearised about hanging still. The defaults are an ideal drive and no friction."""

    omega_radps: float
    damping_ratio: float = 0.0
    lag_s: float = 0.0
    delay_s: float = 0.0

    def continuous(self, *, pade: bool = False) -> StateSpace:
        """The matrices, with a state for the speed if there is a lag.

        The delay is left out, unless `pade` adds two states that approximate it.
        """
        # Each signal is a row of weights on the states and the command.
        error, rate, sway, speed, early, late, command = np.eye(7)
        slopes, setpoint, kept = np.zeros((6, 7)), command, [0, 1, 2]
        if pade and self.delay_s > 0:
            slopes[4:] = np.array([late, 12 * (command - early) - 6 * late]) / self.delay_s
            setpoint, kept = command - late, [*kept, 4, 5]
        if self.lag_s > 0:
            slopes[3], kept = (setpoint - speed) / self.lag_s, sorted([*kept, 3])
        else:
            speed = setpoint
        slopes[:3] = swing_derivatives(self.omega_radps, self.damping_ratio, rate, sway, speed)
        rows, outputs = slopes[kept], np.array([error, rate, sway, speed])
        return StateSpace(
            rows[:, kept], rows[:, 6:], outputs[:, kept], outputs[:, 6:], rate[kept, None]
        )

    def discrete(self, dt_s: float) -> StateSpace:
        """The exact matrices for inputs that are held over each step, delay included.

        The commands that are still on their way follow the other states, newest first.
        """
        from scipy.linalg import expm  # slow to import, and not needed by a control loop

        a, b, c, d, e = self.continuous()
        n, late_steps = len(a), math.ceil(self.delay_s / dt_s - 1e-9)
        held = np.vstack((np.hstack((a, b, e)), np.zeros((2, n + 2))))
        whole = expm(held * dt_s)[:n]
        # A delay of no whole number of steps gives the end of each step to the next command.
        end = expm(held * (late_steps * dt_s - self.delay_s))[:n, n]
        # Again each signal is a row of weights. `commands[k]` was sent k steps ago.
        signals = np.eye(n + late_steps + 1)
        states, commands = signals[:n], np.roll(signals[n:], 1, axis=0)
        arrived, arriving = commands[-1], commands[max(late_steps - 1, 0)]
        moved = (
            whole[:, :n] @ states + np.outer(whole[:, n] - end, arrived) + np.outer(end, arriving)
        )
        rows, outputs = np.vstack((moved, commands[:-1])), c @ states + d * arrived
        disturbed = np.vstack((whole[:, n + 1 :], np.zeros((late_steps, 1))))
        return StateSpace(rows[:, :-1], rows[:, -1:], outputs[:, :-1], outputs[:, -1:], disturbed)

    def frequency_response(self, radps: Floats) -> Any:
        """The 3 × n complex gains from command to error, rate and sway, with the delay exact."""
        model, s = self.continuous(), 1j * radps
        states = np.linalg.solve(s[:, None, None] * np.eye(len(model.a)) - model.a, model.b[None])
        return states[:, :3, 0].T * np.exp(-s * self.delay_s)


def axis_models(
    spec: CraneSpec, rope_length_m: float, damping_ratio: float = 0.0
) -> list[AxisModel]:
    """The models of x, y and skew. Give `spec.laden(...)` for a crane with a load."""
    return [
        AxisModel(
            omega_radps=omega_radps,
            damping_ratio=damping_ratio,
            lag_s=drive.lag_s,
            delay_s=drive.delay_s,
        )
        for omega_radps, drive in zip(
            frequencies_radps(spec, rope_length_m), spec.axes.horizontal, strict=True
        )
    ]


def free_swing(omega_radps: float, dt_s: float) -> tuple[Vec2, Vec2]:
    """exp(A dt) for (sway, rate), undamped and with the drive still. `dt_s` may be negative."""
    cos, sin = math.cos(omega_radps * dt_s), math.sin(omega_radps * dt_s)
    return (cos, sin / omega_radps), (-sin * omega_radps, cos)


def random_walk_response_s(omega_radps: float, over_s: float) -> float:
    """The error's variance, ∫(1 − cos ωt)² dt, if the equilibrium's grows by one each second."""
    angle = omega_radps * over_s
    return max(1.5 * angle - 2 * math.sin(angle) + math.sin(2 * angle) / 4, 0.0) / omega_radps


def large_angle_step(
    state: Vec3, length_m: float, speeds_mps: Vec2, damping_ratio: float, dt_s: float
) -> Vec2:
    """The angle and momentum one step on, at any angle and on a rope of changing length.

    `state` is the angle θ, the momentum p = L²θ' + vL cos θ, and the disturbance over g, w.
    `speeds_mps` are the drive's, v, and the payout, L'. Then

        p' = v (L' cos θ − Lθ' sin θ) − gL (sin θ − w) − 2ζω L²θ'

    which needs no acceleration of the drive. The leapfrog rule adds no damping of its own.
    """
    (angle, momentum, wind), (speed_mps, payout_mps) = state, speeds_mps
    angle += dt_s / 2 * (momentum - speed_mps * length_m * math.cos(angle)) / length_m**2
    sin, cos = math.sin(angle), math.cos(angle)
    carried = speed_mps * length_m * cos
    torque = speed_mps * payout_mps * cos - GRAVITY_MPS2 * length_m * (sin - wind)
    loss_per_s = 2 * damping_ratio * math.sqrt(GRAVITY_MPS2 / length_m) + speed_mps * sin / length_m
    momentum += dt_s * (torque - loss_per_s * (momentum - carried)) / (1 + loss_per_s * dt_s / 2)
    return angle + dt_s / 2 * (momentum - carried) / length_m**2, momentum
