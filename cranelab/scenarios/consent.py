"""A recording may come from anyone, so the code that it names runs only if it is named again."""

import shlex
from collections.abc import Iterator, Sequence

from cranelab.core.errors import InputError
from cranelab.scenarios.controller import FmuController, OwnController
from cranelab.scenarios.schema import Scenario


def require_named(scenario: Scenario, overrides: Sequence[str], *, perceives: bool) -> None:
    """`scenario` is the recorded one, after the `overrides`. Raises `InputError`."""
    given = {one.partition("=")[0].strip().lower() for one in overrides}
    for key, value in _code(scenario, perceives):
        if not given & {key, key.partition(".")[0]}:
            raise InputError(
                f"the recording names code to run, {value}. If you trust it, name it yourself:"
                f" --set {shlex.quote(f'{key}={value}')}"
            )


def without_same_kind(scenario: Scenario, overrides: Sequence[str]) -> list[str]:
    """A new kind of controller drops the recorded params, but naming the old one again must not."""
    same = ("controller.kind", scenario.controller.kind)
    parts = (one.partition("=") for one in overrides)
    return [
        key + equals + value
        for key, equals, value in parts
        if (key.strip().lower(), value.strip()) != same
    ]


def _code(scenario: Scenario, perceives: bool) -> Iterator[tuple[str, str | None]]:
    """The key that says where each piece of code is, and its value."""
    controller, perception = scenario.controller, scenario.perception
    if isinstance(controller, OwnController | FmuController):
        yield (
            ("controller.kind", controller.kind)
            if ":" in controller.kind
            else ("controller.file", controller.file)
        )
    for key, kind in perception.own_detectors.items() if perceives else ():
        yield (f"perception.{key}", kind) if ":" in kind else ("perception.file", perception.file)
