"""Tracks people over the ground from every zone camera. One who vanishes in a zone is kept."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from cranelab.control.params import PeopleParams
from cranelab.core.signals import Observation, Person
from cranelab.core.units import Floats, Vec2

MAX_TRACKS = 200
_GATED_OUT = 1e6


@dataclass(slots=True, eq=False)
class PersonTrack:
    params: PeopleParams
    at_m: Floats
    seen_s: float
    born_m: Vec2
    born_s: float
    confirmed_m: (
        Vec2  # where it last gave evidence: the weakest sightings cannot lead it out of a zone
    )
    evidence: float
    blind_until_s: float = -math.inf  # until when the cameras' blindness explained its absence
    velocity_mps: Floats = field(default_factory=lambda: np.zeros(2))
    # Those that may be the same person: one began beside the other, and they have not parted since.
    duplicates: set["PersonTrack"] = field(default_factory=set)

    @property
    def believed(self) -> bool:
        return self.evidence >= self.params.believed_evidence

    def missing_s(self, now_s: float) -> float:
        return now_s - max(self.seen_s, self.blind_until_s)

    def place_m(self, now_s: float, coast_s: float) -> Vec2:
        """One that is lost stays about where it was last seen."""
        x_m, y_m = (self.at_m + self.velocity_mps * min(now_s - self.seen_s, coast_s)).tolist()
        return x_m, y_m


class PersonTracker:
    def __init__(self, reaction_s: float, params: PeopleParams) -> None:
        """`reaction_s` is how long a first sighting waits for a second."""
        self._reaction_s, self._params = reaction_s, params
        self._tracks: list[PersonTrack] = []

    @property
    def believed(self) -> list[PersonTrack]:
        return [track for track in self._tracks if track.believed]

    def note_blindness(self, now_s: float) -> None:
        """A camera is blind. Whoever was in sight until then has not gone missing."""
        for track in self.believed:
            if track.missing_s(now_s) <= 2 * self._reaction_s:
                track.blind_until_s = min(now_s, track.seen_s + self._params.max_blind_s)

    def forget_unseen_since(self, time_s: float) -> None:
        self._tracks = [track for track in self._tracks if track.seen_s >= time_s]

    def update(self, view: Observation, depth_m: Callable[[Vec2], float]) -> None:
        """`depth_m` is how far inside the zones a place is, and negative outside them."""
        now_s = view.captured_s

        def is_kept(track: PersonTrack) -> bool:
            places_m = (track.confirmed_m, track.place_m(now_s, self._reaction_s))
            if track.evidence >= self._params.proven_evidence and max(map(depth_m, places_m)) >= 0:
                return True
            return track.missing_s(now_s) <= (
                self._params.brief_s if track.believed else self._reaction_s
            )

        self._tracks = list(filter(is_kept, self._tracks))
        sightings = [one for one in view.people if math.isfinite(sum(one.position_m) + one.sigma_m)]
        seen: list[PersonTrack] = []
        # Those already believed choose first, so that a stray first sighting cannot rob them.
        for believed in (True, False):
            tracks = [
                track
                for track in self._tracks
                if track.believed == believed
                and now_s - track.seen_s <= self._params.follow_s
                and track not in seen
            ]
            pairs = _associate(tracks, sightings, now_s, self._params)
            for track, sighting in pairs:
                was_proven = track.evidence >= self._params.proven_evidence
                _correct(track, sighting, now_s, self._params)
                seen.append(track)
                sightings.remove(sighting)
                if track.evidence >= self._params.proven_evidence and not was_proven:
                    self._reidentify(track, depth_m(track.born_m) >= 0)
        for first, second in itertools.permutations(seen, 2):
            if math.dist(first.at_m, second.at_m) > self._params.gate_m / 2:
                first.duplicates.discard(second)
        for track, duplicate in [(one, other) for one in seen for other in one.duplicates]:
            # Each may be seen by one camera only, but one person is not in two places.
            is_live = now_s - duplicate.seen_s <= self._reaction_s / 2
            if is_live and math.dist(track.at_m, duplicate.at_m) > self._params.apart_m:
                track.duplicates.discard(duplicate)
                duplicate.duplicates.discard(track)
        for sighting in sightings[: MAX_TRACKS - len(self._tracks)]:
            if _evidence(sighting, self._params):
                seen.append(self._begin(sighting, now_s, seen))
        self._tracks = [track for track in self._tracks if not self._is_superseded(track, now_s)]
        alive = set(self._tracks)
        for track in self._tracks:
            track.duplicates &= alive

    def _begin(self, sighting: Person, now_s: float, seen: Sequence[PersonTrack]) -> PersonTrack:
        at_m = sighting.position_m[:2]
        new = PersonTrack(
            self._params,
            np.array(at_m),
            now_s,
            at_m,
            now_s,
            at_m,
            _evidence(sighting, self._params),
        )
        for track in self._tracks:
            gone_s = now_s - track.seen_s
            near = math.dist(
                track.at_m, at_m
            ) <= self._params.return_m + self._params.max_speed_mps * max(gone_s, 0)
            # A detector may also put two boxes on one person.
            doubled = math.dist(track.at_m, at_m) <= self._params.gate_m / 2
            if near and gone_s <= self._reaction_s and (doubled or track not in seen):
                new.duplicates.add(track)
                track.duplicates.add(new)
        self._tracks.append(new)
        return new

    def _is_superseded(self, track: PersonTrack, now_s: float) -> bool:
        """Whether it is lost only because its duplicate has been getting the sightings."""
        successors = [
            duplicate
            for duplicate in track.duplicates
            if duplicate.evidence >= min(track.evidence, self._params.proven_evidence)
            and duplicate.seen_s > track.seen_s
        ]
        if now_s - track.seen_s <= self._reaction_s or not successors:
            return False
        successor = max(successors, key=lambda duplicate: duplicate.seen_s)
        for duplicate in track.duplicates - {successor}:
            duplicate.duplicates.add(successor)
            successor.duplicates.add(duplicate)
        return True

    def _reidentify(self, new: PersonTrack, began_inside: bool) -> None:
        """A new track is a lost person if it begins where, or soon after, they went missing."""
        if any(
            duplicate.evidence >= self._params.proven_evidence and duplicate.born_s < new.born_s
            for duplicate in new.duplicates
        ):
            return  # it is more likely that one's double

        def could_be(lost: PersonTrack) -> bool:
            away_m, gone_s = math.dist(lost.at_m, new.born_m), new.born_s - lost.seen_s
            if gone_s <= self._reaction_s or lost.missing_s(new.born_s) > self._params.brief_s:
                return gone_s > self._reaction_s and away_m <= self._params.return_m
            # Every newcomer's track begins outside, so there it must also lie on their way.
            on_course = (
                math.dist(lost.place_m(new.born_s, gone_s), new.born_m) <= self._params.return_m
            )
            reach_m = self._params.return_m + began_inside * self._params.walk_mps * gone_s
            return away_m <= self._params.max_reidentify_m and (on_course or away_m <= reach_m)

        if lost := list(filter(could_be, self.believed)):
            self._tracks.remove(min(lost, key=lambda track: math.dist(track.at_m, new.born_m)))


def _evidence(sighting: Person, params: PeopleParams) -> float:
    return min(max(sighting.log_odds - params.prior_log_odds, 0.0), params.max_evidence)


def _associate(
    tracks: Sequence[PersonTrack], sightings: Sequence[Person], now_s: float, params: PeopleParams
) -> list[tuple[PersonTrack, Person]]:
    costs = np.full((len(tracks), len(sightings)), _GATED_OUT)
    for (row, track), (column, one) in itertools.product(enumerate(tracks), enumerate(sightings)):
        away_m = math.dist(track.place_m(now_s, params.follow_s), one.position_m[:2])
        gate_m = (
            params.gate_m
            + params.gate_sigmas * one.sigma_m
            + params.max_speed_mps / 2 * abs(now_s - track.seen_s)
        )
        if away_m <= gate_m and (track.believed or _evidence(one, params)):
            costs[row, column] = away_m - params.m_per_log_odds * one.log_odds
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return [
        (tracks[row], sightings[column]) for row, column in pairs if costs[row, column] < _GATED_OUT
    ]


def _correct(track: PersonTrack, sighting: Person, now_s: float, params: PeopleParams) -> None:
    """An alpha-beta filter. Frames of two cameras may arrive out of order."""
    elapsed_s = max(now_s - track.seen_s, 0.0)
    expected_m = track.at_m + track.velocity_mps * elapsed_s
    innovation_m = sighting.position_m[:2] - expected_m
    track.at_m, track.seen_s = (
        expected_m + params.position_gain * innovation_m,
        track.seen_s + elapsed_s,
    )
    velocity_mps = track.velocity_mps + params.speed_gain_per_s * innovation_m
    track.velocity_mps = velocity_mps / max(math.hypot(*velocity_mps) / params.max_speed_mps, 1)
    if evidence := _evidence(sighting, params):
        track.evidence += evidence
        track.confirmed_m = track.place_m(now_s, 0.0)
