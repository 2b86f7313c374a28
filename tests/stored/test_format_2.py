"""The newest format is written down, and every signal survives being stored in it."""

import dataclasses
import math
from collections.abc import Mapping
from enum import Enum
from itertools import count
from types import UnionType
from typing import Literal, get_args, get_origin, get_type_hints

import pytest
from pydantic_core import from_json

from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Tick
from cranelab.results import codec
from cranelab.results.channels import TICK, TRUTH
from cranelab.sim.truth import Truth
from tests.stored.schema import PINNED, schema_lines


@pytest.mark.filterwarnings("ignore:Default value")
def test_the_schema_is_the_one_that_is_written_down():
    """A released format may only gain optional fields. Then run `python tests/stored/schema.py`."""
    assert schema_lines() == PINNED.read_text().splitlines()


def filled(kind, numbers, choice):
    """A value with every field given, no two numbers alike, and the `choice`th of every word."""
    origin, parts = get_origin(kind), get_args(kind)
    if kind is Reason:  # as deep as any gets: a latched stop, for blindness, of a camera
        silent = Reason.of(Code.CAMERA_JUMPED, jump_mm=next(numbers) * math.pi, camera="a camera")
        return Reason.of(
            Code.STEP_INTERRUPTED, Reason.of(Code.LATCHED, Reason.of(Code.BLIND, silent))
        )
    if origin is UnionType:
        return filled(parts[0], numbers, choice)
    if origin is tuple:
        return tuple(filled(part, numbers, choice) for part in parts if part is not ...)
    if origin in (dict, Mapping):
        return {"name": filled(parts[1], numbers, choice)}
    if dataclasses.is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{name: filled(hint, numbers, choice) for name, hint in hints.items()})
    if origin is Literal or issubclass(kind, Enum):
        words = parts or list(kind)
        return words[choice % len(words)]
    number = next(numbers)
    return {float: number * math.pi, int: number, str: f"text {number}", bool: choice % 2 == 0}[
        kind
    ]


@pytest.mark.parametrize("choice", range(12))
@pytest.mark.parametrize(("kind", "channel"), [(Tick, TICK), (Truth, TRUTH)])
def test_every_field_and_word_of_a_signal_is_stored(kind, channel, choice):
    """If this fails, a signal has gained something that results/channels.py lacks."""
    signal = filled(kind, count(1), choice)
    assert repr(channel.decode(from_json(channel.encode(signal)))) == repr(signal)


def test_a_renamed_field_keeps_its_stored_name():
    renamed = dataclasses.make_dataclass("Renamed", ["trolley_mps"])
    kind = codec.record(renamed, x_mps=codec.held_in("trolley_mps", codec.NUMBER))
    channel = codec.Codec("renamed", kind)
    assert channel.encode(renamed(-math.inf)) == b'{"x_mps":"-Infinity"}'
    assert channel.decode({"x_mps": "-Infinity"}) == renamed(-math.inf)


def test_a_reason_keeps_its_text_its_causes_and_an_endless_figure():
    damping = Reason.of(Code.DAMPING, swing_mm=math.inf, limit_mm=100.0)
    cause = Reason.of(Code.BLIND, Reason.of(Code.CAMERA_SILENT, camera="NaN"), damping)
    tick = filled(Tick, count(1), 0)
    tick = dataclasses.replace(tick, status=dataclasses.replace(tick.status, cause=cause))
    stored = from_json(TICK.encode(tick))
    assert (stored["status"]["reason"], stored["status"]["cause"]["code"]) == (str(cause), "blind")
    assert TICK.decode(stored).status.cause == cause
