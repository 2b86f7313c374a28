"""A data set from a rig's recording, with the boxes that the detector proposed in the run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from cranelab.core.camera import CAMERA_ROLES, Role
from cranelab.core.errors import InputError
from cranelab.core.signals import Box, Health, Observation
from cranelab.learning.datasets.coco import FORMAT, annotation, write_image, write_labels
from cranelab.learning.labels import Subject
from cranelab.results import folder as folders
from cranelab.results.footage import with_pictures
from cranelab.results.recording import Recording

_ROLES = {"holes": Role.SPREADER, "people": Role.ZONE}
_SCENE_S = 5.0  # frames this close are near twins, and stay on one side of a split
_PROPOSED = "Frames of a recorded run, model-labelled: correct the boxes before you train on them"
_SEARCHED = (Health.OK, Health.OBSCURED, Health.UNPROVEN)


def dataset_from_recording(
    source: Path,
    out: Path,
    count: int,
    subject: Subject = "holes",
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> tuple[Path, int]:
    """At most `count` frames, spread evenly. Returns the labels' path, and how many it took."""
    recording, role = Recording(source), _ROLES[subject]
    if recording.mission is None:
        raise InputError(
            f"{source}: a simulated run keeps no frames; leave --from out to render some"
        )
    if getattr(recording.scenario.perception, subject) == "ideal":
        raise InputError(f"{source}: the ideal sensor takes no frames")

    def is_usable(view: Observation) -> bool:
        return CAMERA_ROLES.get(view.camera) is role and view.health in _SEARCHED

    taken = [
        (it.camera, it.captured_s)
        for tick, _ in recording
        for it in tick.observations
        if is_usable(it)
    ]
    if not taken:
        raise InputError(f"{source}: has no usable frame from a {role} camera")
    chosen = {
        taken[index] for index in np.linspace(0, len(taken) - 1, min(count, len(taken)), dtype=int)
    }
    with folders.writing(out):
        folders.refuse_if_used(out)
        (out / "images").mkdir(parents=True)
    images: list[dict[str, Any]] = []
    labels: list[dict[str, Any]] = []
    for _, pictures in with_pictures(recording):
        for view, picture in pictures.items():
            if (view.camera, view.captured_s) in chosen:
                entry = write_image(out, len(images), picture())
                scene = f"{recording.epoch_ns}-{view.captured_s // _SCENE_S:.0f}"
                images.append(
                    entry
                    | {"scene": scene, "conditions": [view.camera], "captured_s": view.captured_s}
                )
                size_px = (entry["width"], entry["height"])
                labels += [
                    {"image_id": entry["id"], **label} for label in _proposals(view, size_px)
                ]
                progress(len(images), len(chosen))
    info = {"description": _PROPOSED, "cranelab_format": FORMAT, "subject": subject}
    return write_labels(out, info, images, labels), len(images)


def _proposals(view: Observation, size_px: tuple[int, int]) -> list[dict[str, Any]]:
    """An unlikely person becomes an ignored region, so that it trains neither way."""
    boxes = [(one.box_px, True) for one in view.holes] + [
        (one.box_px, one.probability >= 0.5) for one in view.people
    ]
    labels = [
        annotation(Box(*box), size_px, 1.0, scored=is_likely, spare_px=0)
        for box, is_likely in boxes
    ]
    return [{key: it for key, it in label.items() if key != "visible_share"} for label in labels]
