"""A scenario file as it is written: a plan of runs, and a scenario for each seed."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cranelab.core.errors import InputError
from cranelab.core.fields import KeyPath, dotted
from cranelab.core.seeds import stream
from cranelab.scenarios import sources
from cranelab.scenarios.document import Document
from cranelab.scenarios.draws import Distribution, drawn, draws_in, is_draw
from cranelab.scenarios.feasibility import conflicts
from cranelab.scenarios.plan import Plan, ScenarioFile, split
from cranelab.scenarios.problems import validated
from cranelab.scenarios.schema import Scenario
from cranelab.scenarios.sources import Source

_NEVER_DRAWN = ("seed", "name", "format")
_KIND_KEYS = {"controller": ("kind",), "perception": ("holes", "people")}


@dataclass(frozen=True, slots=True)
class Case:
    """All of its methods raise `InputError`."""

    document: Document
    plan: Plan

    @classmethod
    def load(cls, source: Source, overrides: Sequence[str] = (), seed: int | None = None) -> Self:
        document = sources.opened(source)
        return cls.of(document, [*overrides, *([] if seed is None else [f"seed={seed}"])])

    @classmethod
    def of(cls, document: Document, overrides: Sequence[str] = (), option: str = "--set") -> Self:
        for kind in document.data.keys() & {"eval", "replay"}:
            cause = f"this is a case of {kind}, which only `cranelab suite` runs"
            raise InputError(f"{document.place((kind,))}: {cause}")
        sources.override(document, overrides, option)
        of_a_run, planned = split(document.data)
        document.refuse(_bad_draws(of_a_run))
        return cls(document, validated(Plan, planned, document, ScenarioFile))

    def changed(self, overrides: Sequence[str], option: str = "--set") -> Self:
        return self.of(copy.deepcopy(self.document), overrides, option)

    @property
    def seeds(self) -> Sequence[int]:
        if isinstance(seeds := self.plan.seeds, tuple):
            return seeds
        first = self._seed()
        return range(first, first + seeds)

    @property
    def is_ideal(self) -> bool:
        """Whether truth feeds the loop, in any of its runs."""
        keys = self.document.data.get("perception")
        if isinstance(keys, dict) and not is_draw(keys):
            keys = keys.get("holes"), keys.get("people")
        return "'ideal'" in repr(keys).lower()

    @property
    def own_modules(self) -> list[str]:
        """The top-level ones of each `module:Class` that any of its runs may name."""
        kinds = [*self._kinds("controller"), *self._kinds("perception")]
        return [kind.split(":")[0].split(".")[0].strip() for kind in kinds if ":" in kind]

    @property
    def has_own_detectors(self) -> bool:
        return self._names_code("perception")

    @property
    def runs_own_code(self) -> bool:
        """A user's controller, FMU, detector or whole stack."""
        return self._names_code("controller") or self.has_own_detectors or bool(self.plan.command)

    def resolve(self, seed: int | None = None, *, to_run: bool = True) -> Scenario:
        """One that is only to be pictured, and not `to_run`, may have a lens too narrow to land."""
        seed = self.seeds[0] if seed is None else seed
        keys, values = self._drawn(seed)
        try:
            scenario = validated(Scenario, keys | {"seed": seed}, self.document, ScenarioFile)
            self.document.refuse(conflicts(scenario, to_run=to_run))
        except InputError as error:
            raise InputError(f"{error}{f' (as drawn for seed {seed})' * bool(values)}") from None
        return scenario

    def keys(self, seed: int) -> dict[str, Any]:
        """Those of that one run, as they would be written."""
        return self._drawn(seed)[0]

    def refuse_command(self) -> None:
        if self.plan.command:
            cause = "a command runs this scenario, so use `cranelab suite`"
            self.document.refuse([(("command",), cause)])

    def draws(self, seed: int) -> dict[str, Any]:
        return {dotted(path): value for path, value in self._drawn(seed)[1].items()}

    def check(self) -> Scenario:
        """Its first run's scenario, once its keys are checked."""
        if any(draws_in(self.document.data)):
            self.check_keys()
        return self.resolve()

    def check_keys(self) -> None:
        """That each value is allowed, as are each draw's ends and choices."""
        counts = [len(draw.get("choice", "two")) for _, draw in draws_in(self.document.data)]
        for share in np.linspace(0, 1, max([1, *counts])).tolist():
            keys = self._settled(lambda _, share=share: share)[0]  # type: ignore[misc]
            validated(Scenario, keys, self.document, ScenarioFile)

    def _kinds(self, section: str) -> list[str]:
        keys = self.document.data.get(section)
        return [kind for key in _KIND_KEYS[section] for kind in _texts(keys, key)]

    def _names_code(self, section: str) -> bool:
        keys = self.document.data.get(section)
        has_file = isinstance(keys, dict) and bool(keys.get("file"))
        return has_file or any(":" in kind for kind in self._kinds(section))

    def _seed(self) -> int:
        seed = self.document.data.get("seed", 1)
        if type(seed) is int and seed >= 0:
            return seed
        # It is refused, with all else that is wrong.
        return validated(Scenario, self._settled(lambda _: 0.5)[0], self.document).seed

    def _drawn(self, seed: int) -> tuple[dict[str, Any], dict[KeyPath, Any]]:
        return self._settled(lambda name: stream(seed, f"draw {name}").random())

    def _settled(self, share: Callable[[str], float]) -> tuple[dict[str, Any], dict[KeyPath, Any]]:
        keys, values = drawn(split(self.document.data)[0], share)
        self.document.refuse(
            (path, f"{dotted(path)}: a file cannot be drawn; write a case for each")
            for _, _, path in sources.named_files(keys)
            if path in values or path[:1] in values
        )
        return keys, values


def _texts(value: Any, key: str) -> Iterator[str]:
    """Every text that a section's key, or the section itself, could be drawn as."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for option in value.get("choice", ()) if is_draw(value) else [value.get(key)]:
            yield from _texts(option, key)


def _bad_draws(keys: dict[str, Any]) -> list[tuple[KeyPath, str]]:
    problems = []
    for path, written in draws_in(keys):
        try:
            Distribution.of(written)
        except ValueError as error:
            problems.append((path, f"{dotted(path)}: {error}"))
        if path[0] in _NEVER_DRAWN:
            problems.append((path, f"{path[0]} cannot be drawn"))
    return problems
