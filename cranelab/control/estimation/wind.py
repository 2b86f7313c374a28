"""What the anemometer forbids. It gives no direction, so the wind is taken to be side-on."""

import math

from cranelab.control.params import WindParams
from cranelab.core.crane import CraneSpec, Landing
from cranelab.core.signals import Telemetry
from cranelab.core.units import GRAVITY_MPS2, SHELTERED_SHARE, WIND_DRAG_KGPM3


class WindWatch:
    def __init__(self, spec: CraneSpec, landing: Landing, params: WindParams) -> None:
        self._spec, self._landing, self._params = spec, landing, params
        self._last: Telemetry | None = None
        self._felt_mps = self._gust_mps = self._strongest_mps = 0.0

    def update(self, telemetry: Telemetry) -> None:
        dt_s = telemetry.measured_s - self._last.measured_s if self._last else math.inf
        unfelt, kept, remembered = (
            math.exp(-max(dt_s, 0) / span_s)
            for span_s in (self._params.response_s, self._params.gust_s, self._params.peak_memory_s)
        )
        self._felt_mps = telemetry.wind_mps + unfelt * (self._felt_mps - telemetry.wind_mps)
        self._gust_mps = telemetry.wind_mps + kept * (self._gust_mps - telemetry.wind_mps)
        self._strongest_mps = max(self._gust_mps, remembered * self._strongest_mps)
        self._last = telemetry

    def push_m(self, rope_length_m: float) -> float:
        """How far the strongest recent gust would hold out what hangs."""
        return self._push_m(rope_length_m, 0.0, 0.0)

    def present_push_m(self, rope_length_m: float) -> float:
        return self.push_m(rope_length_m) * (self._felt_mps / max(self._strongest_mps, 0.1)) ** 2

    def unfelt_m(self, telemetry: Telemetry, omega_radps: float, ahead_s: float) -> float:
        """The σ that a gust or lull adds to a forecast, if so far only the anemometer shows it."""
        force_n = WIND_DRAG_KGPM3 * self._spec.wind_area_m2
        force_n *= abs(telemetry.wind_mps**2 - self._felt_mps**2)
        push_m = force_n / (self._spec.spreader_mass_kg * omega_radps**2)
        return (
            self._params.unseen_share
            * push_m
            * (1 - math.cos(omega_radps * (ahead_s + self._params.response_s / 2)))
        )

    def hides_the_row(self, rope_length_m: float) -> bool:
        return self.push_m(rope_length_m) > self._params.max_deflection_m

    def forbids_the_lift(self) -> bool:
        """Once it is off the stack, the box swings out to twice the change in the push.

        The trolley stands where it held the spreader against the wind of the landing's moment.
        """
        landing, size = self._landing, self._landing.container
        if landing.carrying:
            return False
        rope_m = self._spec.feet_height_m(0, 0) - landing.top_m
        exposed = SHELTERED_SHARE + self._params.risen_share if landing.sheltered else 1.0
        laden_m = self._push_m(rope_m, exposed * size.side_m2, landing.gross_kg)
        bare_m = self._push_m(rope_m, 0.0, 0.0)
        change_m = (
            self._params.next_gust_ratio**2 * abs(laden_m - bare_m)
            + self._params.unsteady_share * min(laden_m, bare_m) * landing.sheltered
        )
        return 2 * change_m > landing.clearance_m

    def _push_m(self, rope_length_m: float, load_m2: float, load_kg: float) -> float:
        force_n = WIND_DRAG_KGPM3 * (self._spec.wind_area_m2 + load_m2) * self._strongest_mps**2
        return rope_length_m * force_n / ((self._spec.spreader_mass_kg + load_kg) * GRAVITY_MPS2)
