import math
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from cranelab.core.signals import Box, Detection
from cranelab.learning.labels import Label, LabelledImage
from cranelab.learning.scoring import score

# A coarse grid, so that overlaps, equal overlaps and equal scores are all common.
BOXES = st.builds(Box, *[st.integers(0, 3)] * 2, *[st.integers(3, 6)] * 2)
LABELS = st.lists(st.builds(Label, BOXES, st.sampled_from([False, False, True])), max_size=5)
FOUND = st.lists(st.builds(Detection, box=BOXES, score=st.integers(-2, 6)), max_size=7)
HOLE = Box(10, 10, 10, 10)


def image(*labels):
    return LabelledImage(Path("a.png"), labels)


def coco(boxes_by_image):
    entries = [
        {"image_id": index, "category_id": 1, "bbox": list(box), "area": box[2] * box[3], **more}
        for index, boxes in enumerate(boxes_by_image)
        for box, more in boxes
    ]
    data = COCO()
    data.dataset = {
        "images": [{"id": index} for index in range(len(boxes_by_image))],
        "categories": [{"id": 1}],
        "annotations": [entry | {"id": id_} for id_, entry in enumerate(entries, 1)],
    }
    data.createIndex()
    return data


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    st.lists(st.tuples(LABELS, FOUND), min_size=1, max_size=4), st.sampled_from([0.3, 0.5, 0.75])
)
def test_ap_agrees_with_pycocotools(cases, iou):
    labels, found = zip(*cases, strict=True)
    peer = COCOeval(
        coco([[(each.box, {"iscrowd": int(each.ignore)}) for each in its] for its in labels]),
        coco([[(each.box, {"score": each.score}) for each in its] for its in found]),
        "bbox",
    )
    peer.params.iouThrs, peer.params.maxDets = [iou], [100]
    peer.params.areaRng, peer.params.areaRngLbl = [[0, 1e10]], ["all"]
    peer.evaluate()
    peer.accumulate()
    expected = peer.eval["precision"].mean()  # -1 where there is nothing to find
    ours = score([image(*its) for its in labels], found, iou=iou, threshold=0).ap
    assert ours == pytest.approx(math.nan if expected < 0 else expected, abs=1e-9, nan_ok=True)


def test_counts_are_taken_at_the_threshold():
    images = [
        image(Label(HOLE, centre_px=(16, 18)), Label(Box(50, 50, 40, 40), ignore=True)),
        image(Label(HOLE)),
        image(),
        image(),
    ]
    found = [
        [Detection(box=Box(11, 10, 10, 10), score=0.9), Detection(box=Box(60, 60, 5, 5), score=1)],
        [Detection(box=HOLE, score=0.4)],
        [Detection(box=HOLE, score=0.5), Detection(box=HOLE, score=0.6)],
        [Detection(box=HOLE, score=0.2)],
    ]
    scores = score(images, found, threshold=0.5)
    assert (scores.found, scores.labels, scores.false_hits) == (1, 2, 2)
    assert (scores.precision, scores.recall, scores.clean_share) == (1 / 3, 0.5, 0.5)
    assert (scores.mean_iou, scores.centre_error_px) == pytest.approx((9 / 11, 3))


def test_the_best_threshold_lies_between_the_last_hit_and_the_first_false_one():
    found = [[Detection(box=HOLE, score=each)] for each in (0.9, 0.6, 0.2)]
    images = [image(Label(HOLE)), image(Label(HOLE)), image()]
    assert score(images, found, threshold=0.95).best_threshold == pytest.approx(0.4)


def test_only_the_best_hundred_detections_of_an_image_count():
    found = [Detection(box=HOLE, score=0)] + [Detection(box=Box(0, 0, 1, 1), score=1)] * 100
    assert score([image(Label(HOLE))], [found], threshold=0).found == 0
