"""Landing, locking, lifting and hitting things."""

import math

import pytest

from cranelab.core.signals import Lock, LockRequest
from tests.sim.plants import TICK_S, G, plant_of, run, touches

TOP_M = 2 * 2.591
SPREADER_N = 12_000 * G
TARGET_N = (3750 + 10_000) * G


def above(offset_m=(0, 0), **start):
    """The feet are 0.3 m above a target that is `offset_m` away."""
    return plant_of(start={"height_m": 0.3, "offset_m": offset_m, **start})


def hoist(plant, down_m):
    duration_s = round(abs(down_m) / 0.15 / TICK_S) * TICK_S
    return run(plant, duration_s, payout_mps=down_m / duration_s) + run(plant, 1.5)


def pick(plant, lift_m=0.5):
    trace = hoist(plant, 0.35) + run(plant, 1.6, lock=LockRequest.LOCK)
    return trace + hoist(plant, -0.05 - lift_m)


def height_m(pose):
    return pose.position_m[2] - TOP_M


def test_a_centred_spreader_lands_on_its_feet_and_the_ropes_go_slack():
    with above() as plant:
        trace = hoist(plant, 0.45)
        assert plant.ropes.load_n == 0
        assert all(plant.twistlocks.pins)
    (touch,) = touches(trace)
    assert (touch.on_target, touch.what) == (True, "the spreader touched the target")
    assert touch.descent_mps == pytest.approx(0.15, rel=0.01)
    assert height_m(touch.spreader) == pytest.approx(0, abs=0.001)
    assert min(height_m(truth.spreader) for truth in trace) == pytest.approx(0, abs=0.001)
    assert trace[-1].velocity_mps == pytest.approx((0, 0, 0), abs=1e-3)


def test_a_touch_reports_the_swing_that_was_left():
    with plant_of(start={"height_m": 0.3, "sway_deg": (0.5, 0)}) as plant:
        first = touches(hoist(plant, 0.35))[0]
    assert first.swing_m == pytest.approx(12 * math.radians(0.5), rel=0.02)


@pytest.mark.parametrize("offset_m", [(0.02, 0), (-0.02, 0), (0, 0.02), (0.017, -0.017)])
def test_the_points_guide_in_a_spreader_that_is_20_mm_off(offset_m):
    with above(offset_m) as plant:
        hoist(plant, 0.4)
        assert all(plant.twistlocks.pins)
        x_m, y_m, _ = plant.truth.spreader.position_m
    assert abs(x_m - offset_m[0]) < 0.005  # the full head has 3.8 mm across and 10 mm along
    assert abs(y_m - offset_m[1]) < 0.011


@pytest.mark.parametrize(
    "start", [{"offset_m": (0.04, 0)}, {"offset_m": (0, -0.04)}, {"skew_deg": 0.4}], ids=str
)
def test_40_mm_off_it_stands_on_its_points_and_cannot_take_the_box(start):
    with above(**start) as plant:
        hoist(plant, 0.35)
        assert not any(plant.twistlocks.pins)
        assert height_m(plant.truth.spreader) == pytest.approx(0.11, abs=0.002)
        run(plant, 1.6, lock=LockRequest.LOCK)
        hoist(plant, -0.5)
        assert height_m(plant.truth.target) == pytest.approx(0)


def test_twistlocks_take_their_time_and_finish_a_turn_unbidden():
    with above() as plant:
        hoist(plant, 0.35)
        assert plant.twistlocks.state is Lock.OPEN
        run(plant, 0.02, lock=LockRequest.LOCK)
        run(plant, 1.4)
        assert (plant.twistlocks.state, plant.twistlocks.gripping) == (Lock.TURNING, False)
        run(plant, 0.1)
        assert (plant.twistlocks.state, plant.twistlocks.gripping) == (Lock.LOCKED, True)


def test_twistlocks_turned_in_the_air_take_no_hold_on_landing():
    with above() as plant:
        run(plant, 1.6, lock=LockRequest.LOCK)
        pick(plant)
        assert height_m(plant.truth.target) == pytest.approx(0)


def test_a_locked_container_rises_and_its_weight_stretches_the_ropes():
    with above() as plant:
        trace = pick(plant) + run(plant, 3)
        assert plant.ropes.load_n == pytest.approx(SPREADER_N + TARGET_N, rel=0.005)
        assert all(plant.twistlocks.pins)
    sag_m = (SPREADER_N + TARGET_N) * 11.8 / 240e6 - SPREADER_N * 12 / 240e6
    assert height_m(trace[-1].target) == pytest.approx(0.5 - sag_m, abs=0.001)
    assert all(touch.on_target for touch in touches(trace))


@pytest.mark.parametrize("windward_tiers", [1, 2], ids=["open", "sheltered"])
def test_a_lifted_container_adds_its_own_side_to_the_wind(windward_tiers):
    yard = {"neighbour_tiers": [windward_tiers, 2]}
    weather = {"wind_mps": 3, "wind_from_deg": 270, "turbulence": 0}
    crane = {"sway_damping_ratio": 0.3, "wind_centre_m": 0}
    with plant_of(crane=crane, weather=weather, yard=yard, start={"height_m": 0.3}) as plant:
        pick(plant)
        run(plant, 30)
        x_m, rope_m = plant.truth.spreader.position_m[0], plant.hoist.position
        risen = min((plant.truth.target.position_m[2] - windward_tiers * 2.591) / 2.591, 1)
    exposed = risen + 0.3 * (1 - risen)
    force_n = 0.5 * 1.225 * 1.2 * (8 + 31.6 * exposed) * 3**2
    assert x_m == pytest.approx(rope_m * force_n / (SPREADER_N + TARGET_N), rel=0.01)


def test_a_container_set_down_and_unlocked_stays_behind():
    with above() as plant:
        trace = pick(plant) + hoist(plant, 0.55) + run(plant, 1.6, lock=LockRequest.UNLOCK)
        trace += hoist(plant, -0.6)
        assert plant.ropes.load_n == pytest.approx(SPREADER_N, rel=0.005)
        assert not any(plant.twistlocks.pins)
        assert touches(hoist(plant, 0.7))[0].on_target  # it is solid again
    assert trace[-1].target.position_m == pytest.approx((0, 0, TOP_M), abs=0.002)
    assert all(touch.on_target for touch in touches(trace))


def test_a_container_is_picked_again_from_where_it_was_set_down():
    with plant_of(crane={"sway_damping_ratio": 0.3}, start={"height_m": 0.3}) as plant:
        pick(plant)
        run(plant, 4, x_mps=0.05)
        run(plant, 20)
        hoist(plant, 0.55)
        run(plant, 1.6, lock=LockRequest.UNLOCK)
        hoist(plant, -0.35)
        trace = pick(plant)
    assert [truth.target.position_m[0] for truth in trace] == pytest.approx(
        [0.2] * len(trace), abs=0.005
    )
    assert height_m(trace[-1].target) > 0.45


def test_a_container_unlocked_in_the_air_falls_and_can_be_picked_again():
    with above() as plant:
        pick(plant, lift_m=0.3)
        run(plant, 4, lock=LockRequest.UNLOCK)
        assert height_m(plant.truth.target) == pytest.approx(0, abs=0.005)
        assert plant.ropes.load_n == pytest.approx(SPREADER_N, rel=0.01)
        pick(plant)
        assert height_m(plant.truth.target) > 0.45


def test_a_container_unlocked_over_open_ground_falls_from_below_its_slot_too():
    with plant_of(crane={"sway_damping_ratio": 0.3}, start={"height_m": 0.3}) as plant:
        pick(plant)
        run(plant, 14, y_mps=1.0)
        run(plant, 20)
        hoist(plant, 1.0)
        trace = run(plant, 4, lock=LockRequest.UNLOCK)
    assert trace[-1].target.position_m[2] == pytest.approx(2.591, abs=0.01)
    assert [touch.what for touch in touches(trace)] == ["the load touched the ground"]


def test_driving_into_a_higher_neighbour_names_it_and_stops_the_spreader():
    with plant_of(yard={"neighbour_tiers": (2, 3)}, start={"height_m": 1}) as plant:
        trace = run(plant, 5, x_mps=0.2)
    first = touches(trace)[0]
    assert first.what == "the spreader touched the container at row +1, bay +0, tier 3"
    assert not first.on_target
    assert first.spreader.position_m[0] == pytest.approx(0.4, abs=0.005)
    assert max(truth.spreader.position_m[0] for truth in trace) < 0.41


def test_a_load_dragged_into_a_neighbour_is_a_collision():
    with above() as plant:
        pick(plant)
        first = touches(run(plant, 5, x_mps=-0.2))[0]
    assert first.what == "the load touched the container at row -1, bay +0, tier 2"
    assert not first.on_target
