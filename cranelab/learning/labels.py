"""Labelled images of one class, from COCO, YOLO txt, Pascal VOC or CVAT files."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from cranelab.core.camera import ZoneCamera
from cranelab.core.errors import InputError
from cranelab.core.signals import Box
from cranelab.core.text import listed
from cranelab.core.units import Vec2
from cranelab.learning.formats import shapes
from cranelab.learning.formats.choosing import read_records
from cranelab.learning.formats.finding import ImageFinder
from cranelab.learning.formats.records import Mark, Record, Records
from cranelab.learning.images import image_size_px

Subject = Literal["holes", "people"]

_CLASS_NAMES = {
    "holes": re.compile(r"(top)?(twist)?(lock)?(hole|aperture)s?"),
    "people": re.compile(r"people|(person|pedestrian|worker|human)s?"),
}
_IGNORE_CLASS = re.compile(r"ignored?(region|area)?s?|dontcare|crowd")
_MAX_LISTED = 30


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


@dataclass(frozen=True, slots=True)
class LabelSet:
    images: list[LabelledImage]
    category: str | None  # the class that was taken for the subject
    left_out: dict[str, int]  # each other class, and how many shapes it has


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
    return load_label_set(path, subject, category, images).images


def load_label_set(
    path: Path | str, subject: Subject, category: str | None, images: Path | None
) -> LabelSet:
    """As `load_labels`, with the classes."""
    path = Path(path)
    records = read_records(path)
    if not records.images:
        raise InputError(f"{path}: lists no images")
    boxes = Counter(mark.category for record in records.images for mark in record.marks)
    chosen = _choose(path, records.categories, boxes, category, subject)
    _refuse_shares(path, records)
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
    labelled = [
        _labelled(record, image or finder.expected(record), chosen)
        for record, image in zip(records.images, found, strict=True)
    ]
    others = {name: count for name, count in boxes.items() if not _is_read(name, chosen)}
    return LabelSet(labelled, chosen, others)


def _refuse_shares(path: Path, records: Records) -> None:
    boxes = [mark.box for record in records.images if not record.in_shares for mark in record.marks]
    if boxes and all(max(box) <= 1 for box in boxes):
        found = f"its boxes, such as {[round(number, 3) for number in boxes[0]]}, are shares"
        raise InputError(f"{path}: {found} of the image; this format has them in pixels")


def _choose(
    path: Path, declared: list[str], boxes: Counter[str], category: str | None, subject: Subject
) -> str | None:
    names = list(dict.fromkeys([*declared, *boxes]))
    found = listed((f"{name} ({boxes[name]})" for name in names), _MAX_LISTED)
    if category is not None:
        alike = [name for name in names if name.casefold() == category.casefold()]
        if category in names or len(alike) == 1:
            return category if category in names else alike[0]
        raise InputError(f"{path}: has no class {category!r}; it has {found}")
    fitting = [name for name in names if _is_named(name, subject)]
    if len(fitting) == 1:
        return fitting[0]
    drawn = [name for name in boxes if not _is_ignore_class(name)]
    if subject == "people" and drawn and all(_is_named(name, "holes") for name in drawn):
        raise InputError(f"{path}: labels holes, not people: {found}")
    if len(drawn) > 1 or (fitting and not set(drawn) <= set(fitting)):
        raise InputError(f"{path}: has several classes; choose one with --category: {found}")
    return next(iter(drawn), None)


def _is_named(name: str, subject: Subject) -> bool:
    return bool(_CLASS_NAMES[subject].fullmatch(_letters(name)))


def _is_ignore_class(name: str) -> bool:
    return bool(_IGNORE_CLASS.fullmatch(_letters(name)))


def _is_read(name: str, chosen: str | None) -> bool:
    return name == chosen or _is_ignore_class(name)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _marks(record: Record, chosen: str | None) -> list[Mark]:
    marks = [
        mark if mark.category == chosen else replace(mark, ignore=True)
        for mark in record.marks
        if _is_read(mark.category, chosen)
    ]
    boxed = [mark for mark in marks if not mark.drawn_as]
    for mark in marks:  # keypoints within a box add nothing, but alone they are a lost label
        x_px, y_px, width_px, height_px = mark.box
        middle_px = x_px + width_px / 2, y_px + height_px / 2
        if mark.drawn_as and not any(shapes.contains(one.box, *middle_px) for one in boxed):
            cause = f"this {mark.category} is drawn only as {mark.drawn_as}"
            raise InputError(f"{mark.place}: {cause}; draw a box, polygon, ellipse or mask")
    return boxed


def _labelled(record: Record, image: Path, category: str | None) -> LabelledImage:
    marks = _marks(record, category)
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
