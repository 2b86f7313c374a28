"""Labelled images of one class, from COCO, YOLO txt, Pascal VOC or CVAT files."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cranelab.core.camera import ZoneCamera
from cranelab.core.errors import InputError
from cranelab.core.signals import Box
from cranelab.core.units import Vec2
from cranelab.learning.formats.choosing import read_records
from cranelab.learning.formats.finding import ImageFinder
from cranelab.learning.formats.records import Mark, Record, Records
from cranelab.learning.images import image_size_px

Subject = Literal["holes", "people"]

_CLASS_NAMES = {
    "holes": re.compile(r"(top)?(twist)?(lock)?(hole|aperture)s?"),
    "people": re.compile(r"people|(person|pedestrian|worker|human)s?"),
}
_MOST_LISTED = 30


@dataclass(frozen=True, slots=True)
class Label:
    box: Box
    ignore: bool = False  # a detection here counts neither way
    centre_px: Vec2 | None = None  # of the aperture, in the box's own coordinates
    crouching: bool = False


@dataclass(frozen=True, slots=True)
class LabelledImage:
    path: Path
    labels: tuple[Label, ...]
    conditions: tuple[str, ...] = ()
    scene: str | None = None
    camera: ZoneCamera | None = None


def load_labels(
    path: Path | str,
    *,
    subject: Subject = "holes",
    category: str | None = None,
    images: Path | None = None,
) -> list[LabelledImage]:
    """Boxes lie on the upright image, as `read_image` returns it.

    An image that is missing or broken stays in the list, for `read_image` to report.
    """
    path = Path(path)
    records = read_records(path)
    if not records.images:
        raise InputError(f"{path}: lists no images")
    chosen = _choose(path, records, category, subject)
    finder = ImageFinder(images)
    found = [finder.find(record) for record in records.images]
    if not any(found):
        where = f"in {images}" if images else "near the labels; name their folder with --images"
        raise InputError(
            f"{path}: none of its images, such as {records.images[0].names[-1]}, is {where}"
        )
    places: dict[Path, str] = {}
    for record, image in zip(records.images, found, strict=True):
        if image and places.setdefault(image, record.place) != record.place:
            raise InputError(f"{record.place}: {image} is also labelled by {places[image]}")
    return [
        _labelled(record, image or finder.expected(record), chosen)
        for record, image in zip(records.images, found, strict=True)
    ]


def _choose(path: Path, records: Records, category: str | None, subject: Subject) -> str | None:
    boxes = Counter(mark.category for record in records.images for mark in record.marks)
    names = list(dict.fromkeys([*records.categories, *boxes]))
    listed = ", ".join(f"{name} ({boxes[name]})" for name in names[:_MOST_LISTED])
    listed += f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    if category is not None:
        alike = [name for name in names if name.casefold() == category.casefold()]
        if category in names or len(alike) == 1:
            return category if category in names else alike[0]
        raise InputError(f"{path}: has no class {category!r}; it has {listed or 'none'}")
    fitting = [name for name in names if _is_named(name, subject)]
    if len(fitting) == 1:
        return fitting[0]
    if subject == "people" and boxes and all(_is_named(name, "holes") for name in boxes):
        raise InputError(f"{path}: labels holes, not people: {listed}")
    if len(boxes) > 1:
        raise InputError(f"{path}: has several classes; choose one with --category: {listed}")
    return next(iter(boxes), None)


def _is_named(name: str, subject: Subject) -> bool:
    return bool(_CLASS_NAMES[subject].fullmatch(re.sub(r"[\W_]", "", name.lower())))


def _labelled(record: Record, image: Path, category: str | None) -> LabelledImage:
    marks = [mark for mark in record.marks if mark.category == category]
    try:
        size_px = image_size_px(image)
    except InputError:  # one bad image must not stop a batch
        labels = [] if record.in_shares else [_label(mark, mark.box) for mark in marks]
    else:
        _refuse_another_size(record, image, size_px)
        labels = [_label(mark, _placed(mark, record.in_shares, size_px)) for mark in marks]
    return LabelledImage(image, tuple(labels), record.conditions, record.scene, record.camera)


def _label(mark: Mark, box: Box) -> Label:
    if box.width_px <= 0 or box.height_px <= 0:
        raise InputError(f"{mark.place}: the box's width and height must be over 0")
    return Label(box, mark.ignore, mark.centre_px, mark.crouching)


def _placed(mark: Mark, in_shares: bool, size_px: tuple[int, int]) -> Box:
    box, (width_px, height_px) = mark.box, size_px
    if in_shares:
        box = Box(*(share * side_px for share, side_px in zip(box, size_px * 2, strict=True)))
    if not (
        -abs(box.width_px) <= box.x_px <= width_px and -abs(box.height_px) <= box.y_px <= height_px
    ):
        raise InputError(f"{mark.place}: the box lies outside the {width_px}×{height_px} px image")
    return box


def _refuse_another_size(record: Record, image: Path, size_px: tuple[int, int]) -> None:
    if record.size_px is None or record.size_px == size_px:
        return
    cause = (
        "one of them is turned, and labels must lie on the image as its EXIF tag turns it"
        if record.size_px == size_px[::-1]
        else "it was resized after labelling, or is another image"
    )
    raise InputError(
        f"{record.place}: labels a {record.size_px[0]}×{record.size_px[1]} px image, "
        f"but {image} is {size_px[0]}×{size_px[1]} px: {cause}"
    )
