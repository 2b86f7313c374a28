"""The `Sensor` for the spreader cameras: pixels and telemetry in, hole positions out."""

from collections import deque
from collections.abc import Callable, Mapping

from cranelab.core.camera import SpreaderCamera
from cranelab.core.crane import CraneSpec
from cranelab.core.job import Landing
from cranelab.core.protocols import Camera
from cranelab.core.signals import Health, Observation, Telemetry
from cranelab.perception.health import Parallax
from cranelab.perception.holes.measurer import HoleMeasurer
from cranelab.perception.holes.plane_projection import PlaneProjection, height_m
from cranelab.perception.pipeline import CheckedFrame, FrameIntake

_HISTORY_S = 5.0
_MAX_SKEW_S = 0.1  # a reading further than this from the capture says nothing of the height
_MIN_RANGE_M = 0.1


class CameraSensor:
    def __init__(
        self,
        cameras: Mapping[str, Camera],
        new_measurer: Callable[[SpreaderCamera], HoleMeasurer],
        spec: CraneSpec,
        landing: Landing,
    ) -> None:
        self._spec, self._landing = spec, landing
        self._intake = FrameIntake({mount.name: cameras[mount.name] for mount in spec.cameras})
        self._channels = {one.name: _Channel(one, new_measurer(one)) for one in spec.cameras}
        self._readings: deque[Telemetry] = deque()

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        if telemetry is not None and telemetry.is_fresh(now_s, _HISTORY_S):
            self._readings.append(telemetry)
        while self._readings and self._readings[0].measured_s < now_s - _HISTORY_S:
            self._readings.popleft()
        return list(map(self._observe, self._intake.new_frames(now_s)))

    def _observe(self, checked: CheckedFrame) -> Observation:
        captured_s = checked.frame.captured_s
        if checked.health is not Health.OK or not (reading := self._reading_at(captured_s)):
            return checked.observation(checked.health)
        feet_m = height_m(self._spec, self._landing, reading, captured_s)
        return self._channels[checked.camera].observe(checked, reading, feet_m)

    def _reading_at(self, captured_s: float) -> Telemetry | None:
        reading = min(
            self._readings, key=lambda one: abs(one.measured_s - captured_s), default=None
        )
        is_near = reading and abs(captured_s - reading.measured_s) <= _MAX_SKEW_S
        return reading if is_near else None


class _Channel:
    """What is kept of one camera from frame to frame."""

    def __init__(self, mount: SpreaderCamera, measurer: HoleMeasurer) -> None:
        self._mount, self._measurer = mount, measurer
        self._parallax = Parallax()
        self._showed_holes = False

    def observe(self, checked: CheckedFrame, reading: Telemetry, feet_m: float) -> Observation:
        """`reading`, and the feet's height above the target, are those of the capture."""
        plane = PlaneProjection(self._mount, feet_m, reading.tilt_rad)
        range_m = plane.eye_m[2]
        if range_m <= _MIN_RANGE_M:
            return checked.observation(Health.OK)
        # Once it has landed, the hoist pays out slack and the picture rightly stands.
        hangs = range_m > self._mount.position_m[2]
        if hangs and self._parallax.is_frozen(checked.grey, range_m, reading.position[:2]):
            # In a whiteout it shows only the spreader, which stands still in a live one too.
            return checked.observation(Health.FROZEN if self._showed_holes else Health.BLIND)
        holes = self._measurer.measure(checked.frame.image, plane)
        self._showed_holes = bool(holes)
        return checked.observation(Health.OK, holes=holes)
