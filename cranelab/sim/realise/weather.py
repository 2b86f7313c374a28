"""A scenario's true wind and visibility."""

import math

import numpy as np

from cranelab.scenarios.schema import Scenario
from cranelab.scenarios.start import wind_from_deg
from cranelab.scenarios.wind_file import read_wind
from cranelab.sim import fog, rain
from cranelab.sim.wind import MeasuredWind, Wind


def true_wind(scenario: Scenario) -> Wind:
    weather, from_deg = scenario.weather, wind_from_deg(scenario)
    if weather.wind_file:
        record = read_wind(weather.wind_file)
        bearings_deg = record.get("from_deg", np.full_like(record["time_s"], from_deg))
        return MeasuredWind(record["time_s"], record["wind_mps"], np.radians(bearings_deg))
    return Wind(weather.wind_mps, math.radians(from_deg), weather.turbulence, scenario.seed)


def true_visibility_m(scenario: Scenario) -> float:
    """Through both the fog and the rain."""
    fog_m = scenario.weather.visibility_m
    return fog_m / (
        1 + rain.extinction_per_m(scenario.weather.rain_mmph) / fog.extinction_per_m(fog_m)
    )
