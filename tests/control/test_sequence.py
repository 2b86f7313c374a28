import math
from dataclasses import replace

import pytest

from cranelab.control import commit
from cranelab.control.estimation.kalman import Forecast
from cranelab.control.estimation.track import Sight
from cranelab.control.sequence import GATE_HEIGHT_M, NOT_SEATED, Sequence
from cranelab.control.state import State
from cranelab.core.signals import Lock, LockRequest, Phase
from tests.control.bench import HANGING, JOB, LANDED, LOCKED, SPEC, telemetry

ALL_WELL = State(
    now_s=0.0,
    telemetry=HANGING,
    height_m=1.0,
    braking_m=0.0,
    sight=Sight(silent_s=0.02, unseen_s=0.1),
    gusts_m=0.005,
    gust_samples=8,
    reach_m=0.01,
    at_contact=Forecast(expected_m=0.003, sigma_m=0.002),
)
COVERED = Sight(silent_s=0.6, unseen_s=0.7, missed=True, trouble="spreader-a is blind")
ONE_FRAME_MISSED = Sight(silent_s=0.2, unseen_s=0.4, missed=True)
TOO_LOW = Sight(silent_s=1.2, unseen_s=1.3, missed=True)
SEATED = telemetry(landed_pins=LANDED, rope_load_n=0.0)
LADEN = telemetry(landed_pins=LANDED, locks=LOCKED)
STAGES = {
    Phase.ALIGN: {},
    Phase.DESCEND: {},
    Phase.LAND: {"height_m": 0.4},
    Phase.LOCK: {"height_m": 0.0, "telemetry": SEATED},
    Phase.LIFT: {"height_m": 0.0, "telemetry": LADEN},
    Phase.DONE: {"height_m": 0.3, "telemetry": LADEN},
}


class Pick:
    def __init__(self, until=None, job=JOB):
        self.sequence, self.now_s = Sequence(SPEC, job), 0.0
        if until:
            self.go_on(until)

    def go_on(self, until):
        for phase, changes in STAGES.items():
            assert self.step(**changes) is phase
            if phase is until:
                break

    def step(self, after_s=0.02, **changes):
        self.now_s += after_s
        self.intent = self.sequence.step(replace(ALL_WELL, now_s=self.now_s, **changes))
        return self.sequence.phase


def test_a_pick_goes_through_its_phases_in_order_and_ends_at_rest():
    pick = Pick(Phase.DONE)
    assert (pick.intent.steer, pick.intent.height_m) == (False, None)


@pytest.mark.parametrize(
    "changes",
    [
        {"height_m": 0.45},
        {"height_m": 0.3},
        {"at_contact": Forecast(expected_m=0.015, sigma_m=0.001)},
        {"at_contact": Forecast(expected_m=0.003, sigma_m=0.019)},
        {"at_contact": Forecast(expected_m=0.009, sigma_m=0.003, diagonal_error_m=0.014)},
        {"at_contact": Forecast(expected_m=math.nan, sigma_m=0.001)},
        {"sight": Sight(silent_s=0.3, unseen_s=0.4)},
        {"sight": Sight(silent_s=0.1, unseen_s=0.2, missed=True)},
        {"sight": Sight(silent_s=0.1, unseen_s=0.2, trouble="spreader-a is frozen")},
        {"gusts_m": 0.014},
        {"gust_samples": 2},
    ],
    ids=str,
)
def test_it_waits_at_the_gate_rather_than_commit_on_doubt(changes):
    assert Pick(Phase.DESCEND).step(**{"height_m": 0.4, **changes}) is Phase.DESCEND


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"reach_m": 0.11}, commit.TOO_MUCH_SWAY),
        ({"at_contact": Forecast(expected_m=0, sigma_m=0.02)}, commit.TOO_MUCH_SWAY),
        ({"gusts_m": 0.025, "gust_samples": 100}, commit.TOO_GUSTY),
        ({"skew_excess_rad": -0.01}, commit.TOO_SKEWED),
        ({"sight": Sight(silent_s=0.0, unseen_s=0.8)}, commit.TOO_LATE),
    ],
)
def test_it_waits_at_a_safe_height_and_says_why(changes, reason):
    pick = Pick(Phase.ALIGN)
    assert pick.step(30, **changes) is Phase.ALIGN
    assert (pick.sequence.reason, pick.intent.height_m) == (reason, 1.0)


def test_after_too_long_at_the_gate_it_climbs_and_tries_again():
    pick = Pick(Phase.DESCEND)
    swinging = {"height_m": 0.34, "at_contact": Forecast(expected_m=0.02, sigma_m=0.002)}
    assert pick.step(29, **swinging) is Phase.DESCEND
    assert pick.step(2, **swinging) is Phase.HOLD
    assert pick.step(height_m=0.9) is Phase.HOLD
    pick.go_on(Phase.DONE)


@pytest.mark.parametrize("phase", [Phase.ALIGN, Phase.DESCEND, Phase.LAND])
def test_blind_it_stops_steering_and_goes_up(phase):
    pick = Pick(phase)
    assert pick.step(height_m=0.38, sight=COVERED) is Phase.HOLD
    assert pick.sequence.reason == "blind: spreader-a is blind"
    assert (pick.intent.steer, pick.intent.height_m, pick.intent.may_lower) == (False, 1.0, False)


@pytest.mark.parametrize(
    ("height_m", "changes", "phase"),
    [
        (0.30, {"at_contact": Forecast(expected_m=0.026, sigma_m=0.002)}, Phase.DESCEND),
        (0.30, {"at_contact": Forecast(expected_m=0.024, sigma_m=0.002)}, Phase.LAND),
        (0.255, {"at_contact": Forecast(expected_m=0.024, sigma_m=0.002)}, Phase.DESCEND),
        (0.20, {"at_contact": Forecast(expected_m=0.024, sigma_m=0.002)}, Phase.LAND),
        (0.30, {"sight": ONE_FRAME_MISSED}, Phase.LAND),
        (0.25, {"sight": ONE_FRAME_MISSED}, Phase.HOLD),
        (0.15, {"sight": COVERED}, Phase.LAND),
        (0.15, {"sight": Sight(silent_s=0.1, unseen_s=1.01)}, Phase.HOLD),
    ],
    ids=[
        "a sure miss while it can stop",
        "a doubt with room to wait",
        "a doubt at the last chance",
        "a gust when it cannot",
        "a missed frame with room to wait",
        "a missed frame at the last chance",
        "covered with under a second to contact",
        "unseen for over a second",
    ],
)
def test_a_committed_landing_goes_on_or_aborts(height_m, changes, phase):
    assert Pick(Phase.LAND).step(height_m=height_m, braking_m=0.11, **changes) is phase


@pytest.mark.parametrize(
    ("after_s", "sight", "phase"),
    [(1.5, TOO_LOW, Phase.DESCEND), (4.1, TOO_LOW, Phase.HOLD), (1.5, COVERED, Phase.HOLD)],
    ids=["below the cameras' sight", "the holes do not come back", "a camera has failed"],
)
def test_a_landing_broken_off_for_sway_rises_unsteered_to_the_gate(after_s, sight, phase):
    pick = Pick(Phase.LAND)
    swinging = Forecast(expected_m=0.03, sigma_m=0.002)
    assert pick.step(height_m=0.26, braking_m=0.11, at_contact=swinging) is Phase.DESCEND
    assert pick.step(after_s, height_m=0.16, sight=sight, reach_m=math.inf) is phase
    assert (pick.intent.steer, pick.intent.may_lower) == (False, False)
    assert pick.intent.height_m == (GATE_HEIGHT_M if phase is Phase.DESCEND else 1.0)


def test_a_bad_seating_is_retried_and_the_third_is_a_fault():
    pick, on_three_pins = Pick(), replace(SEATED, landed_pins=(True, True, True, False))
    for _ in range(3):
        pick.go_on(Phase.LAND)
        assert pick.step(height_m=0.0, telemetry=on_three_pins) is Phase.LAND
        assert pick.step(0.5, height_m=0.0, telemetry=on_three_pins) is Phase.HOLD
    assert pick.step() is Phase.FAULT
    assert NOT_SEATED in pick.sequence.reason


def test_it_locks_once_settled_and_faults_if_the_locks_never_turn():
    pick = Pick(Phase.LOCK)
    assert pick.intent.lock is LockRequest.KEEP
    pick.step(0.5, telemetry=SEATED)
    assert pick.intent.lock is LockRequest.LOCK
    assert pick.step(6, telemetry=SEATED) is Phase.FAULT


def test_a_lock_that_opens_during_the_lift_stops_the_hoist():
    pick = Pick(Phase.LIFT)
    assert pick.step(telemetry=replace(LADEN, locks=(Lock.TURNING, *LOCKED[1:]))) is Phase.FAULT
    assert pick.intent.height_m is None


def test_it_refuses_to_start_locked_or_without_headroom():
    assert Pick().step(telemetry=LADEN) is Phase.FAULT
    assert Pick(job=replace(JOB, neighbours_top_m=JOB.top_m + 12)).step() is Phase.FAULT


def test_between_higher_stacks_it_allows_less_swing():
    hemmed_in = replace(JOB, neighbours_top_m=JOB.top_m + 0.3)
    assert Pick(Phase.ALIGN).step(reach_m=0.08) is Phase.DESCEND
    assert Pick(Phase.ALIGN, hemmed_in).step(reach_m=0.08) is Phase.ALIGN
    assert Pick(Phase.DESCEND).step(reach_m=0.2) is Phase.DESCEND
    assert Pick(Phase.DESCEND, hemmed_in).step(reach_m=0.2) is Phase.HOLD
