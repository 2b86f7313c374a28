"""Boxes drawn on pictures, for people to look at."""

from collections.abc import Sequence

import cv2

from cranelab.core.signals import Box, Detection
from cranelab.core.units import Pixels

Colour = tuple[int, int, int]
GREEN, AMBER, RED, BLUE = (18, 220, 74), (238, 176, 0), (255, 60, 50), (60, 170, 255)


def annotated(image: Pixels, detections: Sequence[Detection], threshold: float) -> Pixels:
    """Green with its score at or over the model's threshold, and thin amber under it."""
    picture = image.copy()
    scale = max(1.0, max(image.shape[:2]) / 1000)
    for detection in reversed(detections):  # the best on top
        if detection.score < threshold:
            outline(picture, detection.box, AMBER, round(scale))
        else:
            outline(picture, detection.box, GREEN, round(2 * scale))
            _caption(picture, detection.box, f"{detection.score:.2f}", scale)
    return picture


def outline(picture: Pixels, box: Box, colour: Colour, thickness_px: int) -> None:
    left, top = round(box.x_px), round(box.y_px)
    right, bottom = round(box.x_px + box.width_px), round(box.y_px + box.height_px)
    cv2.rectangle(picture, (left - 1, top - 1), (right, bottom), colour, thickness_px)


def jpeg(picture: Pixels, quality: int = 90) -> bytes:
    options = (cv2.IMWRITE_JPEG_QUALITY, quality)
    return cv2.imencode(".jpg", picture[..., ::-1], options)[1].tobytes()


def _caption(picture: Pixels, box: Box, text: str, scale: float) -> None:
    font, size, gap_px = cv2.FONT_HERSHEY_SIMPLEX, 0.5 * scale, round(2 * scale)
    (width_px, height_px), _ = cv2.getTextSize(text, font, size, 1)
    width_px, height_px = width_px + 2 * gap_px, height_px + 2 * gap_px
    left = max(0, min(round(box.x_px) - gap_px, picture.shape[1] - width_px))
    top = round(box.y_px) - gap_px - height_px
    if top < 0:
        top = round(box.y_px + box.height_px) + gap_px
    cv2.rectangle(picture, (left, top), (left + width_px, top + height_px), GREEN, cv2.FILLED)
    origin = left + gap_px, top + height_px - gap_px
    cv2.putText(picture, text, origin, font, size, (0, 0, 0), 1, cv2.LINE_AA)
