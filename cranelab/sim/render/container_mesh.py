"""One ISO container, in its own frame: the origin is level with its castings' tops."""

from dataclasses import replace

import numpy as np

from cranelab.core import containers as iso
from cranelab.core.block import Slot
from cranelab.core.containers import ContainerSize
from cranelab.core.seeds import stream
from cranelab.core.units import Floats, Vec2, Vec3
from cranelab.sim.render import textures
from cranelab.sim.render.door_mesh import GALVANISED, LOCKING_BARS_M, add_door_fittings
from cranelab.sim.render.mesh import OPEN_SKY, Finish, Material, Mesh, face
from cranelab.sim.scene import Scene

# Shipping lines' colours in sRGB, the common ones twice.
_PAINTS = (
    *((22, 78, 150), (150, 52, 38), (122, 44, 40)) * 2,
    (40, 125, 190),
    (20, 42, 92),
    (28, 110, 78),
    (60, 150, 135),
    (215, 105, 35),
    (205, 165, 55),
    (190, 40, 105),
    (160, 165, 168),
    (215, 213, 205),
    (85, 88, 92),
)
_WHITE, _BLACK, _RUST = (0.68, 0.68, 0.65), (0.015, 0.015, 0.015), (0.13, 0.045, 0.018)
_RAIL_M = 0.06
_HEADER_M = 0.24
_WALL_INSET_M = 0.025
_ROOF_RIBS = (0.209, 0.55, 0.11, 0.0)
_WALL_RIBS = (0.278, 0.55, 0.0, 0.0)
_DECAL_LIFT_M = 0.001

Canyons = dict[tuple[int, int], Vec2]  # by a wall's axis and sign


def container(scene: Scene, slot: Slot, canyons_m: Canyons, on_top: bool) -> tuple[Mesh, Mesh]:
    """Its top and its sides, apart because fewer things can shade the top.

    The top is left empty if another stands on it.
    """
    size, rng = scene.yard.size, stream(scene.yard.seed, str(slot))
    top, sides = Mesh(rng), Mesh(rng)
    srgb = np.array(_PAINTS[rng.integers(len(_PAINTS))]) * rng.uniform(0.88, 1.12, 3)
    drawn_age = rng.random()
    age = drawn_age if scene.wear is None else scene.wear
    body = Finish(_vec3((srgb / 255) ** 2.2), rust=0.2 + 0.5 * age, dirt=0.35 + 0.6 * age)
    ink = _BLACK if np.mean(body.paint) > 0.33 else _WHITE
    _add_walls(sides, size, body, canyons_m)
    _add_wall_markings(sides, size, replace(body, paint=ink), canyons_m, rng)
    filled, depths = stream(scene.seed, f"holes of {slot}").random((2, len(size.top_holes_m), 2))
    fills = (filled < (scene.water_in_holes, scene.debris_in_holes)) * (0.3 + 0.7 * depths)
    _add_castings(top if on_top else None, sides, size, body, canyons_m, fills, rng)
    if on_top:
        # Sun and salt chalk the roof long before the walls.
        chalked = np.add(body.paint, np.subtract(0.4, body.paint) * 0.3 * age * rng.random())
        _add_roof(top, size, replace(body, paint=_vec3(chalked)))
        _add_roof_markings(top, size, replace(body, paint=ink), rng)
    if canyons_m[1, 1] == OPEN_SKY:  # in a gap between bays they would not be seen
        add_door_fittings(sides, size, body, replace(body, paint=ink), rng)
    return top, sides


def _add_roof(mesh: Mesh, size: ContainerSize, finish: Finish) -> None:
    half_x_m, half_y_m = size.half_extent_m
    scuffed = replace(finish, rust=min(finish.rust + 0.2, 1.0))
    sheet_m = (half_x_m - _RAIL_M, half_y_m - _HEADER_M, 0)
    mesh.quad(Material.ROOF, *face((0, 0, -iso.ROOF_DROP_M), sheet_m, 2, 1), finish, _ROOF_RIBS)
    between_m = half_y_m - iso.CASTING_LENGTH_M
    for sign in (-1, 1):
        rail_m = (sign * (half_x_m - _RAIL_M / 2 - 0.004), 0, -0.042)
        mesh.box(rail_m, (_RAIL_M / 2, between_m, 0.03), scuffed)
        header_m = (0, sign * (half_y_m - _HEADER_M / 2 - 0.004), -0.068)
        mesh.box(header_m, (half_x_m - _RAIL_M, _HEADER_M / 2, 0.05), scuffed)
    for sign_x, sign_y in iso.CORNER_SIGNS:
        # The plate that takes the knocks of a twistlock that misses.
        plate_m = (sign_x * (half_x_m - 0.22), sign_y * (half_y_m - 0.215), -0.015)
        mesh.quad(Material.PLATE, *face(plate_m, (0.17, 0.2, 0), 2, 1), scuffed)


def _add_walls(mesh: Mesh, size: ContainerSize, finish: Finish, canyons_m: Canyons) -> None:
    half_x_m, half_y_m = size.half_extent_m
    half_z_m = size.height_m / 2
    middle_m = (0, 0, -half_z_m)
    sheets_m = (half_x_m - _WALL_INSET_M, half_y_m - _WALL_INSET_M, half_z_m)
    for (axis, sign), canyon_m in canyons_m.items():
        mesh.quad(
            Material.WALL,
            *face((0, 0, -half_z_m - 0.03), sheets_m, axis, sign),
            finish,
            _WALL_RIBS,
            canyon_m,
        )
        frame_m = (half_x_m - 0.005, half_y_m - 0.005, half_z_m - 0.012)
        centre_m, (across_m, up_m) = face(middle_m, frame_m, axis, sign)
        post = 0.08 / np.linalg.norm(across_m)
        for side in (-1, 1):
            at_m, spans_m = centre_m + side * (1 - post) * across_m, (post * across_m, up_m)
            mesh.quad(Material.PLATE, at_m, spans_m, finish, canyon_m=canyon_m)
        for level, rail in ((1, 0.025), (-1, 0.06)):
            at_m = centre_m + level * (1 - rail) * up_m
            spans_m = ((1 - 2 * post) * across_m, rail * up_m)
            mesh.quad(Material.PLATE, at_m, spans_m, finish, canyon_m=canyon_m)
    galvanised = replace(finish, paint=GALVANISED)
    for x_m in LOCKING_BARS_M:
        bar_m = face((x_m, half_y_m, -half_z_m), (0.017, 0, half_z_m - 0.05), 1, 1)
        mesh.quad(Material.PLATE, *bar_m, galvanised, canyon_m=canyons_m[1, 1])


def _add_castings(
    top: Mesh | None,
    sides: Mesh,
    size: ContainerSize,
    body: Finish,
    canyons_m: Canyons,
    fills: Floats,
    rng: np.random.Generator,
) -> None:
    half_m = np.array((iso.CASTING_WIDTH_M, iso.CASTING_LENGTH_M, iso.CASTING_HEIGHT_M)) / 2
    inboard_m = np.array((iso.HOLE_FROM_SIDE_M, iso.HOLE_FROM_END_M)) - half_m[:2]
    for hole_m, (water, debris) in zip(size.top_holes_m, fills, strict=True):
        signs = np.sign(hole_m).astype(int)
        finish = replace(body, rust=min(body.rust + rng.uniform(0.1, 0.7), 1.15))
        x_m, y_m = hole_m + signs * inboard_m
        if top is not None:
            off_x_m, off_y_m = -signs * inboard_m
            aperture_m = (off_x_m, off_y_m, iso.APERTURE_WIDTH_M / 2, iso.APERTURE_LENGTH_M / 2)
            top_m = (x_m, y_m, -half_m[2])
            filled = replace(finish, fill=(water, debris))
            top.quad(Material.CASTING, *face(top_m, half_m, 2, 1), filled, aperture_m)
            for axis in (0, 1):
                top.quad(Material.PLATE, *face(top_m, half_m, axis, -signs[axis]), finish)
        for z_m in (-half_m[2], half_m[2] - size.height_m):
            for axis, small_hole_m in enumerate(((0, 0, 0.0255, 0.04), (0, 0, 0.032, 0.037))):
                outer_m = face((x_m, y_m, z_m), half_m, axis, signs[axis])
                canyon_m = canyons_m[axis, signs[axis]]
                sides.quad(Material.CASTING, *outer_m, finish, small_hole_m, canyon_m)


def _add_wall_markings(
    mesh: Mesh, size: ContainerSize, ink: Finish, canyons_m: Canyons, rng: np.random.Generator
) -> None:
    name = textures.name(int(rng.integers(textures.NAMES)))
    length_m = rng.uniform(1.0, 2.2)
    half_m = (size.half_extent_m[0] - _WALL_INSET_M + 3 * _DECAL_LIFT_M, length_m, length_m / 5)
    for sign in (-1, 1):
        place_m = face((0, 0, -0.42 * size.height_m), half_m, 0, sign)
        mesh.quad(Material.DECAL, *place_m, ink, name, canyons_m[0, sign])


def _add_roof_markings(
    mesh: Mesh, size: ContainerSize, ink: Finish, rng: np.random.Generator
) -> None:
    half_x_m, half_y_m = size.half_extent_m

    def mark(
        at_m: Vec2,
        half_m: Vec2,
        turn_rad: float,
        finish: Finish,
        shape: tuple[float, float, float, float],
    ) -> None:
        cos, sin = np.cos(turn_rad), np.sin(turn_rad)
        spans_m = ((half_m[0] * cos, half_m[0] * sin, 0), (-half_m[1] * sin, half_m[1] * cos, 0))
        mesh.quad(Material.DECAL, (*at_m, -0.015 + _DECAL_LIFT_M), spans_m, finish, shape)

    def near_corner_m(signs: tuple[int, int], clear_m: float) -> Vec2:
        """Clear of the edges by `clear_m`, and of the casting too."""
        inward_m = clear_m + rng.exponential((0.3, 0.5))
        inward_m[rng.integers(2)] += 0.18
        x_m, y_m = signs * np.maximum((half_x_m, half_y_m) - inward_m, 0)
        return x_m, y_m

    for signs in iso.CORNER_SIGNS:
        for _ in range(rng.poisson(2 * ink.dirt)):
            radius_m = rng.uniform(0.04, 0.22)
            finish = Finish(_RUST if rng.random() < 0.6 else (0.035, 0.032, 0.03))
            shape = textures.stain(int(rng.integers(textures.STAINS)))
            half_m = (radius_m, radius_m * rng.uniform(0.5, 1))
            mark(near_corner_m(signs, radius_m), half_m, rng.uniform(0, 6.3), finish, shape)
        # Sealant, tape and oil, in about the size and shape of a lock hole.
        for _ in range(rng.poisson(0.6)):
            shape = textures.decoy(int(rng.integers(textures.DECOYS)))
            finish = Finish(_vec3(np.multiply(_BLACK, rng.uniform(0.4, 2))), dirt=0.1)
            half_m = (rng.uniform(0.028, 0.055), rng.uniform(0.05, 0.095))
            mark(near_corner_m(signs, 0.1), half_m, rng.normal(0, 0.4), finish, shape)
    number = textures.number(int(rng.integers(textures.NUMBERS)))
    for sign in (-1, 1):
        at_m = (rng.uniform(-0.1, 0.1), sign * (half_y_m - 0.125))
        mark(at_m, (0.62, 0.07), np.pi * (sign > 0), ink, number)


def _vec3(values: np.ndarray) -> Vec3:
    x, y, z = values.tolist()
    return x, y, z
