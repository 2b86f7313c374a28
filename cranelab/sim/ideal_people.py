"""The `ideal` sensor for people. As for holes, it feeds the loop from truth, and is labelled so."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from cranelab.core.camera import ZoneCamera
from cranelab.core.coverage import CELL_M, STATURE_M, sees
from cranelab.core.gantry import standing_obstacles
from cranelab.core.seeds import stream
from cranelab.core.signals import Box, Health, Observation, Person, Telemetry
from cranelab.core.units import Floats
from cranelab.core.zones import MAX_CAMERA_TURN_RAD
from cranelab.sim import obstacles
from cranelab.sim.camera_faults import ActiveFaults
from cranelab.sim.fog import transmission
from cranelab.sim.scene import Scene
from cranelab.sim.shutter import Shutter
from cranelab.sim.truth import Truth

_NOISE_PER_M = 0.008  # on each axis, for each metre of range
MIN_CONTRAST = 0.15
_DROPOUT = 0.05


class IdealPeople:
    """Reports every worker where the detector would look, if large enough and not hidden."""

    def __init__(
        self,
        truth_at: Callable[[float], Truth],
        scene: Scene,
        surveys: Mapping[ZoneCamera, tuple[Floats, Floats]],
        shutters: Mapping[str, Shutter],
    ) -> None:
        """A survey is where its camera looks, and the places that it must be able to make out."""
        self._places = {camera: KDTree(places_m) for camera, (places_m, _) in surveys.items()}
        self._truth_at, self._scene, self._shutters = truth_at, scene, shutters
        self._standing = standing_obstacles(scene.yard, scene.trolley_height_m)
        self._reaches_m = {
            camera: float(np.linalg.norm(own_m - camera.position_m, axis=1).max(initial=0))
            for camera, (_, own_m) in surveys.items()
        }
        self._rng = stream(scene.seed, "ideal people")

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        views = (
            self._shutters[camera.name].newest_observation(now_s, partial(self._observe, camera))
            for camera in self._reaches_m
        )
        return [view for view in views if view]

    def _observe(self, camera: ZoneCamera, captured_s: float, faults: ActiveFaults) -> Observation:
        truth, health = self._truth_at(captured_s), Health.OK
        visibility_m = self._scene.air(truth).visibility_m
        if transmission(self._reaches_m[camera], visibility_m) < MIN_CONTRAST:
            health = Health.OBSCURED
        elif abs(faults.knock_rad) > MAX_CAMERA_TURN_RAD:
            health = Health.MOVED
        people = self._people(camera, truth) if health is Health.OK else ()
        return Observation(
            camera=camera.name, captured_s=captured_s, health=health, people=tuple(people)
        )

    def _people(self, camera: ZoneCamera, truth: Truth) -> Sequence[Person]:
        feet_m = np.reshape([worker.pose.position_m for worker in truth.workers], (-1, 3))
        shown = sees(camera, feet_m, self._standing + obstacles.passing(self._scene, truth))
        shown &= self._places[camera].query(feet_m)[0] < 2 * CELL_M
        people = []
        for at_m in feet_m[shown & (self._rng.random(len(shown)) > _DROPOUT)]:
            sigma_m = _NOISE_PER_M * math.dist(at_m, camera.position_m)
            feet_px, head_px = camera.to_pixels(at_m + np.outer((0, 1), (0, 0, STATURE_M)))
            tall_px = feet_px[1] - head_px[1]
            people.append(
                Person(
                    position_m=tuple((at_m + self._rng.normal(0, sigma_m, 3) * (1, 1, 0)).tolist()),
                    sigma_m=sigma_m,
                    box_px=Box.around((feet_px + head_px) / 2, 0.41 * tall_px, tall_px),
                    probability=1.0,
                )
            )
        return people
