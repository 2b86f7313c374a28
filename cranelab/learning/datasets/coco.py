"""A data set's folder: JPEG images, and their labels in COCO's format."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cranelab.core.signals import Box
from cranelab.core.units import Pixels
from cranelab.learning.drawing import jpeg

FORMAT = 1
LABELS = "annotations.json"
_CATEGORIES = {"holes": "lock_hole", "people": "person"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Shot:
    """A rendered image, with what its data set says of it."""

    image: Pixels
    conditions: list[str]
    annotations: list[dict[str, Any]]
    extras: dict[str, Any] = field(default_factory=dict)


def annotation(
    box: Box, size_px: tuple[int, int], visible_share: float, *, scored: bool, spare_px: float
) -> dict[str, Any]:
    """Cut to the frame. One that is not scored is grown, so that a loose hit on it is ignored."""
    grow_px = 0 if scored else spare_px
    left_px, top_px = max(box.x_px, 0) - grow_px, max(box.y_px, 0) - grow_px
    width_px = min(box.x_px + box.width_px, size_px[0]) + grow_px - left_px
    height_px = min(box.y_px + box.height_px, size_px[1]) + grow_px - top_px
    return {
        "category_id": 1,
        "bbox": [round(value, 2) for value in (left_px, top_px, width_px, height_px)],
        "area": round(width_px * height_px, 2),
        "iscrowd": int(not scored),
        "visible_share": round(visible_share, 2),
    }


def write_image(out: Path, number: int, image: Pixels) -> dict[str, Any]:
    """Returns its COCO entry."""
    name = f"images/{number:06d}.jpg"
    (out / name).write_bytes(jpeg(image, quality=95))
    return {"id": number + 1, "file_name": name, "width": image.shape[1], "height": image.shape[0]}


def write_labels(
    out: Path, info: dict[str, Any], images: list[dict[str, Any]], labels: list[dict[str, Any]]
) -> Path:
    """`info` names the subject."""
    coco = {
        "info": info,
        "categories": [{"id": 1, "name": _CATEGORIES[info["subject"]]}],
        "images": images,
        "annotations": [{"id": number, **label} for number, label in enumerate(labels, 1)],
    }
    (out / LABELS).write_text(json.dumps(coco), "utf-8")
    return out / LABELS
