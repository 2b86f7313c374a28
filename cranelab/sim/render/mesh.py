"""Everything drawn is made of quads. Their detail is left to the materials' shaders."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import ArrayLike

from cranelab.core.containers import CORNER_SIGNS
from cranelab.core.units import Floats, Vec2, Vec3

Vec4 = tuple[float, float, float, float]

_AROUND = 10  # quads in a ring
OPEN_SKY = (1.0, -1.0)
# Name and length of each vertex attribute, in the order of `Mesh.vertices`.
LAYOUT = {
    "in_position": 3,
    "in_corner": 2,
    "in_normal": 3,
    "in_tangent": 3,
    "in_half_m": 2,
    "in_paint": 3,
    "in_wear": 4,
    "in_shape": 4,
    "in_canyon": 2,
    "in_fill": 2,
}


class Material(Enum):
    """Each has its own shader. Those that stand proud of the others come first."""

    CASTING = auto()  # shape: the aperture's centre, half width and half length
    PLATE = auto()
    ROOF = auto()  # shape: the ribs' pitch, their slope, and the flat margin at the sides
    WALL = auto()  # shape: the same
    GROUND = auto()  # shape: a paver's size, the darkness of its joints, and of its own tint
    ROUNDED = auto()  # smooth and matt. fill: its bone, and its layer in a shadow
    # The rest are blended over what is there.
    DECAL = auto()  # shape: the centre and half size of its place in the atlas
    SHADOW = auto()  # of something small or moving, laid flat on its floor. fill: as above
    PUFF = auto()

    @property
    def blends(self) -> bool:
        return self.value >= Material.DECAL.value


def columns(attribute: str) -> slice:
    names = list(LAYOUT)
    start = sum(LAYOUT[name] for name in names[: names.index(attribute)])
    return slice(start, start + LAYOUT[attribute])


@dataclass(frozen=True, slots=True)
class Finish:
    paint: Vec3  # linear reflectance
    rust: float = 0.0  # 0 to 1
    dirt: float = 0.0
    fill: Vec2 = (0.0, 0.0)  # water and debris in a casting, each 0 to 1


class Mesh:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._corners_m: dict[Material, list[Floats]] = defaultdict(list)
        self._looks: dict[Material, list[tuple[float, ...]]] = defaultdict(list)
        self._rounded: list[Floats] = []

    def polygon(
        self,
        material: Material,
        corners_m: Floats,
        finish: Finish,
        shape: Vec4 = (0, 0, 0, 0),
        canyon_m: Vec2 = OPEN_SKY,
    ) -> None:
        """Four corners, anticlockwise from outside.

        `canyon_m` is the width of the gap that the quad faces, and the height of its far rim.
        """
        self._corners_m[material].append(corners_m)
        grime_at = self._rng.random(2)
        self._looks[material].append(
            (*finish.paint, finish.rust, finish.dirt, *grime_at, *shape, *canyon_m, *finish.fill)
        )

    def quad(
        self,
        material: Material,
        centre_m: ArrayLike,
        halves_m: ArrayLike,
        finish: Finish,
        shape: Vec4 = (0, 0, 0, 0),
        canyon_m: Vec2 = OPEN_SKY,
    ) -> None:
        """`halves_m` are two vectors from the centre, whose cross product points outward."""
        corners_m = np.asarray(centre_m) + np.array(CORNER_SIGNS) @ np.asarray(halves_m)
        self.polygon(material, corners_m, finish, shape, canyon_m)

    def box(self, centre_m: ArrayLike, half_m: ArrayLike, finish: Finish) -> None:
        for axis in range(3):
            for sign in (-1, 1):
                self.quad(Material.PLATE, *face(centre_m, half_m, axis, sign), finish)

    def add_rounded(self, vertices: Floats, at_m: Vec3, axes: Floats | None = None) -> None:
        """From `rounded`. The rows of `axes` are where its x, y and z are to point."""
        placed = vertices.copy()
        for name in ("in_position", "in_normal"):
            placed[:, columns(name)] @= np.eye(3) if axes is None else axes
        placed[:, :3] += at_m
        self._rounded.append(placed)

    def vertices(self, origin_m: Vec3) -> dict[Material, Floats]:
        """Four rows for each quad, laid out as `LAYOUT`."""
        arrays = {}
        for material, quads in self._corners_m.items():
            corners_m = np.array(quads)
            across_m = (corners_m * np.array(CORNER_SIGNS)[:, :1]).mean(axis=1)
            along_m = (corners_m * np.array(CORNER_SIGNS)[:, 1:]).mean(axis=1)
            half_m = np.linalg.norm((across_m, along_m), axis=2).T
            normal = np.cross(across_m, along_m)
            normal /= np.linalg.norm(normal, axis=1, keepdims=True)
            flat = np.hstack((normal, across_m / half_m[:, :1], half_m, self._looks[material]))
            signs = np.tile(CORNER_SIGNS, (len(quads), 1))
            rows = np.hstack((corners_m.reshape(-1, 3) + origin_m, signs, flat.repeat(4, axis=0)))
            arrays[material] = rows.astype(np.float32)
        if self._rounded:
            arrays[Material.ROUNDED] = np.vstack(self._rounded)
            arrays[Material.ROUNDED][:, :3] += origin_m
        return arrays


def face(centre_m: ArrayLike, half_m: ArrayLike, axis: int, sign: int) -> tuple[Floats, Floats]:
    """One side of an upright box, for `Mesh.quad`. On a wall, the second vector points up."""
    x_m, y_m, z_m = halves_m = np.diag(np.asarray(half_m, float))
    spans_m = ((sign * y_m, z_m), (-sign * x_m, z_m), (sign * x_m, y_m))[axis]
    return np.asarray(centre_m) + sign * halves_m[axis], np.array(spans_m)


def rounded(
    rings_m: Floats, paints: Sequence[Vec3], bone: int, layer: int, rng: np.random.Generator
) -> Floats:
    """Vertices of a solid around z. Each paint covers from its ring to the next.

    A ring is its z, the x of its centre, and its half sizes in x and y.
    """
    angles_rad = np.linspace(0, 2 * np.pi, _AROUND, endpoint=False)
    z_m, x_m, deep_m, wide_m = rings_m.T[..., None]
    grid_m = np.dstack(
        np.broadcast_arrays(x_m + deep_m * np.cos(angles_rad), wide_m * np.sin(angles_rad), z_m)
    )
    around_m = np.roll(grid_m, -1, axis=1) - np.roll(grid_m, 1, axis=1)
    normals = np.cross(around_m, np.gradient(grid_m, axis=0))
    normals /= np.linalg.norm(normals, axis=2, keepdims=True) + 1e-12
    ring, step = (index.reshape(-1, 1) for index in np.indices((len(rings_m) - 1, _AROUND)))
    right, up = (np.array(CORNER_SIGNS) > 0).T
    corners = (ring + up).ravel(), ((step + right) % _AROUND).ravel()
    vertices = np.zeros((len(corners[0]), sum(LAYOUT.values())), np.float32)
    for name, values in {
        "in_position": grid_m[corners],
        "in_corner": np.tile(CORNER_SIGNS, (len(ring), 1)),
        "in_normal": normals[corners],
        "in_tangent": (1, 0, 0),
        "in_paint": np.array(paints)[ring.repeat(4)],
        "in_wear": (0, 0, *rng.random(2)),
        "in_canyon": OPEN_SKY,
        "in_fill": (bone, layer),
    }.items():
        vertices[:, columns(name)] = values
    return vertices
