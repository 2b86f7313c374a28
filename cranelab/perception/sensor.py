"""The `Sensor` that a crane would have: pixels and telemetry in, hole positions out."""

from collections import deque
from collections.abc import Mapping

from cranelab.core.camera import SpreaderCamera
from cranelab.core.crane import CraneSpec, Landing
from cranelab.core.protocols import Camera, Detector
from cranelab.core.signals import Health, Hole, Observation, Telemetry
from cranelab.perception.aperture import compile_fit
from cranelab.perception.frames import Checked, NewFrames
from cranelab.perception.health import Parallax
from cranelab.perception.plane_projection import PlaneProjection, height_m
from cranelab.perception.tracker import Tracker

_HISTORY_S = 5.0
_NEAR_ENOUGH_S = 0.1  # a reading further than this from the capture says nothing of the height
_MIN_RANGE_M = 0.1


class CameraSensor:
    def __init__(
        self,
        cameras: Mapping[str, Camera],
        detector: Detector,
        spec: CraneSpec,
        landing: Landing,
        *,
        margin: float,
    ) -> None:
        self._spec, self._landing = spec, landing
        self._frames = {name: NewFrames(camera) for name, camera in cameras.items()}
        self._trackers = {name: Tracker(detector, margin) for name in cameras}
        self._parallax = {name: Parallax() for name in cameras}
        compile_fit(PlaneProjection(spec.cameras[0], 1.0, (0.0, 0.0)))
        self._showed_holes: dict[str, bool] = {}
        self._readings: deque[Telemetry] = deque()

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        if telemetry is not None and telemetry.is_fresh(now_s, _HISTORY_S):
            self._readings.append(telemetry)
        while self._readings and self._readings[0].measured_s < now_s - _HISTORY_S:
            self._readings.popleft()
        return [
            self._observe(mount, checked)
            for mount in self._spec.cameras
            if (checked := self._frames[mount.name].take(now_s))
        ]

    def _observe(self, mount: SpreaderCamera, checked: Checked) -> Observation:
        frame, grey, state = checked
        holes: list[Hole] = []
        reading = self._reading_at(frame.captured_s) if state is Health.OK else None
        if reading and (roof := self._roof(mount, reading, frame.captured_s)):
            # Once it has landed, the hoist pays out slack and the picture rightly stands.
            hangs = roof.eye_m[2] > mount.position_m[2]
            parallax = self._parallax[mount.name]
            if hangs and parallax.is_frozen(grey, roof.eye_m[2], reading.position[:2]):
                # In a whiteout it shows only the spreader, which stands still in a live one too.
                state = Health.FROZEN if self._showed_holes.get(mount.name) else Health.BLIND
            else:
                holes = self._trackers[mount.name].holes(frame.image, roof)
                self._showed_holes[mount.name] = bool(holes)
        return Observation(
            camera=mount.name, captured_s=frame.captured_s, health=state, holes=tuple(holes)
        )

    def _reading_at(self, captured_s: float) -> Telemetry | None:
        reading = min(
            self._readings, key=lambda one: abs(one.measured_s - captured_s), default=None
        )
        is_near = reading and abs(captured_s - reading.measured_s) <= _NEAR_ENOUGH_S
        return reading if is_near else None

    def _roof(
        self, mount: SpreaderCamera, reading: Telemetry, captured_s: float
    ) -> PlaneProjection | None:
        """From the hoist and the inclinometer as they were at the capture, not as they are now."""
        roof = PlaneProjection(
            mount, height_m(self._spec, self._landing, reading, captured_s), reading.tilt_rad
        )
        return roof if roof.eye_m[2] > _MIN_RANGE_M else None
