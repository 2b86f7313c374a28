"""The sub-pixel fit: from a detector's box to the aperture's centre in metres.

The dark patch is not the aperture. The far wall shows inside it, and the chamfer is bright on one
side and dark on the other. So the rim is crossed at many places, each profile is matched to top
plate, chamfer, wall and hollow in whatever greys suit it, and the outline is fitted to the matches.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from cranelab.core import containers as iso
from cranelab.core.signals import Box, Hole
from cranelab.core.units import Floats, Pixels
from cranelab.perception import rim
from cranelab.perception.roof import Roof

_HALF_M = np.array((iso.APERTURE_WIDTH_M, iso.APERTURE_LENGTH_M)) / 2
_CROSSINGS = 7  # on each flat and each end
_SAMPLES = 24
_COARSE_STEP_M = 0.003
_FINE_STEP_M = 0.001
_LEAST_AGREEING = 0.6  # of the crossings


def _outline() -> tuple[Floats, Floats]:
    """Points on the aperture's edge, clear of its corners, and their outward normals."""
    spread = np.linspace(-1, 1, _CROSSINGS)
    flat_m = np.column_stack((np.full(_CROSSINGS, _HALF_M[0]), 0.04 * spread))
    end = np.column_stack((np.sin(0.33 * spread), np.cos(0.33 * spread)))
    points_m = np.vstack((flat_m, end * _HALF_M[1]))
    normals = np.vstack((np.tile((1.0, 0.0), (_CROSSINGS, 1)), end))
    return np.vstack((points_m, -points_m)), np.vstack((normals, -normals))


_POINTS_M, _NORMALS = _outline()
_ON_FLAT = np.abs(_NORMALS[:, 0]) == 1
_TURNING_M = _POINTS_M[:, 0] * _NORMALS[:, 1] - _POINTS_M[:, 1] * _NORMALS[:, 0]
# How each crossing moves outward with x, y, the turn (times 0.04 m), and half the width and length.
_DESIGN = np.column_stack((_NORMALS, _TURNING_M / 0.04, _ON_FLAT, ~_ON_FLAT))
_EXTREMES_M = np.vstack((np.diag(_HALF_M), -np.diag(_HALF_M)))


@dataclass(frozen=True, slots=True, kw_only=True)
class _Match:
    centre_m: Floats
    turn_rad: float
    oversize_m: float
    agreeing: float
    scatter_m: float


def fit_aperture(grey: Pixels, box: Box, roof: Roof) -> Hole | None:
    """None if what is in the box has not the size and rim of a lock hole on this roof."""
    centre_m, turn_rad = roof.to_metres(np.array([box.centre_px]))[0], 0.0
    pixel_m = iso.APERTURE_LENGTH_M / float(roof.aperture_lengths_px(centre_m[None])[0])
    for least_step_m in (_COARSE_STEP_M, _FINE_STEP_M):
        match = _match(grey, roof, centre_m, turn_rad, pixel_m, max(least_step_m, 0.35 * pixel_m))
        if match is None:
            return None
        centre_m, turn_rad = match.centre_m, match.turn_rad
    assert match is not None
    if match.agreeing < _LEAST_AGREEING or match.oversize_m > 0.004 + 0.5 * pixel_m:
        return None
    # Neighbouring crossings err together, so their scatter averages down only by about two.
    variance_m2 = (match.scatter_m / 2) ** 2 + (0.0003 + 0.15 * pixel_m) ** 2
    extremes_px = roof.to_pixels(centre_m + _EXTREMES_M)
    (left_px, top_px), (right_px, bottom_px) = (
        extremes_px.min(axis=0).tolist(),
        extremes_px.max(axis=0).tolist(),
    )
    return Hole(
        position_m=(float(centre_m[0]), float(centre_m[1])),
        covariance_m2=((variance_m2, 0.0), (0.0, variance_m2)),
        box_px=Box(left_px + 0.5, top_px + 0.5, right_px - left_px, bottom_px - top_px),
    )


def _match(
    grey: Pixels, roof: Roof, centre_m: Floats, turn_rad: float, pixel_m: float, step_m: float
) -> _Match | None:
    cos, sin = math.cos(turn_rad), math.sin(turn_rad)
    turn = np.array(((cos, sin), (-sin, cos)))
    points_m, normals = centre_m + _POINTS_M @ turn, _NORMALS @ turn
    # How far outward the line of sight runs for each metre that it goes down into the casting.
    runs = ((points_m - roof.eye_m[:2]) * normals).sum(axis=1) / roof.eye_m[2]
    reach_m = rim.SHIFTS * step_m + 1.5 * pixel_m
    inner_m = np.maximum(runs, 0) * iso.CASTING_PLATE_M + reach_m
    across_m = (iso.APERTURE_CHAMFER_M + reach_m + inner_m[:, None]) * np.arange(_SAMPLES) / (
        _SAMPLES - 1
    ) - inner_m[:, None]
    samples_px = roof.to_pixels(
        (points_m[:, None] + across_m[..., None] * normals[:, None]).reshape(-1, 2)
    )
    if not np.isfinite(samples_px).all():
        return None
    places_px = samples_px.astype(np.float32).reshape(len(points_m), _SAMPLES, 2)
    profiles = cv2.remap(grey, places_px, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    misfits, contrasts = rim.match_profiles(profiles, across_m, runs, step_m, 2.2 * pixel_m)
    steps, trusts = rim.agreed_shifts(misfits, contrasts, _DESIGN)
    (x, y, turned, wider, longer), residuals = rim.robust_fit(_DESIGN, steps, trusts)
    agree = (trusts > 0.5) & (np.abs(residuals) * step_m < 0.002 + 0.4 * pixel_m)
    if not agree.any():
        return None
    return _Match(
        centre_m=centre_m + step_m * np.array((x, y)) @ turn,
        turn_rad=turn_rad + step_m * turned / 0.04,
        oversize_m=step_m * max(abs(wider), abs(longer)),
        agreeing=float(agree.mean()),
        scatter_m=step_m * math.sqrt(np.average(residuals**2, weights=trusts)),
    )
