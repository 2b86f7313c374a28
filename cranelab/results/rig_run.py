"""What a result says of the rig that it ran on."""

import itertools
from collections import Counter

from pydantic import BaseModel

from cranelab.scenarios.mission import Mission

_BIN_S = 1e-4


class Spread(BaseModel):
    count: int
    median_ms: float
    p99_ms: float
    most_ms: float


class CameraUse(BaseModel):
    received: int
    dropped: int  # for a newer one, or to keep to its rate
    reconnects: int
    age: Spread | None  # from the capture until the autopilot had what was found


class RigRun(BaseModel):
    mission: Mission
    estimated: list[str]  # the metrics that are not from truth; none if a twin was scored
    lateness: Spread | None  # of the command cycle
    cameras: dict[str, CameraUse]
    failure: str  # of the rig or the computer


class Histogram:
    """Of times, in bins of 0.1 ms, so that a long run takes no more memory."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def add(self, time_s: float) -> None:
        self._counts[round(time_s / _BIN_S)] += 1

    def spread(self) -> Spread | None:
        if not (bins := sorted(self._counts)):
            return None
        totals = list(itertools.accumulate(self._counts[one] for one in bins))

        def ms(share: float) -> float:
            pairs = zip(bins, totals, strict=True)
            return round(1000 * _BIN_S * next(it for it, n in pairs if n >= share * totals[-1]), 1)

        return Spread(count=totals[-1], median_ms=ms(0.5), p99_ms=ms(0.99), most_ms=ms(1.0))
