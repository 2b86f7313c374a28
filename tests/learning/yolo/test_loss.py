import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

from cranelab.learning.yolo.loss import loss, mistakes, targets
from cranelab.perception.holes.yolo_heads import OFFSET_SPAN, decode, suppress

ANCHORS_PX = np.array([(10, 15), (16, 27), (36, 17), (26, 41), (54, 50)], float)


def perfect(wanted):
    """The raw numbers that would say exactly what is wanted."""
    offsets = logit((wanted[..., :2] - 0.5) / OFFSET_SPAN + 0.5)
    raw = np.concatenate((offsets, wanted[..., 2:4], 40 * wanted[..., 4:5] - 20), axis=-1)
    return np.moveaxis(raw, -1, 2).reshape(1, -1, *wanted.shape[2:4])


def cost(heads, wanted):
    return float(
        loss([*map(torch.tensor, heads)], [*map(torch.tensor, wanted)], torch.tensor(ANCHORS_PX))
    )


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.floats(0, 127.9), st.floats(0, 127.9), st.floats(5, 80), st.floats(5, 80))
def test_what_costs_nothing_decodes_to_the_labelled_box(x, y, width, height):
    wanted = targets([np.array([(x, y, width, height, 0)])], ANCHORS_PX, 128)
    heads = [perfect(head) for head in wanted]
    assert cost(heads, wanted) < 1e-3
    (found,) = suppress(*decode([head[0] for head in heads], ANCHORS_PX, 0.5))
    assert found.box == pytest.approx((x - width / 2, y - height / 2, width, height), abs=0.01)


def test_a_hit_costs_on_background_and_not_on_an_ignored_hole():
    hole, nothing = np.array([(60.0, 60, 12, 20, 0)]), np.zeros((0, 5))
    heads = [perfect(head) for head in targets([hole], ANCHORS_PX, 128)]
    assert cost(heads, targets([nothing], ANCHORS_PX, 128)) > 10
    assert cost(heads, targets([hole + (0, 0, 0, 0, 1)], ANCHORS_PX, 128)) < 1e-3


@pytest.mark.parametrize(
    ("seen", "true", "wrong"), [(1, 1, 0), (1, 0, 1), (0, 1, 1), (0, 0, 0)], ids=str
)
def test_a_false_hit_and_a_miss_are_mistakes_where_they_happen(seen, true, wrong):
    hole = np.array([(104.0, 24, 12, 20, 0)])
    heads = [torch.tensor(perfect(head)) for head in targets([hole[:seen]], ANCHORS_PX, 128)]
    wanted = [*map(torch.tensor, targets([hole[:true]], ANCHORS_PX, 128))]
    ((share, *place_px),) = mistakes(heads, wanted)
    assert share == pytest.approx(wrong, abs=1e-3)
    assert not wrong or place_px == pytest.approx((104 - 64, 24 - 64), abs=16)
