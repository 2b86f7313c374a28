"""What a label file says, before a class is chosen and the images are found."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cranelab.core.camera import ZoneCamera
from cranelab.core.errors import InputError
from cranelab.core.numerals import finite_number
from cranelab.core.signals import Box
from cranelab.core.text import decoded
from cranelab.core.units import Vec2

MAX_FILE_BYTES = 100_000_000

_IGNORE_FLAGS = ("ignore", "ignored", "difficult", "iscrowd", "is_crowd", "crowd")


@dataclass(frozen=True, slots=True, kw_only=True)
class Mark:
    place: str  # file and position, for messages
    category: str
    box: Box
    ignore: bool = False
    centre_px: Vec2 | None = None
    crouching: bool = False
    drawn_as: str = ""  # the kind of shape, if it has no area and so gives no box

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, self.box)):
            raise InputError(f"{self.place}: the box's numbers must be finite")


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """One image's entry."""

    place: str
    source: Path  # the label file
    names: tuple[str, ...]  # what the image may be called, likeliest first
    marks: list[Mark] = field(default_factory=list)
    size_px: tuple[int, int] | None = None
    in_shares: bool = False  # boxes are shares of the image's size, not pixels
    conditions: tuple[str, ...] = ()
    scene: str | None = None
    camera: ZoneCamera | None = None


@dataclass(frozen=True, slots=True)
class Records:
    images: list[Record]
    categories: list[str]  # those declared, used or not


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: over the limit of {MAX_FILE_BYTES // 10**6} MB; split it")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_text(path: Path) -> str:
    return decoded(read_bytes(path))


def number(text: str | None, place: str, name: str) -> float:
    if text is None:
        raise InputError(f"{place}: {name} is missing")
    if (value := finite_number(text)) is None:
        raise InputError(f"{place}: {name} must be a number such as 0.25, not {text[:40]!r}")
    return value


def is_true(value: object) -> bool:
    return str(value).strip().lower() in ("1", "1.0", "true", "yes")


def is_ignored(attributes: Mapping[str, object]) -> bool:
    """Whether a shape's attributes make it an ignore region, under any tool's name for that."""
    return any(is_true(value) for key, value in attributes.items() if key.lower() in _IGNORE_FLAGS)


def stated_size_px(width_px: float | None, height_px: float | None) -> tuple[int, int] | None:
    """Tools that do not know the size write 0."""
    return (round(width_px), round(height_px)) if width_px and height_px else None
