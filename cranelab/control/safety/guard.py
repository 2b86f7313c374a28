"""Whether the ground is clear, and so how fast the crane may move. Unseen is not clear."""

import math
from collections.abc import Sequence

from cranelab.control.params import AutopilotParams
from cranelab.control.safety.limits import SafetyLimits
from cranelab.control.safety.people import PersonTrack, PersonTracker
from cranelab.control.safety.slowdown import ShapedLimit
from cranelab.core.axes import MAIN_AXES
from cranelab.core.crane import CraneSpec
from cranelab.core.crane_model import frequencies_radps
from cranelab.core.job import Landing
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import (
    Command,
    GuardState,
    GuardStatus,
    Observation,
    Telemetry,
    Tracked,
)
from cranelab.core.units import Vec2, Vec3
from cranelab.core.zones import GuardSpec, axis_speeds, from_load_m


class Guard:
    """The part of the safety filter that keeps the crane from people."""

    def __init__(
        self, spec: GuardSpec, crane: CraneSpec, landing: Landing, params: AutopilotParams
    ) -> None:
        self._params = params.safety
        self._spec, self._crane, self._half_m = spec, crane, landing.container.half_extent_m
        axes = crane.axes
        self._full, self._slow = (axis_speeds(axes, mps) for mps in (spec.full_mps, spec.slow_mps))
        self._least_danger_m, self._warning_m = spec.danger_m(axes), spec.warning_m(axes)
        self._limits = [
            ShapedLimit(axis, mps) for axis, mps in zip(axes.main, self._full, strict=True)
        ]
        self._people = PersonTracker(spec.reaction_s, params.people)
        self._views: dict[str, Observation | None] = {camera.name: None for camera in spec.cameras}
        self._load: Vec3 = (*landing.slot_m, 0.0)
        self._danger_m, self._rope_m = self._warning_m, axes.hoist.travel[1]
        self._stop = (GuardState.STARTING, Reason(Code.GUARD_STARTING))
        self._warning: Reason | None = None
        self._started_s: float | None = None
        self._unclear_s = self._warned_s = -math.inf
        self._slowed = False

    def step(
        self,
        now_s: float,
        telemetry: Telemetry | None,
        observations: Sequence[Observation],
        last: Command,
        *,
        acknowledged: bool = False,
    ) -> tuple[SafetyLimits, GuardStatus]:
        """`telemetry` is None unless it is fresh. `last` is what the drives were last sent."""
        if acknowledged:  # the operator has looked, and vouches that whoever vanished is gone
            self._people.forget_unseen_since(now_s - self._params.vanished_after_s)
        if telemetry is not None:
            self._load, self._rope_m = telemetry.position, telemetry.rope_length_m
            # An auxiliary axis may be hiding speed that the main one must yet shed.
            x, y, skew, hoist = (
                max(abs(speed), abs(telemetry.speed_of(name)))
                for name, speed in zip(MAIN_AXES, telemetry.speeds, strict=True)
            )
            needed_m = self._spec.separation_m(self._crane.axes, (x, y, skew, hoist))
            self._danger_m = max(needed_m, self._least_danger_m)
        for view in observations:
            self._receive(now_s, view)
        tracks, coast_s = self._people.believed, self._spec.reaction_s
        people = tuple(self._locate(track, now_s) for track in tracks)
        state, cause = self._judge(now_s, people)
        self._shape(now_s, now_s - self._warned_s < self._spec.clear_s, last)
        x_mps, y_mps, skew_radps, hoist_mps = (limit.at(now_s) for limit in self._limits)
        ahead_s = self._params.landing_lookahead_s
        coming = any(
            self._is_dangerous(track.place_m(now_s + ahead_s, ahead_s + coast_s))
            for track in tracks
            if now_s - track.seen_s <= coast_s
        )
        limits = SafetyLimits(
            stop=cause if state.stops else None,
            speeds=(0, 0, 0, 0) if state.stops else (x_mps, y_mps, skew_radps, hoist_mps),
            hoist_goal_mps=min(self._limits[3].to_mps, hoist_mps),
            against_landing=Reason(Code.PERSON_APPROACHING) if coming else None,
        )
        return limits, GuardStatus(state=state, cause=cause, danger_m=self._danger_m, people=people)

    def _locate(self, track: PersonTrack, now_s: float) -> Tracked:
        """Where it seems to be, unless it was last surely seen somewhere worse."""
        at_m = track.place_m(now_s, self._spec.reaction_s)
        worst_m = max(
            (at_m, track.confirmed_m),
            key=lambda one: (self._is_dangerous(one), self._depth_m(one) >= 0),
        )
        return Tracked(position_m=worst_m, unseen_s=now_s - track.seen_s)

    def _receive(self, now_s: float, view: Observation) -> None:
        if view.camera not in self._views or not view.captured_s <= now_s:
            return
        newest = self._views[view.camera]
        if newest is None or view.captured_s > newest.captured_s:
            self._views[view.camera] = view
            self._people.update(view, self._depth_m)

    def _judge(self, now_s: float, people: Sequence[Tracked]) -> tuple[GuardState, Reason | None]:
        if self._started_s is None:
            self._started_s = self._unclear_s = now_s
        if near := [one for one in people if self._depth_m(one.position_m) >= 0]:
            self._warned_s, self._warning = now_s, self._about(Code.PERSON_NEAR, near[0], "warning")
        troubles = [trouble for name in self._views if (trouble := self._trouble(name, now_s))]
        if troubles:
            self._people.note_blindness(now_s)
        if endangered := [one for one in people if self._is_dangerous(one.position_m)]:
            seen = [one for one in endangered if one.unseen_s <= self._params.vanished_after_s]
            code = Code.PERSON_IN_DANGER if seen else Code.PERSON_VANISHED
            self._unclear_s = now_s
            self._stop = GuardState.DANGER, self._about(code, (seen or endangered)[0], "danger")
        elif troubles:
            self._unclear_s = now_s
            if now_s - self._started_s > self._spec.reaction_s:  # no camera is there at once
                self._stop = GuardState.BLIND, Reason.of(Code.GUARD_BLIND, *troubles)
        if now_s - self._unclear_s < self._spec.clear_s:
            return self._stop
        if now_s - self._warned_s < self._spec.clear_s:
            return GuardState.WARNING, self._warning
        return GuardState.CLEAR, None

    def _about(self, code: Code, person: Tracked, kind: str) -> Reason:
        """It names the scenario's zone of this kind that the person is in, or else the load's."""
        at_m = person.position_m
        inside = (
            f"zones.{index}"
            for index, zone in enumerate(self._spec.zones)
            if zone.kind == kind and zone.distance_m(at_m) <= 0
        )
        distance_m = from_load_m(self._half_m, self._load, at_m)
        return Reason.of(code, zone=next(inside, "of the load"), distance_m=distance_m)

    def _trouble(self, name: str, now_s: float) -> Reason | None:
        view = self._views[name]
        if view is None or now_s - view.captured_s > self._spec.max_frame_age_s:
            return Reason.of(Code.CAMERA_SILENT, camera=name)
        return view.trouble

    def _shape(self, now_s: float, slowed: bool, last: Command) -> None:
        if slowed == self._slowed:
            return
        self._slowed = slowed
        omega_radps = frequencies_radps(self._crane, self._rope_m)[0]
        # From the speed that it has, or the first ramp would pass unfelt and the second act alone.
        having = (abs(last.x_mps), abs(last.y_mps), math.inf, math.inf)
        goals = self._slow if slowed else self._full
        for limit, speed, goal in zip(self._limits, having, goals, strict=True):
            start = max(min(speed, limit.at(now_s)), goal) if slowed else limit.at(now_s)
            limit.change(now_s, start, goal, omega_radps)

    def _is_dangerous(self, at_m: Vec2) -> bool:
        return from_load_m(self._half_m, self._load, at_m) <= self._danger_m or any(
            zone.kind == "danger" and zone.distance_m(at_m) <= 0 for zone in self._spec.zones
        )

    def _depth_m(self, at_m: Vec2) -> float:
        """Inside the zones, of either kind."""
        own_m = self._warning_m - from_load_m(self._half_m, self._load, at_m)
        return max([own_m, *(-zone.distance_m(at_m) for zone in self._spec.zones)])
