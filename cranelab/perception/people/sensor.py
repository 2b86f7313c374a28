"""The `Sensor` for the zone cameras: pixels in, people and each camera's health out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from cranelab.core.camera import ZoneCamera
from cranelab.core.protocols import Camera
from cranelab.core.signals import Health, Observation, Telemetry
from cranelab.core.units import Floats, Pixels
from cranelab.perception.frames import Checked, NewFrames
from cranelab.perception.people.ground import GroundScan
from cranelab.perception.people.view import ViewCheck, view_checks
from cranelab.perception.people.visibility import Visibility

References = Mapping[ZoneCamera, Sequence[Pixels]]  # each camera's view, as it was calibrated
_SEARCHED = (Health.OK, Health.UNPROVEN)  # whoever shows in a doubtful picture may well be there


@dataclass(frozen=True, slots=True, kw_only=True)
class Post:
    """One zone camera, and what is looked for in its frames."""

    mount: ZoneCamera
    camera: Camera
    scan: GroundScan
    probes_m: Floats  # places on the zones' edge that it must be able to make out


class ZoneSensor:
    def __init__(self, posts: Sequence[Post], references: Callable[[], References] = dict) -> None:
        """`references` is called at the first frame. A camera that has none is not checked."""
        self._posts = [
            (post, NewFrames(post.camera), Visibility(post.mount, post.probes_m)) for post in posts
        ]
        self._references = references

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        return [
            self._observe(post, checked, visibility)
            for post, frames, visibility in self._posts
            if (checked := frames.take(now_s))
        ]

    @cached_property
    def _views(self) -> dict[str, ViewCheck]:
        return view_checks(self._references())

    def _observe(self, post: Post, checked: Checked, visibility: Visibility) -> Observation:
        (frame, grey, state), name, people = checked, post.mount.name, []
        if state in _SEARCHED:
            view = self._views.get(name)
            # Fog comes first, since it also hides the view.
            if not visibility.reaches(frame.image):
                state = Health.OBSCURED
            elif view and not view.holds(grey):
                state = Health.MOVED
            if state is not Health.MOVED:
                people = post.scan.people(frame.image)
        return Observation(
            camera=name, captured_s=frame.captured_s, health=state, people=tuple(people)
        )
