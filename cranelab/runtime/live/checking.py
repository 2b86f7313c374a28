"""What `cranelab check` does: a look at a rig, and its first motion."""

from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event

from cranelab.core.axes import MainAxisName
from cranelab.core.errors import InputError, MachineError
from cranelab.core.signals import Phase, Tick
from cranelab.hil.findings import Finding
from cranelab.hil.step_response import judge_step
from cranelab.results import folder as folders
from cranelab.runtime.live.messages import Beat
from cranelab.runtime.live.runner import connect, refuse_before_connecting, scenario_for
from cranelab.runtime.live.session import Session
from cranelab.runtime.progress import Progress
from cranelab.scenarios.arming import objections
from cranelab.scenarios.jobs import job_findings, with_job
from cranelab.scenarios.mission import Mission
from cranelab.scenarios.rig_loading import load_rig

_THEN_THE_PROOF = (
    "after the step the drive is left to time out. If that trips it, it moves until its brake holds"
)


def check(
    rig: str | Path,
    scenario: str | Path = "pick",
    overrides: Sequence[str] = (),
    *,
    here: bool = False,
) -> list[Finding]:
    """It writes nothing to the rig."""
    mission = Mission.of(load_rig(rig), here=here)
    loaded = scenario_for(mission.rig, scenario, overrides, None)
    with Session(loaded, mission, as_if_armed=True) as session:
        survey, faults = session.survey, list(session.camera_faults())
        findings = [*survey.findings, *faults]
        findings += session.watch(session.streams)
    if not any(one.stops_any_run for one in survey.findings):
        try:
            loaded, mission = with_job(loaded, mission, survey.positions, survey.job)
            findings += job_findings(loaded, mission, survey.positions)
        except MachineError as error:
            found, _, fix = str(error).rpartition("; ")
            findings.append(Finding("job", found, fix, "running"))
    return findings + list(objections(loaded, mission))


def first_motion(
    rig: str | Path,
    axis: MainAxisName,
    scenario: str | Path = "pick",
    overrides: Sequence[str] = (),
    *,
    out: Path | None = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    acknowledge: Event | None = None,
) -> tuple[list[Finding], Path]:
    """It moves `axis` by 0.1 m or 0.5°, and proves its watchdog. It returns its recording too."""
    mission = Mission.of(load_rig(rig), here=True, armed=True, first_motion=axis)
    loaded = scenario_for(mission.rig, scenario, overrides, None)
    if (config := mission.rig.by_axis.get(axis)) is None:
        raise InputError(f"--axis {axis}: the crane has no such drive")
    if config.profile == "manual":
        raise InputError(f"--axis {axis}: it is manual, so only the driver moves it")
    refuse_before_connecting(loaded, mission)
    ticks: list[Tick] = []

    def on_beat(beat: Beat) -> str:
        if ticks or beat.tick.status.phase is Phase.FAULT or any(beat.tick.command.all_speeds):
            ticks.append(beat.tick)
        on_progress(Progress.of(beat.tick, loaded.timeout_s))
        return ""

    with Session(loaded, mission) as session:
        loaded, mission = connect(session, loaded, mission, on_progress)
        session.load(loaded, mission, "auto")
        if config.is_driven:
            on_progress(Progress.of_arming(_THEN_THE_PROOF))
        with folders.writing(out or folders.DEFAULT_PARENT):
            folder = folders.make(loaded.model_copy(update={"name": f"first-motion-{axis}"}), out)
            unwritten = session.run(folder / folders.RECORDING, on_beat, acknowledge or Event())
    if session.interrupted:
        raise KeyboardInterrupt("the crane was stopped")
    findings = judge_step(ticks, axis, config, session.nominal.crane.axes[axis])
    if session.failure:
        findings.append(Finding("control", session.failure, "look at the drives, and try again"))
    if config.is_driven:
        unproved = Finding("watchdog", "not proved: the step ended without power", "try again")
        findings.append(session.watchdog or unproved)
    if unwritten:
        findings.append(Finding("recording", unwritten, "free some room"))
    return findings, folder / folders.RECORDING
