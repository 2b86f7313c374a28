"""The kinds of value that a scenario or a rig file holds, and how strictly each is read."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, Strict, model_validator

T = TypeVar("T")

# Strict, so that `true` or a quoted word never passes for a number.
Number = Annotated[float, Strict(), Field(allow_inf_nan=False)]
Whole = Annotated[int, Strict()]
Switch = Annotated[bool, Strict()]
Pair = tuple[T, T]
Place = Pair[Annotated[Number, Field(ge=-100, le=100)]]


def lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Word = Annotated[T, BeforeValidator(lower_case)]
KeyPath = tuple[str | int, ...]
PhaseName = Word[Literal["search", "align", "descend", "land", "lock", "lift", "travel", "unlock"]]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_sections_mean_defaults(cls, data: Any) -> Any:
        """As when all of a section's keys are commented out. An empty value is still an error."""
        if not isinstance(data, dict):
            return data
        sections = [
            name
            for name, field in cls.model_fields.items()
            if isinstance(field.default, Section) or field.default in ((), {})
        ]
        return {
            key: value for key, value in data.items() if value is not None or key not in sections
        }


def dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))


def require_keys(
    section: Section, what: str, needed: Collection[str], allowed: Collection[str]
) -> None:
    """For a section whose keys depend on its kind. Raises `ValueError`."""
    names = {name: field.alias or name for name, field in type(section).model_fields.items()}
    if missing := [names[name] for name in needed if getattr(section, name) is None]:
        raise ValueError(f"{what} needs {', '.join(missing)}")
    given = (name for name, value in section if value is not None)
    if strays := [names[name] for name in given if name not in needed and name not in allowed]:
        raise ValueError(f"{what} takes no {', '.join(strays)}")


def merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    nested = (
        key for key in under if isinstance(under[key], dict) and isinstance(over.get(key), dict)
    )
    return under | over | {key: merged(under[key], over[key]) for key in nested}
