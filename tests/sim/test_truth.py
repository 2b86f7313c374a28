import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cranelab.core.pose import Pose


def test_poses_turn_points_as_scipy_does():
    turn = Rotation.from_euler("ZYX", (0.7, -0.2, 0.4))
    pose, point_m = Pose((1.0, 2.0, 3.0), tuple(turn.as_quat())), (0.3, -5.0, 1.1)
    expected_m = turn.apply(point_m) + pose.position_m
    assert pose.point_m(*point_m) == pytest.approx(expected_m)
    assert pose.to_world(np.array([point_m]))[0] == pytest.approx(expected_m)
    assert pose.heading_rad == pytest.approx(0.7)


def test_poses_interpolate():
    between = Pose.level((0, 0, 0), 0.0).toward(Pose.level((4, 0, 8), 0.02), 0.25)
    assert (*between.position_m, between.heading_rad) == pytest.approx((1, 0, 2, 0.005), rel=1e-4)
