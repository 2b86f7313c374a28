"""Where a run's files go. An earlier run's are never overwritten."""

import itertools
import logging
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, TypeVar

from cranelab.core.errors import InputError, MachineError
from cranelab.results import run_log
from cranelab.scenarios import Scenario

File = TypeVar("File", TextIO, BinaryIO)

RESULT, RECORDING, REPORT = "result.json", "run.mcap", "report.html"
DEFAULT_PARENT = Path("runs")
_LONGEST_NAME = 50  # at four bytes a character, still inside a file name's 255

_log = logging.getLogger(__name__)


def refuse_if_used(out: Path) -> None:
    with writing(out):
        nearest = next(path for path in (out, *out.parents) if path.exists() or path.is_symlink())
        if not nearest.is_dir():
            raise InputError(f"{nearest}: not a folder, so the run cannot be written to {out}")
        if nearest == out and any(out.iterdir()):
            raise InputError(f"{out}: the folder is not empty; choose another, or remove it first")


def make(scenario: Scenario, out: Path | None) -> Path:
    _log.info("scenario %s, seed %d", scenario.name, scenario.seed)
    return make_named(f"{file_name(scenario.name)}-seed{scenario.seed}", out)


def make_named(name: str, out: Path | None) -> Path:
    """`out`, or else a new folder under runs/. An open `run_log` goes there."""
    if out is not None:
        refuse_if_used(out)
        out.mkdir(parents=True, exist_ok=True)
    folder = out or _numbered(name)
    run_log.write_into(folder)
    return folder


def _numbered(name: str) -> Path:
    DEFAULT_PARENT.mkdir(exist_ok=True)
    for number in itertools.count(1):
        folder = DEFAULT_PARENT / (f"{name}-{number}" if number > 1 else name)
        try:
            folder.mkdir()  # of two runs started together, only one gets it
        except FileExistsError:
            continue
        break
    return folder


def file_name(text: str) -> str:
    """A user's text, as one harmless part of a path."""
    return re.sub(r"\W+", "-", text)[:_LONGEST_NAME].strip("-") or "scenario"


def new_file(path: Path) -> AbstractContextManager[TextIO]:
    return _all_or_none(path, path.open("x", encoding="utf-8", newline=""))


def new_binary_file(path: Path) -> AbstractContextManager[BinaryIO]:
    return _all_or_none(path, path.open("xb"))


@contextmanager
def _all_or_none(path: Path, file: File) -> Iterator[File]:
    """Half a file would pass for a result."""
    try:
        with file:
            yield file
    except BaseException:
        path.unlink()
        raise


def write_new(path: Path, text: str) -> None:
    with new_file(path) as file:
        file.write(text)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except FileExistsError as error:
        raise InputError(f"{error.filename}: already there, and will not be overwritten") from None
    except OSError as error:
        raise MachineError(f"cannot write {path}: {error.strerror or error}") from error


def recording_at(path: Path) -> Path:
    """Users may name a recording, or the folder that holds it."""
    return path / RECORDING if path.is_dir() else path
