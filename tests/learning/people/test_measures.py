from pathlib import Path

import pytest

from cranelab.core.signals import Box, Detection
from cranelab.learning.evaluation import figures_of, match_image
from cranelab.learning.labels import Label, LabelledImage

PERSON = Label(Box(100, 50, 41, 100))
CROWD = Label(Box(0, 0, 300, 300), ignore=True)


def figures(*cases):
    trials = [
        match_image(
            "people",
            LabelledImage(Path(), tuple(labels)),
            [Detection(box=Box(*box), score=score) for *box, score in found],
        )
        for labels, found in cases
    ]
    return figures_of("people", trials, 0.5).as_json()


def test_a_boxs_width_does_not_count():
    striding, thin = Label(Box(70, 50, 101, 100)), (110, 50, 21, 100, 1)
    assert figures(([striding], [thin]))["mean_iou"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("box", "centred_ap"),
    [
        ((103, 53.9, 41, 100), 1),
        ((103, 54.1, 41, 100), 0),  # over 5 px off
        ((100, 56.5, 41, 87), 1),  # covers 0.87² of the label
        ((100, 57, 41, 86), 0),
    ],
)
def test_the_papers_curve_needs_5_px_and_75_percent(box, centred_ap):
    scored = figures(([PERSON], [(*box, 1)]))
    assert (scored["ap50"], scored["centred_ap"]) == (1, centred_ap)


def test_a_second_box_on_one_person_is_false_on_the_papers_curve():
    twice = ([PERSON], [(*PERSON.box, 0.9), (*PERSON.box, 0.8)])
    scored = figures(twice, ([PERSON], [(*PERSON.box, 0.7)]), ([CROWD], [(*PERSON.box, 1)]))
    assert scored["centred_ap"] == pytest.approx((51 + 50 * 2 / 3) / 101)


def test_the_papers_measure_counts_images():
    hit, weak, elsewhere = (*PERSON.box, 1), (*PERSON.box, 0.4), (400, 0, 41, 100, 1)
    scored = figures(
        ([PERSON, Label(Box(200, 50, 41, 100))], [hit]),
        ([PERSON], [weak]),
        ([PERSON], [elsewhere]),
        ([], [hit, elsewhere]),
        *[([], [weak])] * 3,
        ([CROWD], [elsewhere]),
    )
    assert (scored["images_with_people"], scored["images_found_share"]) == (3, 1 / 3)
    assert (scored["images_without_people"], scored["images_false_share"]) == (4, 1 / 4)
    assert (scored["people"], "holes" in scored) == (4, False)
