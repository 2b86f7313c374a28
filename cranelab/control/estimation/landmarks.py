"""A map of landmarks, which locates a hole that the load hides from the holes around it.

A carried container covers the one below it, but not that one's neighbours. Each camera keeps a
map of the holes that it has seen together, and any one of them in view then places all the rest.
"""

import cmath
import math
import statistics
from dataclasses import dataclass, replace

from cranelab.control.params import LandmarkParams
from cranelab.core.signals import Health, Hole, Observation
from cranelab.core.units import Vec2


@dataclass(slots=True)
class _Landmark:
    at_m: complex
    weight: float
    seen_s: float
    sightings: int = 1


class Landmarks:
    """One camera's map, on the crane's axes, with its origin where the spreader first was."""

    def __init__(self, twistlock_m: Vec2, params: LandmarkParams) -> None:
        self._params = params
        self._twistlock_m = complex(*twistlock_m)
        self._landmarks: list[_Landmark] = []
        self._at_m = self._velocity_mps = 0j  # the spreader's
        self._placed_s = -math.inf

    def complete(self, view: Observation, heading_rad: float, underside_m: complex) -> Observation:
        """The view with every hole of the map, seen or not, measured from the load's underside."""
        since_s = view.captured_s - self._placed_s
        if view.health is not Health.OK or not view.holes or since_s <= 0:
            return replace(view, holes=())
        if since_s > self._params.drop_after_s:
            self._landmarks, self._velocity_mps, since_s = [], 0j, 0.0
        heading = cmath.rect(1, heading_rad)
        seen = [(heading * complex(*hole.position_m), hole) for hole in view.holes]
        placing = self._place(seen, self._at_m + self._velocity_mps * since_s)
        if placing is None and self._landmarks:
            return replace(view, holes=())
        at_m, variance_m2, nearest = placing or (self._at_m, 0.0, view.holes[0])
        if since_s:
            self._velocity_mps += self._params.velocity_gain_share * (
                (at_m - self._at_m) / since_s - self._velocity_mps
            )
        self._at_m, self._placed_s = at_m, view.captured_s
        self._learn(seen)
        variance_m2 += self._params.map_sigma_m**2
        places_m = (
            (landmark.at_m - at_m) / heading - underside_m
            for landmark in self._landmarks
            if landmark.sightings >= self._params.min_sightings
        )
        like = replace(nearest, covariance_m2=((variance_m2, 0.0), (0.0, variance_m2)))
        return replace(
            view, holes=tuple(replace(like, position_m=(z.real, z.imag)) for z in places_m)
        )

    def _place(
        self, seen: list[tuple[complex, Hole]], predicted_m: complex
    ) -> tuple[complex, float, Hole] | None:
        """The spreader's place in the map, its variance, and the hole that counted most."""
        votes = [
            (landmark.at_m - from_spreader_m, 1 / self._variance_m2(hole), hole, landmark.sightings)
            for from_spreader_m, hole in seen
            if (landmark := self._landmark_near(predicted_m + from_spreader_m))
        ]
        votes = [vote for vote in votes if vote[3] >= self._params.min_sightings] or votes
        if not votes:
            return None
        # The one that agrees best with the others; of two, the one that agrees with the motion.
        places_m = [vote[0] for vote in votes] + [predicted_m]
        best_m = min(places_m[:-1], key=lambda z: statistics.fmean(abs(z - it) for it in places_m))
        votes = [vote for vote in votes if abs(vote[0] - best_m) < self._params.outlier_m]
        total = sum(vote[1] for vote in votes)
        at_m = sum(vote[0] * vote[1] for vote in votes) / total
        return at_m, 1 / total, max(votes, key=lambda vote: vote[1])[2]

    def _learn(self, seen: list[tuple[complex, Hole]]) -> None:
        now_s = self._placed_s
        for from_spreader_m, hole in seen:
            at_m, weight = self._at_m + from_spreader_m, 1 / self._variance_m2(hole)
            if (landmark := self._landmark_near(at_m)) is None:
                if len(self._landmarks) < self._params.max_landmarks:
                    self._landmarks.append(_Landmark(at_m, weight, now_s))
            elif abs(at_m - landmark.at_m) < self._params.outlier_m:
                landmark.weight += weight
                landmark.at_m += (at_m - landmark.at_m) * weight / landmark.weight
                landmark.seen_s, landmark.sightings = now_s, landmark.sightings + 1
        self._landmarks = [
            landmark
            for landmark in self._landmarks
            if landmark.sightings >= self._params.min_sightings
            or now_s - landmark.seen_s < self._params.drop_after_s
        ]

    def _landmark_near(self, at_m: complex) -> _Landmark | None:
        landmark = min(
            self._landmarks, key=lambda landmark: abs(landmark.at_m - at_m), default=None
        )
        return landmark if landmark and abs(landmark.at_m - at_m) < self._params.match_m else None

    def _variance_m2(self, hole: Hole) -> float:
        away_m = abs(complex(*hole.position_m) - self._twistlock_m)
        return hole.covariance_m2[0][0] + (self._params.sigma_m_per_m * away_m) ** 2 + 1e-9
