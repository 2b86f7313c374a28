"""The rig file: a real crane, or a bench on which some parts are real."""

from typing import Any, Literal

from pydantic import Field, model_validator

from cranelab.core.camera import CAMERA_ROLES, Role
from cranelab.core.fields import Number, Section, Switch, Word
from cranelab.hil.axis_config import AxisConfig
from cranelab.hil.camera_config import CameraConfig
from cranelab.hil.fields import Host, Port
from cranelab.hil.wiring import Wiring
from cranelab.scenarios.crane import Crane

CameraName = Literal["spreader-a", "spreader-b", "zone-a", "zone-b", "zone-c", "zone-d"]
SPREADER_CAMERAS: tuple[CameraName, ...] = ("spreader-a", "spreader-b")


class RigCrane(Crane):
    trolley_height_m: Number | None = Field(default=None, ge=5, le=100)
    """The upper sheaves' height above the ground. A real hoist needs it."""
    sheave_height_m: Number | None = Field(default=None, ge=0, le=5)
    """The height of the spreader's sheaves above its feet. A real hoist needs it."""

    @model_validator(mode="before")
    @classmethod
    def _with_its_preset(cls, data: Any) -> Any:
        """A preset states nothing about a real crane."""
        return data


class EmulatorConfig(Section):
    host: Host
    """Where `cranelab serve` runs."""
    ideal_port: Port
    """The port on which it gives its ideal sensors' readings."""


class Rig(Wiring):
    format: Literal[1] = 1
    """The version of the rig file's format."""
    name: str = Field(default="rig", min_length=1, max_length=200)
    """The rig's name in results. By default, it is the file's."""
    bench: Switch = False
    """No load hangs from these drives, so they may follow cameras that are not real."""
    guarded_by: str | None = Field(default=None, min_length=6, max_length=200)
    """The system that keeps people away, in words. Arming real drives needs it."""
    stacks_surveyed: Switch = False
    """No stack is higher than the job says, so the load may search and travel over them unseen."""
    emulator: EmulatorConfig | None = None
    """Written by `cranelab serve`. A file that has it arms nothing but the emulator."""
    speed_mps: Number = Field(default=0.25, ge=0.25, le=10)
    """The most that the trolley, gantry and hoist are asked for."""
    frames: Word[Literal["stream", "jpeg", "lossless"]] = "stream"
    """What is recorded: the cameras' own H.264 (or JPEG, where there is none), JPEG, or PNG."""
    crane: RigCrane | None = None
    """The scenario's `crane` keys, which it replaces, and these two. A `preset` sets nothing."""
    cameras: dict[CameraName, CameraConfig] = Field(default={})
    """Two on the spreader, and up to four for the guard's zones. Each may be `sim`."""

    @property
    def by_camera(self) -> dict[str, CameraConfig]:
        """`cameras`, for a name that may be any text."""
        return {str(name): camera for name, camera in self.cameras.items()}

    @property
    def spreader_cameras(self) -> list[CameraConfig]:
        return [self.cameras[name] for name in SPREADER_CAMERAS if name in self.cameras]

    @property
    def zone_cameras(self) -> dict[CameraName, CameraConfig]:
        return {
            name: camera for name, camera in self.cameras.items() if CAMERA_ROLES[name] is Role.ZONE
        }

    @property
    def by_axis(self) -> dict[str, AxisConfig]:
        return self.axes.by_name

    @property
    def is_for_the_emulator(self) -> bool:
        """By its `emulator`, or because only the emulator is said to guard it."""
        return self.emulator is not None or "emulator" in (self.guarded_by or "").lower()

    @property
    def commands_hardware(self) -> bool:
        """Whether arming it commands anything real."""
        locks = self.spreader and (self.spreader.lock or self.spreader.unlock)
        return bool(locks) or any(axis.is_driven for axis in self.by_axis.values())

    @property
    def has_sim_axes(self) -> bool:
        return any(one.profile == "sim" for one in self.by_axis.values())

    @property
    def is_a_whole_crane(self) -> bool:
        """Whether every axis and the spreader are on its links."""
        return self.spreader is not None and not self.has_sim_axes

    @property
    def has_sim_cameras(self) -> bool:
        return any(camera.kind == "sim" for camera in self.cameras.values())
