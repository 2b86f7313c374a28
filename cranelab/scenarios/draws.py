"""Values that a scenario draws from a distribution, such as `wind_mps: {uniform: [4, 12]}`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Self

from cranelab.core.fields import KeyPath

_FORMS = {
    "uniform": "[LOW, HIGH], with LOW under HIGH",
    "log_uniform": "[LOW, HIGH], with LOW over 0 and under HIGH",
    "integer": "[LOW, HIGH], both whole, with LOW under HIGH",
    "normal": "[MEAN, DEVIATION], with DEVIATION over 0",
    "choice": "a list of values",
}
_WITHIN_3_SIGMAS = NormalDist().cdf(3) - NormalDist().cdf(-3)
_DIGITS = 6  # so that a drawn value can be read, and typed again


@dataclass(frozen=True, slots=True)
class Distribution:
    kind: str
    values: tuple[Any, ...]

    @classmethod
    def of(cls, written: dict[str, Any]) -> Self:
        """Raises `ValueError`."""
        [(kind, values)] = written.items()
        if not (isinstance(values, list) and _can_draw(kind, values)):
            raise ValueError(f"{kind} takes {_FORMS[kind]}")
        return cls(kind, tuple(values))

    def at(self, share: float) -> Any:
        """The value below which this share of the draws lies."""
        if self.kind == "choice":
            return self.values[min(int(share * len(self.values)), len(self.values) - 1)]
        first, second = self.values
        if self.kind == "integer":
            return min(first + int(share * (second - first + 1)), second)
        if self.kind == "normal":
            value = NormalDist(first, second).inv_cdf(0.5 + (share - 0.5) * _WITHIN_3_SIGMAS)
            return round(value, _DIGITS - 1 - math.floor(math.log10(second)))
        if self.kind == "log_uniform":
            value = first * (second / first) ** share
        else:
            value = first + (second - first) * share
        return float(min(max(float(f"{value:.{_DIGITS}g}"), first), second))


def is_draw(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and next(iter(value)) in _FORMS


def draws_in(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
    """Those inside a choice too, each under the path that it would have once chosen."""
    if path and is_draw(value):
        yield path, value
        options = value.get("choice")
        for option in options if isinstance(options, list) else ():
            yield from draws_in(option, path)
    elif isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from draws_in(part, (*path, key))


def drawn(
    data: dict[str, Any], share: Callable[[str], float]
) -> tuple[dict[str, Any], dict[KeyPath, Any]]:
    """A copy with a value for each draw, and those values. `share` is given each draw's name."""
    values: dict[KeyPath, Any] = {}

    def settled(value: Any, path: KeyPath, depth: int = 0) -> Any:
        if path and is_draw(value):
            chosen = Distribution.of(value).at(share(f"{path} {depth}"))
            values[path] = settled(chosen, path, depth + 1)
            return values[path]
        if isinstance(value, dict):
            return {key: settled(part, (*path, key)) for key, part in value.items()}
        if isinstance(value, list):
            return [settled(part, (*path, index)) for index, part in enumerate(value)]
        return value

    return settled(data, ()), values


def _can_draw(kind: str, values: list[Any]) -> bool:
    if kind == "choice":
        return bool(values)
    numbers = (int,) if kind == "integer" else (int, float)
    if len(values) != 2 or not all(type(one) in numbers and abs(one) < 1e18 for one in values):
        return False
    first, second = values
    if kind == "normal":
        return bool(second > 0)
    return bool(first < second and (kind != "log_uniform" or first > 0))
