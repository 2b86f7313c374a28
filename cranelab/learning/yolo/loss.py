"""Each head's training targets for a batch, and the loss."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cranelab.core.units import Floats
from cranelab.learning.yolo.anchors import size_iou
from cranelab.perception.holes.yolo_heads import ANCHORS, OFFSET_SPAN, STRIDES_PX

_ALSO_IOU = 0.4  # an anchor this like a box answers for it too, beside the best one
_REACH = 0.85  # so does every cell whose middle is within this many cells of its centre
_BOX_WEIGHT = 2.0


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
            for x, y, width, height, _ in rows[rows[:, 4] > 0] / stride_px:
                image[
                    :, _near(y, height / 2 + _REACH, cells), _near(x, width / 2 + _REACH, cells), 5
                ] = 0
            holes = rows[rows[:, 4] == 0]
            likeness = size_iou(holes[:, 2:4], anchors_px)
            answers = (likeness > _ALSO_IOU) | (likeness == likeness.max(axis=1, keepdims=True))
            for hole, anchor in zip(*np.nonzero(answers[:, own]), strict=True):
                x, y = holes[hole, :2] / stride_px
                sizes = np.log(holes[hole, 2:4] / anchors_px[own][anchor])
                for row in range(cells)[_near(y, _REACH, cells)]:
                    for column in range(cells)[_near(x, _REACH, cells)]:
                        image[anchor, row, column] = (x - column, y - row, *sizes, 1, 1)
        heads.append(wanted)
    return heads


def _near(centre: float, reach: float, cells: int) -> slice:
    """The cells whose middles are within reach."""
    first, last = math.ceil(centre - reach - 0.5), math.floor(centre + reach - 0.5)
    return slice(max(first, 0), min(max(last + 1, 0), cells))


def loss(heads: Sequence[Tensor], wanted: Sequence[Tensor], anchors_px: Tensor) -> Tensor:
    """For each image. A centre's error counts in its box's own sizes, as IoU does."""
    total = torch.zeros((), device=anchors_px.device)
    for head, target, stride_px, own in zip(heads, wanted, STRIDES_PX, ANCHORS, strict=True):
        raw = head.unflatten(1, (-1, 5)).movedim(2, -1)
        total = total + functional.binary_cross_entropy_with_logits(
            raw[..., 4], target[..., 4], target[..., 5], reduction="sum"
        )
        places = target[..., 4].nonzero(as_tuple=True)
        predicted, true = raw[places], target[places]
        sizes_px = anchors_px[own][places[1]] * true[:, 2:4].exp()
        offsets = OFFSET_SPAN * (predicted[:, :2].sigmoid() - 0.5) + 0.5
        centres = (offsets - true[:, :2]) * stride_px / sizes_px
        total = total + _BOX_WEIGHT * (
            centres.abs().sum() + 0.5 * (predicted[:, 2:4] - true[:, 2:4]).abs().sum()
        )
    return total / len(heads[0])


def mistakes(heads: Sequence[Tensor], wanted: Sequence[Tensor]) -> Floats:
    """For each image: its worst objectness error, on a false hit or on its best hit, and where.

    Rows are that share, and x and y from the image's middle in pixels.
    """
    false, true, places_px = [], [], []
    for head, target, stride_px in zip(heads, wanted, STRIDES_PX, strict=True):
        predicted, holes = head.detach()[:, 4::5].sigmoid(), target[..., 4].amax(1, keepdim=True)
        # Beside a hole, a second hit on it is no mistake.
        apart = 1 - functional.max_pool2d(holes, 3, 1, 1)
        false.append((predicted * target[..., 5] * apart).amax(1).flatten(1))
        true.append(torch.where(target[..., 4] > 0, predicted, -1).amax(1).flatten(1))
        cells = head.shape[-1]
        places_px.append(
            (np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5 - cells / 2) * stride_px
        )
    best_hit = torch.cat(true, 1).max(1)
    worst_false = torch.cat(false, 1).max(1)
    missed = torch.where(best_hit.values < 0, 0, 1 - best_hit.values)
    cell = torch.where(missed > worst_false.values, best_hit.indices, worst_false.indices)
    shares = torch.maximum(missed, worst_false.values)
    return np.column_stack((shares.cpu().numpy(), np.vstack(places_px)[cell.cpu().numpy()]))
