"""Whether a zone camera still has the view that it was calibrated with.

Patches of a reference picture are found again in each frame, and give the camera's rotation.
Stacks, trucks and shadows come and go, so it takes only a well-spread minority to prove the view.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cranelab.core.camera import Lens, ZoneCamera
from cranelab.core.units import Floats, Pixels, Vec2
from cranelab.core.zones import MAX_CAMERA_TURN_RAD
from cranelab.perception.frames import as_grey
from cranelab.perception.health import CAPTION_SHARE

_WIDTH_PX, _PATCH_PX = 320, 16  # the picture is shrunk to about this width
_MIN_SEARCH_PX = 8  # each way. In a narrow view it is wider, to hold twice the allowed turn
# What the camera draws turns with it, and would match after any turn: text is saturated, and a
# privacy mask is flat over a square of this side.
_SATURATED_LEVEL, _FLAT_PX = 245, 31
_MAX_DRAWN_SHARE = 0.003  # of a patch: a glint is no text
_MIN_CORRELATION = 0.5
_INLIER_PX = 1.0
# A stray match agrees with a rotation once in 90 times (π of 17² places). Among 200 patches and as
# many trial rotations, this many agree by chance less than once in a million frames.
_MIN_INLIERS = 16
_MIN_SPREAD = 3  # rows of patches, and columns: one edge or one line of text proves nothing
_UNCHANGED = 0.8  # the median correlation with a frame that passed; a pixel's shift gives less


class _Reference(NamedTuple):
    texture: Floats
    is_scene: NDArray[np.bool_]  # for each patch: nothing in it is drawn by the camera


class ViewCheck:
    def __init__(
        self, lens: Lens, references: Sequence[Pixels], others: Sequence[Pixels] = ()
    ) -> None:
        """Any one of the `references` will do, so there may be one by day and one by night.

        `others` are the other cameras'. Across a symmetrical block, they see much the same.
        """
        self._lens = small = lens.scaled(1 / max(round(lens.width_px / _WIDTH_PX), 1))
        search_px = max(round(2 * MAX_CAMERA_TURN_RAD * small.focal_px[0]), _MIN_SEARCH_PX)
        self._search_px = search_px = min(search_px, min(small.width_px, small.height_px) // 4)
        top_px = max(round(CAPTION_SHARE * small.height_px), search_px)
        self._corners_px = np.array(
            [
                (x_px, y_px)
                for y_px in range(top_px, small.height_px - top_px - _PATCH_PX + 1, _PATCH_PX)
                for x_px in range(search_px, small.width_px - search_px - _PATCH_PX + 1, _PATCH_PX)
            ]
        )
        self._flow_px = _flow_px(small, self._corners_px + (_PATCH_PX - 1) / 2)
        self._references = [self._reference(picture) for picture in references]
        self._others = [self._reference(picture) for picture in others]
        self._passed: Floats | None = None  # the patches of the last frame that was fitted

    @property
    def is_usable(self) -> bool:
        """Whether a reference has patches to spare, for when stacks and trucks hide some."""
        return any(one.is_scene.sum() >= 3 * _MIN_INLIERS for one in self._references)

    def holds(self, image: Pixels) -> bool:
        texture = self._texture(image)
        patches = self._patches(texture)
        patches /= np.linalg.norm(patches, axis=1, keepdims=True) + 1e-9
        if self._passed is None or np.median(np.sum(patches * self._passed, axis=1)) < _UNCHANGED:
            self._passed = patches if self._turn_rad(texture) <= MAX_CAMERA_TURN_RAD else None
        return self._passed is not None

    def turn_rad(self, image: Pixels) -> float:
        """From the reference that fits best; infinite if the view is not recognised."""
        return self._turn_rad(self._texture(image))

    def _turn_rad(self, texture: Floats) -> float:
        inliers, turn_rad = max(self._fit(reference, texture) for reference in self._references)
        rivals = (self._fit(other, texture)[0] for other in self._others)
        is_swapped = turn_rad <= MAX_CAMERA_TURN_RAD and max(rivals, default=0) > inliers
        return math.inf if is_swapped else turn_rad

    def _patches(self, image: Floats) -> Floats:
        """A row for each."""
        windows = np.lib.stride_tricks.sliding_window_view(image, (_PATCH_PX, _PATCH_PX))
        return windows[self._corners_px[:, 1], self._corners_px[:, 0]].reshape(-1, _PATCH_PX**2)

    def _texture(self, image: Pixels) -> Floats:
        """Without the shading and the fog's veil, which change with the hour."""
        size_px = (self._lens.width_px, self._lens.height_px)
        small = cv2.resize(as_grey(image).astype(np.float32), size_px, interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.GaussianBlur(small, (0, 0), 0.6) - cv2.GaussianBlur(small, (0, 0), 2))

    def _reference(self, picture: Pixels) -> _Reference:
        grey, square = as_grey(picture), np.ones((_FLAT_PX, _FLAT_PX), np.uint8)
        is_flat = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, square) == 0
        is_drawn = np.maximum(
            cv2.dilate(is_flat.astype(np.uint8), square), grey >= _SATURATED_LEVEL
        )
        size_px = (self._lens.width_px, self._lens.height_px)
        drawn = cv2.resize(is_drawn.astype(np.float32), size_px, interpolation=cv2.INTER_AREA)
        # The texture's filter spreads an edge by a few pixels.
        shares = self._patches(np.asarray(cv2.GaussianBlur(drawn, (0, 0), 2))).mean(axis=1)
        return _Reference(self._texture(picture), shares <= _MAX_DRAWN_SHARE)

    def _fit(self, reference: _Reference, texture: Floats) -> tuple[int, float]:
        """The patches that agree on a rotation, and its angle."""
        shifts_px = np.full(self._corners_px.shape, math.nan)
        for index in np.flatnonzero(reference.is_scene):
            shifts_px[index] = self._shift_px(reference.texture, texture, *self._corners_px[index])
        found = np.isfinite(shifts_px[:, 0])
        if found.sum() < _MIN_INLIERS:
            return 0, math.inf
        flow_px, shifts_px = self._flow_px[found], shifts_px[found]
        # RANSAC, with each patch and one far from it as a trial.
        partner = len(flow_px) // 2 + 1
        pairs_px = np.concatenate((flow_px, np.roll(flow_px, partner, 0)), axis=1)
        moved_px = np.concatenate((shifts_px, np.roll(shifts_px, partner, 0)), axis=1)
        trials_rad = np.einsum("tij,tj->ti", np.linalg.pinv(pairs_px), moved_px)
        misses_px = np.einsum("pij,tj->tpi", flow_px, trials_rad) - shifts_px
        agreeing = np.linalg.norm(misses_px, axis=2) <= _INLIER_PX
        inliers = agreeing[agreeing.sum(axis=1).argmax()]
        spread = min(len(set(along)) for along in self._corners_px[found][inliers].T.tolist())
        if inliers.sum() < _MIN_INLIERS or spread < _MIN_SPREAD:
            return 0, math.inf
        turn_rad = np.linalg.lstsq(flow_px[inliers].reshape(-1, 3), shifts_px[inliers].ravel())[0]
        return int(inliers.sum()), float(np.linalg.norm(turn_rad))

    def _shift_px(self, reference: Floats, texture: Floats, x_px: int, y_px: int) -> Vec2:
        """Of one patch; NaN if it is not found inside the search."""
        patch, search_px = reference[y_px:, x_px:][:_PATCH_PX, :_PATCH_PX], self._search_px
        side_px = _PATCH_PX + 2 * search_px
        around = texture[y_px - search_px :, x_px - search_px :][:side_px, :side_px]
        _, best, _, at_px = cv2.minMaxLoc(cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED))
        right_px, down_px = at_px[0] - search_px, at_px[1] - search_px
        is_peak = max(abs(right_px), abs(down_px)) < search_px
        return (right_px, down_px) if best >= _MIN_CORRELATION and is_peak else (math.nan, math.nan)


def view_checks(references: Mapping[ZoneCamera, Sequence[Pixels]]) -> dict[str, ViewCheck]:
    """By name, for each camera that has a reference picture."""
    return {
        camera.name: ViewCheck(
            camera.lens,
            own,
            [one for other, theirs in references.items() if other != camera for one in theirs],
        )
        for camera, own in references.items()
        if own
    }


def _flow_px(lens: Lens, pixels: Floats) -> Floats:
    """n × 2 × 3: how far each pixel moves, for a radian about each of the camera's axes."""
    rays, step_rad = lens.rays(pixels), 1e-4
    moved = [lens.project(rays + step_rad * np.cross(axis, rays)) for axis in np.eye(3)]
    return np.stack([(one - lens.project(rays)) / step_rad for one in moved], axis=2)
