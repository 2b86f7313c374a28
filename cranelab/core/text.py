"""Users' text stays text, wherever it is read or written."""

import math
import re
from collections.abc import Iterable

Cell = float | str | None


def decoded(content: bytes) -> str:
    """A data file's text, as UTF-8. A note in another code page spoils only its own letters."""
    return content.decode("utf-8-sig", errors="replace")


def printable(text: str, *, lines: bool = False) -> str:
    """So that it cannot steer a terminal, or spoil an XML file. `lines` keeps its line breaks."""
    kept = "\n" if lines else ""
    return "".join(
        char if char.isprintable() or char in kept else repr(char)[1:-1] for char in text
    )


def listed(names: Iterable[object], limit: int = 20) -> str:
    """What a file holds, cut to a length that suits a message."""
    texts = [str(name)[:60] for name in names]
    more = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + more if texts else "nothing"


def csv_cell(cell: Cell) -> str:
    """A spreadsheet must not take it for a formula."""
    if isinstance(cell, str):
        line = " ".join(cell.split())
        return f"'{line}" if line.startswith(("=", "+", "-", "@")) else line
    if isinstance(cell, int):
        return str(cell)
    return "" if cell is None or not math.isfinite(cell) else f"{cell + 0.0:.10g}"


def in_markdown(text: str) -> str:
    """For a line or a table's cell. Character references are never markup, a link or a mention."""
    markup = r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])"  # inside a word, _ is none
    escaped = re.sub(markup, lambda found: f"&#{ord(found[0])};", printable(text))
    return re.sub(r"@(?=\w)|:(?=//)|(?<=www)\.", lambda found: f"{found[0]}&#8203;", escaped)
