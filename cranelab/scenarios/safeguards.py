"""What a rig file must have before real drives are armed: a guard, an operator and heartbeats."""

import re
from collections.abc import Iterator

from cranelab.hil.findings import Finding
from cranelab.hil.tags import Tag
from cranelab.scenarios.rig import Rig

_NAMES_NO_GUARD = re.compile(
    r"^\W*(not?|without|false|true|test(ing)?|any(thing)?)\W*$|^[\W\d]*$|^<.*>$|\?"
    r"|^(not |no (?!\d|access|entry)|without |n/?a\b)|\bno (guard|one|fence)"
    r"|\b(none|nothing|nobody|missing|disabled|unguarded|unfenced|unknown|placeholder|dummy)\b"
    r"|\b(to ?do|tb[acd]|fixme|xx+|ask|later|pending|yet|fill (me )?in|change ?me|to be)\b"
    r"|^(the |our |its )?(cranelab|(zone )?cameras?|guard)('s (guard|zone cameras))?\W*$",
    re.IGNORECASE,
)


def safeguards(rig: Rig, *, sets_down: bool) -> Iterator[Finding]:
    """With `sets_down`, the task ends by unlocking from a container."""
    yield _guard(rig)
    yield from _operator(rig)
    yield from _heartbeats(rig)
    yield from _twistlocks(rig, sets_down=sets_down)


def stated_safeguards(rig: Rig) -> str:
    """What arming takes the rig file's word for."""
    load = "bench: true, so no load may hang from the drives" if rig.bench else "bench: false"
    return " ".join(f"{load}; guarded_by: {rig.guarded_by or 'nothing; no drive is real'}".split())


def _guard(rig: Rig) -> Finding:
    fix = "name in guarded_by the system that guards it, such as a fence with a gate interlock"
    if rig.guarded_by is None:
        found = "nothing keeps people out of the area"
        if rig.zone_cameras:
            found += ": the zone cameras watch only the load, and not the wheels"
        return Finding("guard", found, fix)
    if _NAMES_NO_GUARD.search(" ".join(rig.guarded_by.replace("_", " ").split())):
        return Finding("guard", f"guarded_by says '{rig.guarded_by}', which is no guard", fix)
    return Finding("guard", f"left to {rig.guarded_by}")


def _operator(rig: Rig) -> Iterator[Finding]:
    if rig.operator is None and rig.bench and _driven_axes(rig) > 1:
        found = f"{_driven_axes(rig)} axes are driven, and no one holds an enable"
        yield Finding("operator", found, "give operator.enable; a bench may drive one axis without")
    if rig.operator and rig.operator.emergency_stop is None and not rig.bench:
        fix = "give operator.emergency_stop, or its release could start the crane"
        yield Finding("operator", "the emergency stop is not read", fix)


def _twistlocks(rig: Rig, *, sets_down: bool) -> Iterator[Finding]:
    """Either cranelab turns the twistlocks both ways, or the driver does."""
    lock, unlock = (rig.spreader.lock, rig.spreader.unlock) if rig.spreader else (None, None)
    if lock and not unlock:
        found = "`lock` is off during the lift, and a PLC that takes it for a level would unlock"
        if sets_down:
            found = "this task sets a container down, and cranelab has `lock` but cannot unlock"
        yield Finding("spreader", found, "give the PLC a separate request, in spreader.unlock")
    elif unlock and not lock:
        fix = "give spreader.lock too, or leave both to the driver"
        yield Finding("spreader", "cranelab has `unlock`, but the driver locks", fix)


def _heartbeats(rig: Rig) -> Iterator[Finding]:
    """A drive with a status word has its own timeout. A PLC keeps its last values, both ways."""
    axes = rig.by_axis.values()
    # Only a device that its link tells apart can be a drive, and one with a `plain` axis is a PLC.
    statuses = [axis.status for axis in axes if axis.status]
    drives = {_device(tag) for tag in statuses if tag.address.device is not None}
    drives -= {_device(axis.command) for axis in axes if axis.command and not axis.status}
    wires = [wire for wire in rig.wires() if wire.tag.fixed is None]
    plcs = [wire for wire in wires if _device(wire.tag) not in drives]
    commanded = {_device(w.tag) for w in plcs if w.written and w.path[0] == "spreader"}
    commanded |= {_device(axis.command) for axis in axes if axis.command and not axis.status}
    to_axes = [w.tag for w in wires if w.written and w.path[0] == "axes"]
    commanded |= {_device(tag) for tag in to_axes if rig.links[tag.address.link].ALWAYS_A_PLC}
    if rig.spreader and rig.spreader.unlock:  # a drive's own timeout would not clear it
        commanded.add(_device(rig.spreader.unlock))
    relied_on = {w.tag.address.link for w in plcs if w.path[0] in ("operator", "spreader")}
    for name, link in rig.links.items():
        out = link.heartbeat.out if link.heartbeat else None
        if any(at[0] == name and (out is None or _device(out) != at) for at in commanded):
            found = "if this computer died, its PLC would keep the last command"
            fix = "give each commanded PLC a link with a heartbeat: `out` on that PLC, and `back`"
            yield Finding(f"link {name}", found, fix)
        elif name in relied_on and not link.heartbeat and not (rig.bench and _driven_axes(rig) < 2):
            found = "if its PLC stopped, the enable and the spreader's signals would stand"
            yield Finding(f"link {name}", found, "give it a heartbeat.back")


def _device(tag: Tag) -> tuple[str, int | None]:
    return tag.address.link, tag.address.device


def _driven_axes(rig: Rig) -> int:
    return sum(axis.is_driven for axis in rig.by_axis.values())
