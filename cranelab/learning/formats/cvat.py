"""CVAT's XML for images: one file for all, with shapes of several kinds."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from cranelab.core.errors import InputError
from cranelab.core.signals import Box
from cranelab.learning.formats import shapes
from cranelab.learning.formats.records import (
    Mark,
    Record,
    Records,
    is_ignored,
    is_true,
    number,
    stated_size_px,
)

_WITHOUT_AREA = ("points", "polyline", "skeleton")
_PARTS = ("polygon", "mask")  # in a group, these are the visible parts of one object


def read_cvat(path: Path, root: Element) -> Records:
    if tracks := root.findall("track"):
        found = f"it is CVAT for video, with {len(tracks)} tracks"
        raise InputError(f"{path}: {found}; export the task as CVAT for images")
    if is_true(root.findtext("meta/*/flipped")):
        raise InputError(
            f"{path}: its task flipped the images; export them with the labels as COCO"
        )
    declared = [(name.text or "").strip() for name in root.findall("meta/*/labels/label/name")]
    return Records([_record(path, image) for image in root.findall("image")], declared)


def _record(path: Path, image: Element) -> Record:
    name, subset = image.get("name", ""), image.get("subset")
    place = f"{path}: image {name}"
    size_px = (number(image.get(key, "0"), place, key) for key in ("width", "height"))
    return Record(
        place=place,
        source=path,
        names=(f"{subset}/{name}", name) if subset and "/" not in name else (name,),
        size_px=stated_size_px(*size_px),
        marks=list(_marks(image, place)),
    )


def _marks(image: Element, place: str) -> Iterator[Mark]:
    groups: dict[tuple[str, str], list[tuple[str, Mark]]] = {}
    for count, shape in enumerate(image, 1):
        if shape.tag == "tag" or is_true(shape.get("outside")):
            continue
        at = f"{place}, shape {count}"
        attributes = {one.get("name", ""): one.text for one in shape.findall("attribute")}
        mark = Mark(
            place=at,
            category=shape.get("label", ""),
            box=_box(shape, at),
            ignore=is_ignored(attributes),
            drawn_as=shape.tag if shape.tag in _WITHOUT_AREA else "",
        )
        group = shape.get("group_id", "0")
        alone = group == "0" or mark.drawn_as
        groups.setdefault((mark.category, at if alone else group), []).append((shape.tag, mark))
    for members in groups.values():
        marks = [mark for _, mark in members]
        if any(tag in _PARTS for tag, _ in members):
            boxes = (mark.box for mark in marks)
            corners = [edge for x, y, w, h in boxes for edge in (x, y, x + w, y + h)]
            marks = [replace(marks[0], box=shapes.around_points(corners))]
        yield from marks


def _box(shape: Element, place: str) -> Box:
    def numbers(*keys: str) -> list[float]:
        return [number(shape.get(key), place, key) for key in keys]

    rotation_deg = number(shape.get("rotation", "0"), place, "rotation")
    match shape.tag:
        case "box":
            box = shapes.between(*numbers("xtl", "ytl", "xbr", "ybr"))
            return shapes.around_rotated(box, rotation_deg)
        case "ellipse":
            x, y, radius_x, radius_y = numbers("cx", "cy", "rx", "ry")
            return shapes.around_ellipse(x, y, radius_x, radius_y, rotation_deg)
        case "mask":
            return Box(*numbers("left", "top", "width", "height"))
        case "cuboid":
            corners = [corner + face for face in "12" for corner in ("tl", "bl", "tr", "br")]
            return shapes.around_points(numbers(*(axis + one for one in corners for axis in "xy")))
        case "polygon" | "points" | "polyline" | "skeleton":
            parts = [one for one in shape.iter() if not is_true(one.get("outside"))]
            text = ";".join(one.get("points", "") for one in parts)
            words = re.findall(r"[^,;\s]+", text) or ["0", "0"]
            if len(words) % 2:
                raise InputError(f"{place}: points has {len(words)} numbers, and needs pairs")
            return shapes.around_points([number(word, place, "a coordinate") for word in words])
    raise InputError(f"{place}: <{shape.tag}> is no shape of CVAT's; draw it as a box")
