"""Reading a model's .npz file, which may be damaged, too large, or for another subject."""

import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cranelab.core.errors import InputError

HOLES, PEOPLE = "holes", "people"
MAX_BYTES = 16 * 2**20  # unpacked

Model = TypeVar("Model")

_DAMAGE = (  # of the archive, and then of an array
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(KeyError, ValueError, TypeError, OverflowError, MemoryError),
)


def read_model(
    path: Path,
    subject: str,
    format: int,
    build: Callable[[Mapping[str, NDArray[Any]]], Model],
    is_sound: Callable[[Model], bool],
) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB")
        with np.load(path, allow_pickle=False) as arrays:
            its_format = int(arrays["format"])
            if (its_subject := str(arrays.get("subject", HOLES))) != subject:
                raise InputError(f"{path}: is a model for {its_subject[:40]}, not for {subject}")
            if its_format != format:
                raise InputError(
                    f"{path}: this release reads model format {format}, not {its_format}"
                )
            model = build(arrays)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except _DAMAGE as error:
        raise InputError(f"{path}: not a model from 'cranelab train': {error}") from None
    if not is_sound(model):
        raise InputError(f"{path}: not a model from 'cranelab train': its arrays do not fit")
    return model
