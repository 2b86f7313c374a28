"""A number as a user's file writes it."""

import math


def finite_number(text: str) -> float | None:
    """None for anything else, NaN and infinity included, so that the caller can name the place."""
    try:
        number = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
