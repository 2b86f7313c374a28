import math
from dataclasses import replace

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from cranelab.control.safety.filter import supervise
from cranelab.core.signals import Command, Lock, LockRequest
from tests.control.bench import LANDED, LOCKED, SPEC, TICK_S, telemetry

STOP = Command(until_s=1.0)
LOCK, UNLOCK = replace(STOP, lock=LockRequest.LOCK), replace(STOP, lock=LockRequest.UNLOCK)
UP, DOWN = replace(STOP, payout_mps=-0.1), replace(STOP, payout_mps=0.1)
ACROSS = replace(STOP, x_mps=0.1)
ON_THE_BOX = {"landed_pins": LANDED, "rope_load_n": 0.0}
LADEN = {"landed_pins": LANDED, "locks": LOCKED, "rope_load_n": 250e3}
AXES = (*SPEC.axes.horizontal, SPEC.axes.hoist)


def check(wanted, *, last=None, may_move=True, may_lower=True, **drives):
    return supervise(
        wanted,
        last=last or wanted,
        telemetry=telemetry(**drives),
        spec=SPEC,
        may_move=may_move,
        may_lower=may_lower,
        dt_s=TICK_S,
    )


def command(speeds):
    x, y, skew, payout = speeds
    return replace(STOP, x_mps=x, y_mps=y, skew_radps=skew, payout_mps=payout)


@pytest.mark.parametrize(
    ("wanted", "state", "rule"),
    [
        (LOCK, {"landed_pins": (True, True, True, False)}, "lock without four pins"),
        (UNLOCK, LADEN, "unlock in the air"),
        (UNLOCK, {"locks": LOCKED, "rope_load_n": 0.0}, "unlock in the air"),
        (UP, {"locks": (*LOCKED[:3], Lock.OPEN)}, "hoist while the locks disagree"),
        (UP, {"locks": (Lock.TURNING,) * 4}, "hoist while the locks disagree"),
        (DOWN, {"may_lower": False}, "lower while blind"),
        (DOWN, {"may_lower": False, "last": command((0, 0, 0, 0.101))}, "lower while blind"),
        (ACROSS, {"may_move": False}, "travel while blind"),
        (ACROSS, {"landed_pins": (True, False, False, False)}, "travel while landed"),
        (replace(UP, y_mps=math.nan), {}, "not a number"),
        (replace(ACROSS, payout_mps=math.inf), {}, "not a number"),
        (ACROSS, {"position": (10.0, 0, 0)}, "speed, acceleration or travel limit"),
        (UP, {"rope_length_m": 3.0}, "speed, acceleration or travel limit"),
    ],
)
def test_a_forbidden_command_becomes_a_stop_and_names_its_rule(wanted, state, rule):
    assert check(wanted, **state) == (STOP, (rule,))


@pytest.mark.parametrize(
    ("wanted", "state"),
    [
        (LOCK, ON_THE_BOX),
        (UNLOCK, {**ON_THE_BOX, "locks": LOCKED}),
        (UP, LADEN),
        (ACROSS, LADEN),
        (UP, {"may_move": False, "may_lower": False}),
        (ACROSS, {"position": (-10.0, 0, 0)}),
        (STOP, {"last": command((1, -1, 0.01, 0.8)), "may_move": False, "may_lower": False}),
    ],
)
def test_a_safe_command_passes_unchanged(wanted, state):
    assert check(wanted, **state) == (wanted, ())


def test_it_does_not_hoist_while_asking_the_locks_to_turn():
    assert check(replace(LOCK, payout_mps=-0.1), **ON_THE_BOX)[0] == LOCK


def test_a_load_is_hoisted_at_the_laden_speed():
    sent, _ = check(replace(UP, payout_mps=-0.9), **LADEN)
    assert sent.payout_mps == -SPEC.laden_hoist_speed_mps


@seed(3)
@settings(max_examples=300, deadline=None, database=None)
@given(
    asked=st.tuples(*[st.floats(allow_nan=False, allow_infinity=False) for _ in AXES]),
    before=st.tuples(*[st.floats(-axis.max_speed, axis.max_speed) for axis in AXES]),
    at=st.tuples(*[st.floats(*axis.travel) for axis in AXES]),
)
def test_whatever_is_asked_every_axis_stays_inside_its_limits(asked, before, at):
    sent, rules = check(command(asked), last=command(before), position=at[:3], rope_length_m=at[3])
    assert bool(rules) == (sent != command(asked))
    speeds = (*sent.speeds, sent.payout_mps)
    for axis, speed, last, position in zip(AXES, speeds, before, at, strict=True):
        room = axis.travel[1] - position if speed > 0 else position - axis.travel[0]
        same_way = abs(last) if speed * last > 0 else 0.0
        assert abs(speed) <= min(axis.max_speed, same_way + axis.max_accel * TICK_S) + 1e-9
        assert speed**2 / (2 * axis.max_accel) <= room + 1e-9
