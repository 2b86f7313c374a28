"""A lens from views of a flat board, by Zhang's method as OpenCV has it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cranelab.core.camera import Lens
from cranelab.core.errors import InputError
from cranelab.core.units import Pixels, Vec2
from cranelab.hil.calibration.boards import Finder, View

MIN_VIEWS = 8
MIN_TILT_DEG = 20.0  # between the two boards that differ most
MIN_COVERAGE = 0.4
MAX_RMS_PX = 1.0
MAX_FOCAL_SIGMA = 0.01  # its standard deviation, as a share of it

_SAME_VIEW_PX = 2.0
_STRAY = 4.0  # times the median view's error
_TILT_MORE = "take pictures with the board tilted about 30° up, down, left and right"
_TO_THE_CORNERS = "add pictures with the board in each of the frame's corners"


@dataclass(frozen=True, slots=True, kw_only=True)
class LensFit:
    lens: Lens
    rms_px: float
    focal_sigma_px: Vec2
    centre_sigma_px: Vec2
    tilt_deg: float
    coverage: float  # the share of the frame that lies among the boards' corners
    errors_px: dict[str, float]  # of each picture that was used
    skipped: dict[str, str]  # why each of the others was not


def calibrate_lens(pictures: Iterable[tuple[str, Pixels]], find: Finder) -> LensFit:
    """From named grey pictures. Raises `InputError` for a fit that is not to be trusted."""
    views: dict[str, View] = {}
    skipped: dict[str, str] = {}
    sizes: dict[tuple[int, int], str] = {}
    for name, grey in pictures:
        sizes.setdefault((grey.shape[1], grey.shape[0]), name)
        if len(sizes) > 1:
            both = " and ".join(f"{one} is {w}×{h} px" for (w, h), one in sizes.items())
            raise InputError(f"{both}; use one camera's pictures, at the size that it streams")
        if (view := find(grey)) is None:
            skipped[name] = "no board was found"
        elif twin := next((one for one in views if _same(views[one], view)), None):
            skipped[name] = f"the same view as {twin}"  # it would only flatter the figures
        else:
            views[name] = view
    return fit_lens(views, next(iter(sizes), (0, 0)), skipped)


def fit_lens(
    views: Mapping[str, View], size_px: tuple[int, int], skipped: Mapping[str, str]
) -> LensFit:
    fit = _fit(views, size_px, dict(skipped))
    limit_px = max(_STRAY * float(np.median(list(fit.errors_px.values()))), MAX_RMS_PX)
    if strays := {name: error for name, error in fit.errors_px.items() if error > limit_px}:
        why = {name: f"{error:.1f} px off: blurred or bent" for name, error in strays.items()}
        views = {name: view for name, view in views.items() if name not in strays}
        fit = _fit(views, size_px, fit.skipped | why)
    if not fit.lens.covers_frame:  # k3 is the term that runs wild where no board was seen
        fit = _fit(views, size_px, fit.skipped, cv2.CALIB_FIX_K3)
    if cause := _fault(fit):
        raise InputError(cause)
    return fit


def _same(first: View, second: View) -> bool:
    if not np.array_equal(first.places, second.places):
        return False
    return bool(np.abs(first.pixels - second.pixels).max() < _SAME_VIEW_PX)


def _fit(
    views: Mapping[str, View], size_px: tuple[int, int], skipped: dict[str, str], flags: int = 0
) -> LensFit:
    if len(views) < MIN_VIEWS:
        cause = f"{len(views)} of {len(views) + len(skipped)} pictures give a view of the board"
        advice = "; take more, from different places" if views else ""
        raise InputError(f"{cause}, and it needs {MIN_VIEWS}{advice}")
    places = [np.pad(view.places, ((0, 0), (0, 1))).astype(np.float32) for view in views.values()]
    pixels = [view.pixels.astype(np.float32) for view in views.values()]
    try:
        rms_px, matrix, distortion, turns, _, sigmas, _, errors_px = cv2.calibrateCameraExtended(
            places, pixels, size_px, np.eye(3), np.zeros(5), flags=flags
        )
    except cv2.error:
        raise InputError(f"no lens fits these views; {_TILT_MORE}") from None
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    sigma_fx, sigma_fy, sigma_cx, sigma_cy = sigmas.ravel()[:4].tolist()
    (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
    lens = Lens(width_px=size_px[0], height_px=size_px[1], focal_px=(fx, fy), centre_px=(cx, cy))
    return LensFit(
        lens=replace(lens, distortion=tuple(distortion.ravel()[:5].tolist())),
        rms_px=rms_px,
        focal_sigma_px=(sigma_fx, sigma_fy),
        centre_sigma_px=(sigma_cx, sigma_cy),
        tilt_deg=math.degrees(math.acos(min(np.abs(normals @ normals.T).min(), 1.0))),
        coverage=cv2.contourArea(cv2.convexHull(np.vstack(pixels))) / math.prod(size_px),
        errors_px=dict(zip(views, errors_px.ravel().tolist(), strict=True)),
        skipped=skipped,
    )


def _fault(fit: LensFit) -> str:
    """Each test is written so that NaN fails it."""
    sigma = float(np.max(np.abs(np.divide(fit.focal_sigma_px, fit.lens.focal_px))))
    if not fit.rms_px <= MAX_RMS_PX:
        worst = max(fit.errors_px, key=fit.errors_px.__getitem__)
        return (
            f"the fit misses by {fit.rms_px:.2f} px rms, over {MAX_RMS_PX:g}, and most in {worst};"
            " use a flat board and sharp pictures, with zoom and focus fixed, and no fisheye"
        )
    if not fit.tilt_deg >= MIN_TILT_DEG:
        cause = f"the board faces the same way in every picture, within {fit.tilt_deg:.0f}°"
        return f"{cause}, which leaves the focal length open; {_TILT_MORE}"
    if not sigma <= MAX_FOCAL_SIGMA:
        return f"the focal length is only known to {sigma:.1%}; come closer, and {_TILT_MORE}"
    if not fit.coverage >= MIN_COVERAGE:
        cause = f"the boards cover {fit.coverage:.0%} of the frame, under {MIN_COVERAGE:.0%}"
        return f"{cause}; {_TO_THE_CORNERS}"
    if not fit.lens.covers_frame:
        return f"the fitted distortion folds back inside the frame; {_TO_THE_CORNERS}"
    return ""
