"""Training crops: cut around holes and at random, turned, scaled and made to look otherwise."""

import math
import string
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from cranelab.core.units import Floats, Pixels
from cranelab.learning.images import read_image
from cranelab.learning.labels import LabelledImage
from cranelab.perception.yolo_detector import LONGEST_PX, MAX_SIDE_PX, SECOND_SHRINK, shrunk

SIDE_PX = 128
CROPS_PER_IMAGE = 5  # decoding an image costs as much as that many crops
_LENGTHS_PX = (10.0, 1.15 * LONGEST_PX)
_LEAST_WIDTH_PX = 4.5
_BACKGROUND_SHARE = 0.07

Crop = tuple[Pixels, Floats]  # and rows of centre x, centre y, width, height, ignored


def batch(
    images: Sequence[LabelledImage],
    backgrounds: Sequence[Path],
    size: int,
    rng: np.random.Generator,
) -> tuple[Pixels, list[Floats]]:
    crops: list[Crop] = []
    clutter = read_image(backgrounds[int(rng.integers(len(backgrounds)))]) if backgrounds else None
    while len(crops) < size:
        image, labels = _load(images[int(rng.integers(len(images)))])
        for _ in range(CROPS_PER_IMAGE):
            bare = clutter is not None and rng.random() < _BACKGROUND_SHARE
            pixels, rows = (
                _cut(clutter, np.zeros((0, 5)), rng)
                if bare and clutter is not None
                else _cut(image, labels, rng)
            )
            _add_clutter(pixels, rows, clutter, rng)
            crops.append((_restyle(pixels, rng), rows))
    return np.array([pixels for pixels, _ in crops[:size]]), [rows for _, rows in crops[:size]]


def _load(labelled: LabelledImage) -> Crop:
    whole = read_image(labelled.path)
    image = shrunk(whole, max(whole.shape[:2]) / MAX_SIDE_PX)
    rows = np.array([(*label.box, label.ignore) for label in labelled.labels], float).reshape(-1, 5)
    rows[:, :2] += rows[:, 2:4] / 2
    rows[:, :4] *= image.shape[1] / whole.shape[1]
    return image, rows


def _cut(image: Pixels, labels: Floats, rng: np.random.Generator) -> Crop:
    holes, scale = labels[labels[:, 4] == 0], math.exp(rng.uniform(-0.55, 0.35))
    centre_px = rng.random(2) * image.shape[1::-1]
    if len(holes):
        hole = holes[rng.integers(len(holes))]
        scale /= 1 if hole[2:4].max() < LONGEST_PX * rng.uniform(0.6, 1.2) else SECOND_SHRINK
    if len(holes) and rng.random() < 0.62:
        scale = float(np.clip(scale, *np.divide(_LENGTHS_PX, hole[2:4].max()) * (1.1, 0.9)))
        centre_px = (
            hole[:2] + rng.uniform(-0.5, 0.5, 2) * (SIDE_PX - 0.6 * scale * hole[2:4]) / scale
        )
    # Mirrored only. A turn would loosen the boxes, and upside down an end aperture is a top one.
    linear = scale * np.diag((rng.choice((-1, 1)), 1) * np.exp(rng.normal(0, 0.06, 2)))
    shift_px = SIDE_PX / 2 - linear @ centre_px
    # OpenCV counts from pixels' centres, and boxes from their corners.
    matrix = np.column_stack((linear, shift_px + linear @ (0.5, 0.5) - 0.5))
    pixels = cv2.warpAffine(image, matrix, (SIDE_PX, SIDE_PX), borderValue=(114,) * 3)
    centres_px, sizes_px = labels[:, :2] @ linear.T + shift_px, labels[:, 2:4] @ np.abs(linear).T
    shown_px = np.minimum(centres_px + sizes_px / 2, SIDE_PX) - np.maximum(
        centres_px - sizes_px / 2, 0
    )
    shown = np.maximum(shown_px, 0).prod(axis=1) / np.maximum(sizes_px.prod(axis=1), 1e-6)
    illegible = (sizes_px.max(axis=1) < 0.9 * _LENGTHS_PX[0]) | (
        sizes_px.min(axis=1) < _LEAST_WIDTH_PX
    )
    ignored = (
        (labels[:, 4] > 0) | (shown < 0.7) | illegible | (sizes_px.max(axis=1) > _LENGTHS_PX[1])
    )
    return np.asarray(pixels), np.column_stack((centres_px, sizes_px, ignored))[shown > 0]


def _add_clutter(
    pixels: Pixels, rows: Floats, photo: Pixels | None, rng: np.random.Generator
) -> None:
    """Real yards are full of lettering, fittings and machinery that the rendered one lacks."""
    for _ in range(rng.poisson(0.5)):
        size_px = rng.integers(10, 60, 2)
        left, top = corner_px = rng.integers(0, SIDE_PX - size_px)
        apart_px = np.abs(corner_px + size_px / 2 - rows[:, :2]) - size_px / 2
        if (apart_px < 0.9 * rows[:, 2:4].max(axis=1, keepdims=True)).all(axis=1).any():
            continue
        patch, kind = pixels[top : top + size_px[1], left : left + size_px[0]], rng.random()
        colour = (rng.random() ** 2 * 255 * rng.uniform(0.7, 1, 3)).tolist()
        if kind < 0.45 and photo is not None and (np.array(photo.shape[1::-1]) > size_px).all():
            x, y = rng.integers(0, photo.shape[1::-1] - size_px)
            patch[:] = photo[y : y + size_px[1], x : x + size_px[0]]
        elif kind < 0.75:
            text = "".join(rng.choice(list(string.ascii_uppercase + string.digits * 2), 4))
            place = (0, int(size_px[1]) - 1)
            cv2.putText(
                patch,
                text,
                place,
                cv2.FONT_HERSHEY_DUPLEX,
                rng.uniform(0.4, 1.6),
                colour,
                1,
                cv2.LINE_AA,
            )
        else:
            for start, end in (rng.random((3, 2, 2)) * size_px).astype(int).tolist():
                draw = cv2.rectangle if rng.random() < 0.5 else cv2.line
                draw(patch, start, end, colour, int(rng.integers(1, 6)), cv2.LINE_AA)


def _restyle(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Real cameras sharpen, and have their own curves and colours."""
    if rng.random() < 0.5:
        soft = cv2.GaussianBlur(pixels, (5, 5), rng.uniform(0.6, 1.3))
        amount = rng.uniform(-0.8, 1.5)
        pixels = np.asarray(cv2.addWeighted(pixels, 1 + amount, soft, -amount, 0))
    if rng.random() < 0.5:
        greying = rng.uniform(-0.2, 1)
        mixing = (1 - greying) * np.eye(3)[
            rng.permutation(3) if rng.random() < 0.3 else slice(None)
        ] + greying / 3
        pixels = np.asarray(cv2.transform(pixels, mixing))
    levels = np.linspace(0, 1, 256)[:, None] ** math.exp(rng.normal(0, 0.2))
    curve = (levels - 0.4) * math.exp(rng.normal(0.05, 0.15)) * rng.normal(1, 0.04, 3) + rng.normal(
        0.44, 0.04
    )
    return np.asarray(cv2.LUT(pixels, np.clip(255 * curve, 0, 255).astype(np.uint8)[None]))
