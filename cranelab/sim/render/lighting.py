"""The light on the yard, in lux: one source that casts shadows, and the sky."""

import math
from dataclasses import dataclass

import numpy as np

from cranelab.core.seeds import stream
from cranelab.core.units import Floats
from cranelab.sim.fog import transmission
from cranelab.sim.scene import Scene
from cranelab.sim.truth import Air

_FULL_SCALE = 65535
_FOG_DEPTH_M = 40.0  # above the yard


@dataclass(frozen=True, slots=True, kw_only=True)
class Lighting:
    toward_source: Floats  # in the block's frame
    source_lux: Floats  # RGB, facing it
    source_reach_m: float  # from the target, at which it has halved
    sky_lux: Floats  # RGB, on level ground
    airlight_lux: Floats  # what a white surface would need, to be as bright as endless fog
    visibility_m: float

    @property
    def brightest_lux(self) -> float:
        """With room for highlights."""
        return 1.5 * float(max(self.source_lux + self.sky_lux))

    @property
    def lux_per_count(self) -> float:
        """A count of rendered light, as the light that a white surface would need to give it."""
        return self.brightest_lux / _FULL_SCALE


def lighting(scene: Scene, air: Air) -> Lighting:
    rng = stream(scene.seed, "light")
    bearing_rad, share, cloud = rng.uniform(0, 2 * math.pi), rng.random(), rng.random() ** 3
    cloud += (0.95 - cloud) * scene.wetness
    if air.light == "day":
        elevation_deg, reach_m, path_m = 25 + 45 * share, 1e6, _FOG_DEPTH_M
        source_lux = 80_000 * (1 - cloud) * np.array((1.0, 0.96, 0.88))
        sky_lux = 17_000 * np.array((0.82 + 0.15 * cloud, 0.97, 1.2 - 0.17 * cloud))
    elif air.light == "dusk":
        elevation_deg, reach_m, path_m = 3 + 7 * share, 1e6, _FOG_DEPTH_M
        source_lux = 900 * (1 - cloud) * np.array((1.0, 0.52, 0.24))
        sky_lux = 220 * np.array((0.8, 0.88, 1.25))
    else:  # floodlights on the crane's girder
        elevation_deg, reach_m, path_m = 55 + 20 * share, 18.0, 12.0
        source_lux = rng.uniform(100, 300) * np.array((1.0, 0.88, 0.68))
        sky_lux = rng.uniform(8, 16) * np.array((1.0, 0.85, 0.7))
    up, out = math.sin(math.radians(elevation_deg)), math.cos(math.radians(elevation_deg))
    # Fog overhead takes light from the beam, and gives about half of it to the sky.
    direct = transmission(path_m / up, air.visibility_m)
    sky_lux = sky_lux + 0.5 * (1 - direct) * up * source_lux
    return Lighting(
        toward_source=np.array((out * math.cos(bearing_rad), out * math.sin(bearing_rad), up)),
        source_lux=direct * source_lux,
        source_reach_m=reach_m,
        visibility_m=air.visibility_m,
        sky_lux=sky_lux,
        airlight_lux=0.9 * sky_lux + 0.15 * direct * source_lux * (air.light != "night"),
    )
