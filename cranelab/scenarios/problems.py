"""Validation errors, put in a user's words."""

import re
from difflib import get_close_matches
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from cranelab.core.errors import InputError
from cranelab.core.fields import KeyPath, dotted
from cranelab.scenarios.controller import BUILT_IN
from cranelab.scenarios.document import NO_BREAK_SPACE, Document

Model = TypeVar("Model", bound=BaseModel)

MAX_SHOWN = 10
_ANY_NAME = "NAME"
_NUMBER = re.compile(r"[-+]?[0-9]*\.?[0-9]+")
_CAUSES = {
    "model_type": "should be a set of keys",
    "model_attributes_type": "should be a set of keys",
    "dict_type": "should be a set of keys",
    "tuple_type": "should be a list, such as [a, b]",
    "float_type": "should be a plain number, such as 12 or 0.5",
    "int_type": "should be a whole number",
    "string_type": "should be text (in quotes, if it looks like a number)",
}


def validated(
    model: type[Model],
    keys: dict[str, Any],
    document: Document,
    root: type[BaseModel] | None = None,
) -> Model:
    """Raises `InputError`. `root` has every key that the file may hold, if `model` has not."""
    try:
        return model.model_validate(keys)
    except ValidationError as error:
        problems = (explain(detail, root or model) for detail in error.errors()[:MAX_SHOWN])
        raise InputError(document.listed(problems)) from None


def explain(
    error: ErrorDetails, root: type[BaseModel], *, repeat_value: bool = True
) -> tuple[KeyPath, str]:
    path, kind, value = error["loc"], error["type"], error["input"]
    if path[:1] == ("controller",):
        path = path[:1] + path[2:]  # pydantic puts the controller's kind in the path
    if kind == "extra_forbidden":
        return path, _unknown_key(path, root, repeat_value)
    if path[-1:] == ("[key]",):
        return path[:-1], f"the name {dotted(path[:-1])} should be {error['ctx']['expected']}"
    if kind == "missing" and isinstance(path[-1], int):
        return path[
            :-1
        ], f"{dotted(path[:-1])} should have {max(path[-1] + 1, 2)} values, not {len(value)}"
    if kind == "missing":
        return path, f"{dotted(path)} is missing"
    if kind == "too_long" and isinstance(value, list):
        most = error["ctx"]["max_length"]
        return path, f"{dotted(path)} should have at most {most} values, not {len(value)}"
    if kind == "value_error":
        return path, f"{dotted(path)}: " * bool(path) + str(error["ctx"]["error"])
    if kind == "union_tag_invalid":
        kinds, given = error["ctx"]["expected_tags"], error["ctx"]["tag"]
        if path == ("controller",):
            return (*path, "kind"), _unknown_controller(given)
        return (*path, "kind"), f"{dotted(path)}.kind should be one of {kinds}, not '{given}'"
    if path == ("format",):
        title = root.model_config.get("title") or root.__name__.lower()
        return path, f"this release reads {title} format 1, not {value!r}"
    cause = _CAUSES.get(kind, error["msg"].removeprefix("Input ").removeprefix("String "))
    if kind == "model_type" and path[0] == "expect" and path[1:2] != ("events",) and path[1:]:
        example = "{min: 95%}" if path[1] == "rates" else "{max: 25} or {min: 1, max: 2}"
        cause = f"should be bounds, such as {example}"
    elif kind in ("float_type", "int_type") and isinstance(value, str) and _NUMBER.fullmatch(value):
        cause = "should be a number without quotes"
    if not repeat_value:
        return path, f"{dotted(path)} {cause}"
    given = "nothing" if value is None else repr(value)[:60]
    return path, f"{dotted(path)} {cause}, not {given}"


def _unknown_controller(given: str) -> str:
    nearest = get_close_matches(given, BUILT_IN, 1)
    hint = (
        f"did you mean '{nearest[0]}'?" if nearest else "a class or FMU of yours needs a file too"
    )
    return f"controller.kind should be one of 'antisway', 'pid', not '{given}'; {hint}"


def _unknown_key(path: KeyPath, root: type[BaseModel], repeat_value: bool) -> str:
    key, section = str(path[-1]), tuple(part for part in path[:-1] if isinstance(part, str))
    if not (repeat_value or key.isidentifier()):  # it may be a value that lost its key
        return (
            f"{dotted(path[:-1]) or 'the file'} has a stray value; is a space or a quote missing?"
        )
    known = known_keys(root)
    for depth in range(1, len(section)):
        if (*section[:depth], _ANY_NAME) in known:
            section = (*section[:depth], _ANY_NAME, *section[depth + 1 :])
    beside = list(dict.fromkeys(other[-1] for other in known if other[:-1] == section))
    beside = [other for other in beside if other != _ANY_NAME] or beside
    elsewhere = [dotted(other) for other in known if other[-1] == key and other[:-1] != section]
    with_unit = [other for other in beside if other.startswith(f"{key}_")]
    nearest = with_unit or get_close_matches(key, beside, 1, 0.7) or elsewhere
    nearest = nearest or get_close_matches(key, beside, 1, 0.6)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"the keys here are {', '.join(beside)}"
    if key.isdecimal() and section:
        hint = "write decimals with a point, not a comma"
    elif path[0] == "expect" and re.fullmatch(r"p[\d.]+", key):
        hint = f"write it under expect.percentiles, as {path[-2]}: {{{key}: {{max: 10}}}}"
    elif NO_BREAK_SPACE in key:
        hint = "it holds a no-break space, so type a plain one"
    elif ":" in key:
        hint = "put a space after the colon"
    elif path[0] == "controller" and key in beside:
        hint = "it belongs to another kind of controller"
    return f"unknown key '{dotted(path)}'; {hint}"


def known_keys(annotation: Any, path: tuple[str, ...] = ()) -> list[tuple[str, ...]]:
    if get_origin(annotation) is dict:
        return [(*path, _ANY_NAME), *known_keys(get_args(annotation)[1], (*path, _ANY_NAME))]
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return [key for inner in get_args(annotation) for key in known_keys(inner, path)]
    keys = []
    for name, field in annotation.model_fields.items():
        here = (*path, field.alias or name)
        keys += [here, *known_keys(field.annotation, here)]
    return keys
