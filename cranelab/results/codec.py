"""The parts that a stored schema is built from. Each describes, writes and reads its values."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from pydantic_core import CoreConfig, CoreSchema, SchemaSerializer, SchemaValidator, core_schema

Json = dict[str, Any]

_CONFIG = CoreConfig(ser_json_inf_nan="strings")  # JSON has no NaN, and a replay needs it back


@dataclass(frozen=True, kw_only=True)
class Kind:
    """How one value is stored."""

    # Foxglove refuses a channel whose JSON Schema has `$ref`, `anyOf` or `prefixItems`.
    described: Json
    writer: CoreSchema  # makes the stored value from the signal's
    reader: CoreSchema | None  # checks the stored value, and makes the signal's
    is_optional: bool = False  # then `None` is left out
    attribute: str | None = None  # the signal's name for the field, where that differs


def _scalar(name: str, schema: CoreSchema) -> Kind:
    return Kind(described={"type": name}, writer=schema, reader=schema)


NUMBER = _scalar("number", core_schema.float_schema())
INTEGER = _scalar("integer", core_schema.int_schema())
FLAG = _scalar("boolean", core_schema.bool_schema())
TEXT = _scalar("string", core_schema.str_schema())


def word(words: str, read: Callable[[str], Any] = str) -> Kind:
    """One of the `words`, which are separated by spaces."""
    return Kind(
        described={"type": "string", "enum": words.split()},
        writer=TEXT.writer,
        reader=core_schema.no_info_after_validator_function(
            read, core_schema.literal_schema(words.split())
        ),
    )


def array(item: Kind, length: int | None = None) -> Kind:
    assert item.reader is not None
    return Kind(
        described={"type": "array", "items": item.described},
        writer=core_schema.tuple_schema([item.writer], variadic_item_index=0),
        reader=core_schema.tuple_schema(
            [item.reader], variadic_item_index=0, min_length=length, max_length=length
        ),
    )


def by_name(item: Kind) -> Kind:
    return Kind(
        described={"type": "object", "properties": {}, "additionalProperties": item.described},
        writer=core_schema.dict_schema(TEXT.writer, item.writer),
        reader=core_schema.dict_schema(TEXT.reader, item.reader),
    )


def converted(kind: Kind, write: Callable[[Any], Any], read: Callable[[Any], Any]) -> Kind:
    """A value that is stored in another shape than the signal's. `write` gives that shape."""
    assert kind.reader is not None
    writer = core_schema.plain_serializer_function_ser_schema(write, return_schema=kind.writer)
    return replace(
        kind,
        writer=core_schema.any_schema(serialization=writer),
        reader=core_schema.no_info_after_validator_function(read, kind.reader),
    )


def optional(kind: Kind) -> Kind:
    return replace(kind, is_optional=True)


def held_in(attribute: str, kind: Kind) -> Kind:
    """A field that the signal knows by another name."""
    return replace(kind, attribute=attribute)


def derived(kind: Kind) -> Kind:
    """A property that the signal works out from its fields. It is written, and not read."""
    return replace(kind, reader=None)


def record(signal: type, /, **fields: Kind) -> Kind:
    """An object with these fields, which a dataclass of the type `signal` holds."""
    held = [(kind.attribute or name, name, kind) for name, kind in fields.items()]
    written = core_schema.dataclass_args_schema(
        signal.__name__,
        [
            core_schema.dataclass_field(attribute, kind.writer, serialization_alias=name)
            for attribute, name, kind in held
            if kind.reader
        ],
        computed_fields=[
            core_schema.computed_field(attribute, kind.writer, alias=name)
            for attribute, name, kind in held
            if not kind.reader
        ],
    )
    read = {
        attribute: core_schema.typed_dict_field(
            core_schema.with_default_schema(kind.reader, default=None)
            if kind.is_optional
            else kind.reader,
            validation_alias=name,
        )
        for attribute, name, kind in held
        if kind.reader
    }
    return Kind(
        described={"type": "object", "properties": {k: v.described for k, v in fields.items()}},
        writer=core_schema.dataclass_schema(
            signal, written, list(read), slots=True, config=_CONFIG
        ),
        reader=core_schema.no_info_after_validator_function(
            lambda values: signal(**values), core_schema.typed_dict_schema(read)
        ),
    )


class Codec:
    """A channel's messages, between a signal and its JSON."""

    def __init__(self, name: str, kind: Kind) -> None:
        assert kind.reader is not None
        self.name, self.described = name, kind.described
        self._writer = SchemaSerializer(kind.writer, _CONFIG)
        self._reader = SchemaValidator(kind.reader)

    def encode(self, signal: Any) -> bytes:
        # A user's controller may answer in NumPy's types.
        return self._writer.to_json(
            signal,
            by_alias=True,
            exclude_none=True,
            warnings=False,
            fallback=lambda it: it.tolist(),
        )

    def decode(self, stored: Json) -> Any:
        """Raises `ValueError` if the message does not fit the schema."""
        return self._reader.validate_python(stored)
