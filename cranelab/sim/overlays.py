"""What a surveillance camera's picture has beside the yard: a beacon, and a drawn clock."""

import cv2

from cranelab.core.units import Pixels

BEACON_HZ = 1.25
_LIT, _UNLIT = (255, 190, 60), (70, 45, 15)
_LAMP_SHARE = 1 / 90  # its radius, of the picture's height


def draw_beacon(image: Pixels, at_px: tuple[int, int], time_s: float) -> None:
    """An amber lamp so near the camera that no fog dims it. It is lit half the time."""
    colour = _LIT if time_s * BEACON_HZ % 1 < 0.5 else _UNLIT
    cv2.circle(image, at_px, max(round(_LAMP_SHARE * len(image)), 4), colour, -1, cv2.LINE_AA)


def with_clock(image: Pixels, time_s: float) -> Pixels:
    """A copy. The camera draws this after its sensor, so it runs on in a frozen picture."""
    minutes, seconds = divmod(time_s, 60)
    text, scale = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:05.2f}", len(image) / 720
    at_px, drawn = (round(16 * scale), round(40 * scale)), image.copy()
    cv2.putText(drawn, text, at_px, cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), 2)
    return drawn
