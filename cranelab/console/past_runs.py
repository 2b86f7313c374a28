"""The results in a folder, newest first."""

import heapq
import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from cranelab.core.errors import InputError
from cranelab.core.files import read_just_past
from cranelab.core.text import printable
from cranelab.results.folder import REPORT, RESULT

_MAX_LISTED = 200
_MAX_BYTES = 4 * 1024**2
_INDEX, _SUITE = "index.html", "suite.json"


def past_runs(runs: Path) -> list[dict[str, Any]]:
    found = {path.parent: path for name in (_INDEX, RESULT) for path in runs.glob(f"*/{name}")}
    times_s = {folder: path.stat().st_mtime for folder, path in found.items() if path.exists()}
    newest = heapq.nlargest(_MAX_LISTED, times_s, key=times_s.__getitem__)
    return [_described(folder) | {"time_s": times_s[folder]} for folder in newest]


def _described(folder: Path) -> dict[str, Any]:
    page = next((name for name in (REPORT, _INDEX) if (folder / name).is_file()), None)
    stored = _read(folder / RESULT) or _read(folder / _SUITE)
    return {
        "name": printable(folder.name),
        "page": page and f"{quote(folder.name, errors='replace')}/{page}",
        "passed": stored.get("passed"),
        "outcome": str(stored.get("outcome", "suite" if stored else "")),
        "reason": str(stored.get("reason", ""))[:200],
    }


def _read(path: Path) -> dict[str, Any]:
    """Empty if it is missing or spoilt: the others are still worth listing."""
    try:
        return dict(json.loads(read_just_past(path, _MAX_BYTES)))
    except (InputError, ValueError, TypeError, RecursionError):
        return {}
