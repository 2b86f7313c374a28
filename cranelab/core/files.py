"""Reading a user's file, however large it is."""

from pathlib import Path

from cranelab.core.errors import InputError


def read_just_past(path: Path, most_bytes: int) -> bytes:
    """One byte more than `most_bytes` at most, so that the caller sees if the file is too large."""
    try:
        with path.open("rb") as file:
            return file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
