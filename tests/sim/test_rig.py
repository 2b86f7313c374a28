import math

import numpy as np
import pytest

from cranelab.core.signals import Command
from cranelab.scenarios import Scenario
from cranelab.scenarios.nominal_crane import crane_spec
from cranelab.sim.rig import SimRig
from tests.sim.plants import TICK_S, G, plant_of, run


def test_a_tick_must_be_a_whole_number_of_physics_steps():
    with plant_of(spec={"step_s": 1 / 240}) as plant, pytest.raises(ValueError, match="whole"):
        SimRig(plant, TICK_S, seed=1)


def test_telemetry_is_quantised_noisy_and_gives_the_true_height():
    with plant_of() as plant:
        rig, readings = SimRig(plant, TICK_S, seed=1), []
        rig.write(Command(until_s=9, x_mps=0.01))
        for _ in range(400):
            rig.advance()
            readings.append(rig.read())
        feet_m = rig.truth.spreader.position_m[2]
    last, x_mm = readings[-1], np.array([1000 * reading.position[0] for reading in readings])
    assert last.measured_s == pytest.approx(8)
    assert x_mm == pytest.approx(x_mm.round())
    assert x_mm[-1] == pytest.approx(1000 * plant.trolley.position, abs=0.5)
    loads_n = [reading.rope_load_n for reading in readings]
    assert np.mean(loads_n) == pytest.approx(12_000 * G, abs=40)
    assert np.std(loads_n) == pytest.approx(200, rel=0.15)
    tilts_rad = [reading.tilt_rad for reading in readings]
    assert np.std(tilts_rad) == pytest.approx(math.radians(0.01), rel=0.15)
    believed_m = crane_spec(Scenario()).feet_height_m(last.rope_length_m, last.rope_load_n)
    assert believed_m == pytest.approx(feet_m, abs=0.001)


def test_the_recent_past_is_interpolated_between_ticks():
    with plant_of(start={"sway_deg": (2, 0)}) as plant:
        rig = SimRig(plant, TICK_S, seed=1)
        for _ in range(100):
            rig.advance()
    with plant_of(start={"sway_deg": (2, 0)}) as plant:
        then = run(plant, 1.728, every_s=0)[-1]
    assert rig.truth_at(1.728).spreader.position_m == pytest.approx(
        then.spreader.position_m, abs=2e-5
    )


def test_other_parts_draws_leave_the_wind_alone():
    def winds_mps(**sections):
        with plant_of(weather={"wind_mps": 8}, **sections) as plant:
            return [truth.wind_mps for truth in run(plant, 1)]

    assert winds_mps() == winds_mps(yard={"rows": 9, "bays": 3})
    assert winds_mps() != winds_mps(seed=2)
