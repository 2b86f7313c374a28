import math
from dataclasses import replace

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from cranelab.control.estimation.data_association import associate
from cranelab.core.containers import SIZES
from tests.control.bench import JOB, hole, moved, seen_from


def views(size, gaps_m, target, spreader):
    """Every hole of a block of nine boxes that lies within 2.5 m of each watched twistlock."""
    pitch_m = [2 * half + gap for half, gap in zip(size.half_extent_m, gaps_m, strict=True)]
    holes_m = [
        seen_from(spreader, moved((x_m + row * pitch_m[0], y_m + bay * pitch_m[1]), target))
        for row in (-1, 0, 1)
        for bay in (-1, 0, 1)
        for x_m, y_m in size.top_holes_m
    ]
    return [
        [hole(hole_m) for hole_m in holes_m if math.dist(hole_m, twistlock_m) < 2.5]
        for twistlock_m in twistlocks_m(size)
    ]


def twistlocks_m(size):
    return size.corner_hole_m((1, 1)), size.corner_hole_m((-1, -1))


@seed(2)
@settings(max_examples=400, deadline=None, database=None)
@given(
    size=st.sampled_from(list(SIZES.values())),
    gaps_m=st.tuples(st.floats(0.3, 0.8), st.floats(0.3, 0.8)),
    target=st.tuples(st.floats(-1, 1), st.floats(-1, 1), st.floats(-0.08, 0.08)),
    random=st.randoms(use_true_random=True),
    missed_share=st.sampled_from([0, 0.2, 0.5]),
)
def test_whatever_holes_are_missed_a_neighbours_is_never_taken(
    size, gaps_m, target, random, missed_share
):
    seen = [
        [one for one in view if random.random() >= missed_share]
        for view in views(size, gaps_m, target, (0, 0, 0))
    ]
    error = associate(replace(JOB, container=size), twistlocks_m(size), seen, (0, 0, 0))
    if error is not None or not missed_share:
        assert error == pytest.approx([-value for value in target], abs=1e-6)


def test_the_target_is_found_when_a_neighbours_hole_is_right_under_the_twistlock():
    size = JOB.container
    seen = views(size, (0.4, 0.4), (-0.578, 0, 0), (0, 0, 0))
    assert min(math.dist(one.position_m, twistlocks_m(size)[0]) for one in seen[0]) < 0.001
    assert associate(JOB, twistlocks_m(size), seen, (0, 0, 0)) == pytest.approx((0.578, 0, 0))


def test_an_inner_hole_and_the_next_bays_do_not_pass_for_a_45ft_box():
    size = SIZES["45ft"]
    # With this gap the two are exactly a box's length apart.
    seen = views(size, (0.4, 0.559), (0, 0.762, 0), (0, 0, 0))
    error = associate(replace(JOB, container=size), twistlocks_m(size), seen, (0, 0, 0))
    assert error == pytest.approx((0, -0.762, 0))


def test_the_drives_position_and_turn_are_allowed_for():
    drive, size = (3.0, 1.0, 0.05), JOB.container
    seen = views(size, (0.4, 0.4), (3.2, 0.9, 0.02), drive)
    error = associate(replace(JOB, slot_m=(3.0, 1.0)), twistlocks_m(size), seen, drive)
    assert error == pytest.approx((-0.2, 0.1, 0.03))
