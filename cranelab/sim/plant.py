"""The crane: its drives, carrying a spreader on ropes, in wind, above a yard."""

import math

from cranelab.core.axes import MAIN_AXES, NO_DRIVE
from cranelab.core.pose import Pose
from cranelab.core.signals import Command
from cranelab.core.spreader import gyration_radii_m
from cranelab.core.units import GRAVITY_MPS2, SHELTERED_SHARE, Vec2, Vec3
from cranelab.sim.bodies import Bodies, Contact
from cranelab.sim.bullet import bullet
from cranelab.sim.drive import Drive, DriveNonidealities
from cranelab.sim.plant_spec import PlantSpec
from cranelab.sim.ropes import Ropes
from cranelab.sim.spreader import CENTRE_OF_MASS_HEIGHT_M
from cranelab.sim.truth import Touch, Truth
from cranelab.sim.twistlocks import Twistlocks
from cranelab.sim.wind import Wind
from cranelab.sim.yard import Yard

_KICK_S = 0.1
_CONTACT_ENDS_AFTER_S = 0.5  # so that a rattle counts as one touch


class Plant:
    def __init__(
        self, spec: PlantSpec, yard: Yard, wind: Wind, *, rope_length_m: float, start: Pose
    ) -> None:
        """`rope_length_m` is as the ropes hang, stretched by the spreader."""
        self.spec = spec
        self._yard, self.wind = yard, wind
        carried = yard.starts_carried
        self._mass_kg = spec.spreader_mass_kg + spec.target_mass_kg * carried
        strain = self._mass_kg * GRAVITY_MPS2 / (4 * spec.reeving.stiffness_n)
        self.drives = {
            name: Drive(
                axis,
                rope_length_m / (1 + strain) if name == "hoist" else 0.0,
                spec.step_s,
                spec.nonidealities.get(name, DriveNonidealities()),
            )
            for name, axis in spec.axes.items()
        }
        absent = Drive(NO_DRIVE, 0.0, spec.step_s)
        self.trolley, self.gantry, self.skew, self.hoist, self._shift = (
            self.drives.get(name, absent) for name in (*MAIN_AXES, "side_shift")
        )
        self.ropes = Ropes(spec.reeving, spec.step_s)
        self.ropes.load_n = self._mass_kg * GRAVITY_MPS2
        self.twistlocks = Twistlocks(yard.size, gripping=carried)
        self._bodies = Bodies(
            yard,
            start,
            spreader_mass_kg=spec.spreader_mass_kg,
            sheaves_m=spec.reeving.sheaves_m,
            dt_s=spec.step_s,
        )
        # I ω for skew over m ω for sway, so that both decay with the same ratio.
        self._twist_m2 = gyration_radii_m(yard.size)[2] * math.hypot(*spec.reeving.sheaves_m)
        self._drag_model = spec.drag_model
        self._base = yard.pose(yard.base) if yard.base else None
        self._has_lifted = carried
        if carried:
            self._bodies.attach_target(spec.target_mass_kg, spec.target_centre_m)
            self._drag_model = spec.drag_model.with_load(yard.size)
        self._steps, self.time_s = 0, 0.0
        self._kick_n, self._kick_until_s = (0.0, 0.0), 0.0
        self._last_touched_s: dict[str, float] = {}
        self._read_state()
        self.truth = self._snapshot(wind.velocity_mps(0.0), [])

    def advance(self, command: Command, steps: int) -> Truth:
        """Follow `command` for some physics steps. An expired command brakes every axis."""
        if not self.time_s <= command.until_s:
            command = Command(until_s=self.time_s)
        for name, drive in self.drives.items():
            drive.request(command.setpoint_of(name))
        wind_mps = self.wind.velocity_mps(self.time_s)
        touches: list[Touch] = []
        for _ in range(steps):
            self._apply_loads(wind_mps)
            bullet.stepSimulation(self._bodies.client)
            if contacts := self._bodies.contacts():
                touches += self._new_touches(contacts, wind_mps)
            for drive in self.drives.values():
                drive.step()
            self._steps += 1
            self.time_s = self._steps * self.spec.step_s
            self._read_state()
        self.truth = self._snapshot(wind_mps, touches)
        self._work_twistlocks(command, steps * self.spec.step_s)
        return self.truth

    def kick(self, speed_mps: Vec2) -> None:
        """A brief shove through the load's middle, which gives it this much more speed."""
        x_n, y_n = (self._mass_kg * one / _KICK_S for one in speed_mps)
        self._kick_n, self._kick_until_s = (x_n, y_n), self.time_s + _KICK_S - 1e-9

    def close(self) -> None:
        self._bodies.close()

    def _read_state(self) -> None:
        body, client = self._bodies.spreader, self._bodies.client
        self._centre_m, self._quaternion = bullet.getBasePositionAndOrientation(body, client)
        self._velocity_mps, self._spin_radps = bullet.getBaseVelocity(body, client)
        self._turn = bullet.getMatrixFromQuaternion(self._quaternion)

    def _trolley_m(self) -> Vec3:
        return self.trolley.position, self.gantry.position, self.spec.trolley_height_m

    def _wind_load(self, wind_mps: Vec2) -> Vec3:
        air_mps = (wind_mps[0] - self._velocity_mps[0], wind_mps[1] - self._velocity_mps[1])
        return self._drag_model.load(air_mps, math.atan2(self._turn[3], self._turn[0]))

    def _apply_loads(self, wind_mps: Vec2) -> None:
        spec, length_m = self.spec, self.hoist.position
        force_n, torque_nm = self.ropes.pull(
            self._trolley_m(),
            self.skew.position,
            length_m,
            self._centre_m,
            self._turn,
            self._shift.position,
        )
        wind_x_n, wind_y_n, wind_nm = self._wind_load(wind_mps)
        if self.time_s < self._kick_until_s:
            wind_x_n, wind_y_n = wind_x_n + self._kick_n[0], wind_y_n + self._kick_n[1]
        # Friction in ropes and sheaves, as the viscous drag 2 ζ ω m that gives the stated ratio.
        drag = 2 * spec.sway_damping_ratio * self.ropes.load_n / math.sqrt(GRAVITY_MPS2 * length_m)
        force_n[0] += wind_x_n - drag * (self._velocity_mps[0] - self.trolley.speed)
        force_n[1] += wind_y_n - drag * (self._velocity_mps[1] - self.gantry.speed)
        torque_nm[2] += wind_nm - drag * self._twist_m2 * (self._spin_radps[2] - self.skew.speed)
        body, client = self._bodies.spreader, self._bodies.client
        bullet.applyExternalForce(body, -1, force_n, self._centre_m, bullet.WORLD_FRAME, client)
        bullet.applyExternalTorque(body, -1, torque_nm, bullet.WORLD_FRAME, client)

    def _new_touches(self, contacts: list[Contact], wind_mps: Vec2) -> list[Touch]:
        """Called before the state is read again, so a touch holds the state from before impact."""
        touches = []
        for what, on_target, by_load in contacts:
            if self.time_s - self._last_touched_s.get(what, -math.inf) > _CONTACT_ENDS_AFTER_S:
                touches.append(
                    Touch(
                        time_s=self.time_s,
                        what=what,
                        on_target=on_target,
                        by_load=by_load,
                        spreader=self._underside(self._bodies.target_pose())
                        if by_load
                        else self._spreader_pose(),
                        descent_mps=-self._velocity_mps[2],
                        swing_m=self._swing_m(wind_mps),
                    )
                )
            self._last_touched_s[what] = self.time_s
        return touches

    def _swing_m(self, wind_mps: Vec2) -> float:
        """The amplitude that would be left if the drives stopped now and the wind stayed."""
        squared_s2 = self.hoist.position / GRAVITY_MPS2
        push_n = self._wind_load(wind_mps)
        hanging_from_m = (self.trolley.position + self._shift.position, self.gantry.position)
        off_rest_m = (
            self._centre_m[i] - hanging_from_m[i] - push_n[i] / self._mass_kg * squared_s2
            for i in range(2)
        )
        return math.hypot(*off_rest_m, math.hypot(*self._velocity_mps[:2]) * math.sqrt(squared_s2))

    def _spreader_pose(self) -> Pose:
        centre = Pose(self._centre_m, self._quaternion)
        return Pose(centre.point_m(0.0, 0.0, -CENTRE_OF_MASS_HEIGHT_M), self._quaternion)

    def _underside(self, target: Pose) -> Pose:
        return Pose(target.point_m(0.0, 0.0, -self._yard.size.height_m), target.quaternion)

    def _snapshot(self, wind_mps: Vec2, touches: list[Touch]) -> Truth:
        target, base = self._bodies.target_pose(), self._base if self._has_lifted else None
        return Truth(
            time_s=self.time_s,
            spreader=self._spreader_pose(),
            target=target,
            underside=self._underside(target) if base else None,
            base=base,
            swing_m=self._swing_m(wind_mps) if base else 0.0,
            trolley=Pose.level(self._trolley_m(), self.skew.position),
            velocity_mps=self._velocity_mps,
            spin_radps=self._spin_radps,
            wind_mps=wind_mps,
            touches=tuple(touches),
            drives_mps=max(
                abs(self.trolley.speed),
                abs(self._shift.speed),
                abs(self.gantry.speed),
                abs(self.hoist.speed),
                abs(self.skew.speed) * self._yard.size.half_extent_m[1],
            ),
        )

    def _work_twistlocks(self, command: Command, dt_s: float) -> None:
        was_gripping = self.twistlocks.gripping
        self.twistlocks.step(command.lock, self.truth.spreader, self.truth.target, dt_s)
        if self.twistlocks.gripping and not was_gripping:
            self._bodies.attach_target(self.spec.target_mass_kg, self.spec.target_centre_m)
            self._mass_kg, self._has_lifted = self._mass_kg + self.spec.target_mass_kg, True
        elif was_gripping and not self.twistlocks.gripping:
            self._bodies.release_target()
            self._mass_kg, self._drag_model = self.spec.spreader_mass_kg, self.spec.drag_model
        elif not self.twistlocks.gripping:
            self._bodies.settle_target()
        if self.twistlocks.gripping:
            self._drag_model = self.spec.drag_model.with_load(self._yard.size, self._exposure())

    def _exposure(self) -> float:
        """The stack on its windward side shelters what is below that stack's top."""
        yard, roof_m = self._yard, self.truth.target.position_m
        row = round((roof_m[0] - yard.offset_m[0]) / yard.pitch_m[0])
        windward_m = yard.top_beside_m(row - 1 if self.truth.wind_mps[0] > 0 else row + 1)
        above = min(max((roof_m[2] - windward_m) / yard.size.height_m, 0.0), 1.0)
        return above + SHELTERED_SHARE * (1 - above) if yard.is_close_packed else 1.0
