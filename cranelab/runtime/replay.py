"""A recording's inputs, through today's perception and control."""

from collections.abc import Iterator
from dataclasses import replace

from cranelab.core.errors import InputError
from cranelab.core.signals import Frame, Observation, Tick
from cranelab.results.footage import with_pictures
from cranelab.results.recording import Recording
from cranelab.runtime.sensors import PixelSensors
from cranelab.scenarios import Scenario
from cranelab.scenarios.mission import Mission, briefing, pilot
from cranelab.scenarios.site import Briefing


class _Shown:
    """A `Camera` that has whatever frame it was last given."""

    frame: Frame | None = None

    def latest(self, now_s: float) -> Frame | None:
        return self.frame


def perceived(
    recording: Recording, scenario: Scenario, told: Briefing
) -> Iterator[tuple[Tick, tuple[Observation, ...]]]:
    """Each tick, and what is now found in the frames that were searched for it."""
    if scenario.perception.is_ideal:
        raise InputError(f"{recording.path}: the ideal sensor takes no frames to search again")
    cameras: dict[str, _Shown] = {}
    sensors = PixelSensors(scenario, told, lambda mount: cameras.setdefault(mount.name, _Shown()))
    both = [sensors.for_holes(), *([sensors.for_people()] if told.guard else [])]
    for tick, pictures in with_pictures(recording):
        for sensor in both:
            sensor.poll(tick.now_s, tick.telemetry)
        seen: list[Observation] = []
        for view in tick.observations:
            if view not in pictures:
                cause = f"{view.camera}'s frame at {view.captured_s:.2f} s is missing"
                raise InputError(f"{recording.path}: {cause}")
            cameras[view.camera].frame = Frame(captured_s=view.captured_s, image=pictures[view]())
            seen += [found for sensor in both for found in sensor.poll(tick.now_s, None)]
        yield tick, tuple(seen)


def replayed(
    recording: Recording, scenario: Scenario, mission: Mission | None, *, perception: bool
) -> Iterator[tuple[Tick, Tick]]:
    """Each tick as it was, and as it is now. The crane does not answer the new commands."""
    if perception and mission is None:
        raise InputError(f"{recording.path}: a simulated run keeps no frames to search again")
    inputs = (
        perceived(recording, scenario, briefing(scenario, mission))
        if perception and mission
        else ((tick, tick.observations) for tick, _ in recording)
    )
    autopilot = pilot(scenario, mission)
    for tick, observations in inputs:
        command, status = autopilot.step(tick.now_s, tick.telemetry, observations, tick.rig)
        yield tick, replace(tick, observations=observations, command=command, status=status)
