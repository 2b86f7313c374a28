"""Columns of numbers from a CSV file, however a spreadsheet saved it."""

import csv
import io
import math
import re
from array import array
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from cranelab.core.errors import InputError
from cranelab.core.files import read_just_past
from cranelab.core.units import Floats

MAX_BYTES = 100 * 2**20
_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 20
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")  # 1,250 may be a thousand and more


def read_columns(
    path: Path, needed: Collection[str], optional: Collection[str] = ()
) -> dict[str, Floats]:
    """By lower-case heading; other columns are left out. Raises `InputError`."""
    text = _text(path)
    separator, heading_line, headings = _heading(path, text, needed)
    wanted = [name for name in (*needed, *optional) if name in headings]
    if twice := [name for name in wanted if headings.count(name) > 1]:
        raise InputError(f"{path}:{heading_line}: there are two columns named {twice[0]}")
    columns = {name: (headings.index(name), array("d")) for name in wanted}
    marks: dict[str, int] = {}  # each decimal mark, and the first line that has it
    sure_of_comma = False
    for line, cells in _rows(path, text, separator):
        if line <= heading_line:
            continue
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


def _heading(path: Path, text: str, needed: Collection[str]) -> tuple[str, int, list[str]]:
    start = "".join(text[: 2**16].splitlines(keepends=True)[:_MOST_TITLE_ROWS])
    best: tuple[str, int, list[str]] = (",", 1, [])
    for separator in _SEPARATORS:
        for line, cells in _rows(path, start, separator):
            headings = [cell.lower() for cell in cells]
            if len(set(needed) & set(headings)) > len(set(needed) & set(best[2])):
                best = separator, line, headings
    if missing := [name for name in needed if name not in best[2]]:
        cause = f"no column is headed {', '.join(missing)}"
        raise InputError(f"{path}:{best[1]}: {cause}; it needs {', '.join(needed)}")
    return best


def _rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: {error}") from None


def _number(cell: str, place: str) -> float:
    try:
        number = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{place} should be a number, not {repr(cell[:40]) if cell else 'empty'}")
    return number
