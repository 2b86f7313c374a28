"""The runs in a folder of results, by case and seed."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from cranelab.core.errors import InputError
from cranelab.core.files import read_just_past
from cranelab.core.text import decoded
from cranelab.results.folder import RECORDING, RESULT
from cranelab.results.result import Result
from cranelab.studies.batch.job import FROM_RESULT, Record
from cranelab.studies.batch.journal import JOURNAL, RUNS
from cranelab.studies.comparison.measures import Measured, measured

Key = tuple[str, str, int]  # the case, what was varied, and the seed
Runs = Mapping[Key, Measured]

NO_SEED = -1  # of an eval or a replay
_MAX_LINE_BYTES = 16 * 1024**2


def read_runs(folder: Path) -> dict[Key, Measured]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    for journal in folder.rglob(JOURNAL):
        raise InputError(f"{journal.parent}: it is unfinished; run it again, with that as --out")
    for recording in folder.rglob(RECORDING):
        if not recording.with_name(RESULT).exists():
            cause = f"this run ended with no {RESULT}, so it has no verdict"
            raise InputError(f"{recording.parent}: {cause}; run it again, or move it away")
    runs: dict[Key, Measured] = {}
    for place, record in _records(folder):
        varied = f" {json.dumps(record.varied, sort_keys=True)}" if record.varied else ""
        key = (record.case, varied, NO_SEED if record.seed is None else record.seed)
        if runs.setdefault(key, figures := measured(record)) != figures:
            cause = f"{record.case}, seed {record.seed}, is in {folder} twice, with other results"
            raise InputError(f"{place}: {cause}; name the one folder that is meant")
    if not runs:
        raise InputError(f"{folder}: it holds no {RUNS} or {RESULT}")
    return runs


def _records(folder: Path) -> Iterator[tuple[str, Record]]:
    batches, place = sorted(folder.rglob(RUNS)), ""
    try:
        for path in batches:
            with path.open("rb") as file:
                for number, line in enumerate(
                    iter(partial(file.readline, _MAX_LINE_BYTES), b""), 1
                ):
                    place = f"{path}:{number}"
                    if line.strip():
                        yield place, Record.model_validate_json(decoded(line))
        for path in sorted(folder.rglob(RESULT)):
            if not any(path.is_relative_to(one.parent) for one in batches):
                place = str(path)
                result = Result.model_validate_json(read_just_past(path, _MAX_LINE_BYTES))
                kept = result.model_dump(include=set(FROM_RESULT))
                scenario = result.scenario
                yield place, Record(case=scenario.name, seed=scenario.seed, varied={}, **kept)
    except ValidationError as error:
        detail = error.errors()[0]
        cause = " ".join([*map(str, detail["loc"]), detail["msg"]])
        raise InputError(f"{place}: not a result that this release reads: {cause}") from None
