"""A recording's inputs, through today's perception and control."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from cranelab.core.camera import CAMERA_ROLES, Role
from cranelab.core.errors import InputError
from cranelab.core.nominal import NominalConfig
from cranelab.core.signals import Frame, Health, Observation, Tick
from cranelab.results import folder as folders
from cranelab.results.differences import Difference, compare
from cranelab.results.footage import with_pictures
from cranelab.results.recording import DamagedRecording, Recording
from cranelab.results.report.replay_page import Plotted
from cranelab.runtime.assembly import autopilot_for
from cranelab.runtime.episode import Episode
from cranelab.runtime.rigs.recorded import RecordedRig
from cranelab.runtime.scripted_operator import ScriptedOperator
from cranelab.runtime.sensors import PixelSensors
from cranelab.runtime.timeline import Timeline
from cranelab.scenarios import Scenario
from cranelab.scenarios.consent import require_named, without_same_kind
from cranelab.scenarios.loading import changed_scenario
from cranelab.scenarios.mission import Mission, on_rig
from cranelab.scenarios.nominal import nominal_config
from cranelab.scenarios.rig_loading import load_rig

_CHANGEABLE = ("controller", "perception", "guard")


class PartialReplay(InputError):
    """A damaged recording's, with what its ticks up to the damage gave."""

    def __init__(self, damage: str, ticks: int, differences: list[Difference]) -> None:
        found = "differ" if differences else "give the same commands"
        super().__init__(
            f"{damage}\nThe {ticks} ticks before that {found}. `cranelab export RECORDING --out"
            " whole.mcap` copies what is left, and that can pass if no ticks are missing within it"
        )
        self.ticks, self.differences = ticks, differences


class _Shown:
    """A `Camera` that has whatever frame it was last given."""

    frame: Frame | None = None

    def latest(self, now_s: float) -> Frame | None:
        return self.frame


def perceived(
    recording: Recording, scenario: Scenario, nominal: NominalConfig
) -> Iterator[tuple[Tick, tuple[Observation, ...]]]:
    """Each tick, and what is now found in the frames that were searched for it."""
    if scenario.perception.is_ideal:
        raise InputError(f"{recording.path}: the ideal sensor takes no frames to search again")
    cameras: dict[str, _Shown] = {}
    sensors = PixelSensors(
        scenario, nominal, lambda mount: cameras.setdefault(mount.name, _Shown())
    )
    both = [sensors.for_holes(), *([sensors.for_people()] if nominal.guard else [])]
    for tick, pictures in with_pictures(recording):
        for sensor in both:
            sensor.poll(tick.now_s, tick.telemetry)
        seen: list[Observation] = []
        for view in (view for view in tick.observations if view.camera in cameras):
            if view not in pictures:
                cause = f"{view.camera}'s frame at {view.captured_s:.2f} s is missing"
                raise InputError(f"{recording.path}: {cause}")
            cameras[view.camera].frame = Frame(
                captured_s=view.captured_s, image=pictures[view](), health=_as_judged(view)
            )
            seen += [found for sensor in both for found in sensor.poll(tick.now_s, None)]
        yield tick, tuple(seen)


def _as_judged(view: Observation) -> Health | None:
    """A zone camera's life and aim were judged from frames and references that are not kept."""
    if CAMERA_ROLES[view.camera] is not Role.ZONE:
        return None
    kept = (Health.FROZEN, Health.UNPROVEN, Health.MOVED)
    return view.health if view.health in kept else Health.OK


def replayed(
    recording: Recording,
    scenario: Scenario,
    mission: Mission | None,
    *,
    perception: bool,
    on_tick: Callable[[Tick, Tick], None] = lambda then, now: None,
) -> Iterator[tuple[Tick, Tick]]:
    """Each tick as it was, and as it is now. The crane does not answer the new commands."""
    if perception and mission is None:
        raise InputError(f"{recording.path}: a simulated run keeps no frames to search again")
    inputs = (
        perceived(recording, scenario, nominal_config(scenario, mission))
        if perception and mission
        else ((tick, tick.observations) for tick, _ in recording)
    )
    autopilot, rig, events = autopilot_for(scenario, mission), RecordedRig(), Timeline()
    operator = ScriptedOperator(autopilot, scenario.controller)
    for change in scenario.changes:
        events.change(change.at_s, change.label, partial(operator.apply, change))
    episode = Episode(rig, autopilot, events)
    with suppress(DamagedRecording):  # which `recording.damage` then names
        for tick, observations in inputs:
            if recording.damage:  # after a gap, the autopilot is no longer as it was then
                return
            rig.cue(tick, observations)
            now = episode.step()
            on_tick(tick, now)
            yield tick, now


def replay(
    source: str | Path,
    overrides: Sequence[str] = (),
    *,
    perception: bool = False,
    rig: str | Path | None = None,
    out: Path | None = None,
    on_tick: Callable[[Tick, Tick], None] = lambda then, now: None,
) -> tuple[int, list[Difference]]:
    """The number of ticks, and what differs. `out` is a page of plots. Raises `InputError`."""
    source = Path(source)
    recording = Recording(folders.recording_at(source))
    scenario, mission = _changed(recording, overrides), recording.mission
    if rig is not None:
        new = load_rig(rig)
        if mission is None or new.cameras.keys() != mission.rig.cameras.keys():
            raise InputError(f"{rig}: its cameras are not those of the recording")
        scenario, mission = on_rig(scenario, new), mission.model_copy(update={"rig": new})
    if out is not None and (out.suffix.lower() != ".html" or out.exists()):
        raise InputError(f"{out}: --out must name a new .html file")
    seen_anew = scenario.perception != recording.scenario.perception
    seen_anew = seen_anew or (rig is not None and not scenario.perception.is_ideal)
    require_named(scenario, overrides, perceives=perception or seen_anew)
    pairs = replayed(
        recording, scenario, mission, perception=perception or seen_anew, on_tick=on_tick
    )
    plotted = Plotted() if out else None
    count, differences = compare(plotted.of(pairs) if plotted else pairs)
    if not count:
        raise InputError(recording.damage or f"{recording.path}: has no ticks")
    if out and plotted:
        with folders.writing(out):
            out.parent.mkdir(parents=True, exist_ok=True)
            folders.write_new(out, plotted.html(differences))
    if recording.damage:
        raise PartialReplay(recording.damage, count, differences)
    return count, differences


def _changed(recording: Recording, overrides: Sequence[str]) -> Scenario:
    for override in overrides:
        if not override.strip().lower().startswith(_CHANGEABLE):
            cause = f"what happened cannot change; a replay takes keys of {', '.join(_CHANGEABLE)}"
            raise InputError(f"--set {override[:80]}: {cause}")
    scenario = changed_scenario(
        recording.scenario, without_same_kind(recording.scenario, overrides)
    )
    if scenario.is_guarded != recording.scenario.is_guarded:
        raise InputError(f"{recording.path}: a replay cannot turn the guard on or off")
    return scenario
