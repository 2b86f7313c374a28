"""Labelled pictures as training sees them: redrawn upright, altered, or pieced from crops."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cranelab.core.camera import SMALLEST_PERSON_PX, ZoneCamera
from cranelab.core.signals import Box
from cranelab.core.units import Floats, Pixels
from cranelab.learning.images import read_image
from cranelab.learning.labels import Label, LabelledImage
from cranelab.perception.people import bands
from cranelab.perception.people.pyramid import Level

_MIN_ASPECT, _MAX_ASPECT = 0.18, 0.7  # width over height, of someone upright
_CROUCH = 0.66  # a crouching person's height, over their standing one
_LONGEST_SIDE_PX = 1920  # a larger photograph is scaled down to be mined
_LONGEST_REACH_M = 150.0
_MOSAIC = (4, 8)  # rows and columns of crops


@dataclass(frozen=True, slots=True, kw_only=True)
class Picture:
    image: Pixels
    labels: Sequence[Label] = ()  # those that are not ignored are fit to learn from
    levels: Callable[[], Sequence[Level]] | None = None  # where to scan, if the camera is known


def as_taken(labelled: LabelledImage) -> Picture:
    image = read_image(labelled.path)
    if labelled.camera:  # its labels mark whole bodies, and say who is too hidden
        return Picture(image=image, labels=labelled.labels)
    labels = [replace(label, ignore=not _is_fit(label, image)) for label in labelled.labels]
    return Picture(image=image, labels=labels)


def upright(picture: Picture, camera: ZoneCamera) -> Picture:
    """As the ground scan sees it."""
    places_m = ground_in_view_m(camera)
    if not len(places_m):
        return picture
    view = bands.view_of(camera, places_m)
    image = view.redraw(picture.image)
    labels = [replace(label, box=view.from_frame(label.box)) for label in picture.labels]
    labels = [replace(it, ignore=it.ignore or not _is_inside(it.box, image)) for it in labels]
    return Picture(
        image=image,
        labels=labels,
        levels=lambda: [band.level for band in bands.bands_of(view, places_m)],
    )


def ground_in_view_m(camera: ZoneCamera) -> Floats:
    """A grid on the ground, out to where everyone is too small."""
    reach_m = min(2.4 * camera.lens.focal_px[1] / SMALLEST_PERSON_PX, _LONGEST_REACH_M)
    coarse_m = _grid_m(np.full(2, -reach_m), np.full(2, reach_m), 1.0) + (*camera.position_m[:2], 0)
    if not len(seen_m := bands.in_sight(camera, coarse_m)):
        return seen_m
    fine_m = _grid_m(seen_m[:, :2].min(axis=0) - 1, seen_m[:, :2].max(axis=0) + 1, bands.GRID_M)
    return bands.in_sight(camera, fine_m)


def _grid_m(min_m: Floats, max_m: Floats, step_m: float) -> Floats:
    x_m, y_m = np.meshgrid(
        *(np.arange(*ends_m, step_m) for ends_m in zip(min_m, max_m, strict=True))
    )
    return np.column_stack((x_m.ravel(), y_m.ravel(), np.zeros(x_m.size)))


def standing_box(label: Label) -> Box:
    """What the person would fill if they stood up."""
    x_px, y_px, width_px, height_px = label.box
    tall_px = height_px / _CROUCH if label.crouching else height_px
    return Box(x_px, y_px + height_px - tall_px, width_px, tall_px)


def altered(picture: Picture, rng: np.random.Generator) -> Picture:
    """Stretched, recoloured and perhaps turned, to get new mistakes from few photographs."""
    image, labels = picture.image, picture.labels
    if not labels and rng.random() < 0.5:
        image = np.ascontiguousarray(np.rot90(image, rng.choice((1, 2, 2, 3))))
    zoom = min(1.0, _LONGEST_SIDE_PX / max(image.shape))
    factors = zoom * np.exp(rng.uniform((-0.35, -0.2), (0.1, 0.1)))
    size_px = np.maximum(np.round(factors * image.shape[1::-1]), 1).astype(int)
    factors = np.tile(size_px / image.shape[1::-1], 2)
    image = np.asarray(cv2.resize(image, size_px.tolist(), interpolation=cv2.INTER_AREA))
    labels = [replace(label, box=Box(*(factors * label.box))) for label in labels]
    return Picture(image=recoloured(image, rng), labels=labels)


def recoloured(image: Pixels, rng: np.random.Generator) -> Pixels:
    """Another exposure, contrast and saturation, and now and then no colour at all."""
    saturation = 0 if rng.random() < 0.06 else rng.uniform(0.6, 1.25)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    contrast = min(rng.uniform(0.45, 1.4), 1.1)
    haze = rng.uniform(0, 170) * max(1 - contrast, 0)
    gains = contrast * np.exp(rng.normal(0, 0.04, (3, 1)))
    return np.asarray(cv2.transform(image, np.column_stack((gains * mixing, np.full(3, haze)))))


def mosaics(crops: Sequence[Pixels], rng: np.random.Generator) -> list[Picture]:
    """Crops side by side, so that windows of other sizes can be mined from them."""
    each = math.prod(_MOSAIC)
    order = np.resize(rng.permutation(len(crops)), (math.ceil(len(crops) / each), *_MOSAIC))
    return [
        Picture(image=np.vstack([np.hstack([crops[i] for i in row]) for row in grid]))
        for grid in order
    ]


def _is_fit(label: Label, image: Pixels) -> bool:
    """Large enough, and upright or known to crouch. At the frame's edge it may be half a person."""
    box = label.box
    return (
        not label.ignore
        and box.height_px >= 0.9 * SMALLEST_PERSON_PX
        and (label.crouching or _MIN_ASPECT <= box.width_px / box.height_px <= _MAX_ASPECT)
        and _is_inside(box, image)
    )


def _is_inside(box: Box, image: Pixels) -> bool:
    return (
        min(box.x_px, box.y_px) > 0.5
        and box.x_px + box.width_px < image.shape[1] - 0.5
        and box.y_px + box.height_px < image.shape[0] - 0.5
    )
