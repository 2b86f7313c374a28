"""The `cameras` section of a rig file."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from cranelab.core.camera import Lens, as_rows
from cranelab.core.fields import Number, Pair, Section, Switch, Whole, Word, require_keys
from cranelab.core.units import Vec2, Vec3
from cranelab.hil.fields import Name, Variable

PASSWORD_PLACE = "{password}"
MAX_LATENCY_MS = 3000
# A parameter whose name has a login's word in it. A key frame's settings are no login.
_SECRET = re.compile(
    r"(pass|pwd|pw|token|secret|key(?![_-]?(frame|int))|auth)\w*=(?!\{password\})", re.IGNORECASE
)
_NEEDED = ("lens", "latency_ms", "position_m", "forward", "right")
_ALLOWED = ("source", "user", "password_env", "rescale", "rate_hz", "corner", "trust_rtcp_clock")
_OF_A_ZONE, _OF_USB = ("reference", "beacon_px"), ("pixel_format", "capture_hz")
_SQUARE_WITHIN = 0.05  # the cosine between forward and right: three degrees

Triple = tuple[Number, Number, Number]
Names = Annotated[
    tuple[Name, ...],
    BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
    Field(min_length=1, max_length=4),
]
Size = Pair[Annotated[Whole, Field(ge=160, le=4096)]]


class LensConfig(Section):
    """A calibration file, or its figures. Loading a rig replaces the one with the other."""

    file: Name | None = None
    """A calibration file of OpenCV, ROS or Kalibr."""
    camera: Annotated[Whole, Field(ge=1, le=9)] | None = None
    """Which one, counted from 1, in a file that has several."""
    size_px: Size | None = None
    """The width and height that it was calibrated at. A file needs it only if it has none."""
    focal_px: Pair[Annotated[Number, Field(ge=50, le=50_000)]] | None = None
    """The focal lengths, fx and fy."""
    centre_px: Pair[Number] | None = None
    """The principal point, cx and cy."""
    distortion: tuple[Number, Number, Number, Number, Number] | None = None
    """OpenCV's k1, k2, p1, p2 and k3."""

    @model_validator(mode="before")
    @classmethod
    def _a_file_is_one_word(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _is_a_file_or_figures(self) -> Self:
        if self.file:
            require_keys(self, "a lens from a file", (), ("file", "camera", "size_px"))
        else:
            figures = ("size_px", "focal_px", "centre_px", "distortion")
            require_keys(self, "a lens without a file", figures, ())
        return self

    @classmethod
    def of(cls, lens: Lens) -> Self:
        return cls.model_validate(
            {
                "size_px": (lens.width_px, lens.height_px),
                "focal_px": lens.focal_px,
                "centre_px": lens.centre_px,
                "distortion": lens.distortion,
            }
        )

    @property
    def model(self) -> Lens:
        assert self.size_px and self.focal_px and self.centre_px and self.distortion  # noqa: PT018
        return Lens(
            width_px=self.size_px[0],
            height_px=self.size_px[1],
            focal_px=self.focal_px,
            centre_px=self.centre_px,
            distortion=self.distortion,
        )


class CameraConfig(Section):
    source: Name
    """`rtsp://HOST/PATH`, a USB camera's `/dev/v4l/by-path/` name, a video file, or `sim`."""
    user: Name | None = None
    """The name to log in with."""
    password_env: Variable | None = None
    """The environment variable that holds the password, for `user` or `{password}` in `source`."""
    lens: LensConfig | None = None
    """A calibration file's path, or these keys."""
    rescale: Switch | None = None
    """Take frames of another size and the same shape. Only for the same view, with no crop."""
    latency_ms: Annotated[Number, Field(ge=0, le=MAX_LATENCY_MS)] | None = None
    """From the exposure until the frame arrives, at its quickest."""
    trust_rtcp_clock: Switch | None = None
    """Its RTCP reports carry the camera's own time, and no relay's, so they can prove a restart."""
    rate_hz: Annotated[Number, Field(ge=2, le=50)] | None = None
    """How many frames a second are searched: by default 15 on the spreader, and 5 for a zone."""
    pixel_format: Word[Literal["mjpeg", "yuyv422", "h264"]] | None = None
    """USB: what the camera is asked to send. Most reach their full rate only as `mjpeg`."""
    capture_hz: Annotated[Number, Field(ge=2, le=240)] | None = None
    """USB: the frame rate that the camera is asked for."""
    reference: Names | None = None
    """A zone camera's picture from when it was calibrated, or up to 4. Arming needs it."""
    beacon_px: Pair[Number] | None = None
    """Where a zone camera sees a flashing lamp, which proves that its pictures are live."""
    corner: Pair[Literal[1, -1]] | None = None
    """The signs of x and y of its twistlock: [1, 1] for spreader-a, and [-1, -1] for spreader-b."""
    position_m: Triple | None = None
    """On the spreader, from its twistlock at the feet's level; else in the crane's coordinates."""
    forward: Triple | None = None
    """The direction in which it looks."""
    right: Triple | None = None
    """The direction in which its picture's rows run."""

    @model_validator(mode="before")
    @classmethod
    def _sim_is_one_word(cls, data: Any) -> Any:
        return {"source": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        _check_source(self.source)
        if self.kind == "sim":
            require_keys(self, "a sim camera", (), ("source",))
            return self
        require_keys(self, "a camera", _NEEDED, (*_ALLOWED, *_OF_A_ZONE, *_OF_USB))
        if self.kind != "usb" and (self.pixel_format or self.capture_hz):
            raise ValueError("pixel_format and capture_hz are only for a USB camera")
        if (self.user or PASSWORD_PLACE in self.source) and not self.password_env:
            raise ValueError("give password_env, the variable that holds its password")
        if self.password_env and not (self.user or PASSWORD_PLACE in self.source):
            raise ValueError("give the user whose password that is")
        forward, right = np.array(self.forward), np.array(self.right)
        if abs(forward @ right) >= _SQUARE_WITHIN * np.linalg.norm(forward) * np.linalg.norm(right):
            raise ValueError("forward and right must be directions at right angles")
        return self

    @property
    def kind(self) -> Literal["sim", "rtsp", "usb", "file"]:
        if self.source.strip().lower() == "sim":
            return "sim"
        if "://" in self.source:
            return "rtsp"
        return "usb" if self.source.startswith("/dev/") else "file"

    @property
    def beacon_share(self) -> Vec2 | None:
        """Of the picture's width and height, so that it holds for a rescaled one."""
        if not (self.beacon_px and self.lens and self.lens.size_px):
            return None
        return self.beacon_px[0] / self.lens.size_px[0], self.beacon_px[1] / self.lens.size_px[1]

    @property
    def rotation(self) -> tuple[Vec3, Vec3, Vec3]:
        forward = np.divide(np.array(self.forward), np.linalg.norm(np.array(self.forward)))
        down = np.cross(forward, np.array(self.right))
        down /= np.linalg.norm(down)
        return as_rows(np.column_stack((np.cross(down, forward), down, forward)))


def _check_source(source: str) -> None:
    """No message repeats it: it may hold a password that should not be there."""
    if ("@" in source and ":" in source) or _SECRET.search(source):
        raise ValueError(
            "source may hold no login; give user and password_env, or write"
            f" {PASSWORD_PLACE} where the camera wants it"
        )
    if re.fullmatch(r"(/dev/video)?\d+", source):
        raise ValueError("USB cameras' numbers change at boot; use its /dev/v4l/by-path/ name")
    if re.match(r"\w{2,}:/", source):
        try:
            parts = urlsplit(source)
            sound = parts.scheme == "rtsp" and parts.hostname and parts.port != 0
        except ValueError:
            sound = False
        if not sound:
            raise ValueError("write a network camera's source as rtsp://HOST[:PORT]/PATH")
