"""YOLO txt labels: a file for each image, a line for each box, and a list of classes nearby."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cranelab.core.boxes import shared_px2
from cranelab.core.errors import InputError
from cranelab.core.numerals import finite_number
from cranelab.core.signals import Box
from cranelab.learning.formats import class_lists, shapes
from cranelab.learning.formats.finding import paired_folder
from cranelab.learning.formats.records import Mark, Record, Records, number, read_text
from cranelab.learning.images import image_paths

_NOT_LABELS = ("classes", "labels", "train", "val", "valid", "test", "trainval", "license")
_TITLE = re.compile(
    r"^(#|//|\[)|:$|^(class|name|label|category)$|(?<![a-z])(classes|names|labels|categories)\b"
    r"|^class[ _]?name$",
    re.IGNORECASE,
)
_MAX_SHARE = 1.5  # boxes may overhang the image, but more than this must be pixels
_KEYPOINT_MARGIN = 0.25  # of its box: a hidden hand may be placed outside
_MIN_FILLED = 0.5  # of a box about a polygon's corner, which lies at the polygon's edge
_LINE = "expected 'class x y width height', that with keypoints, or a polygon"


class _Line(NamedTuple):
    place: str
    category: str
    shares: list[float]  # all that follows the class


def is_label_file(path: Path) -> bool:
    """Unless it is named as a list or a note is; but test.jpg has its boxes in test.txt."""
    stem = path.stem.lower()
    if stem not in _NOT_LABELS and not stem.startswith("readme"):
        return True
    words = read_text(path).lstrip()[:200].partition("\n")[0].split()[:5]
    return len(words) == 5 and None not in map(finite_number, words)


def read_darknet(paths: list[Path], class_list: Path | None) -> Records:
    nearby = [
        *filter(None, [class_list]),
        *class_lists.class_lists_near(paths[0].absolute().parent),
    ]
    classes = class_lists.read_classes(nearby[0]) if nearby else {}
    lines = {path: list(_lines(path, classes)) for path in paths}
    long_lines = [line for its in lines.values() for line in its if len(line.shares) > 4]
    keypoint_numbers = _keypoint_numbers(long_lines, nearby) if long_lines else None
    records = [
        Record(
            place=str(path),
            source=path,
            names=(path.stem,),
            marks=[
                Mark(place=line.place, category=line.category, box=_box(line, keypoint_numbers))
                for line in lines.pop(path)
            ],
            in_shares=True,
        )
        for path in paths
    ]
    if nearby and not class_lists.is_yaml(nearby[0]):
        _refuse_title(nearby[0], list(classes.values()), records)
    return Records(records + list(_backgrounds(paths)), list(classes.values()))


def _refuse_title(path: Path, names: list[str], records: list[Record]) -> None:
    """Under a title, each box would take the name above its own, and none would take the last."""
    used = {mark.category for record in records for mark in record.marks}
    if len(names) > 1 and _TITLE.search(names[0]) and used and names[-1] not in used:
        raise InputError(
            f"{path}:1: {names[0][:60]!r} looks like a title, which would shift every class by "
            "one; remove the line, or rename it if it is class 0"
        )


def _backgrounds(paths: list[Path]) -> Iterator[Record]:
    """Where images/ lies beside labels/, an image with no label file has nothing in it."""
    labelled = {path.with_suffix("") for path in paths}
    for folder in sorted({path.parent for path in paths}):
        paired = paired_folder(folder)
        for image in image_paths(paired) if paired else ():
            if image.parent == paired and folder / image.stem not in labelled:
                yield Record(place=str(image), source=folder / image.name, names=(image.name,))


def _lines(path: Path, classes: dict[int, str]) -> Iterator[_Line]:
    for line_number, line in enumerate(read_text(path).splitlines(), 1):
        place, words = f"{path}:{line_number}", line.split()
        if not words:
            continue
        if "\0" in line:
            raise InputError(f"{place}: not UTF-8 text; save it as UTF-8")
        if len(words) < 5 or finite_number(words[0]) is None:
            raise InputError(f"{place}: {_LINE}, not {line[:60]!r}")
        index = number(words[0], place, "the class")
        if index < 0 or not index.is_integer() or (classes and index not in classes):
            known = f"one of the {len(classes)} listed" if classes else "a whole number"
            raise InputError(f"{place}: class {words[0]} is not {known}, counted from 0")
        if _is_blank(classes.get(int(index), "-")) and not all(map(_is_blank, classes.values())):
            raise InputError(
                f"{place}: class {words[0]} has no name; "
                "the list of classes must be UTF-8, with no empty lines"
            )
        shares = [number(word, place, "a coordinate") for word in words[1:]]
        yield _Line(place, classes.get(int(index), f"{index:.0f}"), shares)


def _is_blank(name: str) -> bool:
    return not name.strip("\0")  # UTF-16 leaves a NUL between the CR and the LF


def _keypoint_numbers(lines: list[_Line], nearby: list[Path]) -> int | None:
    """How many numbers follow each box, or None if these lines are polygons."""
    settings = next(filter(class_lists.is_yaml, nearby), None)
    if settings and (stated := class_lists.read_keypoint_numbers(settings)) is not None:
        return stated
    if len({len(line.shares) for line in lines}) > 1:
        return None
    count = len(lines[0].shares) - 4
    flags = {flag for line in lines for flag in line.shares[6::3]}
    each = 3 if count % 3 == 0 and flags <= {0, 1, 2} else 2
    if each == 3 and 2 in flags:  # visible, which no share of an image can be
        return count
    if count % each == 0 and 2 * sum(_is_posed(line.shares, each) for line in lines) > len(lines):
        points = count // each
        raise InputError(
            f"{lines[0].place}: this looks like a box with {points} keypoints, and not a polygon;"
            f" put kpt_shape: [{points}, {each}] beside names in the data set's YAML file"
        )
    return None


def _is_posed(shares: list[float], each: int) -> bool:
    """Keypoints lie in their box, and fill it or are far from its size taken as a point."""
    box = shapes.centred(*shares[:4])
    points = zip(shares[4::each], shares[5::each], strict=True)
    labelled = [point for point in points if any(point)]  # the others are put at 0, 0
    if not all(shapes.contains(box, *point, _KEYPOINT_MARGIN) for point in labelled):
        return False
    if not labelled or not shapes.contains(box, shares[2], shares[3], _KEYPOINT_MARGIN):
        return True
    spanned = shapes.around_points([share for point in labelled for share in point])
    return bool(shared_px2(spanned, box) > _MIN_FILLED * box.width_px * box.height_px)


def _box(line: _Line, keypoint_numbers: int | None) -> Box:
    place, _, shares = line
    if keypoint_numbers is not None:
        if len(shares) not in (4, 4 + keypoint_numbers):
            found = f"it has {1 + len(shares)} numbers"
            raise InputError(f"{place}: {found}, and kpt_shape calls for {5 + keypoint_numbers}")
        shares = shares[:4]
    if len(shares) % 2:
        raise InputError(f"{place}: {_LINE}, not {1 + len(shares)} numbers")
    if max(shares) > _MAX_SHARE:
        raise InputError(f"{place}: {max(shares):g} is not a share of the image, from 0 to 1")
    return shapes.centred(*shares) if len(shares) == 4 else shapes.around_points(shares)
