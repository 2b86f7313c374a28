"""The sub-pixel fit: from a detector's box to the aperture's centre in metres.

The dark patch is not the aperture. The far wall shows inside it, and the chamfer is bright on one
side and dark on the other. So the rim is crossed at many places, each profile is matched to top
plate, chamfer, wall and hollow in whatever greys suit it, and the outline is fitted to the matches.
"""

import math

import cv2
import numpy as np

from cranelab.core import containers as iso
from cranelab.core.camera import SpreaderCamera
from cranelab.core.signals import Box, Hole
from cranelab.core.units import Floats, Pixels
from cranelab.perception.holes import rim
from cranelab.perception.holes.plane_projection import PlaneProjection

_HALF_M = np.array((iso.APERTURE_WIDTH_M, iso.APERTURE_LENGTH_M)) / 2
_CROSSINGS = 7  # on each flat and each end
_SAMPLES = 22
_STEPS_M = (0.003, 0.001)  # coarse, then fine
_TURN_ARM_M = 0.04
_MIN_AGREEING = 0.45  # of the crossings
_MIN_DARK = 0.3  # the rest may look at a sunlit floor
_MIN_CONTRAST = 4  # grey levels


def _outline() -> tuple[Floats, Floats]:
    """Points on the aperture's edge, clear of its corners, and their outward normals."""
    spread = np.linspace(-1, 1, _CROSSINGS)
    flat_m = np.column_stack((np.full(_CROSSINGS, _HALF_M[0]), 0.04 * spread))
    end = np.column_stack((np.sin(0.33 * spread), np.cos(0.33 * spread)))
    points_m = np.vstack((flat_m, end * _HALF_M[1]))
    normals = np.vstack((np.tile((1.0, 0.0), (_CROSSINGS, 1)), end))
    return np.vstack((points_m, -points_m)), np.vstack((normals, -normals))


_POINTS_M, _NORMALS = _outline()
_TURNING_M = _POINTS_M[:, 0] * _NORMALS[:, 1] - _POINTS_M[:, 1] * _NORMALS[:, 0]
# How each crossing moves outward with x, y, a turn, and growth all round.
_DESIGN = np.column_stack((_NORMALS, _TURNING_M / _TURN_ARM_M, np.ones(len(_NORMALS))))
_EXTREMES_M = np.vstack((np.diag(_HALF_M), -np.diag(_HALF_M)))
_SPREAD = np.linspace(0, 1, _SAMPLES)


def fit_aperture(grey: Pixels, box: Box, plane: PlaneProjection) -> Hole | None:
    """None if what is in the box has not the size and rim of a lock hole on this plane."""
    centre_m, turn_rad = plane.to_metres(np.array([box.centre_px]))[0], 0.0
    pixel_m = iso.APERTURE_LENGTH_M / float(plane.aperture_lengths_px(centre_m[None])[0])
    for min_step_m in _STEPS_M:
        step_m = max(min_step_m, 0.35 * pixel_m)
        cos, sin = math.cos(turn_rad), math.sin(turn_rad)
        turn = np.array(((cos, sin), (-sin, cos)))
        matches = _match(grey, plane, centre_m + _POINTS_M @ turn, _NORMALS @ turn, pixel_m, step_m)
        if matches is None:
            return None
        outline = rim.place_outline(matches[0], _DESIGN, 0.05 * (step_m / 0.001) ** 2)
        centre_m = centre_m + step_m * outline[:2] @ turn
        turn_rad += step_m * outline[2] / _TURN_ARM_M
    assert matches is not None
    # Stretching the dark greys draws every edge about half a pixel inward.
    if abs(step_m * outline[3] + 0.5 * pixel_m) > 0.0025 + 0.5 * pixel_m:
        return None
    sigma_m = _sigma_m(*matches, _DESIGN @ outline, pixel_m)
    if sigma_m is None:
        return None
    extremes_px = plane.to_pixels(centre_m + _EXTREMES_M)
    low_px, high_px = extremes_px.min(axis=0), extremes_px.max(axis=0)
    return Hole(
        position_m=(float(centre_m[0]), float(centre_m[1])),
        covariance_m2=((sigma_m**2, 0.0), (0.0, sigma_m**2)),
        box_px=Box(*(low_px + 0.5).tolist(), *(high_px - low_px).tolist()),
    )


def compile_fit(mount: SpreaderCamera) -> None:
    """On a drawn hole, so that the first real one does not stall a running crane."""
    plane = PlaneProjection(mount, 1.0, (0.0, 0.0))
    grey = np.full((plane.lens.height_px, plane.lens.width_px), 180, np.uint8)
    centre_m = plane.to_metres(np.array([plane.lens.centre_px]))[0]
    outline_px = cv2.convexHull(np.round(plane.to_pixels(centre_m + _POINTS_M)).astype(np.int32))
    cv2.fillConvexPoly(grey, outline_px, (20,))
    fit_aperture(grey, Box(*cv2.boundingRect(outline_px)), plane)


def _match(
    grey: Pixels,
    plane: PlaneProjection,
    points_m: Floats,
    normals: Floats,
    pixel_m: float,
    step_m: float,
) -> tuple[Floats, Floats] | None:
    # How far outward the line of sight runs for each metre that it goes down into the casting.
    runs = ((points_m - plane.eye_m[:2]) * normals).sum(axis=1) / plane.eye_m[2]
    reach_m = rim.SHIFTS * step_m + 0.5 * pixel_m
    inner_m = np.maximum(runs, 0)[:, None] * iso.CASTING_PLATE_M + reach_m
    across_m = (iso.APERTURE_CHAMFER_M + reach_m + inner_m) * _SPREAD - inner_m
    samples_m = points_m[:, None] + across_m[..., None] * normals[:, None]
    places_px = (
        plane.to_pixels(samples_m.reshape(-1, 2)).astype(np.float32).reshape(-1, _SAMPLES, 2)
    )
    if not np.isfinite(places_px).all():
        return None
    profiles = cv2.remap(grey, places_px, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    ranked = np.sort(profiles, axis=None)
    dark, bright = float(ranked[len(ranked) // 30]), float(ranked[-len(ranked) // 5])
    if bright - dark < _MIN_CONTRAST:
        return None
    # A log scale stretches the dark greys, so a shaded chamfer still differs from the hollow.
    knee = 0.25 * (bright - dark) + 2
    stretched = np.log1p(np.maximum(profiles - dark, 0) / knee) / math.log1p((bright - dark) / knee)
    return rim.match_profiles(stretched, across_m, runs, step_m, 2.2 * pixel_m)


def _sigma_m(costs: Floats, contrasts: Floats, shifts: Floats, pixel_m: float) -> float | None:
    """The standard deviation on each axis, as measured against truth; None if it is no hole."""
    cost = rim.at_shifts(costs, shifts)
    agree = (cost < costs.min(axis=1) + 0.3) & (cost < costs.max(axis=1) - 0.7)
    agreeing, dark = float(agree.mean()), (rim.at_shifts(contrasts, shifts) > 0.3).mean()
    if agreeing < _MIN_AGREEING or dark < _MIN_DARK:
        return None
    # With one side unseen, a hole further along is hard to tell from a shorter one.
    unseen_m = 0.0 if agree.reshape(4, _CROSSINGS).any(axis=1).all() else 0.003
    return (0.0005 + 0.14 * pixel_m) * (0.8 / agreeing) + unseen_m
