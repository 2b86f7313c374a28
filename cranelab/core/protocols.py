"""The seams between the loop and whatever rig it has."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from cranelab.core.crane import CraneSpec
from cranelab.core.signals import (
    Command,
    Detection,
    Estimate,
    Frame,
    Observation,
    Region,
    RigState,
    Speeds,
    Status,
    Telemetry,
)
from cranelab.core.units import Pixels, Vec3


class Clock(Protocol):
    @property
    def now_s(self) -> float: ...

    def advance(self) -> None:
        """Return when the next tick is due."""


class Camera(Protocol):
    def latest(self, now_s: float) -> Frame | None:
        """The newest frame that has arrived, at once; None until there is one."""


class Drives(Protocol):
    def read(self) -> Telemetry | None:
        """The newest reading, at once; None until there is one."""

    def write(self, command: Command) -> None: ...

    def close(self) -> None: ...


class Sensor(Protocol):
    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        """One observation for each frame that has become ready since the last call."""


class Detector(Protocol):
    def detect(self, image: Pixels, region: Region | None) -> list[Detection]:
        """Best first. Without a region, the whole image is searched at every size."""


class Controller(Protocol):
    """The feedback controller of x, y and skew."""

    def reset(self, spec: CraneSpec) -> None:
        """Called each time that it is about to be given control."""

    def step(self, estimate: Estimate, goal: Vec3, applied: Speeds, dt_s: float) -> Speeds:
        """Bring `estimate.error` to `goal`. `applied` is what the drives were last really sent."""


class Readings(NamedTuple):
    telemetry: Telemetry | None
    observations: tuple[Observation, ...]
    state: RigState | None  # None from a simulated crane that has no fault


class Rig(Clock, Protocol):
    """What an episode runs on."""

    def read(self) -> Readings: ...

    def write(self, command: Command) -> None: ...


class Commander(Protocol):
    """What an episode asks for commands: the autopilot, or a stand-in for it."""

    def step(
        self,
        now_s: float,
        telemetry: Telemetry | None,
        observations: Sequence[Observation],
        rig: RigState | None = None,
    ) -> tuple[Command, Status]:
        """Pure: the same inputs, in the same order, give the same answers."""
