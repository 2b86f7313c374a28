"""One comparison, with its tolerance."""

from dataclasses import dataclass, field

from cranelab.studies.charts import Line


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    case: str
    unit: str
    expected: float
    simulated: float
    error_pct: float
    tolerance_pct: float

    @property
    def passed(self) -> bool:
        return abs(self.error_pct) <= self.tolerance_pct  # NaN fails


def compared(case: str, unit: str, expected: float, simulated: float, within_pct: float) -> Row:
    return Row(
        case=case,
        unit=unit,
        expected=expected,
        simulated=simulated,
        error_pct=100 * (simulated / expected - 1),
        tolerance_pct=within_pct,
    )


@dataclass(frozen=True, slots=True)
class Group:
    title: str
    method: str
    rows: list[Row]
    charts: dict[str, list[Line]] = field(default_factory=dict)  # of angles in degrees, by title
