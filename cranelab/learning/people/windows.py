"""Windows cut for training, about as far off their person as the scan's own will be."""

import math

import cv2
import numpy as np

from cranelab.core.camera import SMALLEST_PERSON_PX
from cranelab.core.signals import Box
from cranelab.core.units import Floats, Pixels, Vec2
from cranelab.learning.labels import Label
from cranelab.learning.people.pictures import Picture, recoloured, standing_box
from cranelab.perception.people.cues import describe
from cranelab.perception.people.hog import (
    ASPECT,
    BODY_PX,
    CELL_PX,
    WINDOW_HEIGHT_PX,
    WINDOW_WIDTH_PX,
    hog_blocks,
)
from cranelab.perception.people.pyramid import Octaves

RIM_PX = 16  # mirrored round a crop, for a shifted window to reach into
_PATCH_PX = np.array((WINDOW_WIDTH_PX, WINDOW_HEIGHT_PX)) + 2 * CELL_PX  # for true gradients
_SHIFT_PX, _LOG_SCALE = CELL_PX / 2, 0.08  # half of the scan's steps
_MAX_OVERLAP = 0.4  # of a window without a person, with anyone's box
_MAX_IGNORED = 0.25  # of it, inside an ignore region
_CUT_SHARE = 0.07  # of positives, along each axis
_SECOND = np.ones(1, np.intp)


def crop_picture(crop: Pixels, *, person: bool) -> Picture:
    image = cv2.copyMakeBorder(crop, RIM_PX, RIM_PX, RIM_PX, RIM_PX, cv2.BORDER_REFLECT_101)
    size_px = np.array((ASPECT * BODY_PX, BODY_PX))
    box = Box(*((image.shape[1::-1] - size_px) / 2), *size_px)
    return Picture(image=np.asarray(image), labels=[Label(box)] * person)


def positive(
    octaves: Octaves, label: Label, rng: np.random.Generator, *, looseness: float = 1.0
) -> tuple[Pixels, Floats]:
    """Its features, and the changes that `PeopleModel.box` should make to it."""
    x_px, y_px, width_px, height_px = standing_box(label)
    shrink = height_px / BODY_PX * math.exp(looseness * rng.uniform(-_LOG_SCALE, _LOG_SCALE))
    middle_px = np.array((x_px + width_px / 2, y_px + height_px / 2))
    middle_px += shrink * looseness * rng.uniform(-_SHIFT_PX, _SHIFT_PX, 2)
    patch, steps_px = _patch(octaves, middle_px, shrink, rng)
    x_px, y_px, width_px, height_px = label.box
    off_px = np.linalg.solve(steps_px, (x_px + width_px / 2, y_px + height_px / 2) - middle_px)
    size_px = (width_px, height_px) / np.hypot(*steps_px)
    for axis in (0, 1):
        if rng.random() < _CUT_SHARE:
            middle_px = _PATCH_PX[axis] / 2 + off_px[axis]
            patch = _cut_off(patch, 1 - axis, middle_px, size_px[axis] / 2, rng)
    return _features(_worn(patch, shrink, rng)), np.append(
        off_px / BODY_PX, np.log(size_px[::-1] / BODY_PX)
    )


def negative(octaves: Octaves, middle_px: Vec2, shrink: float, rng: np.random.Generator) -> Pixels:
    return _features(_worn(_patch(octaves, np.array(middle_px), shrink, rng)[0], shrink, rng))


def random_negatives(
    picture: Picture, octaves: Octaves, count: int, rng: np.random.Generator
) -> list[Pixels]:
    """More of the small sizes, as in a scan. Those that fall on someone are left out."""
    size_px = picture.image.shape[1::-1]
    heights_px = np.minimum(SMALLEST_PERSON_PX / (1 - rng.random(count)) ** 0.8, size_px[1])
    middles_px = rng.random((count, 2)) * size_px
    clear = are_clear(picture, middles_px, heights_px)
    return [
        negative(octaves, middle_px, height_px / BODY_PX, rng)
        for middle_px, height_px in zip(middles_px[clear], heights_px[clear], strict=True)
    ]


def limb(octaves: Octaves, label: Label, rng: np.random.Generator) -> Pixels:
    """Part of a person, which is not one."""
    x_px, y_px, width_px, height_px = label.box
    share = rng.uniform(0.35, 0.62)
    across, down = rng.uniform(0.2, 0.8), rng.uniform(share / 2, 1 - share / 2)
    middle_px = x_px + across * width_px, y_px + down * height_px
    return negative(octaves, middle_px, share * height_px / BODY_PX, rng)


def are_clear(picture: Picture, middles_px: Floats, heights_px: Floats) -> np.ndarray:
    """Whether each window is far enough from everyone to be called empty."""
    halves_px = np.outer(heights_px, (ASPECT / 2, 0.5))
    clear = np.ones(len(middles_px), bool)
    for label in picture.labels:
        x_px, y_px, width_px, height_px = standing_box(label)
        its_px = np.array((x_px + width_px / 2, y_px + height_px / 2))
        half_px = np.array((max(width_px, ASPECT * height_px), height_px)) / 2
        ends_px = np.minimum(middles_px + halves_px, its_px + half_px)
        starts_px = np.maximum(middles_px - halves_px, its_px - half_px)
        common = (ends_px - starts_px).clip(min=0).prod(axis=1)
        own = 4 * halves_px.prod(axis=1)
        union = own + 4 * half_px.prod() - common
        clear &= common < (_MAX_IGNORED * own if label.ignore else _MAX_OVERLAP * union)
    return clear


def _patch(
    octaves: Octaves, middle_px: Floats, shrink: float, rng: np.random.Generator
) -> tuple[Pixels, Floats]:
    """A little turned and stretched, and mirrored half the time."""
    turn_rad, stretch = rng.normal(0, 0.035), math.exp(rng.normal(0, 0.05)) * rng.choice((-1, 1))
    cos, sin = math.cos(turn_rad), math.sin(turn_rad)
    steps_px = shrink * np.array(((cos * stretch, -sin), (sin * stretch, cos)))
    x_px, y_px = middle_px - steps_px @ _PATCH_PX / 2
    return octaves.cut((x_px, y_px), steps_px, tuple(_PATCH_PX.tolist())), steps_px


def _cut_off(
    patch: Pixels, axis: int, middle_px: float, half_px: float, rng: np.random.Generator
) -> Pixels:
    """As if the frame ended about where the body does, on one side or both."""
    spare_px = rng.uniform(-5, 8, 2) + np.roll((0, rng.choice((0, 99, 99))), rng.integers(2))
    first_px, last_px = middle_px + (-1, 1) * np.maximum(half_px + spare_px, 0.7 * half_px)
    return patch.take(np.arange(patch.shape[axis]).clip(round(first_px), round(last_px)), axis)


def _worn(patch: Pixels, shrink: float, rng: np.random.Generator) -> Pixels:
    """As a poorer camera would have it, from further off."""
    if rng.random() < 0.5:
        patch = recoloured(patch, rng)
    if shrink < 0.8 or rng.random() < 0.55:
        return patch
    size_px = np.round(_PATCH_PX * rng.uniform(0.9 * SMALLEST_PERSON_PX / BODY_PX, 0.85)).astype(
        int
    )
    small = cv2.resize(patch, size_px.tolist(), interpolation=cv2.INTER_AREA)
    noise = rng.uniform(0, 3) * rng.standard_normal((*small.shape[:2], 1), np.float32)
    small = (small + noise + 0.5).clip(0, 255).astype(np.uint8)
    quality = (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 98)))
    stored = cv2.imdecode(cv2.imencode(".jpg", small, quality)[1], cv2.IMREAD_COLOR)
    return np.asarray(cv2.resize(np.asarray(stored), _PATCH_PX.tolist()))


def _features(patch: Pixels) -> Pixels:
    return describe(patch, hog_blocks(patch), _SECOND, _SECOND)[0]
