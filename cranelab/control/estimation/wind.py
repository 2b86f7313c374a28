"""What the anemometer forbids. It gives no direction, so the wind is taken to be side-on."""

import math

from cranelab.core.crane import CraneSpec, Landing
from cranelab.core.signals import Telemetry
from cranelab.core.units import GRAVITY_MPS2, SHELTERED_SHARE, WIND_DRAG_KGPM3

# The cameras cannot tell the wind's push from an offset. With more push than this, the next row
# could pass for a target that is 1 m from its slot.
MAX_PUSH_M = 0.4
_GUST_S = 3.0
_MEMORY_S = 30.0
_UNFELT_S = 0.4  # about how long a change of push takes to show in the cameras
_UNFELT_SHARE = 0.4  # of a side-on change, as a σ: the wind seldom is, and a gust may not last
_NEXT_GUST = 1.1  # times the strongest of late
_RISEN_SHARE = 0.08  # of its side, that the lift brings out of the shelter
_UNSTEADY_SHARE = 0.15  # of the push


class WindWatch:
    def __init__(self, spec: CraneSpec, landing: Landing) -> None:
        self._spec, self._landing = spec, landing
        self._last: Telemetry | None = None
        self._felt_mps = self._gust_mps = self._strongest_mps = 0.0

    def update(self, telemetry: Telemetry) -> None:
        dt_s = telemetry.measured_s - self._last.measured_s if self._last else math.inf
        unfelt, kept, remembered = (
            math.exp(-max(dt_s, 0) / span_s) for span_s in (_UNFELT_S, _GUST_S, _MEMORY_S)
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
        return _UNFELT_SHARE * push_m * (1 - math.cos(omega_radps * (ahead_s + _UNFELT_S / 2)))

    def hides_the_row(self, rope_length_m: float) -> bool:
        return self.push_m(rope_length_m) > MAX_PUSH_M

    def forbids_the_lift(self) -> bool:
        """Once it is off the stack, the box swings out to twice the change in the push.

        The trolley stands where it held the spreader against the wind of the landing's moment.
        """
        landing, size = self._landing, self._landing.container
        if landing.carrying:
            return False
        rope_m = self._spec.feet_height_m(0, 0) - landing.top_m
        exposed = SHELTERED_SHARE + _RISEN_SHARE if landing.sheltered else 1.0
        laden_m = self._push_m(rope_m, exposed * size.side_m2, landing.gross_kg)
        bare_m = self._push_m(rope_m, 0.0, 0.0)
        change_m = (
            _NEXT_GUST**2 * abs(laden_m - bare_m)
            + _UNSTEADY_SHARE * min(laden_m, bare_m) * landing.sheltered
        )
        return 2 * change_m > landing.clearance_m

    def _push_m(self, rope_length_m: float, load_m2: float, load_kg: float) -> float:
        force_n = WIND_DRAG_KGPM3 * (self._spec.wind_area_m2 + load_m2) * self._strongest_mps**2
        return rope_length_m * force_n / ((self._spec.spreader_mass_kg + load_kg) * GRAVITY_MPS2)
