"""A default crane, readings for it, and a plant that shares no code with the autopilot's model."""

import math
from dataclasses import replace

import numpy as np

from cranelab.control.estimation.kalman import Forecast
from cranelab.control.estimation.track import Sight
from cranelab.control.state import State
from cranelab.core.signals import Estimate, Health, Hole, Lock, Observation, Speeds, Telemetry
from cranelab.scenarios import Scenario
from cranelab.scenarios.nominal import nominal_config

NOMINAL = nominal_config(Scenario())
SPEC, JOB = NOMINAL.crane, NOMINAL.first_landing
TICK_S = 0.02
WEIGHT_N = SPEC.spreader_mass_kg * 9.80665
TWISTLOCKS_M = {camera.name: JOB.container.corner_hole_m(camera.corner) for camera in SPEC.cameras}
LANDED = (True,) * 4
LOCKED = (Lock.LOCKED,) * 4
HANGING = Telemetry(
    measured_s=0.0,
    position=(0.0, 0.0, 0.0),
    speed=(0.0, 0.0, 0.0),
    rope_length_m=12.0,
    payout_mps=0.0,
    rope_load_n=WEIGHT_N,
    tilt_rad=(0.0, 0.0),
    wind_mps=0.0,
    landed_pins=(False,) * 4,
    locks=(Lock.OPEN,) * 4,
)


def telemetry(**changes):
    return replace(HANGING, **changes)


def sight(silent_s, unseen_s, **more):
    return Sight(silent_s=silent_s, unseen_s=unseen_s, is_fresh=silent_s <= 0.5, **more)


def rope_at_m(height_m, load_n=WEIGHT_N):
    """At which the feet are this far above the target."""
    drop_m = SPEC.feet_height_m(0, 0) - JOB.top_m - height_m
    return drop_m / (1 + load_n / (4 * SPEC.rope_stiffness_n))


ALL_WELL = State(
    now_s=0.0,
    telemetry=telemetry(rope_length_m=rope_at_m(1.0)),
    applied=Speeds(),
    applied_payout_mps=0.0,
    crane=SPEC,
    landing=JOB,
    site=NOMINAL.site,
    height_m=1.0,
    ceiling_m=12.0,
    has_found=True,
    sight=sight(0.02, 0.1),
    gusts_m=0.005,
    gust_samples=8,
    reach_m=0.01,
    at_contact=Forecast(expected_m=0.003, sigma_m=0.002),
)


def hole(position_m, sigma_m=0.001):
    covariance_m2 = ((sigma_m**2, 0.0), (0.0, sigma_m**2))
    return Hole(position_m=tuple(position_m), covariance_m2=covariance_m2, box_px=(0, 0, 9, 9))


def moved(point_m, pose):
    """A point of a body at (x, y, heading), in the world."""
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    x_m, y_m = point_m
    return pose[0] + cos * x_m - sin * y_m, pose[1] + sin * x_m + cos * y_m


def seen_from(pose, world_m):
    return moved((world_m[0] - pose[0], world_m[1] - pose[1]), (0, 0, -pose[2]))


class Swing:
    """Three pendulums on lagging drives, by small Euler steps. Poses are (x, y, heading)."""

    def __init__(self, *, target, start=(0.0, 0.0, 0.0), rope_m=12.0):
        self.target, self.rope_m = np.array(target, float), rope_m
        self.omega = math.sqrt(9.80665 / rope_m) * np.array([1, 1, SPEC.skew_frequency_ratio])
        self.pose, self.rate = np.array(start, float), np.zeros(3)
        self.drive, self.speed = np.zeros(3), np.zeros(3)
        self.push = np.zeros(3)  # how far the wind moves the place where it hangs
        self.poses = [self.pose]
        self._lags_s = np.array([axis.lag_s for axis in SPEC.axes.horizontal])

    @property
    def now_s(self):
        return (len(self.poses) - 1) * TICK_S

    @property
    def error(self):
        return self.pose - self.target

    def advance(self, speeds=Speeds()):  # noqa: B008
        dt_s = TICK_S / 4
        for _ in range(4):
            self.speed = self.speed + (speeds - self.speed) * dt_s / self._lags_s
            self.drive = self.drive + self.speed * dt_s
            self.rate = self.rate + self.omega**2 * (self.drive + self.push - self.pose) * dt_s
            self.pose = self.pose + self.rate * dt_s
        self.poses.append(self.pose)

    def telemetry(self):
        return telemetry(
            measured_s=self.now_s,
            position=tuple(self.drive.tolist()),
            speed=tuple(self.speed.tolist()),
            rope_length_m=self.rope_m,
        )

    def estimate(self):
        return Estimate(
            error=tuple(self.error.tolist()),
            error_rate=tuple(self.rate.tolist()),
            sway=tuple((self.pose - self.drive - self.push).tolist()),
            frequency_radps=tuple(self.omega.tolist()),
            rope_length_m=self.rope_m,
        )

    def view(self, camera, *, ticks_ago=0, holes_m=None, noise_m=(0.0, 0.0)):
        """Of holes given in the target's frame: by default, the one that this camera watches."""
        pose = self.poses[-1 - ticks_ago]
        holes = tuple(
            hole(np.add(seen_from(pose, moved(hole_m, self.target)), noise_m).tolist())
            for hole_m in holes_m or [TWISTLOCKS_M[camera]]
        )
        captured_s = self.now_s - ticks_ago * TICK_S
        return Observation(camera=camera, captured_s=captured_s, health=Health.OK, holes=holes)
