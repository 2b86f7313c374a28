"""The `Sensor` for the zone cameras: pixels in, people and each camera's health out."""

from collections.abc import Sequence
from dataclasses import dataclass

from cranelab.core.camera import ZoneCamera
from cranelab.core.protocols import Camera
from cranelab.core.signals import Frame, Health, Observation, Telemetry
from cranelab.core.units import Floats, Pixels
from cranelab.perception.health import health
from cranelab.perception.lbp_detector import as_grey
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
        self._posts = posts
        self._visibility = {
            post.mount.name: Visibility(post.mount, post.probes_m) for post in posts
        }
        self._last: dict[str, tuple[float, Pixels]] = {}

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        observations = []
        for post in self._posts:
            frame, last = post.camera.latest(now_s), self._last.get(post.mount.name)
            if frame is not None and (last is None or frame.captured_s != last[0]):
                observations.append(self._observe(post, frame, last[1] if last else None))
        return observations

    def _observe(self, post: Post, frame: Frame, previous: Pixels | None) -> Observation:
        name, grey = post.mount.name, as_grey(frame.image)
        self._last[name] = frame.captured_s, grey
        state = health(grey, previous)
        people = post.scan.people(frame.image) if state is Health.OK else []
        if state is Health.OK and not self._visibility[name].reaches(frame.image):
            state = Health.OBSCURED
        return Observation(
            camera=name, captured_s=frame.captured_s, health=state, people=tuple(people)
        )
