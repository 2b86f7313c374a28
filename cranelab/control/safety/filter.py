"""The last word on every command. Its rules do not trust the sequence or the controller."""

import math
from dataclasses import replace

from cranelab.control.safety.guard import SafetyLimits
from cranelab.core.crane import AxisSpec, CraneSpec
from cranelab.core.signals import Command, Lock, LockRequest, Telemetry
from cranelab.core.units import GRAVITY_MPS2, clamp

_SLACK_SHARE = 0.5  # of the spreader's weight: under this the ropes are not carrying it
_ROUNDING = 1e-9
_UNGUARDED = SafetyLimits()


def is_finite(command: Command) -> bool:
    return all(map(math.isfinite, command.all_speeds))


def may_lock(telemetry: Telemetry) -> bool:
    return all(telemetry.landed_pins)


def may_unlock(telemetry: Telemetry, spec: CraneSpec) -> bool:
    # The pins stay pressed under a hanging load, so only slack ropes show that it is set down.
    slack_n = _SLACK_SHARE * spec.spreader_mass_kg * GRAVITY_MPS2
    return all(telemetry.landed_pins) and telemetry.rope_load_n < slack_n


def may_hoist(telemetry: Telemetry) -> bool:
    return telemetry.all_locks(Lock.OPEN) or telemetry.all_locks(Lock.LOCKED)


def may_travel(telemetry: Telemetry) -> bool:
    """Not with open twistlocks standing in a container's castings."""
    return not any(telemetry.landed_pins) or telemetry.all_locks(Lock.LOCKED)


def supervise(
    wanted: Command,
    *,
    last: Command,
    telemetry: Telemetry,
    spec: CraneSpec,
    may_move: bool,
    may_lower: bool,
    dt_s: float,
    permit: SafetyLimits = _UNGUARDED,
) -> tuple[Command, tuple[str, ...]]:
    """The command to send, and the rules that changed it. A stop always passes.

    `may_move` and `may_lower` say whether the cameras allow sideways and downward motion.
    """
    if not is_finite(wanted):
        return Command(until_s=wanted.until_s), ("not a number",)
    if permit.stops:
        stop = Command(until_s=wanted.until_s)
        return stop, () if wanted == stop else ("guard stop",)
    overrides = []
    if wanted.lock is LockRequest.LOCK and not may_lock(telemetry):
        wanted = replace(wanted, lock=LockRequest.KEEP)
        overrides.append("lock without four pins")
    if wanted.lock is LockRequest.UNLOCK and not may_unlock(telemetry, spec):
        wanted = replace(wanted, lock=LockRequest.KEEP)
        overrides.append("unlock in the air")
    if wanted.payout_mps < 0 and not (may_hoist(telemetry) and wanted.lock is LockRequest.KEEP):
        wanted = replace(wanted, payout_mps=0.0)
        overrides.append("hoist while the locks disagree")
    if wanted.payout_mps > 0 and not may_lower:
        wanted = replace(wanted, payout_mps=0.0)
        overrides.append("lower while blind")
    if any(wanted.speeds) and not (may_move and may_travel(telemetry)):
        wanted = replace(wanted, x_mps=0.0, y_mps=0.0, skew_radps=0.0)
        overrides.append("travel while landed" if may_move else "travel while blind")

    hoist = spec.axes.hoist
    if wanted.payout_mps and not telemetry.all_locks(Lock.OPEN):
        hoist = replace(hoist, max_speed=spec.laden_hoist_speed_mps)
    asked = list(map(clamp, wanted.all_speeds, permit.speeds))
    if math.dist(asked, wanted.all_speeds) > _ROUNDING:
        wanted = wanted.with_speeds(asked)
        overrides.append("guard's speed limit")
    allowed = [
        _within_limits(axis, speed, before, position, dt_s)
        for axis, speed, before, position in zip(
            (*spec.axes.horizontal, hoist),
            asked,
            last.all_speeds,
            telemetry.positions,
            strict=True,
        )
    ]
    if math.dist(asked, allowed) <= _ROUNDING:
        return wanted, tuple(overrides)
    return wanted.with_speeds(allowed), (*overrides, "speed, acceleration or travel limit")


def _within_limits(
    axis: AxisSpec, speed: float, last: float, position: float, dt_s: float
) -> float:
    if speed == 0:
        return 0.0  # the drive brakes on its own ramp
    room = axis.travel[1] - position if speed > 0 else position - axis.travel[0]
    # Slowing down is never held back; only gaining speed is ramped.
    reachable = max(math.copysign(1, speed) * last, 0.0) + axis.max_accel * dt_s
    return clamp(speed, min(axis.max_speed, axis.stopping_speed(room), reachable))
