"""Finds the target, keeps the estimator on it, and knows how fresh each camera's sight of it is."""

import math
from collections.abc import Sequence

from cranelab.control.estimator import Estimator
from cranelab.control.identify import identify
from cranelab.core.crane import CraneSpec, Job
from cranelab.core.signals import Health, Hole, Observation, Telemetry

MAX_FRAME_AGE_S = 1.0  # an older frame is no news
STALE_AFTER_S = 0.5
FORGET_AFTER_S = 2.0  # by then a neighbour's hole could have swung into the gate
PAIR_WITHIN_S = 0.15


class Track:
    def __init__(self, spec: CraneSpec, job: Job) -> None:
        self._spec, self._job = spec, job
        self._twistlocks_m = {
            camera.name: job.container.corner_hole_m(camera.corner) for camera in spec.cameras
        }
        self._views: dict[str, Observation] = {}
        self._view_arrived_s = dict.fromkeys(self._twistlocks_m, -math.inf)
        self._hit_arrived_s = dict.fromkeys(self._twistlocks_m, -math.inf)
        self._hit_captured_s = dict.fromkeys(self._twistlocks_m, -math.inf)
        self.estimator: Estimator | None = None

    def update(
        self, now_s: float, telemetry: Telemetry, observations: Sequence[Observation]
    ) -> dict[str, Hole]:
        """Returns the holes taken for the target's, by camera."""
        views = [view for view in observations if 0 <= now_s - view.captured_s <= MAX_FRAME_AGE_S]
        for view in views:
            self._views[view.camera] = view
            self._view_arrived_s[view.camera] = now_s
        if self.estimator is not None and self.silent_s(now_s) > FORGET_AFTER_S:
            self.estimator = None
        if self.estimator is None and views:
            self.estimator = self._acquire(telemetry)
            views = list(self._views.values())
        if self.estimator is None:
            return {}
        self.estimator.predict(telemetry)
        hits = {}
        for view in views:
            if view.health is Health.OK and (
                hole := self.estimator.fuse(view, self._twistlocks_m[view.camera])
            ):
                hits[view.camera] = hole
                self._hit_arrived_s[view.camera] = now_s
                self._hit_captured_s[view.camera] = view.captured_s
        return hits

    def silent_s(self, now_s: float) -> float:
        """Since the quieter camera last reported the target. It takes both to know the skew."""
        return now_s - min(self._hit_arrived_s.values())

    def unseen_s(self, now_s: float) -> float:
        """The same, counted from when that frame was taken."""
        return now_s - min(self._hit_captured_s.values())

    def camera_trouble(self, now_s: float) -> str:
        """Empty when every camera delivers fresh, usable frames."""
        troubles = []
        for name, arrived_s in self._view_arrived_s.items():
            if now_s - arrived_s > STALE_AFTER_S:
                troubles.append(f"{name} gives no fresh frames")
            elif self._views[name].health is not Health.OK:
                troubles.append(f"{name} is {self._views[name].health}")
        return ", ".join(troubles)

    def _acquire(self, telemetry: Telemetry) -> Estimator | None:
        views = [self._views.get(name) for name in self._twistlocks_m]
        first, second = views
        if first is None or second is None or {first.health, second.health} != {Health.OK}:
            return None
        if abs(first.captured_s - second.captured_s) > PAIR_WITHIN_S:
            return None
        a_m, b_m = self._twistlocks_m.values()
        error = identify(self._job, (a_m, b_m), (first.holes, second.holes), telemetry.position)
        if error is None:
            return None
        return Estimator(self._spec, self._job.container, error, telemetry)
