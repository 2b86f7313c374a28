"""Where `detect` and `eval` write. Nothing is overwritten, and nothing is left half done."""

import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cranelab.core.errors import InputError


@contextmanager
def new_files(out: Path | None, default_stem: str, beside: str) -> Iterator[tuple[Path, Path]]:
    """A JSON file, and a name beside it that has the suffix `beside`. A failure removes both."""
    if out is None:
        numbers = (f"-{number}" if number > 1 else "" for number in itertools.count(1))
        names = (Path(f"{default_stem}{number}.json") for number in numbers)
        out = next(
            name
            for name in names
            if not any(map(os.path.lexists, (name, name.with_suffix(beside))))
        )
    if out.suffix.lower() != ".json":
        raise InputError(f"{out}: --out must name a .json file")
    other = out.with_suffix(beside)
    for path in (out, other):
        if os.path.lexists(path):
            raise InputError(f"{path}: already exists; choose another --out, or remove it first")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.touch(exist_ok=False)  # of two commands started together, only one gets it
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}") from error
    try:
        yield out, other
    except BaseException:
        out.unlink(missing_ok=True)
        if other.is_dir():
            shutil.rmtree(other)
        other.unlink(missing_ok=True)
        raise
