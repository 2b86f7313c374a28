"""The sensors that a scenario asks for, on the simulated rig."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cached_property

from cranelab.core.camera import SpreaderCamera, ZoneCamera
from cranelab.core.protocols import Camera, Sensor
from cranelab.core.signals import Observation, Telemetry
from cranelab.perception.detectors import load_detector
from cranelab.perception.sensor import CameraSensor
from cranelab.scenarios import Scenario, build, site
from cranelab.scenarios.survey import surveys
from cranelab.sim.camera import CameraFeed, SimCamera
from cranelab.sim.ideal import IdealSensor
from cranelab.sim.ideal_people import IdealPeople
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.scene import RendererChoice
from cranelab.sim.shutter import Shutter
from cranelab.sim.truth import Truth


class SimSensors:
    """A `Sensor`: that for holes, and that for people if there is a guard."""

    def __init__(
        self,
        scenario: Scenario,
        truth_at: Callable[[float], Truth],
        shutters: Mapping[str, Shutter],
        choice: RendererChoice,
        resources: ExitStack,
    ) -> None:
        self._scenario, self._truth_at, self._shutters = scenario, truth_at, shutters
        self._choice, self._resources = choice, resources
        self.renderer_name: str | None = None
        self.model_hashes: dict[str, str] = {}
        self._sensors = [self._for_holes(), *([self._for_people()] if scenario.is_guarded else [])]

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        return [view for sensor in self._sensors for view in sensor.poll(now_s, telemetry)]

    def _for_holes(self) -> Sensor:
        scenario, keys = self._scenario, self._scenario.perception
        spec = build.crane_spec(scenario)
        if keys.holes == "ideal":
            return IdealSensor(
                self._truth_at,
                build.yard(scenario),
                spec.cameras,
                {mount.name: self._shutters[mount.name] for mount in spec.cameras},
                errors=build.ideal_errors(scenario),
                visibility_m=build.visibility_m(scenario),
                seed=scenario.seed,
            )
        # One thread: the others would only fight the renderer's.
        detector = load_detector(
            keys.model or keys.holes, threads=1, dehaze=keys.dehaze, lenient=True
        )
        self.model_hashes["holes"] = detector.model_sha256
        cameras = {mount.name: self._feed(mount) for mount in spec.cameras}
        return CameraSensor(cameras, detector, spec, build.job(scenario), margin=keys.margin)

    def _for_people(self) -> Sensor:
        keys, by_camera = self._scenario.perception, surveys(self._scenario)
        if keys.people == "ideal":
            return IdealPeople(
                self._truth_at, site.scene(self._scenario), by_camera, self._shutters
            )
        from cranelab.perception.people.detector import load_people_detector
        from cranelab.perception.people.ground import GroundScan
        from cranelab.perception.people.sensor import Post, ZoneSensor

        detector = load_people_detector(keys.people_model or keys.people, threads=1)
        self.model_hashes["people"] = detector.model_sha256
        return ZoneSensor(
            [
                Post(
                    mount=mount,
                    camera=self._feed(mount),
                    scan=GroundScan(detector, mount, survey.places_m),
                    probes_m=survey.probes_m,
                )
                for mount, survey in by_camera.items()
            ]
        )

    def _feed(self, mount: SpreaderCamera | ZoneCamera) -> Camera:
        spec = build.sensor_spec(self._scenario, mount.name)
        camera = SimCamera(mount, spec, self._renderer, self._scenario.seed)
        return CameraFeed(camera, self._shutters[mount.name], self._truth_at)

    @cached_property
    def _renderer(self) -> Renderer:
        renderer = self._resources.enter_context(Renderer(site.scene(self._scenario), self._choice))
        self.renderer_name = renderer.name
        return renderer
