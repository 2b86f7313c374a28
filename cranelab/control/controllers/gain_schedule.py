"""Gains for one pendulum axis, as stiff as its drive's limits allow from the present state.

With  speed = −kp·error − kd·error' + ks·sway  the closed loop's characteristic polynomial is
s³ + ks·s² + ω²(1 + kd)·s + ω²·kp,  so the three gains place all three poles.
"""

from typing import NamedTuple

import numpy as np

from cranelab.control.params import DEFAULT_PARAMS, GainScheduleParams
from cranelab.core.crane import AxisSpec
from cranelab.core.crane_model import AxisModel
from cranelab.core.units import Floats, Vec3

_SERIES_TERMS = 10  # a sample is under a tenth of a swing, so few are needed


class Gains(NamedTuple):
    kp_per_s: float
    kd: float
    ks_per_s: float


def place_poles(omega_radps: float, *, pair_radps: float, zeta: float, real_per_s: float) -> Gains:
    return Gains(
        kp_per_s=real_per_s * pair_radps**2 / omega_radps**2,
        kd=(pair_radps**2 + 2 * zeta * pair_radps * real_per_s) / omega_radps**2 - 1,
        ks_per_s=2 * zeta * pair_radps + real_per_s,
    )


class Schedule:
    """A ladder of gains, with the speed and acceleration that each would ask for from any state."""

    def __init__(
        self,
        axis: AxisSpec,
        omega_radps: float,
        bandwidth_radps: float,
        zeta: float,
        effort: float,
        params: GainScheduleParams = DEFAULT_PARAMS.antisway.schedule,
    ) -> None:
        self.omega_radps, self._params = omega_radps, params
        # The lower rungs damp the swing at its own frequency, which costs least; the upper stiffen.
        strength = np.linspace(0.0, 1.0, params.gain_sets)
        stiffest_radps = max(bandwidth_radps, omega_radps)
        pairs_radps = np.interp(strength, (params.damping_share, 1), (omega_radps, stiffest_radps))
        zetas = np.interp(strength, (0, params.damping_share), (params.min_damping_ratio, zeta))
        reals_per_s = np.interp(
            strength,
            (0, params.damping_share, 1),
            (
                params.min_real_pole_per_s,
                params.real_pole_ratio * omega_radps,
                params.real_pole_ratio * stiffest_radps,
            ),
        )
        self._ladder = [
            place_poles(omega_radps, pair_radps=pair, zeta=ratio, real_per_s=real)
            for pair, ratio, real in np.column_stack((pairs_radps, zetas, reals_per_s)).tolist()
        ]
        law = np.array(self._ladder) * (-1, -1, 1)
        model = AxisModel(omega_radps=omega_radps).continuous()
        dynamics = model.a + model.b * law[:, None]
        step = _exponential(
            dynamics
            * (params.horizon_periods * 2 * np.pi / pairs_radps / params.horizon_samples)[
                :, None, None
            ]
        )
        speeds = [law[:, None]]
        for _ in range(params.horizon_samples):
            speeds.append(speeds[-1] @ step)
        speed = np.concatenate(speeds, axis=1)
        max_jump = axis.max_accel * params.max_saturation_s
        # Each row takes (error, rate, sway, applied speed) to a share of some limit.
        rows = np.zeros((params.gain_sets, 2 * params.horizon_samples + 3, 4))
        rows[:, 0] = np.column_stack((law, -np.ones(params.gain_sets))) / max_jump
        rows[:, 1:, :3] = np.concatenate(
            (speed / axis.max_speed, speed @ dynamics / (effort * axis.max_accel)), axis=1
        )
        self._rows = rows

    def choose(self, state: Vec3, applied: float, stiffness: float) -> tuple[Gains, bool]:
        """The gains for (error, rate, sway), and whether they are as stiff as was asked.

        A `stiffness` of 0 asks for the pendulum's own frequency, and 1 for the full bandwidth.
        """
        params = self._params
        top = round(
            (params.gain_sets - 1) * (params.damping_share + (1 - params.damping_share) * stiffness)
        )
        point = np.array((*state, applied))
        if max(map(abs, self._rows[top].dot(point).tolist())) <= 1:
            return self._ladder[top], True
        demand = np.abs(self._rows[: top + 1].reshape(-1, 4).dot(point)).reshape(top + 1, -1)
        # The highest rung inside the limits; failing that, the one that is least outside them.
        level = top - int(np.maximum(demand.max(axis=1), 1.0)[::-1].argmin())
        return self._ladder[level], False


def _exponential(matrices: Floats) -> Floats:
    """By the series. SciPy's `expm` wakes the BLAS threads, which then spin on every other core."""
    total = identity = np.eye(matrices.shape[-1])
    for order in range(_SERIES_TERMS, 0, -1):
        total = identity + matrices @ total / order
    return total
