"""The wind's effect, from the anemometer. That gives no direction, so it counts as side-on."""

import math

from cranelab.control.params import WindParams
from cranelab.core.crane import CraneSpec
from cranelab.core.crane_model import pendulum_radps, wind_disturbance_mps2
from cranelab.core.job import Landing
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Telemetry
from cranelab.core.units import SHELTERED_SHARE


class WindMonitor:
    """The recent wind and its peak gust, and the deflections that they would cause."""

    def __init__(self, spec: CraneSpec, landing: Landing, params: WindParams) -> None:
        self._spec, self._landing, self._params = spec, landing, params
        self._last: Telemetry | None = None
        self._seen_mps = 0.0  # the wind whose effect has had time to show in the cameras
        self._gust_mps = self._peak_mps = 0.0

    def update(self, telemetry: Telemetry) -> None:
        params, wind_mps = self._params, telemetry.wind_mps
        dt_s = max(telemetry.measured_s - self._last.measured_s, 0) if self._last else math.inf
        self._seen_mps = wind_mps + math.exp(-dt_s / params.response_s) * (
            self._seen_mps - wind_mps
        )
        self._gust_mps = wind_mps + math.exp(-dt_s / params.gust_s) * (self._gust_mps - wind_mps)
        self._peak_mps = max(
            self._gust_mps, math.exp(-dt_s / params.peak_memory_s) * self._peak_mps
        )
        self._last = telemetry

    def peak_deflection_m(
        self, rope_length_m: float, load_m2: float = 0.0, load_kg: float = 0.0
    ) -> float:
        """How far the peak gust would hold out what hangs, with this further load."""
        area_m2, mass_kg = self._spec.wind_area_m2 + load_m2, self._spec.spreader_mass_kg + load_kg
        disturbance_mps2 = wind_disturbance_mps2(self._peak_mps, area_m2, mass_kg)
        return disturbance_mps2 / pendulum_radps(rope_length_m) ** 2

    def deflection_m(self, rope_length_m: float) -> float:
        """The same for the present wind."""
        share = self._seen_mps / max(self._peak_mps, 0.1)
        return self.peak_deflection_m(rope_length_m) * share**2

    def unseen_sigma_m(self, telemetry: Telemetry, omega_radps: float, ahead_s: float) -> float:
        """The sigma that a gust or lull adds to a forecast, while only the anemometer shows it.

        It is a share of the step response to the change of disturbance, Δ (1 − cos ωt) / ω².
        """
        params, area_m2, mass_kg = (
            self._params,
            self._spec.wind_area_m2,
            self._spec.spreader_mass_kg,
        )
        now_mps2 = wind_disturbance_mps2(telemetry.wind_mps, area_m2, mass_kg)
        change_mps2 = abs(now_mps2 - wind_disturbance_mps2(self._seen_mps, area_m2, mass_kg))
        response = 1 - math.cos(omega_radps * (ahead_s + params.response_s / 2))
        return params.unseen_share * change_mps2 / omega_radps**2 * response

    def row_ambiguity(self, rope_length_m: float) -> Reason | None:
        """Given if the deflection could make the next row pass for the target's."""
        if self.peak_deflection_m(rope_length_m) <= self._params.max_deflection_m:
            return None
        return Reason.of(Code.ROW_AMBIGUOUS, wind_mps=self._peak_mps, rope_m=rope_length_m)

    def lift_swing_m(self) -> float:
        """How far the lifted box could swing toward its neighbour.

        The trolley stands where it held the bare spreader against the wind. Once the box is off
        the stack, it swings out to twice the change in deflection.
        """
        landing, params = self._landing, self._params
        if landing.carrying or not self._peak_mps:
            return 0.0
        rope_m = self._spec.feet_height_m(0, 0) - landing.top_m
        exposed = SHELTERED_SHARE + params.risen_share if landing.sheltered else 1.0
        side_m2 = exposed * landing.container.side_m2
        laden_m = self.peak_deflection_m(rope_m, side_m2, landing.gross_kg)
        bare_m = self.peak_deflection_m(rope_m)
        change_m = params.next_gust_ratio**2 * abs(laden_m - bare_m)
        if landing.sheltered:
            change_m += params.unsteady_share * min(laden_m, bare_m)
        return 2 * change_m
