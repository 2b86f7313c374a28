"""Plants to test, and ways to drive and measure them."""

import math
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from cranelab.core.signals import Command
from cranelab.scenarios import Scenario
from cranelab.scenarios.start import start_pose
from cranelab.sim.plant import Plant
from cranelab.sim.realise.crane import plant_spec
from cranelab.sim.realise.weather import true_wind
from cranelab.sim.realise.yard import true_yard

G = 9.80665
TICK_S = 0.02
FRICTIONLESS = {"sway_damping_ratio": 0, "wind_area_m2": (0, 0)}


@contextmanager
def plant_of(*, spec=None, pose=None, **sections):
    """`sections` are a scenario's. `spec` changes the `PlantSpec`, and `pose` the start pose."""
    scenario = Scenario.model_validate(sections)
    start = start_pose(scenario)
    plant = Plant(
        replace(plant_spec(scenario), **(spec or {})),
        true_yard(scenario),
        true_wind(scenario),
        rope_length_m=scenario.crane.rope_length_m,
        start=pose(start) if pose else start,
    )
    try:
        yield plant
    finally:
        plant.close()


def run(plant, duration_s, *, every_s=TICK_S, **command):
    """The truth at each tick, under one unchanging command."""
    steps = max(round(every_s / plant.spec.step_s), 1)
    ticks = round(duration_s / (steps * plant.spec.step_s))
    held = Command(until_s=math.inf, **command)
    return [plant.advance(held, steps) for _ in range(ticks)]


def times_s(trace):
    return np.array([truth.time_s for truth in trace])


def sway_m(trace, axis=0):
    return np.array([t.spreader.position_m[axis] - t.trolley.position_m[axis] for t in trace])


def touches(trace):
    return [touch for truth in trace for touch in truth.touches]


def period_s(trace, signal):
    """The mean time between upward zero crossings."""
    time_s, signal = times_s(trace), np.asarray(signal)
    i = np.flatnonzero((signal[:-1] < 0) & (signal[1:] >= 0))
    crossings_s = time_s[i] + np.diff(time_s)[i] * signal[i] / (signal[i] - signal[i + 1])
    assert len(crossings_s) >= 2
    return np.diff(crossings_s).mean()
