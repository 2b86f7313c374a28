"""What travels around the loop. A reading carries its time, and a command its expiry."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple, TypedDict

from cranelab.core.axes import DOF_OF, HOIST, MAIN_AXES, SKEW, X, Y
from cranelab.core.probability import LOG_ODDS_PER_MARGIN, to_log_odds
from cranelab.core.reasons import Code, Reason, is_same, text
from cranelab.core.units import Pixels, Vec2, Vec3

MAX_TELEMETRY_AGE_S = 0.1
COMMAND_LIFE_S = 0.1


class Speeds(NamedTuple):
    x_mps: float = 0.0
    y_mps: float = 0.0
    skew_radps: float = 0.0


class Lock(StrEnum):
    OPEN = "open"
    TURNING = "turning"
    LOCKED = "locked"


class LockRequest(StrEnum):
    KEEP = "keep"
    LOCK = "lock"
    UNLOCK = "unlock"


class Alarm(StrEnum):
    OFF = "off"
    WARNING = "warning"
    DANGER = "danger"


@dataclass(frozen=True, slots=True)
class AxisReading:
    position: float  # in metres, or radians for an axis that turns
    speed: float


class Motion(TypedDict):
    """The fields of `Telemetry` that the axes give."""

    position: Vec3
    speed: Vec3
    rope_length_m: float
    payout_mps: float
    axes: Mapping[str, AxisReading]


def summed(readings: Iterable[tuple[str, float, float]]) -> Motion:
    """From each axis's name, position and speed. A degree of freedom with no axis stands at 0."""
    positions, speeds = [0.0] * 4, [0.0] * 4
    shared: dict[str, AxisReading] = {}
    for name, position, speed in readings:
        dof = DOF_OF[name]
        if name != (main := MAIN_AXES[dof]):  # which came before it
            shared.setdefault(main, AxisReading(positions[dof], speeds[dof]))
            shared[name] = AxisReading(position, speed)
        positions[dof] += position
        speeds[dof] += speed
    return {
        "position": (positions[X], positions[Y], positions[SKEW]),
        "speed": (speeds[X], speeds[Y], speeds[SKEW]),
        "rope_length_m": positions[HOIST],
        "payout_mps": speeds[HOIST],
        "axes": shared,
    }


@dataclass(frozen=True, slots=True, kw_only=True)
class Telemetry:
    """The motion of each degree of freedom is the sum over the axes that move it."""

    measured_s: float  # on the rig's clock, when sampled rather than when received
    position: Vec3  # x m, y m, skew rad
    speed: Vec3  # the same, per second
    rope_length_m: float  # unstretched
    payout_mps: float  # positive lowers the spreader
    rope_load_n: float
    tilt_rad: Vec2  # the spreader's, about its own x and y
    wind_mps: float  # from the anemometer
    landed_pins: tuple[bool, bool, bool, bool]
    locks: tuple[Lock, Lock, Lock, Lock]
    # The readings of the axes that share a degree of freedom.
    axes: Mapping[str, AxisReading] = field(default_factory=dict, hash=False)

    def position_of(self, name: str) -> float:
        """Any axis's own position. It is NaN for an auxiliary one that gave no reading."""
        if name in self.axes:
            return self.axes[name].position
        return self.positions[DOF_OF[name]] if name in MAIN_AXES else math.nan

    def speed_of(self, name: str) -> float:
        if name in self.axes:
            return self.axes[name].speed
        return self.speeds[DOF_OF[name]] if name in MAIN_AXES else math.nan

    def is_fresh(self, now_s: float, max_age_s: float) -> bool:
        # A stamp from the future, or NaN anywhere, also counts as stale.
        numbers = (*self.position, *self.speed, *self.tilt_rad, self.wind_mps)
        total = sum(numbers) + self.rope_length_m + self.payout_mps + self.rope_load_n
        return 0.0 <= now_s - self.measured_s <= max_age_s and math.isfinite(total)

    def is_usable(self, now_s: float) -> bool:
        return self.is_fresh(now_s, MAX_TELEMETRY_AGE_S) and self.rope_length_m > 0

    @property
    def positions(self) -> tuple[float, float, float, float]:
        """By degree of freedom."""
        return *self.position, self.rope_length_m

    @property
    def speeds(self) -> tuple[float, float, float, float]:
        return *self.speed, self.payout_mps

    def all_locks(self, state: Lock) -> bool:
        return self.locks.count(state) == len(self.locks)


class MotionRequest(NamedTuple):
    """What a command source asks for. Only the safety filter makes a `Command` of it."""

    speeds: Speeds = Speeds()
    payout_mps: float = 0.0
    lock: LockRequest = LockRequest.KEEP
    power: bool = True  # false lets the drives close their brakes


@dataclass(frozen=True, slots=True, kw_only=True)
class Command:
    """A speed for each degree of freedom. Its main axis takes it all, unless `axes` shares it."""

    until_s: float  # the drives brake after this, unless a newer command has come
    x_mps: float = 0.0
    y_mps: float = 0.0
    skew_radps: float = 0.0
    payout_mps: float = 0.0
    lock: LockRequest = LockRequest.KEEP
    alarm: Alarm = Alarm.OFF
    power: bool = False  # whether real drives are to run, or to ramp down and close their brakes
    axes: Mapping[str, float] = field(default_factory=dict, hash=False)  # setpoints, by name

    def setpoint_of(self, name: str) -> float:
        """Any axis's own setpoint."""
        if name in self.axes:
            return self.axes[name]
        return self.all_speeds[DOF_OF[name]] if name in MAIN_AXES else 0.0

    @property
    def speeds(self) -> Speeds:
        return Speeds(self.x_mps, self.y_mps, self.skew_radps)

    @property
    def all_speeds(self) -> tuple[float, float, float, float]:
        """By degree of freedom."""
        return self.x_mps, self.y_mps, self.skew_radps, self.payout_mps

    def with_speeds(self, speeds: Iterable[float]) -> "Command":
        x_mps, y_mps, skew_radps, payout_mps = speeds
        return replace(
            self, x_mps=x_mps, y_mps=y_mps, skew_radps=skew_radps, payout_mps=payout_mps, axes={}
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class RigState:
    """What a real rig says beside its telemetry."""

    enabled: bool = False  # the operator holds the enable
    acknowledged: bool = False  # the operator acknowledged since the last tick
    ready: bool = False  # every commanded drive runs, with its brake open
    fault: str = ""  # why the rig cannot go on
    ending: str = ""  # why the run is to end, though nothing is wrong with the rig
    stalled: str = ""  # why no frame is being searched, which may yet pass


@dataclass(frozen=True, slots=True, kw_only=True)
class Frame:
    captured_s: float  # the middle of the exposure
    image: Pixels  # height × width × RGB
    health: "Health | None" = None  # where its source has already judged whether it is live


class Box(NamedTuple):
    """As in COCO: the top left pixel covers 0 to 1."""

    x_px: float
    y_px: float
    width_px: float
    height_px: float

    @property
    def centre_px(self) -> Vec2:
        """In the camera model's coordinates, where the top left pixel's centre is 0."""
        return self.x_px + (self.width_px - 1) / 2, self.y_px + (self.height_px - 1) / 2

    @classmethod
    def around(cls, centre_px: Vec2, width_px: float, height_px: float) -> "Box":
        x_px, y_px = centre_px[0] - (width_px - 1) / 2, centre_px[1] - (height_px - 1) / 2
        return cls(float(x_px), float(y_px), float(width_px), float(height_px))


@dataclass(frozen=True, slots=True, kw_only=True)
class Region:
    """Where to look, and for what size."""

    box: Box
    length_px: Vec2  # least and greatest length of the thing sought


@dataclass(frozen=True, slots=True, kw_only=True)
class Detection:
    box: Box
    score: float


class Health(StrEnum):
    OK = "ok"
    BLIND = "blind"  # covered, dark, dazzled or fogged out
    FROZEN = "frozen"
    OBSCURED = "obscured"  # it sees what is near, but cannot make out all of its zone
    UNPROVEN = "unproven"  # nothing in its pictures shows that they are live
    MOVED = "moved"  # its view is not the one that was calibrated


@dataclass(frozen=True, slots=True, kw_only=True)
class Hole:
    """A lock hole's centre, in the spreader's frame made level. It may be a neighbour's."""

    position_m: Vec2
    covariance_m2: tuple[Vec2, Vec2]
    box_px: tuple[float, float, float, float]  # a `Box` around it in the frame


@dataclass(frozen=True, slots=True, kw_only=True)
class Person:
    """What may be a person, as one zone camera saw it."""

    position_m: Vec3  # of the feet, in the world
    sigma_m: float  # of that position, along the line of sight
    box_px: tuple[float, float, float, float]  # a `Box` around the body in the frame
    probability: float  # that it is a person
    score: float | None = None  # as the detector gave it, on its own scale

    @property
    def log_odds(self) -> float:
        return to_log_odds(self.probability)

    @property
    def margin(self) -> float:
        """The log-odds on the scale of `hog`: its score over its threshold."""
        return round(self.log_odds / LOG_ODDS_PER_MARGIN, 9)  # without the logistic's round-off


@dataclass(frozen=True, slots=True, kw_only=True)
class Observation:
    camera: str
    captured_s: float
    health: Health
    holes: tuple[Hole, ...] = ()
    people: tuple[Person, ...] = ()

    @property
    def trouble(self) -> Reason | None:
        if self.health is Health.OK:
            return None
        own = {Health.UNPROVEN: Code.CAMERA_UNPROVEN, Health.MOVED: Code.CAMERA_MOVED}
        code = own.get(self.health, Code.CAMERA_UNHEALTHY)
        return Reason.of(code, camera=self.camera, health=self.health.value)


@dataclass(frozen=True, slots=True, kw_only=True)
class Estimate:
    """The spreader against the target, now. Each triple is x in m, y in m and skew in rad."""

    error: Vec3  # spreader minus target
    error_rate: Vec3
    sway: Vec3  # spreader minus where it would hang at rest in the present wind
    frequency_radps: Vec3
    rope_length_m: float


class Phase(StrEnum):
    SEARCH = "search"
    ALIGN = "align"
    DESCEND = "descend"
    LAND = "land"
    LOCK = "lock"
    LIFT = "lift"
    TRAVEL = "travel"
    UNLOCK = "unlock"
    DONE = "done"
    HOLD = "hold"
    FAULT = "fault"


class GuardState(StrEnum):
    CLEAR = "clear"
    WARNING = "warning"
    DANGER = "danger"
    BLIND = "blind"
    STARTING = "starting"

    @property
    def stops(self) -> bool:
        return self not in (GuardState.CLEAR, GuardState.WARNING)


@dataclass(frozen=True, slots=True, kw_only=True)
class Tracked:
    """A person whom the guard believes in, seen or not."""

    position_m: Vec2
    unseen_s: float


@dataclass(frozen=True, slots=True, kw_only=True)
class GuardStatus:
    state: GuardState
    cause: Reason | None
    danger_m: float  # how far the danger zone now reaches from the load
    people: tuple[Tracked, ...]

    @property
    def reason(self) -> str:
        return text(self.cause)


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    """What the autopilot thought when it gave a command."""

    phase: Phase
    cause: Reason | None = None  # why it waits, breaks off or has stopped
    height_m: float | None = None  # of the feet above the target
    estimate: Estimate | None = None
    corner_error_m: float | None = None  # at the worst twistlock, now
    contact_error_m: float | None = None  # a bound on the same at contact, if it went down now
    target_boxes_px: dict[str, tuple[float, float, float, float]] | None = None  # new this tick
    overrides: tuple[str, ...] = ()  # the safety filter's rules that changed the command
    guard: GuardStatus | None = None
    halted: bool = False  # the safety filter keeps the whole crane still, for `cause`
    by_hand: bool = False  # an operator steers by eye

    @property
    def reason(self) -> str:
        return text(self.cause)

    def is_news_after(self, before: "Status | None") -> bool:
        """Whether the phase or the kind of reason has changed, and not only a figure."""
        return not (before and self.phase is before.phase and is_same(self.cause, before.cause))


@dataclass(frozen=True, slots=True, kw_only=True)
class Tick:
    """One turn of the loop: all that the autopilot was given, and all that it answered."""

    now_s: float
    telemetry: Telemetry | None
    observations: tuple[Observation, ...]
    command: Command
    status: Status
    rig: RigState | None = None
