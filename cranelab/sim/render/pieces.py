"""The scene cut into pieces that are culled, lit and drawn one by one."""

import itertools
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from cranelab.core.crane import SHEAVE_HEIGHT_M
from cranelab.core.seeds import stream
from cranelab.core.units import Floats, Vec3
from cranelab.sim.render import crane_mesh
from cranelab.sim.render.container_mesh import Canyons, container
from cranelab.sim.render.mesh import OPEN_SKY, Finish, Material, Mesh, face
from cranelab.sim.scene import Scene
from cranelab.sim.truth import Pose, Truth, transform
from cranelab.sim.yard import Slot, Yard

_TILE_M = 7.0
_HORIZON_M = 400.0


class Carrier(IntEnum):
    """What a piece moves with."""

    YARD = 0
    TARGET = 1
    SPREADER = 2
    ROPES = 3
    TROLLEY = 4
    GANTRY = 5


@dataclass(frozen=True, slots=True)
class Piece:
    carrier: Carrier
    material: Material
    vertices: Floats
    stack: tuple[int, int] | None  # the row and bay that it stands in

    @property
    def is_low(self) -> bool:
        """A container's side, or the ground."""
        return self.material is Material.GROUND or bool(
            self.stack and np.ptp(self.bounds_m[:, 2]) > 1
        )

    @property
    def bounds_m(self) -> Floats:
        return np.array([self.vertices[:, :3].min(axis=0), self.vertices[:, :3].max(axis=0)], float)


def pieces(scene: Scene) -> list[Piece]:
    """In drawing order."""
    yard, rng = scene.yard, stream(scene.seed, "crane's paint")
    crane = [
        *_cut(Carrier.SPREADER, crane_mesh.spreader(scene, rng)),
        *_cut(Carrier.ROPES, crane_mesh.ropes(scene, rng)),
        *_cut(Carrier.TROLLEY, crane_mesh.trolley(rng)),
        *_cut(Carrier.GANTRY, crane_mesh.gantry(scene, rng)),
    ]
    tops: list[Piece] = []
    sides: list[Piece] = []
    for slot in sorted(yard.slots, key=lambda slot: -slot.tier):
        carrier = Carrier.TARGET if slot == yard.target else Carrier.YARD
        origin_m = (0, 0, 0) if slot == yard.target else _roof_m(yard, slot)
        for group, mesh in zip((tops, sides), _container(scene, slot), strict=True):
            group += _cut(carrier, mesh, origin_m, (slot.row, slot.bay))
    tops.sort(key=lambda piece: piece.material.value)
    ground = [piece for tile in _ground(yard) for piece in _cut(Carrier.YARD, tile)]
    # What is usually nearest comes first, so that less is shaded in vain. Decals blend, so go last.
    return sorted(crane + tops + sides + ground, key=lambda piece: piece.material is Material.DECAL)


def _cut(
    carrier: Carrier, mesh: Mesh, origin_m: Vec3 = (0, 0, 0), stack: tuple[int, int] | None = None
) -> list[Piece]:
    arrays = mesh.vertices(origin_m)
    return [
        Piece(carrier, material, arrays[material], stack)
        for material in Material
        if material in arrays
    ]


def placements(truth: Truth, to_block: Floats) -> Floats:
    """Each carrier's 4 × 4 matrix, from its own frame to the block's."""
    spreader, trolley = truth.spreader.matrix, truth.trolley.matrix
    ropes = spreader.copy()
    ropes[:3, 3] = transform(spreader, np.array((0, 0, SHEAVE_HEIGHT_M)))
    ropes[:3, 2] = trolley[:3, 3] - ropes[:3, 3]
    square = Pose(truth.trolley.position_m).matrix
    gantry = Pose((0.0, truth.trolley.position_m[1], 0.0)).matrix
    in_block = to_block @ np.array((truth.target.matrix, spreader, ropes, square, gantry))
    return np.concatenate((np.eye(4)[None], in_block))


def stacks_m(yard: Yard) -> Floats:
    """The least and greatest corner of each stack, in the block's frame."""
    roofs_m = np.array([_roof_m(yard, top) for top in yard.stack_tops])
    half_m = np.array((*yard.size.half_extent_m, 0))
    return np.stack(((roofs_m - half_m) * (1, 1, 0), roofs_m + half_m), axis=1)


def block_m(yard: Yard) -> Floats:
    corners_m = stacks_m(yard)
    return np.array([corners_m[:, 0].min(axis=0), corners_m[:, 1].max(axis=0)])


def _roof_m(yard: Yard, slot: Slot) -> Vec3:
    return slot.row * yard.pitch_m[0], slot.bay * yard.pitch_m[1], slot.tier * yard.size.height_m


def _container(scene: Scene, slot: Slot) -> tuple[Mesh, Mesh]:
    yard = scene.yard
    tiers = {(top.row, top.bay): top.tier for top in yard.stack_tops}
    canyons_m: Canyons = {}
    for axis, sign in itertools.product((0, 1), (-1, 1)):
        beside = tiers.get((slot.row + sign * (axis == 0), slot.bay + sign * (axis == 1)))
        gap_m = (yard.row_gap_m, yard.bay_gap_m)[axis]
        canyons_m[axis, sign] = (gap_m, beside * yard.size.height_m) if beside else OPEN_SKY
    uncovered = (
        tiers[slot.row, slot.bay] == slot.tier
        or Slot(slot.row, slot.bay, slot.tier + 1) == yard.target
    )
    return container(scene, slot, canyons_m, uncovered)


def _ground(yard: Yard) -> list[Mesh]:
    """Tiles near the block, so that each has few stacks that can shade it."""
    rng = stream(yard.seed, "ground")
    grey = rng.uniform(0.1, 0.3)
    finish = Finish((grey * rng.uniform(1, 1.12), grey, grey * rng.uniform(0.85, 1)), dirt=0.9)
    pavers, slabs, asphalt = (0.11, 0.22, 0.45, 0.25), (4.0, 5.0, 0.6, 0.12), (50.0, 50.0, 0.0, 0.0)
    shape = (pavers, slabs, asphalt)[rng.integers(3)]
    low_m, high_m = block_m(yard)
    x_edges_m, y_edges_m = (
        [
            -_HORIZON_M,
            *np.arange(low_m[axis] - _TILE_M, high_m[axis] + 2 * _TILE_M, _TILE_M),
            _HORIZON_M,
        ]
        for axis in (0, 1)
    )
    tiles = []
    for x_m, y_m in itertools.product(itertools.pairwise(x_edges_m), itertools.pairwise(y_edges_m)):
        mesh = Mesh(rng)
        corners_m = [
            (x_m[1], y_m[1], 0),
            (x_m[0], y_m[1], 0),
            (x_m[0], y_m[0], 0),
            (x_m[1], y_m[0], 0),
        ]
        mesh.polygon(Material.GROUND, np.array(corners_m), finish, shape)
        tiles.append(mesh)
    lines, paint = Mesh(rng), Finish((0.6, 0.42, 0.04), dirt=1.0)
    for distance_m in (1.2, 4.7):  # a lane across the end of the block
        lines.quad(
            Material.PLATE, *face((0, high_m[1] + distance_m, 0.004), (60, 0.06, 0), 2, 1), paint
        )
    return [lines, *tiles]
