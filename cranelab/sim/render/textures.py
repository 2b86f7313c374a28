"""The two textures, both made from the seed: grime that tiles, and an atlas of markings."""

import string

import cv2
import numpy as np
from scipy import fft

from cranelab.core.units import Floats, Pixels
from cranelab.sim.render.mesh import Vec4

_SIZE_PX = 1024
_CELL_PX = 128
# The atlas has four rows of numbers, two of names, one of stains and one of hole-like marks.
NUMBERS, NAMES, STAINS, DECOYS = 16, 4, 8, 8


def grime(rng: np.random.Generator) -> Pixels:
    """Channels: broad blotches, where rust starts, fine grain, and scratches."""
    layers = [_fractal(rng, slope, longest) for slope, longest in ((1.35, 2), (1.0, 6), (0.5, 30))]
    scratches = np.zeros((_SIZE_PX, _SIZE_PX), np.uint8)
    for _ in range(420):
        steps_px = rng.normal(0, 1, 2) * rng.lognormal(1.2, 0.8) + rng.normal(0, 0.9, (5, 2))
        path_px = (rng.uniform(0, _SIZE_PX, 2) + steps_px.cumsum(axis=0)).astype(np.int32)
        cv2.polylines(scratches, [path_px], False, (rng.uniform(60, 255),), 1, cv2.LINE_AA)
    return np.dstack(
        [*(np.clip(128 + 36 * layer, 0, 255).astype(np.uint8) for layer in layers), scratches]
    )


def atlas(rng: np.random.Generator) -> Pixels:
    image = np.zeros((_SIZE_PX, _SIZE_PX), np.uint8)
    for index in range(NUMBERS):
        owner = "".join(rng.choice(list(string.ascii_uppercase), 3))
        _write(
            _cell(image, number(index)), f"{owner}U {rng.integers(10**6):06d} {rng.integers(10)}"
        )
    for index in range(NAMES):
        letters = [rng.choice(list(pool)) for pool in ("BDKLMNRSTVZ", "AEIOU") * 3]
        _write(_cell(image, name(index)), "".join(letters))
    y, x = np.mgrid[-1 : 1 : _CELL_PX * 1j, -1 : 1 : _CELL_PX * 1j]
    for index in range(STAINS):
        ragged = _fractal(rng, 1.4, 2, _CELL_PX)
        inside = 0.55 - np.hypot(x, y) + 0.16 * ragged
        fade = np.clip(8 * (0.95 - np.hypot(x, y)), 0, 1)
        _cell(image, stain(index))[:] = 255 * fade * np.clip(inside * rng.uniform(2, 12), 0, 0.9)
    for index in range(DECOYS):
        power = rng.uniform(2, 5)  # from an ellipse to a rounded rectangle
        inside = 0.85 - (abs(x) ** power + abs(y) ** power) ** (1 / power)
        inside += rng.uniform(0, 0.04) * _fractal(rng, 1.4, 2, _CELL_PX)
        _cell(image, decoy(index))[:] = 255 * np.clip(25 * inside, 0, 1)
    return image


def number(index: int) -> Vec4:
    return _place(index % 2 * 512, index // 2 * 64, 512, 64)


def name(index: int) -> Vec4:
    return _place(index % 2 * 512, 512 + index // 2 * _CELL_PX, 512, _CELL_PX)


def stain(index: int) -> Vec4:
    return _place(index * _CELL_PX, 768, _CELL_PX, _CELL_PX)


def decoy(index: int) -> Vec4:
    return _place(index * _CELL_PX, 896, _CELL_PX, _CELL_PX)


def _place(x_px: int, y_px: int, width_px: int, height_px: int) -> Vec4:
    half_x, half_y = width_px / 2 / _SIZE_PX, height_px / 2 / _SIZE_PX
    return x_px / _SIZE_PX + half_x, y_px / _SIZE_PX + half_y, half_x, half_y


def _cell(image: Pixels, place: Vec4) -> Pixels:
    x, y, half_x, half_y = (round(share * _SIZE_PX) for share in place)
    return image[y - half_y : y + half_y, x - half_x : x + half_x]


def _write(cell: Pixels, text: str) -> None:
    page = np.zeros((160, 1400), np.uint8)
    cv2.putText(page, text, (10, 120), cv2.FONT_HERSHEY_DUPLEX, 3, (255,), 5, cv2.LINE_AA)
    x, y, width, height = cv2.boundingRect(page)
    inner = cell[8:-8, 8:-8]
    inner[:] = cv2.resize(
        page[y : y + height, x : x + width], inner.shape[::-1], interpolation=cv2.INTER_AREA
    )


def _fractal(
    rng: np.random.Generator, slope: float, fewest_waves: float, size_px: int = _SIZE_PX
) -> Floats:
    """Noise of unit variance that tiles, with an amplitude falling as frequency to `slope`."""
    waves = np.hypot(fft.fftfreq(size_px)[:, None], fft.rfftfreq(size_px)) * size_px
    spectrum = fft.rfft2(rng.standard_normal((size_px, size_px), np.float32))
    noise = fft.irfft2(spectrum * np.maximum(waves, fewest_waves).astype(np.float32) ** -slope)
    return (noise - noise.mean()) / noise.std()
