"""The `crane` section. Its defaults are those of a rubber-tyred gantry."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from cranelab.core.fields import Number, Pair, Section, Switch, Word, lower_case, merged

MAX_PHYSICS_HZ = 5000

Speed = Annotated[Number, Field(ge=0.25, le=10, description="Speed limit.")]
Accel = Annotated[Number, Field(ge=0.02, le=10, description="Acceleration limit.")]
Jerk = Annotated[Number, Field(ge=0.05, le=100, description="Jerk limit.")]
Lag = Annotated[Number, Field(ge=0, le=1000, description="Time constant of the speed loop.")]
Delay = Annotated[
    Number, Field(ge=0, le=1000, description="Dead time, which the autopilot is told.")
]
Step = Annotated[Number, Field(ge=0.0001, le=50, description="The encoder's step.")]

# Speeds are from makers' and buyers' documents. The rest is typical, and not measured.
_PRESETS: dict[str, dict[str, Any]] = {
    "rmg": {
        "trolley_sheave_spacing_m": (1.4, 5.6),
        "trolley": {"speed_mps": 0.8, "accel_mps2": 0.35},
        "gantry": {"speed_mps": 4.0, "accel_mps2": 0.4},
        "hoist": {"speed_mps": 1.0, "laden_speed_mps": 0.6, "accel_mps2": 0.4},
    },
    "sts": {
        "rope_length_m": 35.0,
        "spreader_mass_kg": 17_000.0,
        "sheave_spacing_m": (0.8, 5.45),
        "trolley_sheave_spacing_m": (1.3, 5.6),
        "sway_damping_ratio": 0.004,
        "trolley": {"speed_mps": 3.5, "accel_mps2": 0.78, "jerk_mps3": 3.0},
        "gantry": {"speed_mps": 0.83, "accel_mps2": 0.14},
        "hoist": {"speed_mps": 2.67, "laden_speed_mps": 1.33, "accel_mps2": 0.67, "jerk_mps3": 3.0},
    },
}


class Trolley(Section):
    speed_mps: Speed = 1.17
    accel_mps2: Accel = 0.3
    jerk_mps3: Jerk = 1.5
    lag_ms: Lag = 100.0
    encoder_mm: Step = 1.0
    delay_ms: Delay = 0.0


class Gantry(Trolley):
    speed_mps: Speed = 1.5
    accel_mps2: Accel = 0.2
    jerk_mps3: Jerk = 1.0
    lag_ms: Lag = 150.0


class Hoist(Trolley):
    speed_mps: Speed = 0.93
    laden_speed_mps: Annotated[Speed, Field(description="Speed limit with a container.")] = 0.47
    accel_mps2: Annotated[Accel, Field(ge=0.1)] = 0.3


class Skew(Section):
    fitted: Switch = True
    """Whether the crane has a skew drive. `skew: none` is short for `false`."""
    speed_degps: Speed = 1.0
    accel_degps2: Accel = 2.0
    jerk_degps3: Jerk = 10.0
    lag_ms: Lag = 100.0
    encoder_deg: Step = 0.005
    delay_ms: Delay = 0.0
    range_deg: Number = Field(default=5.0, ge=0.5, le=8)
    """Travel to each side."""

    @model_validator(mode="before")
    @classmethod
    def _none_is_one_word(cls, data: Any) -> Any:
        return {"fitted": False} if lower_case(data) == "none" else data


class Crane(Section):
    preset: Word[Literal["rtg", "rmg", "sts"]] = "rtg"
    """Rubber-tyred, rail-mounted or ship-to-shore. It gives the other keys their defaults."""
    rope_length_m: Number = Field(default=12.0, ge=3, le=60)
    """At the start, as the ropes hang. The trolley is built as high as this needs."""
    rope_offset_m: Number = Field(default=0.0, ge=-2, le=5)
    """How much longer the pendulum is than the hoist's encoder says. The autopilot is told."""
    spreader_mass_kg: Number = Field(default=12_000, ge=6000, le=40_000)
    """With its headblock."""
    sheave_spacing_m: tuple[
        Annotated[Number, Field(ge=0.4, le=2)], Annotated[Number, Field(ge=2, le=5.8)]
    ] = (1.0, 5.0)
    """In x and y, on the spreader."""
    trolley_sheave_spacing_m: (
        tuple[Annotated[Number, Field(ge=0.4, le=3)], Annotated[Number, Field(ge=2, le=8)]] | None
    ) = None
    """The same on the trolley, for splayed ropes. By default, they are parallel."""
    side_shift_mm: Number = Field(default=0.0, ge=0, le=250)
    """Travel to each side of the side shift, an axis that slides the spreader along x."""
    rope_stiffness_mn: Number = Field(default=60.0, ge=5, le=150)
    """EA of the falls at one corner, in meganewtons."""
    rope_damping_ms: Number = Field(default=5.0, ge=0, le=100)
    """Damping of rope stretch, as a multiple of the stiffness."""
    sway_damping_ratio: Number = Field(default=0.005, ge=0, le=0.3)
    """Of the free swing, before air drag."""
    wind_area_m2: Pair[Annotated[Number, Field(ge=0, le=60)]] = (8.0, 3.0)
    """The bare spreader's side and end."""
    wind_centre_m: Number = Field(default=0.4, ge=-3, le=3)
    """How far along the side from its middle the wind pushes."""
    physics_hz: Annotated[int, Field(strict=True, ge=200, le=MAX_PHYSICS_HZ, multiple_of=50)] = 250
    """Physics steps a second: a multiple of 50, since the loop runs at 50 Hz."""
    trolley: Trolley = Trolley()
    gantry: Gantry = Gantry()
    hoist: Hoist = Hoist()
    skew: Skew = Skew()

    @model_validator(mode="before")
    @classmethod
    def _with_its_preset(cls, keys: Any) -> Any:
        preset = lower_case(keys.get("preset")) if isinstance(keys, dict) else None
        return (
            merged(_PRESETS[preset], keys)
            if isinstance(preset, str) and preset in _PRESETS
            else keys
        )
