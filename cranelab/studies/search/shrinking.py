"""Takes a failure toward the nominal case, for as long as it still fails in the same way."""

from collections.abc import Callable, Mapping
from typing import Any

Point = dict[str, Any]

_HALVINGS = 6
_DIGITS = 3


def shrunk(
    point: Point, nominal: Mapping[str, Any], first_failing: Callable[[list[Point]], Point | None]
) -> Point:
    """Only the keys that matter are left. One that a point lacks has its nominal value."""
    while point and (fewer := first_failing([_without(point, key) for key in point])) is not None:
        point = fewer
    for key in point:
        good, bad = nominal.get(key), point[key]
        if good is None or not {type(good), type(bad)} <= {int, float}:
            continue
        for _ in range(_HALVINGS):
            middle = (good + bad) / 2
            middle = round(middle) if type(bad) is int else float(f"{middle:.{_DIGITS}g}")
            if not min(good, bad) < middle < max(good, bad):
                break
            fails = first_failing([point | {key: middle}]) is not None
            good, bad = (good, middle) if fails else (middle, bad)
        point = point | {key: bad}
    return point


def _without(point: Point, key: str) -> Point:
    return {other: value for other, value in point.items() if other != key}
