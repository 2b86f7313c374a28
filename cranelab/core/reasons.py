"""Why the crane waits, breaks off or stops: a stable code, a severity, figures and a text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self


class Severity(StrEnum):
    WAIT = "wait"  # the move goes on by itself once the cause has gone
    ABORT = "abort"  # a descent is broken off, and tried again
    STOP = "stop"  # the safety filter keeps the crane, or one axis, still
    FAULT = "fault"  # the move ends


_WAIT, _ABORT, _STOP, _FAULT = Severity


class Code(StrEnum):
    """A kind of reason, with its severity and text. Codes are stored, so never rename one."""

    severity: Severity
    template: str

    def __new__(cls, value: str, severity: Severity = _WAIT, template: str = "") -> Self:
        code = str.__new__(cls, value)
        code._value_, code.severity, code.template = value, severity, template
        return code

    # The spreader's cameras.
    BLIND = "blind", _WAIT, "blind: {causes}"
    CAMERA_SILENT = "camera_silent", _WAIT, "{camera} gives no fresh frames"
    CAMERA_UNHEALTHY = "camera_unhealthy", _WAIT, "{camera} {symptom}"

    # A reason from a stored run that has only its text.
    RECORDED = "recorded", _WAIT, "{text}"


@dataclass(frozen=True, slots=True)
class Reason:
    """A code, with the figures that its text names and the reasons that led to it."""

    code: Code
    figures: Mapping[str, float | str] = field(default_factory=dict)
    causes: tuple["Reason", ...] = ()

    @classmethod
    def of(cls, code: Code, *causes: "Reason", **figures: float | str) -> Self:
        return cls(code, figures, causes)

    def __str__(self) -> str:
        return self.code.template.format(causes=", ".join(map(str, self.causes)), **self.figures)


def text(reason: Reason | None) -> str:
    return "" if reason is None else str(reason)


def is_same(one: Reason | None, other: Reason | None) -> bool:
    """Whether two reasons differ at most in their numbers, which change at every tick."""
    if one is None or other is None or one is other:
        return one is other
    names = (key for key, value in one.figures.items() if isinstance(value, str))
    return (
        one.code is other.code
        and all(one.figures[key] == other.figures.get(key) for key in names)
        and len(one.causes) == len(other.causes)
        and all(map(is_same, one.causes, other.causes))
    )
