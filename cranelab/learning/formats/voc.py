"""Pascal VOC's XML, a file for each image, with the rotated boxes of CVAT and roLabelImg."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element

from cranelab.core.errors import InputError
from cranelab.core.signals import Box
from cranelab.core.text import listed
from cranelab.learning.formats import shapes
from cranelab.learning.formats.records import (
    Mark,
    Record,
    is_ignored,
    is_true,
    number,
    stated_size_px,
)


def read_voc(path: Path, root: Element) -> Record:
    marks = [
        _mark(entry, f"{path}: object {count}")
        for count, entry in enumerate(root.iter("object"), 1)
        if not is_true(entry.findtext("deleted"))
    ]
    if not marks and (stray := root.find(".//bndbox/..")) is not None and stray.tag != "object":
        raise InputError(f"{path}: its boxes are in <{stray.tag}>, and Pascal VOC's in <object>")
    sides = ("width", "height")
    size_px = (number(root.findtext(f"size/{key}") or "0", str(path), key) for key in sides)
    # The file's own name comes first: renaming a pair leaves the old name inside.
    names = (path.stem, root.findtext("filename", "").strip() or path.stem)
    return Record(
        place=str(path), source=path, names=names, marks=marks, size_px=stated_size_px(*size_px)
    )


def _mark(entry: Element, place: str) -> Mark:
    attributes = {child.tag: child.text for child in entry} | {
        one.findtext("name", "").strip(): one.findtext("value")
        for one in entry.findall("attributes/attribute")
    }
    category = entry.findtext("name", "").strip()
    if not category or (entry.find("bndbox") is None and entry.find("robndbox") is None):
        found = listed(child.tag for child in entry)
        raise InputError(f"{place}: it has {found}; it needs a name and a bndbox")
    box = _box(entry, number(attributes.get("rotation") or "0", place, "rotation"), place)
    return Mark(place=place, category=category, box=box, ignore=is_ignored(attributes))


def _box(entry: Element, rotation_deg: float, place: str) -> Box:
    def numbers(tag: str, *keys: str) -> list[float]:
        return [number(entry.findtext(f"{tag}/{key}"), place, key) for key in keys]

    if entry.find("bndbox") is None:
        *sizes, angle_rad = numbers("robndbox", "cx", "cy", "w", "h", "angle")
        return shapes.around_rotated(shapes.centred(*sizes), math.degrees(angle_rad))
    box = shapes.between(*numbers("bndbox", "xmin", "ymin", "xmax", "ymax"))
    return shapes.around_rotated(box, rotation_deg)
