"""A sweep's runs, gathered into the cells of heat maps."""

import itertools
import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cranelab.scenarios.document import as_value
from cranelab.scenarios.draws import Distribution
from cranelab.studies.batch.job import Record

_MAX_LEVELS = 24  # along a map's side; more are merged
_MAX_MAPS = 6
_POINTS_PER_CELL = 4


@dataclass(slots=True)
class Cell:
    passed: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    errors_mm: list[float] = field(default_factory=list)


class Map(NamedTuple):
    title: str
    across: "Axis"
    down: "Axis | None"
    cells: dict[tuple[int, int], Cell]


class Axis:
    def __init__(self, key: str, span: Distribution, bins: int) -> None:
        self.key, self._edges = key, []
        values = span.values
        if span.kind == "integer" and values[1] - values[0] < bins:
            values = tuple(range(values[0], values[1] + 1))
        elif span.kind != "choice":
            ends = [span.at(step / bins) for step in range(bins + 1)]
            self._edges, self.is_numeric = ends[1:-1], True
            self.labels = [
                f"{low:.3g}\N{EN DASH}{high:.3g}" for low, high in itertools.pairwise(ends)
            ]
            return
        self.is_numeric = all(type(value) in (int, float) for value in values)
        texts = [as_value(value) for value in (sorted(values) if self.is_numeric else values)]
        each = math.ceil(len(texts) / _MAX_LEVELS)
        self._levels = {text: index // each for index, text in enumerate(texts)}
        self.labels = [f"{text}…" if each > 1 else text for text in texts[::each]]

    def level(self, value: Any) -> int:
        return bisect_right(self._edges, value) if self._edges else self._levels[as_value(value)]


class Envelope:
    def __init__(self, spans: Mapping[str, Distribution], sampled_points: int | None) -> None:
        cells = (sampled_points or 0) / _POINTS_PER_CELL
        bins = min(max(round(cells ** (1 / min(len(spans), 2))), 2), 10)
        axes = [Axis(key, span, bins) for key, span in spans.items()]
        self.passed = 0
        self.outcomes: Counter[str] = Counter()
        # Numbers go along the sides. If the other keys have few values, each gets its own map.
        ranked = sorted(axes, key=lambda axis: (len(axis.labels) == 1, not axis.is_numeric))
        sides, others = ranked[:2], ranked[2:]
        self.is_pooled = math.prod(len(axis.labels) for axis in others) > _MAX_MAPS or bool(
            sampled_points and any(axis.is_numeric for axis in others)
        )
        self._facets = [] if self.is_pooled else others
        pairs = itertools.combinations(ranked, 2) if self.is_pooled else [tuple(sides)]
        self._sides = list(itertools.islice(pairs, _MAX_MAPS))
        self._cells: dict[tuple[int, ...], dict[tuple[int, int], Cell]] = defaultdict(dict)

    def add(self, record: Record) -> None:
        self.passed += record.passed
        self.outcomes[record.outcome] += 1
        facet = [axis.level(record.varied[axis.key]) for axis in self._facets]
        for number, sides in enumerate(self._sides):
            across, down, *_ = (*(axis.level(record.varied[axis.key]) for axis in sides), 0)
            cell = self._cells[number, *facet].setdefault((across, down), Cell())
            cell.passed += record.passed
            cell.outcomes[record.outcome] += 1
            if (error_mm := record.metrics.get("corner_error_mm")) is not None:
                cell.errors_mm.append(error_mm)

    def maps(self) -> Iterator[Map]:
        for (number, *facet), cells in sorted(self._cells.items()):
            named = zip(self._facets, facet, strict=True)
            title = ", ".join(f"{axis.key} = {axis.labels[level]}" for axis, level in named)
            across, down, *_ = (*self._sides[number], None)
            assert across is not None
            yield Map(title, across, down, cells)
