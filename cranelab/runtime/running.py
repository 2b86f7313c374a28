"""One scenario, from its file to a folder of results."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from cranelab.core.errors import InputError, MachineError
from cranelab.results import folder as folders
from cranelab.results.recording import Recorder, Recording
from cranelab.results.repeat import as_overrides
from cranelab.results.result import Result
from cranelab.runtime.simulation import Simulation
from cranelab.scenarios import Scenario, load_scenario
from cranelab.sim.scene import RendererChoice


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    stage: Literal["simulate", "report"]
    time_s: float  # simulated
    total_s: float  # while simulating, the timeout: most runs end sooner
    phase: str = ""


class Run(NamedTuple):
    result: Result
    folder: Path


def run(
    scenario: str | Path | Scenario,
    overrides: Sequence[str] = (),
    *,
    seed: int | None = None,
    out: str | Path | None = None,
    renderer: RendererChoice = "auto",
    report: bool = True,
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> Run:
    """Do what `cranelab run` does. Raises `InputError` or `MachineError`.

    After Ctrl-C, the `KeyboardInterrupt` says what was kept.
    """
    if isinstance(scenario, Scenario):  # through the loader too, for its checks
        scenario, own = as_overrides(scenario)
        overrides = [*own, *overrides]
    scenario = load_scenario(scenario, overrides, seed=seed)
    out = None if out is None else Path(out)
    if out is not None:
        with _writing(out):
            folders.refuse_if_used(out)
    # The rig comes first, so that a machine that cannot run it is left no empty folder.
    with Simulation(scenario, renderer=renderer) as simulation:
        with _writing(out or folders.DEFAULT_PARENT):
            folder = folders.make(scenario, out)
        _record(simulation, folder / folders.RECORDING, on_progress)
        result = simulation.result()
    with _writing(folder / folders.RESULT):
        folders.write_new(folder / folders.RESULT, result.model_dump_json(indent=2) + "\n")
    if report:
        try:
            _report(result, folder, renderer, on_progress)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(
                f"{folder} has the result and recording, but no report"
            ) from None
    return Run(result, folder)


def _record(simulation: Simulation, path: Path, on_progress: Callable[[Progress], None]) -> None:
    timeout_s = simulation.scenario.timeout_s
    with (
        _interrupts_deferred() as interrupted,
        _writing(path),
        Recorder(path, simulation.scenario) as recorder,
    ):
        while not (simulation.finished or interrupted.is_set()):
            truth = simulation.truth  # a step ends by moving the world on
            tick = simulation.step()
            recorder.record(tick, truth)
            on_progress(
                Progress(
                    stage="simulate", time_s=tick.now_s, total_s=timeout_s, phase=tick.status.phase
                )
            )
    if interrupted.is_set():
        raise KeyboardInterrupt(f"there is no verdict; the recording so far is {path}")


def _report(
    result: Result, folder: Path, renderer: RendererChoice, on_progress: Callable[[Progress], None]
) -> None:
    from cranelab.results.report.page import report_html  # FFmpeg and plotly are slow to import

    def drawn(time_s: float) -> None:
        on_progress(Progress(stage="report", time_s=time_s, total_s=result.duration_s))

    drawn(0.0)
    html = report_html(result, Recording(folder / folders.RECORDING), renderer, drawn)
    with _writing(folder / folders.REPORT):
        folders.write_new(folder / folders.REPORT, html)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except FileExistsError as error:
        raise InputError(f"{error.filename}: already there, and will not be overwritten") from None
    except OSError as error:
        raise MachineError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _interrupts_deferred() -> Iterator[threading.Event]:
    """Turn Ctrl-C into a flag. Raised in the middle of a message, it would spoil the recording."""
    interrupted = threading.Event()
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) is signal.default_int_handler:
                    restore.callback(signal.signal, number, signal.default_int_handler)
                    signal.signal(number, lambda *_: interrupted.set())
        yield interrupted
