"""`cranelab train` for YOLO: from labelled images to an ONNX file and its card."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from cranelab.core.errors import InputError
from cranelab.core.seeds import stream
from cranelab.learning.checkpoints import Checkpoints
from cranelab.learning.images import read_image
from cranelab.learning.labels import LabelledImage, load_labels
from cranelab.learning.scoring import Curve, score
from cranelab.learning.settings import FRESH_RATE, PRETRAINED_RATE, YoloSettings
from cranelab.learning.training import (
    background_paths,
    refuse_bad_name,
    refuse_options_without_data,
    rendered_images,
    write_model,
)
from cranelab.learning.yolo import crops, onnx_file
from cranelab.learning.yolo.anchors import find_anchors
from cranelab.learning.yolo.backbones import ResNet50
from cranelab.learning.yolo.fitting import Fitting, Plan, detect_all
from cranelab.learning.yolo.network import Yolo
from cranelab.perception.holes.yolo_model import YoloInfo
from cranelab.perception.registry import DETECTORS

_VALIDATION_SHARE = 0.2
_MAX_VALIDATION_IMAGES = 360

Progress = Callable[[str, int, int, str], None]  # the stage, done, of how many, and a note


def train_yolo(out: Path, settings: YoloSettings, progress: Progress = lambda *_: None) -> Path:
    """Writes the model to `out`, and returns the path of its card."""
    refuse_bad_name(out, ".onnx")
    start = None
    if settings.fine_tune is not None:
        shipped = settings.fine_tune.lower() == "yolo"
        start = onnx_file.read(
            DETECTORS["yolo"].shipped_model if shipped else Path(settings.fine_tune)
        )
    backgrounds = background_paths(settings.backgrounds)
    refuse_options_without_data(settings)
    images = None
    if settings.data is not None:
        images = load_labels(settings.data, category=settings.category, images=settings.images)
        split(images, settings)  # refuses too few, before anything is written
    _check_readable([*(image.path for image in images or ()), *backgrounds], progress)
    # Labels that were corrected since a stop make it another job.
    checkpoints = Checkpoints(out, (settings, hashlib.sha256(repr(images).encode()).hexdigest()))
    images = images or rendered_images(
        checkpoints.folder / "data",
        "holes",
        settings.count,
        settings,
        lambda stage, done, total: progress(stage, done, total, ""),
    )
    training, validation = split(images, settings)
    network, info = start or _fresh(settings, training)
    pretrained = start is not None or settings.backbone == "resnet50"
    plan = Plan(
        training=training,
        validation=validation,
        backgrounds=backgrounds,
        steps=settings.steps,
        batch=settings.batch,
        learning_rate=settings.learning_rate or (PRETRAINED_RATE if pretrained else FRESH_RATE),
        validations=settings.validations,
        seed=settings.seed,
    )
    fitting = Fitting(network, info, plan, checkpoints.folder / "weights.safetensors")
    network = fitting.run(lambda step, note: progress("Training", step, settings.steps, note))
    found = detect_all(network, info, validation)
    threshold = best_threshold(score(validation, found, threshold=0.5).curve)
    info = info.model_copy(update={"threshold": threshold})
    model = onnx_file.export(network, info)
    card_path = write_model(
        out,
        lambda path: path.write_bytes(model),
        Path(__file__).with_name("card.md.jinja"),
        options=_options(settings),
        info=info,
        plan=plan,
        parameters=sum(weights.numel() for weights in network.parameters()),
        best_step=fitting.best_step,
        scores=score(validation, found, threshold=info.threshold),
    )
    checkpoints.discard()
    return card_path


def best_threshold(curve: Curve) -> float:
    """For the best F2. A miss costs more than a false hit, which the aperture fit can refuse."""
    if not curve.recall.any():
        return 0.5
    f2 = 5 * curve.precision * curve.recall / (4 * curve.precision + curve.recall + 1e-9)
    between = curve.thresholds[f2.argmax() :][:2].mean()
    return round(float(np.clip(between, 0.01, 0.99)), 3)


def split(
    images: Sequence[LabelledImage], settings: YoloSettings
) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """By whole scenes. Without them, by runs of names, as neighbouring photos are alike.

    Scenes with holes and scenes without each give their share.
    """
    share = min(_VALIDATION_SHARE, _MAX_VALIDATION_IMAGES / len(images))
    scenes = _scenes(images, share)
    shuffled = [scenes[index] for index in stream(settings.seed, "split").permutation(len(scenes))]
    training: list[LabelledImage] = []
    validation: list[LabelledImage] = []
    for with_holes in (True, False):
        own = [scene for scene in shuffled if _has_holes(scene) == with_holes]
        if with_holes and len(own) < 2:
            raise InputError(
                f"{settings.data or '--count'}: too few images with holes to train and validate on;"
                f" they make {len(own)} scene or run of names, and it takes two"
            )
        room, kept_back = share * sum(map(len, own)), []
        for scene in own:
            if len(scene) <= 2 * room:  # it brings the count nearer to the share
                kept_back.append(scene)
                room -= len(scene)
        if with_holes and not kept_back:
            kept_back = [min(own, key=len)]
        for scene in own:
            (validation if any(scene is one for one in kept_back) else training).extend(scene)
    return training, validation


def _scenes(images: Sequence[LabelledImage], share: float) -> list[list[LabelledImage]]:
    def in_counting_order(image: LabelledImage) -> str:
        return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), str(image.path))

    with_holes = sum(_has_holes([image]) for image in images)
    run = max(int(share * with_holes / 2), 1)
    scenes: dict[str | int, list[LabelledImage]] = {}
    for place, image in enumerate(sorted(images, key=in_counting_order)):
        scenes.setdefault(image.scene or place // run, []).append(image)
    return list(scenes.values())


def _has_holes(images: Sequence[LabelledImage]) -> bool:
    return any(not label.ignore for image in images for label in image.labels)


def _check_readable(paths: Sequence[Path], progress: Progress) -> None:
    """Now, rather than an hour in."""
    for done, path in enumerate(paths, 1):
        read_image(path)
        progress("Checking the images", done, len(paths), "")


def _fresh(settings: YoloSettings, training: Sequence[LabelledImage]) -> tuple[Yolo, YoloInfo]:
    rng = stream(settings.seed, "anchors")
    rows = np.vstack(crops.batch(training, [], 1024, rng, np.zeros((0, 4))).labels)
    sizes_px = rows[rows[:, 4] == 0, 2:4]
    if len(sizes_px) == 0:
        raise InputError(f"{settings.data}: none of its holes is large enough to learn from")
    anchors_px = find_anchors(sizes_px, rng).round(1)
    torch.manual_seed(settings.seed)
    network = Yolo(settings.backbone)
    if isinstance(network.backbone, ResNet50):
        network.backbone.load_imagenet()
    return network, YoloInfo(
        backbone=settings.backbone, anchors_px=anchors_px.tolist(), threshold=0.5
    )


def _options(settings: YoloSettings) -> dict[str, object]:
    """Files by their names alone: a card travels with its model."""
    unused = {"count", "renderer"} if settings.data else set()
    unused |= {"backbone"} if settings.fine_tune else set()
    return {
        name.replace("_", "-"): Path(value).name if isinstance(value, Path | str) else value
        for name, value in asdict(settings).items()
        if value is not None and name not in unused
    }
