"""The `cameras` section."""

from typing import Annotated

from pydantic import Field

from cranelab.core.camera import Role
from cranelab.core.fields import Number, Pair, Place, Section, Whole


class SpreaderCameras(Section):
    size_px: Pair[Annotated[Whole, Field(ge=160, le=2048)]] = (640, 480)
    """Width and height."""
    fov_deg: Number = Field(default=70.0, ge=40, le=90)
    """Across the width, before distortion."""
    distortion: tuple[
        Annotated[Number, Field(ge=-0.2, le=0.2)], Annotated[Number, Field(ge=0, le=0.1)]
    ] = (-0.12, 0.02)
    """Radial k1 and k2, as in OpenCV."""
    rate_hz: Number = Field(default=15.0, ge=4, le=50)
    """Frames a second, from each camera."""
    latency_ms: Number = Field(default=60.0, ge=0, le=3000)
    """From the middle of the exposure until the frame arrives."""
    jitter_ms: Number = Field(default=10.0, ge=0, le=500)
    """Each frame's latency is drawn within ± this."""
    max_exposure_ms: Number = Field(default=10.0, ge=0.05, le=100)
    """Past this, auto-exposure raises the gain instead."""
    read_noise_e: Number = Field(default=6.8, ge=0, le=200)
    """The sensor's dark noise, in electrons."""
    lens_drops: Whole = Field(default=0, ge=0, le=60)
    """Drops on each camera's window, in places drawn from the seed."""
    lens_dirt: Number = Field(default=0.0, ge=0, le=1)
    """From a clean window to one that is mostly smeared."""
    glare: Number = Field(default=0.0, ge=0, le=1)
    """Stray light in the lens: a veil, and a flare in a place drawn from the seed."""
    blur_px: Number = Field(default=0.0, ge=0, le=10)
    """Defocus, as a Gaussian's standard deviation."""
    jpeg_quality: Whole | None = Field(default=None, ge=5, le=100)
    """Each frame is compressed at this quality. By default, not at all."""


class Pole(Section):
    at_m: Place
    """x and y, from where the job says that the target is."""
    height_m: Number = Field(default=7.0, ge=2.5, le=30)
    """Of the camera."""
    aim_m: Place
    """The place on the ground in the middle of its picture, at least `height_m` from the pole."""


class ZoneCameras(SpreaderCameras):
    size_px: Pair[Annotated[Whole, Field(ge=160, le=2048)]] = (1280, 720)
    """Width and height."""
    rate_hz: Number = Field(default=5.0, ge=2, le=30)
    """Frames a second, from each camera."""
    poles: tuple[Pole, ...] = Field(default=(), max_length=4)
    """By default, placed to see every way into the zones: two if that is enough, or else four."""


class Cameras(Section):
    spreader: SpreaderCameras = SpreaderCameras()
    zone: ZoneCameras | None = None

    @property
    def of_zone(self) -> ZoneCameras:
        """The zone cameras' keys, or their defaults."""
        return self.zone or ZoneCameras()

    def of(self, role: Role) -> SpreaderCameras:
        return self.of_zone if role is Role.ZONE else self.spreader
