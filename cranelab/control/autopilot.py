"""The autopilot: estimator, command source and safety filter. It is pure, and is given the time."""

from collections.abc import Sequence
from dataclasses import replace

from cranelab.control.controllers.steering import Steering
from cranelab.control.estimation.estimator import Estimator
from cranelab.control.estimation.stall import StallMonitor
from cranelab.control.params import DEFAULT_PARAMS, AutopilotParams
from cranelab.control.safety.filter import Filtered, SafetyFilter
from cranelab.control.safety.interlock import SIMULATED_OPERATOR, ControlAuthority
from cranelab.control.state import State
from cranelab.control.tasks.axis_test import AxisTest
from cranelab.control.tasks.executor import JobExecutor
from cranelab.control.tasks.manual_jog import ManualJog
from cranelab.control.tasks.source import Task
from cranelab.core.axes import MainAxisName
from cranelab.core.nominal import NominalConfig
from cranelab.core.protocols import Controller
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import (
    Command,
    MotionRequest,
    Observation,
    Phase,
    RigState,
    Status,
    Telemetry,
)

_SIMULATED_RIG = RigState(enabled=True, ready=True)
_BY_HAND = Reason(Code.BY_HAND)


class Autopilot:
    """A `Commander`, the same in simulation, on a rig and in a replay."""

    def __init__(
        self,
        nominal: NominalConfig,
        task: Task,
        steering: Steering,
        authority: ControlAuthority,
        params: AutopilotParams,
    ) -> None:
        self._task, self._steering, self._params = task, steering, params
        self._estimator = Estimator(nominal.crane, task.leg, params)
        self._filter = SafetyFilter(nominal, authority, params)
        self._stalls = StallMonitor(nominal.crane, authority.manual, params.safety)
        self._jog: ManualJog | None = None

    def jog(self, jog: ManualJog | None) -> None:
        """Takes control from the task, once any landing is finished. None gives it back."""
        self._jog = jog

    def use(self, controller: Controller) -> None:
        self._steering.use(controller)

    def step(
        self,
        now_s: float,
        telemetry: Telemetry | None,
        observations: Sequence[Observation],
        rig: RigState | None = None,
    ) -> tuple[Command, Status]:
        task, rig, last, state = self._task, rig or _SIMULATED_RIG, self._filter.last, None
        if telemetry and telemetry.is_usable(now_s):
            state = self._estimator.step(
                now_s, telemetry, observations, last, task.leg, is_at_place=task.is_at_place
            )
        if rig.fault:
            task.abort(Reason.of(Code.RIG_FAULT, detail=rig.fault))
        jog = self._jog if self._jog and task.is_interruptible else None
        by_hand = task.by_hand or jog is not None
        limits = self._filter.assess(now_s, state, observations, rig, by_hand=by_hand)
        if state is None or jog or rig.ending:
            task.suspend()
            request = jog.request(state) if jog and state else MotionRequest(power=False)
        else:
            request = task.step(state, limits)
        filtered = self._filter.apply(request)
        is_over = task.phase in (Phase.DONE, Phase.FAULT)
        stop = None if is_over else limits.stop
        cause = task.cause if is_over else stop or self._cause(state, filtered, jog)
        return filtered.command, self._status(state, filtered, cause, stop is not None, by_hand)

    def _cause(
        self, state: State | None, filtered: Filtered, jog: ManualJog | None
    ) -> Reason | None:
        cause = filtered.refusal or (_BY_HAND if jog else self._task.cause)
        stall = self._stalls.step(state.telemetry, filtered.command) if state else None
        if stall and cause and cause.code.severity.holds:
            return replace(cause, causes=(*cause.causes, stall))
        return stall or cause

    def _status(
        self,
        state: State | None,
        filtered: Filtered,
        cause: Reason | None,
        halted: bool,
        by_hand: bool,
    ) -> Status:
        estimate, forecast = (state.estimate, state.at_contact) if state else (None, None)
        hits = self._estimator.hits if state else {}
        return Status(
            phase=self._task.phase,
            cause=cause,
            height_m=state.height_m - state.lead_m if state else None,
            estimate=estimate,
            corner_error_m=state.error_m if state and estimate else None,
            contact_error_m=forecast.bound_m(self._params.landing.abort_sigmas)
            if forecast
            else None,
            target_boxes_px={name: hole.box_px for name, hole in hits.items()} or None,
            overrides=filtered.overrides,
            guard=self._filter.guard_status,
            halted=halted,
            by_hand=by_hand,
        )


def build_autopilot(
    nominal: NominalConfig,
    controller: Controller,
    authority: ControlAuthority = SIMULATED_OPERATOR,
    params: AutopilotParams = DEFAULT_PARAMS,
    *,
    axis_test: MainAxisName | None = None,
) -> Autopilot:
    """For the nominal config's job or, in its place, for the test of one axis."""
    steering = Steering(controller, nominal.guard, authority, params)
    legs = nominal.legs
    task: Task = (
        AxisTest(axis_test, legs[0])
        if axis_test
        else JobExecutor(legs, steering, authority, params)
    )
    return Autopilot(nominal, task, steering, authority, params)
