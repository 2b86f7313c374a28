"""What the re-scoring trees see of a window: its HOG values, then maps of colour and edges.

Each map has a value for each 4×4 px sub-cell. All are relative to the window's own contrast, so
that fog and darkness change them little.
"""

import numpy as np
from numpy.typing import NDArray

from cranelab.core.units import Floats, Pixels
from cranelab.perception.people.hog import (
    BINS,
    BLOCK_COLUMNS,
    BLOCK_ROWS,
    BLOCK_VALUES,
    CELL_PX,
    HOG_VALUES,
    SUB_CELL_PX,
    WINDOW_HEIGHT_PX,
    WINDOW_WIDTH_PX,
    Blocks,
    compiled,
)
from cranelab.perception.people.linear import copy_window

MAPS = (
    "light",
    "red-green",
    "yellow-blue",
    "unlike the margins",
    "unlike the torso",
    "edges",
    "unlike its mirror image",
    "change across",
)
MAP_ROWS, MAP_COLUMNS = WINDOW_HEIGHT_PX // SUB_CELL_PX, WINDOW_WIDTH_PX // SUB_CELL_PX
FEATURES = HOG_VALUES + len(MAPS) * MAP_ROWS * MAP_COLUMNS

_F = np.float32
_AREA = MAP_ROWS * MAP_COLUMNS
_LARGEST = 127  # about the range of HOG's values, so that one binning suits all in training
_MIN_SPREAD, _MIN_STRENGTH = _F(0.1), _F(0.5)  # about a sensor's noise


def mirrored_features() -> NDArray[np.uint16]:
    """For each feature, the one that has its value in the window's mirror image."""
    hog = np.arange(HOG_VALUES).reshape(BLOCK_ROWS, BLOCK_COLUMNS, 2, 2, BINS)
    maps = np.arange(HOG_VALUES, FEATURES).reshape(-1, MAP_COLUMNS)
    return np.append(hog[:, ::-1, :, ::-1, ::-1], maps[:, ::-1]).astype(np.uint16)


@compiled
def describe(
    image: Pixels, blocks: Blocks, rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> Pixels:
    """Windows × features."""
    features = np.empty((len(rows), FEATURES), np.uint8)
    values, stride = blocks.vectors.reshape(-1), blocks.vectors.shape[1] * BLOCK_VALUES
    lines = image.reshape(len(image), -1)
    colours, maps = np.empty((3, _AREA), _F), np.empty((len(MAPS), _AREA), _F)
    for index in range(len(rows)):
        row, column = rows[index], columns[index]
        copy_window(values, row * stride + column * BLOCK_VALUES, stride, features[index])
        _mean_colours(lines, row * CELL_PX, column * CELL_PX, colours)
        _colour_maps(colours, maps)
        _edge_map(blocks.strengths, 2 * row, 2 * column, maps[5])
        flat, target = maps.reshape(-1), features[index, HOG_VALUES:]
        for i in range(len(flat)):
            target[i] = np.int32(min(max(flat[i] + _F(0.5), _F(0)), _F(_LARGEST)))
    return features


@compiled
def _mean_colours(lines: Pixels, top: int, left: int, colours: Floats) -> None:
    """Of each sub-cell, after square-root gamma, as lightness and two opponent colours."""
    sums = np.empty((MAP_ROWS, 3 * WINDOW_WIDTH_PX), np.uint16)
    for row in range(MAP_ROWS):
        for i in range(3 * WINDOW_WIDTH_PX):
            total = 0
            for y in range(SUB_CELL_PX):
                total += lines[np.uint64(top + SUB_CELL_PX * row + y), np.uint64(3 * left + i)]
            sums[row, i] = total
    flat = sums.reshape(-1)
    for i in range(_AREA):
        for channel in range(3):
            total = 0
            for x in range(SUB_CELL_PX):
                total += flat[3 * (SUB_CELL_PX * i + x) + channel]
            colours[channel, i] = _F(np.int32(total)) * _F(1 / SUB_CELL_PX**2)
    for i in range(_AREA):
        red, green, blue = np.sqrt(colours[0, i]), np.sqrt(colours[1, i]), np.sqrt(colours[2, i])
        colours[0, i] = (red + green + blue) * _F(1 / 3)
        colours[1, i] = red - green
        colours[2, i] = (red + green) * _F(0.5) - blue


@compiled
def _colour_maps(colours: Floats, maps: Floats) -> None:
    power = _F(0)
    for channel in range(3):
        mean = _F(0)
        for i in range(_AREA):
            mean += colours[channel, i] * _F(1 / _AREA)
        for i in range(_AREA):
            colours[channel, i] -= mean
            power += colours[channel, i] * colours[channel, i]
    gain = _F(24) / (np.sqrt(power * _F(1 / _AREA)) + _MIN_SPREAD)
    grid = colours.reshape(3, MAP_ROWS, MAP_COLUMNS)
    squares = np.zeros((5, MAP_ROWS, MAP_COLUMNS), _F)  # of distances between colours
    last = MAP_COLUMNS - 1
    for channel in range(3):
        torso = grid[channel, 10:14, 6:10].sum() * _F(1 / 16)
        for i in range(_AREA):
            maps[channel, i] = _F(64) + gain * colours[channel, i]
        for row in range(MAP_ROWS):
            left = (grid[channel, row, 0] + grid[channel, row, 1]) * _F(0.5)
            right = (grid[channel, row, last] + grid[channel, row, last - 1]) * _F(0.5)
            for i in range(MAP_COLUMNS):
                here = grid[channel, row, i]
                before, after = (
                    grid[channel, row, max(i - 1, 0)],
                    grid[channel, row, min(i + 1, last)],
                )
                squares[0, row, i] += (here - left) ** 2
                squares[1, row, i] += (here - right) ** 2
                squares[2, row, i] += (here - torso) ** 2
                squares[3, row, i] += (here - grid[channel, row, last - i]) ** 2
                squares[4, row, i] += (after - before) ** 2
    flat = squares.reshape(5, _AREA)
    for i in range(_AREA):
        flat[1, i] = min(flat[0, i], flat[1, i])
    for index, target in ((1, 3), (2, 4), (3, 6), (4, 7)):
        for i in range(_AREA):
            maps[target, i] = _F(1.5) * gain * np.sqrt(flat[index, i])


@compiled
def _edge_map(strengths: Floats, top: int, left: int, edges: Floats) -> None:
    for row in range(MAP_ROWS):
        for i in range(MAP_COLUMNS):
            edges[row * MAP_COLUMNS + i] = strengths[np.uint64(top + row), np.uint64(left + i)]
    total = _F(0)
    for i in range(_AREA):
        total += edges[i]
    gain = _F(32) / (total * _F(1 / _AREA) + _MIN_STRENGTH)
    for i in range(_AREA):
        edges[i] *= gain
