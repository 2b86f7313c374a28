"""When each state of a run held, so that `expect.events` can be judged."""

import math
from bisect import bisect_right
from collections.abc import Iterable


class Moments:
    def __init__(self) -> None:
        self._begins_s: dict[str, list[float]] = {}
        self._ends_s: dict[str, list[float]] = {}
        self._holding: set[str] = set()
        self.untold = {"stop", "slow", "clear", "intrusion"}  # until there is a guard, or a worker

    def note(self, now_s: float, holding: set[str]) -> None:
        """All the states that hold at this tick."""
        for name in holding - self._holding:
            self._begins_s.setdefault(name, []).append(now_s)
            self._ends_s.setdefault(name, []).append(math.inf)
        for name in self._holding - holding:
            self._ends_s[name][-1] = now_s
        self._holding = holding

    def begins_s(self, name: str) -> list[float]:
        return self._begins_s.get(name, [])

    def longest_wait_s(self, name: str, froms_s: Iterable[float]) -> float:
        """From each time until the state holds: 0 if it already does, and infinite if never."""
        begins_s, ends_s = [*self.begins_s(name), math.inf], self._ends_s.get(name, [])
        return max(max(begins_s[bisect_right(ends_s, at_s)] - at_s, 0.0) for at_s in froms_s)
