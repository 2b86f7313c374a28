import numpy as np
import pytest

from cranelab.core.camera import looking_at
from cranelab.core.errors import InputError
from cranelab.hil.calibration.ground import fit_ground
from tests.hil.calibration import drawn

PIXELS, POINTS_M = drawn.marks()
TURN = looking_at(drawn.AIM_M, drawn.POLE_M)
RAISED_M = POINTS_M + np.outer(np.arange(9) % 2, (0, 0, 2.0))
RAISED_PX = drawn.project(RAISED_M, TURN.T, -TURN.T @ drawn.POLE_M)
LINE_M = drawn.AIM_M + np.outer(np.arange(-3, 4), (1, 0.5, 0))
LINE_PX = drawn.project(LINE_M, TURN.T, -TURN.T @ drawn.POLE_M)


@pytest.mark.parametrize(
    ("pixels", "points_m", "within_m"),
    [(PIXELS, POINTS_M, 0.1), (RAISED_PX, RAISED_M, 1e-3)],
    ids=["flat and noisy", "raised and exact"],
)
def test_marked_points_give_back_the_pole(pixels, points_m, within_m):
    fit = fit_ground("zone-a", drawn.LENS, pixels, points_m)
    assert fit.camera.position_m == pytest.approx(drawn.POLE_M, abs=within_m)
    assert np.array(fit.camera.rotation) == pytest.approx(TURN, abs=within_m / 10)
    assert fit.misses_m.max() < within_m


REFUSED = {
    "5 different points": (PIXELS[:5], POINTS_M[:5]),
    "along one line": (LINE_PX, LINE_M),
    "one line; add two": (np.vstack((LINE_PX, PIXELS[2])), np.vstack((LINE_M, POINTS_M[2]))),
    "under the ground": (PIXELS, POINTS_M[:, (1, 0, 2)]),
    "mirror image": (RAISED_PX, RAISED_M * (1, -1, 1)),
    r"row 3 \(x_m 102.*x_m 10[01]\.": (PIXELS, POINTS_M + np.outer(np.arange(9) == 2, (1, 0, 0))),
    "several points": (PIXELS[[1, 0, 2, 3, 4, 5, 6, 8, 7]], POINTS_M),
    "are they metres": (PIXELS, POINTS_M * 1000),
    "640×480": (PIXELS * 3, POINTS_M),
    "spread them": drawn.marks(spread_m=0.15),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_points_that_cannot_fix_the_camera_are_refused(cause):
    with pytest.raises(InputError, match=cause):
        fit_ground("zone-a", drawn.LENS, *REFUSED[cause])
