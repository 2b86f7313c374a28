"""Columns of numbers from a CSV file, however a spreadsheet saved it."""

import csv
import io
import re
from array import array
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cranelab.core.conversions import conversion_factor
from cranelab.core.errors import InputError
from cranelab.core.files import read_just_past
from cranelab.core.numerals import finite_number
from cranelab.core.text import decoded, listed
from cranelab.core.units import Floats

MAX_BYTES = 100 * 2**20
_SAMPLE_CELLS = 10
_SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 20
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")  # 1,250 may be a thousand and more
_IN_THOUSANDS = re.compile(r"[-+]?\d{1,3}([,.'\u2019\s]\d{3})+([,.]\d+)?")
_TOTALS = {"total", "totals", "grand total", "sum"}


class _Row(NamedTuple):
    line: int  # its last
    cells: list[str]
    spanned: list[str]  # the lines after its first, where a quoted cell goes on


class _Column(NamedTuple):
    place: int  # among a row's cells
    factor: float  # from the heading's unit to the name's


class _Heading(NamedTuple):
    separator: str
    line: int
    cells: list[str]


class Columns(dict[str, Floats]):
    """A table's numbers, by the names that were asked for and in their units."""

    unused: dict[str, set[str]]  # each other heading as it is written, and some of its cells


def read_columns(path: Path, needed: Collection[str], optional: Collection[str] = ()) -> Columns:
    """The one reader of users' CSV files. Raises `InputError`.

    Each name ends in its unit, and a heading may state another.
    """
    text = _text(path)
    heading = _heading(path, text, needed, [*needed, *optional])
    found = _chosen_columns(path, heading, needed, optional)
    used = [column.place for column in found.values()]
    values = {name: array("d") for name in found}
    # With no heading, a first column numbers the rows, as pandas and R write it.
    samples: dict[int, set[str]] = {
        at: set() for at, title in enumerate(heading.cells) if at not in used and (title or at)
    }
    marks: dict[str, int] = {}  # each decimal mark, and the first line that has it
    sure_of_comma = heading.separator == ";"  # which spreadsheets use beside decimal commas
    for line, cells in _data_rows(path, text, heading, used):
        for at, sample in samples.items():
            if len(sample) < _SAMPLE_CELLS and cells[at]:
                sample.add(cells[at])
        for name, column in found.items():
            values[name].append(_number(cell := cells[column.place], f"{path}:{line}: {name}"))
            if "," in cell:
                marks.setdefault(",", line)
                sure_of_comma = sure_of_comma or not _GROUPED.fullmatch(cell)
            elif "." in cell:
                marks.setdefault(".", line)
    if "," in marks and ("." in marks or not sure_of_comma):
        cause = "a comma here could mark decimals or thousands; write numbers as 1250.5"
        raise InputError(f"{path}:{marks[',']}: {cause}")
    if not any(values.values()):
        raise InputError(f"{path}:{heading.line}: there are no rows under the headings")
    table = Columns({name: found[name].factor * np.array(values[name]) for name in found})
    table.unused = {
        heading.cells[at] or f"column {at + 1}": sample for at, sample in samples.items() if sample
    }
    return table


def cell_number(cell: str) -> float | None:
    """With a decimal point or comma. None for anything else."""
    return finite_number(cell.replace(",", "."))


def _chosen_columns(
    path: Path, heading: _Heading, needed: Collection[str], optional: Collection[str]
) -> dict[str, _Column]:
    found, place = {}, f"{path}:{heading.line}"
    for name, (first, *others) in _columns_for([*needed, *optional], heading.cells).items():
        if others:
            both = f"{heading.cells[first.place]!r} and {heading.cells[others[0].place]!r}"
            raise InputError(f"{place}: there are two columns for {name}, {both}")
        found[name] = first
    if missing := [name for name in needed if name not in found]:
        raise InputError(
            f"{place}: no column is headed {', '.join(missing)}."
            f" It has {listed(filter(None, heading.cells))}; it needs {', '.join(needed)}"
            + (f", and may have {', '.join(optional)}" if optional else "")
        )
    return found


def _data_rows(
    path: Path, text: str, heading: _Heading, used: list[int]
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line, and at least a cell for each heading."""
    width = len(heading.cells)
    for line, cells, spanned in _without_total(_rows(path, text, heading.separator)):
        if line <= heading.line:
            continue
        for inner in spanned:  # a note may span lines, but a stray quote swallows rows
            if any(_is_data(row.cells, used) for row in _rows(path, inner, heading.separator)):
                cause = f"a quote here is not closed, and hides the row {inner[:40]!r}"
                raise InputError(f"{path}:{line - len(spanned)}: {cause}")
        if any(cells[width:]):
            cause = f"{len(cells)} values under {width} headings"
            raise InputError(f"{path}:{line}: {cause}; is a comma also the decimal mark?")
        yield line, cells + [""] * (width - len(cells))


def _text(path: Path) -> str:
    content = read_just_past(path, MAX_BYTES)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB")
    if b"\0" in content:
        raise InputError(f"{path}:1: not plain text; save it as CSV UTF-8")
    return decoded(content)


def _heading(path: Path, text: str, needed: Collection[str], names: list[str]) -> _Heading:
    """The row that has most of the names; or failing that, the first with the most words."""

    def fit(row: _Heading) -> tuple[int, int, int]:
        # Of two rows that fit, one may be captions: take the one that is spelled exactly.
        exact = set(names) & {cell.lower() for cell in row.cells}
        words = sum(any(map(str.isalpha, cell)) for cell in row.cells)
        return len(_columns_for(needed, row.cells)), len(exact), words

    start = "".join(text[: 2**16].splitlines(keepends=True)[:_MAX_TITLE_ROWS])
    rows = (
        _Heading(separator, line, cells)
        for separator in _SEPARATORS
        for line, cells, _ in _rows(path, start, separator)
    )
    return max(rows, key=fit, default=_Heading(",", 1, []))


def _columns_for(names: Collection[str], headings: list[str]) -> dict[str, list[_Column]]:
    """Those of the best spelling: the name itself, else its unit, else another unit."""
    spelled: dict[str, dict[int, list[_Column]]] = {}
    for place, heading in enumerate(headings):
        written = _as_name(heading)
        for name in names:
            stem, _, unit = name.rpartition("_")
            if written == name:
                rank, factor = int(heading.lower() != name), 1.0
            elif written.startswith(f"{stem}_"):
                stated = written.removeprefix(f"{stem}_")
                rank, factor = 2, conversion_factor(stated, unit) or 0.0
            else:
                continue
            if factor:
                spelled.setdefault(name, {}).setdefault(rank, []).append(_Column(place, factor))
    return {name: spelled[name][min(spelled[name])] for name in names if name in spelled}


def _as_name(heading: str) -> str:
    """`Time (s)` is time_s, and so is NumPy's `# time_s`."""
    return re.sub(r"[\s_()\[\]]+", "_", heading.lower().removeprefix("#")).strip("_")


def _rows(path: Path, text: str, separator: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield _Row(reader.line_num, cells, "".join(row).splitlines()[1:])
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: {error}") from None


def _without_total(rows: Iterator[_Row]) -> Iterator[_Row]:
    """A spreadsheet's last row of sums is numbers too, and only its label tells it apart."""
    above: list[str] = []
    last: _Row | None = None
    for row in rows:
        if last:
            yield last
            above = last.cells
        last = row
    if last and not _TOTALS & {cell.lower().rstrip(":") for cell in set(last.cells) - set(above)}:
        yield last


def _is_data(cells: list[str], indices: list[int]) -> bool:
    return max(indices) < len(cells) and all(
        cell_number(cells[index]) is not None for index in indices
    )


def _number(cell: str, place: str) -> float:
    if (number := cell_number(cell)) is None:
        found = repr(cell[:40]) if cell else "empty"
        fix = "; leave out the mark between thousands" if _IN_THOUSANDS.fullmatch(cell) else ""
        raise InputError(f"{place} should be a number, not {found}{fix}")
    return number
