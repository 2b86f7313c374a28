"""A model tried on what was kept back from its training."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from cranelab.core.camera import SMALLEST_PERSON_PX
from cranelab.core.signals import Box
from cranelab.core.units import Pixels
from cranelab.learning.evaluation import Trial, match_image
from cranelab.learning.images import read_image
from cranelab.learning.labels import Label, LabelledImage
from cranelab.learning.people.pictures import mosaics
from cranelab.learning.people.sources import Sources, read_crop
from cranelab.learning.people.windows import RIM_PX, crop_picture
from cranelab.perception.people.hog import BODY_PX
from cranelab.perception.people.hog_detector import HogDetector
from cranelab.perception.people.model import PeopleModel

PASTED = "pasted crops"
_ENOUGH_PEOPLE = 50
_COLLAGE_PX = (800, 400)


def trials(
    model: PeopleModel,
    sources: Sources,
    rng: np.random.Generator,
    progress: Callable[[int], None],
) -> list[Trial]:
    """Progress counts the images and the crops of people."""
    detector, done = HogDetector(model=model, min_score=-math.inf), 0
    judged = []
    for labelled, image in pictures(sources, rng):
        judged.append(match_image("people", labelled, detector.detect(image, None)))
        done += sum(not it.ignore for it in labelled.labels) if labelled.path == Path() else 1
        progress(done)
    return judged


def threshold_trials(judged: list[Trial]) -> list[Trial]:
    """For choosing a threshold: those of whole images, unless they have too few people."""
    whole = [each for each in judged if PASTED not in each.image.conditions]
    people = sum(not label.ignore for each in whole for label in each.image.labels)
    return whole if people >= _ENOUGH_PEOPLE else judged


def pictures(sources: Sources, rng: np.random.Generator) -> Iterator[tuple[LabelledImage, Pixels]]:
    for labelled in sources.images:
        kind = "photographs with people" if labelled.labels else "photographs without"
        yield (
            replace(labelled, conditions=labelled.conditions or (kind,)),
            read_image(labelled.path),
        )
    empty = [image.path for image in sources.images if not (image.labels or image.camera)]
    tiled = mosaics(list(map(read_crop, sources.other_crops)), rng)
    crops = [sources.person_crops[i] for i in rng.permutation(len(sources.person_crops))]
    while crops:
        if (index := rng.integers(max(len(empty) + len(tiled), 1))) < len(empty):
            ground = read_image(empty[index])
        else:
            ground = tiled[index - len(empty)].image if tiled else np.full((1, 1, 3), 128, np.uint8)
        image = np.asarray(cv2.resize(ground, _COLLAGE_PX, interpolation=cv2.INTER_AREA), np.uint8)
        labels = _paste(crops, image, rng)
        yield LabelledImage(Path(), tuple(labels), (PASTED,)), image


def _paste(crops: list[Path], image: Pixels, rng: np.random.Generator) -> Sequence[Label]:
    """From left to right, as many as fit, from the smallest size up to the picture's height."""
    labels, left = [], 0
    while crops:
        picture = crop_picture(read_crop(crops[-1]), person=True)
        tall, wide = picture.image.shape[:2]
        zoom = math.exp(rng.uniform(*np.log((SMALLEST_PERSON_PX / BODY_PX, len(image) / tall))))
        width, height = round(zoom * wide), round(zoom * tall)
        if left + width > image.shape[1]:
            break
        resampling = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        crop = cv2.resize(picture.image, (width, height), interpolation=resampling)
        # The crop's mirrored rim fades into the ground.
        down, across = (
            np.minimum(np.minimum(steps, steps[::-1]) / (RIM_PX * zoom), 1)
            for steps in (np.arange(height), np.arange(width))
        )
        top = int(rng.integers(len(image) - height + 1))
        under = image[top : top + height, left : left + width]
        under[:] = under + np.outer(down, across)[..., None] * (crop - under.astype(float))
        labels.append(Label(Box(*(zoom * np.array(picture.labels[0].box) + (left, top, 0, 0)))))
        side_px = (width - labels[-1].box.width_px) / 2  # where bystanders are
        labels += [
            Label(Box(x_px, top, side_px, height), ignore=True)
            for x_px in (left, left + width - side_px)
        ]
        left += width
        crops.pop()
    return labels
