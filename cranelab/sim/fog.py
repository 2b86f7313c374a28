"""Koschmieder's law, with visibility as the meteorological optical range (5% contrast)."""

import math


def extinction_per_m(visibility_m: float) -> float:
    return -math.log(0.05) / visibility_m


def transmission(distance_m: float, visibility_m: float) -> float:
    return math.exp(-extinction_per_m(visibility_m) * distance_m)
