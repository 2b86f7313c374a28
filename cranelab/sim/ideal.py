"""The `ideal` sensor: the one place where truth feeds the loop."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from cranelab.core.camera import SMALLEST_APERTURE_PX, SpreaderCamera
from cranelab.core.seeds import stream
from cranelab.core.signals import Health, Hole, Observation, Telemetry
from cranelab.sim.fog import transmission
from cranelab.sim.shutter import Shutter
from cranelab.sim.sight import Sight
from cranelab.sim.truth import Truth
from cranelab.sim.yard import Yard

LEAST_CONTRAST = 0.15


@dataclass(frozen=True, slots=True, kw_only=True)
class IdealErrors:
    noise_m: float  # on each axis, at no range
    noise_per_m: float  # and this much more for each metre of range, in clear air
    dropout: float  # the chance that a hole is missed in a frame


class IdealSensor:
    """Reports, unlabelled, every hole at the target's level that the cameras have in view."""

    def __init__(
        self,
        truth_at: Callable[[float], Truth],
        yard: Yard,
        cameras: Sequence[SpreaderCamera],
        shutters: Mapping[str, Shutter],
        *,
        errors: IdealErrors,
        visibility_m: float,
        seed: int,
    ) -> None:
        holes_m = yard.holes_m([top for top in yard.stack_tops if top.tier == yard.tier])
        self._sights = {camera.name: Sight(yard, camera, holes_m) for camera in cameras}
        self._truth_at = truth_at
        self._shutters = shutters
        self._errors = errors
        self._visibility_m = visibility_m
        self._rng = stream(seed, "ideal sensor")

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        return [
            self._observe(name, captured_s)
            for name, shutter in self._shutters.items()
            if (captured_s := shutter.newest_capture_s(now_s)) is not None
        ]

    def _observe(self, name: str, captured_s: float) -> Observation:
        if self._shutters[name].has("camera_freeze", captured_s):
            return Observation(camera=name, captured_s=captured_s, health=Health.FROZEN)
        if self._shutters[name].has("camera_cover", captured_s):
            return Observation(camera=name, captured_s=captured_s, health=Health.BLIND)
        spreader = self._truth_at(captured_s).spreader
        heading_rad = spreader.heading_rad
        cos, sin = math.cos(heading_rad), math.sin(heading_rad)
        holes = []
        for hole in self._sights[name].holes(spreader):
            contrast = transmission(hole.range_m, self._visibility_m)
            legible = hole.box.height_px >= SMALLEST_APERTURE_PX and contrast >= LEAST_CONTRAST
            if not (hole.whole and legible) or self._rng.random() < self._errors.dropout:
                continue
            sigma_m = self._errors.noise_m + self._errors.noise_per_m * hole.range_m / contrast
            noise_x_m, noise_y_m = self._rng.normal(0, sigma_m, 2).tolist()
            x_m, y_m, _ = map(operator.sub, hole.world_m.tolist(), spreader.position_m)
            holes.append(
                Hole(
                    position_m=(
                        cos * x_m + sin * y_m + noise_x_m,
                        cos * y_m - sin * x_m + noise_y_m,
                    ),
                    covariance_m2=((sigma_m**2, 0.0), (0.0, sigma_m**2)),
                    box_px=hole.box,
                )
            )
        return Observation(camera=name, captured_s=captured_s, health=Health.OK, holes=tuple(holes))
