"""What lies beside YOLO's label files: the classes' names, and the shape of any keypoints."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from cranelab.core.errors import InputError
from cranelab.learning.formats.records import read_text

_PATTERNS = ("*.names", "classes.txt", "labels.txt", "_darknet.labels", "*.yaml", "*.yml")
_NAMES_KEY = re.compile(r"""(?:^|[\r\n])["']?names["']? *:""")
_LEVELS = 4  # from labels/train/ up to the data set's own folder, and one to spare
_MAX_BYTES = 1_000_000


def class_lists_near(folder: Path) -> Iterator[Path]:
    """The nearest first."""
    for parent in [folder, *folder.parents][:_LEVELS]:
        for path in _lists_in(parent):
            if not path.is_file() or path.stat().st_size > _MAX_BYTES:
                continue
            if not is_yaml(path) or _NAMES_KEY.search(read_text(path)):
                yield path


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def read_classes(path: Path) -> dict[int, str]:
    if not is_yaml(path):
        return dict(enumerate(line.strip() for line in read_text(path).rstrip().splitlines()))
    keys = _keys(path)
    names = keys.get("names")
    if isinstance(names, list):
        names = dict(enumerate(names))
    if not isinstance(names, dict) or not all(
        str(index).isdecimal() and isinstance(name, str) for index, name in names.items()
    ):
        raise InputError(f"{path}: names must list the classes, or map numbers to them")
    if str(count := keys.get("nc", len(names))) != str(len(names)):
        cause = f"nc is {str(count)[:20]}, but names has {len(names)}"
        raise InputError(f"{path}: {cause}; a name that is missing shifts those after it")
    return {int(index): name for index, name in names.items()}


def read_keypoint_numbers(path: Path) -> int | None:
    """How many numbers follow the box on each line, if the YAML file is a pose data set's."""
    match _keys(path).get("kpt_shape"):
        case None:
            return None
        case [str(count), "2" | "3" as each] if re.fullmatch(r"\d{1,6}", count):
            return int(count) * int(each)
    raise InputError(f"{path}: kpt_shape must be the count of keypoints and 2 or 3, as in [17, 3]")


def _lists_in(folder: Path) -> Iterator[Path]:
    """In any letter case, as on Windows, and without the ._classes.names that macOS adds."""
    paths = sorted(path for path in folder.glob("*") if not path.name.startswith("._"))
    for pattern in _PATTERNS:
        yield from (path for path in paths if fnmatch(path.name.lower(), pattern))


def _keys(path: Path) -> dict[str, Any]:
    try:
        document = YAML(typ="base").load(read_text(path))  # keeps a class called 1.10 as text
    except (YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not readable YAML: {error}") from error
    return document if isinstance(document, dict) else {}
