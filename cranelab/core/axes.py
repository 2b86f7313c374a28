"""A crane's axes by name, and the degree of freedom that each moves.

Sources and controllers think in degrees of freedom. Each has one main axis, or none if the crane
lacks that drive, and may have auxiliary axes, which are quick and have a short stroke.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Final, Literal, get_args

from cranelab.core.units import Vec2

# The degrees of freedom. Skew is anticlockwise from above, and a positive hoist lowers.
X, Y, SKEW, HOIST = range(4)

MainAxisName = Literal["trolley", "gantry", "skew", "hoist"]
AxisName = Literal[MainAxisName, "side_shift"]
MAIN_AXES: tuple[MainAxisName, ...] = get_args(MainAxisName)  # by degree of freedom
DOF_OF: Final = {"trolley": X, "gantry": Y, "skew": SKEW, "hoist": HOIST, "side_shift": X}

# An auxiliary axis follows the main one's measured speed, so the pair is slower than it is alone.
_PAIR_LAG_RATIO, _PAIR_JERK_RATIO = 2, 3


@dataclass(frozen=True, slots=True, kw_only=True)
class AxisSpec:
    """One drive, in metres and seconds; the skew drive has radians for metres."""

    max_speed: float
    max_accel: float
    max_jerk: float
    lag_s: float
    encoder_step: float
    travel: Vec2  # least and greatest position
    delay_s: float = 0.0  # before it hears a command

    @property
    def behind_s(self) -> float:
        return self.lag_s + self.delay_s

    def stopping_distance(self, speed: float) -> float:
        delay_s = self.behind_s + self.max_accel / self.max_jerk
        return abs(speed) * delay_s + speed**2 / (2 * self.max_accel)

    def stopping_speed(self, room: float) -> float:
        """The speed from which the axis just stops within `room`, lag and jerk included."""
        accel = self.max_accel
        slowing = accel * (self.lag_s + self.delay_s + accel / self.max_jerk)
        return math.sqrt(slowing**2 + 2 * accel * room) - slowing if room > 0 else 0.0


# In place of a drive that the crane lacks. Its other limits are positive, to be safe to divide by.
NO_DRIVE = AxisSpec(
    max_speed=0.0, max_accel=1.0, max_jerk=1e3, lag_s=0.0, encoder_step=1e-6, travel=(0.0, 0.0)
)


class Axes(Mapping[str, AxisSpec]):
    """The axes that one crane has, in the order of `DOF_OF`. It is never changed."""

    def __init__(self, **specs: AxisSpec) -> None:
        if unknown := specs.keys() - DOF_OF.keys():
            raise ValueError(f"there is no axis {min(unknown)}; the axes are {', '.join(DOF_OF)}")
        self._specs = {name: specs[name] for name in DOF_OF if name in specs}
        # These two are by degree of freedom. A stop takes as long as the main axis needs.
        self.main = tuple(specs.get(name, NO_DRIVE) for name in MAIN_AXES)
        self.trolley, self.gantry, self.skew, self.hoist = self.main
        combined = list(self.main)
        self.auxiliary = tuple(name for name in self._specs if name not in MAIN_AXES)
        for name in self.auxiliary:
            combined[DOF_OF[name]] = _paired(combined[DOF_OF[name]], specs[name])
        # As a controller meets x, y and skew: the axes that move each, taken as one.
        self.horizontal = (combined[X], combined[Y], combined[SKEW])

    def __getitem__(self, name: str) -> AxisSpec:
        return self._specs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._specs)

    def __len__(self) -> int:
        return len(self._specs)

    def __hash__(self) -> int:
        return hash(tuple(self._specs.items()))

    def __repr__(self) -> str:
        return f"Axes(**{self._specs})"

    def replaced(self, **specs: AxisSpec) -> "Axes":
        return Axes(**self._specs | specs)

    def capped(self, x_mps: float, y_mps: float) -> "Axes":
        """With the trolley and the gantry no faster than this."""
        return self.replaced(
            trolley=replace(self.trolley, max_speed=min(self.trolley.max_speed, x_mps)),
            gantry=replace(self.gantry, max_speed=min(self.gantry.max_speed, y_mps)),
        )


def _paired(main: AxisSpec, auxiliary: AxisSpec) -> AxisSpec:
    """The pair has the main axis's range, and answers nearly as soon as the auxiliary one."""
    return replace(
        main,
        lag_s=min(_PAIR_LAG_RATIO * auxiliary.lag_s, main.lag_s),
        max_jerk=max(auxiliary.max_jerk / _PAIR_JERK_RATIO, main.max_jerk),
    )
