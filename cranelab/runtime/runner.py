"""One scenario, from its file to a folder of results."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from cranelab.core.errors import InputError, MachineError
from cranelab.core.signals import Tick
from cranelab.results import folder as folders
from cranelab.results.recording import Recorder, Recording
from cranelab.results.repeat import as_overrides
from cranelab.results.result import Result
from cranelab.results.run_log import hide_secrets, log_verdict, run_log
from cranelab.runtime.monitor import Monitor
from cranelab.runtime.progress import Progress
from cranelab.runtime.simulation import Simulation
from cranelab.scenarios import Scenario, sources
from cranelab.scenarios.case import Case
from cranelab.scenarios.mission import Mission, Until
from cranelab.sim.scene import RendererChoice
from cranelab.sim.truth import Truth


class Run(NamedTuple):
    result: Result
    folder: Path


@run_log()
def run(
    scenario: sources.Source | Scenario,
    overrides: Sequence[str] = (),
    *,
    seed: int | None = None,
    out: str | Path | None = None,
    renderer: RendererChoice = "auto",
    report: bool = True,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    rig: str | Path | None = None,
    arm: bool = False,
    here: bool = False,
    until: Until | None = None,
    acknowledge: threading.Event | None = None,
    monitor: Monitor | None = None,
) -> Run:
    """Do what `cranelab run` does. Raises `InputError` or `MachineError`.

    After Ctrl-C, the `KeyboardInterrupt` says what was kept. On a `rig`, setting `acknowledge`
    does what the operator's button does, and a `monitor` is kept up to date.
    """
    if isinstance(scenario, Scenario):  # through the loader too, for its checks
        scenario, own = as_overrides(scenario)
        overrides = [*own, *overrides]
    document = sources.opened(scenario)
    case = Case.load(document, overrides, seed)
    case.refuse_command()
    if rig is None and (arm or here or until):
        raise InputError("--arm, --here and --until are for a real rig; give one with --rig")
    out = None if out is None else Path(out)
    if out is not None:
        folders.refuse_if_used(out)
    interrupted = ""
    if rig is None:
        result, folder = _simulate(case.resolve(), out, renderer, on_progress)
    else:
        from cranelab.runtime.live.runner import run_on_rig, scenario_for
        from cranelab.scenarios.rig_loading import load_rig

        mission = Mission.of(load_rig(rig), armed=arm is True, here=here, until=until)
        hide_secrets(mission.rig.model_dump())
        result, folder, interrupted = run_on_rig(
            scenario_for(mission.rig, document, overrides, seed),
            mission,
            out,
            renderer,
            on_progress,
            acknowledge or threading.Event(),
            monitor or Monitor(),
        )
    log_verdict(result)
    failure = result.rig.failure if result.rig else ""
    try:
        _keep(result, folder, renderer if report else None, on_progress)
    except (InputError, MachineError) as error:
        if not failure:
            raise
        raise MachineError(f"{failure}\nThe crane was stopped; {error}") from None
    if failure:
        raise MachineError(f"{failure}\nThe crane was stopped. The run is in {folder}")
    if interrupted:
        raise KeyboardInterrupt(f"the crane was stopped; the run so far is in {folder}")
    return Run(result, folder)


def _simulate(
    scenario: Scenario,
    out: Path | None,
    renderer: RendererChoice,
    on_progress: Callable[[Progress], None],
) -> tuple[Result, Path]:
    # The rig comes first, so that a machine that cannot run it is left no empty folder.
    with Simulation(scenario, renderer=renderer) as simulation:
        with folders.writing(out or folders.DEFAULT_PARENT):
            folder = folders.make(scenario, out)
        return _record(simulation, folder / folders.RECORDING, on_progress), folder


def _keep(
    result: Result,
    folder: Path,
    renderer: RendererChoice | None,
    on_progress: Callable[[Progress], None],
) -> None:
    """Without a `renderer`, there is no report."""
    with folders.writing(folder / folders.RESULT):
        folders.write_new(folder / folders.RESULT, result.model_dump_json(indent=2) + "\n")
    if renderer:
        try:
            _report(result, folder, renderer, on_progress)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(
                f"{folder} has the result and recording, but no report"
            ) from None


def _record(simulation: Simulation, path: Path, on_progress: Callable[[Progress], None]) -> Result:
    timeout_s = simulation.scenario.timeout_s
    with (
        _interrupts_deferred() as interrupted,
        folders.writing(path),
        Recorder(path, simulation.scenario) as recorder,
    ):

        def after_recording(tick: Tick, truth: Truth) -> None:
            on_progress(Progress.of(tick, timeout_s))
            if interrupted.is_set():
                raise KeyboardInterrupt(f"there is no verdict; the recording so far is {path}")

        return simulation.run(recorder.record, after_recording)


def _report(
    result: Result, folder: Path, renderer: RendererChoice, on_progress: Callable[[Progress], None]
) -> None:
    from cranelab.results.report.page import report_html  # FFmpeg and plotly are slow to import

    def drawn(time_s: float) -> None:
        on_progress(Progress(stage="report", time_s=time_s, total_s=result.duration_s))

    drawn(0.0)
    html = report_html(result, Recording(folder / folders.RECORDING), renderer, drawn)
    with folders.writing(folder / folders.REPORT):
        folders.write_new(folder / folders.REPORT, html)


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
