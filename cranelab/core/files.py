"""Reading a user's file, however large it is, and saying where a write failed."""

import errno
from pathlib import Path

from cranelab.core.errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def with_place(error: OSError, place: Path | str) -> str:
    """Its message. A write that finds no room names no file, so this names `place` instead."""
    if error.errno not in _NO_ROOM:
        return str(error)
    return f"cannot write {error.filename or place}: {error.strerror}"


def read_just_past(path: Path, max_bytes: int) -> bytes:
    """At most one byte more than `max_bytes`, so that the caller sees if the file is too large."""
    try:
        with path.open("rb") as file:
            return file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
