import numpy as np
import pytest

from cranelab.core.camera import Lens
from cranelab.core.coverage import coverage, is_open, sees
from cranelab.core.sightlines import Obstacles, boxes_around
from cranelab.scenarios.cameras import Pole
from cranelab.scenarios.nominal_guard import camera_on

CAMERA = camera_on(Pole(at_m=(0, 0), height_m=7, aim_m=(0, 20)), "a", Lens.centred(1280, 720, 70))
SQUARE_M = np.array([(-3, 15), (3, 15), (3, 21), (-3, 21)], float)


def walls(*parts):
    return [Obstacles(np.eye(4), boxes_around(parts))]


def test_a_wall_hides_the_ground_as_far_as_similar_triangles_say():
    y_m = np.arange(13.5, 26, 0.01)
    feet_m = np.column_stack((0 * y_m, y_m, 0 * y_m))
    shown = sees(CAMERA, feet_m, walls(((0, 12, 1.5), (5, 1, 1.5))))
    # The knees, 0.5 m up, come into sight over the wall's far edge, 13 m out and 3 m up.
    assert y_m[shown.argmax()] == pytest.approx(13 * (7 - 0.5) / (7 - 3), abs=0.011)


def test_people_too_far_to_detect_or_out_of_the_frame_are_not_seen():
    feet_m = np.array([(0, 25, 0), (0, 40, 0), (0, 4, 0), (20, 20, 0), (0, -20, 0)], float)
    assert sees(CAMERA, feet_m, []).tolist() == [True, False, False, False, False]


@pytest.mark.parametrize(("gap_m", "fits"), [(0.6, False), (0.7, True)])
def test_a_narrow_gap_is_no_place_to_stand(gap_m, fits):
    stacks = walls(*(((sign * (1 + gap_m / 2), 0, 1), (1, 5, 1)) for sign in (-1, 1)))
    assert is_open(np.zeros((1, 3)), stacks)[0] == fits


def test_a_hidden_pocket_is_no_way_in_but_a_hidden_path_from_outside_is():
    assert coverage([CAMERA], [], [SQUARE_M]).way_in_m(SQUARE_M) is None
    low = coverage([CAMERA], walls(((0, 16, 0.6), (1, 0.3, 0.6))), [SQUARE_M])
    assert (low.ground & ~low.seen[0] & low.inside(SQUARE_M)).any()
    assert low.way_in_m(SQUARE_M) is None
    x_m, y_m = coverage([CAMERA], walls(((0, 16, 3), (1, 0.3, 3))), [SQUARE_M]).way_in_m(SQUARE_M)
    assert abs(x_m) < 2
    assert 16 < y_m < 21.2
