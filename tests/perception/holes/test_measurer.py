import numpy as np
import pytest

from cranelab.perception.frames import as_grey
from cranelab.perception.holes.lbp_detector import LbpDetector
from cranelab.perception.holes.lbp_model import LbpModel
from cranelab.perception.holes.measurer import RESCAN_FRAMES, RimFitMeasurer
from cranelab.perception.holes.plane_projection import PlaneProjection
from cranelab.perception.registry import DETECTORS
from cranelab.scenarios.nominal_crane import spreader_cameras
from cranelab.sim.realise.yard import true_scene
from tests.sim.yards import hovering, picture, scenario

DETECTOR = LbpDetector(LbpModel.load(DETECTORS["lbp"].shipped_model), -np.inf)
CORNER_M = np.array((2.259, 11.985)) / 2
NEXT_ROW_M = 2 * 0.089 + 0.4


class Watched:
    def __init__(self):
        self.boxes = []

    def detect(self, image, region):
        self.boxes.append(region.box)
        return DETECTOR.detect(image, region)

    def scanned_whole_frame(self):
        boxes, self.boxes = self.boxes, []
        return (0, 0, 640, 480) in boxes


def view(height_m, off_m=(0.0, 0.0), *overrides, seed=1):
    case = scenario(*overrides, seed=seed)
    image = picture(case, hovering(true_scene(case), height_m, off_m))
    return as_grey(image), PlaneProjection(spreader_cameras(case)[0], height_m, (0, 0))


@pytest.mark.parametrize(
    ("seed", "weather"),
    [(11, "light=day"), (12, "light=dusk"), (13, "light=night"), (14, "visibility_m=30")],
)
def test_from_1_m_the_hole_and_its_neighbour_are_placed_within_3_mm(seed, weather):
    off_m = (0.35, 0.1)  # the neighbour's is the nearer
    holes = RimFitMeasurer(DETECTOR, 1.0).measure(
        *view(1.0, off_m, f"weather.{weather}", seed=seed)
    )
    wanted_m = [CORNER_M - off_m, CORNER_M - off_m + (NEXT_ROW_M, 0)]
    assert np.array(sorted(hole.position_m for hole in holes)) == pytest.approx(
        np.array(wanted_m), abs=0.003
    )


def test_a_hole_one_tier_lower_is_not_reported():
    holes = RimFitMeasurer(DETECTOR, 1.0).measure(
        *view(1.5, (0.3, 0), "yard.neighbour_tiers=[1, 1]")
    )
    assert [hole.position_m for hole in holes] == [pytest.approx(CORNER_M - (0.3, 0), abs=0.005)]


def test_it_scans_the_whole_frame_first_then_regions_and_the_whole_again_when_a_hole_is_lost():
    watched = Watched()
    measurer = RimFitMeasurer(watched, 0.5)
    first = measurer.measure(*view(1.5))
    assert watched.scanned_whole_frame()

    assert len(measurer.measure(*view(1.5, (0.03, 0)))) == len(first) == 2
    # The paper's region: the last window, and a margin of `a` times its size on each side.
    window_px = first[0].box_px[3] * 24 / 15
    assert watched.boxes[0][2:] == pytest.approx((2 * window_px, 2 * window_px))
    assert not watched.scanned_whole_frame()

    assert len(measurer.measure(*view(1.5, (0.03, 0.35)))) == 2
    assert watched.scanned_whole_frame()


def test_it_rescans_now_and_then_for_holes_that_come_into_view():
    watched, still = Watched(), view(1.5)
    measurer, scans = RimFitMeasurer(watched, 1.0), []
    for _ in range(2 * RESCAN_FRAMES + 1):
        measurer.measure(*still)
        scans.append(watched.scanned_whole_frame())
    assert np.flatnonzero(scans).tolist() == [0, RESCAN_FRAMES, 2 * RESCAN_FRAMES]


def test_without_a_region_the_detector_finds_holes_of_any_size():
    for height_m in (0.35, 3.0):
        grey, plane = view(height_m)
        wanted_px = plane.to_pixels(CORNER_M[None])[0]
        boxes = [detection.box for detection in DETECTOR.detect(grey, None)]
        assert min(np.hypot(*(box.centre_px - wanted_px)) / box.height_px for box in boxes) < 0.15
