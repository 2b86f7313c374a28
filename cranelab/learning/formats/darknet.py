"""YOLO txt labels: a file for each image, a line for each box, and a list of classes nearby."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from cranelab.core.errors import InputError
from cranelab.core.signals import Box
from cranelab.learning.formats.finding import paired_folder
from cranelab.learning.formats.records import Mark, Record, Records, between, number, read_bytes
from cranelab.learning.images import image_paths

_CLASS_LISTS = ("classes.txt", "labels.txt", "_darknet.labels")
_NOT_LABELS = ("classes", "labels", "train", "val", "valid", "test", "trainval", "license")
_YAML = (".yaml", ".yml")
_NAMES_KEY = re.compile(r"""(?:^|[\r\n])["']?names["']? *:""")
_TITLE = re.compile(
    r"^(#|//|\[)|:$|^(class|name|label|category)$|(?<![a-z])(classes|names|labels|categories)\b"
    r"|^class[ _]?name$",
    re.IGNORECASE,
)
_LEVELS = 4  # from labels/train/ up to the data set's own folder, and one to spare
_MAX_CLASS_LIST_BYTES = 1_000_000
_MAX_SHARE = 1.5  # boxes may overhang the image, but more than this must be pixels


def is_label_file(path: Path) -> bool:
    stem = path.stem.lower()
    return stem not in _NOT_LABELS and not stem.startswith("readme")


def read_darknet(paths: list[Path], class_list: Path | None) -> Records:
    class_list = class_list or _list_near(paths[0].absolute().parent)
    classes = _classes(class_list) if class_list else {}
    records = [
        Record(
            place=str(path),
            source=path,
            names=(path.stem,),
            marks=list(_marks(path, classes)),
            in_shares=True,
        )
        for path in paths
    ]
    if class_list and class_list.suffix.lower() not in _YAML:
        _refuse_title(class_list, list(classes.values()), records)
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


def _text(path: Path) -> str:
    # Class lists often have comments in a local code page, which are of no consequence.
    return read_bytes(path).decode("utf-8-sig", errors="replace")


def _marks(path: Path, classes: dict[int, str]) -> Iterator[Mark]:
    for line_number, line in enumerate(_text(path).splitlines(), 1):
        place, words = f"{path}:{line_number}", line.split()
        if not words:
            continue
        if "\0" in line:
            raise InputError(f"{place}: not UTF-8 text; save it as UTF-8")
        if len(words) < 5 or len(words) % 2 == 0:
            raise InputError(
                f"{place}: expected 'class x y width height' or a polygon, not {line[:60]!r}"
            )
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
        if max(shares) > _MAX_SHARE:
            raise InputError(f"{place}: {max(shares):g} is not a share of the image, from 0 to 1")
        yield Mark(place=place, category=classes.get(int(index), f"{index:.0f}"), box=_box(shares))


def _is_blank(name: str) -> bool:
    return not name.strip("\0")  # UTF-16 leaves a NUL between the CR and the LF


def _box(shares: list[float]) -> Box:
    if len(shares) == 4:
        x, y, width, height = shares
        return Box(x - width / 2, y - height / 2, width, height)
    xs, ys = shares[::2], shares[1::2]
    return between(min(xs), min(ys), max(xs), max(ys))


def _list_near(folder: Path) -> Path | None:
    """The nearest list. With none, classes go by their numbers."""
    for parent in [folder, *folder.parents][:_LEVELS]:
        for path in _lists_in(parent):
            if not path.is_file() or path.stat().st_size > _MAX_CLASS_LIST_BYTES:
                continue
            if path.suffix.lower() not in _YAML or _NAMES_KEY.search(_text(path)):
                return path
    return None


def _lists_in(folder: Path) -> Iterator[Path]:
    """In any letter case, as on Windows, and without the ._classes.names that macOS adds."""
    paths = sorted(path for path in folder.glob("*") if not path.name.startswith("._"))
    for pattern in ("*.names", *_CLASS_LISTS, *(f"*{suffix}" for suffix in _YAML)):
        yield from (path for path in paths if fnmatch(path.name.lower(), pattern))


def _classes(path: Path) -> dict[int, str]:
    if path.suffix.lower() not in _YAML:
        return dict(enumerate(line.strip() for line in _text(path).rstrip().splitlines()))
    try:
        document = YAML(typ="base").load(_text(path))  # "base" keeps a class called 1.10 as text
    except (YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not readable YAML: {error}") from error
    names = document.get("names") if isinstance(document, dict) else None
    if isinstance(names, list):
        names = dict(enumerate(names))
    if not isinstance(names, dict) or not all(
        str(index).isdecimal() and isinstance(name, str) for index, name in names.items()
    ):
        raise InputError(f"{path}: names must list the classes, or map numbers to them")
    return {int(index): name for index, name in names.items()}
