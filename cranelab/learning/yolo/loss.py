"""What each head should have said of a batch, and how far off it was."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cranelab.core.units import Floats
from cranelab.learning.yolo.anchors import size_iou
from cranelab.perception.yolo_heads import ANCHORS, STRIDES_PX

_ALSO_IOU = 0.45  # an anchor this like a box answers for it too, beside the best one
_BORDER = 0.2  # of a cell: a centre this near the next cell leaves that one unjudged
_BOX_WEIGHT = 3.0


def targets(labels: Sequence[Floats], anchors_px: Floats, side_px: int) -> list[Floats]:
    """For each head, batch × anchors × rows × columns × (x, y, width, height, hole, judged).

    An image's labels are rows of centre x, centre y, width, height, and 1 if it is to be ignored.
    """
    heads = []
    for stride_px, own in zip(STRIDES_PX, ANCHORS, strict=True):
        cells = side_px // stride_px
        wanted = np.zeros((len(labels), own.stop - own.start, cells, cells, 6), np.float32)
        wanted[..., 5] = 1
        for image, rows in zip(wanted, labels, strict=True):
            for x, y, width, height, ignored in rows / (
                stride_px,
                stride_px,
                stride_px,
                stride_px,
                1,
            ):
                reach = (
                    (width / 2, height / 2)
                    if ignored
                    else (_BORDER + 0.1 * width, _BORDER + 0.1 * height)
                )
                left, top = max(int(x - reach[0]), 0), max(int(y - reach[1]), 0)
                image[
                    :, top : max(int(y + reach[1]) + 1, 0), left : max(int(x + reach[0]) + 1, 0), 5
                ] = 0
            holes = rows[rows[:, 4] == 0]
            likeness = size_iou(holes[:, 2:4], anchors_px)
            answers = (likeness > _ALSO_IOU) | (likeness == likeness.max(axis=1, keepdims=True))
            for hole, anchor in zip(*np.nonzero(answers[:, own]), strict=True):
                (column, row), offsets = divmod(holes[hole, :2] / stride_px, 1)
                sizes = np.log(holes[hole, 2:4] / anchors_px[own][anchor])
                image[anchor, int(row), int(column)] = (*offsets, *sizes, 1, 1)
        heads.append(wanted)
    return heads


def loss(heads: Sequence[Tensor], wanted: Sequence[Tensor], anchors_px: Tensor) -> Tensor:
    """For each image. A centre's error counts in its box's own sizes, as IoU does."""
    total = torch.zeros((), device=anchors_px.device)
    for head, target, stride_px, own in zip(heads, wanted, STRIDES_PX, ANCHORS, strict=True):
        raw = head.unflatten(1, (-1, 5)).movedim(2, -1)
        total = total + functional.binary_cross_entropy_with_logits(
            raw[..., 4], target[..., 4], target[..., 5], reduction="sum"
        )
        places = target[..., 4].nonzero(as_tuple=True)
        said, true = raw[places], target[places]
        sizes_px = anchors_px[own][places[1]] * true[:, 2:4].exp()
        centres = (said[:, :2].sigmoid() - true[:, :2]) * stride_px / sizes_px
        total = total + _BOX_WEIGHT * (
            centres.abs().sum() + 0.5 * (said[:, 2:4] - true[:, 2:4]).abs().sum()
        )
    return total / len(heads[0])
