"""Progress through the stages of a long job: bars on a terminal, and plain lines in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, ProgressColumn, TaskID, TextColumn

_LINES_PER_STAGE = 10


def terminal_bars(*columns: ProgressColumn, transient: bool = True) -> Progress:
    """Nothing is drawn into a log."""
    hidden = not sys.stderr.isatty()
    return Progress(*columns, console=Console(stderr=True), transient=transient, disable=hidden)


@contextmanager
def stages() -> Iterator[Callable[[str, int, int, str], None]]:
    tasks: dict[str, TaskID] = {}
    logged: set[tuple[str, int]] = set()
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[note]}"))
    with terminal_bars(*columns, transient=False) as bars:

        def show(stage: str, done: int, total: int, note: str) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total, note="")
            bars.update(tasks[stage], completed=done, note=note)
            if bars.disable and (line := (stage, _LINES_PER_STAGE * done // total)) not in logged:
                logged.add(line)
                print(f"{stage}: {done} of {total} {note}".rstrip(), file=sys.stderr, flush=True)

        yield show
