"""What a fit is made from, whichever kind of file it came in."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from cranelab.core.units import Floats

Axis = Literal["trolley", "gantry"]
AXES: tuple[Axis, Axis] = ("trolley", "gantry")
MAX_DURATION_S = 3600.0
MAX_GAP_S = 1.0  # what a drive did in any longer one is a trial
MIN_ROWS = 20


class Series(NamedTuple):
    time_s: Floats  # rising, at any spacing
    values: Floats

    def at(self, time_s: Floats) -> Floats:
        return np.interp(time_s, self.time_s, self.values)

    def thinned(self, every_s: float) -> "Series":
        """The first sample in each interval."""
        kept = np.unique(np.floor(self.time_s / every_s + 1e-6), return_index=True)[1]
        return Series(self.time_s[kept], self.values[kept])


class Priors(NamedTuple):
    """The sigmas of a log's own scale and timing, before anything is fitted."""

    sway_gain: float  # of the sway's scale against the position's
    sway_latency_s: float  # of its readings behind the position's
    command_timing_s: float  # of the moment when a command changed


@dataclass(frozen=True, slots=True, kw_only=True)
class AxisLog:
    """One axis's signals. A missing one is given as the reason why it is missing."""

    position_m: Series
    command_mps: Series | str  # each holds until the next
    sway: Series | str  # load minus drive, from any zero
    sway_unit: Literal["m", "deg"] = "m"


@dataclass(frozen=True, slots=True, kw_only=True)
class Log:
    axes: dict[Axis, AxisLog]
    rope_m: Series | None  # as the hoist's encoder says; there is one wherever there is sway
    priors: Priors
    notes: tuple[str, ...] = ()


def longest_stretch(time_s: Floats) -> tuple[slice, tuple[str, ...]]:
    """The longest run of samples without a gap, and a note if that is not all of them."""
    starts = np.flatnonzero(np.diff(time_s, prepend=-np.inf) > MAX_GAP_S)
    ends = np.append(starts[1:], len(time_s))
    best = np.argmax(time_s[ends - 1] - time_s[starts])
    span = f"{time_s[starts[best]]:.1f} to {time_s[ends[best] - 1]:.1f} s"
    note = f"The log has gaps of over {MAX_GAP_S:g} s, so only {span} was used."
    return slice(starts[best], ends[best]), (note,) if len(starts) > 1 else ()
