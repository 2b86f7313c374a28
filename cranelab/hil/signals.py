"""Between tags and the raw numbers that links carry."""

import math
from collections.abc import Iterable, Sequence

from cranelab.hil.protocols.address import Address, Values
from cranelab.hil.tags import Flag, Tag, Value

Outputs = list[tuple[Tag | None, float]]  # a rig may leave a tag out


def raw(tag: Tag, values: Values) -> float:
    return values[tag.address] if tag.fixed is None else tag.fixed


def number(tag: Value, values: Values) -> float:
    return raw(tag, values) * (tag.scale or 1.0)


def is_set(tag: Flag, values: Values) -> bool:
    word = raw(tag, values)
    if not math.isfinite(word):
        return False
    return bool(word if tag.bit is None else int(word) >> tag.bit & 1) != tag.invert


def at_corners(flags: Sequence[Flag], values: Values) -> tuple[bool, bool, bool, bool]:
    """One signal may stand for several corners."""
    a, b, c, d = (is_set(flags[corner % len(flags)], values) for corner in range(4))
    return a, b, c, d


def as_raw(outputs: Iterable[tuple[Tag | None, float]]) -> dict[Address, float]:
    """Bits that share a word are put together, and its other bits are 0."""
    values: dict[Address, float] = {}
    for tag, value in outputs:
        if isinstance(tag, Flag):
            bit = int(bool(value) != tag.invert) << (tag.bit or 0)
            values[tag.address] = values.get(tag.address, 0) + bit
        elif tag is not None:
            values[tag.address] = value / (tag.scale or 1.0) if isinstance(tag, Value) else value
    return values
