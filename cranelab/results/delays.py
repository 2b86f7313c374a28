"""A run's waits, aborts and stops, added up by their cause."""

from dataclasses import dataclass

from cranelab.core.reasons import Code
from cranelab.results.result import Result


@dataclass(slots=True)
class Delay:
    code: Code
    count: int = 0
    total_s: float = 0.0
    last: str = ""  # the reason's text, with its figures


def delays(result: Result) -> list[Delay]:
    """The longest first. They end where a very long run's events are cut off."""
    events = [event for event in result.events if event.kind in ("phase", "truncated")]
    ends_s = [*(event.time_s for event in events[1:]), result.duration_s]
    by_code: dict[str, Delay] = {}
    before = None
    for event, end_s in zip(events, ends_s, strict=False):
        if event.code:
            delay = by_code.setdefault(event.code, Delay(Code(event.code)))
            delay.total_s, delay.last = delay.total_s + end_s - event.time_s, event.detail
            if event.code != before:
                delay.count += 1
        before = event.code
    return sorted(by_code.values(), key=lambda delay: -delay.total_s)
