"""What a worker's process does with a job."""

import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from cranelab.core.errors import InputError, MachineError
from cranelab.core.files import with_place
from cranelab.core.plugins import imported_afresh
from cranelab.results import folder as folders
from cranelab.results.recording import Recorder, Recording
from cranelab.results.result import Result
from cranelab.runtime import Simulation
from cranelab.runtime.emulator.lockstep import StackFailed, fly_with_command
from cranelab.scenarios.case import Case
from cranelab.studies.batch.data_runs import run_on_data
from cranelab.studies.batch.job import FROM_RESULT, POSTER, VIDEO, BatchJob, JobResult
from cranelab.studies.batch.watchdog import Watchdog, watched


def work(job: BatchJob, logs: Path, stall_timeout_s: float) -> JobResult:
    started_s = time.perf_counter()
    with (
        watched(logs, stall_timeout_s) as watchdog,
        imported_afresh(),
        tempfile.TemporaryDirectory(dir=logs) as scratch,
    ):
        out = Path(scratch)
        try:
            if isinstance(job.case, Case):
                fields = _run(job, job.case, out if job.reported else None, watchdog)
            else:
                fields = run_on_data(job.case, out if job.reported else None, watchdog.feed)
        except InputError as error:
            return job.errored("bad_input", str(error))
        except MachineError as error:
            return job.errored("machine_failed", str(error))
        except OSError as error:
            return job.errored("machine_failed", with_place(error, out))
        except StackFailed as error:
            return job.errored("crashed", str(error))
        except (Exception, SystemExit):
            return job.errored("crashed", traceback.format_exc().rstrip())
        files = {path.name: path.read_bytes() for path in out.iterdir()}
    return JobResult(
        record=job.record(**fields), wall_s=time.perf_counter() - started_s, files=files
    )


def _run(job: BatchJob, case: Case, out: Path | None, watchdog: Watchdog) -> dict[str, Any]:
    scenario, recording = case.resolve(job.seed), out and out / folders.RECORDING
    if case.plan.command:
        result = fly_with_command(
            scenario,
            case.plan.command,
            cwd=Path(case.plan.command_in),
            protocol=case.plan.protocol,
            renderer=job.renderer,
            stall_timeout_s=watchdog.stall_timeout_s,
            recording=recording,
            log=out and out / "stack.log",
            on_progress=watchdog.feed,
        )
    else:
        with Simulation(scenario, renderer=job.renderer) as simulation, ExitStack() as held:
            sinks = [held.enter_context(Recorder(recording, scenario)).record] if recording else []
            result = simulation.run(lambda *_: watchdog.feed(), *sinks)
    if out:
        _report(job, result, out, watchdog.feed)
    kept = {name: getattr(result, name) for name in FROM_RESULT}
    return kept | {"drawn": case.draws(scenario.seed)}


def _report(job: BatchJob, result: Result, out: Path, on_progress: Callable[..., None]) -> None:
    from cranelab.results.report.page import report_html  # FFmpeg and plotly are slow to import
    from cranelab.results.report.video import Video

    def keep(video: Video) -> None:
        (out / VIDEO).write_bytes(video.mp4)
        (out / POSTER).write_bytes(video.poster_jpeg)

    recording = Recording(out / folders.RECORDING)
    html = report_html(result, recording, job.renderer, on_progress, keep, job.command)
    folders.write_new(out / folders.REPORT, html)
    folders.write_new(out / folders.RESULT, result.model_dump_json(indent=2) + "\n")
