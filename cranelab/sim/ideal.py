"""The `ideal` sensor: the one place where truth feeds the loop."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from cranelab.core.camera import SMALLEST_APERTURE_PX, SpreaderCamera
from cranelab.core.seeds import stream
from cranelab.core.signals import Health, Hole, Observation, Telemetry
from cranelab.core.units import Vec2, Vec3
from cranelab.sim.camera_faults import ActiveFaults
from cranelab.sim.fog import transmission
from cranelab.sim.shutter import Shutter
from cranelab.sim.sight import Sight
from cranelab.sim.truth import Truth
from cranelab.sim.yard import Yard

_FADE_STEEPNESS = 8


@dataclass(frozen=True, slots=True, kw_only=True)
class IdealErrors:
    noise_m: float  # on each axis, at no range
    noise_per_m: float  # and this much more for each metre of range
    dropout: float  # the chance that a hole is missed in a frame
    faintest: float = 0.29  # the fog's transmission at which half of the holes are lost

    def found(self, contrast: float) -> float:
        return (1 - self.dropout) / (1 + (self.faintest / max(contrast, 1e-6)) ** _FADE_STEEPNESS)

    def sigma_m(self, range_m: float) -> float:
        """Fog takes holes away, and does not blur those that it leaves."""
        return self.noise_m + self.noise_per_m * range_m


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
        believed: Sequence[SpreaderCamera] | None = None,
        height_error_m: float = 0.0,
    ) -> None:
        """`cameras` are as they truly are, and a hole is placed as the `believed` ones would."""
        tops = [top for top in yard.stack_tops if top.tier == yard.tier]
        left = [top for top in tops if top != yard.target]
        self._sights = {
            (camera.name, loaded): Sight(
                yard, camera, yard.holes_m(left if loaded else tops), loaded=loaded
            )
            for camera in cameras
            for loaded in {False, yard.base is not None}
        }
        self._misplacing = {
            true.name: _Misplacing(true, nominal, yard.top_m + height_error_m)
            for true, nominal in zip(cameras, believed or cameras, strict=True)
        }
        self._truth_at = truth_at
        self._shutters = shutters
        self._errors = errors
        self._visibility_m = visibility_m
        self._rng = stream(seed, "ideal sensor")

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        return [
            view
            for name, shutter in self._shutters.items()
            if (view := shutter.newest_observation(now_s, partial(self._observe, name)))
        ]

    def _observe(self, name: str, captured_s: float, faults: ActiveFaults) -> Observation:
        truth, knock_rad = self._truth_at(captured_s), faults.knock_rad
        spreader = truth.spreader
        visibility_m = truth.air.visibility_m if truth.air else self._visibility_m
        heading_rad = spreader.heading_rad
        cos, sin = math.cos(heading_rad), math.sin(heading_rad)
        holes = []
        for hole in self._sights[name, truth.base is not None].holes(spreader):
            contrast = transmission(hole.range_m, visibility_m)
            legible = hole.whole and hole.box.height_px >= SMALLEST_APERTURE_PX
            if not legible or self._rng.random() >= self._errors.found(contrast):
                continue
            sigma_m = self._errors.sigma_m(hole.range_m)
            noise_x_m, noise_y_m = self._rng.normal(0, sigma_m, 2).tolist()
            x_m, y_m, z_m = map(operator.sub, hole.world_m.tolist(), spreader.position_m)
            true_m = (cos * x_m + sin * y_m, cos * y_m - sin * x_m, z_m)
            x_m, y_m = self._misplacing[name].place_m(true_m, spreader.position_m[2], knock_rad)
            holes.append(
                Hole(
                    position_m=(x_m + noise_x_m, y_m + noise_y_m),
                    covariance_m2=((sigma_m**2, 0.0), (0.0, sigma_m**2)),
                    box_px=hole.box,
                )
            )
        return Observation(camera=name, captured_s=captured_s, health=Health.OK, holes=tuple(holes))


class _Misplacing:
    """A ray that is taken by the true camera, and followed from the believed one."""

    def __init__(self, true: SpreaderCamera, believed: SpreaderCamera, roofs_m: float) -> None:
        lenses = np.linalg.inv(believed.lens.matrix) @ true.lens.matrix
        to_spreader, to_camera = np.array(believed.rotation) @ lenses, np.array(true.rotation).T
        self._turn = (to_spreader @ to_camera).tolist()
        self._per_knock = (to_spreader @ ((0, 0, -1), (0, 0, 0), (1, 0, 0)) @ to_camera).tolist()
        self._true_m, self._believed_m, self._roofs_m = (
            true.position_m,
            believed.position_m,
            roofs_m,
        )

    def place_m(self, hole_m: Vec3, feet_m: float, knock_rad: float) -> Vec2:
        x, y, z = map(operator.sub, hole_m, self._true_m)
        ray = [a * x + b * y + c * z for a, b, c in self._turn]
        if knock_rad:
            ray = [
                own + knock_rad * (a * x + b * y + c * z)
                for own, (a, b, c) in zip(ray, self._per_knock, strict=True)
            ]
        x_m, y_m, z_m = self._believed_m
        reach = (self._roofs_m - feet_m - z_m) / ray[2]
        return x_m + reach * ray[0], y_m + reach * ray[1]
