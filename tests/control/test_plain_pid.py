from dataclasses import replace

import pytest

from cranelab.control.controllers.plain_pid import PidTuning, PlainPid
from cranelab.core.signals import Speeds
from tests.control.bench import SPEC, Swing

AT_REST = Swing(target=(0, 0, 0)).estimate()


def controller():
    pid = PlainPid(PidTuning(kp_per_s=0.5, ki_per_s2=0.1, kd=2.0))
    pid.reset(SPEC)
    return pid


def test_it_sums_three_terms_and_ignores_the_sway():
    estimate = replace(AT_REST, error=(0.03, 0, 0), error_rate=(0.01, 0, 0), sway=(1, 1, 1))
    speeds = controller().step(estimate, (0.01, 0, 0), Speeds(), 1.0)
    assert speeds == pytest.approx((-0.5 * 0.02 - 0.1 * 0.02 - 2 * 0.01, 0, 0))


def test_it_ramps_from_the_speed_that_was_applied():
    speeds = controller().step(replace(AT_REST, error=(-5, 0, 0)), (0, 0, 0), Speeds(0.1), 0.02)
    assert speeds.x_mps == pytest.approx(0.1 + 0.3 * 0.02)
