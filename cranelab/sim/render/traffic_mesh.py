"""Trucks, cones and poles."""

import numpy as np

from cranelab.core.units import Floats, Vec2, Vec3
from cranelab.sim.render.mesh import Finish, Material, Mesh, face, rounded
from cranelab.sim.traffic import CAB, CARGO, CHASSIS, Truck

_PAINTS = (
    (0.6, 0.6, 0.58),
    (0.5, 0.05, 0.03),
    (0.03, 0.12, 0.35),
    (0.62, 0.4, 0.02),
    (0.04, 0.2, 0.1),
)
_STEEL = Finish((0.05, 0.05, 0.055), rust=0.4, dirt=0.9)
_GLASS, _TYRE = Finish((0.015, 0.022, 0.03)), (0.018, 0.018, 0.018)
_ORANGE, _WHITE, _YELLOW, _GREY = (
    (0.8, 0.14, 0.02),
    (0.7, 0.7, 0.7),
    (0.7, 0.5, 0.02),
    (0.3, 0.31, 0.32),
)
_RIBS = (0.278, 0.55, 0.0, 0.0)
_AXLES_M = (6.2, 3.0, -4.6, -5.9)


def truck(spec: Truck, rng: np.random.Generator) -> Mesh:
    mesh = Mesh(rng)
    cab, cargo = (Finish(_PAINTS[index], rust=0.3, dirt=0.6) for index in rng.integers(5, size=2))
    mesh.box(*CAB, cab)
    mesh.box(*CHASSIS, _STEEL)
    mesh.box((4.9, 0.9, 2.4), (0.09, 0.09, 1.1), _STEEL)  # the exhaust
    for axis, sign in ((0, 1), (1, 1), (1, -1)):
        pane_m = (1.01, 1.05, 0.36) if axis == 0 else (0.6, 1.21, 0.36)
        mesh.quad(Material.PLATE, *face((6.2, 0, 2.5), pane_m, axis, sign), _GLASS)
    mesh.quad(Material.PLATE, *face((6.2, 0, 1.6), (1.01, 0.7, 0.25), 0, 1), _STEEL)
    if spec.laden:
        for axis, sign in ((0, 1), (0, -1), (1, 1), (1, -1)):
            mesh.quad(Material.WALL, *face(*CARGO, axis, sign), cargo, _RIBS)
        mesh.quad(Material.PLATE, *face(*CARGO, 2, 1), cargo)
    rings_m = np.array(
        [
            (z, 0, r, r)
            for z, r in ((-0.16, 0.01), (-0.12, 0.27), (-0.2, 0.45), (0.2, 0.52), (0.2, 0.01))
        ]
    )
    for x_m in _AXLES_M:
        for sign in (-1, 1):
            # Turned so that its axis, and its hub, point outward.
            axes = np.array(((1, 0, 0), (0, 0, sign), (0, -sign, 0)))
            wheel = rounded(rings_m, [_GREY, *[_TYRE] * 4], 0, 0, rng)
            mesh.add_rounded(wheel, (x_m, sign * 1.05, 0.5), axes)
    return mesh


def hull(spec: Truck, rng: np.random.Generator) -> Floats:
    """Vertices of its few large boxes, each a layer of its shadow."""
    mesh = Mesh(rng)
    for layer, (low_m, high_m) in enumerate(spec.boxes_m):
        mesh.box((low_m + high_m) / 2, (high_m - low_m) / 2, Finish(_TYRE, fill=(0, layer)))
    return mesh.vertices((0, 0, 0))[Material.PLATE]


def cone(at_m: Vec2, rng: np.random.Generator) -> Mesh:
    mesh, height_m = Mesh(rng), rng.uniform(0.5, 1.0)
    shares = ((0, 0.28), (0.04, 0.19), (0.45, 0.115), (0.7, 0.075), (1, 0.03))
    colours = [_TYRE, _ORANGE, _WHITE, _ORANGE, _ORANGE]
    mesh.add_rounded(rounded(_round_m(shares) * height_m, colours, 0, 0, rng), (*at_m, 0))
    return mesh


def pole(top_m: Vec3, rng: np.random.Generator) -> Mesh:
    """A bollard, a signpost or a mast, by its height."""
    mesh, (x_m, y_m, height_m) = Mesh(rng), top_m
    radius_m = rng.uniform(0.09, 0.19) if height_m < 1.7 or height_m > 3 else 0.04
    striped = height_m < 1.7 and rng.random() < 0.7
    colours = [_YELLOW, _TYRE] * 3 if striped else [(_GREY, _ORANGE)[rng.random() < 0.2]] * 6
    sections = [(height_m * share, radius_m) for share in (0, 0.3, 0.5, 0.7, 0.97)]
    rings_m = _round_m((*sections, (height_m, 0.01)))
    mesh.add_rounded(rounded(rings_m, colours, 0, 0, rng), (x_m, y_m, 0))
    if 1.7 <= height_m <= 3:
        half_m = rng.permutation((rng.uniform(0.15, 0.3), 0.05)).tolist()
        sign = Finish(_PAINTS[rng.integers(len(_PAINTS))], dirt=0.3)
        mesh.box((x_m, y_m, height_m - 0.3), (*half_m, rng.uniform(0.15, 0.35)), sign)
    return mesh


def puff(rng: np.random.Generator) -> Mesh:
    """A square that the shader turns to face the eye."""
    mesh = Mesh(rng)
    colour = (0.42, 0.36, 0.28) if rng.random() < 0.6 else (0.7, 0.72, 0.75)
    mesh.quad(Material.PUFF, (0, 0, 0), ((1, 0, 0), (0, 0, 1)), Finish(colour))
    return mesh


def _round_m(sections: tuple[Vec2, ...]) -> Floats:
    return np.array([(height, 0, radius, radius) for height, radius in sections])
