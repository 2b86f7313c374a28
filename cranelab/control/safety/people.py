"""Tracks people over the ground from every zone camera. One who vanishes in a zone is kept."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from cranelab.core.signals import Observation, Person
from cranelab.core.units import Floats, Vec2

MAX_TRACKS = 200
_MAX_SPEED_MPS = 3.0  # a jog
_GATE_M, _GATE_SIGMAS = 0.9, 2.5
_FOLLOW_S = 1.5  # unseen for longer, a track is no longer carried on by weak sightings
_BRIEF_S = 3.0  # someone who reappears within this need not do so in the same place
_MAX_BLIND_S = 10.0
_WALK_MPS, _MAX_REIDENTIFY_M = 2.0, 8.0
_RETURN_M, _APART_M = 2.0, 3.0
# A sighting's evidence is its log-odds over this prior (0.27), up to a limit, since one camera's
# frames are far from independent. So two at even odds make a person, and so does a weak one, such
# as someone crouching, that stays.
_PRIOR_LOG_ODDS, _MAX_EVIDENCE = -1.0, 1.0
_BELIEVED, _PROVEN = 2.0, 4.0  # under the second, a track may be a passing false hit
_M_PER_LOG_ODDS = 0.25  # in data association, a likelier sighting counts as this much nearer
_POSITION_GAIN, _SPEED_GAIN_PER_S = 0.6, 0.7
_GATED_OUT = 1e6


@dataclass(slots=True, eq=False)
class PersonTrack:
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
        return self.evidence >= _BELIEVED

    def missing_s(self, now_s: float) -> float:
        return now_s - max(self.seen_s, self.blind_until_s)

    def place_m(self, now_s: float, coast_s: float) -> Vec2:
        """One that is lost stays about where it was last seen."""
        x_m, y_m = (self.at_m + self.velocity_mps * min(now_s - self.seen_s, coast_s)).tolist()
        return x_m, y_m


class PersonTracker:
    def __init__(self, reaction_s: float) -> None:
        """`reaction_s` is how long a first sighting waits for a second."""
        self._reaction_s = reaction_s
        self._tracks: list[PersonTrack] = []

    @property
    def believed(self) -> list[PersonTrack]:
        return [track for track in self._tracks if track.believed]

    def note_blindness(self, now_s: float) -> None:
        """A camera is blind. Whoever was in sight until then has not gone missing."""
        for track in self.believed:
            if track.missing_s(now_s) <= 2 * self._reaction_s:
                track.blind_until_s = min(now_s, track.seen_s + _MAX_BLIND_S)

    def forget_unseen_since(self, time_s: float) -> None:
        self._tracks = [track for track in self._tracks if track.seen_s >= time_s]

    def update(self, view: Observation, depth_m: Callable[[Vec2], float]) -> None:
        """`depth_m` is how far inside the zones a place is, and negative outside them."""
        now_s = view.captured_s

        def is_kept(track: PersonTrack) -> bool:
            places_m = (track.confirmed_m, track.place_m(now_s, self._reaction_s))
            if track.evidence >= _PROVEN and max(map(depth_m, places_m)) >= 0:
                return True
            return track.missing_s(now_s) <= (_BRIEF_S if track.believed else self._reaction_s)

        self._tracks = list(filter(is_kept, self._tracks))
        sightings = [one for one in view.people if math.isfinite(sum(one.position_m) + one.sigma_m)]
        seen: list[PersonTrack] = []
        # Those already believed choose first, so that a stray first sighting cannot rob them.
        for believed in (True, False):
            tracks = [
                track
                for track in self._tracks
                if track.believed == believed
                and now_s - track.seen_s <= _FOLLOW_S
                and track not in seen
            ]
            pairs = _associate(tracks, sightings, now_s)
            for track, sighting in pairs:
                was_proven = track.evidence >= _PROVEN
                _correct(track, sighting, now_s)
                seen.append(track)
                sightings.remove(sighting)
                if track.evidence >= _PROVEN and not was_proven:
                    self._reidentify(track, depth_m(track.born_m) >= 0)
        for first, second in itertools.permutations(seen, 2):
            if math.dist(first.at_m, second.at_m) > _GATE_M / 2:
                first.duplicates.discard(second)
        for track, duplicate in [(one, other) for one in seen for other in one.duplicates]:
            # Each may be seen by one camera only, but one person is not in two places.
            is_live = now_s - duplicate.seen_s <= self._reaction_s / 2
            if is_live and math.dist(track.at_m, duplicate.at_m) > _APART_M:
                track.duplicates.discard(duplicate)
                duplicate.duplicates.discard(track)
        for sighting in sightings[: MAX_TRACKS - len(self._tracks)]:
            if _evidence(sighting):
                seen.append(self._begin(sighting, now_s, seen))
        self._tracks = [track for track in self._tracks if not self._is_superseded(track, now_s)]
        alive = set(self._tracks)
        for track in self._tracks:
            track.duplicates &= alive

    def _begin(self, sighting: Person, now_s: float, seen: Sequence[PersonTrack]) -> PersonTrack:
        at_m = sighting.position_m[:2]
        new = PersonTrack(np.array(at_m), now_s, at_m, now_s, at_m, _evidence(sighting))
        for track in self._tracks:
            gone_s = now_s - track.seen_s
            near = math.dist(track.at_m, at_m) <= _RETURN_M + _MAX_SPEED_MPS * max(gone_s, 0)
            # A detector may also put two boxes on one person.
            doubled = math.dist(track.at_m, at_m) <= _GATE_M / 2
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
            if duplicate.evidence >= min(track.evidence, _PROVEN)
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
            duplicate.evidence >= _PROVEN and duplicate.born_s < new.born_s
            for duplicate in new.duplicates
        ):
            return  # it is more likely that one's double

        def could_be(lost: PersonTrack) -> bool:
            away_m, gone_s = math.dist(lost.at_m, new.born_m), new.born_s - lost.seen_s
            if gone_s <= self._reaction_s or lost.missing_s(new.born_s) > _BRIEF_S:
                return gone_s > self._reaction_s and away_m <= _RETURN_M
            # Every newcomer's track begins outside, so there it must also lie on their way.
            on_course = math.dist(lost.place_m(new.born_s, gone_s), new.born_m) <= _RETURN_M
            reach_m = _RETURN_M + began_inside * _WALK_MPS * gone_s
            return away_m <= _MAX_REIDENTIFY_M and (on_course or away_m <= reach_m)

        if lost := list(filter(could_be, self.believed)):
            self._tracks.remove(min(lost, key=lambda track: math.dist(track.at_m, new.born_m)))


def _evidence(sighting: Person) -> float:
    return min(max(sighting.log_odds - _PRIOR_LOG_ODDS, 0.0), _MAX_EVIDENCE)


def _associate(
    tracks: Sequence[PersonTrack], sightings: Sequence[Person], now_s: float
) -> list[tuple[PersonTrack, Person]]:
    costs = np.full((len(tracks), len(sightings)), _GATED_OUT)
    for (row, track), (column, one) in itertools.product(enumerate(tracks), enumerate(sightings)):
        away_m = math.dist(track.place_m(now_s, _FOLLOW_S), one.position_m[:2])
        gate_m = (
            _GATE_M + _GATE_SIGMAS * one.sigma_m + _MAX_SPEED_MPS / 2 * abs(now_s - track.seen_s)
        )
        if away_m <= gate_m and (track.believed or _evidence(one)):
            costs[row, column] = away_m - _M_PER_LOG_ODDS * one.log_odds
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return [
        (tracks[row], sightings[column]) for row, column in pairs if costs[row, column] < _GATED_OUT
    ]


def _correct(track: PersonTrack, sighting: Person, now_s: float) -> None:
    """An alpha-beta filter. Frames of two cameras may arrive out of order."""
    elapsed_s = max(now_s - track.seen_s, 0.0)
    expected_m = track.at_m + track.velocity_mps * elapsed_s
    innovation_m = sighting.position_m[:2] - expected_m
    track.at_m, track.seen_s = expected_m + _POSITION_GAIN * innovation_m, track.seen_s + elapsed_s
    velocity_mps = track.velocity_mps + _SPEED_GAIN_PER_S * innovation_m
    track.velocity_mps = velocity_mps / max(math.hypot(*velocity_mps) / _MAX_SPEED_MPS, 1)
    if evidence := _evidence(sighting):
        track.evidence += evidence
        track.confirmed_m = track.place_m(now_s, 0.0)
