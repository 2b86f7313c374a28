"""`--vary`: the keys that a sweep or a search changes, and their values."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from cranelab.core.errors import InputError
from cranelab.scenarios.case import Case
from cranelab.scenarios.document import as_value, value_of
from cranelab.scenarios.draws import Distribution, is_draw
from cranelab.scenarios.sources import refuse_missing_files

MAX_KEYS = 20
_OPTION = "--vary"


def grid(vary: Sequence[str]) -> dict[str, Distribution]:
    """Each key's listed values. Raises `InputError`."""
    spans = {}
    for key, (place, values) in _parsed(vary).items():
        if not (isinstance(values, list) and values):
            cure = "; a range needs --sobol" if is_draw(values) else ""
            raise InputError(f"{place}: write it as KEY=[A, B, C]{cure}")
        if len(set(map(as_value, values))) < len(values):
            raise InputError(f"{place}: a value is listed twice")
        spans[key] = Distribution("choice", tuple(values))
    return spans


def ranges(case: Case, vary: Sequence[str]) -> dict[str, Distribution]:
    """Two numbers are the ends of a range, and any other list is a choice. Raises `InputError`."""
    spans, whole_ends = {}, []
    for key, (place, values) in _parsed(vary).items():
        if isinstance(values, list):
            kinds = [type(one) for one in values]
            if kinds == [int, int]:
                whole_ends.append(key)
            values = {
                "uniform" if len(kinds) == 2 and {*kinds} <= {int, float} else "choice": values
            }
        try:
            if not is_draw(values):
                raise ValueError("write it as KEY=[LOW, HIGH], or KEY={choice: [A, B]}")
            spans[key] = Distribution.of(values)
        except ValueError as error:
            raise InputError(f"{place}: {error}") from None
    for key in whole_ends:
        firsts = {name: span.values[0] for name, span in spans.items()}
        try:
            at(case, firsts | {key: float(firsts[key])}).resolve()
        except InputError as error:
            if re.search(rf"{re.escape(key)}\S* should be a whole number", str(error)):
                spans[key] = Distribution("integer", spans[key].values)
    return spans


def at(case: Case, point: Mapping[str, Any]) -> Case:
    return case.changed([f"{key}={as_value(value)}" for key, value in point.items()], _OPTION)


def check(case: Case, spans: Mapping[str, Distribution]) -> None:
    """Raises `InputError` for an end or a choice that no run could have."""
    firsts = {key: span.at(0.0) for key, span in spans.items()}
    for key, span in spans.items():
        for value in span.values if span.kind == "choice" else (span.at(0.0), span.at(1.0)):
            changed = at(case, firsts | {key: value})
            changed.check_keys()
            refuse_missing_files(changed.document.data, str(changed.document.data["name"]))


def _parsed(vary: Sequence[str]) -> dict[str, tuple[str, Any]]:
    if not 1 <= len(vary) <= MAX_KEYS:
        raise InputError(f"give 1 to {MAX_KEYS} keys, as in --vary 'weather.wind_mps=[0, 12]'")
    found: dict[str, tuple[str, Any]] = {}
    for assignment in vary:
        place, (key, _, text) = f"{_OPTION} {assignment[:80]}", assignment.partition("=")
        key = key.strip().lower()
        for other in found:
            if f"{key}.".startswith(f"{other}.") or other.startswith(f"{key}."):
                raise InputError(f"{place}: {other} is already varied")
        if key in ("seed", "seeds"):
            raise InputError(f"{place}: use --seeds N, or --set 'seeds=[A, B]'")
        found[key] = place, value_of(text, place)
    return found
