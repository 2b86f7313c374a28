"""A Kalman filter on the pendulum model. It fuses single, late views of the target's holes."""

import math
from dataclasses import dataclass

import numpy as np

from cranelab.control import pendulum
from cranelab.control.pendulum import ERROR, REST
from cranelab.core.containers import ContainerSize
from cranelab.core.crane import CraneSpec
from cranelab.core.signals import Estimate, Hole, Observation, Telemetry
from cranelab.core.units import Floats, Vec2, Vec3

GATE_SIGMAS = 5.0
GATE_M = 0.15  # however unsure the filter is: under half the way to a neighbour's hole
MODEL_ERROR_M = 0.0007  # added to each view, for tilt, height and timing

# How fast gusts move the rest position, in m or rad per root second. It is learnt as the move goes.
_CALM_DRIFT = np.array([0.003, 0.003, 0.0003])
_FIRST_DRIFT = np.array([0.012, 0.008, 0.001])
_DRIFT_SAMPLE_S = 1.0
_DRIFT_MEMORY_S = 8.0
_SETTLE_S = 3.0  # until then the rest position moves because it is being found


@dataclass(frozen=True, slots=True, kw_only=True)
class Forecast:
    """The error at the worst twistlock."""

    expected_m: float
    sigma_m: float


class Estimator:
    def __init__(
        self, spec: CraneSpec, size: ContainerSize, error: Vec3, telemetry: Telemetry
    ) -> None:
        self._spec, self._size = spec, size
        self._telemetry = telemetry
        self._drive = np.array(telemetry.position)
        self._omega = pendulum.frequencies_radps(spec, telemetry.rope_length_m)
        self._state = np.concatenate((error, np.zeros(3), self._drive - error))
        self._covariance = np.diag(np.square([0.1, 0.1, 0.01, 0.4, 0.4, 0.01, 0.5, 0.5, 0.01]))
        self._drift_per_s = np.diag(np.concatenate((np.zeros(6), _FIRST_DRIFT**2)))
        self._sample_due_s = telemetry.measured_s + _SETTLE_S
        self._sampled_rest: Floats | None = None

    def predict(self, telemetry: Telemetry) -> None:
        """Bring the state up to the time of this reading."""
        dt_s = telemetry.measured_s - self._telemetry.measured_s
        if dt_s <= 0:
            return
        drive = np.array(telemetry.position)
        self._omega = pendulum.frequencies_radps(self._spec, telemetry.rope_length_m)
        a, b = pendulum.transition(self._omega, dt_s)
        self._state = a @ self._state + b @ (self._drive + drive) / 2
        self._covariance = a @ self._covariance @ a.T + self._drift_per_s * dt_s
        self._telemetry, self._drive = telemetry, drive
        if telemetry.measured_s >= self._sample_due_s:
            self._learn_drift()

    def fuse(self, observation: Observation, twistlock_m: Vec2) -> Hole | None:
        """Update on the hole that lies where the target's should, and return it."""
        if not observation.holes:
            return None
        expected_m, jacobian = self._expect(observation.captured_s, twistlock_m)
        hole = min(observation.holes, key=lambda hole: math.dist(hole.position_m, expected_m))
        surprise_m = np.subtract(hole.position_m, expected_m)
        noise_m2 = np.array(hole.covariance_m2) + MODEL_ERROR_M**2 * np.eye(2)
        cross = self._covariance @ jacobian.T
        weight = np.linalg.inv(jacobian @ cross + noise_m2)
        near = math.hypot(*surprise_m) <= GATE_M
        if not (near and surprise_m @ weight @ surprise_m <= GATE_SIGMAS**2):
            return None
        gain = cross @ weight
        self._state = self._state + gain @ surprise_m
        covariance = self._covariance - gain @ cross.T
        self._covariance = (covariance + covariance.T) / 2
        return hole

    @property
    def estimate(self) -> Estimate:
        x, y, skew, x_rate, y_rate, skew_rate, x_rest, y_rest, skew_rest = self._state.tolist()
        trolley, gantry, turned = self._telemetry.position
        return Estimate(
            error=(x, y, skew),
            error_rate=(x_rate, y_rate, skew_rate),
            sway=(x + x_rest - trolley, y + y_rest - gantry, skew + skew_rest - turned),
            frequency_radps=self._omega,
            rope_length_m=self._telemetry.rope_length_m,
        )

    def forecast(self, ahead_s: float) -> Forecast:
        """With no more help from the drives or the cameras, so it holds for any controller."""
        a, b = pendulum.transition(self._omega, ahead_s)
        x, y, skew = (a[ERROR] @ self._state + b[ERROR] @ self._drive).tolist()
        # Drift spread over the interval acts like a third of it, all at the start.
        covariance = self._covariance + self._drift_per_s * (ahead_s / 3)
        (xx, _, x_skew), (_, yy, _), (_, _, skews) = (a[ERROR] @ covariance @ a[ERROR].T).tolist()
        arm_m = self._size.hole_spacing_along_m / 2
        return Forecast(
            expected_m=pendulum.worst_corner_m(self._size, (x, y, skew)),
            sigma_m=math.sqrt(max(xx + 2 * arm_m * abs(x_skew) + arm_m**2 * skews, yy)),
        )

    def _expect(self, captured_s: float, twistlock_m: Vec2) -> tuple[Vec2, Floats]:
        """Where the hole was at capture, and how that depends on the present state.

        Running the model backward takes out the latency, and lets views come in any order.
        """
        age_s = self._telemetry.measured_s - captured_s
        a, b = pendulum.transition(self._omega, -age_s)
        # Seen from now, the drives' path over the interval acts as their position a third back.
        drive = self._drive - np.multiply(self._telemetry.speed, age_s / 3)
        x_m, y_m, skew_rad = (a[ERROR] @ self._state + b[ERROR] @ drive).tolist()
        heading_rad = skew_rad + self._state[REST][2]
        cos, sin = math.cos(heading_rad), math.sin(heading_rad)
        turned = complex(*twistlock_m) * complex(math.cos(skew_rad), -math.sin(skew_rad))
        expected_m = (turned.real - cos * x_m - sin * y_m, turned.imag + sin * x_m - cos * y_m)
        by_error = np.array([[-cos, -sin, turned.imag], [sin, -cos, -turned.real]])
        return expected_m, by_error @ a[ERROR]

    def _learn_drift(self) -> None:
        rest = self._state[REST].copy()
        if self._sampled_rest is not None:
            believed = self._drift_per_s.diagonal()[REST]
            seen = (rest - self._sampled_rest) ** 2 / _DRIFT_SAMPLE_S
            learnt = believed + (seen - believed) * _DRIFT_SAMPLE_S / _DRIFT_MEMORY_S
            self._drift_per_s[REST, REST] = np.diag(np.maximum(learnt, _CALM_DRIFT**2))
        self._sampled_rest = rest
        self._sample_due_s = self._telemetry.measured_s + _DRIFT_SAMPLE_S
