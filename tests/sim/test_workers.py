import math
from dataclasses import replace

import numpy as np
import pytest

from cranelab.core.coverage import sees
from cranelab.core.pose import Pose
from cranelab.scenarios.nominal_crane import spreader_cameras
from cranelab.scenarios.nominal_guard import guard_spec
from cranelab.scenarios.zone_coverage import obstacles_of
from cranelab.sim.camera import SimCamera
from cranelab.sim.figure import Bone, bones, build_of, stride_m
from cranelab.sim.realise.cameras import sensor_spec
from cranelab.sim.realise.yard import first_walks, scene_with_masts, true_yard
from cranelab.sim.render.figure_mesh import surface_m
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.truth import Worker
from tests.sim.yards import hovering, scenario

HERE, AWAY = Pose((0.0, 0.0, 0.0)), Worker(pose=Pose((0.0, 900.0, 0.0)))
ONE = "workers=[{path_m: [[0, 9]]}]"


@pytest.mark.parametrize("index", range(5))
def test_a_worker_stands_on_the_floor_at_their_stature_and_crouches_to_two_thirds(index):
    stature_m = build_of(1, index).stature_m
    standing_m, crouching_m = (
        surface_m(1, index, Worker(pose=HERE, crouching=share))[:, 2] for share in (0, 1)
    )
    assert (standing_m.min(), crouching_m.min()) == pytest.approx((0, 0), abs=0.03)
    assert standing_m.max() == pytest.approx(stature_m, abs=0.05)  # a helmet, or a stoop
    assert 0.55 < crouching_m.max() / stature_m < 0.75


def test_the_foot_on_the_ground_hardly_slides_and_the_arms_swing_against_the_legs():
    body = build_of(1, 0)

    def ahead_m(bone, gait_rad):
        return bones(body, Worker(pose=HERE, gait_rad=gait_rad, walking=1))[bone, 0, 3]

    # From one heel strike to the other's, the body goes half a stride over the planted foot.
    swept_m = ahead_m(Bone.FOOT, 0) - ahead_m(Bone.FOOT, math.pi)
    assert swept_m == pytest.approx(stride_m(body, 1.4) / 2, rel=0.2)
    assert ahead_m(Bone.FOREARM, 0) < ahead_m(Bone.FOREARM + 1, 0)


def test_a_walk_waits_for_its_start_keeps_its_speed_and_stays_at_its_end():
    keys = "{path_m: [[0, 9], [6, 9], [6, 17]], speed_mps: 2, waits_s: [1, 4], crouches: true}"
    (walk,) = first_walks(scenario(f"workers=[{keys}]", "start.offset_m=[0.5, 0]"))
    assert walk.at(50).pose.position_m == pytest.approx((0.5, 9, 0))
    walk.begin(100)
    places_m = [walk.at(100 + time_s).pose.position_m[:2] for time_s in (1, 2.5, 6, 10, 999)]
    assert np.array(places_m) == pytest.approx(
        np.array([(0.5, 9), (3.5, 9), (6.5, 9), (6.5, 13), (6.5, 17)])
    )
    assert [walk.at(time_s).crouching for time_s in (102.5, 106, 110)] == [0, 1, 0]
    assert walk.at(110).pose.heading_rad == pytest.approx(math.pi / 2)


@pytest.mark.parametrize("seed", range(4))
def test_a_random_walk_never_enters_the_block(seed):
    (walk,) = first_walks(scenario("workers=[{}]", seed=seed))
    walk.begin(0)
    places_m = np.array([walk.at(time_s).pose.position_m for time_s in np.arange(0, 200, 0.2)])
    assert np.ptp(places_m[:, 0]) > 15
    assert not ((np.abs(places_m[:, 0]) < 7) & (places_m[:, 1] < 6.2)).any()


def changed(renderer, case, mount, truth, worker):
    """The pixels that the worker changes."""
    with_, without = (
        SimCamera(mount, sensor_spec(case, mount.role), renderer, 1)
        .picture(replace(truth, workers=(one,)))
        .astype(int)
        for one in (worker, AWAY)
    )
    return np.argwhere(np.abs(with_ - without).max(axis=2) > 12)[:, ::-1]


def test_the_renderer_shows_a_worker_where_coverage_says_that_a_camera_would():
    case = scenario(ONE, "weather.light=day")
    scene, mount = scene_with_masts(case), guard_spec(case).cameras[0]
    feet_m = np.array([(0, 8, 0), (8.5, -6, 0), (-7.6, -2, 0), (3, -3, 5.182)], float)
    assert sees(mount, feet_m, obstacles_of(case, true_yard(case))).tolist() == [
        True,
        True,
        False,
        True,
    ]
    with Renderer(scene, "mesa") as renderer:
        for at_m, shown in zip(feet_m, (True, True, False, True), strict=True):
            worker = Worker(pose=Pose(tuple(at_m)))
            pixels = changed(renderer, case, mount, hovering(scene, 4), worker)
            chest_px = mount.to_pixels(at_m[None] + (0, 0, 1.1))[0]
            near = int((np.abs(pixels - chest_px).max(axis=1) < 25).sum())
            assert (near > 60, near < 5) == (shown, not shown), (at_m, near)


def test_a_worker_on_the_roof_shows_in_the_spreaders_camera():
    case = scenario(ONE)
    scene = scene_with_masts(case)
    worker = Worker(pose=Pose((0.8, 5.2, scene.yard.top_m)))
    with Renderer(scene, "mesa") as renderer:
        pixels = changed(renderer, case, spreader_cameras(case)[0], hovering(scene, 4), worker)
    assert len(pixels) > 2000
