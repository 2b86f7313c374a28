"""One frame of the video: the yard beside the cameras, with what the autopilot saw drawn in."""

from collections.abc import Sequence

import cv2
import numpy as np

from cranelab.core.camera import Lens
from cranelab.core.signals import GuardState, GuardStatus, Health, Observation, Tick
from cranelab.core.units import Pixels

SIZE_PX = (1280, 720)
YARD_PX = (800, 720)
TILE_PX = (480, 360)
ZONE_TILE_PX, PLAN_PX = (480, 270), (320, 270)  # in a row above, if there is a guard
_BANNER_PX = 34

Rgb = tuple[int, int, int]
TARGET: Rgb = (60, 255, 110)
OTHER_HOLE: Rgb = (255, 200, 40)
_WHITE: Rgb = (240, 243, 246)
_ALARM: Rgb = (255, 120, 105)
_STATE_COLOURS = {
    GuardState.CLEAR: (21, 115, 71),
    GuardState.WARNING: (200, 120, 0),
    GuardState.STARTING: (95, 109, 123),
}
_FONT = cv2.FontFace("sans")


def montage(yard: Pixels, tiles: Sequence[Pixels], tick: Tick, speedup: int) -> Pixels:
    frame = np.hstack([yard, np.vstack(tiles)])
    left = frame[:, : YARD_PX[0]]
    left[:_BANNER_PX] //= 3
    _headline(frame, tick, speedup)
    if tick.status.reason:
        left[-_BANNER_PX:] //= 3
        _write(frame, tick.status.reason[:85], (12, SIZE_PX[1] - 11), OTHER_HOLE, size_px=17)
    frame[:, YARD_PX[0] - 1 : YARD_PX[0] + 1] = 0
    frame[TILE_PX[1] - 1 : TILE_PX[1] + 1, YARD_PX[0] :] = 0
    return frame


def under_a_banner(cameras: Pixels, tick: Tick, speedup: int) -> Pixels:
    frame = np.pad(cameras, ((2 * _BANNER_PX, 0), (0, 0), (0, 0)))
    _headline(frame, tick, speedup)
    _write(
        frame,
        tick.status.reason.partition("\n")[0][:140],
        (12, _BANNER_PX + 20),
        OTHER_HOLE,
        size_px=17,
    )
    return frame


def guard_row(tiles: Sequence[Pixels], plan: Pixels, guard: GuardStatus) -> Pixels:
    """The first two zone cameras, and the plan under the guard's state."""
    blank = np.zeros((*ZONE_TILE_PX[::-1], 3), np.uint8)
    plan[-26:, :104] = _STATE_COLOURS.get(guard.state, (190, 45, 40))
    _write(plan, guard.state.upper(), (8, PLAN_PX[1] - 8), size_px=16)
    row = np.hstack([*[*tiles, blank][:2], plan])
    row[-2:] = row[:, ZONE_TILE_PX[0] - 1 : ZONE_TILE_PX[0] + 1] = 0
    return row


def waiting_tile(name: str, size_px: tuple[int, int]) -> Pixels:
    tile = np.zeros((*size_px[::-1], 3), np.uint8)
    _write(tile, f"{name}: no frame yet", (10, 22), size_px=17)
    return tile


def camera_tile(
    picture: Pixels,
    seen: Observation,
    target_px: Sequence[float] | None,
    size_px: tuple[int, int],
    lens: Lens,
) -> Pixels:
    """The picture, fitted whole into a tile, with a box round each hole and person.

    The boxes are in `lens`'s pixels, and the picture may be smaller.
    """
    height_px, width_px = lens.height_px, lens.width_px
    scale = min(size_px[0] / width_px, size_px[1] / height_px)
    width_px, height_px = round(scale * width_px), round(scale * height_px)
    fitted = np.asarray(
        cv2.resize(picture, (width_px, height_px), interpolation=cv2.INTER_AREA), np.uint8
    )
    for hole in seen.holes:
        _outline(fitted, hole.box_px, scale, OTHER_HOLE)
    for person in seen.people:
        _outline(fitted, person.box_px, scale, _ALARM if person.probability >= 0.5 else OTHER_HOLE)
    if target_px is not None:
        _outline(fitted, target_px, scale, TARGET)
    tile = np.zeros((size_px[1], size_px[0], 3), np.uint8)
    x_px, y_px = (size_px[0] - width_px) // 2, (size_px[1] - height_px) // 2
    tile[y_px : y_px + height_px, x_px : x_px + width_px] = fitted
    tile[:28, :190] //= 3
    colour = _WHITE if seen.health is Health.OK else _ALARM
    _write(tile, f"{seen.camera}: {seen.health}", (10, 20), colour, size_px=17)
    return tile


def _headline(frame: Pixels, tick: Tick, speedup: int) -> None:
    status = tick.status
    _write(frame, f"{tick.now_s:.1f} s", (12, 24))
    _write(frame, status.phase.upper(), (115, 24))
    if status.height_m is not None:
        _write(frame, f"height {status.height_m:.2f} m", (245, 24))
    if status.corner_error_m is not None:
        _write(frame, f"estimated error {1000 * status.corner_error_m:.0f} mm", (410, 24))
    if speedup > 1:
        _write(frame, f"{speedup}× speed", (680, 24), OTHER_HOLE)


def _outline(image: Pixels, box_px: Sequence[float], scale: float, colour: Rgb) -> None:
    x_px, y_px, width_px, height_px = (scale * value for value in box_px)
    gap_px = 3  # so that the line leaves the aperture's edge in view
    first = round(x_px) - gap_px, round(y_px) - gap_px
    last = round(x_px + width_px) - 1 + gap_px, round(y_px + height_px) - 1 + gap_px
    cv2.rectangle(image, first, last, colour, 2)


def _write(
    image: Pixels, text: str, at_px: tuple[int, int], colour: Rgb = _WHITE, size_px: int = 19
) -> None:
    cv2.putText(image, text, at_px, colour, _FONT, size_px, 500)
