"""What `cranelab check` does: a look at a rig, and its first motion."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from threading import Event

from cranelab.core.crane import AxisName
from cranelab.core.errors import InputError, MachineError
from cranelab.core.signals import Health, Phase, Tick
from cranelab.hil.camera import StreamCamera
from cranelab.hil.findings import Finding
from cranelab.hil.step_response import judge_step
from cranelab.perception.frames import as_grey
from cranelab.perception.health import health
from cranelab.results import folder as folders
from cranelab.runtime.live.messages import Beat
from cranelab.runtime.live.running import connect, refuse_before_connecting, scenario_for
from cranelab.runtime.live.session import Session
from cranelab.runtime.progress import Progress
from cranelab.scenarios.arming import objections
from cranelab.scenarios.jobs import job_findings, with_job
from cranelab.scenarios.mission import Mission, rate_hz
from cranelab.scenarios.rig_loading import load_rig

_WATCH_S = 3.0
_LEAST_RATE_SHARE = 0.8
_MOST_JITTER_S = 0.2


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
        sound = {name: one for name, one in session.streams.items() if not one.trouble}
        findings += _cameras(
            sound, {name: rate_hz(loaded, mission.rig, name) for name in sound}, mission
        )
    if not any(one.stops_any_run for one in survey.findings):
        try:
            loaded, mission = with_job(loaded, mission, survey.positions, survey.job)
            findings += job_findings(loaded, mission, survey.positions)
        except MachineError as error:
            found, _, fix = str(error).rpartition("; ")
            findings.append(Finding("job", found, fix, "running"))
    return findings + list(objections(loaded, mission))


def _cameras(
    streams: dict[str, StreamCamera], rates_hz: dict[str, float], mission: Mission
) -> Iterator[Finding]:
    for stream in streams.values():
        stream.play()
    time.sleep(0.5 * bool(streams))  # the first frames come in a rush
    before, began_s = {name: one.counts.received for name, one in streams.items()}, time.monotonic()
    late_s, states = dict.fromkeys(streams, 0.0), {name: {Health.OK} for name in streams}
    last = {name: one.latest(began_s) for name, one in streams.items()}
    while streams and time.monotonic() < began_s + _WATCH_S:
        time.sleep(0.02)
        for name, stream in streams.items():
            frame, previous = stream.latest(time.monotonic()), last[name]
            if frame is not None and frame is not previous:
                states[name].add(
                    health(as_grey(frame.image), as_grey(previous.image) if previous else None)
                )
                late_s[name], last[name] = max(late_s[name], stream.late_s), frame
    for name, keys in mission.rig.cameras.items():
        if name in streams and (stream := streams[name]).size_px:
            sent_hz = (stream.counts.received - before[name]) / _WATCH_S
            found = "{}×{} px, ".format(*stream.size_px) + (
                "rescaled" if keys.rescale else "as calibrated"
            )
            found += f", {sent_hz:.1f} frames/s, latency {keys.latency_ms:g} ms as calibrated"
            found += f" and up to {1000 * late_s[name]:.0f} ms more"
            fixes = {
                "its picture is blank: uncover or light it": Health.BLIND in states[name],
                "its picture repeats: restart it, or raise its bit rate": Health.FROZEN
                in states[name],
                f"it needs {rates_hz[name]:g} frames/s: raise its rate, or lower rate_hz": (
                    sent_hz < _LEAST_RATE_SHARE * rates_hz[name]
                ),
                "its frames come unevenly: check the network": late_s[name] > _MOST_JITTER_S,
            }
            yield Finding(f"camera {name}", found, "; ".join(filter(fixes.get, fixes)))


def first_motion(
    rig: str | Path,
    axis: AxisName,
    scenario: str | Path = "pick",
    overrides: Sequence[str] = (),
    *,
    out: Path | None = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    acknowledge: Event | None = None,
) -> tuple[list[Finding], Path]:
    """It moves `axis`, by 0.1 m or 0.5°. Returns what that showed, and its recording."""
    mission = Mission.of(load_rig(rig), here=True, armed=True, first_motion=axis)
    keys, loaded = mission.rig.by_axis[axis], scenario_for(mission.rig, scenario, overrides, None)
    if keys.profile == "manual":
        raise InputError(f"--axis {axis}: it is manual, so only the driver moves it")
    refuse_before_connecting(loaded, mission)
    ticks: list[Tick] = []

    def on_beat(beat: Beat) -> str:
        if ticks or beat.tick.status.phase is Phase.FAULT or any(beat.tick.command.all_speeds):
            ticks.append(beat.tick)
        on_progress(Progress.of(beat.tick, loaded.timeout_s))
        return ""

    with Session(loaded, mission) as session:
        loaded, mission = connect(session, loaded, mission)
        session.load(loaded, mission, "auto")
        with folders.writing(out or folders.DEFAULT_PARENT):
            folder = folders.make(loaded.model_copy(update={"name": f"first-motion-{axis}"}), out)
            unwritten = session.fly(folder / folders.RECORDING, on_beat, acknowledge or Event())
    if session.interrupted:
        raise KeyboardInterrupt("the crane was stopped")
    findings = judge_step(ticks, axis, keys, getattr(session.told.spec.axes, axis))
    if unwritten:
        findings.append(Finding("recording", unwritten, "free some room"))
    return findings, folder / folders.RECORDING
