"""Any scenario as a built-in one and overrides, so that repeating a run needs none of its files."""

import shlex
from collections.abc import Iterator
from typing import Any

from cranelab.scenarios import Scenario, built_in_names, load_scenario
from cranelab.scenarios.document import as_value
from cranelab.sim.scene import RendererChoice


def as_overrides(scenario: Scenario) -> tuple[str, list[str]]:
    """A built-in scenario's name, and the `KEY=VALUE`s that turn it into this one."""
    base = scenario.name if scenario.name in built_in_names() else "pick"
    overrides = [f"seed={scenario.seed}"]  # first, since the built-in one may draw from it
    if scenario.crane.preset != load_scenario(base, overrides, to_run=False).crane.preset:
        overrides.append(f"crane.preset={scenario.crane.preset}")
    theirs = load_scenario(base, overrides, to_run=False).model_dump(mode="json")
    overrides += _differences(scenario.model_dump(mode="json"), theirs, ())
    # Its default follows from other keys, so being equal to the built-in one's is not enough.
    people = f"perception.people={scenario.perception.people}"
    if (
        people not in overrides
        and load_scenario(base, overrides, to_run=False).is_guarded != scenario.is_guarded
    ):
        overrides.append(people)
    return base, overrides


def command(scenario: Scenario, renderer: RendererChoice = "auto") -> str:
    base, overrides = as_overrides(scenario)
    words = ["cranelab", "run", base, "--seed", str(scenario.seed)]
    for override in overrides:
        if not override.startswith("seed="):
            words += ["--set", override]
    return shlex.join(words if renderer == "auto" else [*words, "--renderer", renderer])


def _differences(ours: Any, theirs: Any, path: tuple[str, ...]) -> Iterator[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict) and ours.keys() == theirs.keys():
        for key in ours:
            yield from _differences(ours[key], theirs[key], (*path, key))
    elif ours != theirs:
        yield f"{'.'.join(path)}={as_value(ours)}"
