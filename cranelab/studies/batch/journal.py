"""A batch's folder, and the file in it that keeps each run as soon as it has ended."""

import fcntl
import json
import os
from pathlib import Path

from cranelab.core.errors import InputError
from cranelab.results import folder as folders
from cranelab.studies.batch.job import JobResult, Record

JOURNAL, RUNS = "unfinished.jsonl", "runs.jsonl"


class Journal:
    """Only its places are in memory. Raises `InputError` if the folder is in other use."""

    def __init__(self, out: Path | None, name: str) -> None:
        with folders.writing(out or folders.DEFAULT_PARENT):
            resumed = out is not None and (out / JOURNAL).is_file()
            self.folder = out if out and resumed else folders.make_named(name, out)
            self._file = (self.folder / JOURNAL).open("a+b")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._file.close()
            raise InputError(f"{self.folder}: another cranelab is writing there") from None
        self._offsets: dict[str, int] = {}
        self._file.seek(offset := 0)
        for line in self._file:
            try:
                entry = json.loads(line)
                # One that crashed may have been killed with the batch, so it is tried again.
                if not Record.model_validate(entry["record"]).is_error:
                    self._offsets[entry["key"]] = offset
            except (ValueError, KeyError, TypeError):
                pass  # cut short by a kill or a full disk
            offset += len(line)
        if offset:  # its last line may have been cut short
            self._file.write(b"\n")

    def __contains__(self, key: str) -> bool:
        return key in self._offsets

    def __getitem__(self, key: str) -> JobResult:
        self._file.seek(self._offsets[key])
        entry = json.loads(self._file.readline())
        return JobResult(record=Record.model_validate(entry["record"]), wall_s=entry["wall_s"])

    def add(self, key: str, done: JobResult) -> None:
        entry = {"key": key, "wall_s": done.wall_s, "record": done.record.model_dump(mode="json")}
        with folders.writing(self.folder / JOURNAL):
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(json.dumps(entry).encode() + b"\n")
            self._file.flush()
        self._offsets[key] = offset

    def close(self, *, finished: bool) -> None:
        if finished:
            (self.folder / JOURNAL).unlink()
        with folders.writing(self.folder / JOURNAL):
            self._file.close()
