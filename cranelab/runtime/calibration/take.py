"""A real rig's recording, as the motion and the sightings that calibration fits."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cranelab.core.camera import CAMERA_ROLES, Role, SpreaderCamera
from cranelab.core.errors import InputError
from cranelab.core.nominal import NominalConfig
from cranelab.core.signals import Lock, Observation, Telemetry, Tick
from cranelab.hil.calibration.motion import Motion, Sightings
from cranelab.hil.camera_config import CameraConfig
from cranelab.perception.holes.plane_projection import PlaneProjection, height_m
from cranelab.results.folder import recording_at
from cranelab.results.recording import Other, Recording
from cranelab.runtime.replay import perceived
from cranelab.scenarios.nominal import nominal_config
from cranelab.sim.truth import Truth

MAX_WIND_MPS = 3.0  # it holds the usual spreader 5 mm aside, on 12 m of rope

_HISTORY_S = 5.0


class Seen(NamedTuple):
    motion: Motion
    holes: dict[str, Sightings]


class _WithoutZones(Recording):
    """Looking for people again would take most of the time, and tell nothing."""

    def entries(self) -> Iterator[tuple[Tick, Truth | None] | Other]:
        zone = [name for name, role in CAMERA_ROLES.items() if role is Role.ZONE]
        topics = tuple(f"/camera/{name}" for name in zone)
        for entry in super().entries():
            if not isinstance(entry, Other):
                tick, truth = entry
                views = tuple(one for one in tick.observations if one.camera not in zone)
                yield replace(tick, observations=views), truth
            elif not entry.topic.startswith(topics):
                yield entry


class Take:
    """Raises `InputError` for a recording that no calibration can use."""

    def __init__(self, path: Path) -> None:
        self.recording = _WithoutZones(recording_at(path))
        if self.recording.mission is None:
            raise InputError(f"{path}: a simulated run; record one with `cranelab run --rig`")
        self.mission = self.recording.mission
        self.nominal = replace(nominal_config(self.recording.scenario, self.mission), guard=None)

    @property
    def cameras(self) -> list[tuple[SpreaderCamera, CameraConfig]]:
        """The real ones on the spreader, whose frames were searched."""
        if self.recording.scenario.perception.holes == "ideal":
            return []
        real = {name: one for name, one in self.mission.rig.by_camera.items() if one.lens}
        return [(one, real[one.name]) for one in self.nominal.crane.cameras if one.name in real]

    def as_recorded(self) -> Seen:
        return _gather(((tick, tick.observations) for tick, _ in self.recording), self.nominal)

    def searched_again(self, nominal: NominalConfig) -> Seen:
        return _gather(perceived(self.recording, self.recording.scenario, nominal), nominal)

    def check_is_calm(self, motion: Motion) -> None:
        spreader = self.mission.rig.spreader
        measured = spreader is None or spreader.wind_mps.fixed is None
        if measured and (wind_mps := motion.wind_mps.mean().round(1)) > MAX_WIND_MPS:
            cause = f"the wind is {wind_mps:.1f} m/s, over {MAX_WIND_MPS:g}"
            raise InputError(f"{cause}, and moves the spreader; record in calm air")


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """The fits know no file or camera by name."""
    try:
        yield
    except InputError as error:
        named = str(error).startswith(f"{place}:")
        raise InputError(str(error) if named else f"{place}: {error}") from None


def _gather(ticks: Iterable[tuple[Tick, tuple[Observation, ...]]], nominal: NominalConfig) -> Seen:
    mounts = {mount.name: mount for mount in nominal.crane.cameras}
    recent: deque[Telemetry] = deque()
    readings: list[tuple[float, ...]] = []
    rows: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    for tick, observations in ticks:
        one = tick.telemetry
        is_new = one and (not recent or one.measured_s > recent[-1].measured_s)
        if one and is_new and one.is_fresh(tick.now_s, _HISTORY_S):
            recent.append(one)
            while recent[0].measured_s < one.measured_s - _HISTORY_S:
                recent.popleft()
            flags = sum(one.landed_pins), one.all_locks(Lock.OPEN)
            hoist = (
                one.rope_length_m,
                one.payout_mps,
                height_m(nominal.crane, nominal.first_landing, one, one.measured_s),
            )
            readings.append((one.measured_s, *one.position, *hoist, *flags, one.wind_mps))
        for view in observations:
            if view.holes and view.camera in mounts and recent:
                rows[view.camera] += _in_pixels(view, mounts[view.camera], recent, nominal)
    if len(readings) < 2:
        raise InputError("it holds no readings of the drives")
    table = np.array(readings)
    motion = Motion(
        time_s=np.ascontiguousarray(table[:, 0]),
        drives=table[:, 1:4],
        rope_m=table[:, 4],
        payout_mps=table[:, 5],
        height_m=table[:, 6],
        pins=table[:, 7].astype(int),
        locks_open=table[:, 8].astype(bool),
        wind_mps=table[:, 9],
    )
    return Seen(motion, {name: _sightings(rows[name]) for name in mounts})


def _in_pixels(
    view: Observation, mount: SpreaderCamera, recent: Iterable[Telemetry], nominal: NominalConfig
) -> list[tuple[float, ...]]:
    """Back through the roof that perception used, which undoes whatever it wrongly believed."""
    reading = min(recent, key=lambda one: abs(one.measured_s - view.captured_s))
    roof = PlaneProjection(
        mount,
        height_m(nominal.crane, nominal.first_landing, reading, view.captured_s),
        reading.tilt_rad,
    )
    pixels = roof.to_pixels(np.array([hole.position_m for hole in view.holes]))
    return [(view.captured_s, *pixel, *reading.tilt_rad) for pixel in pixels.tolist()]


def _sightings(rows: list[tuple[float, ...]]) -> Sightings:
    table = np.array(sorted(rows)).reshape(-1, 5)
    table = table[np.isfinite(table).all(axis=1)]
    return Sightings(time_s=table[:, 0], pixels=table[:, 1:3], tilt_rad=table[:, 3:])
