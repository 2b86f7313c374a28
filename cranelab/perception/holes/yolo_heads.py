"""From the two YOLO heads' raw numbers to boxes. Training and inference share this layout.

A head is (anchors × 5) × rows × columns. The five numbers are x, y, width, height and objectness.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.special import expit, logit

from cranelab.core.boxes import shared_px2
from cranelab.core.signals import Box, Detection
from cranelab.core.units import Floats

STRIDES_PX = (16, 32)
ANCHORS = (slice(0, 3), slice(3, 5))  # of the five, smallest first, that each head has
OFFSET_SPAN = 2.0  # in cells: a plain sigmoid could reach its own cell's edge only at infinity
MAX_DETECTIONS = 100
_MAX_CANDIDATES = 1000
_SAME_IOU = 0.15  # holes never overlap, and their boxes are too small to agree closely
_MERGE_IOU = 0.4


def decode(heads: Sequence[Floats], anchors_px: Floats, min_score: float) -> tuple[Floats, Floats]:
    """Boxes (n × 4, as COCO's) and their scores."""
    boxes, scores = [], []
    for head, stride_px, own in zip(heads, STRIDES_PX, ANCHORS, strict=True):
        raw = head.reshape(-1, 5, *head.shape[-2:])
        anchor, row, column = np.nonzero(raw[:, 4] >= logit(min_score))
        hits = raw[anchor, :, row, column]
        centres_px = (
            OFFSET_SPAN * (expit(hits[:, :2]) - 0.5) + 0.5 + np.column_stack((column, row))
        ) * stride_px
        sizes_px = anchors_px[own][anchor] * np.exp(np.minimum(hits[:, 2:4], 4))
        boxes.append(np.hstack((centres_px - sizes_px / 2, sizes_px)))
        scores.append(expit(hits[:, 4]))
    return np.vstack(boxes), np.concatenate(scores)


def suppress(boxes: Floats, scores: Floats) -> list[Detection]:
    """Non-maximum suppression, best first. A box kept is the mean of those that agree with it."""
    kept = cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0.0, _SAME_IOU, top_k=_MAX_CANDIDATES)
    areas_px2, detections = boxes[:, 2:].prod(axis=1), []
    for best in list(kept)[:MAX_DETECTIONS]:
        common_px2 = shared_px2(boxes[best], boxes)
        weights = scores * (common_px2 > _MERGE_IOU * (areas_px2 + areas_px2[best] - common_px2))
        detections.append(
            Detection(
                box=Box(*(weights @ boxes / weights.sum()).tolist()), score=float(scores[best])
            )
        )
    return detections
