"""What a look at a rig's drives shows, without writing to them."""

import math
from collections.abc import Iterator

from cranelab.core.fields import dotted
from cranelab.core.units import GRAVITY_MPS2, TICK_S
from cranelab.hil.axis import is_moving, read_axis
from cranelab.hil.axis_config import AxisConfig
from cranelab.hil.bus import Bus, Snapshot
from cranelab.hil.drive_settings import drive_settings
from cranelab.hil.findings import Finding
from cranelab.hil.profiles import State
from cranelab.hil.protocols.address import Values
from cranelab.hil.signals import at_corners, is_set, number, raw
from cranelab.hil.wiring import SpreaderConfig, Wiring

_BEYOND_TRAVEL = 0.05  # of the travel: a driver may go a little past our limits
_LOAD_WITHIN = 0.3  # of the expected weight


def inspect(
    wiring: Wiring,
    bus: Bus,
    now: Snapshot,
    spreader_weight_n: float,
    *,
    bench: bool,
    load_kg: float = 0.0,
) -> list[Finding]:
    """`load_kg` is the gross weight of a container that hangs from the spreader at the start."""
    values, lost = now.values | bus.settings, now.troubles
    findings = [_link(wiring, bus, name, lost.get(name, "")) for name in wiring.links]
    unread = set()
    for wire in wiring.wires():
        if wire.written or wire.tag.fixed is not None:
            continue
        if wire.tag.link in lost or not math.isfinite(values[wire.tag.address]):
            unread |= {wire.path[:1], wire.path[:2]}
            if wire.tag.link not in lost:
                fix = f"check its sensor, {wiring.links[wire.tag.address.link].DECODING}"
                findings.append(Finding(dotted(wire.path), "not a number", fix, "running"))
    for name, config in wiring.axes.by_name.items():
        if config.profile != "sim" and ("axes", name) not in unread:
            findings.append(_position(name, config, wiring, values))
            if config.is_driven:
                findings.append(_drive(name, config, values))
                findings += drive_settings(name, config, wiring, values, bench=bench)
    if wiring.spreader and ("spreader",) not in unread:
        findings.append(_spreader(wiring.spreader, values, spreader_weight_n, load_kg))
    if (operator := wiring.operator) and ("operator",) not in unread:
        if operator.emergency_stop and is_set(operator.emergency_stop, values):
            findings.append(Finding("operator", "the emergency stop is pressed", "release it"))
        else:
            held = "held" if is_set(operator.enable, values) else "not held"
            findings.append(Finding("operator", f"the enable is {held}"))
    return [*findings, *_standing_unlock(wiring, bus), *_other_commander(wiring, bus)]


def _link(wiring: Wiring, bus: Bus, name: str, trouble: str) -> Finding:
    config, part = wiring.links[name], f"link {name}"
    if trouble:
        fix = "check the cable, the address and the tags, and that the PLC's program runs"
        return Finding(part, f"{config.place}: {trouble}", fix, "running")
    found = f"{config.protocol} {config.place}, read in {1000 * bus.round_trip_s(name):.1f} ms"
    if name in bus.not_emulated:
        fix = (
            "the emulator's file arms only the emulator; for a real rig, take out `emulator`, and"
            " name in guarded_by the system that keeps people away"
        )
        return Finding(part, f"{found}, is not the emulator", fix)
    if bus.round_trip_s(name) > 1.5 * TICK_S:
        return Finding(part, found, "put the tags side by side, or use a faster line")
    return Finding(part, found)


def _position(name: str, config: AxisConfig, wiring: Wiring, values: Values) -> Finding:
    assert config.travel and config.position  # noqa: PT018
    reading, (low, high) = read_axis(config, values), config.travel
    position, spare = reading.position / config.TO_SI, _BEYOND_TRAVEL * (high - low)
    found = f"at {position:.6g} {config.UNIT}"
    if low <= position <= high:
        return Finding(name, f"at {position:z.3f} {config.UNIT}")
    found += f", outside its travel of {low:g} to {high:g}"
    if low - spare <= position <= high + spare:
        return Finding(name, found, "drive it back inside")
    address = config.position.address
    fix = f"check the position's scale and zero, {wiring.links[address.link].DECODING}"
    for setting, raw_position in address.other_readings(values[address]).items():
        other = read_axis(config, {**values, address: raw_position}).position / config.TO_SI
        if low <= other <= high:
            fix = f"with {setting} it would be {other:.3f} {config.UNIT}; or {fix}"
    return Finding(name, found, fix, "running")


def _drive(name: str, config: AxisConfig, values: Values) -> Finding:
    reading, part = read_axis(config, values), f"{name} drive"
    word = f" (status {int(raw(config.status, values)):#06x})" if config.status else ""
    found = f"{config.profile}, {reading.state}{word}"
    if reading.state in (State.FAULT, State.EMERGENCY):
        return Finding(part, found, "clear it at the drive: cranelab never resets a fault")
    if is_moving(config, reading) or reading.state is State.RUNNING:
        return Finding(part, f"{found}, under someone else's command", "have them stop it first")
    if config.profile == "abb" and config.status and not int(raw(config.status, values)) & 0x0200:
        return Finding(part, f"{found}, in local control", "switch it to remote")
    return Finding(part, found)


def _spreader(config: SpreaderConfig, values: Values, weight_n: float, load_kg: float) -> Finding:
    landed, locked, opened = (
        sum(at_corners(it, values)) for it in (config.landed, config.locked, config.open)
    )
    load_n = number(config.rope_load_n, values)
    found = (
        f"{landed} pins pressed, {opened} twistlocks open, {locked} locked, {load_n / 1000:.1f} kN"
    )
    low_n, high_n = (1 - _LOAD_WITHIN) * weight_n, (1 + _LOAD_WITHIN) * weight_n
    weighs = f"it weighs {weight_n / 1000:.1f} kN"
    if load_kg:
        if locked < 4 or opened:
            return Finding("spreader", found, "a set-down starts with all four twistlocks locked")
        # The margin stays the bare spreader's, so a cell that is tared to it cannot pass.
        low_n, high_n = (bound_n + load_kg * GRAVITY_MPS2 for bound_n in (low_n, high_n))
        weighs = (
            f"with the scenario's container hanging it reads {low_n / 1000:.0f} to"
            f" {high_n / 1000:.0f} kN, and a lower reading could pass for slack ropes; hoist the"
            " container clear, and state its yard.cargo_kg"
        )
    elif opened < 4 or locked:
        return Finding("spreader", found, "a pick starts with all four twistlocks open")
    elif landed:
        return Finding("spreader", found, "hoist it clear of the container")
    if not low_n <= load_n <= high_n:
        fix = f"{weighs}; check rope_load_n's scale and spreader_mass_kg"
        return Finding("spreader", found, fix)
    return Finding("spreader", found)


def _standing_unlock(wiring: Wiring, bus: Bus) -> Iterator[Finding]:
    unlock = wiring.spreader.unlock if wiring.spreader else None
    if unlock and any(unlock.address in seen and is_set(unlock, seen) for seen in bus.outputs):
        fix = "clear it at the PLC, and have the PLC clear it whenever our heartbeat stands"
        yield Finding("spreader", "the request in spreader.unlock is already on", fix)


def _other_commander(wiring: Wiring, bus: Bus) -> Iterator[Finding]:
    before, after = bus.outputs
    changing = [
        dotted(wire.path)
        for wire in wiring.wires()
        if wire.written and before.get(at := wire.tag.address, 0) != after.get(at, 0)
    ]
    if changing:
        found = f"something else writes {', '.join(changing)}"
        yield Finding("commander", found, "stop it: one rig has one commander")
