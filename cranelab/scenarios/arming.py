"""What the rig file and the scenario alone say against running, or against arming."""

import math
from collections.abc import Iterator

import numpy as np

from cranelab.control.params import DEFAULT_PARAMS
from cranelab.core.axes import Axes
from cranelab.core.crane import CraneSpec
from cranelab.core.nominal import NominalConfig
from cranelab.hil.findings import Finding
from cranelab.scenarios.mission import Mission, drawn_cameras, uses_camera
from cranelab.scenarios.nominal import GUARD_FLOORS, nominal_config
from cranelab.scenarios.rig import SPREADER_CAMERAS, Rig
from cranelab.scenarios.safeguards import safeguards
from cranelab.scenarios.schema import Scenario
from cranelab.scenarios.zone_coverage import watched, zones_m


def objections(scenario: Scenario, mission: Mission) -> Iterator[Finding]:
    """`scenario` is already `on_rig`."""
    rig, nominal = mission.rig, nominal_config(scenario, mission)
    for cause in _not_for_a_rig(scenario):
        yield Finding("scenario", cause, "it is for simulation only", "running")
    if mission.first_motion is None:
        yield from _spreader_cameras(scenario, rig, nominal.crane)
    if rig.commands_hardware:
        yield from _pretence(scenario, rig)
        yield from _ranges(rig, nominal.crane.axes)
        yield from safeguards(rig, sets_down=scenario.task in ("stack", "cycle"))
        yield from _emulated_sight(scenario, mission)
    if scenario.task != "pick" and mission.first_motion is None and not rig.stacks_surveyed:
        found = f"a {scenario.task} moves its load over stacks that its cameras do not see"
        fix = "check that none is higher than the scenario says, and set stacks_surveyed: true"
        yield Finding("stacks", found, fix)
    if scenario.crane.side_shift_mm and "side_shift" not in nominal.crane.axes:
        found = "it is not commanded, so it must stay centred or be counted in the trolley's tags"
        yield Finding("side shift", found)
    if scenario.zones and not rig.zone_cameras:
        fix = "add zone cameras, or take the zones out"
        yield Finding("guard", "the scenario has zones, and the rig has no camera for them", fix)
    if rig.zone_cameras:
        yield from _zone_cameras(scenario, mission, nominal)


def _not_for_a_rig(scenario: Scenario) -> Iterator[str]:
    if scenario.supervisor != "enforce":
        yield "with `supervisor: observe`, its safety filter is not enforced"
    for fault in scenario.faults:
        if fault.kind not in ("camera_freeze", "camera_cover", "camera_drop"):
            yield f"it injects a {fault.kind}"


def _pretence(scenario: Scenario, rig: Rig) -> Iterator[Finding]:
    unreal = {"sim": "sim", "file": "a recording"}
    parts = [
        f"{name} is {unreal[it.kind]}" for name, it in rig.cameras.items() if it.kind in unreal
    ]
    parts += [f"the {name} is sim" for name, axis in rig.by_axis.items() if axis.profile == "sim"]
    parts += [f"the {name} is sim" for name in ("spreader", "operator") if not getattr(rig, name)]
    parts += ["the sensor is ideal"] * scenario.perception.is_ideal
    parts += ["the scenario injects faults"] * bool(scenario.faults)
    if parts:
        fix = "" if rig.bench else "only if these drives carry no load, set bench: true"
        yield Finding("bench", f"the drives are real, but {', '.join(parts)}", fix)
    elif rig.bench:
        yield Finding("bench", "the rig file says that no load hangs from these drives")


def _emulated_sight(scenario: Scenario, mission: Mission) -> Iterator[Finding]:
    """A twin of the emulator's crane would swing at its own times."""
    rig = mission.rig
    if not (rig.is_for_the_emulator and rig.is_a_whole_crane):
        return
    if scenario.perception.is_ideal and rig.emulator is None:
        found = "the ideal sensor's readings must come from it, and this file does not say where"
        yield Finding("emulator", found, "use the rig file of a new `cranelab serve`")
    if drawn := [
        one for one in drawn_cameras(scenario, rig) if uses_camera(scenario, mission, one)
    ]:
        fix = "give this command the same `--set perception.…=ideal` as `cranelab serve`"
        yield Finding("emulator", f"it streams no {', '.join(drawn)}", fix)


def _spreader_cameras(scenario: Scenario, rig: Rig, spec: CraneSpec) -> Iterator[Finding]:
    if scenario.perception.holes == "ideal":
        return
    if missing := [name for name in SPREADER_CAMERAS if name not in rig.cameras]:
        yield Finding("cameras", f"{' and '.join(missing)}: not named", "add them", "running")
        return
    a, b = spec.cameras
    live = all(camera.kind in ("rtsp", "usb") for camera in rig.spreader_cameras)
    # With the same turn about the spreader's middle, each view is just what the other's could be.
    if live and np.dot(np.array(a.rotation)[:, 0], np.array(b.rotation)[:, 0]) < 0:
        yield Finding(
            "cameras",
            "if the spreader's two were swapped, nothing would show it, and it would steer away",
            "turn one picture by 180°, in its mount or its settings, so that both have the same"
            " `right`; then calibrate that camera again",
        )
    max_ms = 1000 * DEFAULT_PARAMS.approach.max_latency_s
    for name in SPREADER_CAMERAS:
        if (latency_ms := rig.cameras[name].latency_ms or 0) > max_ms:
            fix = f"no landing is begun past {max_ms:g} ms; use its low-delay setting"
            yield Finding(f"camera {name}", f"its latency is {latency_ms:g} ms", fix)


def _zone_cameras(
    scenario: Scenario, mission: Mission, nominal: NominalConfig
) -> Iterator[Finding]:
    spec, guard, rig = nominal.crane, nominal.guard, mission.rig
    assert guard is not None
    if missing := rig.zone_cameras.keys() - {camera.name for camera in guard.cameras}:
        fix = "place it with cameras.zone.poles"
        yield Finding("zones", f"the scenario has no {min(missing)} to simulate", fix, "running")
        return
    for name, config in rig.zone_cameras.items():
        if config.kind != "sim" and not config.reference and uses_camera(scenario, mission, name):
            found = "nothing would show that it has been turned, or swapped with another"
            fix = "name the picture that it was calibrated on, in its `reference`"
            yield Finding(f"camera {name}", found, fix)
    for key, least in GUARD_FLOORS.items():
        if (asked := getattr(scenario.guard, key)) < least:
            yield Finding("zones", f"its {key} of {asked:g} counts as {least:g}, a rig's least")
    grid = watched(scenario, guard, nominal.block)
    polygons_m = zones_m(scenario, guard, nominal.block)
    ways_in_m = [way_m for polygon_m in polygons_m if (way_m := grid.way_in_m(polygon_m))]
    if ways_in_m:
        x_m, y_m = np.add(ways_in_m[0], mission.slot_m)
        found = f"a person could reach [{x_m:z.1f}, {y_m:z.1f}] unseen"
        found += f", in zones that reach {guard.warning_m(spec.axes):.1f} m"
        yield Finding("zones", found, "move or add a zone camera, or correct the scenario's yard")
    elif not all((grid.inside(polygon_m) & grid.seen).any() for polygon_m in polygons_m):
        yield Finding("zones", "the cameras see no open ground in a zone", "aim one at it")
    else:
        reach_m = guard.warning_m(spec.axes)
        yield Finding("zones", f"the cameras see every way to within {reach_m:.1f} m of the load")


def _ranges(rig: Rig, axes: Axes) -> Iterator[Finding]:
    for name, config in rig.by_axis.items():
        if config.command:
            counts = axes[name].max_speed / config.TO_SI / abs(config.command.scale or math.inf)
            try:
                config.command.address.as_stored(counts)
            except ValueError as error:
                yield Finding(name, f"at full speed, its command of {error}", "check its scale")
