"""Numbers as Modbus registers."""

import struct
from collections.abc import Sequence
from typing import Literal

WordType = Literal["int16", "uint16", "int32", "uint32", "float32"]

_FORMATS = {"int16": ">h", "uint16": ">H", "int32": ">i", "uint32": ">I", "float32": ">f"}


def to_words(value: float, kind: WordType | None, *, low_first: bool) -> list[int]:
    """No `kind` is a single bit. Raises `ValueError` for what does not fit: it never wraps."""
    if kind is None:
        return [bool(value)]
    try:
        data = struct.pack(_FORMATS[kind], value if kind == "float32" else round(value))
    except (struct.error, OverflowError, ValueError):
        raise ValueError(f"{value:g} does not fit in {kind}") from None
    words = list(struct.unpack(f">{len(data) // 2}H", data))
    return words[::-1] if low_first else words


def from_words(words: Sequence[int], kind: WordType | None, *, low_first: bool) -> float:
    if kind is None:
        return float(words[0])
    data = struct.pack(f">{len(words)}H", *(words[::-1] if low_first else words))
    return float(struct.unpack(_FORMATS[kind], data)[0])
