"""A scenario on a rig: what is stored with the run, and which of its parts are simulated."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, field_serializer

from cranelab.core.axes import MainAxisName
from cranelab.core.camera import CAMERA_ROLES
from cranelab.core.errors import InputError
from cranelab.core.units import Vec2
from cranelab.scenarios.cameras import ZoneCameras
from cranelab.scenarios.crane import Crane
from cranelab.scenarios.rig import SPREADER_CAMERAS, Rig
from cranelab.scenarios.schema import Scenario

Until = Literal["align", "land", "lock"]
_SPREADER_RATE_HZ, _ZONE_RATE_HZ = 15.0, 5.0


class Mission(BaseModel):
    """The loop counts x and y from the slot, as it does in simulation."""

    model_config = ConfigDict(frozen=True)

    rig: Rig
    armed: bool = False
    until: Until | None = None
    first_motion: MainAxisName | None = None  # one small step of this axis, in place of the move
    job_from: Literal["scenario", "plc", "here"] = "scenario"
    slot_m: Vec2 = (0.0, 0.0)  # in the crane's own coordinates
    heights_m: Vec2 | None = None  # of the target's top and its neighbours', if the PLC gave them

    @classmethod
    def of(cls, rig: Rig, *, here: bool = False, **asked: Any) -> Self:
        job_from = "here" if here else "scenario" if rig.job is None else "plc"
        return cls.model_validate({"rig": rig, "job_from": job_from, **asked})

    @field_serializer("rig")
    def _as_its_file(self, rig: Rig) -> dict[str, Any]:
        return rig.stored()


def on_rig(scenario: Scenario, rig: Rig) -> Scenario:
    """The rig file owns the crane and the cameras. Zone cameras turn the guard on."""
    crane, zone = scenario.crane, None
    if rig.crane is not None:
        own = {name: getattr(rig.crane, name) for name in Crane.model_fields}
        crane = Crane.model_validate(own | {"rope_length_m": crane.rope_length_m})
    people = scenario.perception.people.replace("none", "hog") if rig.zone_cameras else "none"
    if rig.zone_cameras:
        zone = scenario.cameras.zone or ZoneCameras()
    keys: dict[str, object] = {
        "crane": crane,
        "cameras": scenario.cameras.model_copy(update={"zone": zone}),
        "perception": scenario.perception.model_copy(update={"people": people}),
    }
    if not (rig.has_sim_cameras or scenario.perception.is_ideal):  # nothing could show them
        keys["workers"] = ()
    return scenario.model_copy(update=keys)


def is_wholly_emulated(rig: Rig) -> bool:
    """Whether the crane's truth is the emulator's, so that its ideal sensors must be used."""
    return rig.emulator is not None and rig.is_a_whole_crane


def needs_twin(scenario: Scenario, rig: Rig) -> bool:
    """Whether a simulated crane must run beside the real parts."""
    if is_wholly_emulated(rig):
        return bool(drawn_cameras(scenario, rig))
    pictured = rig.has_sim_cameras or scenario.perception.is_ideal
    return pictured or not rig.is_a_whole_crane


def drawn_cameras(scenario: Scenario, rig: Rig) -> list[str]:
    """The `sim` ones for which no ideal sensor stands in."""
    simulated = (name for name, config in rig.cameras.items() if config.kind == "sim")
    return [name for name in simulated if not is_ideal(scenario, name)]


def is_ideal(scenario: Scenario, camera: str) -> bool:
    config = scenario.perception
    return (config.holes if camera in SPREADER_CAMERAS else config.people) == "ideal"


def sees_a_twin(scenario: Scenario, rig: Rig) -> bool:
    """Whether the spreader that it steers is a simulated one, whose truth can be scored."""
    kinds = {camera.kind for camera in rig.spreader_cameras}
    return not is_wholly_emulated(rig) if scenario.perception.holes == "ideal" else kinds == {"sim"}


def uses_camera(scenario: Scenario, mission: Mission, name: str) -> bool:
    is_idle = name in SPREADER_CAMERAS and mission.first_motion is not None
    return not (is_idle or is_ideal(scenario, name))


def rate_hz(scenario: Scenario, rig: Rig, camera: str) -> float:
    """How often a camera's frames are searched."""
    config = rig.by_camera[camera]
    if config.kind == "sim":
        return scenario.cameras.of(CAMERA_ROLES[camera]).rate_hz
    return config.rate_hz or (_SPREADER_RATE_HZ if camera in SPREADER_CAMERAS else _ZONE_RATE_HZ)


def refuse_changes(scenario: Scenario) -> None:
    if scenario.changes:
        cause = "changes are for a simulated run, and not for a rig or the emulator; remove them"
        raise InputError(f"{scenario.name}: {cause}")
