"""The spreader, and the crane that it hangs from."""

import itertools

import numpy as np

from cranelab.core.containers import CORNER_SIGNS
from cranelab.core.crane import SHEAVE_HEIGHT_M
from cranelab.core.gantry import WHEELBASE_M, members
from cranelab.sim import spreader as shape
from cranelab.sim.render.mesh import Finish, Material, Mesh
from cranelab.sim.scene import Scene

_FINISHES = {
    "frame": Finish((0.68, 0.36, 0.015), rust=0.45, dirt=0.6),
    "foot": Finish((0.62, 0.34, 0.02), rust=0.6, dirt=0.9),
    "camera": Finish((0.55, 0.56, 0.56), dirt=0.3),
}
_GREASY_STEEL = Finish((0.1, 0.095, 0.09), rust=0.55, dirt=1.0)
_GANTRY = Finish((0.62, 0.64, 0.65), rust=0.15, dirt=0.3)
_TYRE = Finish((0.02, 0.02, 0.02), dirt=0.5)
_ROPE_RADIUS_M = 0.025  # of a corner's falls together


def spreader(scene: Scene, rng: np.random.Generator) -> Mesh:
    mesh = Mesh(rng)
    for centre_m, half_m, part in shape.blocks(
        scene.yard.size, scene.sheaves_m, scene.yard.outrigger_m
    ):
        mesh.box(centre_m, half_m, _FINISHES[part])
    for hole_m in scene.yard.size.corner_holes_m:
        rings_m = shape.twistlock_rings_m() + np.array((*hole_m, 0))
        for upper_m, lower_m in itertools.pairwise(rings_m):
            for side in range(4):
                corners_m = [upper_m[side], upper_m[side - 1], lower_m[side - 1], lower_m[side]]
                mesh.polygon(Material.PLATE, np.array(corners_m), _GREASY_STEEL)
    for signs in CORNER_SIGNS:
        sheave_m = (*np.multiply(signs, scene.sheaves_m), SHEAVE_HEIGHT_M + 0.1)
        mesh.box(sheave_m, (0.07, 0.3, 0.25), _GREASY_STEEL)
    return mesh


def ropes(scene: Scene, rng: np.random.Generator) -> Mesh:
    """One metre long, to be stretched and sheared into place."""
    mesh = Mesh(rng)
    for signs in CORNER_SIGNS:
        centre_m = (*np.multiply(signs, scene.sheaves_m), 0.5)
        mesh.box(centre_m, (_ROPE_RADIUS_M, _ROPE_RADIUS_M, 0.5), Finish((0.03, 0.03, 0.03)))
    return mesh


def trolley(rng: np.random.Generator) -> Mesh:
    """From the middle of the upper sheaves."""
    mesh = Mesh(rng)
    mesh.box((0, 0, 0.9), (2.2, WHEELBASE_M + 0.4, 0.3), _GANTRY)
    mesh.box((0, 0, 1.9), (1.5, 2.6, 0.7), _FINISHES["frame"])
    return mesh


def gantry(scene: Scene, rng: np.random.Generator) -> Mesh:
    mesh = Mesh(rng)
    finishes = {"steel": _GANTRY, "tyre": _TYRE, "sill": _FINISHES["frame"]}
    for centre_m, half_m, part in members(scene.yard, scene.trolley_height_m):
        mesh.box(centre_m, half_m, finishes[part])
    return mesh
