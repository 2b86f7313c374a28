"""A worker's body: its build, and where its bones are in each posture.

In a figure's own frame x is ahead, y to its left and z up. A bone's frame starts at its joint.
"""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from cranelab.core.seeds import stream
from cranelab.core.units import Floats, Vec3
from cranelab.sim.truth import Worker

# Shares of the stature.
THIGH, SHIN, ANKLE = 0.245, 0.24, 0.045
TRUNK, UPPER_ARM, FOREARM = 0.3, 0.175, 0.15


class Bone(IntEnum):
    """Each left limb is followed by the right one."""

    PELVIS = 0
    TRUNK = 1
    HEAD = 2
    UPPER_ARM = 3
    FOREARM = 5
    THIGH = 7
    SHIN = 9
    FOOT = 11


BONES = 13

# Forward swing, outward swing and the elbow's bend, in radians, of an arm that is not swinging.
_RESTING_ARMS = (
    *((0.03, 0.1, 0.2),) * 5,
    (-0.25, 0.3, 0.9),  # hand on hip
    (0.15, 0.1, 1.5),  # holding something
    (0.45, 0.3, 2.45),  # a radio at the ear
    (0.9, 0.35, 0.4),  # pointing
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Build:
    stature_m: float
    girth: float  # 1 is average
    stoop_rad: float
    arm_swing_rad: float
    stance_rad: float  # of each leg outward, when standing
    resting_arms: tuple[Vec3, Vec3]
    glance_rad: float


def build_of(seed: int, worker: int) -> Build:
    rng = stream(seed, f"build of worker {worker}")
    left, right = (_RESTING_ARMS[index] for index in rng.integers(len(_RESTING_ARMS), size=2))
    return Build(
        stature_m=float(np.clip(rng.normal(1.74, 0.08), 1.55, 1.95)),
        girth=rng.uniform(0.88, 1.28),
        stoop_rad=rng.uniform(0, 0.14),
        arm_swing_rad=rng.uniform(0.15, 0.5),
        stance_rad=rng.uniform(0.01, 0.13),
        resting_arms=(left, right),
        glance_rad=rng.normal(0, 0.3),
    )


def stride_m(build: Build, speed_mps: float) -> float:
    """Of two steps. People go faster by longer steps and by quicker ones, in equal measure."""
    return 0.83 * build.stature_m * math.sqrt(speed_mps / 1.4)


def bones(build: Build, worker: Worker) -> Floats:
    """Each bone's 4 × 4 matrix to the figure's frame, with the lower foot on the floor."""
    size_m, walk, crouch = build.stature_m, worker.walking, worker.crouching
    twist_rad = 0.1 * walk * math.cos(worker.gait_rad)
    frames = np.empty((BONES, 4, 4))
    frames[Bone.PELVIS] = _joint((0, 0, 0), turn=-twist_rad)
    frames[Bone.TRUNK] = _joint((0, 0, 0), -build.stoop_rad - 0.55 * crouch, turn=twist_rad)
    frames[Bone.HEAD] = frames[Bone.TRUNK] @ _joint(
        (0, 0, TRUNK * size_m), 0.3 * crouch, turn=build.glance_rad
    )
    for side, sign in enumerate((1, -1)):
        phase_rad = worker.gait_rad + side * math.pi  # 0 as this heel strikes
        hip_rad = walk * (0.12 + 0.36 * math.cos(phase_rad + 0.2)) + (1.75 + 0.15 * sign) * crouch
        # The knee gives a little under the weight, and folds while the leg swings through.
        knee_rad = (
            0.05 + 2.15 * crouch + walk * (0.25 * _bump(phase_rad - 0.9) + _bump(phase_rad - 4.5))
        )
        out_rad = sign * (0.015 * walk + (1 - walk) * build.stance_rad + 0.15 * crouch)
        hip_m = (0, sign * 0.05 * size_m * build.girth, 0)
        thigh = frames[Bone.PELVIS] @ _joint(hip_m, hip_rad, out_rad)
        shin = thigh @ _joint((0, 0, -THIGH * size_m), -knee_rad)
        ankle_rad = (knee_rad - hip_rad) * (1 - 0.7 * walk)
        foot = shin @ _joint((0, 0, -SHIN * size_m), ankle_rad, turn=0.15 * sign)
        swinging = (
            -build.arm_swing_rad * math.cos(phase_rad),
            0.09,
            0.4 - 0.2 * math.cos(phase_rad),
        )
        arm_rad = np.average(
            (swinging, build.resting_arms[side], (0.95, 0.15, 0.7)),
            axis=0,
            weights=(walk, max(1 - walk - crouch, 0), crouch),
        )
        shoulder_m = (0, sign * (0.055 + 0.052 * build.girth) * size_m, 0.92 * TRUNK * size_m)
        upper = frames[Bone.TRUNK] @ _joint(shoulder_m, arm_rad[0], sign * arm_rad[1])
        fore = upper @ _joint((0, 0, -UPPER_ARM * size_m), arm_rad[2], -0.12 * sign)
        for bone, frame in zip(list(Bone)[3:], (upper, fore, thigh, shin, foot), strict=True):
            frames[bone + side] = frame
    soles = np.array(((-0.03, 0, -ANKLE), (0.11, 0, -ANKLE))) * size_m
    feet = frames[Bone.FOOT :]
    frames[:, 2, 3] -= (feet[:, 2, :3] @ soles.T + feet[:, 2, 3:]).min()
    frames[:, 0, 3] -= crouch * feet[:, 0, 3].mean()  # the weight stays over the feet
    return frames


def _bump(from_peak_rad: float) -> float:
    return math.exp(3 * (math.cos(from_peak_rad) - 1))


def _joint(at_m: Vec3, forward: float = 0.0, left: float = 0.0, turn: float = 0.0) -> Floats:
    """The angles swing a hanging limb forward and to the left, after a turn about the upright."""
    (cf, sf), (cl, sl), (ct, st) = ((math.cos(a), math.sin(a)) for a in (forward, left, turn))
    frame = np.eye(4)
    frame[:3, :3] = (
        np.array(((ct, -st, 0), (st, ct, 0), (0, 0, 1)))
        @ np.array(((cf, 0, -sf), (0, 1, 0), (sf, 0, cf)))
        @ np.array(((1, 0, 0), (0, cl, -sl), (0, sl, cl)))
    )
    frame[:3, 3] = at_m
    return frame
