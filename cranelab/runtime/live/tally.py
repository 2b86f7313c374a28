"""The result of a run on a rig, gathered tick by tick."""

from collections import defaultdict
from collections.abc import Sequence

from cranelab.core.crane import TWISTLOCK_REACH_M
from cranelab.core.job import Leg
from cranelab.core.signals import Phase
from cranelab.results.estimates import ESTIMATED, Estimates
from cranelab.results.result import Result, judge
from cranelab.results.rig_run import CameraUse, Histogram, RigRun
from cranelab.runtime.live.messages import Beat
from cranelab.runtime.live.perception_worker import PerceptionWorker
from cranelab.runtime.live.session import Session
from cranelab.runtime.scorers import new_scorer
from cranelab.scenarios import Scenario
from cranelab.scenarios.expect import Outcome
from cranelab.scenarios.mission import Mission, sees_a_twin


class Tally:
    def __init__(self, scenario: Scenario, mission: Mission, legs: Sequence[Leg]) -> None:
        self._scenario, self._mission = scenario, mission
        legs = legs[:1] if mission.until else legs
        has_twin = sees_a_twin(scenario, mission.rig)
        self._scorer = new_scorer(scenario, len(legs)) if has_twin else Estimates(legs)
        self._lateness = Histogram()
        self._ages: dict[str, Histogram] = defaultdict(Histogram)
        self._failure = self.interrupted = ""
        self._last_s = 0.0

    def observe(self, beat: Beat) -> str:
        """A reason to end the run, or nothing."""
        tick, scorer, self._last_s = beat.tick, self._scorer, beat.tick.now_s
        assert tick.rig is not None
        self._lateness.add(beat.late_s)
        for view in tick.observations:
            self._ages[view.camera].add(tick.now_s - view.captured_s)
        self._failure = self._failure or tick.rig.fault
        if tick.rig.ending:
            self.interrupted = tick.rig.ending if tick.rig.ending.startswith("stopped by") else ""
        elif isinstance(scorer, Estimates):
            scorer.observe(tick)
        elif beat.truth is not None:
            scorer.observe(tick, beat.truth)
            return "the simulated twin collided" * (scorer.verdict()[0] == "collision")
        return ""

    def result(self, session: Session, perception: PerceptionWorker, unwritten: str) -> Result:
        self._failure = self._failure or session.failure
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
            injected=[*perception.faults.history, *session.workers],
            realtime_factor=1.0,
            renderer=perception.sensors.renderer_name,
            model_hashes=perception.sensors.model_hashes,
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
        kinds = {camera.kind for camera in rig.spreader_cameras}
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
