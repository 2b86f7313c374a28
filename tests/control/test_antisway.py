import math

import numpy as np
import pytest

from cranelab.control.controllers.antisway import AntiswayPid, AntiswayTuning
from cranelab.control.controllers.gain_schedule import place_poles
from cranelab.core.signals import Speeds
from tests.control.bench import SPEC, TICK_S, Swing

MAX_SPEED = np.array([axis.max_speed for axis in SPEC.axes.horizontal])
MAX_STEP = np.array([axis.max_accel * TICK_S for axis in SPEC.axes.horizontal])
TUNING = AntiswayTuning(bandwidth_radps=1.8, damping_ratio=0.65, integral_per_s=0.02, effort=0.9)
HARD_START = {"target": (0.5, -0.5, 0.05), "start": (-0.4, 0.4, 0)}


class FixedGains:
    """The schedule's stiffest gains, used from any state."""

    def reset(self, spec):
        pass

    def step(self, estimate, goal, applied, dt_s):
        omega = np.array(estimate.frequency_radps)
        kp, kd, ks = place_poles(omega, pair_radps=1.8, zeta=0.65, real_per_s=1.53)
        setpoint = -kp * estimate.error - kd * estimate.error_rate + ks * np.array(estimate.sway)
        ramped = applied + np.clip(setpoint - applied, -MAX_STEP, MAX_STEP)
        return Speeds(*np.clip(ramped, -MAX_SPEED, MAX_SPEED))


def run(controller, swing, for_s, goal=(0, 0, 0)):
    controller.reset(SPEC)
    sent = [Speeds()]
    while swing.now_s < for_s:
        sent.append(controller.step(swing.estimate(), goal, sent[-1], TICK_S))
        swing.advance(sent[-1])
    return np.array(sent)


@pytest.mark.parametrize("rope_m", [5, 12, 30])
def test_scheduled_gains_settle_inside_the_drives_limits(rope_m):
    swing = Swing(**HARD_START, rope_m=rope_m)
    sent = run(AntiswayPid(TUNING), swing, 25)
    assert np.abs(swing.error * (1, 1, 6)).max() < 0.001
    assert (np.abs(sent) <= MAX_SPEED).all()
    assert (np.abs(np.diff(sent, axis=0)) <= MAX_STEP * (1 + 1e-9)).all()


def test_the_top_gains_alone_diverge_from_the_same_start():
    swing = Swing(**HARD_START)
    run(FixedGains(), swing, 25)
    errors_m = np.abs(np.array(swing.poses) - swing.target)[:, :2]
    assert errors_m[-400:].max() > errors_m[0].max()


def test_the_top_gains_alone_are_stable_near_the_goal():
    swing = Swing(target=(0.003, -0.003, 0))
    run(FixedGains(), swing, 15)
    assert np.abs(swing.error).max() < 0.0001


def test_three_degrees_of_skew_are_gone_within_a_swing():
    swing = Swing(target=(0, 0, math.radians(3)))
    run(AntiswayPid(TUNING), swing, math.tau / swing.omega[2])
    assert abs(6 * swing.error[2]) < 0.005


def test_it_goes_to_the_goal_against_a_steady_wind():
    swing = Swing(target=(0, 0, 0))
    swing.push = np.array([0.1, -0.05, 0.002])
    run(AntiswayPid(TUNING), swing, 20, goal=(0.2, 0.1, 0.01))
    assert swing.error == pytest.approx((0.2, 0.1, 0.01), abs=0.001)
