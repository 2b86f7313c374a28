"""How late a camera's stamps are, from the swing that the drives' own motion forces.

A free swing cannot show it: a late picture of one is a punctual picture of another. The part that
the drives force has a known phase, so the holes' tracks are fitted as that part, shifted in time,
plus any free swing. Places are complex numbers, x + iy, so one gain is both a scale and a turn.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from cranelab.core.camera import SpreaderCamera
from cranelab.core.errors import InputError
from cranelab.core.units import Floats
from cranelab.hil.calibration.motion import Motion, Sightings
from cranelab.hil.calibration.sight import Sight
from cranelab.hil.calibration.swing import free_swings, response

MIN_SIGHTINGS = 60
MIN_JOG_M = 0.05
MAX_SIGMA_S = 0.010
MAX_SHIFT_S = 1.5
MAX_RMS_M = 0.015
LONGEST_S = 90.0  # no one pendulum keeps its phase for longer

_CLEAR_M = 0.25  # lower, a twistlock may touch the container
_LONGEST_GAP_S = 0.4  # in the readings, or in a track
_NEXT_WITHIN_M = 0.2  # a neighbour's hole is 0.48 m away or more
_NEAR_M = 1.0  # of the camera: holes further out may be on stacks of another height
_MIN_TRACK, _MAX_TRACKS = 15, 8
_LEAD_S = 10.0  # of the swing before the first jog
_GAIN_SIGMA, _MAX_GAIN_ERROR = 0.02, 0.35
# How far off the camera's height and its aim about x, y and z may be. In a descent, an error in
# them would pass for a delay.
_MOUNTING = np.array((0.2, 0.05, 0.05, 0.05))
_JOG = "hang 1 to 3 m over a container, record 5 s, jog the trolley 0.2 m, and record 20 s more"

Places = NDArray[np.complexfloating[Any, Any]]


@dataclass(frozen=True, slots=True, kw_only=True)
class LatencyFit:
    shift_s: float  # how much older the frames are than their stamps say
    sigma_s: float
    sightings: int
    rms_m: float
    longer_m: float  # the pendulum's length, less the ropes'
    damping_ratio: float


def find_jog(motion: Motion) -> Motion:
    """The unbroken stretch, hanging free, in which the drives move most. Raises `InputError`."""
    free = (motion.pins == 0) & motion.locks_open & (motion.height_m > _CLEAR_M)
    breaks = np.flatnonzero((np.diff(motion.time_s) > _LONGEST_GAP_S) | np.diff(free)) + 1
    stretches = [rows for rows in np.split(np.arange(len(motion)), breaks) if free[rows[0]]]
    if not stretches:
        raise InputError(f"the bare spreader never hangs free; {_JOG}")
    jog = max((motion[rows] for rows in stretches), key=_moved_m)
    if _moved_m(jog) < MIN_JOG_M:
        cause = "neither trolley nor gantry moves, and a free swing cannot show a delay"
        raise InputError(f"{cause}; {_JOG}")
    away_m = np.hypot(*(jog.drives[:, :2] - jog.drives[0, :2]).T)
    start_s = max(jog.time_s[np.argmax(away_m >= MIN_JOG_M / 2)] - _LEAD_S, jog.time_s[0])
    return jog[(jog.time_s >= start_s) & (jog.time_s <= start_s + LONGEST_S)]


def fit_latency(
    camera: SpreaderCamera, jog: Motion, seen: Sightings, skew_ratio: float
) -> LatencyFit:
    """`skew_ratio` is the twist's frequency over the sway's. Raises `InputError`."""
    seen = _enough(seen[(seen.time_s >= jog.time_s[0]) & (seen.time_s <= jog.time_s[-1])])
    places_m = _places_m(camera, Sight(camera, seen), jog.at(seen.time_s, jog.height_m), (0, 0, 0))
    near = np.abs(places_m - complex(*camera.position_m[:2])) < _NEAR_M
    seen = _enough(seen[near])
    tracks = _tracks(seen.time_s, places_m[near])
    seen, tracks = _enough(seen[tracks >= 0]), tracks[tracks >= 0]
    rope_m = float(jog.rope_m.min())
    # The shift, the pendulum's extra length, its damping, the twist's frequency, and the mounting.
    low = np.array((-MAX_SHIFT_S, -0.3 * rope_m, -0.01, 0.6 * skew_ratio, *-4 * _MOUNTING))
    high = np.array((MAX_SHIFT_S, 0.3 * rope_m, 0.3, 1.5 * skew_ratio, *4 * _MOUNTING))
    unknowns = np.array((0.0, 0.0, 0.005, skew_ratio, *0 * _MOUNTING))
    scale = (0.1, 0.1, 0.01, 0.05, *_MOUNTING)
    model = _Model(camera, jog, seen, tracks)
    for index in (1, 3):  # a frequency has a false best fit on either side of the true one
        trials = np.tile(unknowns, (21, 1))
        trials[:, index] = np.linspace(low[index], high[index], 23)[1:-1]
        unknowns = min((unknowns, *trials), key=lambda one: float(np.sum(model.misses(one) ** 2)))
    unknowns = least_squares(model.misses, unknowns, bounds=(low, high), x_scale=scale).x
    misses = np.hypot(*model.misses(unknowns)[: 2 * len(seen)].reshape(2, -1))
    taken_s = seen.time_s - unknowns[0]
    kept = (misses < 4 * np.median(misses)) & (taken_s > jog.time_s[0]) & (taken_s < jog.time_s[-1])
    model = _Model(camera, jog, _enough(seen[kept]), tracks[kept])
    solved = least_squares(model.misses, unknowns, bounds=(low, high), x_scale=scale)
    misses_m, _, gain = model.solve(solved.x)
    fit = LatencyFit(
        shift_s=float(solved.x[0]),
        sigma_s=_sigma_s(solved.jac, solved.fun, seen.time_s[kept]),
        sightings=int(kept.sum()),
        rms_m=math.sqrt(np.mean(np.abs(misses_m) ** 2)),
        longer_m=float(solved.x[1]),
        damping_ratio=float(solved.x[2]),
    )
    if cause := _fault(fit, gain):
        raise InputError(cause)
    return fit


class _Model:
    """What enters linearly is solved for at each trial of the rest."""

    def __init__(
        self, camera: SpreaderCamera, jog: Motion, seen: Sightings, tracks: NDArray[np.int_]
    ) -> None:
        self._camera, self._jog, self._time_s = camera, jog, seen.time_s
        self._sight = Sight(camera, seen)
        self._tracks = (tracks[:, None] == np.unique(tracks)).astype(float)
        self._drives = np.ascontiguousarray(jog.drives.T)

    def misses(self, unknowns: Floats) -> Floats:
        """In milliradians, as errors grow with the range; and then a weak prior."""
        misses_m, ranges_m, gain = self.solve(unknowns)
        # At a steady height, a gain and a wrong height look alike; the height is the likelier.
        prior = (*unknowns[4:] / _MOUNTING, (abs(gain) - 1) / _GAIN_SIGMA)
        return np.concatenate((1000 * _angles(misses_m, ranges_m), prior))

    def solve(self, unknowns: Floats) -> tuple[Places, Floats, complex]:
        """Each sighting's miss and range in metres, and the camera's gain."""
        shift_s, longer_m, damping_ratio, skew_ratio, higher_m, *turn_rad = unknowns.tolist()
        jog, taken_s = self._jog, self._time_s - shift_s
        sway_radps = jog.sway_radps(longer_m)
        omegas_radps = (sway_radps, sway_radps, skew_ratio * sway_radps)
        x_m, y_m, skew_rad = (
            jog.at(taken_s, response(jog.time_s, drive, omega, damping_ratio, (drive[0], 0.0)))
            for drive, omega in zip(self._drives, omegas_radps, strict=True)
        )
        sways, twists = (
            [jog.at(taken_s, one) for one in free_swings(jog.time_s, omega, damping_ratio)]
            for omega in omegas_radps[1:]
        )
        # A hole stands still, so along the crane's axes it is seen to move against the spreader.
        height_m = jog.at(taken_s, jog.height_m) + higher_m
        seen_m = _places_m(self._camera, self._sight, height_m, turn_rad) * np.exp(1j * skew_rad)
        arms_m = self._tracks @ (seen_m @ self._tracks / self._tracks.sum(axis=0))
        either_way = np.column_stack((-(x_m + 1j * y_m), *sways, self._tracks))
        turns = [1j * arms_m * turn for turn in (skew_rad - skew_rad.mean(), *twists)]
        columns = np.column_stack((either_way, 1j * either_way, *turns))
        ranges_m = np.maximum(height_m + self._camera.position_m[2], 0.1)
        factors = np.linalg.lstsq(_angles(columns, ranges_m), _angles(seen_m, ranges_m), 1e-6)[0]
        gain = complex(factors[0], factors[either_way.shape[1]])
        return seen_m - columns @ factors, ranges_m, gain


def _angles(places_m: Places, ranges_m: Floats) -> Floats:
    """Every x, and then every y."""
    angles = (places_m.T / ranges_m).T
    return np.concatenate((angles.real, angles.imag))


def _moved_m(motion: Motion) -> float:
    return float(np.ptp(motion.drives[:, :2], axis=0).max())


def _enough(seen: Sightings) -> Sightings:
    if len(seen) < MIN_SIGHTINGS:
        cause = f"it follows holes for {len(seen)} sightings, and needs {MIN_SIGHTINGS}"
        raise InputError(f"{cause}; {_JOG}")
    return seen


def _places_m(
    camera: SpreaderCamera, sight: Sight, height_m: Floats, turn_rad: Sequence[float]
) -> Places:
    rotation = Rotation.from_rotvec(turn_rad).as_matrix() @ camera.rotation
    return sight.holes_m(np.array(camera.position_m), rotation, height_m) @ (1, 1j)


def _tracks(time_s: Floats, places_m: Places) -> NDArray[np.int_]:
    """For each sighting, the first one of the same hole; −1 outside the longest few tracks."""
    tracks = np.arange(len(time_s))
    ends: list[int] = []
    for row, (now_s, place_m) in enumerate(zip(time_s, places_m, strict=True)):
        ends = [end for end in ends if now_s - time_s[end] <= _LONGEST_GAP_S]
        gaps_m = {end: abs(places_m[end] - place_m) for end in ends if time_s[end] < now_s}
        if gaps_m and gaps_m[end := min(gaps_m, key=gaps_m.__getitem__)] < _NEXT_WITHIN_M:
            tracks[row] = tracks[end]
            ends.remove(end)
        ends.append(row)
    lengths = np.bincount(tracks)
    longest = np.argsort(-lengths)[:_MAX_TRACKS]
    return np.where(np.isin(tracks, longest[lengths[longest] >= _MIN_TRACK]), tracks, -1)


def _sigma_s(jacobian: Floats, misses: Floats, time_s: Floats) -> float:
    """The shift's standard error, where misses that last for a while count as fewer."""
    others = jacobian[:, 1:]
    own = jacobian[:, 0] - others @ np.linalg.lstsq(others, jacobian[:, 0])[0]
    # The scatter of each second's sum is that of independent misses only if they are so.
    seconds = np.unique(np.floor(time_s), return_inverse=True)[1]
    sums = np.array(
        [np.bincount(seconds, axis) for axis in misses[: 2 * len(time_s)].reshape(2, -1)]
    )
    lasting = (sums**2).sum(axis=1).max() / len(time_s)
    return math.sqrt(max(lasting, misses.var()) / max(own @ own, 1e-12))


def _fault(fit: LatencyFit, gain: complex) -> str:
    if not fit.rms_m <= MAX_RMS_M:
        cause = f"its holes stray {1000 * fit.rms_m:.0f} mm rms from a pendulum's path"
        return f"{cause}; wait for calm air, and check its mounting and the axes' scales"
    if not fit.sigma_s <= MAX_SIGMA_S:
        cause = f"the delay is only known to {min(1000 * fit.sigma_s, 9999):.0f} ms"
        return f"{cause}, over {1000 * MAX_SIGMA_S:g}; in calm air, {_JOG}"
    if not abs(gain - 1) <= _MAX_GAIN_ERROR:
        return (
            f"it sees the drives' motion {abs(gain):.2f} times as large, and turned by"
            f" {math.degrees(cmath.phase(gain)):.0f}°; check that the cameras are not swapped,"
            " the axes' signs and scales, and the hoist's zero"
        )
    if abs(fit.shift_s) > 0.99 * MAX_SHIFT_S:
        return f"latency_ms is off by over {1000 * MAX_SHIFT_S:g}; give a nearer one, and record"
    return ""
