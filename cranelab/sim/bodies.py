"""The rigid bodies in PyBullet, and the contacts between them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cranelab.core import containers as iso
from cranelab.core.block import Slot
from cranelab.core.containers import ContainerSize
from cranelab.core.pose import Pose
from cranelab.core.spreader import gyration_radii_m
from cranelab.core.units import GRAVITY_MPS2, Vec2, Vec3
from cranelab.sim import spreader
from cranelab.sim.bullet import bullet
from cranelab.sim.yard import Yard

STEEL_FRICTION = 0.3
_AT_REST_MPS, _AT_REST_RADPS = 0.01, 0.001
_HULL_MARGIN_M = 0.001  # Bullet grows every convex hull by this much
_SPREADER_LINKS = range(-1, 4)  # the frame, and the four twistlocks
_PAIR, _FORCE = slice(1, 3), 9  # in a contact point

Cuboid = tuple[Vec3, Vec3]  # centre and half sizes


class Contact(NamedTuple):
    what: str
    on_target: bool  # the spreader on the target, or the load on what it is to stand on
    by_load: bool


class Bodies:
    """One Bullet world. The spreader's base frame is at its centre of mass."""

    def __init__(
        self,
        yard: Yard,
        start: Pose,
        *,
        spreader_mass_kg: float,
        sheaves_m: tuple[float, float],
        dt_s: float,
    ) -> None:
        self._yard = yard
        self.client: int = bullet.connect(bullet.DIRECT)
        bullet.setGravity(0, 0, -GRAVITY_MPS2, physicsClientId=self.client)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=dt_s,
            deterministicOverlappingPairs=1,
            numSolverIterations=100,
            physicsClientId=self.client,
        )
        ground = self._add(self._cuboids([((0, 0, -1), (500, 500, 1))]), Pose((0, 0, 0)))
        self._names = {ground: "the ground"}
        self._support, self._base = ground, -1
        plain = self._cuboids([self._hull(yard.size)])
        for slot in yard.slots:
            if slot != yard.target:
                body = self._add(plain, yard.pose(slot))
                self._names[body] = str(slot)
                if slot == Slot(0, 0, yard.tier - 1) and not yard.starts_carried:
                    self._support = body
                if slot == yard.base:
                    self._base = body
        self._add_target(start if yard.starts_carried else yard.pose(yard.target))
        self._cargo: int | None = None
        self.spreader = self._add_spreader(start, spreader_mass_kg, sheaves_m)

    def contacts(self) -> list[Contact]:
        """The contacts that bear a load."""
        points = bullet.getContactPoints(physicsClientId=self.client)
        if not points:
            return []
        found = []
        for first, second in dict.fromkeys(point[_PAIR] for point in points if point[_FORCE] > 0):
            mover, other = (second, first) if first in self._names else (first, second)
            if mover == self.spreader:
                found.append(
                    Contact(
                        f"the spreader touched {self._names[other]}", other == self._target, False
                    )
                )
            elif other != self._support:
                found.append(
                    Contact(f"the load touched {self._names[other]}", other == self._base, True)
                )
        return found

    def attach_target(self, mass_kg: float, off_centre_m: Vec2 = (0.0, 0.0)) -> None:
        """Make the target a free body, held rigidly where it now is against the spreader."""
        if self._cargo is not None:
            self._stand_cargo()
        roof = self._standing
        centre_m, half_m = self._hull(self._yard.size)
        x_m, y_m = off_centre_m
        self._from_centre_m = (-x_m, -y_m, -centre_m[2])
        middle = Pose(roof.point_m(x_m, y_m, centre_m[2]), roof.quaternion)
        bullet.removeBody(self._target, physicsClientId=self.client)
        del self._names[self._target]  # Bullet hands its number out again
        self._cargo = self._add(self._cuboids([((-x_m, -y_m, 0), half_m)]), middle, mass_kg)
        self._let_cargo_touch_spreader(False)
        from_world = bullet.invertTransform(
            *bullet.getBasePositionAndOrientation(self.spreader, physicsClientId=self.client)
        )
        where_m, orientation = bullet.multiplyTransforms(
            *from_world, middle.position_m, middle.quaternion
        )
        joint = bullet.createConstraint(
            *(self.spreader, -1, self._cargo, -1, bullet.JOINT_FIXED, (0, 0, 0)),
            parentFramePosition=where_m,
            childFramePosition=(0, 0, 0),
            parentFrameOrientation=orientation,
            physicsClientId=self.client,
        )
        bullet.changeConstraint(joint, maxForce=1e8, physicsClientId=self.client)
        self._joint: int = joint

    def release_target(self) -> None:
        """The target stays where it stands, or falls if it was in the air."""
        bullet.removeConstraint(self._joint, physicsClientId=self.client)

    def settle_target(self) -> None:
        """Once a released target is at rest, fix it there and give it back its lock holes."""
        if self._cargo is not None:
            velocity_mps, spin_radps = bullet.getBaseVelocity(self._cargo, self.client)
            if (
                math.hypot(*velocity_mps) < _AT_REST_MPS
                and math.hypot(*spin_radps) < _AT_REST_RADPS
            ):
                self._stand_cargo()

    def target_pose(self) -> Pose:
        if self._cargo is None:
            return self._standing
        middle = Pose(*bullet.getBasePositionAndOrientation(self._cargo, self.client))
        return Pose(middle.point_m(*self._from_centre_m), middle.quaternion)

    def close(self) -> None:
        if self.client >= 0:
            bullet.disconnect(self.client)
            self.client = -1

    def _stand_cargo(self) -> None:
        pose = self.target_pose()
        # Bullet keeps a pair's filter, and would apply it to the next body with this number.
        self._let_cargo_touch_spreader(True)
        bullet.removeBody(self._cargo, physicsClientId=self.client)
        self._cargo = None
        self._add_target(pose)

    def _let_cargo_touch_spreader(self, allowed: bool) -> None:
        for link in _SPREADER_LINKS:
            bullet.setCollisionFilterPair(
                self.spreader, self._cargo, link, -1, allowed, physicsClientId=self.client
            )

    @staticmethod
    def _hull(size: ContainerSize) -> Cuboid:
        return (0, 0, -size.height_m / 2), (*size.half_extent_m, size.height_m / 2)

    def _cuboids(self, cuboids: Sequence[Cuboid]) -> int:
        # These must be lists: given tuples, Bullet reads past their end and crashes.
        centres_m, halves_m = map(list, zip(*cuboids, strict=True))
        return bullet.createCollisionShapeArray(
            [bullet.GEOM_BOX] * len(cuboids),
            halfExtents=halves_m,
            collisionFramePositions=centres_m,
            physicsClientId=self.client,
        )

    def _add(self, shape: int, pose: Pose, mass_kg: float = 0.0) -> int:
        body = bullet.createMultiBody(
            mass_kg,
            shape,
            basePosition=pose.position_m,
            baseOrientation=pose.quaternion,
            useMaximalCoordinates=mass_kg == 0,  # a plain static body costs nothing to step
            physicsClientId=self.client,
        )
        self._make_steel(body, -1)
        return body

    def _add_target(self, pose: Pose) -> None:
        self._target = self._add(self._cuboids(_target_cuboids(self._yard.size)), pose)
        self._names[self._target] = "the target"
        self._standing = pose

    def _make_steel(self, body: int, link: int) -> None:
        bullet.changeDynamics(
            body,
            link,
            lateralFriction=STEEL_FRICTION**0.5,  # Bullet multiplies the two bodies' values
            # Its default damping would eat the swing, and flatter any controller.
            linearDamping=0,
            angularDamping=0,
            physicsClientId=self.client,
        )

    def _add_spreader(self, start: Pose, mass_kg: float, sheaves_m: tuple[float, float]) -> int:
        size, drop_m = self._yard.size, spreader.CENTRE_OF_MASS_HEIGHT_M
        frame = self._cuboids(
            [
                ((x, y, z - drop_m), half)
                for (x, y, z), half, _ in spreader.blocks(size, sheaves_m, self._yard.outrigger_m)
            ]
        )
        corners_m = spreader.twistlock_rings_m().reshape(-1, 3)
        twistlock = bullet.createCollisionShape(
            bullet.GEOM_MESH,
            vertices=(corners_m - _HULL_MARGIN_M * np.sign(corners_m)).tolist(),
            physicsClientId=self.client,
        )
        unturned = [(0, 0, 0, 1)] * 4
        body = bullet.createMultiBody(
            mass_kg,
            frame,
            basePosition=start.point_m(0, 0, drop_m),
            baseOrientation=start.quaternion,
            linkMasses=[0] * 4,
            linkCollisionShapeIndices=[twistlock] * 4,
            linkVisualShapeIndices=[-1] * 4,
            linkPositions=[(x_m, y_m, -drop_m) for x_m, y_m in size.corner_holes_m],
            linkOrientations=unturned,
            linkInertialFramePositions=[(0, 0, 0)] * 4,
            linkInertialFrameOrientations=unturned,
            linkParentIndices=[0] * 4,
            linkJointTypes=[bullet.JOINT_FIXED] * 4,
            linkJointAxis=[(0, 0, 1)] * 4,
            physicsClientId=self.client,
        )
        for link in _SPREADER_LINKS:
            self._make_steel(body, link)
        inertia_kgm2 = [mass_kg * radius_m**2 for radius_m in gyration_radii_m(size)]
        bullet.changeDynamics(
            body, -1, localInertiaDiagonal=inertia_kgm2, physicsClientId=self.client
        )
        return body


def _target_cuboids(size: ContainerSize) -> list[Cuboid]:
    """A roof and a body, with an open pocket at each corner. Bullet allows 16 boxes a shape."""
    half_x_m, half_y_m = size.half_extent_m
    hole_x_m, hole_y_m = size.corner_hole_m((1, 1))
    across_m, along_m = iso.APERTURE_WIDTH_M / 2, iso.APERTURE_LENGTH_M / 2
    floor_m = -iso.CASTING_HEIGHT_M - 0.01

    def between(x_m: Vec2, y_m: Vec2, z_m: Vec2) -> Cuboid:
        centre = (sum(x_m) / 2, sum(y_m) / 2, sum(z_m) / 2)
        return centre, (abs(x_m[1] - x_m[0]) / 2, abs(y_m[1] - y_m[0]) / 2, (z_m[1] - z_m[0]) / 2)

    whole_x_m, whole_y_m = (-half_x_m, half_x_m), (-half_y_m, half_y_m)
    inner_x_m, inner_y_m = hole_x_m - across_m, hole_y_m - along_m
    cuboids = [
        between(whole_x_m, whole_y_m, (-size.height_m, floor_m)),
        between(whole_x_m, (-inner_y_m, inner_y_m), (floor_m, -iso.ROOF_DROP_M)),
    ]
    for sign in (-1, 1):
        end_m = (sign * inner_y_m, sign * half_y_m)
        side_m = (sign * (hole_x_m + across_m), sign * half_x_m)
        cuboids += [
            between((-inner_x_m, inner_x_m), end_m, (floor_m, 0)),
            between(whole_x_m, (sign * (hole_y_m + along_m), sign * half_y_m), (floor_m, 0)),
            between(whole_x_m, (sign * (half_y_m - iso.CASTING_LENGTH_M), end_m[0]), (floor_m, 0)),
            between(side_m, whole_y_m, (floor_m, 0)),
        ]
    return cuboids
