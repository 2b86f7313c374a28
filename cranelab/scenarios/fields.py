"""The kinds of value that a scenario holds, and how strictly each is read."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, Strict

T = TypeVar("T")

# Strict, so that `true` or a quoted word never passes for a number.
Number = Annotated[float, Strict(), Field(allow_inf_nan=False)]
Whole = Annotated[int, Strict()]
Pair = tuple[T, T]


def lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Word = Annotated[T, BeforeValidator(lower_case)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)
