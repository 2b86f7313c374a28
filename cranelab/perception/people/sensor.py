"""The `Sensor` for the zone cameras: pixels in, people and each camera's health out."""

from collections.abc import Sequence
from dataclasses import dataclass

from cranelab.core.camera import ZoneCamera
from cranelab.core.protocols import Camera
from cranelab.core.signals import Health, Observation, Telemetry
from cranelab.core.units import Floats
from cranelab.perception.frames import Checked, NewFrames
from cranelab.perception.people.ground import GroundScan
from cranelab.perception.people.visibility import Visibility


@dataclass(frozen=True, slots=True, kw_only=True)
class Post:
    """One zone camera, and what is looked for in its frames."""

    mount: ZoneCamera
    camera: Camera
    scan: GroundScan
    probes_m: Floats  # places on the zones' edge that it must be able to make out


class ZoneSensor:
    def __init__(self, posts: Sequence[Post]) -> None:
        self._posts = [
            (post, NewFrames(post.camera), Visibility(post.mount, post.probes_m)) for post in posts
        ]

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        return [
            _observe(post, checked, visibility)
            for post, frames, visibility in self._posts
            if (checked := frames.take(now_s))
        ]


def _observe(post: Post, checked: Checked, visibility: Visibility) -> Observation:
    frame, _, state = checked
    people = post.scan.people(frame.image) if state is Health.OK else []
    if state is Health.OK and not visibility.reaches(frame.image):
        state = Health.OBSCURED
    return Observation(
        camera=post.mount.name, captured_s=frame.captured_s, health=state, people=tuple(people)
    )
