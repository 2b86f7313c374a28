"""The units that users' files state, and their factors to those that cranelab's names end in."""

import math

_LENGTHS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
_ANGLES_RAD = {"rad": 1.0, "mrad": 0.001} | dict.fromkeys(("deg", "degrees", "°"), math.pi / 180)
_TIMES_S = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 0.001, "min": 60.0, "h": 3600.0}


def _rates(amounts: dict[str, float]) -> dict[str, float]:
    """Each spelled as m/s and as mps."""
    return {
        f"{amount}{per}{time}": size / _TIMES_S[time]
        for amount, size in amounts.items()
        for time in ("s", "min", "h")
        for per in ("/", "p")
    }


_SIZES = (
    _LENGTHS_M,
    _ANGLES_RAD,
    _TIMES_S,
    _rates(_LENGTHS_M | {"km": 1000.0})
    | dict.fromkeys(("kmh", "kph"), 1 / 3.6)
    | dict.fromkeys(("kn", "kt", "kts", "knots"), 1852 / 3600)
    | {"mph": 0.44704},  # miles, not metres
    _rates(_ANGLES_RAD) | {"1/s": 1.0, "hz": 2 * math.pi, "rpm": math.pi / 30},
)


def conversion_factor(stated: str, wanted: str) -> float | None:
    """What a value in `stated` is multiplied by. None for another quantity, or an unknown unit."""
    stated = stated.strip().lower()
    for sizes in _SIZES:
        if stated in sizes and wanted in sizes:
            return sizes[stated] / sizes[wanted]
    return None
