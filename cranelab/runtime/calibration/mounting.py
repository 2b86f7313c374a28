"""The axes' zeros and the spreader cameras' mountings, from a recorded lift."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cranelab.core.camera import SpreaderCamera
from cranelab.core.errors import InputError
from cranelab.hil.calibration.lift import Lift, find_lift
from cranelab.hil.calibration.motion import Sightings
from cranelab.hil.calibration.mounting import MountingFit, fit_mounting
from cranelab.runtime.calibration.changes import Changes, aim_changes
from cranelab.runtime.calibration.take import Take, blaming


class Mounted(NamedTuple):
    lift: Lift
    fits: list[MountingFit]
    not_searched: str  # why the frames could not be searched again, if they could not
    changes: Changes


def calibrate_mounting(take: Take) -> Mounted:
    """Raises `InputError`."""
    with blaming(take.recording.path):
        motion, holes = take.as_recorded()
        lift = find_lift(motion, take.nominal.crane, take.nominal.first_landing)
        take.check_is_calm(lift.motion)
        fits, not_searched = _best_fits(take, lift, holes)
        changes = _zeros(take, lift)
        for fit in fits:
            twistlock_m = (
                *take.nominal.first_landing.container.corner_hole_m(fit.camera.corner),
                0.0,
            )
            changes |= aim_changes(fit.camera, np.subtract(fit.camera.position_m, twistlock_m))
        if not changes:
            raise InputError(
                "its axes and cameras are all simulated; there is nothing to calibrate"
            )
    return Mounted(lift, fits, not_searched, changes)


def _best_fits(
    take: Take, lift: Lift, recorded: dict[str, Sightings]
) -> tuple[list[MountingFit], str]:
    """Under a wrong zero or mounting, perception loses holes, or misplaces their rims."""
    if not take.cameras:
        return [], ""
    spec = take.nominal.crane
    # A hoist that reads wrongly is as a trolley at another height.
    crane = replace(spec, trolley_height_m=spec.trolley_height_m + lift.errors["hoist"])
    nominal = replace(take.nominal, crane=crane)
    try:
        holes = take.searched_again(nominal).holes
    except InputError as error:
        return _fits(take, lift, recorded), str(error)
    fitted = {fit.camera.name: fit.camera for fit in _fits(take, lift, holes)}
    crane = replace(crane, cameras=tuple(fitted.get(one.name, one) for one in crane.cameras))
    return _fits(take, lift, take.searched_again(replace(nominal, crane=crane)).holes), ""


def _fits(take: Take, lift: Lift, holes: dict[str, Sightings]) -> list[MountingFit]:
    def fit(rough: SpreaderCamera) -> MountingFit:
        twistlock_m = take.nominal.first_landing.container.corner_hole_m(rough.corner)
        ratio = take.nominal.crane.skew_frequency_ratio
        with blaming(rough.name):
            return fit_mounting(rough, twistlock_m, lift.motion, holes[rough.name], ratio)

    return [fit(rough) for rough, _ in take.cameras]


def _zeros(take: Take, lift: Lift) -> Changes:
    changes: Changes = {}
    for name, error in lift.errors.items():
        axis = take.mission.rig.by_axis.get(name)
        # A job that is wherever the crane stands says nothing of where that is.
        unplaced = take.mission.job_from == "here" and name in ("trolley", "gantry")
        if axis and axis.zero is not None and axis.sign is not None and not unplaced:
            # position = sign × (raw × scale − zero)
            zero = axis.zero + axis.sign * error / axis.TO_SI
            changes["axes", name, f"zero_{axis.UNIT}"] = round(zero, 4) + 0.0
    return changes
