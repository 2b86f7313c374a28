"""A straight lift from a landed spreader: its checks, and the axes' readings as it left."""

from dataclasses import dataclass, replace

import numpy as np

from cranelab.core.axes import MAIN_AXES, MainAxisName
from cranelab.core.crane import CraneSpec
from cranelab.core.errors import InputError
from cranelab.core.job import Landing
from cranelab.hil.calibration.motion import Motion

MIN_RISE_M = 1.5
MAX_DRIFT_M = 0.003  # at a twistlock
MAX_RELEASE_M = 0.01  # of rise between the readings on either side of a pin's release
MAX_PIN_SPREAD_M = 0.05  # of rise between the first pin's release and the last's


@dataclass(frozen=True, slots=True, kw_only=True)
class Lift:
    motion: Motion  # from the release on, with its heights and rope lengths put right
    errors: dict[MainAxisName, float]  # what each axis read, less what it should have; m or rad


def find_lift(motion: Motion, spec: CraneSpec, landing: Landing) -> Lift:
    """Raises `InputError` if the recording is not of one."""
    if motion.pins[0] < 4:
        cause = f"it starts with {motion.pins[0]} of the 4 landed pins pressed"
        raise InputError(f"{cause}; land on a container first, and then start the recording")
    if not (motion.pins == 0).any():
        raise InputError("the landed pins never release; hoist about 2 m with the twistlocks open")
    top = int(motion.height_m.argmax())
    landed = int(np.flatnonzero(motion.pins[: top + 1] == 4)[-1])
    touches = np.flatnonzero(motion.pins[top:] > 0)
    motion = motion[landed : top + touches[0] if len(touches) else len(motion)]
    if not len(motion) or motion.pins[-1]:
        raise InputError("by its reading the hoist goes down as the pins release; check its sign")
    if not motion.locks_open.all():
        raise InputError("the twistlocks are not open throughout; leave the container standing")
    release_m = _release_height_m(motion)
    if (rise_m := motion.height_m.max() - release_m) < MIN_RISE_M:
        raise InputError(f"it rises {rise_m:.2f} m, under {MIN_RISE_M:g}; hoist about 2 m")
    _check_is_straight(motion, spec, landing)
    x_m, y_m, skew_rad = motion.drives[0].tolist()
    # Feet that read too high mean ropes that read too short.
    errors = (x_m - landing.slot_m[0], y_m - landing.slot_m[1], skew_rad, -release_m)
    return Lift(
        motion=replace(
            motion, height_m=motion.height_m - release_m, rope_m=motion.rope_m + release_m
        ),
        errors=dict(zip(MAIN_AXES, errors, strict=True)),
    )


def _release_height_m(motion: Motion) -> float:
    """The mean over the four pins, which is that of the spreader's middle."""
    released = -np.diff(motion.pins)
    steps_m = np.abs(np.diff(motion.height_m))[released != 0]
    if steps_m.max() > MAX_RELEASE_M:
        cause = f"it rose {1000 * steps_m.max():.0f} mm between two readings as the pins released"
        raise InputError(f"{cause}; lift off at 0.1 m/s or less")
    heights_m = (motion.height_m[1:] + motion.height_m[:-1]) / 2
    if (spread_m := np.ptp(heights_m[released != 0])) > MAX_PIN_SPREAD_M:
        cause = f"the pins release over {1000 * spread_m:.0f} mm of rise"
        raise InputError(f"{cause}; level the spreader, use a level container, and check the pins")
    return float(heights_m @ released / 4)


def _check_is_straight(motion: Motion, spec: CraneSpec, landing: Landing) -> None:
    arms_m = (1.0, 1.0, landing.container.half_extent_m[1])
    moves = np.ptp(motion.drives, axis=0)
    for name, axis, arm_m, moved in zip(MAIN_AXES, spec.axes.main, arms_m, moves, strict=False):
        if moved > max(MAX_DRIFT_M / arm_m, 1.5 * axis.encoder_step):
            cause = f"the {name} moves the twistlocks {1000 * moved * arm_m:.0f} mm"
            raise InputError(f"{cause} after the pins release; move only the hoist")
