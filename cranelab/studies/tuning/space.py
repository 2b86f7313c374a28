"""The gains that are searched, and their ranges."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cranelab.core.errors import InputError
from cranelab.scenarios import Scenario, document
from cranelab.scenarios.controller import law
from cranelab.scenarios.loading import changed_scenario

Gains = Mapping[str, float]

_PREFIX = "controller.params."
_DEFAULT_RANGES = {
    "antisway": {
        "bandwidth_radps": (0.8, 3.0),
        "damping_ratio": (0.35, 1.1),
        "integral_per_s": (0.002, 0.3),
        "effort": (0.6, 1.0),
    },
    "pid": {"kp_per_s": (0.002, 0.05), "ki_per_s2": (1e-5, 1e-3), "kd": (-0.9, -0.1)},
}


@dataclass(frozen=True, slots=True)
class Range:
    """A gain's bounds. A factor of ten or more is searched on a logarithmic scale."""

    low: float
    high: float

    @property
    def is_logarithmic(self) -> bool:
        return 0 < 10 * self.low <= self.high

    @property
    def middle(self) -> float:
        if self.is_logarithmic:
            return self.nearest(math.sqrt(self.low * self.high))
        return self.nearest((self.low + self.high) / 2)

    def nearest(self, value: float | None) -> float:
        """Within the range, to four digits. None gives the middle."""
        if value is None:
            return self.middle
        return min(max(float(f"{value:.4g}"), self.low), self.high)


def ranges(scenario: Scenario, vary: Sequence[str]) -> dict[str, Range]:
    """By key below `controller.params`. Both ends of each are tried. Raises `InputError`."""
    config = scenario.controller
    default = {} if vary or hasattr(config, "file") else _DEFAULT_RANGES[config.kind]
    found = dict(map(_parsed, vary)) | {key: Range(*ends) for key, ends in default.items()}
    if not found:
        raise InputError(
            f"say which params of {config.kind} to search, as in --vary 'gain_per_s=[0.1, 2]'"
        )
    for key, span in found.items():
        for end in (span.low, span.high):
            others = {name: other.middle for name, other in found.items()}
            try:
                law(with_gains(scenario, others | {key: end}).controller)
            except InputError as error:
                raise InputError(str(error).replace(f"--set {_PREFIX}", "--vary ")) from None
    return found


def with_gains(scenario: Scenario, gains: Gains) -> Scenario:
    changed = changed_scenario(
        Scenario(controller=scenario.controller),
        [f"{_PREFIX}{key}={gains[key]!r}" for key in gains],
    )
    return scenario.model_copy(update={"controller": changed.controller})


def value_of(scenario: Scenario, key: str) -> float | None:
    """None where it is left to the controller's own default."""
    value = document.looked_up(scenario.controller.model_dump()["params"], key)
    return float(value) if isinstance(value, int | float) else None


def _parsed(assignment: str) -> tuple[str, Range]:
    place, (key, _, text) = f"--vary {assignment[:80]}", assignment.partition("=")
    match document.value_of(text, place):
        case [int() | float() as low, int() | float() as high] if -math.inf < low < high < math.inf:
            return key.strip().lower().removeprefix(_PREFIX), Range(float(low), float(high))
    raise InputError(f"{place}: write it as KEY=[LOW, HIGH], with LOW under HIGH")
