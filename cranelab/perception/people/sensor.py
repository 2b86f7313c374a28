"""The `Sensor` for the zone cameras: pixels in, people and each camera's health out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from cranelab.core.camera import ZoneCamera
from cranelab.core.protocols import Camera
from cranelab.core.signals import Health, Observation, Telemetry
from cranelab.core.units import Floats, Pixels
from cranelab.perception.people.ground import GroundScan
from cranelab.perception.people.view import ViewCheck, view_checks
from cranelab.perception.people.visibility import Visibility
from cranelab.perception.pipeline import CheckedFrame, FrameIntake

References = Mapping[ZoneCamera, Sequence[Pixels]]  # each camera's view, as it was calibrated
_SEARCHED = (Health.OK, Health.UNPROVEN)  # whoever shows in an unproven picture may well be there


@dataclass(frozen=True, slots=True, kw_only=True)
class ZoneChannel:
    """One zone camera, and what is looked for in its frames."""

    mount: ZoneCamera
    camera: Camera
    scan: GroundScan
    probes_m: Floats  # places on the zones' edge that it must be able to make out


class ZoneSensor:
    def __init__(
        self, channels: Sequence[ZoneChannel], references: Callable[[], References] = dict
    ) -> None:
        """`references` is called at the first frame. A camera that has none is not checked."""
        self._intake = FrameIntake({one.mount.name: one.camera for one in channels})
        self._channels = {
            one.mount.name: (one.scan, Visibility(one.mount, one.probes_m)) for one in channels
        }
        self._references = references

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        return list(map(self._observe, self._intake.new_frames(now_s)))

    @cached_property
    def _views(self) -> dict[str, ViewCheck]:
        return view_checks(self._references())

    def _observe(self, checked: CheckedFrame) -> Observation:
        name, frame, grey, state = checked
        if state not in _SEARCHED:
            return checked.observation(state)
        (scan, visibility), view = self._channels[name], self._views.get(name)
        # Fog comes first, since it also hides the view.
        if not visibility.reaches(frame.image):
            state = Health.OBSCURED
        elif view and not view.holds(grey):
            return checked.observation(Health.MOVED)
        return checked.observation(state, people=scan.people(frame.image))
