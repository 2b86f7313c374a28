"""A rig can unlock, and never does in the air: the PLC, the request's bit, and arming."""

from dataclasses import replace

import pytest

from cranelab.core.signals import Command, Lock, LockRequest
from cranelab.core.units import TICK_S
from cranelab.hil.bus import Bus
from cranelab.hil.inspection import inspect
from cranelab.hil.servers.twistlocks import LOCK_TOO_SOON, UNLOCK_TOO_SOON, UNLOCK_UNDER_LOAD
from cranelab.hil.signals import as_raw, is_set
from cranelab.scenarios.layout import first_landing
from tests.hil.stepped import SteppedRig

SPREADER_N = 12_000 * 9.81
CHECK = "unlock under a hanging load"
either_protocol = pytest.mark.parametrize("protocol", ["modbus", "opcua"])


def ask(rig, request):
    """As any commander could, with no safety filter."""
    rig.plc.memory.receive(as_raw([(getattr(rig.rig.spreader, request), True)]))


def unlock_is_on(rig):
    return is_set(rig.rig.spreader.unlock, rig.plc.memory.values)


def unlock_check(rig):
    result = rig.crane.judged(realtime_factor=1.0, renderer=None)
    return next(check for check in result.checks if check.name == CHECK)


def spreader_fixes(rig, bus, *, laden):
    load_kg = first_landing(rig.scenario).gross_kg if laden else 0.0
    findings = inspect(rig.rig, bus, bus.latest(), SPREADER_N, bench=True, load_kg=load_kg)
    return " ".join(f"{one.found}; {one.fix}" for one in findings if one.fix)


@either_protocol
def test_an_unlock_under_a_hanging_load_is_refused_and_fails_the_run(protocol):
    with SteppedRig(protocol, scenario="stack") as rig:
        assert unlock_check(rig).passed
        for _ in range(round(2 / TICK_S)):  # longer than the twistlocks take to turn
            ask(rig, "unlock")
            rig.pass_a_tick()
        assert rig.crane.sim.read().all_locks(Lock.LOCKED)
        assert rig.events == [UNLOCK_UNDER_LOAD]
        assert (unlock_check(rig).passed, unlock_check(rig).value) == (False, "asked for")


@pytest.mark.parametrize(
    ("request_", "locks", "pins", "load_share", "given", "events"),
    [
        ("unlock", Lock.LOCKED, 4, 0.4, LockRequest.UNLOCK, []),
        ("unlock", Lock.LOCKED, 3, 0.0, LockRequest.KEEP, [UNLOCK_TOO_SOON]),
        ("unlock", Lock.LOCKED, 4, 0.9, LockRequest.KEEP, [UNLOCK_TOO_SOON]),
        ("unlock", Lock.LOCKED, 4, float("nan"), LockRequest.KEEP, [UNLOCK_TOO_SOON]),
        ("unlock", Lock.TURNING, 4, 1.2, LockRequest.KEEP, [UNLOCK_UNDER_LOAD]),
        ("unlock", Lock.OPEN, 0, 1.05, LockRequest.UNLOCK, []),  # left on as the spreader rises
        ("lock", Lock.OPEN, 3, 0.4, LockRequest.KEEP, [LOCK_TOO_SOON]),
        ("lock", Lock.OPEN, 4, 1.0, LockRequest.LOCK, []),
    ],
)
def test_the_plc_turns_the_twistlocks_only_when_landed_and_opens_them_only_on_slack_ropes(
    request_, locks, pins, load_share, given, events
):
    with SteppedRig() as rig:
        ask(rig, request_)
        telemetry = replace(
            rig.crane.sim.read(),
            locks=(locks,) * 4,
            landed_pins=tuple(corner < pins for corner in range(4)),
            rope_load_n=load_share * SPREADER_N,
        )
        assert (rig.plc.command(telemetry).lock, rig.events) == (given, events)


def keep_unlocking(rig, ticks):
    for _ in range(ticks):
        rig.drives.read()
        rig.drives.write(Command(until_s=rig.now_s + 0.1, power=True, lock=LockRequest.UNLOCK))
        rig.pass_a_tick()


@either_protocol
@pytest.mark.parametrize(
    ("part", "setting", "value", "within_s"),
    [
        ("desk", "enable", False, 0.04),
        ("desk", "emergency_stop", True, 0.04),
        ("desk", "not_a_number", True, 0.04),
        ("desk", "frozen", True, 0.12),
        ("wire", "replies", False, 0.04),
        ("wire", "requests", False, 0.24),  # only the PLC can clear it
    ],
)
def test_the_unlock_bit_is_cleared_after_a_stop_a_fault_or_a_lost_link(
    protocol, part, setting, value, within_s
):
    with SteppedRig(protocol) as rig:
        keep_unlocking(rig, 20)
        assert unlock_is_on(rig)
        setattr(rig.wire if part == "wire" else rig.plc.desk, setting, value)
        keep_unlocking(rig, round(within_s / TICK_S))
        assert not unlock_is_on(rig)
        keep_unlocking(rig, 10)
        assert not unlock_is_on(rig)


@either_protocol
@pytest.mark.parametrize("ending", ["closes", "hangs"])
def test_the_last_word_to_the_plc_clears_the_unlock_bit_however_the_run_ends(protocol, ending):
    with SteppedRig(protocol) as rig:
        written = []
        rig.wire.on_write = lambda values: written.append(is_set(rig.rig.spreader.unlock, values))
        keep_unlocking(rig, 5)
        assert written[-1]
        if ending == "closes":
            rig.drives.close(rig.pass_a_tick)
        for _ in range(6):
            rig.pass_a_tick()
        assert not written[-1]


@either_protocol
def test_arming_is_refused_if_the_unlock_bit_is_found_on(protocol):
    with SteppedRig(protocol) as rig:
        assert spreader_fixes(rig, Bus(rig.rig, to_command=True), laden=False) == ""
        ask(rig, "unlock")
        said = spreader_fixes(rig, Bus(rig.rig, to_command=True), laden=False)
        assert "spreader.unlock is already on" in said


@pytest.mark.parametrize(
    ("scenario", "laden", "scale", "said"),
    [
        ("stack", True, 1, ""),
        ("stack-empty-20ft", True, 1, ""),
        ("stack", True, 0.001, "could pass for slack"),  # kN taken for N
        ("stack-empty-20ft", True, 0.5, "could pass for slack"),  # half of the ropes
        ("stack", True, 0.6, "could pass for slack"),  # tared to the spreader
        ("stack", True, 9.81, "check rope_load_n's scale"),
        ("stack", False, 1, "all four twistlocks open"),
        ("pick", True, 1, "all four twistlocks locked"),
        ("pick", False, 0.45, "check rope_load_n's scale"),
    ],
)
def test_the_load_cell_must_show_what_hangs_at_the_start(scenario, laden, scale, said):
    with SteppedRig(scenario=scenario) as rig:
        rig.plc.desk.frozen = True
        rig.plc.memory.values[rig.rig.spreader.rope_load_n.address] *= scale
        rig.pass_a_tick()
        rig.pass_a_tick()
        fixes = spreader_fixes(rig, rig.bus, laden=laden)
        assert said in fixes if said else not fixes
