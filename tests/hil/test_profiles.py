"""Against the words and bits that the ABB Drives profile and CiA 402 publish."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cranelab.hil.profiles import Abb, Cia402, Cia402Vl, State
from cranelab.hil.protocols.modbus.layout import layout
from cranelab.hil.servers.drive import TIMED_OUT, TORQUE_LOST, TRIPPED
from cranelab.hil.servers.plc import Plc
from cranelab.hil.wiring import Wiring
from tests.control.bench import HANGING, JOB, SPEC

STATUS = st.none() | st.integers(0, 0xFFFF)


@pytest.mark.parametrize(
    ("status", "state", "to_run", "to_stop"),
    [
        (0x0240, State.NOT_READY, 0x047E, 0x047E),  # after power-up
        (0x0270, State.NOT_READY, 0x047E, 0x047E),  # switch-on inhibited
        (0x0231, State.READY, 0x047F, 0x047E),
        (0x0031, State.NOT_READY, 0x047E, 0x047E),  # local control
        (0x0337, State.RUNNING, 0x047F, 0x047E),
        (0x02B7, State.RUNNING, 0x047F, 0x047E),  # with a warning
        (0x0253, State.EMERGENCY, 0x047E, 0x047E),
        (0x0238, State.FAULT, 0x047E, 0x047E),
    ],
)
def test_abb(status, state, to_run, to_stop):
    words = [Abb.control(status, run=run, moving=False) for run in (True, False)]
    assert (Abb.state(status), *words) == (state, to_run, to_stop)


@pytest.mark.parametrize(
    ("status", "state", "to_run", "to_stop"),
    [
        (0x0200, State.NOT_READY, 0x02, 0x02),
        (0x0240, State.READY, 0x06, 0x02),
        (0x0231, State.READY, 0x07, 0x07),
        (0x0233, State.READY, 0x0F, 0x07),
        (0x0637, State.RUNNING, 0x0F, 0x07),
        (0x0217, State.EMERGENCY, 0x02, 0x02),
        (0x020F, State.FAULT, 0x02, 0x02),
        (0x0228, State.FAULT, 0x02, 0x02),
    ],
)
def test_cia402(status, state, to_run, to_stop):
    words = [Cia402.control(status, run=run, moving=False) for run in (True, False)]
    assert (Cia402.state(status), *words) == (state, to_run, to_stop)


@settings(max_examples=500, derandomize=True)
@given(STATUS, st.booleans(), st.booleans())
def test_no_word_resets_a_fault_or_drops_a_moving_load(status, run, moving):
    abb, cia = (profile.control(status, run=run, moving=moving) for profile in (Abb, Cia402))
    assert (abb & 0x80, abb & 0x0A, cia & 0x80, cia & 0x02) == (0, 0x0A, 0, 0x02)
    if status is None or (status & 0x6F == 0x27 and moving):
        assert cia in (0x0F, 0x02)


class Bench:
    def __init__(self, axis, mode="pv"):
        self.events = []
        wiring = Wiring.model_validate(layout("127.0.0.1", 502, SPEC.axes, mode))
        self._plc = Plc(wiring, JOB, 120_000, lambda name, what: self.events.append(what))
        self.memory = self._plc.memory
        self.config, self._drive, self.now_s = (
            getattr(wiring.axes, axis),
            self._plc.drives[axis],
            time.monotonic(),
        )

    def send(self, word, for_s=0.02, speed=0.0):
        """The status word, and whether the motor is to turn."""
        memory, config = self.memory, self.config
        for _ in range(round(for_s / 0.02)):
            self.now_s += 0.02
            if word is not None:
                memory.values |= {config.control.address: word, config.command.address: 5000}
                memory.written_s[config.control.address] = self.now_s
            turning = self._drive.step(self.now_s, speed, emergency=False, enabled=True) != 0
        self._plc.show(HANGING)
        return int(memory.values[config.status.address]), turning


def test_the_emulated_hoist_needs_bit_0_low_first_and_follows_only_once_its_brake_is_open():
    hoist = Bench("hoist")
    status, turning = hoist.send(0x047F, 1.0)
    assert (status & 0x40, turning) == (0x40, False)
    assert hoist.send(0x047E) == (0x0231, False)
    assert hoist.send(0x047F, 0.3) == (0x0237, False)
    assert hoist.send(0x047F, 0.2) == (0x0237, True)
    assert hoist.send(0x047E, 1.0, speed=0.1) == (0x0233, False)
    assert hoist.send(0x047E, 0.3) == (0x0233, False)  # it keeps its torque while the brake closes
    assert hoist.send(0x047E, 0.2) == (0x0231, False)
    assert hoist.events == []


def test_the_emulated_cia402_drive_takes_its_states_in_turn():
    skew = Bench("skew")
    words = (0x0F, 0x06, 0x07, 0x0F, 0x010F, 0x02, 0x0F)
    seen = [skew.send(word, 0.2, speed=0.01) for word in words]
    assert [status & 0x6F for status, _ in seen] == [0x40, 0x21, 0x23, 0x27, 0x27, 0x07, 0x27]
    assert [turning for _, turning in seen] == [False, False, False, True, False, False, True]


@pytest.mark.parametrize(("axis", "start"), [("hoist", (0x047E, 0x047F)), ("skew", (0x06, 0x0F))])
@pytest.mark.parametrize(("word", "event"), [(0, TORQUE_LOST), (None, TIMED_OUT)])
def test_the_emulator_notices_control_word_0_and_a_silent_commander(axis, start, word, event):
    bench = Bench(axis)
    assert [bench.send(one, 0.5)[1] for one in start] == [False, True]
    event = TRIPPED if (axis, event) == ("hoist", TIMED_OUT) else event
    assert (bench.send(word, 0.26, speed=0.1)[1], bench.events) == (False, [event])


def test_in_velocity_mode_a_drive_turns_only_with_its_three_ramp_bits():
    skew = Bench("skew", "vl")
    turning = [skew.send(word, 0.2)[1] for word in (0x06, 0x0F, 0x3F, 0x7F)]
    assert turning == [False, False, False, True]
    assert Cia402Vl.control(0x0237, run=True, moving=False) == 0x7F


def test_an_emulated_drive_whose_option_code_is_0_coasts():
    skew = Bench("skew")
    skew.memory.values[skew.config.disable_operation_option.address] = 0
    for word in (0x06, 0x0F, 0x07):
        skew.send(word, 0.2, speed=0.01)
    assert skew.events == [TORQUE_LOST]
