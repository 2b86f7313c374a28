"""The fittings on a container's doors, which close its +y end. The frame is the container's."""

from dataclasses import replace

import numpy as np

from cranelab.core.containers import ContainerSize
from cranelab.sim.render import textures
from cranelab.sim.render.mesh import Finish, Material, Mesh, face

LOCKING_BARS_M = (-0.75, -0.25, 0.25, 0.75)
GALVANISED = (0.35, 0.36, 0.37)
_RUBBER = Finish((0.012, 0.012, 0.012), dirt=0.3)
_PLACARDS = ((0.7, 0.55, 0.03), (0.65, 0.65, 0.62), (0.02, 0.02, 0.02))


def add_door_fittings(
    mesh: Mesh, size: ContainerSize, body: Finish, ink: Finish, rng: np.random.Generator
) -> None:
    (half_x_m, half_y_m), height_m = size.half_extent_m, size.height_m

    def plate(
        x_m: float, down_m: float, half_m: tuple[float, float], finish: Finish, proud_m: float
    ) -> None:
        place_m = face((x_m, half_y_m + proud_m, -down_m), (half_m[0], 0, half_m[1]), 1, 1)
        mesh.quad(Material.PLATE, *place_m, finish)

    steel = replace(body, paint=GALVANISED) if rng.random() < 0.6 else body
    leaf_m = half_x_m - 0.17
    for x_m in (-leaf_m, 0, leaf_m):
        plate(x_m, height_m / 2, (0.014, height_m / 2 - 0.14), _RUBBER, -0.002)
    plate(0, 0.13, (leaf_m, 0.014), _RUBBER, -0.002)
    for x_m in LOCKING_BARS_M:
        for down_m in (0.07, height_m - 0.08):  # the cams, dark in their keepers
            plate(x_m, down_m, (0.06, 0.035), steel, 0.004)
            plate(x_m + 0.02, down_m, (0.022, 0.016), _RUBBER, 0.007)
        for down_m in (0.27, height_m - 0.3):
            plate(x_m, down_m, (0.07, 0.06), steel, 0.003)
        plate(x_m + 0.2, height_m - rng.uniform(0.7, 1.1), (0.2, 0.018), steel, 0.004)
    for sign in (-1, 1):
        for down_m in np.linspace(0.3, height_m - 0.3, 4):
            plate(sign * (leaf_m + 0.03), down_m, (0.05, 0.05), _RUBBER, 0.001)
            plate(sign * (leaf_m - 0.04), down_m, (0.1, 0.03), body, 0.004)
    for _ in range(rng.integers(4)):
        finish = Finish(_PLACARDS[rng.integers(len(_PLACARDS))], dirt=0.4)
        half_m = (rng.uniform(0.04, 0.14), rng.uniform(0.04, 0.14))
        plate(rng.choice((0.5, 0.92)), rng.uniform(0.4, 1.9), half_m, finish, -0.01)
    for line in range(rng.integers(2, 6)):
        text = textures.number(int(rng.integers(textures.NUMBERS)))
        at_m = (-0.55, half_y_m - 0.018, -0.45 - 0.2 * line)
        mesh.quad(Material.DECAL, *face(at_m, (0.45, 0, 0.06), 1, 1), ink, text)
