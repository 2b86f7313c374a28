"""People on the ground under a fixed, calibrated camera, frame after frame."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

import numpy as np

from cranelab.core.camera import ZoneCamera
from cranelab.core.probability import to_probability
from cranelab.core.signals import Box, Person
from cranelab.core.units import Floats, Pixels
from cranelab.perception.frames import clipped
from cranelab.perception.people.bands import REACH_M, band_of, bands_of, in_sight, view_of
from cranelab.perception.people.detector import PersonDetector
from cranelab.perception.people.motion import Background
from cranelab.perception.people.pyramid import Found, Level
from cranelab.perception.people.upright import UprightView

MIN_PROBABILITY = to_probability(-2.0)  # 0.12: enough to follow someone who is already known
STILL_LOG_ODDS = -1.2  # small, so that someone who has never moved is still found
_FEET_SIGMA = 0.03  # of the feet's row, in heights of the body
_STANCE_SIGMA_M = 0.12  # feet stride before and behind the body
_RANGE_SLACK = 1.1  # the feet may lie this much nearer or further than their band's places


@runtime_checkable
class WindowSearch(Protocol):
    """A sliding-window detector, which saves time by scanning only the windows that it is given."""

    def search(self, image: Pixels, wanted: Sequence[Level]) -> list[Found]: ...


class GroundScan:
    """Finds and places the people who stand at one of `places_m` (n × 3).

    With `motion`, it must be given the frames of one camera in order.
    """

    def __init__(
        self, detector: PersonDetector, camera: ZoneCamera, places_m: Floats, *, motion: bool = True
    ) -> None:
        self._background = Background() if motion else None
        self._detector, self._lens = detector, camera.lens
        places_m = in_sight(camera, np.asarray(places_m, float).reshape(-1, 3))
        self._view = view_of(camera, places_m) if len(places_m) else None
        self._bands = bands_of(self._view, places_m) if self._view else []

    @property
    def windows(self) -> int:
        """In each frame."""
        return sum(int(band.level.wanted.sum()) for band in self._bands)

    def people(self, image: Pixels, min_probability: float = MIN_PROBABILITY) -> list[Person]:
        """Best first."""
        if image.shape[:2] != (self._lens.height_px, self._lens.width_px):
            raise ValueError(
                f"a {image.shape[1]}×{image.shape[0]} px frame, from a camera calibrated at"
                f" {self._lens.width_px}×{self._lens.height_px} px"
            )
        if self._view is None:
            return []
        people = [
            self._person(self._view, found, image)
            for found in self._search(self._view.redraw(image))
            if self._detector.probability(found.score) >= min_probability
        ]
        people = [one for one in people if one.box_px[2] > 0 and one.box_px[3] > 0]
        if self._background:
            stillness = self._background.stillness(image, [Box(*one.box_px) for one in people])
            people = [
                replace(one, probability=to_probability(one.log_odds + STILL_LOG_ODDS * still))
                for one, still in zip(people, stillness, strict=True)
            ]
        kept = (one for one in people if one.probability >= min_probability)
        return sorted(kept, key=lambda one: -one.probability)

    def _search(self, upright: Pixels) -> list[Found]:
        if isinstance(self._detector, WindowSearch):
            return self._detector.search(upright, [band.level for band in self._bands])
        return [
            Found(one.box, one.score, band)
            for one in self._detector.detect(upright, None)
            if (band := band_of(one.box, self._bands)) is not None
        ]

    def _person(self, view: UprightView, found: Found, image: Pixels) -> Person:
        band, box, camera_m = self._bands[found.level], found.box, view.camera.position_m
        [ray] = view.rays(np.array([(box.x_px + box.width_px / 2, box.y_px + box.height_px)]))
        drop_m = camera_m[2] - band.floor_m
        range_m = drop_m / -ray[2] + REACH_M if drop_m * ray[2] < 0 else math.inf
        # Near the horizon the feet's row says little, and the body's size bounds the range.
        nearest_m, furthest_m = band.ranges_m[0] / _RANGE_SLACK, band.ranges_m[1] * _RANGE_SLACK
        range_m = min(max(range_m, nearest_m), furthest_m)
        row_sigma = _FEET_SIGMA * box.height_px / view.focal_px
        sigma_m = min(row_sigma * range_m**2 / max(abs(drop_m), 1e-3), (furthest_m - nearest_m) / 3)
        x_m, y_m = (camera_m[:2] + range_m * ray[:2]).tolist()
        return Person(
            position_m=(x_m, y_m, band.floor_m),
            sigma_m=math.hypot(sigma_m, _STANCE_SIGMA_M),
            box_px=clipped(view.to_frame(box), image),
            probability=self._detector.probability(found.score),
            score=found.score,
        )
