import numpy as np
import pytest

from cranelab.learning.yolo.anchors import find_anchors, size_iou


def test_iou_of_centred_boxes():
    iou = size_iou(np.array([(10.0, 20.0)]), np.array([(10, 20), (20, 10), (5, 10)]))
    assert iou[0] == pytest.approx((1, 1 / 3, 1 / 4))


def test_five_clusters_are_found_even_when_the_small_ones_are_close_in_pixels():
    # A Euclidean distance would merge the first two, and split the last.
    centres = np.array([(4, 8), (9, 5), (16, 30), (50, 30), (150, 200)], float)
    rng = np.random.default_rng(1)
    sizes = centres.repeat(200, axis=0) * rng.lognormal(0, 0.08, (1000, 2))
    assert find_anchors(sizes, rng) == pytest.approx(centres, rel=0.03)
