"""Training crops: cut around holes and at random, turned, scaled and made to look otherwise."""

import math
import string
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cranelab.core.units import Floats, Pixels
from cranelab.learning.images import read_image
from cranelab.learning.labels import LabelledImage
from cranelab.perception.holes.yolo_detector import LONGEST_PX, shrunk

SIDE_PX = 128
CROPS_PER_IMAGE = 5  # decoding an image costs as much as that many crops
_LENGTHS_PX = (10.0, 1.25 * LONGEST_PX)
_MIN_WIDTH_PX = 4.5
_BACKGROUND_SHARE = 0.08
_HARD_IMAGE_SHARE, _HARD_CROPS_PER_IMAGE = 0.65, 2
_HALVING_SHARES = (0.5, 0.3, 0.15, 0.05)  # of the crops that are cut at random

Crop = tuple[Pixels, Floats]  # and rows of centre x, centre y, width, height, ignored


@dataclass(frozen=True, slots=True)
class Batch:
    pixels: Pixels
    labels: list[Floats]
    # Where each was cut: its image's index, centre x, centre y and scale, negative if mirrored.
    # NaN for one that is not to be repeated.
    spots: Floats

    def spots_at(self, from_middle_px: Floats) -> Floats:
        """Each spot, moved to a place in its crop."""
        spots, scales = self.spots.copy(), self.spots[:, 3]
        spots[:, 1:3] += from_middle_px / np.column_stack((scales, np.abs(scales)))
        return spots


def batch(
    images: Sequence[LabelledImage],
    backgrounds: Sequence[Path],
    size: int,
    rng: np.random.Generator,
    hard_spots: Floats,
) -> Batch:
    """About a quarter are cut near `hard_spots`, where the network has lately been wrong."""
    crops: list[tuple[Pixels, Floats, Floats]] = []
    photo = read_image(backgrounds[int(rng.integers(len(backgrounds)))]) if backgrounds else None
    while len(crops) < size:
        again = len(hard_spots) > 0 and rng.random() < _HARD_IMAGE_SHARE
        hard = hard_spots[rng.integers(len(hard_spots))] if again else None
        index = int(rng.integers(len(images)) if hard is None else hard[0])
        image, labels = _load(images[index])
        for number in range(CROPS_PER_IMAGE):
            source, its_labels, spot = image, labels, np.full(4, np.nan)
            if hard is not None and number < _HARD_CROPS_PER_IMAGE:
                scale = hard[3] * rng.choice((-1, 1)) * math.exp(rng.normal(0, 0.1))
                centre_px = hard[1:3] + rng.uniform(-0.3, 0.3, 2) * SIDE_PX / scale
            elif photo is not None and rng.random() < _BACKGROUND_SHARE:
                source, its_labels = photo, np.zeros((0, 5))
                centre_px, scale = _choose(photo, its_labels, rng)
            else:
                centre_px, scale = _choose(image, labels, rng)
                spot = np.array((index, *centre_px, scale))
            pixels, rows = _cut(source, its_labels, centre_px, scale, rng)
            _add_clutter(pixels, rows, photo, rng)
            crops.append((_restyle(_weather(pixels, photo, rng), rng), rows, spot))
    all_pixels, all_rows, spots = zip(*crops[:size], strict=True)
    return Batch(np.array(all_pixels), list(all_rows), np.array(spots))


def _load(labelled: LabelledImage) -> Crop:
    rows = np.array([(*label.box, label.ignore) for label in labelled.labels], float).reshape(-1, 5)
    rows[:, :2] += rows[:, 2:4] / 2
    return read_image(labelled.path), rows


def _choose(image: Pixels, labels: Floats, rng: np.random.Generator) -> tuple[Floats, float]:
    """A centre, and a scale near one at which the detector would see it."""
    holes, scale = labels[labels[:, 4] == 0], math.exp(rng.uniform(-0.45, 0.3))
    mirror = rng.choice((-1, 1))
    if len(holes) == 0 or rng.random() > 0.6:
        scale /= 2 ** rng.choice(len(_HALVING_SHARES), p=_HALVING_SHARES)
        margin = np.minimum(0.3 * SIDE_PX / scale / np.array(image.shape[1::-1]), 0.5)
        return rng.uniform(margin, 1 - margin) * image.shape[1::-1], mirror * scale
    hole = holes[rng.integers(len(holes))]
    length_px = hole[2:4].max()
    scale /= 2 ** max(math.ceil(math.log2(scale * length_px / (1.1 * LONGEST_PX))), 0)
    scale = max(scale, 1.1 * _LENGTHS_PX[0] / length_px)
    away_px = rng.uniform(-0.5, 0.5, 2) * (SIDE_PX / scale - 0.6 * hole[2:4])
    return hole[:2] + away_px, mirror * scale


def _cut(
    image: Pixels, labels: Floats, centre_px: Floats, scale: float, rng: np.random.Generator
) -> Crop:
    # Mirrored only. A turn would loosen the boxes, and upside down an end aperture is a top one.
    linear = np.diag((scale, abs(scale)) * np.exp(rng.normal(0, 0.06, 2)))
    shift_px = SIDE_PX / 2 - linear @ centre_px
    # Halved first, as the detector does, since warping alone would skip pixels.
    small = shrunk(image, 2 ** round(-math.log2(abs(scale))))
    from_small = linear * np.divide(image.shape[1::-1], small.shape[1::-1])
    # OpenCV counts from pixels' centres, and boxes from their corners.
    matrix = np.column_stack((from_small, shift_px + from_small @ (0.5, 0.5) - 0.5))
    pixels = cv2.warpAffine(small, matrix, (SIDE_PX, SIDE_PX), borderValue=(114,) * 3)
    centres_px, sizes_px = labels[:, :2] @ linear.T + shift_px, labels[:, 2:4] @ np.abs(linear).T
    shown_px = np.minimum(centres_px + sizes_px / 2, SIDE_PX) - np.maximum(
        centres_px - sizes_px / 2, 0
    )
    shown = np.maximum(shown_px, 0).prod(axis=1) / np.maximum(sizes_px.prod(axis=1), 1e-6)
    illegible = (sizes_px.max(axis=1) < 0.9 * _LENGTHS_PX[0]) | (
        sizes_px.min(axis=1) < _MIN_WIDTH_PX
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


def _weather(pixels: Pixels, photo: Pixels | None, rng: np.random.Generator) -> Pixels:
    """Real steel is streaked, dented and dappled: a photograph's shading stands in for that."""
    if photo is None or min(photo.shape[:2]) <= SIDE_PX or rng.random() > 0.3:
        return pixels
    x, y = rng.integers(0, np.subtract(photo.shape[1::-1], SIDE_PX))
    patch = photo[y : y + SIDE_PX, x : x + SIDE_PX]
    # As strong as the crop's own contrast allows, so that a hole in fog is not buried.
    share = rng.uniform(0.15, 0.6) * float(pixels[::4, ::4, 1].std()) / (float(patch.std()) + 10)
    return np.asarray(cv2.addWeighted(pixels, 1, patch, share, -share * float(patch.mean())))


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
    levels = np.linspace(0, 1, 256)[:, None] ** math.exp(rng.normal(-0.05, 0.27))
    curve = (levels - 0.4) * math.exp(rng.normal(0.05, 0.15)) * rng.normal(1, 0.04, 3) + rng.normal(
        0.44, 0.04
    )
    return np.asarray(cv2.LUT(pixels, np.clip(255 * curve, 0, 255).astype(np.uint8)[None]))
