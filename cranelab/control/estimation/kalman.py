"""An extended Kalman filter on the crane model, updated by single, late views of the holes.

For each of x, y and skew,  error'' = −ω² (error + offset).  The equilibrium offset is how far the
drive must move for the spreader to hang over the target. It combines the target's position with
the wind's deflection, which the cameras cannot tell apart, and is a random walk. A tenth state, the
diagonal error, is how far each of the target's holes lies outside its twistlock.
"""

import math
from dataclasses import dataclass

import numpy as np

from cranelab.control.estimation.corner_error import worst_corner_m
from cranelab.control.estimation.gusts import Gusts
from cranelab.control.params import DEFAULT_PARAMS, KalmanParams
from cranelab.core.containers import ContainerSize
from cranelab.core.crane import CraneSpec
from cranelab.core.crane_model import free_swing, frequencies_radps, random_walk_response_s
from cranelab.core.signals import Estimate, Hole, Observation, Telemetry
from cranelab.core.units import GRAVITY_MPS2, Floats, Vec2, Vec3, clamp

# The state is three errors, their three rates, three equilibrium offsets, and the diagonal error.
_ERROR, _OFFSET, _DIAGONAL, _STATES = slice(0, 3), slice(6, 9), 9, 10
_SWINGING = np.ravel([[row * _STATES + row % 3 + part for part in (0, 3, 6)] for row in range(6)])
_IDENTITY = np.eye(_STATES)


def transition(omega_radps: Vec3, dt_s: float) -> Floats:
    """The state transition matrix, forward or back in time, with the drives held still."""
    errors: list[float] = []
    rates: list[float] = []
    for omega in omega_radps:
        # sway = error + offset, and the offset does not change.
        (by_sway, by_rate), (rate_by_sway, rate_by_rate) = free_swing(omega, dt_s)
        errors += by_sway, by_rate, by_sway - 1
        rates += rate_by_sway, rate_by_rate, rate_by_sway
    matrix = _IDENTITY.copy()
    matrix.put(_SWINGING, errors + rates)
    return matrix


@dataclass(frozen=True, slots=True, kw_only=True)
class Forecast:
    """The predicted error at the worst twistlock."""

    expected_m: float
    sigma_m: float
    diagonal_error_m: float = 0.0  # what is left with the spreader exactly centred

    def bound_m(self, sigmas: float) -> float:
        return self.expected_m + self.diagonal_error_m + sigmas * self.sigma_m


class KalmanFilter:
    """The filter of one track. `error` is the first measurement of the spreader's error."""

    def __init__(
        self,
        spec: CraneSpec,
        size: ContainerSize,
        error: Vec3,
        telemetry: Telemetry,
        gusts: Gusts,
        params: KalmanParams = DEFAULT_PARAMS.kalman,
    ) -> None:
        self._spec, self._size, self._gusts, self._params = spec, size, gusts, params
        self._telemetry = telemetry
        self._omega = frequencies_radps(spec, telemetry.rope_length_m)
        # It starts with no sway, so each offset is minus its error.
        self._state = np.array([*error, 0.0, 0.0, 0.0, *np.negative(error), 0.0])
        sigmas = (
            *(params.prior_error_m, params.prior_error_m, params.prior_skew_rad),
            *(params.prior_rate_mps, params.prior_rate_mps, params.prior_skew_rate_radps),
            *(params.prior_offset_m, params.prior_offset_m, params.prior_skew_rad),
            params.prior_diagonal_m,
        )
        self._covariance = np.diag(np.square(sigmas))
        self._process_noise_per_s = self._process_noise()
        gusts.restart(telemetry.measured_s)

    def predict(self, telemetry: Telemetry) -> None:
        """Advance to the time of this reading:  x ← Φx,  P ← ΦPΦᵀ + Q·dt."""
        dt_s = telemetry.measured_s - self._telemetry.measured_s
        if dt_s <= 0:
            return
        (x0, y0, skew0), (x1, y1, skew1) = self._telemetry.position, telemetry.position
        # The drives count as held at the middle of their move.
        half_move = np.array([0, 0, 0, 0, 0, 0, x1 - x0, y1 - y0, skew1 - skew0, 0.0]) / 2
        self._omega = frequencies_radps(self._spec, telemetry.rope_length_m)
        # The ropes pull back in proportion to their tension, which the hoist's ramps change by 3%.
        tension = telemetry.rope_load_n / (self._spec.spreader_mass_kg * GRAVITY_MPS2)
        scale = math.sqrt(1 + clamp(tension - 1, self._params.max_tension_change_share))
        x, y, skew = self._omega
        a = transition((scale * x, scale * y, scale * skew), dt_s)
        self._state = a.dot(self._state - half_move) - half_move
        self._covariance = a.dot(self._covariance).dot(a.T) + self._process_noise_per_s * dt_s
        self._telemetry = telemetry
        if self._gusts.is_due(telemetry.measured_s):
            self._gusts.sample(telemetry.measured_s, self.equilibrium)
            self._process_noise_per_s = self._process_noise()

    def fuse(self, observation: Observation, twistlock_m: Vec2) -> Hole | None:
        """Update on the hole nearest the prediction, and return it, if it passes the gate.

        With the innovation r and S = HPHᵀ + R, the gate is on |r| and on rᵀS⁻¹r. Then
        K = PHᵀS⁻¹,  x ← x + Kr,  P ← P − KHP.
        """
        if not observation.holes:
            return None
        expected_m, jacobian = self._expect(observation.captured_s, twistlock_m)
        gate_m = self._params.max_innovation_m
        near = (h for h in observation.holes if math.dist(h.position_m, expected_m) <= gate_m)
        hole = min(near, key=lambda hole: math.dist(hole.position_m, expected_m), default=None)
        if hole is None:
            return None
        cross = self._covariance.dot(jacobian.T)
        (xx, xy), (_, yy) = (jacobian.dot(cross) + hole.covariance_m2).tolist()
        xx, yy = xx + self._params.model_sigma_m**2, yy + self._params.model_sigma_m**2
        determinant = xx * yy - xy**2
        if not (xx > 0 and 0 < determinant < math.inf):
            return None
        inverse = np.array([[yy, -xy], [-xy, xx]]) / determinant
        innovation_m = np.subtract(hole.position_m, expected_m)
        if innovation_m.dot(inverse).dot(innovation_m) > self._params.gate_chi_squared:
            return None
        gain = cross.dot(inverse)
        self._state = self._state + gain.dot(innovation_m)
        covariance = self._covariance - gain.dot(cross.T)
        self._covariance = (covariance + covariance.T) / 2
        return hole

    def expected_m(self, captured_s: float, twistlock_m: Vec2) -> Vec2:
        """Where a frame should show the target's hole."""
        return self._expect(captured_s, twistlock_m)[0]

    @property
    def estimate(self) -> Estimate:
        x, y, skew, x_rate, y_rate, skew_rate, *offset, _ = self._state.tolist()
        return Estimate(
            error=(x, y, skew),
            error_rate=(x_rate, y_rate, skew_rate),
            sway=(x + offset[0], y + offset[1], skew + offset[2]),
            frequency_radps=self._omega,
            rope_length_m=self._telemetry.rope_length_m,
        )

    @property
    def equilibrium(self) -> Vec3:
        """The drive positions at which the spreader would hang over the target."""
        (x, y, skew), drive = self._state[_OFFSET].tolist(), self._telemetry.position
        return x + drive[0], y + drive[1], skew + drive[2]

    @property
    def offset_sigma_m(self) -> float:
        return math.sqrt(max(self._covariance.diagonal()[_OFFSET].tolist()[:2]))

    @property
    def diagonal_error_m(self) -> float:
        return self._state.item(_DIAGONAL)

    @property
    def span_m(self) -> tuple[complex, float]:
        """The target's diagonal, as its excess length + i its turn from the y axis; and its σ."""
        diagonal_m = 2 * math.hypot(*self._size.corner_hole_m((1, 1)))
        *_, turn_rad2, diagonal_error_m2 = self._covariance.diagonal().tolist()
        sigma_m = math.sqrt(4 * diagonal_error_m2 + diagonal_m**2 * turn_rad2)
        return complex(2 * self.diagonal_error_m, diagonal_m * self.equilibrium[2]), sigma_m

    def forecast(self, ahead_s: float, latency_s: float) -> Forecast:
        """The error `ahead_s` from now, if the drives stopped. It holds for any controller."""
        a = transition(self._omega, ahead_s)[_ERROR]
        x, y, skew = a.dot(self._state).tolist()
        (xx, _, x_skew), (_, yy, _), (_, _, skews) = a.dot(self._covariance).dot(a.T).tolist()
        # Gusts since the newest frame was taken are as unknown as those to come.
        x_walk, y_walk, skew_walk = self._gusts.variance_per_s
        sway_s = random_walk_response_s(self._omega[0], ahead_s + latency_s)
        skews += skew_walk * random_walk_response_s(self._omega[2], ahead_s + latency_s)
        arm_m = self._size.hole_spacing_along_m / 2
        across_m2 = xx + x_walk * sway_s + 2 * arm_m * abs(x_skew) + arm_m**2 * skews
        return Forecast(
            expected_m=worst_corner_m(self._size, (x, y, skew)),
            sigma_m=math.sqrt(max(across_m2, yy + y_walk * sway_s)),
            diagonal_error_m=abs(self.diagonal_error_m),
        )

    def _expect(self, captured_s: float, twistlock_m: Vec2) -> tuple[Vec2, Floats]:
        """The measurement model: where the hole was at capture, and the Jacobian H of that.

        Running the model backward takes out the latency, and lets views come in any order.
        """
        age_s = self._telemetry.measured_s - captured_s
        a = transition(self._omega, -age_s)[_ERROR]
        # Seen from now, the drives' path over the interval acts as their position a third back.
        back = [speed * age_s / 3 for speed in self._telemetry.speed]
        x_m, y_m, skew_rad = (a.dot(self._state) + a[:, _OFFSET].dot(back)).tolist()
        heading_rad = skew_rad + self.equilibrium[2]
        cos, sin = math.cos(heading_rad), math.sin(heading_rad)
        turned = complex(*twistlock_m) * complex(math.cos(skew_rad), -math.sin(skew_rad))
        outward = turned / abs(turned)
        hole = turned + self.diagonal_error_m * outward
        expected_m = (hole.real - cos * x_m - sin * y_m, hole.imag + sin * x_m - cos * y_m)
        jacobian = np.array([[-cos, -sin, hole.imag], [sin, -cos, -hole.real]]).dot(a)
        jacobian[:, _DIAGONAL] = outward.real, outward.imag
        return expected_m, jacobian

    def _process_noise(self) -> Floats:
        return np.diag(
            [0.0] * 6 + [*self._gusts.variance_per_s, self._params.diagonal_walk_m_per_root_s**2]
        )
