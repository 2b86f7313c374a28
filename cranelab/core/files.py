"""Reading a user's file, however large it is, and saying where a write failed."""

import errno
import io
import traceback
from pathlib import Path

from cranelab.core.errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def with_place(error: OSError, place: Path | str) -> str:
    """Its message. A write that finds no room names no file, so this finds it, or names `place`."""
    if error.errno not in _NO_ROOM:
        return str(error)
    return f"cannot write {error.filename or _being_written(error) or place}: {error.strerror}"


def _being_written(error: OSError) -> str | None:
    """The innermost file that was open for writing, in whichever library the error came from."""
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        for value in frame.f_locals.values():
            if isinstance(value, io.IOBase) and set(str(getattr(value, "mode", ""))) & set("wxa+"):
                return str(getattr(value, "name", "")) or None
    return None


def read_just_past(path: Path, most_bytes: int) -> bytes:
    """One byte more than `most_bytes` at most, so that the caller sees if the file is too large."""
    try:
        with path.open("rb") as file:
            return file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
