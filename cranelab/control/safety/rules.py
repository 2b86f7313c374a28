"""The safety filter's rules. Each gives the speeds that it lets through, judged from the state."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from cranelab.control.controllers.hoist import max_lowering_mps
from cranelab.control.params import AutopilotParams
from cranelab.control.safety.clearance import Envelope, sideways_room_m
from cranelab.control.state import State
from cranelab.core.axes import DOF_OF, HOIST, MAIN_AXES, SKEW, Axes, AxisSpec, X, Y
from cranelab.core.crane import CraneSpec
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Command, Lock, LockRequest, MotionRequest, Telemetry
from cranelab.core.units import TICK_S, clamp

SIDEWAYS = (X, Y, SKEW)
_AT_THE_END_SHARE = 0.01  # of the axis's speed


class Rule(StrEnum):
    """The names under which a result counts the filter's interventions."""

    NOT_A_NUMBER = "not a number"
    GUARD_STOP = "guard stop"
    INTERLOCK_STOP = "interlock stop"
    GUARD_SPEED = "guard's speed limit"
    LOCK_WITHOUT_PINS = "lock without four pins"
    UNLOCK_IN_THE_AIR = "unlock in the air"
    LOCKS_DISAGREE = "hoist while the locks disagree"
    SLACK_ROPE = "lower with slack ropes"
    LOWER_BLIND = "lower while blind"
    TRAVEL_BLIND = "travel while blind"
    TRAVEL_LANDED = "travel while landed"
    CLEARANCE = "clearance over the stacks"
    NO_DRIVE = "move an axis that the crane lacks"
    DRIVE_LIMITS = "speed, acceleration or travel limit"


class Guidance(Enum):
    """What shows where the load is going."""

    OPERATOR = auto()
    CAMERAS = auto()
    FINAL_DESCENT = auto()  # the cameras have shown it to be over the target
    PLAN = auto()
    NOTHING = auto()


class Cap(NamedTuple):
    """The most speed that a rule allows a degree of freedom, in the direction that is asked for."""

    rule: Rule
    axis: int
    speed: float = 0.0
    why: Reason | None = None


def refused_lock(request: MotionRequest, now: State, params: AutopilotParams) -> Rule | None:
    is_landed = all(now.telemetry.landed_pins)
    if request.lock is LockRequest.LOCK and not is_landed:
        return Rule.LOCK_WITHOUT_PINS
    # The pins stay pressed under a hanging load, so only slack ropes show that it is set down.
    if request.lock is LockRequest.UNLOCK and not (is_landed and _rests(now, params)):
        return Rule.UNLOCK_IN_THE_AIR
    return None


def contact_caps(request: MotionRequest, now: State, params: AutopilotParams) -> Iterator[Cap]:
    """For a spreader or a load that rests on something."""
    drives = now.telemetry
    is_locked = drives.all_locks(Lock.LOCKED)
    locks_agree = (is_locked or drives.all_locks(Lock.OPEN)) and request.lock is LockRequest.KEEP
    if request.payout_mps < 0 and not locks_agree:
        yield Cap(Rule.LOCKS_DISAGREE, HOIST)
    if request.payout_mps > 0 and now.slack_m > params.safety.max_slack_m:
        yield Cap(Rule.SLACK_ROPE, HOIST)
    if _rests(now, params) or (any(drives.landed_pins) and not is_locked):
        yield from (Cap(Rule.TRAVEL_LANDED, axis) for axis in SIDEWAYS)


def clearance_caps(
    request: MotionRequest, now: State, guidance: Guidance, params: AutopilotParams
) -> Iterator[Cap]:
    if guidance is Guidance.NOTHING:
        yield from (Cap(Rule.TRAVEL_BLIND, axis) for axis in SIDEWAYS)
        if request.payout_mps > 0:
            yield Cap(Rule.LOWER_BLIND, HOIST)
        return
    safety, load, axes = params.safety, Envelope.of(now), now.crane.axes
    under_m = safety.unseen_clearance_m if guidance is Guidance.PLAN else safety.seen_clearance_m
    is_steered = guidance in (Guidance.CAMERAS, Guidance.FINAL_DESCENT)
    if any(request.speeds):
        # A steered load is measured, and damping its swing takes the whole gap.
        margin_m = 0.0 if is_steered else _beside_m(now, params)
        rooms_m = sideways_room_m(
            now, load, request.speeds[:2], margin_m, under_m, past_target=is_steered
        )
        for axis, room_m in enumerate(rooms_m):
            if math.isfinite(room_m):
                speed = axes.main[axis].stopping_speed(room_m)
                yield _clearance(axis, speed, room_m, margin_m, request.speeds[axis])
        if request.speeds[SKEW] and not is_steered:
            highest_m = now.site.highest_m(load.centre_m, load.grown(margin_m))
            if load.underside_m < highest_m + under_m / 2:
                yield _clearance(SKEW, 0.0, 0.0, margin_m, request.speeds[SKEW])
    if request.payout_mps > 0:
        if guidance is Guidance.FINAL_DESCENT:
            floor_m = now.landing.top_m - safety.overtravel_m
        elif is_steered and is_in_corridor(now, params):
            floor_m = now.landing.top_m + under_m
        else:
            floor_m = (
                now.site.highest_m(load.centre_m, load.grown(_beside_m(now, params))) + under_m
            )
        room_m = max(load.underside_m - floor_m, 0.0)
        speed = max_lowering_mps(axes.hoist, room_m, TICK_S)
        yield _clearance(HOIST, speed, room_m, under_m, request.payout_mps)


def drive_caps(speeds: Sequence[float], now: State, bare: CraneSpec) -> Iterator[Cap]:
    """Speed, acceleration and the ends of travel."""
    drives, hoist = now.telemetry, bare.axes.hoist
    if speeds[HOIST] and not drives.all_locks(Lock.OPEN):
        hoist = replace(hoist, max_speed=bare.laden_hoist_speed_mps)
    lasts, positions = (*now.applied, now.applied_payout_mps), drives.positions
    for index, axis in enumerate((*bare.axes.horizontal, hoist)):
        if speed := speeds[index]:
            yield _drive_cap(index, axis, speed, lasts[index], positions[index])


def bounded(
    setpoints: Mapping[str, float],
    caps: Sequence[Cap],
    telemetry: Telemetry,
    last: Command,
    axes: Axes,
) -> dict[str, float]:
    """Each allocated axis within its own drive's limits, and each and their sum within `caps`."""
    passed, sums = {}, [0.0] * len(MAIN_AXES)
    for name, speed in setpoints.items():
        dof, position = DOF_OF[name], telemetry.axes[name].position
        own = _drive_cap(dof, axes[name], speed, last.setpoint_of(name), position)
        most = min((cap.speed for cap in caps if cap.axis == dof), default=math.inf)
        speed = clamp(speed, min(own.speed, most))
        passed[name] = min(max(speed, -most - sums[dof]), most - sums[dof])
        sums[dof] += passed[name]
    return passed


def is_in_corridor(now: State, params: AutopilotParams) -> bool:
    """Whether the swing stays so near the target that the load passes the stacks around it."""
    return now.reach_m <= min(params.safety.max_corridor_m, now.landing.clearance_m)


def _rests(now: State, params: AutopilotParams) -> bool:
    return now.slack_s >= params.safety.min_slack_s


def _beside_m(now: State, params: AutopilotParams) -> float:
    """How far the load may be from where the map and the trolley put it."""
    safety, sway_m = params.safety, params.safety.sway_m
    if estimate := now.estimate:
        for axis in (X, Y):
            speed_m = estimate.error_rate[axis] / estimate.frequency_radps[axis]
            sway_m = max(sway_m, math.hypot(estimate.sway[axis], speed_m))
    return (safety.located_m if now.block else safety.unlocated_m) + sway_m


def _clearance(axis: int, speed: float, room_m: float, margin_m: float, asked: float) -> Cap:
    if abs(asked) <= speed:
        return Cap(Rule.CLEARANCE, axis, speed)
    why = Reason.of(Code.CLEARANCE, axis=MAIN_AXES[axis], room_m=room_m, margin_m=margin_m)
    return Cap(Rule.CLEARANCE, axis, speed, why)


def _drive_cap(index: int, axis: AxisSpec, speed: float, last: float, position: float) -> Cap:
    if not axis.max_speed:
        return Cap(Rule.NO_DRIVE, index)
    room = axis.travel[1] - position if speed > 0 else position - axis.travel[0]
    # Slowing down is never held back; only gaining speed is ramped.
    reachable = max(math.copysign(1, speed) * last, 0.0) + axis.max_accel * TICK_S
    stopping = axis.stopping_speed(room)
    is_at_the_end = stopping < min(abs(speed), _AT_THE_END_SHARE * axis.max_speed)
    why = Reason.of(Code.END_OF_TRAVEL, axis=MAIN_AXES[index]) if is_at_the_end else None
    return Cap(Rule.DRIVE_LIMITS, index, min(axis.max_speed, stopping, reachable), why)
