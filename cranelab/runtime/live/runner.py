"""One scenario on a rig, from the files to a folder of results."""

from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event

from cranelab.core.errors import InputError, MachineError
from cranelab.hil.findings import refuse
from cranelab.results import folder as folders
from cranelab.results.result import Result
from cranelab.runtime.live.messages import Beat
from cranelab.runtime.live.session import Session
from cranelab.runtime.live.tally import Tally
from cranelab.runtime.monitor import STOPPED, Monitor
from cranelab.runtime.progress import Progress
from cranelab.scenarios import Scenario, load_scenario
from cranelab.scenarios.arming import objections
from cranelab.scenarios.jobs import job_findings, with_job
from cranelab.scenarios.mission import Mission, on_rig, refuse_changes
from cranelab.scenarios.rig import Rig
from cranelab.scenarios.safeguards import stated_safeguards
from cranelab.scenarios.sources import Source
from cranelab.sim.scene import RendererChoice


def scenario_for(rig: Rig, source: Source, overrides: Sequence[str], seed: int | None) -> Scenario:
    owned = ("crane",) * (rig.crane is not None) + ("cameras",) * (not rig.has_sim_cameras)
    for override in overrides:
        if (section := override.strip().lower().replace("=", ".").split(".")[0]) in owned:
            raise InputError(
                f"--set {override[:80]}: the rig file has the {section}; change it there"
            )
    scenario = load_scenario(source, overrides, seed=seed, to_run=rig.has_sim_cameras)
    refuse_changes(scenario)
    return on_rig(scenario, rig)


def connect(
    session: Session, scenario: Scenario, mission: Mission, on_progress: Callable[[Progress], None]
) -> tuple[Scenario, Mission]:
    """With the job, once nothing speaks against it."""
    survey = session.survey
    refuse([*survey.findings, *session.camera_faults()], mission.armed, MachineError)
    scenario, mission = with_job(scenario, mission, survey.positions, survey.job)
    refuse(objections(scenario, mission), mission.armed, InputError)
    if mission.first_motion is None:
        refuse(job_findings(scenario, mission, survey.positions), mission.armed, MachineError)
    if mission.armed:
        zones = (name for name, config in mission.rig.zone_cameras.items() if config.kind != "file")
        refuse(session.watch(zones), mission.armed, MachineError)
        on_progress(Progress.of_arming(stated_safeguards(mission.rig)))
    return scenario, mission


def refuse_before_connecting(scenario: Scenario, mission: Mission) -> None:
    """What the zone cameras see depends on the slot, which the rig may have yet to give."""
    early = (one for one in objections(scenario, mission) if one.part != "zones")
    refuse(early, mission.armed, InputError)


def run_on_rig(
    scenario: Scenario,
    mission: Mission,
    out: Path | None,
    renderer: RendererChoice,
    on_progress: Callable[[Progress], None],
    acknowledge: Event,
    monitor: Monitor,
) -> tuple[Result, Path, str]:
    """The result, its folder, and the signal that ended it, if one did."""
    refuse_before_connecting(scenario, mission)
    with Session(scenario, mission) as session:
        scenario, mission = connect(session, scenario, mission, on_progress)
        perception = session.load(scenario, mission, renderer, monitor.show)
        tally = Tally(scenario, mission, session.nominal.legs)
        run = monitor.begin(scenario, session.nominal, mission)

        def on_beat(beat: Beat) -> str:
            monitor.mode = "running"
            monitor.publish(beat.tick, beat.truth, beat.links)
            on_progress(Progress.of(beat.tick, scenario.timeout_s))
            return tally.observe(beat) or STOPPED * monitor.stop.is_set()

        if monitor.stop.is_set():
            raise KeyboardInterrupt(f"{STOPPED} before it began")
        with folders.writing(out or folders.DEFAULT_PARENT):
            folder = folders.make(scenario, out)
        with folders.writing(folder / folders.RECORDING):
            unwritten = session.run(folder / folders.RECORDING, on_beat, acknowledge)
        run.result, monitor.mode = tally.result(session, perception, unwritten), "ended"
        return run.result, folder, tally.interrupted
