"""The steps that every camera's frames share: each is taken once, checked, and reported on."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from cranelab.core.protocols import Camera
from cranelab.core.signals import Frame, Health, Hole, Observation, Person
from cranelab.core.units import Pixels
from cranelab.perception.frames import as_grey
from cranelab.perception.health import health


class CheckedFrame(NamedTuple):
    camera: str
    frame: Frame
    grey: Pixels
    health: Health  # by the checks that every camera gets

    def observation(
        self, state: Health, *, holes: Iterable[Hole] = (), people: Iterable[Person] = ()
    ) -> Observation:
        return Observation(
            camera=self.camera,
            captured_s=self.frame.captured_s,
            health=state,
            holes=tuple(holes),
            people=tuple(people),
        )


class FrameIntake:
    """Gives each camera's frames once, each judged against the one before it."""

    def __init__(self, cameras: Mapping[str, Camera]) -> None:
        self._cameras = cameras
        self._last: dict[str, CheckedFrame] = {}

    def new_frames(self, now_s: float) -> Iterator[CheckedFrame]:
        for name, camera in self._cameras.items():
            frame, last = camera.latest(now_s), self._last.get(name)
            if frame is None or (last and frame.captured_s == last.frame.captured_s):
                continue
            grey = as_grey(frame.image)
            state = health(grey, last.grey if last and frame.health is None else None)
            if state is Health.OK and frame.health:
                state = frame.health
            self._last[name] = CheckedFrame(name, frame, grey, state)
            yield self._last[name]
