"""The safety filter alone, given any state and any request."""

import math
from dataclasses import replace

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from cranelab.control.estimation.kalman import Forecast
from cranelab.control.estimation.track import Sight
from cranelab.control.params import DEFAULT_PARAMS
from cranelab.control.safety.filter import SafetyFilter
from cranelab.control.safety.interlock import SIMULATED_OPERATOR, ControlAuthority
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import (
    Command,
    Health,
    Lock,
    LockRequest,
    MotionRequest,
    Observation,
    Person,
    RigState,
    Speeds,
    summed,
)
from cranelab.core.zones import axis_speeds
from cranelab.scenarios import load_scenario
from cranelab.scenarios.nominal_crane import crane_spec
from cranelab.scenarios.nominal_guard import guard_spec
from tests.control.bench import (
    ALL_WELL,
    JOB,
    LANDED,
    LOCKED,
    NOMINAL,
    SPEC,
    TICK_S,
    WEIGHT_N,
    rope_at_m,
    sight,
    telemetry,
)

GUARD = guard_spec(load_scenario("pick", ["perception.people=ideal"]))
SHIFTING = crane_spec(load_scenario("pick", ["crane.side_shift_mm=200"]))
READY = RigState(enabled=True, ready=True)
LOCK, UNLOCK = MotionRequest(lock=LockRequest.LOCK), MotionRequest(lock=LockRequest.UNLOCK)
UP, DOWN, ACROSS = (
    MotionRequest(payout_mps=-0.1),
    MotionRequest(payout_mps=0.1),
    MotionRequest(Speeds(0.1)),
)
OPEN = (Lock.OPEN,) * 4
ON_THE_BOX = {"landed_pins": LANDED, "rope_load_n": 0.0}
LADEN = {"landed_pins": LANDED, "locks": LOCKED, "rope_load_n": 250e3}
UNSEEN = {"sight": Sight(), "at_contact": None, "reach_m": math.inf}
UNSURVEYED = UNSEEN | {"site": replace(NOMINAL.site, is_surveyed=False), "height_m": 0.6}
FROZEN = (Reason.of(Code.CAMERA_UNHEALTHY, camera="spreader-a", health="frozen"),)
LIMITS, CLEARANCE = "speed, acceleration or travel limit", "clearance over the stacks"
HEIGHT_M, (HALF_X_M, HALF_Y_M) = JOB.container.height_m, JOB.container.half_extent_m


def state(height_m=6.0, slack_s=1.0, slack_m=0.0, applied=(0, 0, 0, 0), **changes):
    drives = {key: changes.pop(key) for key in list(changes) if key in telemetry().__slots__}
    load_n = drives.get("rope_load_n", WEIGHT_N)
    return ALL_WELL._replace(
        telemetry=telemetry(**{"rope_length_m": rope_at_m(height_m, load_n)} | drives),
        height_m=height_m,
        applied=Speeds(*applied[:3]),
        applied_payout_mps=applied[3],
        slack_s=slack_s if load_n < WEIGHT_N / 2 else -math.inf,
        slack_m=slack_m if load_n < WEIGHT_N / 2 else 0.0,
        **changes,
    )


def check(request, by_hand=False, **changes):
    """With the drives already at the speeds that are asked for."""
    safety = SafetyFilter(NOMINAL, SIMULATED_OPERATOR, DEFAULT_PARAMS)
    now = state(applied=(*request.speeds, request.payout_mps), **changes)
    safety.assess(0.0, now, (), READY, by_hand=by_hand)
    command, overrides, refusal = safety.apply(request)
    assert refusal or overrides in ((), (LIMITS,))
    return MotionRequest(command.speeds, command.payout_mps, command.lock), overrides


@pytest.mark.parametrize(
    ("request_", "changes", "rule"),
    [
        (LOCK, {"landed_pins": (True, True, True, False)}, "lock without four pins"),
        (UNLOCK, LADEN, "unlock in the air"),
        (UNLOCK, LADEN | {"rope_load_n": 0.0, "slack_s": 0.1}, "unlock in the air"),
        (UNLOCK, {"locks": LOCKED, "rope_load_n": 0.0}, "unlock in the air"),
        (UP, {"locks": (*LOCKED[:3], Lock.OPEN)}, "hoist while the locks disagree"),
        (UP, {"locks": (Lock.TURNING,) * 4}, "hoist while the locks disagree"),
        (DOWN, UNSURVEYED, "lower while blind"),
        (ACROSS, UNSURVEYED, "travel while blind"),
        (DOWN, {"rope_load_n": 0.0, "slack_m": 0.21}, "lower with slack ropes"),
        (ACROSS, {"landed_pins": (True, False, False, False)}, "travel while landed"),
        (ACROSS, ON_THE_BOX | {"locks": LOCKED}, "travel while landed"),
        (UP._replace(speeds=Speeds(0, math.nan)), {}, "not a number"),
        (ACROSS._replace(payout_mps=math.inf), {}, "not a number"),
        (ACROSS, {"position": (10.0, 0, 0)}, LIMITS),
        (UP, {"rope_length_m": 3.0}, LIMITS),
        (DOWN, {"height_m": 0.2, "by_hand": True}, CLEARANCE),
        (DOWN, {"height_m": 0.6} | UNSEEN, CLEARANCE),
        (DOWN, {"height_m": 0.2, "at_contact": Forecast(expected_m=0.06, sigma_m=0)}, CLEARANCE),
        (ACROSS, {"height_m": 1.0, "by_hand": True} | LADEN, CLEARANCE),
        (UP, {"sight": sight(0.1, 0.2, trouble=FROZEN)}, "interlock stop"),
    ],
)
def test_a_forbidden_request_becomes_a_stop_and_names_its_rule(request_, changes, rule):
    assert check(request_, **changes) == (MotionRequest(), (rule,))


@pytest.mark.parametrize(
    ("request_", "changes"),
    [
        (LOCK, ON_THE_BOX),
        (UNLOCK, {**ON_THE_BOX, "locks": LOCKED}),
        (UP, LADEN),
        (ACROSS, LADEN),
        (UP, UNSURVEYED),
        (DOWN, {"height_m": 0.05}),
        (ACROSS, UNSEEN),
        (ACROSS, {"position": (-10.0, 0, 0)}),
        (ACROSS, {"sight": sight(9, 9, trouble=FROZEN), "by_hand": True}),
        (MotionRequest(), UNSURVEYED),
    ],
)
def test_a_safe_request_passes_unchanged(request_, changes):
    assert check(request_, **changes) == (request_, ())


def test_it_does_not_hoist_while_asking_the_locks_to_turn():
    assert check(LOCK._replace(payout_mps=-0.1), **ON_THE_BOX)[0] == LOCK


def test_a_load_is_hoisted_at_the_laden_speed():
    assert (
        check(MotionRequest(payout_mps=-0.9), **LADEN)[0].payout_mps == -SPEC.laden_hoist_speed_mps
    )


def test_a_drive_that_the_crane_lacks_gets_no_speed_and_the_rest_pass():
    crane = crane_spec(load_scenario("pick", ["crane.skew=none"]))
    now = state(applied=(0.1, 0, 0, 0), crane=crane)
    safety = primed("unguarded", True, True, now, True, crane)
    command, overrides, refusal = safety.apply(MotionRequest(Speeds(0.1, 0.0, 0.002)))
    assert (command.speeds, overrides) == ((0.1, 0, 0), ("move an axis that the crane lacks",))
    assert refusal.code is Code.RULE


def speeds(scale):
    return st.tuples(
        *[st.floats(-scale * axis.max_speed, scale * axis.max_speed) for axis in SPEC.axes.main]
    )


STATES = st.builds(
    state,
    height_m=st.one_of(st.floats(-0.2, 1.0), st.floats(0, 8)),
    position=st.tuples(st.floats(-10, 10), st.floats(-20, 9), st.just(0.0)),
    applied=speeds(1),
    rope_load_n=st.sampled_from([0.0, WEIGHT_N, WEIGHT_N, 3 * WEIGHT_N]),
    slack_m=st.floats(0, 0.4),
    landed_pins=st.sampled_from([(False,) * 4, (False,) * 4, LANDED, (True, True, True, False)]),
    locks=st.sampled_from([OPEN, OPEN, LOCKED, (Lock.TURNING, *LOCKED[1:])]),
    sight=st.sampled_from([sight(0.02, 0.1), Sight(), Sight(), sight(2, 2, trouble=FROZEN)]),
    reach_m=st.sampled_from([0.01, 0.6]),
    at_contact=st.sampled_from([Forecast(expected_m=one, sigma_m=0.002) for one in (0.01, 0.2)]),
)
REQUESTS = st.builds(
    lambda asked, lock: MotionRequest(Speeds(*asked[:3]), asked[3], lock),
    st.one_of(speeds(1), speeds(3), st.tuples(*[st.floats()] * 4)),
    st.sampled_from([LockRequest.KEEP, *LockRequest]),
)


def primed(ground, enabled, enforces, now, by_hand, crane=SPEC):
    """A filter that has run for 4 s with this on the ground, and is now given the state."""
    authority = ControlAuthority(armed=True, has_enable=False, enforces=enforces)
    guard = None if ground == "unguarded" else replace(GUARD, clear_s=0.5)
    safety = SafetyFilter(replace(NOMINAL, guard=guard, crane=crane), authority, DEFAULT_PARAMS)
    x_m, y_m, _ = now.telemetry.position
    at_m = (x_m, y_m + HALF_Y_M + {"danger": 3.0, "warning": 7.5}.get(ground, 40.0), 0.0)
    person = Person(position_m=at_m, sigma_m=0.1, box_px=(0, 0, 9, 9), probability=0.99)
    for now_s in (0.0, 0.2, 0.4, 0.6, 0.8, 1.0, *(1.4 + 0.4 * step for step in range(12))):
        health = Health.BLIND if ground == "blind" and now_s > 2 else Health.OK
        views = [
            Observation(camera=one.name, captured_s=now_s, health=health, people=(person,))
            for one in GUARD.cameras
        ]
        safety.assess(now_s, now, views, RigState(enabled=enabled, ready=True), by_hand=by_hand)
    return safety


def with_a_side_shift(now, shift_m, shift_mps, trolley_mps):
    """The load is where it was."""
    x_m, y_m, _ = now.telemetry.position
    motion = summed(
        [
            ("trolley", x_m - shift_m, trolley_mps),
            ("gantry", y_m, 0.0),
            ("hoist", now.telemetry.rope_length_m, 0.0),
            ("side_shift", shift_m, shift_mps),
        ]
    )
    return now._replace(crane=SHIFTING, telemetry=replace(now.telemetry, **motion))


def test_two_axes_together_get_no_more_than_an_operator_may_ask():
    now = with_a_side_shift(state(applied=(0.25, 0, 0, 0)), 0.1, 0.1, 0.15)
    safety = primed("unguarded", True, True, now, True, SHIFTING)
    # The trolley trails its setpoint by 0.05 m/s, so the allocation asks for 0.3 and 0.1 m/s.
    safety.last = Command(until_s=0.0, axes={"trolley": 0.2, "side_shift": 0.1})
    sent = safety.apply(MotionRequest(Speeds(0.25))).command
    assert sent.axes == pytest.approx({"trolley": 0.206, "side_shift": 0.044})


def assert_within_its_limits(axis, speed, last, at):
    room = axis.travel[1] - at if speed > 0 else at - axis.travel[0]
    same_way = abs(last) if speed * last > 0 else 0.0
    assert abs(speed) <= min(axis.max_speed, same_way + axis.max_accel * TICK_S) + 1e-8
    assert speed**2 / (2 * axis.max_accel) <= max(room, 0) + 1e-8


@seed(15)
@settings(max_examples=1500, deadline=None, database=None)
@given(
    now=STATES,
    request=REQUESTS,
    shift=st.none() | st.tuples(st.floats(-0.2, 0.2), st.floats(-0.15, 0.15), st.floats(-1, 1)),
    by_hand=st.booleans(),
    enforces=st.sampled_from([True, True, False]),
    enabled=st.sampled_from([True] * 5 + [False]),
    ground=st.sampled_from(["unguarded"] * 4 + ["clear", "warning", "danger", "blind"]),
)
def test_its_invariants_hold_for_any_source_state_and_request(
    now, request, shift, by_hand, enforces, enabled, ground
):
    now = with_a_side_shift(now, *shift) if shift else now
    safety = primed(ground, enabled, enforces, now, by_hand, now.crane)
    # Each axis is running at what it was last sent.
    running = {name: reading.speed for name, reading in now.telemetry.axes.items()}
    safety.last = Command(until_s=0.0, axes=running)
    sent = safety.apply(request).command
    trolley_mps, shift_mps = sent.setpoint_of("trolley"), sent.setpoint_of("side_shift")
    across_mps = (sent.x_mps, trolley_mps, shift_mps, trolley_mps + shift_mps)
    assert bool(sent.axes) == bool(shift and sent.x_mps)
    assert sent.x_mps or not any(across_mps)
    drives, asked = now.telemetry, (*request.speeds, request.payout_mps)
    is_slack, is_locked = drives.rope_load_n == 0, drives.locks == LOCKED
    # It only ever takes away.
    assert sent.lock in (request.lock, LockRequest.KEEP)
    for speed, wanted in zip(sent.all_speeds, asked, strict=True):
        assert speed == 0 or 0 < speed / wanted <= 1
    # The guard and the enable, under `observe` too.
    if ground in ("danger", "blind") or not enabled:
        assert (any(sent.all_speeds), sent.lock, sent.power) == (False, "keep", False)
    if ground in ("clear", "warning"):
        allowed = axis_speeds(SPEC.axes, GUARD.slow_mps if ground == "warning" else GUARD.full_mps)
        assert max(map(abs, across_mps)) <= allowed[0] + 1e-6
        assert all(
            abs(speed) <= most + 1e-6 for speed, most in zip(sent.all_speeds, allowed, strict=True)
        )
    # Locks and slack rope.
    assert sent.lock == "keep" or drives.landed_pins == LANDED
    assert sent.lock != "unlock" or is_slack
    assert sent.payout_mps >= 0 or (drives.locks in (OPEN, LOCKED) and sent.lock == "keep")
    assert sent.payout_mps <= 0 or now.slack_m <= 0.2
    # The drives' limits. `observe` leaves x, y and skew to the drives themselves.
    lasts, filtered = (*now.applied, now.applied_payout_mps), 0 if enforces or by_hand else 3
    for axis, speed, last, at in list(
        zip(SPEC.axes.main, sent.all_speeds, lasts, drives.positions, strict=True)
    )[filtered:]:
        assert_within_its_limits(axis, speed, last, at)
        assert not by_hand or abs(speed) <= 0.25 + 1e-8
    for name, speed in sent.axes.items():
        assert_within_its_limits(
            SHIFTING.axes[name], speed, running[name], drives.position_of(name)
        )
    assert not by_hand or max(map(abs, across_mps)) <= 0.25 + 1e-8
    if not filtered and (is_slack or (any(drives.landed_pins) and not is_locked)):
        assert not any(sent.speeds)
    # Clearance: wherever it could brake to from here, it is in no stack that it is not in yet.
    underside_m = JOB.top_m + now.height_m - (0.11 if drives.locks == OPEN else HEIGHT_M)
    is_seen_over_target = not by_hand and now.reach_m < 0.3 and now.sight.silent_s < 9
    stops_m = [
        speed * abs(speed) / (2 * axis.max_accel)
        for speed, axis in zip(sent.all_speeds, SPEC.axes.main, strict=True)
    ]
    x_m, y_m, _ = drives.position
    # Nor would the trolley alone, or the sum, take it further the way that it was asked to go.
    ahead_mps = max(across_mps, key=lambda speed: speed * sent.x_mps)
    stops_m[0] = ahead_mps * abs(ahead_mps) / (2 * SPEC.axes.trolley.max_accel)

    def inside(stack, x_m, y_m, underside_m):
        apart_x_m, apart_y_m = abs(stack.place.x_m - x_m), abs(stack.place.y_m - y_m)
        return (
            apart_x_m < 2 * HALF_X_M - 1e-6
            and apart_y_m < 2 * HALF_Y_M - 1e-6
            and underside_m < stack.top_m
        )

    for stack in NOMINAL.site.stacks:
        is_target = stack.place == (0, 0) and not by_hand and now.sight.silent_s < 9
        if not inside(stack, x_m, y_m, underside_m):
            assert is_seen_over_target or not inside(stack, x_m, y_m, underside_m - stops_m[3])
            for by_x_m, by_y_m in ((stops_m[0], 0), (0, stops_m[1])):
                assert (
                    filtered
                    or is_target
                    or not inside(stack, x_m + by_x_m, y_m + by_y_m, underside_m)
                )
