"""The parts that a stored schema is built from. Each describes, writes and reads its values."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from pydantic_core import CoreSchema, SchemaValidator, core_schema, to_json

Json = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Kind:
    """How one value is stored."""

    # Foxglove refuses a channel whose JSON Schema has `$ref`, `anyOf` or `prefixItems`.
    described: Json
    reader: CoreSchema  # checks the stored value, and makes the signal's
    write: Callable[[Any], Any] | None = None  # makes the stored value, where that differs
    is_optional: bool = False  # then `None` is left out
    attribute: str | None = None  # the signal's name for the field, where that differs
    is_read: bool = True


def _scalar(name: str, reader: CoreSchema) -> Kind:
    return Kind(described={"type": name}, reader=reader)


NUMBER = _scalar("number", core_schema.float_schema())
INTEGER = _scalar("integer", core_schema.int_schema())
FLAG = _scalar("boolean", core_schema.bool_schema())
TEXT = _scalar("string", core_schema.str_schema())


def word(words: str, read: Callable[[str], Any] = str) -> Kind:
    """One of the `words`, which are separated by spaces."""
    reader = core_schema.literal_schema(words.split())
    return Kind(
        described={"type": "string", "enum": words.split()},
        reader=core_schema.no_info_after_validator_function(read, reader),
        write=str,  # pydantic is several times slower over an enum
    )


def array(item: Kind, length: int | None = None) -> Kind:
    write = item.write
    return Kind(
        described={"type": "array", "items": item.described},
        reader=core_schema.tuple_schema(
            [item.reader], variadic_item_index=0, min_length=length, max_length=length
        ),
        write=write and (lambda items: list(map(write, items))),
    )


def by_name(item: Kind) -> Kind:
    write = item.write
    return Kind(
        described={"type": "object", "properties": {}, "additionalProperties": item.described},
        reader=core_schema.dict_schema(TEXT.reader, item.reader),
        write=write and (lambda items: {name: write(one) for name, one in items.items()}),
    )


def optional(kind: Kind) -> Kind:
    return replace(kind, is_optional=True)


def held_in(attribute: str, kind: Kind) -> Kind:
    """A field that the signal knows by another name."""
    return replace(kind, attribute=attribute)


def derived(kind: Kind) -> Kind:
    """A field that the signal works out from its others. It is written, and not read."""
    return replace(kind, is_read=False)


def record(build: Callable[..., Any], /, **fields: Kind) -> Kind:
    """An object with these fields. They are written from a signal's attributes, and read by
    giving them to `build` as keywords."""
    names = tuple(fields)
    get_all = attrgetter(*(kind.attribute or name for name, kind in fields.items()), "__class__")
    special = [(name, kind.write) for name, kind in fields.items() if kind.write or kind.is_optional]

    def write(signal: Any) -> Json:
        # One more attribute than there are names makes it a tuple, even for a single field.
        stored = dict(zip(names, get_all(signal), strict=False))
        for name, convert in special:
            if (value := stored[name]) is None:
                del stored[name]
            elif convert:
                stored[name] = convert(value)
        return stored

    readers = {
        kind.attribute or name: core_schema.typed_dict_field(
            core_schema.with_default_schema(kind.reader, default=None)
            if kind.is_optional
            else kind.reader,
            validation_alias=name,
        )
        for name, kind in fields.items()
        if kind.is_read
    }
    return Kind(
        described={"type": "object", "properties": {k: v.described for k, v in fields.items()}},
        reader=core_schema.no_info_after_validator_function(
            lambda values: build(**values), core_schema.typed_dict_schema(readers)
        ),
        write=write,
    )


class Codec:
    """A channel's messages, between a signal and its JSON."""

    def __init__(self, name: str, kind: Kind) -> None:
        assert kind.write is not None
        self.name, self.described, self._write = name, kind.described, kind.write
        self._reader = SchemaValidator(kind.reader)

    def encode(self, signal: Any) -> bytes:
        # JSON has no NaN, and a replay needs it back. Users' controllers may give NumPy's types.
        return to_json(
            self._write(signal), inf_nan_mode="strings", fallback=lambda value: value.tolist()
        )

    def decode(self, stored: Json) -> Any:
        """Raises `ValueError` if the message does not fit the schema."""
        return self._reader.validate_python(stored)
