"""Columns of numbers from a CSV file, however a spreadsheet saved it."""

import csv
import io
import re
from array import array
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cranelab.core.errors import InputError
from cranelab.core.files import read_just_past
from cranelab.core.numerals import finite_number
from cranelab.core.units import Floats

MAX_BYTES = 100 * 2**20
_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 20
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")  # 1,250 may be a thousand and more
_IN_THOUSANDS = re.compile(r"[-+]?\d{1,3}([,.'\u2019\s]\d{3})+([,.]\d+)?")
_TOTALS = {"total", "totals", "grand total", "sum"}


class _Row(NamedTuple):
    line: int  # its last
    cells: list[str]
    spanned: list[str]  # the lines after its first, where a quoted cell goes on


def read_columns(
    path: Path, needed: Collection[str], optional: Collection[str] = ()
) -> dict[str, Floats]:
    """By lower-case heading; other columns are left out. Raises `InputError`."""
    text = _text(path)
    separator, heading_line, headings = _heading(path, text, needed, optional)
    wanted = [name for name in (*needed, *optional) if name in headings]
    if twice := [name for name in wanted if headings.count(name) > 1]:
        raise InputError(f"{path}:{heading_line}: there are two columns named {twice[0]}")
    columns = {name: (headings.index(name), array("d")) for name in wanted}
    marks: dict[str, int] = {}  # each decimal mark, and the first line that has it
    sure_of_comma = separator == ";"  # which spreadsheets use because the comma marks decimals
    for line, cells, spanned in _without_total(_rows(path, text, separator)):
        if line <= heading_line:
            continue
        for inner in spanned:  # a note may span lines, but a stray quote swallows rows
            if _is_data(inner.split(separator), [index for index, _ in columns.values()]):
                cause = f"a quote here is not closed, and hides the row {inner[:40]!r}"
                raise InputError(f"{path}:{line - len(spanned)}: {cause}")
        if any(cells[len(headings) :]):
            cause = f"{len(cells)} values under {len(headings)} headings"
            raise InputError(f"{path}:{line}: {cause}; is a comma also the decimal mark?")
        for name, (index, values) in columns.items():
            cell = cells[index] if index < len(cells) else ""
            values.append(_number(cell, f"{path}:{line}: {name}"))
            if "," in cell:
                marks.setdefault(",", line)
                sure_of_comma = sure_of_comma or not _GROUPED.fullmatch(cell)
            elif "." in cell:
                marks.setdefault(".", line)
    if "," in marks and ("." in marks or not sure_of_comma):
        cause = "a comma here could mark decimals or thousands; write numbers as 1250.5"
        raise InputError(f"{path}:{marks[',']}: {cause}")
    if not len(columns[wanted[0]][1]):
        raise InputError(f"{path}:{heading_line}: there are no rows under the headings")
    return {name: np.array(values) for name, (_, values) in columns.items()}


def _text(path: Path) -> str:
    content = read_just_past(path, MAX_BYTES)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB")
    # Only headings and numbers are read, so the code page of any other text does not matter.
    text = content.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path}:1: not plain text; save it as CSV UTF-8")
    return text


def _heading(
    path: Path, text: str, needed: Collection[str], optional: Collection[str]
) -> tuple[str, int, list[str]]:
    start = "".join(text[: 2**16].splitlines(keepends=True)[:_MOST_TITLE_ROWS])
    best: tuple[str, int, list[str]] = (",", 1, [])
    most = (0, 0)
    for separator in _SEPARATORS:
        for line, cells, _ in _rows(path, start, separator):
            written = [cell.lower() for cell in cells]
            headings = [cell if _as_name(cell) in written else _as_name(cell) for cell in written]
            # Of two rows that fit, one may be captions: take the one that is spelled exactly.
            fit = len(set(needed) & set(headings)), len({*needed, *optional} & set(written))
            if fit > most:
                best, most = (separator, line, headings), fit
    if missing := [name for name in needed if name not in best[2]]:
        cause = f"no column is headed {', '.join(missing)}"
        raise InputError(f"{path}:{best[1]}: {cause}; it needs {', '.join(needed)}")
    return best


def _as_name(heading: str) -> str:
    """`time (s)` is time_s, and so is NumPy's `# time_s`."""
    return re.sub(r"[\s_()\[\]]+", "_", heading.removeprefix("#")).strip("_")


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
        finite_number(cells[index].replace(",", ".")) is not None for index in indices
    )


def _number(cell: str, place: str) -> float:
    if (number := finite_number(cell.replace(",", "."))) is None:
        found = repr(cell[:40]) if cell else "empty"
        fix = "; leave out the mark between thousands" if _IN_THOUSANDS.fullmatch(cell) else ""
        raise InputError(f"{place} should be a number, not {found}{fix}")
    return number
