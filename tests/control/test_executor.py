"""The job executor's transitions, on scripted states."""

import math
from dataclasses import replace

import pytest

from cranelab.control.controllers.steering import Steering
from cranelab.control.estimation.kalman import Forecast
from cranelab.control.params import DEFAULT_PARAMS
from cranelab.control.safety.interlock import SIMULATED_OPERATOR
from cranelab.control.safety.limits import SafetyLimits
from cranelab.control.tasks.executor import JobExecutor
from cranelab.control.tasks.skill import Context
from cranelab.core.job import Leg, Move, legs
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Lock, LockRequest, Phase
from cranelab.core.site_plan import Place
from tests.control.bench import ALL_WELL, JOB, LANDED, LOCKED, NOMINAL, sight, telemetry

BLIND_A = (Reason.of(Code.CAMERA_UNHEALTHY, camera="spreader-a", health="blind"),)
COVERED = sight(0.6, 0.7, missed=True, trouble=BLIND_A)
ONE_FRAME_MISSED = sight(0.2, 0.4, missed=True)
TOO_LOW = sight(1.2, 1.3, missed=True)
IN_THE_OPEN = replace(JOB, sheltered=False)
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
    def __init__(self, until=None, job=IN_THE_OPEN, later=()):
        steering = Steering(None, None, SIMULATED_OPERATOR, DEFAULT_PARAMS)
        first = Leg(job, NOMINAL.site)
        self.executor = JobExecutor([first, *later], steering, SIMULATED_OPERATOR, DEFAULT_PARAMS)
        self.now_s = 0.0
        if until:
            self.go_on(until)

    def go_on(self, until):
        for phase, changes in STAGES.items():
            assert self.step(**changes) is phase
            if phase is until:
                break

    def step(self, after_s=0.02, **changes):
        self.now_s += after_s
        executor, limits = self.executor, SafetyLimits()
        now = ALL_WELL._replace(now_s=self.now_s, landing=executor.leg.landing, **changes)
        self.request = executor.step(now, limits)
        context = Context(DEFAULT_PARAMS, limits, self.now_s - executor._entered_s)
        self.intent = executor._skill.setpoints(now, context)
        return executor.phase


def test_a_pick_goes_through_its_phases_in_order_and_ends_at_rest():
    pick = Pick(Phase.DONE)
    assert pick.request == ((0, 0, 0), 0, "keep", False)


@pytest.mark.parametrize(
    "changes",
    [
        {"height_m": 0.45},
        {"height_m": 0.3},
        {"at_contact": Forecast(expected_m=0.015, sigma_m=0.001)},
        {"at_contact": Forecast(expected_m=0.003, sigma_m=0.019)},
        {"at_contact": Forecast(expected_m=0.009, sigma_m=0.003, diagonal_error_m=0.014)},
        {"at_contact": Forecast(expected_m=math.nan, sigma_m=0.001)},
        {"sight": sight(0.3, 0.4)},
        {"sight": sight(0.1, 0.2, missed=True)},
        {"sight": sight(0.1, 0.2, trouble=BLIND_A)},
        {"gusts_m": 0.014},
        {"gust_samples": 2},
    ],
    ids=str,
)
def test_it_waits_at_the_decision_height_and_says_why(changes):
    pick = Pick(Phase.DESCEND)
    assert pick.step(**{"height_m": 0.4, **changes}) is Phase.DESCEND
    assert (pick.executor.cause is None) == ("height_m" in changes)  # it is then still on its way


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"reach_m": 0.11}, Code.TOO_MUCH_SWAY),
        ({"at_contact": Forecast(expected_m=0, sigma_m=0.02)}, Code.TOO_MUCH_SWAY),
        ({"gusts_m": 0.025, "gust_samples": 100}, Code.TOO_GUSTY),
        ({"skew_excess_rad": -0.01}, Code.TOO_SKEWED),
        ({"sight": sight(0.0, 0.8)}, Code.TOO_LATE),
    ],
)
def test_it_waits_at_a_safe_height_and_says_why(changes, reason):
    pick = Pick(Phase.ALIGN)
    assert pick.step(30, **changes) is Phase.ALIGN
    assert (pick.executor.cause.code, pick.intent.height_m) == (reason, 1.0)


def test_after_too_long_at_the_decision_height_it_climbs_and_tries_again():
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
    assert str(pick.executor.cause) == "blind: spreader-a is blind"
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
        (0.15, {"sight": sight(0.1, 1.01)}, Phase.HOLD),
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
def test_a_final_descent_goes_on_or_aborts(height_m, changes, phase):
    assert Pick(Phase.LAND).step(height_m=height_m, braking_m=0.11, **changes) is phase


@pytest.mark.parametrize(
    ("after_s", "sight", "phase"),
    [(1.5, TOO_LOW, Phase.DESCEND), (4.1, TOO_LOW, Phase.HOLD), (1.5, COVERED, Phase.HOLD)],
    ids=["below the cameras' sight", "the holes do not come back", "a camera has failed"],
)
def test_a_landing_broken_off_for_sway_rises_unsteered_to_the_decision_height(
    after_s, sight, phase
):
    pick = Pick(Phase.LAND)
    swinging = Forecast(expected_m=0.03, sigma_m=0.002)
    assert pick.step(height_m=0.26, braking_m=0.11, at_contact=swinging) is Phase.DESCEND
    assert pick.step(after_s, height_m=0.16, sight=sight, reach_m=math.inf) is phase
    assert (pick.intent.steer, pick.intent.may_lower) == (False, False)
    assert pick.intent.height_m == (0.34 if phase is Phase.DESCEND else 1.0)


def test_a_bad_seating_is_retried_and_the_third_is_a_fault():
    pick, on_three_pins = Pick(), replace(SEATED, landed_pins=(True, True, True, False))
    for _ in range(3):
        pick.go_on(Phase.LAND)
        assert pick.step(height_m=0.0, telemetry=on_three_pins) is Phase.LAND
        assert pick.step(0.5, height_m=0.0, telemetry=on_three_pins, slack_s=0.5) is Phase.HOLD
    assert pick.step() is Phase.FAULT
    assert str(pick.executor.cause).endswith("four pins; 3 are pressed, in 3 tries")


def test_it_locks_once_settled_and_faults_if_the_locks_never_turn():
    pick = Pick(Phase.LOCK)
    assert pick.intent.lock is LockRequest.KEEP
    pick.step(0.5, telemetry=SEATED)
    assert pick.intent.lock is LockRequest.LOCK
    assert pick.step(6, telemetry=SEATED) is Phase.FAULT


def test_a_lock_that_opens_during_the_lift_stops_the_hoist():
    pick = Pick(Phase.LIFT)
    assert pick.step(telemetry=replace(LADEN, locks=(Lock.TURNING, *LOCKED[1:]))) is Phase.FAULT
    assert pick.request.payout_mps == 0


def test_it_refuses_to_start_locked_or_without_headroom():
    assert Pick().step(telemetry=LADEN) is Phase.FAULT
    assert Pick(job=replace(JOB, neighbours_top_m=JOB.top_m + 12)).step() is Phase.FAULT


def test_between_higher_stacks_it_allows_less_swing():
    hemmed_in = replace(JOB, neighbours_top_m=JOB.top_m + 0.3)
    assert Pick(Phase.ALIGN).step(reach_m=0.08) is Phase.DESCEND
    assert Pick(Phase.ALIGN, hemmed_in).step(reach_m=0.08) is Phase.ALIGN
    assert Pick(Phase.DESCEND).step(reach_m=0.2) is Phase.DESCEND
    assert Pick(Phase.DESCEND, hemmed_in).step(reach_m=0.2) is Phase.HOLD


def test_an_abort_gives_the_figure_that_crossed_its_limit():
    pick, unsure = Pick(Phase.LAND), Forecast(expected_m=0.024, sigma_m=0.002)
    pick.step(height_m=0.255, braking_m=0.11, at_contact=unsure)
    assert pick.executor.cause.code is Code.CONTACT_ERROR
    assert pick.executor.cause.figures == pytest.approx({"error_mm": 24 + 2.2 * 2, "limit_mm": 25})


def test_a_job_of_two_moves_goes_through_every_skill_of_each_leg_in_turn():
    size, here = JOB.container, Place(0.0, 0.0)
    there, third = (stack.place for stack in NOMINAL.site.stacks[:2])
    job = [
        Move(container=size, gross_kg=9e3, source=a, destination=b)
        for a, b in ((here, there), (third, here))
    ]
    first, *later = legs(job, NOMINAL.site)
    # The first move has taken a box from where the second puts one.
    assert later[-1].landing.top_m == pytest.approx(first.landing.top_m - size.height_m)
    pick, phases = Pick(job=first.landing, later=later), []
    for leg in (first, *later):
        carrying, lead_m = leg.landing.carrying, 0.11 * leg.landing.carrying
        before, after = (LOCKED, (Lock.OPEN,) * 4)[:: 1 if carrying else -1]
        hanging = telemetry(
            position=(*leg.landing.slot_m, 0), locks=before, landed_pins=(carrying,) * 4
        )
        seated = {
            "height_m": lead_m,
            "telemetry": replace(hanging, landed_pins=LANDED),
            "slack_s": 0,
        }
        turned = replace(hanging, landed_pins=LANDED, locks=after)
        for changes in (
            *[{"height_m": 9.0, "telemetry": hanging}] * (2 if leg is first else 3),
            *[{"height_m": 0.4, "telemetry": hanging, "error_m": 0.005}] * 2,
            seated,
            {"height_m": lead_m, "telemetry": turned},
            {"height_m": lead_m + 0.3, "telemetry": turned},
        ):
            phases += [pick.step(**changes).value]
    picked, set_down = "align descend land land lock lift", "align descend land land unlock lift"
    expected = f"{picked} lift search {set_down} lift search {picked} lift search {set_down} done"
    assert phases == expected.split()
