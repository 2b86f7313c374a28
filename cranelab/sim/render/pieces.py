"""The scene cut into pieces that are culled, lit and drawn one by one."""

import itertools
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from cranelab.core.block import Slot
from cranelab.core.crane import SHEAVE_HEIGHT_M
from cranelab.core.pose import Pose, transform
from cranelab.core.seeds import stream
from cranelab.core.units import Floats, Vec3
from cranelab.sim.render import crane_mesh, traffic_mesh
from cranelab.sim.render.container_mesh import Canyons, container
from cranelab.sim.render.figure_mesh import figure
from cranelab.sim.render.mesh import OPEN_SKY, Finish, Material, Mesh, face
from cranelab.sim.scene import Scene
from cranelab.sim.truth import Truth
from cranelab.sim.yard import Yard

_TILE_M = 7.0
_HORIZON_M = 400.0
_FIGURE_M = np.array(((-0.9, -0.7, 0.0), (0.9, 0.7, 2.1)))


class Carrier(IntEnum):
    """What a piece moves with. After these come the workers, the trucks and the puffs.

    Containers that stand askew come last, and are counted from the end.
    """

    YARD = 0
    TARGET = 1
    SPREADER = 2
    ROPES = 3
    TROLLEY = 4
    GANTRY = 5


@dataclass(frozen=True, slots=True)
class Piece:
    carrier: int
    material: Material
    vertices: Floats
    stack: tuple[int, int] | None  # the row and bay that it stands in
    worker: int | None = None  # whose bones bend it

    @property
    def is_low(self) -> bool:
        """A container's side, or the ground."""
        return self.material is Material.GROUND or bool(
            self.stack and np.ptp(self.bounds_m[:, 2]) > 1
        )

    @property
    def bounds_m(self) -> Floats:
        if self.worker is not None:
            return _FIGURE_M
        if self.material is Material.PUFF:
            return np.outer((-1.0, 1.0), np.ones(3))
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
    own = {slot: index - len(yard.misplaced) for index, slot in enumerate(yard.misplaced)}
    for slot in sorted(yard.slots, key=lambda slot: -slot.tier):
        carrier = Carrier.TARGET if slot == yard.target else own.get(slot, Carrier.YARD)
        origin_m = yard.roof_m(slot) if carrier == Carrier.YARD else (0, 0, 0)
        for group, mesh in zip((tops, sides), _container(scene, slot), strict=True):
            group += _cut(carrier, mesh, origin_m, (slot.row, slot.bay))
    tops.sort(key=lambda piece: piece.material.value)
    ground = [piece for tile in _ground(yard) for piece in _cut(Carrier.YARD, tile)]
    # What is usually nearest comes first, so that less is shaded in vain. What blends goes last.
    return sorted(
        crane + _visitors(scene) + tops + sides + ground,
        key=lambda piece: piece.material.blends * piece.material.value,
    )


def _visitors(scene: Scene) -> list[Piece]:
    """The workers and the traffic, with their shadows."""
    traffic, rng, carriers = (
        scene.traffic,
        stream(scene.seed, "traffic's paint"),
        itertools.count(len(Carrier)),
    )
    solids = [
        Piece(next(carriers), Material.ROUNDED, figure(scene.seed, index), None, index)
        for index in range(scene.workers)
    ]
    masts_m = transform(scene.yard.from_world, np.reshape(scene.masts_m, (-1, 3))) - (0, 0, 0.5)
    for mesh in (
        *(traffic_mesh.cone(at_m, rng) for at_m in traffic.cones_m),
        *(traffic_mesh.pole(top_m, rng) for top_m in (*traffic.poles_m, *masts_m.tolist())),
    ):
        solids += _cut(Carrier.YARD, mesh)
    shadows = [replace(piece, material=Material.SHADOW) for piece in solids]
    for truck in traffic.trucks:
        carrier = next(carriers)
        solids += _cut(carrier, traffic_mesh.truck(truck, rng))
        shadows.append(Piece(carrier, Material.SHADOW, traffic_mesh.hull(truck, rng), None))
    puffs = [piece for _ in traffic.puffs for piece in _cut(next(carriers), traffic_mesh.puff(rng))]
    return solids + shadows + puffs


def _cut(
    carrier: int, mesh: Mesh, origin_m: Vec3 = (0, 0, 0), stack: tuple[int, int] | None = None
) -> list[Piece]:
    arrays = mesh.vertices(origin_m)
    return [
        Piece(carrier, material, arrays[material], stack)
        for material in Material
        if material in arrays
    ]


def placements(scene: Scene, truth: Truth) -> Floats:
    """Each carrier's 4 × 4 matrix, from its own frame to the block's."""
    spreader, trolley = truth.spreader.matrix, truth.trolley.matrix
    ropes = spreader.copy()
    ropes[:3, 3] = transform(spreader, np.array((0, 0, SHEAVE_HEIGHT_M)))
    ropes[:3, 2] = trolley[:3, 3] - ropes[:3, 3]
    square = Pose(truth.trolley.position_m).matrix
    gantry = Pose((0.0, truth.trolley.position_m[1], 0.0)).matrix
    absent = [np.eye(4)] * (scene.workers - len(truth.workers))  # yet to appear, and not drawn
    workers = [*(worker.pose.matrix for worker in truth.workers), *absent]
    in_world = np.array((truth.target.matrix, spreader, ropes, square, gantry, *workers))
    return np.array(
        (
            np.eye(4),
            *scene.yard.from_world @ in_world,
            *(truck.pose(truth.time_s).matrix for truck in scene.traffic.trucks),
            *(puff.matrix(truth.time_s) for puff in scene.traffic.puffs),
            *(
                scene.yard.from_world @ scene.yard.pose(slot).matrix
                for slot in scene.yard.misplaced
            ),
        )
    )


def block_m(yard: Yard) -> Floats:
    corners_m = yard.stacks_m
    return np.array([corners_m[:, 0].min(axis=0), corners_m[:, 1].max(axis=0)])


def _container(scene: Scene, slot: Slot) -> tuple[Mesh, Mesh]:
    yard = scene.yard
    tiers = {(top.row, top.bay): top.tier for top in yard.stack_tops}
    canyons_m: Canyons = {}
    for axis, sign in itertools.product((0, 1), (-1, 1)):
        beside = tiers.get((slot.row + sign * (axis == 0), slot.bay + sign * (axis == 1)))
        gap_m = (yard.row_gap_m, yard.bay_gap_m)[axis]
        beside = None if slot == yard.target and yard.base else beside  # it leaves its place
        canyons_m[axis, sign] = (gap_m, beside * yard.size.height_m) if beside else OPEN_SKY
    uncovered = (
        tiers[slot.row, slot.bay] <= slot.tier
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
