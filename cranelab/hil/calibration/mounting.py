"""A spreader camera's mounting, from its own hole during a straight lift.

That hole stays under the twistlock, at known heights, but for a little swing. This fixes five of
the mounting's six freedoms. The sixth is a turn of the whole camera about the twistlock's axis,
which moves no hole that is under the twistlock, and is kept from the rough mounting.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from cranelab.core.camera import SpreaderCamera, as_rows
from cranelab.core.errors import InputError
from cranelab.core.units import Floats, Vec2
from cranelab.hil.calibration.motion import Motion, Sightings
from cranelab.hil.calibration.sight import Sight
from cranelab.hil.calibration.swing import free_swings

MIN_FRAMES = 40
HEIGHTS_NEEDED_M = (0.6, 1.3)  # the hole must be seen below the one, and above the other
MAX_SWING_M = 0.005
MAX_RMS_PX = 2.0
MAX_SIGMA_M = 0.003
MAX_MOVE_M = 0.15
MAX_TURN_DEG = 10.0

_CLEAR_M = 0.15  # lower, a twistlock may still be in its hole
_OWN_WITHIN_M = 0.25  # a neighbour's hole is 0.48 m away or more
_STRAY_PX = 4.0
_ERRORS_LAST_S = 1.0  # frames any closer share their errors, as the light and the rim change slowly
# How far off the tape, the aim by eye, and the swing may be.
_PRIOR = np.repeat((0.03, math.radians(3), 0.02), (3, 3, 8))


@dataclass(frozen=True, slots=True, kw_only=True)
class MountingFit:
    camera: SpreaderCamera
    frames: int
    heights_m: Vec2  # the least and the greatest at which the hole was seen
    rms_px: float
    swing_m: float  # about how far from plumb the spreader stood, which the fit takes as true
    sigma_m: float  # the standard deviation of the hole's place, at the worst height
    moved_m: float  # from the rough mounting
    turned_deg: float


def fit_mounting(
    rough: SpreaderCamera, twistlock_m: Vec2, lift: Motion, seen: Sightings, skew_ratio: float
) -> MountingFit:
    """`skew_ratio` is the twist's frequency over the sway's. Raises `InputError`."""
    during = (seen.time_s >= lift.time_s[0]) & (seen.time_s <= lift.time_s[-1])
    seen = seen[during & (lift.at(seen.time_s, lift.height_m) > _CLEAR_M)]
    _check_enough(lift.at(seen.time_s, lift.height_m))
    model = _Model(rough, twistlock_m, lift, seen, skew_ratio)
    unknowns = np.zeros(len(_PRIOR))
    own = _nearest(seen.time_s, np.hypot(*model.misses_m(unknowns).T), _OWN_WITHIN_M)
    _check_enough(model.height_m[own])
    candidates = own
    for loss in ("soft_l1", "linear"):  # the first only finds the strays
        solved = least_squares(model.residuals, unknowns, x_scale=_PRIOR, loss=loss, args=(own,))
        unknowns, used = solved.x, own
        misses_px = np.hypot(*model.misses_m(unknowns).T) / model.pixel_m
        own = candidates & (misses_px < max(_STRAY_PX, 3 * np.median(misses_px[candidates])))
        _check_enough(model.height_m[own])
    rms_px = math.sqrt(np.mean(misses_px[used] ** 2))
    position_m, rotation = model.mounting(unknowns)
    x_m, y_m, z_m = position_m.tolist()
    fit = MountingFit(
        camera=replace(rough, position_m=(x_m, y_m, z_m), rotation=as_rows(rotation)),
        frames=int(used.sum()),
        heights_m=(float(model.height_m[used].min()), float(model.height_m[used].max())),
        rms_px=rms_px,
        swing_m=float(np.hypot(*model.swing_m(unknowns)[used].T).max()),
        sigma_m=_sigma_m(solved.jac, model.pixel_m[used], seen.time_s[used], rms_px),
        moved_m=float(np.linalg.norm(unknowns[:3])),
        turned_deg=math.degrees(np.linalg.norm(unknowns[3:6])),
    )
    if cause := _fault(fit):
        raise InputError(cause)
    return fit


class _Model:
    """The unknowns are a move, a turn, and x and y of four free swings: two sways, two twists."""

    def __init__(
        self, rough: SpreaderCamera, twistlock_m: Vec2, lift: Motion, seen: Sightings, ratio: float
    ) -> None:
        self._rough, self._twistlock_m, self._sight = rough, twistlock_m, Sight(rough, seen)
        self.height_m = lift.at(seen.time_s, lift.height_m)
        self.pixel_m = (self.height_m + abs(rough.position_m[2])) / rough.lens.focal_px[0]
        swings = [free_swings(lift.time_s, share * lift.sway_radps(), 0.0) for share in (1, ratio)]
        self._swings = np.column_stack([lift.at(seen.time_s, one) for one in np.vstack(swings)])

    def mounting(self, unknowns: Floats) -> tuple[Floats, Floats]:
        turn = Rotation.from_rotvec(unknowns[3:6]).as_matrix()
        return self._rough.position_m + unknowns[:3], turn @ self._rough.rotation

    def swing_m(self, unknowns: Floats) -> Floats:
        return self._swings @ unknowns[6:].reshape(4, 2)

    def misses_m(self, unknowns: Floats) -> Floats:
        holes_m = self._sight.holes_m(*self.mounting(unknowns), self.height_m)
        return holes_m - self._twistlock_m - self.swing_m(unknowns)

    def residuals(self, unknowns: Floats, rows: NDArray[np.bool_]) -> Floats:
        misses_px = (self.misses_m(unknowns) / self.pixel_m[:, None])[rows]
        # The prior is weak, so that it settles only what the holes leave open.
        return np.concatenate((misses_px.ravel(), 0.3 * unknowns / _PRIOR))


def _nearest(time_s: Floats, distances_m: Floats, within_m: float) -> NDArray[np.bool_]:
    """Marks each frame's nearest hole."""
    order = np.lexsort((distances_m, time_s))
    nearest = np.zeros(len(time_s), bool)
    nearest[order[np.unique(time_s[order], return_index=True)[1]]] = True
    return nearest & (distances_m < within_m)


def _check_enough(heights_m: Floats) -> None:
    low_m, high_m = HEIGHTS_NEEDED_M
    if len(heights_m) < MIN_FRAMES:
        cause = f"its own hole is in {len(heights_m)} frames, and it needs {MIN_FRAMES}"
    elif heights_m.min() > low_m or heights_m.max() < high_m:
        cause = f"its own hole is only seen from {heights_m.min():.2f} to {heights_m.max():.2f} m"
        cause += f" up, and it needs {low_m:g} to {high_m:g} m"
    else:
        return
    raise InputError(f"{cause}; check the picture and the rough mounting, and hoist slowly")


def _sigma_m(jacobian: Floats, pixel_m: Floats, time_s: Floats, rms_px: float) -> float:
    covariance = np.linalg.inv(jacobian.T @ jacobian)[:6, :6]
    slopes_m = jacobian[: 2 * len(pixel_m), :6] * np.repeat(pixel_m, 2)[:, None]
    variances_m2 = np.einsum("ni,ij,nj->n", slopes_m, covariance, slopes_m)
    alike = max(_ERRORS_LAST_S * len(time_s) / np.ptp(time_s), 1.0)
    return rms_px * math.sqrt(variances_m2.max() * alike / 2)


def _fault(fit: MountingFit) -> str:
    if fit.swing_m > MAX_SWING_M:
        return (
            f"the spreader swings {1000 * fit.swing_m:.0f} mm, over {1000 * MAX_SWING_M:g}, so it"
            " did not hang over the container; bring the ropes plumb before hoisting"
        )
    if not fit.rms_px <= MAX_RMS_PX:
        cause = f"its hole strays {fit.rms_px:.1f} px rms from a straight line, over {MAX_RMS_PX:g}"
        return f"{cause}; check its lens, its bracket and the hoist's scale"
    if not fit.sigma_m <= MAX_SIGMA_M:
        cause = f"the hole's place is only known to {1000 * fit.sigma_m:.1f} mm"
        return f"{cause}; take 20 s or more over the lift, and wait 10 s at the top"
    if fit.moved_m > MAX_MOVE_M or fit.turned_deg > MAX_TURN_DEG:
        cause = f"the fit is {fit.moved_m:.2f} m and {fit.turned_deg:.0f}° from the rough mounting"
        return f"{cause}; measure that again, and check its lens and the hoist's scale"
    return ""
