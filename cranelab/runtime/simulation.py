"""A scenario made into a simulated rig, with the loop closed around it."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Self

from cranelab.control.autopilot import Autopilot
from cranelab.core.protocols import Controller, Sensor
from cranelab.core.signals import Phase, Tick
from cranelab.perception.detectors import load_detector
from cranelab.perception.sensor import CameraSensor
from cranelab.results.result import Result, judge
from cranelab.results.scorer import Scorer
from cranelab.runtime.loop import Loop
from cranelab.runtime.timeline import Entry, Timeline
from cranelab.scenarios import Scenario, build
from cranelab.scenarios.schema import Fault
from cranelab.sim.camera import CameraFeed, SimCamera
from cranelab.sim.ideal import IdealSensor
from cranelab.sim.plant import Plant
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.rig import SimRig
from cranelab.sim.scene import RendererChoice
from cranelab.sim.truth import Truth


class Simulation:
    """Use it as a context manager: `step` until `finished`, then take the `result`."""

    def __init__(
        self,
        scenario: Scenario,
        *,
        renderer: RendererChoice = "auto",
        controller: Controller | None = None,
        on_tick: Callable[[Tick, Truth], None] | None = None,
    ) -> None:
        self.scenario = scenario
        self._on_tick = on_tick
        self._renderer_name: str | None = None
        self._model_hashes: dict[str, str] = {}
        self._busy_s = 0.0
        self._spec, self._job = build.crane_spec(scenario), build.job(scenario)
        self._scorer = Scorer(self._job)
        self._shutters = build.shutters(scenario)
        self._timeline = Timeline(self._entry(fault) for fault in scenario.faults)
        with ExitStack() as resources:
            plant = Plant(
                build.plant_spec(scenario),
                build.yard(scenario),
                build.wind(scenario),
                rope_length_m=scenario.crane.rope_length_m,
                start=build.start_pose(scenario),
            )
            resources.callback(plant.close)
            self._rig = SimRig(plant, build.TICK_S, scenario.seed)
            ideal = scenario.perception.holes == "ideal"
            law = controller or build.controller(scenario)
            self._loop = Loop(
                clock=self._rig,
                sensor=self._ideal_sensor() if ideal else self._camera_sensor(renderer, resources),
                drives=self._rig,
                autopilot=Autopilot(self._spec, self._job, law, build.TICK_S),
                timeline=self._timeline,
                listeners=[self._listen],
            )
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    @property
    def truth(self) -> Truth:
        return self._rig.truth

    @property
    def finished(self) -> bool:
        return self._scorer.ended or self._scorer.now_s >= self.scenario.timeout_s - 1e-9

    def step(self) -> Tick:
        started_s = time.perf_counter()
        tick = self._loop.step()
        self._busy_s += time.perf_counter() - started_s
        return tick

    def result(self) -> Result:
        return judge(
            self.scenario,
            self._scorer,
            injected=[(entry.label, entry.began_s) for entry in self._timeline.entries],
            realtime_factor=self._rig.now_s / max(self._busy_s, 1e-9),
            renderer=self._renderer_name,
            model_hashes=self._model_hashes,
        )

    def _listen(self, tick: Tick) -> None:
        self._scorer.observe(tick, self.truth)
        if self._on_tick is not None:
            self._on_tick(tick, self.truth)

    def _entry(self, fault: Fault) -> Entry:
        return Entry(
            label=f"{fault.kind} on {fault.camera}",
            begin=partial(build.inject, fault, self._shutters),
            at_s=None if fault.at_phase else fault.at_s or 0.0,
            at_phase=Phase(fault.at_phase) if fault.at_phase else None,
        )

    def _ideal_sensor(self) -> Sensor:
        return IdealSensor(
            self._rig.truth_at,
            build.yard(self.scenario),
            self._spec.cameras,
            self._shutters,
            errors=build.ideal_errors(self.scenario),
            visibility_m=build.visibility_m(self.scenario),
            seed=self.scenario.seed,
        )

    def _camera_sensor(self, choice: RendererChoice, resources: ExitStack) -> Sensor:

        scenario = self.scenario
        keys = scenario.perception
        # One thread: the others would only fight the renderer's.
        detector = load_detector(
            keys.model or keys.holes, threads=1, dehaze=keys.dehaze, lenient=True
        )
        self._model_hashes["holes"] = detector.model_sha256
        renderer = resources.enter_context(Renderer(build.scene(scenario), choice))
        self._renderer_name = renderer.name
        cameras = {
            mount.name: CameraFeed(
                SimCamera(mount, build.sensor_spec(scenario), renderer, scenario.seed),
                self._shutters[mount.name],
                self._rig.truth_at,
            )
            for mount in self._spec.cameras
        }
        return CameraSensor(
            cameras, detector, self._spec, self._job, margin=scenario.perception.margin
        )
