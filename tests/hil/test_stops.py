"""Stops, restarts and watchdogs, through the whole command path on the simulated clock."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cranelab.core.signals import Lock, LockRequest, Phase
from cranelab.core.units import TICK_S
from cranelab.hil.inspection import inspect
from cranelab.hil.poller import EXPIRED
from cranelab.hil.servers.drive import TORQUE_LOST, TRIPPED
from cranelab.hil.servers.plc import Desk
from cranelab.hil.watchdog_proof import WatchdogProof
from cranelab.runtime.emulator.emulator import Emulator
from cranelab.runtime.emulator.equipment import USUAL
from tests.hil.sequences import FAULTS, HARMLESS, play
from tests.hil.stepped import RESTING, SteppedRig, setup

PROTOCOLS, WATCHDOGS = ("modbus", "opcua"), ("commands", "any-message")
EVENTS = st.tuples(st.sampled_from(HARMLESS * 3 + FAULTS), st.integers(1, 40))


def moving(rig):
    rig.enable()
    rig.run(until=lambda: rig.speed > 0.2)
    return rig


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(EVENTS, max_size=10), st.sampled_from(PROTOCOLS), st.sampled_from(WATCHDOGS))
def test_nothing_moves_without_a_fresh_enable_or_after_a_latched_stop(events, protocol, watchdog):
    assert play([("cycle", 45), *events], protocol, watchdog).writes_of_motion > 0


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_enable_that_is_on_from_the_start_moves_nothing_and_nor_does_an_acknowledgement(
    protocol,
):
    assert (
        play([("tape", 50), ("cycle", 50), ("ack", 50)], protocol, "commands").writes_of_motion == 0
    )
    stop = [("cycle", 50), ("cycle", 100), ("ack", 60)]
    assert play(stop, protocol, "commands").restarts == 0
    assert play([*stop, ("cycle", 60)], protocol, "commands").restarts == 1


@pytest.mark.parametrize("watchdog", WATCHDOGS)
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_hung_loop_gets_the_stop_as_its_command_expires_and_stays_stopped(protocol, watchdog):
    with SteppedRig(protocol, watchdog=watchdog) as rig:
        moving(rig)
        for _ in range(round(0.1 / TICK_S)):
            rig.pass_a_tick()
        assert rig.references == [0] * 4
        rig.run(3)
        assert (rig.speed < RESTING, EXPIRED in rig.status.reason) == (True, True)
        assert rig.status.phase is Phase.FAULT


@pytest.mark.parametrize(
    ("protocol", "fault", "said"),
    [
        (
            "modbus",
            lambda plc: setattr(plc.drives["skew"], "faulted", True),
            "skew: its drive is in a fault",
        ),
        (
            "opcua",
            lambda plc: setattr(plc.desk, "not_a_number", True),
            "spreader.rope_load_n is not a number",
        ),
        ("modbus", lambda plc: setattr(plc.desk, "frozen", True), "the PLC's heartbeat stands"),
    ],
)
def test_a_fault_is_named_and_ends_the_move_in_a_stop(protocol, fault, said):
    with SteppedRig(protocol) as rig:
        fault(moving(rig).plc)
        rig.run(until=lambda: rig.status.phase is Phase.FAULT)
        assert said in rig.status.reason
        for _ in range(150):
            rig.step()
            assert not any((*rig.command.all_speeds, rig.command.power, *rig.references))
        assert (rig.speed < RESTING, TORQUE_LOST in rig.events) == (True, False)


@pytest.mark.parametrize(("watchdog", "runs_on"), [("commands", False), ("any-message", True)])
def test_the_emulators_second_kind_of_watchdog_is_fed_by_reads(watchdog, runs_on):
    with SteppedRig(watchdog=watchdog) as rig:
        moving(rig)
        for _ in range(100):
            rig.pass_a_tick(polling=False)
            rig.wire.read(list(rig.plc.memory.values))
        assert (rig.speed > 0.1) == runs_on


def test_an_abb_drive_that_times_out_runs_on_until_its_brake_drops():
    with SteppedRig("modbus", "start.offset_m=[0.9, 0]") as rig:
        moving(rig).run(until=lambda: abs(rig.crane.sim.read().speeds[0]) > 0.2)
        while TRIPPED not in rig.events:
            rig.pass_a_tick(polling=False)
        speeds = []
        for _ in range(25):
            rig.pass_a_tick(polling=False)
            speeds.append(abs(rig.crane.sim.read().speeds[0]))
        assert speeds[5] == speeds[0] > 0.15
        assert speeds[-1] < RESTING  # where its ramp, of 0.3 m/s², would have taken a second
        assert TORQUE_LOST not in rig.events


@pytest.mark.parametrize("mode", ["pv", "vl"])
def test_a_whole_pick_lands_in_either_mode_and_never_asks_to_unlock(mode):
    with SteppedRig(cia402_mode=mode) as rig:
        unlock, requests = rig.rig.spreader.unlock, set()
        rig.wire.on_write = lambda values: requests.add(int(values[unlock.address]) >> unlock.bit)
        rig.enable()
        rig.run(until=lambda: rig.status.phase is Phase.DONE)
        assert (rig.crane.scorer.verdict()[0], requests) == ("landed", {0})
        assert rig.crane.sim.read().all_locks(Lock.LOCKED)
        assert rig.plc.command(rig.crane.sim.read()).lock is LockRequest.KEEP


@pytest.mark.parametrize(
    ("axis", "setting", "value", "bench", "said"),
    [
        ("skew", "mode_display", 2, True, "mode pv is 3"),
        ("skew", "quick_stop_option", 0, True, "quick stop may coast"),
        ("skew", "disable_operation_option", 0, True, "set 0x605C to 1"),
        ("hoist", "watchdog.action", 2, True, "it runs on"),
        ("hoist", "watchdog.action", 3, True, "it runs on"),
        ("skew", "watchdog.action", 3, True, "not known to stop it"),
        ("hoist", "watchdog.brake_control", 0, False, "it may coast"),
        ("hoist", "watchdog.brake_control", 0, True, None),
        ("hoist", "watchdog.brake_control", 1, False, None),
    ],
)
def test_a_drives_own_settings_can_refuse_arming(axis, setting, value, bench, said):
    with SteppedRig() as rig:
        tag = rig.rig.by_axis[axis]
        for name in setting.split("."):
            tag = getattr(tag, name)
        rig.bus.settings[tag.address] = value
        findings = inspect(rig.rig, rig.bus, rig.bus.latest(), 12_000 * 9.81, bench=bench)
    fixes = [f"{one.found}; {one.fix}" for one in findings if one.fix]
    assert [said in one for one in fixes] == [True] * (said is not None)
    assert not any("braked stop" in one.found for one in findings if one.part == "hoist watchdog")


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    ("watchdog", "timeout_ms", "said", "is_sound"),
    [
        ("commands", 200, "ms after the last command", True),
        ("any-message", 250, "Reads reset it too", True),
        ("commands", 400, "it still ran", False),
        ("any-message", 2000, "it still ran", False),
        ("commands", 0, "it still ran", False),
    ],
)
def test_the_watchdog_is_proved_at_rest_whatever_the_rig_file_says(
    protocol, watchdog, timeout_ms, said, is_sound
):
    with SteppedRig(protocol, only="trolley", watchdog=watchdog) as rig:
        rig.plc.memory.values[rig.rig.axes.trolley.watchdog.timeout_ms.address] = timeout_ms
        rig.enable()
        rig.run(until=lambda: rig.status.phase is Phase.DONE)
        at_m = rig.crane.sim.read().position
        proof = WatchdogProof("trolley", rig.rig, rig.bus, rig.drives, rig.pass_a_tick).run()
        assert (said in proof.found, not proof.fix) == (True, is_sound), proof
        assert rig.crane.sim.read().position == pytest.approx(at_m, abs=1e-3)


def test_the_proof_of_a_hoists_watchdog_says_how_far_it_sank():
    with SteppedRig(only="hoist") as rig:
        rig.enable()
        rig.run(until=lambda: rig.status.phase is Phase.DONE)
        proof = WatchdogProof("hoist", rig.rig, rig.bus, rig.drives, rig.pass_a_tick).run()
    # 0.15 s of falling at 1 m/s², and as long to stop, in whole ticks.
    sank_m = float(re.search(r"moved (\S+) m before", proof.found)[1])
    assert sank_m == pytest.approx(0.15**2, abs=0.005)


def test_a_late_link_is_not_blamed_on_the_plcs_heartbeat():
    with SteppedRig() as rig:
        for _ in range(4):
            rig.pass_a_tick(polling=False)
        assert "its replies are late" in rig.bus.trouble("crane")
        rig.pass_a_tick()
        rig.plc.desk.frozen = True
        for _ in range(5):
            rig.pass_a_tick()
        assert "heartbeat stands" in rig.bus.trouble("crane")


def test_each_drill_does_what_it_says_until_it_is_mended():
    emulator = Emulator(*setup("modbus", USUAL, ()))
    for words in ("release", "tape", "nan", "freeze", "estop", "Trip skew"):
        emulator.drill(words)
    plc, broken = emulator.plc, {"not_a_number": True, "frozen": True, "emergency_stop": True}
    assert (plc.desk, plc.drives["skew"].faulted) == (
        Desk(enable=False, taped=True, **broken),
        True,
    )
    emulator.drill("mend")
    assert (plc.desk, plc.drives["skew"].faulted) == (Desk(enable=False), False)
    emulator.sim.close()
