"""XML labels: Pascal VOC's file for each image, and CVAT's one file for all."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from cranelab.core.errors import InputError
from cranelab.learning.formats.records import (
    Mark,
    Record,
    Records,
    between,
    number,
    read_bytes,
    stated_size_px,
)

_SIDES = ("width", "height")
_OTHER_CVAT_SHAPES = ("polygon", "ellipse", "mask")


def read_xml(paths: list[Path]) -> Records:
    records: list[Record] = []
    for path in paths:
        root = _parse(path)
        if root.tag == "annotation":
            records.append(_voc(path, root))
        elif root.tag == "annotations" and root.find("track") is None:
            records += _cvat(path, root)
        else:
            raise InputError(f"{path}: neither Pascal VOC nor CVAT for images")
    return Records(records, [])


def _parse(path: Path) -> Element:
    try:
        return ElementTree.fromstring(read_bytes(path))
    except DefusedXmlException as error:
        raise InputError(f"{path}: declares XML entities, which are not allowed") from error
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not readable XML: {error}") from error


def _voc(path: Path, root: Element) -> Record:
    marks = []
    for count, entry in enumerate(root.findall("object"), 1):
        place = f"{path}: object {count}"
        category = entry.findtext("name", "").strip()
        if not category:
            raise InputError(f"{place}: name is missing")
        edges = ("xmin", "ymin", "xmax", "ymax")
        box = between(*(number(entry.findtext(f"bndbox/{key}"), place, key) for key in edges))
        difficult = entry.findtext("difficult", "").strip().lower() in ("1", "true")
        marks.append(Mark(place=place, category=category, box=box, ignore=difficult))
    size_px = (number(root.findtext(f"size/{key}") or "0", str(path), key) for key in _SIDES)
    # The file's own name comes first: renaming a pair leaves the old name inside.
    names = (path.stem, root.findtext("filename", "").strip() or path.stem)
    return Record(
        place=str(path), source=path, names=names, marks=marks, size_px=stated_size_px(*size_px)
    )


def _cvat(path: Path, root: Element) -> Iterator[Record]:
    for image in root.findall("image"):
        name = image.get("name", "")
        place = f"{path}: image {name}"
        size_px = (number(image.get(key, "0"), place, key) for key in _SIDES)
        record = Record(place=place, source=path, names=(name,), size_px=stated_size_px(*size_px))
        for count, shape in enumerate(image, 1):
            at = f"{place}, shape {count}"
            if shape.tag in _OTHER_CVAT_SHAPES or number(
                shape.get("rotation", "0"), at, "rotation"
            ):
                raise InputError(f"{at}: not an upright box; export the task as COCO")
            if shape.tag == "box":
                edges = (number(shape.get(key), at, key) for key in ("xtl", "ytl", "xbr", "ybr"))
                category = shape.get("label", "")
                record.marks.append(Mark(place=at, category=category, box=between(*edges)))
        yield record
