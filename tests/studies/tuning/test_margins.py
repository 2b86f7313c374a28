import math
from dataclasses import replace

import numpy as np
import pytest

from cranelab.core.signals import Command
from cranelab.core.units import TICK_S
from cranelab.scenarios import load_scenario
from cranelab.scenarios.controller import law
from cranelab.scenarios.nominal_crane import crane_spec
from cranelab.sim.realise.crane import new_plant
from cranelab.studies import linear
from cranelab.studies.tuning.margins import Bench, OpenLoop

SCENARIO = load_scenario("pick", ["start={}", "errors=none", "crane.trolley.jerk_mps3=100"])
AXES = linear.axes(SCENARIO, 12)


class StateFeedback:
    def __init__(self, kp, ks, ki=0.0):
        self.kp, self.ks, self.ki, self.integral = kp, ks, ki, 0.0

    def reset(self, spec):
        pass

    def step(self, estimate, goal, applied, dt_s):
        self.integral += estimate.error[0] * dt_s
        pull = self.kp * estimate.error[0] + self.ki * self.integral
        return self.ks * estimate.sway[0] - pull, 0, 0


def bench(new_controller, axis=AXES[0]):
    spec = crane_spec(SCENARIO)
    return Bench(
        new_controller=new_controller, spec=spec, axes=[axis, *AXES[1:]], rope_m=12, index=0
    )


def margins(new_controller, axis=AXES[0]):
    return OpenLoop(axis, bench(new_controller, axis).impulses(0.0)).margins()


def test_a_controller_that_only_positions_the_trolley_has_the_margins_of_a_delayed_integrator():
    # With kp = ks the controller is −k × the trolley's position, so the loop is k exp(−s d) / s.
    k, delay_s = 2.0, 0.2 + TICK_S / 2
    found = margins(lambda: StateFeedback(k, k), replace(AXES[0], lag_s=0, delay_s=0.2))
    assert found.gain_up_db == pytest.approx(20 * math.log10(math.pi / 2 / delay_s / k), abs=0.05)
    assert found.phase_deg == pytest.approx(90 - math.degrees(k * delay_s), abs=0.05)
    assert found.delay_s == pytest.approx(math.pi / 2 / k - delay_s, rel=1e-3)


@pytest.mark.parametrize(
    ("gains", "stable"),
    [
        ((0.9, 1.0), True),  # Routh, for s³ + ks s² + ω² s + ω² kp: 0 < kp < ks
        ((1.1, 1.0), False),
        ((-0.1, 1.0), False),
        ((0.0, 0.0), False),
        ((0.25, 0.8, 0.01), True),
        ((0.25, 0.8, -0.01), False),
    ],
)
def test_stability_is_rouths(gains, stable):
    axis = replace(AXES[0], lag_s=0, delay_s=0)
    assert margins(lambda: StateFeedback(*gains), axis).stable is stable


@pytest.mark.parametrize(("share", "grows"), [(0.9, False), (1.1, True)])
def test_the_simulated_crane_loses_stability_at_the_delay_margin(share, grows):
    kp, ks = 0.25, 0.8
    queue = [0.0] * round(share * margins(lambda: StateFeedback(kp, ks)).delay_s / TICK_S)
    plant, sways_m = new_plant(SCENARIO), []
    start_m = plant.truth.spreader.position_m[0]
    for _ in range(1500):
        x_m = plant.truth.spreader.position_m[0] - start_m
        sways_m.append(x_m - plant.truth.trolley.position_m[0])
        queue.append(kp * (0.1 - x_m) + ks * sways_m[-1])
        plant.advance(Command(until_s=99, x_mps=queue.pop(0)), round(TICK_S / plant.spec.step_s))
    plant.close()
    assert (np.ptp(sways_m[1200:]) > np.ptp(sways_m[500:800])) == grows


@pytest.mark.parametrize(("share", "grows"), [(0.9, False), (1.1, True)])
def test_the_built_in_controller_with_its_integral_and_inner_loop_does_too(share, grows):
    def new_controller():
        return law(SCENARIO.controller)

    late = replace(AXES[0], delay_s=AXES[0].delay_s + share * margins(new_controller).delay_s)
    step = bench(new_controller, late).step_response(1e-5)
    assert (np.ptp(step[1200:]) > np.ptp(step[500:800])) == grows
    assert margins(new_controller, late).stable != grows
