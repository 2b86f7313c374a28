"""The `faults` section."""

from typing import Literal, Self

from pydantic import Field, model_validator

from cranelab.core.axes import AxisName
from cranelab.core.camera import CAMERA_ROLES, CameraFault, Role
from cranelab.core.fields import Number, PhaseName, Section, Word, require_keys

CameraName = Literal[
    "spreader", "spreader-a", "spreader-b", "zone", "zone-a", "zone-b", "zone-c", "zone-d"
]
_NEEDED = {
    "camera_late": ("by_ms",),
    "camera_knock": ("by_deg",),
    "encoder_drift": ("axis", "drift_mps"),
    "drive_stall": ("axis",),
    "gust": ("peak_mps", "for_s"),
}


class Fault(Section):
    kind: Word[Literal[CameraFault, "encoder_drift", "drive_stall", "gust"]]
    """A frozen camera repeats its last picture under new time stamps; a dropped one sends none."""
    camera: Word[CameraName] = "spreader"
    """`spreader` and `zone` are all of their kind; `spreader-a` is at the +x +y corner."""
    axis: Word[AxisName] | None = None
    """Of an `encoder_drift` or a `drive_stall`."""
    by_ms: Number | None = Field(default=None, gt=0, le=3000)
    """Of a `camera_late`: how much later its frames arrive."""
    by_deg: Number | None = Field(default=None, ge=-20, le=20)
    """Of a `camera_knock`: how far it is turned toward its picture's right."""
    drift_mps: Number | None = Field(default=None, ge=-1, le=1)
    """Of an `encoder_drift`. For the skew, at a twistlock. What has drifted stays."""
    peak_mps: Number | None = Field(default=None, gt=0, le=40)
    """Of a `gust`, which rises and falls within `for_s`, on top of the wind and along it."""
    at_s: Number | None = Field(default=None, ge=0)
    """When it starts. With neither this nor `at_phase`, it is there from the start."""
    at_phase: PhaseName | None = None
    """Or the phase at whose first entry it starts."""
    for_s: Number | None = Field(default=None, gt=0)
    """How long it lasts. By default, to the end."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.at_s is not None and self.at_phase is not None:
            raise ValueError("give at_s or at_phase, not both")
        allowed = ("kind", "camera", "at_s", "at_phase", "for_s")
        require_keys(self, self.kind, _NEEDED.get(self.kind, ()), allowed)
        if not self.of_a_camera and self.camera != "spreader":
            raise ValueError(f"{self.kind} takes no camera")
        return self

    @property
    def of_a_camera(self) -> bool:
        return self.kind.startswith("camera")

    @property
    def camera_role(self) -> Role:
        return CAMERA_ROLES.get(self.camera) or Role(self.camera)

    def affects(self, camera: str) -> bool:
        return self.of_a_camera and self.camera in (camera, CAMERA_ROLES[camera])

    @property
    def label(self) -> str:
        part = self.camera if self.of_a_camera else self.axis
        return f"{self.kind} on {part}" if part else self.kind
