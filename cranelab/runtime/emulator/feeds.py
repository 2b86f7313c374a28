"""What the cameras give a stack in lockstep: frames as files, or an ideal sensor's findings."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from PIL import Image

from cranelab.core.signals import Observation
from cranelab.hil.protocols.registry import ServedProtocol
from cranelab.results import folder as folders
from cranelab.runtime.emulator.crane import ServedCrane
from cranelab.runtime.emulator.rig_file import camera_keys, pictured, with_cameras
from cranelab.runtime.sensors import Sensors
from cranelab.scenarios import Scenario
from cranelab.scenarios.nominal import nominal_config
from cranelab.sim.realise.cameras import frame_timing
from cranelab.sim.scene import RendererChoice


def lockstep_rig_keys(
    scenario: Scenario, protocol: ServedProtocol, host: str, port: int
) -> dict[str, Any]:
    """Each camera's source is a file beside the rig file."""
    cameras = {
        name: camera_keys(
            scenario, mount, _frame_file(name), frame_timing(scenario, mount.role).latency_s
        )
        for name, mount in pictured(scenario).items()
    }
    return with_cameras(scenario, protocol, host, port, cameras)


class IdealSensors(Sensors):
    """Of the scenario's sensors, only the ideal ones: searching frames is the commander's job."""

    def __init__(
        self, scenario: Scenario, crane: ServedCrane, renderer: RendererChoice, resources: ExitStack
    ) -> None:
        nominal, config = nominal_config(scenario), scenario.perception
        super().__init__(
            scenario,
            nominal if config.people == "ideal" else replace(nominal, guard=None),
            crane.sim.truth_at,
            crane.shutters,
            renderer,
            resources,
            holes=config.holes == "ideal",
        )


class Feeds(IdealSensors):
    def __init__(
        self,
        scenario: Scenario,
        crane: ServedCrane,
        folder: Path,
        renderer: RendererChoice,
        resources: ExitStack,
    ) -> None:
        super().__init__(scenario, crane, renderer, resources)
        self._folder = folder
        self._cameras = {name: self._feed(mount) for name, mount in pictured(scenario).items()}
        self._given_s = dict.fromkeys(self._cameras, -math.inf)

    def arrivals(self, now_s: float) -> tuple[list[str], tuple[Observation, ...]]:
        """The lines for the stack, and the same for the recording."""
        seen = self.poll(now_s, None)
        lines = [line for view in seen for line in _ideal_lines(view)]
        for name, camera in self._cameras.items():
            frame = camera.latest(now_s)
            if frame is None or frame.captured_s == self._given_s[name]:
                continue
            self._given_s[name] = captured_s = frame.captured_s
            with folders.writing(path := self._folder / _frame_file(name)):
                Image.fromarray(frame.image).save(path)
            lines.append(f"frame {name} {captured_s:.6f} {path}")
            health = self._shutters[name].faults.at(captured_s).health
            seen.append(Observation(camera=name, captured_s=captured_s, health=health))
        return lines, tuple(seen)


def _frame_file(camera: str) -> str:
    return f"{camera}.ppm"


def _ideal_lines(view: Observation) -> Iterator[str]:
    def line(kind: str, *figures_m: float) -> str:
        return f"{kind} {source} " + " ".join(f"{figure_m:.6f}" for figure_m in figures_m)

    source = f"{view.camera} {view.captured_s:.6f}"
    yield f"ideal-view {source} {view.health}"
    for hole in view.holes:
        yield line("ideal-hole", *hole.position_m, math.sqrt(hole.covariance_m2[0][0]))
    for person in view.people:
        yield line("ideal-person", *person.position_m, person.sigma_m)
