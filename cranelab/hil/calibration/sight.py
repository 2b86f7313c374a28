"""Where on the target's roof a camera's pixels lie, for many frames at once."""

import numpy as np
from scipy.spatial.transform import Rotation

from cranelab.core.camera import SpreaderCamera
from cranelab.core.units import Floats
from cranelab.hil.calibration.motion import Sightings


class Sight:
    def __init__(self, camera: SpreaderCamera, seen: Sightings) -> None:
        self._rays = camera.lens.rays(seen.pixels)
        tilts_rad = np.pad(seen.tilt_rad, ((0, 0), (0, 1)))
        self._levelling = Rotation.from_euler("xyz", tilts_rad).as_matrix()

    def holes_m(self, position_m: Floats, rotation: Floats, height_m: Floats) -> Floats:
        """x and y in the spreader's frame made level, for a camera that is mounted so."""
        eye_m = self._levelling @ position_m
        rays = np.einsum("nij,nj->ni", self._levelling, self._rays @ rotation.T)
        reach = (eye_m[:, 2] + height_m) / np.maximum(-rays[:, 2], 1e-3)
        return eye_m[:, :2] + rays[:, :2] * reach[:, None]
