"""The scenario file. Every key has a default, and carries its unit."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cranelab.core.containers import SizeName
from cranelab.core.fields import Number, Pair, PhaseName, Section, Switch, Whole, Word, lower_case
from cranelab.scenarios.cameras import Cameras
from cranelab.scenarios.crane import Crane
from cranelab.scenarios.expect import Expect
from cranelab.scenarios.people import Guard, Traffic, Worker, Zone


class Yard(Section):
    container: Word[SizeName] = "40ft"
    """The size of every box in the block."""
    cargo_kg: Number = Field(default=10_000, ge=0, le=32_000)
    """In the target, on top of its tare."""
    rows: Whole = Field(default=5, ge=1, le=9)
    """The target's is the middle one."""
    bays: Whole = Field(default=2, ge=1, le=4)
    """The target's is the last, with open ground on its +y side."""
    tier: Whole = Field(default=2, ge=1, le=6)
    """The target is the top box of a stack this high."""
    neighbour_tiers: Pair[Annotated[Whole, Field(ge=0, le=6)]] | None = None
    """Heights of the stacks on its −x and +x sides. By default, level with it."""
    row_gap_m: Number = Field(default=0.4, ge=0.3, le=3)
    """Between rows. Any closer, and a neighbour's hole could pass for the target's."""
    bay_gap_m: Number = Field(default=0.4, ge=0.3, le=3)
    """End to end. The cameras reach 0.22 m into it."""
    wear: Number | None = Field(default=None, ge=0, le=1)
    """From new paint to chalked and rusty. By default, drawn for each box."""
    water_in_holes: Number = Field(default=0.0, ge=0, le=1)
    """The share of top castings that have water standing in them."""
    debris_in_holes: Number = Field(default=0.0, ge=0, le=1)
    """The share that are half full of sand, grit or leaves."""


class Start(Section):
    offset_m: Pair[Annotated[Number, Field(ge=-1, le=1)]] = (0.0, 0.0)
    """x and y of the whole block from where the job says. Only the cameras can reveal it."""
    skew_deg: Number = Field(default=0.0, ge=-10, le=10)
    """Turn of the whole block, anticlockwise from above."""
    height_m: Number = Field(default=3.0, ge=-20, le=20)
    """Of the spreader's feet above the target, if it hung straight."""
    sway_deg: Pair[Annotated[Number, Field(ge=-10, le=10)]] = (0.0, 0.0)
    """It is let go this far toward +x and +y from where it would hang at rest."""


class Weather(Section):
    visibility_m: Number = Field(default=10_000, ge=0.5, le=100_000)
    """Meteorological optical range: 5% of the contrast is left at this distance."""
    wind_mps: Number = Field(default=0.0, ge=0, le=40)
    """The mean at the load. Gusts come on top."""
    wind_from_deg: Number | None = Field(default=None, ge=-360, le=360)
    """A bearing: 0 blows from +y, and 90 from +x. By default, drawn from the seed."""
    turbulence: Number = Field(default=0.19, ge=0, le=0.5)
    """The gusts' standard deviation over the mean."""
    light: Word[Literal["day", "dusk", "night"]] = "day"
    """The sun's place and the cloud are drawn from the seed."""
    rain_mmph: Number = Field(default=0.0, ge=0, le=150)
    """Falling drops, their haze, cloud, and wet steel. Drops on the lens have their own key."""


class IdealSensor(Section):
    noise_mm: Number = Field(default=0.3, ge=0, le=50)
    """Standard deviation on each axis, at no range."""
    noise_mm_per_m: Number = Field(default=0.7, ge=0, le=50)
    """More for each metre of range, divided by the fog's transmission."""
    dropout: Number = Field(default=0.03, ge=0, le=1)
    """The chance that a hole is missed in a frame."""


class Perception(Section):
    holes: Word[Literal["yolo", "lbp", "ideal"]] = "yolo"
    """`ideal` reads the simulator's truth instead of pixels: for fast tuning only."""
    model: str | None = Field(default=None, max_length=4096)
    """A file from `cranelab train`, relative to the scenario. By default, the shipped model."""
    margin: Number = Field(default=1.0, ge=0.1, le=10)
    """The tracked region reaches this many windows beyond the last hit on each side."""
    latency_ms: Number = Field(default=20.0, ge=0, le=1000)
    """What detection costs on the simulated clock, on top of the camera's latency."""
    dehaze: Switch = False
    """Dark-channel dehazing before the detector."""
    people: Word[Literal["hog", "ideal", "none"]] = "none"
    """`none` turns the guard off. It is `hog` where there are workers, zones or zone cameras."""
    people_model: str | None = Field(default=None, max_length=4096)
    """A file from `cranelab train people`, relative to the scenario."""
    people_latency_ms: Number = Field(default=80.0, ge=0, le=1000)
    """What finding people costs on the simulated clock."""
    ideal: IdealSensor = IdealSensor()

    @property
    def is_ideal(self) -> bool:
        return "ideal" in (self.holes, self.people)

    @model_validator(mode="before")
    @classmethod
    def _model_names_its_detector(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and str(keys.get("model")).lower().endswith(".npz"):
            return {"holes": "lbp"} | keys
        return keys

    @model_validator(mode="after")
    def _model_fits_the_detector(self) -> Self:
        suffix = {"yolo": ".onnx", "lbp": ".npz"}.get(self.holes)
        if suffix and self.model and not self.model.lower().endswith(suffix):
            raise ValueError(
                f"a model for holes: {self.holes} is a {suffix} file, not {self.model}"
            )
        return self


class AntiswayParams(Section):
    bandwidth_radps: Number = Field(default=1.8, ge=0.1, le=6)
    """Of the closed loop at its stiffest, near the goal."""
    damping_ratio: Number = Field(default=0.65, ge=0.05, le=2)
    """Of the swing, in that loop."""
    integral_per_s: Number = Field(default=0.02, ge=0, le=2)
    """ki over kp."""
    effort: Number = Field(default=0.9, ge=0.1, le=1)
    """The share of each drive's acceleration to plan with."""


class PidParams(Section):
    kp_per_s: Number = Field(default=0.007, ge=-100, le=100)
    """Speed for each unit of error."""
    ki_per_s2: Number = Field(default=0.0001, ge=-100, le=100)
    """Speed for each unit of its integral."""
    kd: Number = Field(default=-0.55, ge=-100, le=100)
    """Speed for each unit of its rate. With the drives' lag, a negative one damps the swing."""


class AntiswayController(Section):
    kind: Literal["antisway"] = "antisway"
    params: AntiswayParams = AntiswayParams()


class PidController(Section):
    kind: Literal["pid"] = "pid"
    params: PidParams = PidParams()


def _with_kind(value: Any) -> Any:
    if isinstance(value, str):
        value = {"kind": value}
    if isinstance(value, dict):
        return value | {"kind": str(value.get("kind", "antisway")).lower()}
    return value


CameraName = Literal[
    "spreader", "spreader-a", "spreader-b", "zone", "zone-a", "zone-b", "zone-c", "zone-d"
]


class Fault(Section):
    kind: Word[Literal["camera_freeze", "camera_cover"]]
    """A frozen camera repeats its last picture under new time stamps."""
    camera: Word[CameraName] = "spreader"
    """`spreader` and `zone` are all of their kind; `spreader-a` is at the +x +y corner."""
    at_s: Number | None = Field(default=None, ge=0)
    """When it starts. With neither this nor `at_phase`, it is there from the start."""
    at_phase: PhaseName | None = None
    """Or the phase at whose first entry it starts."""
    for_s: Number | None = Field(default=None, gt=0)
    """How long it lasts. By default, to the end."""

    @model_validator(mode="after")
    def _starts_once(self) -> Self:
        if self.at_s is not None and self.at_phase is not None:
            raise ValueError("give at_s or at_phase, not both")
        return self


class Scenario(Section):
    format: Literal[1] = 1
    """The version of this file format."""
    name: str = Field(default="scenario", min_length=1, max_length=200)
    """By default, the file's name."""
    seed: Whole = Field(default=1, ge=0, lt=2**63)
    """Every random draw comes from it."""
    task: Word[Literal["pick"]] = "pick"
    """Land, lock, and lift the target 0.3 m."""
    timeout_s: Number = Field(default=120.0, gt=0, le=36_000)
    """Simulated time allowed."""
    crane: Crane = Crane()
    yard: Yard = Yard()
    start: Start = Start()
    weather: Weather = Weather()
    cameras: Cameras = Cameras()
    perception: Perception = Perception()
    controller: Annotated[
        AntiswayController | PidController, Field(discriminator="kind"), BeforeValidator(_with_kind)
    ] = AntiswayController()
    workers: tuple[Worker, ...] = Field(default=(), max_length=50)
    traffic: Traffic = Traffic()
    zones: tuple[Zone, ...] = Field(default=(), max_length=20)
    guard: Guard = Guard()
    faults: tuple[Fault, ...] = Field(default=(), max_length=1000)
    expect: Expect = Expect()

    @model_validator(mode="before")
    @classmethod
    def _people_turn_the_guard_on(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        cameras, perception = keys.get("cameras") or {}, keys.get("perception") or {}
        if not (isinstance(cameras, dict) and isinstance(perception, dict)):
            return keys
        if "zone" in cameras or any(
            (keys.get("workers"), keys.get("zones"), perception.get("people_model"))
        ):
            perception = {"people": "hog"} | perception
        if lower_case(perception.get("people", "none")) == "none":
            return keys
        zone = {} if cameras.get("zone") is None else cameras["zone"]
        return keys | {"perception": perception, "cameras": cameras | {"zone": zone}}

    @property
    def is_guarded(self) -> bool:
        return self.perception.people != "none"
