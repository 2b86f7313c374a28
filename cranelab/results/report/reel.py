"""The frames of a real rig's video: what its cameras recorded, with what was found drawn in."""

import itertools
from collections.abc import Generator

import numpy as np

from cranelab.core.camera import Role
from cranelab.core.signals import Observation
from cranelab.core.units import Pixels
from cranelab.results.footage import Picture, with_pictures
from cranelab.results.recording import Recording
from cranelab.results.report import montage
from cranelab.scenarios.mission import uses_camera
from cranelab.scenarios.nominal import nominal_config

_TILES_PX = {Role.SPREADER: (640, 480), Role.ZONE: (640, 360)}


def recorded_frames(
    recording: Recording, frame_s: float, speedup: int
) -> Generator[tuple[float, Pixels], None, None]:
    """Two cameras to a row. Nothing, if only the ideal sensor was used."""
    scenario, mission = recording.scenario, recording.mission
    assert mission is not None
    mounts = nominal_config(scenario, mission).mounts
    names = [name for name in mounts if uses_camera(scenario, mission, name)]
    newest: dict[str, tuple[Observation, Picture]] = {}
    targets: dict[str, tuple[float, float, float, float] | None] = {}
    shown = itertools.count()
    due_s = frame_s * next(shown)

    def tile(name: str) -> Pixels:
        size_px = _TILES_PX[mounts[name].role]
        if name not in newest:
            return montage.waiting_tile(name, size_px)
        view, picture = newest[name]
        return montage.camera_tile(picture(), view, targets[name], size_px, mounts[name].lens)

    for tick, pictures in with_pictures(recording) if names else ():
        for view, picture in pictures.items():
            newest[view.camera] = view, picture
            targets[view.camera] = (tick.status.target_boxes_px or {}).get(view.camera)
        while tick.now_s >= due_s:
            tiles = list(map(tile, names))
            tiles += [np.zeros_like(tiles[-1])] * (len(tiles) % 2)
            rows = [np.hstack(tiles[first : first + 2]) for first in range(0, len(tiles), 2)]
            yield tick.now_s, montage.under_a_banner(np.vstack(rows), tick, speedup)
            due_s = frame_s * next(shown)
