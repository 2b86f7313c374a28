"""What `cranelab console` does."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from cranelab.console.actions import Actions
from cranelab.console.server import serving
from cranelab.core.errors import MachineError
from cranelab.results.folder import DEFAULT_PARENT
from cranelab.results.result import Result
from cranelab.runtime import run
from cranelab.runtime.monitor import Monitor
from cranelab.runtime.playground import Playground
from cranelab.scenarios import sources
from cranelab.scenarios.case import Case
from cranelab.sim.scene import RendererChoice


def simulate(
    scenario: sources.Source,
    overrides: Sequence[str] = (),
    *,
    seed: int | None = None,
    renderer: RendererChoice = "auto",
    port: int = 0,
    paused: bool = False,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Until Ctrl-C. `on_ready` is given the page's address. Raises `InputError`."""
    case, monitor = Case.load(scenario, overrides, seed), Monitor()
    case.refuse_command()
    playground = Playground(case, monitor, renderer)
    with serving(monitor, Actions(monitor, case, playground, Path()), DEFAULT_PARENT, port) as url:
        on_ready(url)
        playground.play(paused=paused)


def watch(
    scenario: sources.Source,
    overrides: Sequence[str] = (),
    *,
    rig: str | Path,
    seed: int | None = None,
    port: int = 0,
    on_ready: Callable[[str], None] = print,
    on_end: Callable[[str], None] = print,
    **options: Any,
) -> Result | None:
    """One `run` on a rig, with its `options`. The page then stays, until Ctrl-C.

    There is no result if it was stopped. A failure of the rig is raised only at the end.
    """
    document, monitor = sources.opened(scenario), Monitor()
    actions = Actions(monitor, Case.load(document, overrides, seed), None, Path())
    result, failure = None, None
    with serving(monitor, actions, DEFAULT_PARENT, port) as url:
        on_ready(url)
        try:
            result, folder = run(
                document, overrides, seed=seed, rig=rig, monitor=monitor, **options
            )
            monitor.message = f"{result.in_a_line}\nThe run is in {folder}"
        except KeyboardInterrupt as interrupt:
            if not monitor.stop.is_set():
                raise
            monitor.message = str(interrupt)
        except MachineError as error:
            if monitor.run is None:
                raise
            monitor.message, failure = str(error), error
        monitor.mode = "ended"
        on_end(monitor.message)
        try:
            threading.Event().wait()
        except KeyboardInterrupt:
            if failure:
                raise failure from None
    return result
