"""Progress through the stages of a long job: bars on a terminal, and plain lines in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TaskID, TextColumn

_LINES_PER_STAGE = 10


@contextmanager
def stages() -> Iterator[Callable[[str, int, int, str], None]]:
    tasks: dict[str, TaskID] = {}
    logged: set[tuple[str, int]] = set()
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[note]}"))
    with Progress(*columns, console=Console(stderr=True), disable=not sys.stderr.isatty()) as bars:

        def show(stage: str, done: int, total: int, note: str) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total, note="")
            bars.update(tasks[stage], completed=done, note=note)
            if bars.disable and (line := (stage, _LINES_PER_STAGE * done // total)) not in logged:
                logged.add(line)
                print(f"{stage}: {done} of {total} {note}".rstrip(), file=sys.stderr, flush=True)

        yield show
