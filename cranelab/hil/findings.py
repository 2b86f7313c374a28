"""What was found of one part of a rig, and what that rules out."""

from collections.abc import Iterable
from typing import Literal, NamedTuple


class Finding(NamedTuple):
    part: str
    found: str
    fix: str = ""  # empty if all is well
    bars: Literal["running", "arming"] = "arming"  # what it rules out until it is fixed

    @property
    def stops_any_run(self) -> bool:
        return bool(self.fix) and self.bars == "running"


def refuse(findings: Iterable[Finding], armed: bool, error: type[Exception]) -> None:
    barred = [one for one in findings if one.stops_any_run or (armed and one.fix)]
    if barred:
        lines = (f"  {one.part}: {one.found}; {one.fix}" for one in barred)
        raise error("\n".join(("arming is refused" if armed else "the rig cannot run", *lines)))
