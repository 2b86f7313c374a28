"""Track management: acquire, confirm and drop the target, and say how fresh the sight of it is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cranelab.control.estimation.data_association import associate, has_neighbour
from cranelab.control.estimation.extrinsics import ExtrinsicsMonitor
from cranelab.control.estimation.gusts import Gusts
from cranelab.control.estimation.kalman import Forecast, KalmanFilter
from cranelab.control.estimation.landmarks import Landmarks
from cranelab.control.estimation.rocking import Rocking
from cranelab.control.estimation.wind import WindMonitor
from cranelab.control.params import DEFAULT_PARAMS, AutopilotParams
from cranelab.core.crane import STACK_TOLERANCE_M, CraneSpec
from cranelab.core.job import Landing
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Health, Hole, Observation, Telemetry
from cranelab.core.units import Vec2


@dataclass(frozen=True, slots=True, kw_only=True)
class Sight:
    """Of the target, by whichever camera has the worse one. It takes both to know the skew."""

    silent_s: float = math.inf  # since its hole was last reported; infinite without a track
    unseen_s: float = math.inf  # the same, from when that frame was taken
    missed: bool = False  # its hole was not in the newest frame
    is_fresh: bool = False  # it is recent enough to steer by
    trouble: tuple[Reason, ...] = ()  # empty when every camera delivers fresh, usable frames
    any_holes: bool = False  # both cameras see some, whoever's they are
    alone: bool = False  # the target has been found, with no neighbour to set a load down by

    @property
    def latency_s(self) -> float:
        return self.unseen_s - self.silent_s

    @property
    def why_blind(self) -> Reason:
        lost = Code.HOLES_DO_NOT_FIT if self.any_holes else Code.NO_HOLES
        causes = self.trouble or (Reason(Code.NO_NEIGHBOUR if self.alone else lost),)
        return Reason.of(Code.BLIND, *causes)


@dataclass(slots=True)
class _Camera:
    twistlock_m: Vec2
    view: Observation | None = None  # the newest
    view_arrived_s: float = -math.inf
    hit_arrived_s: float = -math.inf
    hit_captured_s: float = -math.inf
    hits: int = 0


class Track:
    """The target's track. Each frame passes data association, the filter and the monitors."""

    def __init__(
        self, spec: CraneSpec, landing: Landing, params: AutopilotParams = DEFAULT_PARAMS
    ) -> None:
        self._spec, self._landing, self._params = spec, landing, params
        self._cameras = {
            camera.name: _Camera(landing.container.corner_hole_m(camera.corner))
            for camera in spec.cameras
        }
        self._landmarks = {
            name: Landmarks(camera.twistlock_m, params.landmarks)
            for name, camera in self._cameras.items()
            if landing.carrying
        }
        self._rocking = Rocking(spec, landing, params.tracking) if landing.carrying else None
        self._extrinsics = ExtrinsicsMonitor(spec, landing, params.extrinsics)
        self._estimator: KalmanFilter | None = None
        self._confirmed = False
        self._row_ambiguity: Reason | None = None
        self._alone = False
        self.gusts, self.wind = Gusts(params.gusts), WindMonitor(spec, landing, params.wind)

    @property
    def estimator(self) -> KalmanFilter | None:
        """The Kalman filter, once the track is confirmed to be the target's."""
        return self._estimator if self._confirmed else None

    def forecast(self, telemetry: Telemetry, ahead_s: float, latency_s: float) -> Forecast | None:
        """The filter's forecast, with the sigmas that its model leaves out."""
        if (estimator := self.estimator) is None:
            return None
        extra_m = self.wind.unseen_sigma_m(
            telemetry, estimator.estimate.frequency_radps[0], ahead_s
        )
        forecast = estimator.forecast(ahead_s, latency_s)
        if self._rocking:
            aim_m = self._params.tracking.aim_sigma_rad * self._landing.container.height_m
            extra_m = math.hypot(extra_m, self._rocking.sigma_m, aim_m)
            # The diagonal error lies along the box, where a stack has more room.
            across_m, along_m = STACK_TOLERANCE_M
            forecast = replace(
                forecast, diagonal_error_m=forecast.diagonal_error_m * across_m / along_m
            )
        return (
            replace(forecast, sigma_m=math.hypot(forecast.sigma_m, extra_m))
            if extra_m
            else forecast
        )

    def update(
        self, now_s: float, telemetry: Telemetry, observations: Sequence[Observation]
    ) -> dict[str, Hole]:
        """Take one tick's inputs, and return the holes associated with the target, by camera."""
        if self._rocking:
            observations = self._past_the_load(self._rocking, telemetry, observations)
        views = [view for view in observations if self._receive(now_s, view)]
        if self._extrinsics.trouble:
            views = []  # as when a camera fails: the sight goes stale, and the track is dropped
        stale_s = self._params.sight.stale_after_s
        timeout_s = self._params.tracking.drop_after_s if self._confirmed else stale_s
        if any(now_s - camera.hit_arrived_s > timeout_s for camera in self._cameras.values()):
            self._estimator, self._confirmed = None, False
        self.wind.update(telemetry)
        rope_m = telemetry.rope_length_m
        self._row_ambiguity = None if self._confirmed else self.wind.row_ambiguity(rope_m)
        if self._row_ambiguity:
            self._estimator = None
        elif self._estimator is None and views:
            views = self._acquire(now_s, telemetry)
        if self._estimator is None:
            return {}
        self._estimator.predict(telemetry)
        hits = {}
        for view in views:
            camera = self._cameras[view.camera]
            if view.health is Health.OK and (hole := self._fuse(self._estimator, view, telemetry)):
                hits[view.camera] = hole
                camera.hits += 1
                if view.captured_s > camera.hit_captured_s:
                    camera.hit_arrived_s, camera.hit_captured_s = now_s, view.captured_s
        if hits and not self._confirmed:
            self._confirm(self._estimator)
        elif hits and self._extrinsics.is_due(telemetry.measured_s):
            deflections_m = self.wind.deflection_m(rope_m), self.wind.peak_deflection_m(rope_m)
            self._extrinsics.note_span(telemetry, *self._estimator.span_m, deflections_m)
        return hits if self._confirmed else {}

    def sight(self, now_s: float) -> Sight:
        troubles = [one for one in (self._extrinsics.trouble, self._row_ambiguity) if one]
        stale_s = self._params.sight.stale_after_s
        arrived_s = captured_s = now_s if self._confirmed else -math.inf
        missed, any_holes = False, True
        for name, camera in self._cameras.items():
            arrived_s = min(arrived_s, camera.hit_arrived_s)
            captured_s = min(captured_s, camera.hit_captured_s)
            if camera.view is None or now_s - camera.view_arrived_s > stale_s:
                troubles.append(Reason.of(Code.CAMERA_SILENT, camera=name))
                continue
            if trouble := camera.view.trouble:
                troubles.append(trouble)
            missed = missed or camera.view.captured_s > camera.hit_captured_s
            any_holes = any_holes and bool(camera.view.holes)
        return Sight(
            silent_s=now_s - arrived_s,
            unseen_s=now_s - captured_s,
            missed=missed,
            is_fresh=now_s - arrived_s <= stale_s,
            trouble=tuple(troubles),
            any_holes=any_holes and self._estimator is None,
            alone=self._alone,
        )

    def _past_the_load(
        self, rocking: Rocking, telemetry: Telemetry, observations: Sequence[Observation]
    ) -> list[Observation]:
        rocking.update(telemetry)
        heading_rad = telemetry.position[2]
        if self.estimator:  # the skew drive's own motion is not the spreader's
            heading_rad = self.estimator.estimate.error[2] + self.estimator.equilibrium[2]
        return [
            own.complete(view, heading_rad, rocking.underside_m(view.captured_s))
            for view in observations
            if (own := self._landmarks.get(view.camera))
        ]

    def _fuse(
        self, estimator: KalmanFilter, view: Observation, telemetry: Telemetry
    ) -> Hole | None:
        twistlock_m = self._cameras[view.camera].twistlock_m
        hit = estimator.fuse(view, twistlock_m)
        if self._confirmed and view.holes:
            from_m = hit.position_m if hit else estimator.expected_m(view.captured_s, twistlock_m)
            holes_m = [complex(*hole.position_m) - complex(*from_m) for hole in view.holes]
            if hit:
                self._extrinsics.note_hit(view.camera, view.captured_s, holes_m)
            else:
                self._extrinsics.note_miss(view.camera, view.captured_s, holes_m, telemetry)
        return hit

    def _receive(self, now_s: float, view: Observation) -> bool:
        """Whether a frame is usable: from a known camera, not too old, and not a repeat."""
        camera = self._cameras.get(view.camera)
        if camera is None or not 0 <= now_s - view.captured_s <= self._params.sight.max_frame_age_s:
            return False
        if camera.view is None or view.captured_s > camera.view.captured_s:
            camera.view, camera.view_arrived_s = view, now_s
            return True
        return view.captured_s < camera.view.captured_s

    def _acquire(self, now_s: float, telemetry: Telemetry) -> list[Observation]:
        """Start a track if the two newest views show the target, and return them."""
        a, b = self._cameras.values()
        if a.view is None or b.view is None or {a.view.health, b.view.health} != {Health.OK}:
            return []
        if abs(a.view.captured_s - b.view.captured_s) > self._params.association.max_pair_gap_s:
            return []
        twistlocks_m, holes = (a.twistlock_m, b.twistlock_m), (a.view.holes, b.view.holes)
        error = associate(
            self._landing, twistlocks_m, holes, telemetry.position, self._params.association
        )
        if error is None:
            return []
        self._alone = self._landing.carrying and not all(
            has_neighbour(self._landing.container, own, error, telemetry.position[2])
            for own in holes
        )
        if self._alone:
            return []
        self._estimator = KalmanFilter(
            self._spec, self._landing.container, error, telemetry, self.gusts, self._params.kalman
        )
        for camera in (a, b):
            camera.hits, camera.hit_arrived_s = 0, now_s
        return [a.view, b.view]

    def _confirm(self, estimator: KalmanFilter) -> None:
        """Repeat the tests of diagonal and offset on the filter's estimate.

        One pair of frames can mislead: the spreader moves between them, and may be far out in a
        swing. The filter accounts for both.
        """
        if any(
            camera.hits < self._params.association.confirm_frames
            for camera in self._cameras.values()
        ):
            return
        (x_m, y_m, _), slot_m = estimator.equilibrium, self._landing.slot_m
        spare_m = self._params.association.max_offset_m - max(
            abs(x_m - slot_m[0]), abs(y_m - slot_m[1])
        )
        margin_m = self._params.association.confirm_sigmas * estimator.offset_sigma_m
        if (
            2 * abs(estimator.diagonal_error_m) > self._params.association.diagonal_tolerance_m
            or spare_m < -margin_m
        ):
            self._estimator = None
        else:
            self._confirmed = spare_m > margin_m
