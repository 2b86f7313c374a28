"""Scores the guard from where the workers truly were."""

import math
from collections import Counter

from cranelab.core.axes import Axes
from cranelab.core.job import Landing
from cranelab.core.pose import Pose
from cranelab.core.signals import GuardState, Tick
from cranelab.core.units import Vec2
from cranelab.core.zones import POSITION_ERROR_M, GuardSpec, from_load_m
from cranelab.sim.truth import Truth

MOVING_MPS = 0.005
_COUNTED = ("guard_stops", "blind_stops", "false_stops", "missed_intrusions")
COUNTED_STOPS = (GuardState.DANGER, GuardState.BLIND)
_NOBODY_WITHIN_M = 2.0  # of a danger zone: a stop is then a false one


class GuardScorer:
    """It scores a run whose guard is off too, against the zones that it would have had."""

    def __init__(self, spec: GuardSpec, axes: Axes, job: Landing) -> None:
        self._spec, self._half_m = spec, job.container.half_extent_m
        self._danger_m = spec.danger_m(axes)
        # The widest zone is as far as a person walks until the crane is at rest from full speed.
        self._to_rest_s = (spec.warning_m(axes) - spec.allowance_m) / spec.approach_mps
        self._state = GuardState.STARTING
        self._counts: Counter[str] = Counter()
        self._closest_m, self._reaction_s = math.inf, -math.inf
        self._unanswered_s: dict[int, float] = {}  # since when, for each worker
        self._inside_s: dict[int, float] = {}  # the same
        self._missed: set[int] = set()
        self.intruded = False

    def observe(self, tick: Tick, truth: Truth) -> None:
        guard = tick.status.guard
        state = guard.state if guard else GuardState.CLEAR
        places_m = [worker.pose.position_m[:2] for worker in truth.workers]
        if truth.drives_mps > MOVING_MPS:
            gaps_m = (self._from_m(truth.spreader, at_m) for at_m in places_m)
            self._closest_m = min([self._closest_m, *gaps_m])
        self._count_stop(state, truth, places_m, guard.danger_m if guard else self._danger_m)
        self.intruded = False
        for worker, at_m in enumerate(places_m):
            # The zones allow for this much error in a person's place, so it is no intrusion yet.
            if self._outside_m(truth, at_m, self._danger_m) > -POSITION_ERROR_M:
                self._unanswered_s.pop(worker, None)
                self._inside_s.pop(worker, None)
                self._missed.discard(worker)
                continue
            self.intruded = True
            waited_s = tick.now_s - self._unanswered_s.setdefault(worker, tick.now_s)
            self._reaction_s = max(self._reaction_s, round(waited_s, 6))
            inside_s = tick.now_s - self._inside_s.setdefault(worker, tick.now_s)
            if state.stops:
                del self._unanswered_s[worker]
            unanswered = not state.stops and waited_s > self._spec.reaction_s
            unheeded = inside_s > self._to_rest_s and truth.drives_mps > MOVING_MPS
            if (unanswered or unheeded) and worker not in self._missed:
                self._missed.add(worker)
                self._counts["missed_intrusions"] += 1

    def metrics(self) -> dict[str, float]:
        counts = {name: self._counts[name] for name in _COUNTED}
        return counts | {"reaction_s": self._reaction_s, "closest_moving_m": self._closest_m}

    def _count_stop(
        self, state: GuardState, truth: Truth, places_m: list[Vec2], reach_m: float
    ) -> None:
        before, self._state = self._state, state
        if state in COUNTED_STOPS and before not in COUNTED_STOPS:
            self._counts["guard_stops"] += 1
            self._counts["blind_stops"] += state is GuardState.BLIND
        if state is GuardState.DANGER and before is not state:
            self._counts["false_stops"] += all(
                self._outside_m(truth, at_m, reach_m) > _NOBODY_WITHIN_M for at_m in places_m
            )

    def _outside_m(self, truth: Truth, at_m: Vec2, reach_m: float) -> float:
        """Of every danger zone. The load's hangs from the trolley."""
        fixed_m = (zone.distance_m(at_m) for zone in self._spec.zones if zone.kind == "danger")
        return min([self._from_m(truth.trolley, at_m) - reach_m, *fixed_m])

    def _from_m(self, load: Pose, at_m: Vec2) -> float:
        return from_load_m(self._half_m, (*load.position_m[:2], load.heading_rad), at_m)
