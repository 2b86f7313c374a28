"""The stored schemas of `/tick` and `/truth`, in the newest format.

The names and words here are the file's, and users' scripts and layouts depend on them. If a
signal's field is renamed, say so with `held_in`, and if it is reshaped, with `converted`. A new
field needs a line here and, unless it is optional, a value for older files in `migration.py`.
"""

from dataclasses import dataclass

from cranelab.core import signals
from cranelab.core.pose import Pose
from cranelab.core.reasons import Code, Reason
from cranelab.results.codec import (
    FLAG,
    NUMBER,
    TEXT,
    Codec,
    Kind,
    array,
    by_name,
    converted,
    derived,
    optional,
    record,
    word,
)
from cranelab.sim import truth

_PAIR, _TRIPLE, _BOX = (array(NUMBER, length) for length in (2, 3, 4))


@dataclass(frozen=True, slots=True)
class _StoredReason:
    """Foxglove needs one type for each field, so the figures are stored apart from the names."""

    code: str
    figures: dict[str, float]
    names: dict[str, str]
    causes: tuple[Reason, ...] = ()

    @classmethod
    def of(cls, reason: Reason) -> "_StoredReason":
        names = {key: it for key, it in reason.figures.items() if isinstance(it, str)}
        figures = {key: float(it) for key, it in reason.figures.items() if key not in names}
        return cls(reason.code.value, figures, names, reason.causes)

    def read(self) -> Reason:
        return Reason(Code(self.code), {**self.figures, **self.names}, self.causes)


def _reason(depth: int = 3) -> Kind:
    """With its causes, and theirs, to this depth."""
    causes = {"causes": array(_reason(depth - 1))} if depth else {}
    stored = record(
        _StoredReason, code=TEXT, figures=by_name(NUMBER), names=by_name(TEXT), **causes
    )
    return converted(stored, _StoredReason.of, _StoredReason.read)


_TELEMETRY = record(
    signals.Telemetry,
    measured_s=NUMBER,
    position=_TRIPLE,
    speed=_TRIPLE,
    rope_length_m=NUMBER,
    payout_mps=NUMBER,
    rope_load_n=NUMBER,
    tilt_rad=_PAIR,
    wind_mps=NUMBER,
    landed_pins=array(FLAG, 4),
    locks=array(word("open turning locked", signals.Lock), 4),
    axes=by_name(record(signals.AxisReading, position=NUMBER, speed=NUMBER)),
)
_HOLE = record(
    signals.Hole,
    position_m=_PAIR,
    covariance_m2=array(_PAIR, 2),
    box_px=_BOX,
)
_PERSON = record(
    signals.Person,
    position_m=_TRIPLE,
    sigma_m=NUMBER,
    box_px=_BOX,
    probability=NUMBER,
    score=optional(NUMBER),
    margin=derived(NUMBER),
)
_OBSERVATION = record(
    signals.Observation,
    camera=TEXT,
    captured_s=NUMBER,
    health=word("ok blind frozen obscured unproven moved", signals.Health),
    holes=array(_HOLE),
    people=array(_PERSON),
)
_COMMAND = record(
    signals.Command,
    until_s=NUMBER,
    x_mps=NUMBER,
    y_mps=NUMBER,
    skew_radps=NUMBER,
    payout_mps=NUMBER,
    lock=word("keep lock unlock", signals.LockRequest),
    alarm=word("off warning danger", signals.Alarm),
    power=FLAG,
    axes=by_name(NUMBER),
)
_ESTIMATE = record(
    signals.Estimate,
    error=_TRIPLE,
    error_rate=_TRIPLE,
    sway=_TRIPLE,
    frequency_radps=_TRIPLE,
    rope_length_m=NUMBER,
)
_GUARD = record(
    signals.GuardStatus,
    state=word("clear warning danger blind starting", signals.GuardState),
    reason=derived(TEXT),
    cause=optional(_reason()),
    danger_m=NUMBER,
    people=array(record(signals.Tracked, position_m=_PAIR, unseen_s=NUMBER)),
)
_STATUS = record(
    signals.Status,
    phase=word("search align descend land lock lift travel unlock done hold fault", signals.Phase),
    reason=derived(TEXT),
    cause=optional(_reason()),
    height_m=optional(NUMBER),
    estimate=optional(_ESTIMATE),
    corner_error_m=optional(NUMBER),
    contact_error_m=optional(NUMBER),
    target_boxes_px=optional(by_name(_BOX)),
    overrides=array(TEXT),
    guard=optional(_GUARD),
    halted=FLAG,
    by_hand=FLAG,
)
_RIG = record(
    signals.RigState,
    enabled=FLAG,
    acknowledged=FLAG,
    ready=FLAG,
    fault=TEXT,
    ending=TEXT,
    stalled=TEXT,
)
_TICK = record(
    signals.Tick,
    now_s=NUMBER,
    telemetry=optional(_TELEMETRY),
    observations=array(_OBSERVATION),
    command=_COMMAND,
    status=_STATUS,
    rig=optional(_RIG),
)

_POSE = record(Pose, position_m=_TRIPLE, quaternion=array(NUMBER, 4))
_TOUCH = record(
    truth.Touch,
    time_s=NUMBER,
    what=TEXT,
    on_target=FLAG,
    spreader=_POSE,
    descent_mps=NUMBER,
    swing_m=NUMBER,
    by_load=FLAG,
)
_WORKER = record(
    truth.Worker,
    pose=_POSE,
    gait_rad=NUMBER,
    walking=NUMBER,
    crouching=NUMBER,
)
_TRUTH = record(
    truth.Truth,
    time_s=NUMBER,
    spreader=_POSE,
    target=_POSE,
    trolley=_POSE,
    velocity_mps=_TRIPLE,
    spin_radps=_TRIPLE,
    wind_mps=_PAIR,
    touches=array(_TOUCH),
    drives_mps=NUMBER,
    workers=array(_WORKER),
    air=optional(record(truth.Air, visibility_m=NUMBER, light=word("day dusk night"))),
    underside=optional(_POSE),
    base=optional(_POSE),
    swing_m=NUMBER,
)

TICK, TRUTH = Codec("cranelab.Tick", _TICK), Codec("cranelab.Truth", _TRUTH)
