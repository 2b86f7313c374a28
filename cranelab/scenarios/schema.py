"""The scenario file. Every key has a default, and carries its unit."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from cranelab.core.containers import SizeName
from cranelab.core.fields import Number, Pair, Section, Whole, Word, lower_case
from cranelab.scenarios.cameras import Cameras
from cranelab.scenarios.changes import MAX_CHANGES, Change
from cranelab.scenarios.controller import AntiswayController, ControllerConfig
from cranelab.scenarios.crane import Crane
from cranelab.scenarios.errors import Errors
from cranelab.scenarios.expect import Expect
from cranelab.scenarios.faults import Fault
from cranelab.scenarios.people import Guard, Traffic, Worker, Zone
from cranelab.scenarios.perception import Perception

MAX_WORKERS = 50


class Yard(Section):
    container: Word[SizeName] = "40ft"
    """The size of every box in the block."""
    cargo_kg: Number = Field(default=10_000, ge=0, le=32_000)
    """In the target, on top of its tare."""
    cargo_offset_m: tuple[
        Annotated[Number, Field(ge=-0.3, le=0.3)], Annotated[Number, Field(ge=-1.5, le=1.5)]
    ] = (0.0, 0.0)
    """Of the cargo's centre of mass, across and along."""
    rows: Whole = Field(default=5, ge=1, le=17)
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
    askew_mm: Number = Field(default=0.0, ge=0, le=50)
    """The top box of each stack is shifted by up to this, across and along."""
    askew_deg: Number = Field(default=0.0, ge=0, le=0.5)
    """And turned by up to this."""
    tilt_mm: Number = Field(default=0.0, ge=0, le=50)
    """And tilted, so that one corner stands up to this much above another."""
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


class Destination(Section):
    row: Whole = Field(default=1, ge=-8, le=8)
    """From the target's, toward +x."""
    bay: Whole = Field(default=-1, ge=-3, le=0)
    """From the target's, toward +y."""


class Weather(Section):
    visibility_m: Number = Field(default=10_000, ge=0.5, le=100_000)
    """Meteorological optical range: 5% of the contrast is left at this distance."""
    wind_mps: Number = Field(default=0.0, ge=0, le=40)
    """The mean at the load. Gusts come on top."""
    wind_from_deg: Number | None = Field(default=None, ge=-360, le=360)
    """A bearing: 0 blows from +y, and 90 from +x. By default, drawn from the seed."""
    turbulence: Number = Field(default=0.19, ge=0, le=0.5)
    """The gusts' standard deviation over the mean."""
    wind_file: str | None = Field(default=None, max_length=4096)
    """A CSV of `time_s`, `wind_mps` and perhaps `from_deg`, in place of the mean and the gusts.
    It must last until `timeout_s` with no long gap, and be under 100 MiB.
    """
    light: Word[Literal["day", "dusk", "night"]] = "day"
    """The sun's place and the cloud are drawn from the seed."""
    rain_mmph: Number = Field(default=0.0, ge=0, le=150)
    """Falling drops, their haze, cloud, and wet steel. Drops on the lens have their own key."""


class Scenario(Section):
    format: Literal[1] = 1
    """The version of this file format."""
    name: str = Field(default="scenario", min_length=1, max_length=200)
    """By default, the file's name."""
    seed: Whole = Field(default=1, ge=0, lt=2**63)
    """Every random draw comes from it."""
    task: Word[Literal["pick", "stack", "cycle"]] = "pick"
    """Lock and lift the target; set a carried box on it; or take it to the `destination`."""
    timeout_s: Number = Field(default=120.0, gt=0, le=36_000)
    """Simulated time allowed."""
    crane: Crane = Crane()
    yard: Yard = Yard()
    start: Start = Start()
    destination: Destination = Destination()
    weather: Weather = Weather()
    cameras: Cameras = Cameras()
    perception: Perception = Perception()
    controller: ControllerConfig = AntiswayController()
    supervisor: Word[Literal["enforce", "observe"]] = "enforce"
    """With `observe`, the safety filter only counts what it would have changed in the
    controller's speeds. The guard and the interlock still act. A rig refuses it.
    """
    errors: Errors = Errors()
    workers: tuple[Worker, ...] = Field(default=(), max_length=MAX_WORKERS)
    traffic: Traffic = Traffic()
    zones: tuple[Zone, ...] = Field(default=(), max_length=20)
    guard: Guard = Guard()
    faults: tuple[Fault, ...] = Field(default=(), max_length=1000)
    changes: tuple[Change, ...] = Field(default=(), max_length=MAX_CHANGES)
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

    @property
    def all_workers(self) -> tuple[Worker, ...]:
        """Those who are there from the start, and then those who appear."""
        return (*self.workers, *(one.worker for one in self.changes if one.worker))
