"""The yard from above: what the zone cameras see, the zones, and who is where. +y is up."""

from collections.abc import Iterable

import cv2
import numpy as np

from cranelab.core.containers import CORNER_SIGNS
from cranelab.core.coverage import CELL_M
from cranelab.core.pose import Pose, transform
from cranelab.core.signals import GuardState, Tick
from cranelab.core.units import Floats, Pixels, Vec2
from cranelab.core.zones import around_load_m
from cranelab.results.report.montage import Rgb
from cranelab.scenarios import Scenario
from cranelab.scenarios.nominal_crane import drive_axes
from cranelab.scenarios.nominal_guard import guard_spec
from cranelab.scenarios.zone_coverage import obstacles_of, watched
from cranelab.sim.realise.yard import true_scene
from cranelab.sim.truth import Truth

# The same as in page.css.
_UNSEEN, _SEEN_BY = (226, 229, 233), ((205, 234, 214), (160, 214, 180))
_STACK, _LOAD, _INK = (150, 160, 172), (240, 190, 40), (27, 39, 51)
_ZONES = {"danger": (205, 45, 40), "warning": (226, 140, 0)}
_WORKER, _TRACKED = (0, 114, 178), (142, 79, 168)
_SHIFT = 4  # bits of a pixel, so that slow things do not move in jumps
_TRAIL_TICKS = 10


class Plan:
    def __init__(self, scenario: Scenario, size_px: tuple[int, int]) -> None:
        spec, self._scene = guard_spec(scenario), true_scene(scenario)
        axes, yard = drive_axes(scenario), self._scene.yard
        self._half_m = yard.size.half_extent_m
        self._danger_m, self._warning_m = spec.danger_m(axes), spec.warning_m(axes)
        grid = watched(scenario, spec, yard)
        shown_m = np.vstack(
            (grid.places_m[[0, -1], [0, -1]], [one.position_m for one in spec.cameras])
        )
        low_m, high_m = shown_m.min(axis=0)[:2] - 1.5, shown_m.max(axis=0)[:2] + 1.5
        self._scale = float(np.min(size_px / (high_m - low_m))) * np.array((1, -1))
        self._origin_px = np.divide(size_px, 2) - self._scale * (low_m + high_m) / 2
        colours = np.array((_UNSEEN, *_SEEN_BY), np.uint8)[grid.seen.sum(axis=0).clip(max=2)]
        first_px = self._origin_px + self._scale * grid.places_m[0, 0, :2]
        placing = np.column_stack((np.diag(self._scale * CELL_M), first_px))
        self._ground: Pixels = np.asarray(
            cv2.warpAffine(colours, placing, size_px, borderValue=_UNSEEN)
        )
        for from_world, boxes_m in obstacles_of(scenario, yard):
            for box_m in boxes_m[boxes_m[:, 0, 2] < 2]:
                self._fill(self._ground, _corners_m(np.linalg.inv(from_world), box_m), _STACK)
        for zone in spec.zones:
            self._line(self._ground, np.array(zone.polygon_m), _ZONES[zone.kind])
        for camera in spec.cameras:
            edges = camera.rays(np.array(camera.lens.centre_px) * ((0, 1), (2, 1)))[:, :2]
            self._fill(self._ground, camera.position_m[:2] + np.vstack((1.8 * edges, (0, 0))), _INK)

    def now(self, tick: Tick, truth: Truth) -> Pixels:
        image, guard = self._ground.copy(), tick.status.guard
        for truck in self._scene.traffic.trucks:
            to_world = np.linalg.inv(self._scene.yard.from_world) @ truck.pose(truth.time_s).matrix
            for box_m in truck.boxes_m:
                self._fill(image, _corners_m(to_world, box_m), (110, 120, 132))
        self._load(image, truth, guard.danger_m if guard else self._danger_m)
        for person in guard.people if guard else ():
            self._dot(image, person.position_m, 0.9, _TRACKED, 1)
        for worker in truth.workers:
            self._dot(image, worker.pose.position_m[:2], 0.45, _WORKER)
        return image

    def whole_run(self, recording: Iterable[tuple[Tick, Truth]]) -> Pixels:
        """Each worker's trail, in the colour of what the guard was doing then."""
        image, by_state = self._ground.copy(), {GuardState.WARNING: _ZONES["warning"]}
        for index, (tick, truth) in enumerate(recording):
            state = tick.status.guard.state if tick.status.guard else GuardState.CLEAR
            colour = _ZONES["danger"] if state.stops else by_state.get(state, _WORKER)
            for worker in truth.workers if index % _TRAIL_TICKS == 0 else ():
                self._dot(image, worker.pose.position_m[:2], 0.2, colour)
        self._load(image, truth, self._danger_m)
        return image

    def _load(self, image: Pixels, truth: Truth, danger_m: float) -> None:
        def around_m(pose: Pose, reach_m: float) -> Floats:
            return around_load_m(self._half_m, (*pose.position_m[:2], pose.heading_rad), reach_m)

        self._fill(image, around_m(truth.spreader, 0), _LOAD)
        self._line(image, around_m(truth.trolley, self._warning_m), _ZONES["warning"])
        self._line(image, around_m(truth.trolley, danger_m), _ZONES["danger"])

    def _pixels(self, points_m: Floats) -> np.ndarray:
        return np.round((self._origin_px + self._scale * points_m) * 2**_SHIFT).astype(np.int32)

    def _fill(self, image: Pixels, polygon_m: Floats, colour: Rgb) -> None:
        cv2.fillPoly(image, [self._pixels(polygon_m)], colour, cv2.LINE_AA, _SHIFT)

    def _line(self, image: Pixels, polygon_m: Floats, colour: Rgb) -> None:
        width_px = 1 + int(self._scale[0] > 10)
        cv2.polylines(image, [self._pixels(polygon_m)], True, colour, width_px, cv2.LINE_AA, _SHIFT)

    def _dot(
        self, image: Pixels, at_m: Vec2, radius_m: float, colour: Rgb, width_px: int = cv2.FILLED
    ) -> None:
        centre, radius = (
            self._pixels(np.array(at_m)).tolist(),
            radius_m * self._scale[0] * 2**_SHIFT,
        )
        cv2.circle(image, centre, round(radius), colour, width_px, cv2.LINE_AA, _SHIFT)


def _corners_m(to_world: Floats, box_m: Floats) -> Floats:
    signs = np.pad(CORNER_SIGNS, ((0, 0), (0, 1)))
    return transform(to_world, box_m.mean(axis=0) + signs * np.ptp(box_m, axis=0) / 2)[:, :2]
