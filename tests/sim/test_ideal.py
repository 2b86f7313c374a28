import math

import numpy as np
import pytest

from cranelab.core.pose import Pose
from cranelab.core.signals import Health
from cranelab.scenarios import Scenario
from cranelab.scenarios.nominal_crane import spreader_cameras
from cranelab.sim.ideal import IdealSensor
from cranelab.sim.realise.cameras import frame_timing, ideal_errors
from cranelab.sim.realise.yard import true_yard
from cranelab.sim.shutter import Shutter
from cranelab.sim.truth import Truth

TOP_M = 2 * 2.591
HOLE_M = np.array([2.259 / 2, 11.985 / 2])  # the one that spreader-a watches
EXACT = {"ideal": {"noise_mm": 0, "noise_mm_per_m": 0, "dropout": 0}}


def observe(pose_at, duration_s=0.3, *, fault=None, perception=EXACT, **sections):
    """(arrival time, observation) for each frame of spreader-a."""
    scenario = Scenario.model_validate({"perception": perception, **sections})
    camera = spreader_cameras(scenario)[0]
    shutter = Shutter(camera.name, frame_timing(scenario), scenario.seed)
    if fault:
        shutter.faults.inject(*fault)

    def truth_at(time_s):
        unused = Pose((0, 0, 0))
        return Truth(time_s=time_s, spreader=pose_at(time_s), target=unused, trolley=unused)

    sensor = IdealSensor(
        truth_at,
        true_yard(scenario),
        [camera],
        {camera.name: shutter},
        errors=ideal_errors(scenario),
        visibility_m=scenario.weather.visibility_m,
        seed=scenario.seed,
    )
    polls_s = np.arange(0, duration_s, 0.02)
    return [(now_s, seen) for now_s in polls_s for seen in sensor.poll(now_s, None)]


def at_height(height_m):
    return lambda _: Pose((0.0, 0.0, TOP_M + height_m))


def near(observation, where_m=HOLE_M):
    return [hole for hole in observation.holes if math.dist(hole.position_m, where_m) < 0.2]


def test_a_hole_is_given_in_the_spreaders_frame():
    _, seen = observe(lambda _: Pose.level((0.1, -0.05, TOP_M + 2), 0.01))[0]
    cos, sin = math.cos(0.01), math.sin(0.01)
    expected_m = np.array([[cos, sin], [-sin, cos]]) @ (HOLE_M - (0.1, -0.05))
    assert near(seen, expected_m)[0].position_m == pytest.approx(expected_m, abs=1e-9)


def test_a_neighbours_hole_is_reported_too_unless_it_is_on_another_level():
    neighbours_m = HOLE_M + np.array([0.4 + 2 * 0.089, 0])
    assert near(observe(at_height(2))[0][1], neighbours_m)
    lower = observe(at_height(2), yard={"neighbour_tiers": (2, 1)})[0][1]
    assert near(lower)
    assert not near(lower, neighbours_m)


def test_a_frame_shows_the_moment_of_capture_and_arrives_late():
    frames = observe(lambda time_s: Pose((0.1 * time_s, 0.0, TOP_M + 2)), 1.5)
    assert len(frames) in (21, 22)
    for now_s, seen in frames:
        assert 0.07 <= now_s - seen.captured_s <= 0.09 + 0.02
        assert near(seen)[0].position_m[0] == pytest.approx(HOLE_M[0] - 0.1 * seen.captured_s)


@pytest.mark.parametrize(("height_m", "visibility_m"), [(1, 10_000), (3, 10_000), (3, 30)])
def test_noise_grows_with_range_and_is_what_the_covariance_says(height_m, visibility_m):
    frames = observe(
        at_height(height_m),
        100,
        perception={"ideal": {"dropout": 0.03}},
        weather={"visibility_m": visibility_m},
    )
    holes = [hole for _, seen in frames for hole in near(seen)]
    range_m = math.hypot(height_m + 0.2, 0.17 + 0.1015)
    sigma_m = 0.00055 + 0.00025 * range_m
    errors_m = np.array([hole.position_m for hole in holes]) - HOLE_M
    assert errors_m.std(axis=0) == pytest.approx([sigma_m] * 2, rel=0.06)
    assert errors_m.mean(axis=0) == pytest.approx([0, 0], abs=0.1 * sigma_m)
    assert np.array(holes[0].covariance_m2) == pytest.approx(sigma_m**2 * np.eye(2))
    assert 1 - len(holes) / len(frames) == pytest.approx(0.03, abs=0.015)


@pytest.mark.parametrize(
    ("height_m", "visibility_m", "seen"),
    [
        (0.15, 10_000, False),  # behind the twistlock
        (0.25, 10_000, True),
        (4.5, 10_000, True),
        (5.5, 10_000, False),  # under 11 pixels long
        (1.0, 5, True),
        (2.7, 5, False),  # well under 29% of its contrast
    ],
)
def test_the_hole_is_lost_where_a_camera_would_lose_it(height_m, visibility_m, seen):
    _, frame = observe(at_height(height_m), weather={"visibility_m": visibility_m})[0]
    assert bool(near(frame)) is seen
    assert frame.health is Health.OK


def test_a_hole_out_of_the_frame_is_not_reported():
    assert not observe(lambda _: Pose((0.0, 2.0, TOP_M + 1)))[0][1].holes


@pytest.mark.parametrize(("tiers", "seen"), [(2, True), (3, False)])
def test_a_higher_stack_hides_a_hole_behind_it(tiers, seen):
    frames = observe(lambda _: Pose((1.0, -0.5, TOP_M + 3)), yard={"neighbour_tiers": (2, tiers)})
    assert bool(near(frames[0][1], HOLE_M - (1.0, -0.5))) is seen


@pytest.mark.parametrize(
    ("fault", "health"), [("camera_cover", Health.BLIND), ("camera_freeze", Health.FROZEN)]
)
def test_a_faulty_camera_says_so_and_gives_no_holes(fault, health):
    for _, seen in observe(at_height(2), 1.2, fault=(fault, 0.3, 0.6)):
        faulty = 0.3 <= seen.captured_s < 0.6
        assert (seen.health, bool(seen.holes)) == ((health, False) if faulty else (Health.OK, True))
