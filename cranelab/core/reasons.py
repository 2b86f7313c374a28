"""Why the crane waits, breaks off or stops: a stable code, a severity, figures and a text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self


class Severity(StrEnum):
    INFO = "info"  # what a step of the move that is going well waits for
    WARNING = "warning"  # something is wrong, and the move goes on trying
    WAIT = "wait"  # the move goes on by itself once the cause has gone
    ABORT = "abort"  # a descent is broken off, and tried again
    STOP = "stop"  # the safety filter keeps the crane, or one axis, still
    FAULT = "fault"  # the move ends

    @property
    def holds(self) -> bool:
        """Whether the crane is kept from its move on purpose."""
        return self not in (Severity.INFO, Severity.WARNING)


_INFO, _WARNING, _WAIT, _ABORT, _STOP, _FAULT = Severity


class Code(StrEnum):
    """A kind of reason, with its severity and text. Codes are stored, so never rename one."""

    severity: Severity
    template: str

    def __new__(cls, value: str, severity: Severity = _WAIT, template: str = "") -> Self:
        code = str.__new__(cls, value)
        code._value_, code.severity, code.template = value, severity, template
        return code

    # Cameras.
    BLIND = "blind", _WAIT, "blind: {causes}"
    CAMERA_SILENT = "camera_silent", _WAIT, "{camera} gives no fresh frames"
    CAMERA_UNHEALTHY = "camera_unhealthy", _WAIT, "{camera} is {health}"
    CAMERA_UNPROVEN = "camera_unproven", _WAIT, "{camera} shows no sign of life"
    CAMERA_MOVED = "camera_moved", _WAIT, "{camera} is off its calibrated view"
    CAMERA_JUMPED = (
        "camera_jumped",
        _WAIT,
        "{camera} is out of line: its picture has jumped by {jump_mm:.0f} mm",
    )
    CAMERA_DRIFTED = (
        "camera_drifted",
        _WAIT,
        "a camera is out of line: the target's heading or diagonal seems to change by"
        " {change_mm:.0f} mm; check the cameras' mountings and the skew encoder",
    )
    NO_HOLES = "no_holes", _WAIT, "the lock holes are not in sight"
    HOLES_DO_NOT_FIT = (
        "holes_do_not_fit",
        _WAIT,
        "the lock holes in sight do not fit the job's container and slot",
    )
    NO_NEIGHBOUR = (
        "no_neighbour",
        _WAIT,
        "no neighbour's holes are in sight, and the load would hide the target's",
    )
    ROW_AMBIGUOUS = (
        "row_ambiguous",
        _WAIT,
        "in {wind_mps:.1f} m/s of wind, on {rope_m:.1f} m of rope, the next row could pass for"
        " the target",
    )

    # The approach and the landing.
    DAMPING = (
        "damping",
        _INFO,
        "damping the swing, which would reach {swing_mm:.0f} mm; it descends under"
        " {limit_mm:.0f} mm",
    )
    FORECAST_UNSURE = (
        "forecast_unsure",
        _INFO,
        "the error at contact is uncertain by {error_mm:.0f} mm; it descends under"
        " {limit_mm:.0f} mm",
    )
    AWAITING_CALM = (
        "awaiting_calm",
        _INFO,
        "waiting for a calm moment: the error predicted at contact is {error_mm:.1f} mm, and"
        " the limit is {limit_mm:.0f} mm",
    )
    AWAITING_GUST_RECORD = (
        "awaiting_gust_record",
        _INFO,
        "measuring the gusts before a lift in the open: {swing_mm:.1f} mm over {samples:.0f}"
        " samples, and the limit is {limit_mm:.1f} mm",
    )
    AWAITING_FRAME = "awaiting_frame", _INFO, "waiting for both cameras to show the target's holes"
    PERSON_APPROACHING = (
        "person_approaching",
        _INFO,
        "guard: a person is heading for the danger zone, so no landing is begun",
    )
    TOO_MUCH_SWAY = "too_much_sway", _WAIT, "wind or sway: {causes}"
    TOO_GUSTY = (
        "too_gusty",
        _WAIT,
        "wind: the gusts could swing a lifted container into its neighbours; they move it by"
        " {swing_mm:.0f} mm, and the limit is {limit_mm:.0f} mm",
    )
    TOO_LATE = (
        "too_late",
        _WAIT,
        "the cameras' frames arrive too late to land by: {latency_ms:.0f} ms, and the limit is"
        " {limit_ms:.0f} ms",
    )
    TOO_SKEWED = (
        "too_skewed",
        _WAIT,
        "the container is turned further than the skew drive can reach, by {excess_deg:.1f}°",
    )
    CONTACT_ERROR = (
        "contact_error",
        _ABORT,
        "wind or sway: the error predicted at contact is {error_mm:.1f} mm, over the limit of"
        " {limit_mm:.0f} mm",
    )
    SWING = (
        "swing",
        _ABORT,
        "wind or sway: the swing would reach {swing_mm:.0f} mm, over the limit of"
        " {limit_mm:.0f} mm",
    )
    SPEED_BETWEEN_STACKS = (
        "speed_between_stacks",
        _ABORT,
        "wind or sway: between these stacks, the speed asked for could start a swing of"
        " {swing_mm:.0f} mm, over the limit of {limit_mm:.0f} mm",
    )
    NO_CALM = (
        "no_calm",
        _ABORT,
        "wind or sway: no calm moment came in {waited_s:.0f} s at the decision height",
    )
    INTERRUPTED = "interrupted", _ABORT, "it was stopped on the way down, and climbs to look again"
    NOT_SEATED = (
        "not_seated",
        _ABORT,
        "the spreader did not seat on all four pins; {pins:.0f} are pressed",
    )
    NOT_STANDING = (
        "not_standing",
        _ABORT,
        "the load did not come to stand on the container: it stopped {height_mm:.0f} mm from"
        " the planned height, an estimated {error_mm:.0f} mm off",
    )
    AWAITING_HEIGHT = (
        "awaiting_height",
        _INFO,
        "hoisting clear: it is {height_m:.2f} m up, and goes on at {needed_m:.2f} m",
    )
    AWAITING_STANDSTILL = (
        "awaiting_standstill",
        _INFO,
        "waiting for the drives to stand: they show {speed_mps:.3f} m/s, over {limit_mps:.3f} m/s",
    )
    AWAITING_LOCKS = (
        "awaiting_locks",
        _INFO,
        "waiting for the twistlocks: {turned:.0f} of 4 are {state}",
    )
    AXIS_STALLED = (
        "axis_stalled",
        _WARNING,
        "the {axis} has not moved for {stalled_s:.0f} s, though it is commanded to",
    )

    # The guard.
    GUARD_STARTING = "guard_starting", _STOP, "guard: waiting to see the zones clear"
    GUARD_BLIND = "guard_blind", _STOP, "guard: blind: {causes}"
    PERSON_IN_DANGER = (
        "person_in_danger",
        _STOP,
        "guard: a person is in the danger zone {zone}, {distance_m:.1f} m from the load",
    )
    PERSON_VANISHED = (
        "person_vanished",
        _STOP,
        "guard: a person vanished in the danger zone {zone}, and has not been seen to leave",
    )
    PERSON_NEAR = (
        "person_near",
        _WARNING,
        "guard: a person is in the warning zone {zone}, {distance_m:.1f} m from the load",
    )

    # The interlock.
    NOT_ENABLED = "not_enabled", _STOP, "waiting for the operator's enable"
    STALE_ENABLE = (
        "stale_enable",
        _STOP,
        "the enable reads held. If no one holds it, end the run: it is stuck or inverted."
        " Otherwise let go of it, and hold it again",
    )
    ENABLE_RELEASED = "enable_released", _STOP, "the operator let go of the enable"
    NOT_READY = "not_ready", _STOP, "waiting for the drives to run and open their brakes"
    LATCHED = "latched", _STOP, "stopped: {causes}; acknowledge to go on"
    NO_TELEMETRY = "no_telemetry", _STOP, "no fresh telemetry from the drives"
    PERCEPTION_STALLED = "perception_stalled", _STOP, "{detail}"
    RUN_ENDING = "run_ending", _STOP, "{detail}"

    # The safety filter's rules, and the manual jog.
    RULE = "rule", _STOP, "the safety filter refuses this: {rule}"
    CLEARANCE = (
        "clearance",
        _STOP,
        "the safety filter keeps the load {margin_m:.2f} m clear of the stacks: the {axis} has"
        " {room_m:.2f} m left",
    )
    END_OF_TRAVEL = "end_of_travel", _STOP, "the {axis} is at the end of its travel"
    BY_HAND = "by_hand", _WAIT, "driven by hand"

    # Faults.
    RIG_FAULT = "rig_fault", _FAULT, "{detail}"
    WRONG_LOCKS = (
        "wrong_locks",
        _FAULT,
        "all four twistlocks must be {state} for this step of the move, and {turned:.0f} are",
    )
    LOCKS_TIMED_OUT = (
        "locks_timed_out",
        _FAULT,
        "the twistlocks did not all turn: after {waited_s:.0f} s, {turned:.0f} of 4 are {state}",
    )
    NO_HEADROOM = (
        "no_headroom",
        _FAULT,
        "the hoist cannot reach a safe height above these stacks: it needs {needed_m:.2f} m,"
        " and reaches {ceiling_m:.2f} m",
    )
    TRIES_USED = "tries_used", _FAULT, "{causes}, in {tries:.0f} tries"
    CONTROLLER_RAISED = "controller_raised", _FAULT, "the controller failed: {detail}"
    CONTROLLER_NOT_FINITE = (
        "controller_not_finite",
        _FAULT,
        "the controller asked for speeds that are not finite: {speeds}",
    )
    CONTROLLER_RUNAWAY = (
        "controller_runaway",
        _FAULT,
        "the controller drove the crane away from the target, by {distance_m:.2f} m",
    )
    CONTROLLER_PUMPING = (
        "controller_pumping",
        _FAULT,
        "the controller made the swing grow, by {swing_m:.2f} m",
    )
    STEP_INTERRUPTED = "step_interrupted", _FAULT, "{causes}"

    # What the emulator tells of a commander from outside.
    COMMANDER_WAITS = "commander_waits", _WAIT, "its commander keeps it at a safe height"
    COMMANDER_ALARM = "commander_alarm", _STOP, "its commander's alarm is on"

    # A reason from a stored run that has only its text.
    RECORDED = "recorded", _WAIT, "{text}"


@dataclass(frozen=True, slots=True)
class Reason:
    """A code, with the figures that its text names and the reasons that led to it."""

    code: Code
    figures: Mapping[str, float | str] = field(default_factory=dict)
    causes: tuple["Reason", ...] = ()

    @classmethod
    def of(cls, code: Code, *causes: "Reason", **figures: float | str) -> Self:
        return cls(code, figures, causes)

    @property
    def all_figures(self) -> dict[str, float | str]:
        """Its own, and those of its causes."""
        merged: dict[str, float | str] = {}
        for cause in reversed(self.causes):
            merged |= cause.all_figures
        return merged | dict(self.figures)

    def __str__(self) -> str:
        template, causes = self.code.template, ", ".join(map(str, self.causes))
        if causes and "{causes}" not in template:
            template += " ({causes})"
        return template.format(causes=causes, **self.figures)


def text(reason: Reason | None) -> str:
    return "" if reason is None else str(reason)


def is_same(one: Reason | None, other: Reason | None) -> bool:
    """Whether two reasons differ at most in their numbers, which change at every tick."""
    if one is None or other is None or one is other:
        return one is other
    names = (key for key, value in one.figures.items() if isinstance(value, str))
    return (
        one.code is other.code
        and all(one.figures[key] == other.figures.get(key) for key in names)
        and len(one.causes) == len(other.causes)
        and all(map(is_same, one.causes, other.causes))
    )
