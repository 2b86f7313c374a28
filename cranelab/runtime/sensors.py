"""The sensors that a scenario asks for."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import cast

from cranelab.core.camera import Mount, SpreaderCamera, ZoneCamera
from cranelab.core.nominal import NominalConfig
from cranelab.core.protocols import Camera, Detector, Sensor
from cranelab.core.signals import Frame, Observation, Telemetry
from cranelab.core.units import Pixels
from cranelab.perception.holes.aperture import compile_fit
from cranelab.perception.holes.dehaze import Dehazing
from cranelab.perception.holes.measurer import HoleMeasurer, RimFitMeasurer
from cranelab.perception.holes.sensor import CameraSensor
from cranelab.perception.model_files import Task
from cranelab.perception.people.detector import PersonDetector
from cranelab.perception.registry import load_detector
from cranelab.runtime.own_detectors import OwnDetector, OwnPersonDetector
from cranelab.scenarios import Scenario
from cranelab.scenarios.survey import surveys
from cranelab.sim.camera import CameraFeed, SimCamera
from cranelab.sim.ideal import IdealSensor
from cranelab.sim.ideal_people import IdealPeople
from cranelab.sim.realise.cameras import ideal_errors, sensor_spec, true_camera, true_mount
from cranelab.sim.realise.weather import true_visibility_m
from cranelab.sim.realise.yard import true_scene, true_yard
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.scene import RendererChoice
from cranelab.sim.shutter import Shutter
from cranelab.sim.truth import Truth


class Tapped:
    """A `Camera` that also gives each new frame to `on_frame`."""

    def __init__(self, source: Camera, on_frame: Callable[[Frame], None]) -> None:
        self._source, self._on_frame = source, on_frame
        self._frame: Frame | None = None

    def latest(self, now_s: float) -> Frame | None:
        if (frame := self._source.latest(now_s)) is not None and frame is not self._frame:
            self._frame = frame
            self._on_frame(frame)
        return frame


class PixelSensors:
    """Makes those that search frames, wherever the frames come from."""

    def __init__(
        self, scenario: Scenario, nominal: NominalConfig, camera: Callable[[Mount], Camera]
    ) -> None:
        self._scenario, self._nominal, self._camera = scenario, nominal, camera
        self.model_hashes: dict[str, str] = {}

    def for_holes(self) -> Sensor:
        config, nominal = self._scenario.perception, self._nominal
        detector: Detector
        if "holes" in config.own_detectors:
            own = OwnDetector(config.holes, config.file, config.params, "perception.params")
            detector = Dehazing(own) if config.dehaze else own
            self.model_hashes["holes"] = own.model_sha256
        else:
            detector = self._load(
                config.model or config.holes, "holes", dehaze=config.dehaze, lenient=True
            )

        def new_measurer(mount: SpreaderCamera) -> HoleMeasurer:
            compile_fit(mount)
            return RimFitMeasurer(detector, config.margin)

        cameras = {mount.name: self._camera(mount) for mount in nominal.crane.cameras}
        return CameraSensor(cameras, new_measurer, nominal.crane, nominal.first_landing)

    def for_people(
        self, references: Callable[[ZoneCamera], Sequence[Pixels]] = lambda mount: ()
    ) -> Sensor:
        """`references` gives a camera's view as it was calibrated."""
        from cranelab.perception.people.ground import GroundScan
        from cranelab.perception.people.sensor import ZoneChannel, ZoneSensor

        config = self._scenario.perception
        detector: PersonDetector
        if is_own := "people" in config.own_detectors:
            detector = OwnPersonDetector(
                config.people, config.file, config.people_params, "perception.people_params"
            )
            self.model_hashes["people"] = detector.model_sha256
        else:
            detector = cast(
                PersonDetector, self._load(config.people_model or config.people, "people")
            )
        channels = [
            ZoneChannel(
                mount=mount,
                camera=self._camera(mount),
                # The motion cue would lower a user's probabilities, which are used as given.
                scan=GroundScan(detector, mount, survey.places_m, motion=not is_own),
                probes_m=survey.probes_m,
            )
            for mount, survey in surveys(self._nominal).items()
        ]
        return ZoneSensor(channels, lambda: {one.mount: references(one.mount) for one in channels})

    def _load(self, name: str, task: Task, **options: bool) -> Detector:
        # One thread: more would only fight the renderer's, or the decoders'.
        loaded = load_detector(name, task, threads=1, **options)
        self.model_hashes[task] = loaded.model_sha256
        return loaded.detector


class Sensors:
    """A `Sensor`: that for holes, and that for people if there is a guard."""

    def __init__(
        self,
        scenario: Scenario,
        nominal: NominalConfig,
        truth_at: Callable[[float], Truth],
        shutters: Mapping[str, Shutter],
        choice: RendererChoice,
        resources: ExitStack,
        *,
        camera: Callable[[Mount, Callable[[], Camera]], Camera] = lambda _, rendered: rendered(),
        holes: bool = True,
        references: Mapping[str, Sequence[Pixels]] | None = None,
        ideal: Sensor | None = None,
    ) -> None:
        """`camera` is given each mount, and what would make a simulated camera for it.

        `references` are the real zone cameras'. `ideal` stands for the ideal sensors, if the truth
        is elsewhere.
        """
        self._scenario, self._truth_at, self._shutters = scenario, truth_at, shutters
        self._choice, self._resources = choice, resources
        self._references = references or {}
        self._scene = true_scene(scenario, nominal.guard.cameras if nominal.guard else ())
        self._simulated: dict[str, SimCamera] = {}
        self.renderer_name: str | None = None
        pixels = PixelSensors(scenario, nominal, lambda one: camera(one, lambda: self._feed(one)))
        self.model_hashes = pixels.model_hashes
        config = scenario.perception
        self.parts: list[Sensor] = [ideal] if ideal else []
        if holes and config.holes != "ideal":
            self.parts.append(pixels.for_holes())
        elif holes and not ideal:
            self.parts.append(self._ideal_holes(nominal))
        if nominal.guard and config.people != "ideal":
            self.parts.append(pixels.for_people(self._reference_pictures))
        elif nominal.guard and not ideal:
            self.parts.append(IdealPeople(truth_at, self._scene, surveys(nominal), shutters))

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        return [view for sensor in self.parts for view in sensor.poll(now_s, telemetry)]

    def _ideal_holes(self, nominal: NominalConfig) -> Sensor:
        scenario, cameras = self._scenario, nominal.crane.cameras
        return IdealSensor(
            self._truth_at,
            true_yard(scenario),
            [true_camera(scenario, one) for one in cameras],
            {mount.name: self._shutters[mount.name] for mount in cameras},
            errors=ideal_errors(scenario),
            visibility_m=true_visibility_m(scenario),
            seed=scenario.seed,
            believed=cameras,
            height_error_m=scenario.errors.of("height_mm", scenario.seed) / 1000,
        )

    def _feed(self, mount: Mount) -> Camera:
        spec = sensor_spec(self._scenario, mount.role)
        camera = self._simulated[mount.name] = SimCamera(
            true_mount(self._scenario, mount), spec, self._renderer, self._scenario.seed
        )
        return CameraFeed(camera, self._shutters[mount.name], self._truth_at)

    def _reference_pictures(self, mount: ZoneCamera) -> Sequence[Pixels]:
        if simulated := self._simulated.get(mount.name):
            return [simulated.reference_picture(self._truth_at(0.0))]
        return self._references.get(mount.name, ())

    @cached_property
    def _renderer(self) -> Renderer:
        renderer = self._resources.enter_context(Renderer(self._scene, self._choice))
        self.renderer_name = renderer.name
        return renderer
