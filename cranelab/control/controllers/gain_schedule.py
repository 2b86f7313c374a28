"""The gain schedule of one axis: the stiffest gains that leave its drive unsaturated.

With  speed = −kp·error − kd·error' + ks·sway  the closed loop's characteristic polynomial is
s³ + ks·s² + ω²(1 + kd)·s + ω²·kp,  so the three gains place all three poles.
"""

from typing import NamedTuple

import numba
import numpy as np

from cranelab.control.params import DEFAULT_PARAMS, GainScheduleParams
from cranelab.core.axes import AxisSpec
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


class GainSchedule:
    """Gain sets from soft to stiff, with the speed and acceleration that each would demand."""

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
        # The soft sets damp the swing at its own frequency, which costs least. The others stiffen.
        strength, knee = np.linspace(0.0, 1.0, params.gain_sets), params.damping_share
        stiffest_radps = max(bandwidth_radps, omega_radps)
        pairs_radps = np.interp(strength, (knee, 1), (omega_radps, stiffest_radps))
        zetas = np.interp(strength, (0, knee), (params.min_damping_ratio, zeta))
        reals = (params.real_pole_ratio * omega_radps, params.real_pole_ratio * stiffest_radps)
        reals_per_s = np.interp(strength, (0, knee, 1), (params.min_real_pole_per_s, *reals))
        self._gains = [
            place_poles(omega_radps, pair_radps=pair, zeta=ratio, real_per_s=real)
            for pair, ratio, real in np.column_stack((pairs_radps, zetas, reals_per_s)).tolist()
        ]
        feedback = np.array(self._gains) * (-1, -1, 1)
        model = AxisModel(omega_radps=omega_radps).continuous()
        dynamics = model.a + model.b * feedback[:, None]
        samples_s = params.horizon_periods * 2 * np.pi / pairs_radps / params.horizon_samples
        step = _exponential(dynamics * samples_s[:, None, None])
        speeds = [feedback[:, None]]
        for _ in range(params.horizon_samples):
            speeds.append(speeds[-1] @ step)
        speed = np.concatenate(speeds, axis=1)
        max_jump = axis.max_accel * params.max_saturation_s
        # Each row takes (error, rate, sway, applied speed) to a share of some limit.
        rows = np.zeros((params.gain_sets, 2 * params.horizon_samples + 3, 4))
        rows[:, 0] = np.column_stack((feedback, -np.ones(params.gain_sets))) / max_jump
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
        level, fits = _stiffest_that_fits(self._rows, top, *map(float, (*state, applied)))
        return self._gains[level], fits and level == top


def compile_choice() -> None:
    """Before the loop: on a rig, a step that compiled would outlast its command."""
    _stiffest_that_fits(np.zeros((1, 1, 4)), 0, 0.0, 0.0, 0.0, 0.0)


@numba.njit(cache=True)
def _stiffest_that_fits(
    rows: Floats, top: int, error: float, rate: float, sway: float, applied: float
) -> tuple[int, bool]:
    """Of the sets up to `top`, and whether it fits. Failing any, the one that is least outside."""
    best, least = top, np.inf
    for level in range(top, -1, -1):
        demand = 0.0
        for row in rows[level]:
            demand = max(
                demand, abs(row[0] * error + row[1] * rate + row[2] * sway + row[3] * applied)
            )
        if demand <= 1:
            return level, True
        if demand < least:
            best, least = level, demand
    return best, False


def _exponential(matrices: Floats) -> Floats:
    """The matrix exponential, by its series. SciPy's would leave the BLAS threads spinning."""
    total = identity = np.eye(matrices.shape[-1])
    for order in range(_SERIES_TERMS, 0, -1):
        total = identity + matrices @ total / order
    return total
