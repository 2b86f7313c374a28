"""One scenario on a rig, from the files to a folder of results."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event

from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.errors import InputError, MachineError
from cranelab.core.signals import Phase
from cranelab.hil.findings import refuse
from cranelab.results import folder as folders
from cranelab.results.estimates import ESTIMATED, Estimates
from cranelab.results.result import Result, judge
from cranelab.results.rig_run import CameraUse, Histogram, RigRun
from cranelab.runtime.live.eyes import Eyes
from cranelab.runtime.live.messages import Beat
from cranelab.runtime.live.session import Session
from cranelab.runtime.monitor import STOPPED, Monitor
from cranelab.runtime.progress import Progress
from cranelab.runtime.simulation import new_scorer
from cranelab.scenarios import Scenario, load_scenario, site
from cranelab.scenarios.arming import objections
from cranelab.scenarios.directing import refuse_changes
from cranelab.scenarios.expect import Outcome
from cranelab.scenarios.jobs import job_findings, with_job
from cranelab.scenarios.mission import Mission, briefing, on_rig, sees_a_twin
from cranelab.scenarios.rig import SPREADER_CAMERAS, Rig
from cranelab.scenarios.sources import Source
from cranelab.sim.scene import RendererChoice


def scenario_for(rig: Rig, source: Source, overrides: Sequence[str], seed: int | None) -> Scenario:
    owned = ("crane",) * (rig.crane is not None) + ("cameras",) * (not rig.has_sim_cameras)
    for override in overrides:
        if (section := override.strip().lower().replace("=", ".").split(".")[0]) in owned:
            raise InputError(
                f"--set {override[:80]}: the rig file has the {section}; change it there"
            )
    scenario = load_scenario(source, overrides, seed=seed, flown=rig.has_sim_cameras)
    refuse_changes(scenario)
    return on_rig(scenario, rig)


def connect(session: Session, scenario: Scenario, mission: Mission) -> tuple[Scenario, Mission]:
    """With the job, once nothing speaks against it."""
    survey = session.survey
    refuse([*survey.findings, *session.camera_faults()], mission.armed, MachineError)
    scenario, mission = with_job(scenario, mission, survey.positions, survey.job)
    refuse(objections(scenario, mission), mission.armed, InputError)
    if mission.first_motion is None:
        refuse(job_findings(scenario, mission, survey.positions), mission.armed, MachineError)
    return scenario, mission


def refuse_before_connecting(scenario: Scenario, mission: Mission) -> None:
    """What the zone cameras see depends on the slot, which the rig may have yet to give."""
    findings = objections(scenario, mission)
    early = (one for one in findings if one.part != "guard" or not mission.rig.zone_cameras)
    refuse(early, mission.armed, InputError)


def fly_on_rig(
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
        scenario, mission = connect(session, scenario, mission)
        eyes = session.load(scenario, mission, renderer, monitor.show)
        tally = _Tally(scenario, mission)
        flight = monitor.begin(scenario, briefing(scenario, mission), mission)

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
            unwritten = session.fly(folder / folders.RECORDING, on_beat, acknowledge)
        flight.result, monitor.mode = tally.result(session, eyes, unwritten), "ended"
        return flight.result, folder, tally.interrupted


class _Tally:
    def __init__(self, scenario: Scenario, mission: Mission) -> None:
        self._scenario, self._mission = scenario, mission
        self._scorer = (
            new_scorer(scenario, site.walks(scenario))
            if sees_a_twin(scenario, mission.rig)
            else Estimates(briefing(scenario, mission).job)
        )
        self._lateness = Histogram()
        self._ages: dict[str, Histogram] = defaultdict(Histogram)
        self._failure = self.interrupted = ""
        self._last_s = 0.0

    def observe(self, beat: Beat) -> str:
        tick, scorer, self._last_s = beat.tick, self._scorer, beat.tick.now_s
        assert tick.rig is not None
        self._lateness.add(beat.late_s)
        for view in tick.observations:
            self._ages[view.camera].add(tick.now_s - view.captured_s)
        self._failure = self._failure or tick.rig.fault
        if tick.rig.ending:
            self.interrupted = tick.rig.ending * tick.rig.ending.startswith("stopped by")
        elif isinstance(scorer, Estimates):
            scorer.observe(tick)
        elif beat.truth is not None:
            scorer.observe(tick, beat.truth)
            return "the simulated twin collided" * (scorer.verdict()[0] == "collision")
        return ""

    def result(self, session: Session, eyes: Eyes, unwritten: str) -> Result:
        cameras = {
            name: CameraUse(
                received=stream.counts.received,
                dropped=stream.counts.received - stream.counts.used,
                reconnects=stream.counts.reconnects,
                age=self._ages[name].spread(),
            )
            for name, stream in session.streams.items()
        }
        return judge(
            self._scenario,
            self._scorer,
            injected=[*eyes.faults.history, *session.workers],
            realtime_factor=1.0,
            renderer=eyes.sensors.renderer_name,
            model_hashes=eyes.sensors.model_hashes,
            verdict=self._verdict(),
            rig=RigRun(
                mission=self._mission,
                estimated=list(ESTIMATED) if isinstance(self._scorer, Estimates) else [],
                lateness=self._lateness.spread(),
                cameras=cameras,
                failure=self._failure or unwritten,
            ),
        ).model_copy(update={"duration_s": round(self._last_s, 6)})

    def _verdict(self) -> tuple[Outcome, str] | None:
        """Where the scorer's does not apply."""
        mission, rig, status = self._mission, self._mission.rig, self._scorer.status
        kinds = {rig.cameras[name].kind for name in SPREADER_CAMERAS if name in rig.cameras}
        fixed = kinds - {"sim"} and (rig.has_sim_axes or "sim" in kinds)
        also = "".join(f"; {why}" for why in (self._failure, self.interrupted) if why)
        if not mission.armed:
            return "open_loop", f"shadow mode: nothing was sent, so nothing is claimed{also}"
        if self._scenario.perception.holes != "ideal" and ("file" in kinds or fixed):
            return (
                "open_loop",
                f"these cameras cannot answer a command, so nothing is claimed{also}",
            )
        if self._failure or self.interrupted:
            return "fault", self._failure or self.interrupted
        aloft = status and status.phase is Phase.DONE and (status.height_m or 0) > TWISTLOCK_REACH_M
        if mission.until == "align" and aloft:
            return "held", "aligned, and stopped there as asked"
        return None
