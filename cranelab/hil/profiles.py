"""The drives' state machines. No control word here takes torque away, or resets a fault."""

from enum import StrEnum

from cranelab.hil.axis_config import AxisConfig


class State(StrEnum):
    UNKNOWN = "unknown"
    NOT_READY = "not ready"
    READY = "ready"
    RUNNING = "running"
    EMERGENCY = "in an emergency stop"
    FAULT = "in a fault"


class Abb:
    """The ABB Drives profile."""

    RUN, RAMP_STOP = 0x047F, 0x047E
    # Fault and Fault always. Every other communication loss action, 58.14, keeps it running.
    TRIPS = (1, 4)

    @staticmethod
    def is_held_off(status: int) -> bool:
        """By OFF2 or OFF3."""
        return status & 0x0030 != 0x0030

    @staticmethod
    def state(status: int) -> State:
        if status & 0x0008:
            return State.FAULT
        if status & 0x027F == 0x0237:
            return State.RUNNING
        if Abb.is_held_off(status) and status & 0x0002:
            return State.EMERGENCY
        return State.READY if status & 0x0271 == 0x0231 else State.NOT_READY

    @classmethod
    def control(cls, status: int | None, *, run: bool, moving: bool) -> int:
        """`moving` keeps it running, at a reference of 0, until it has come to rest."""
        state = State.UNKNOWN if status is None else cls.state(status)
        goes = (run and state is State.READY) or ((run or moving) and state is State.RUNNING)
        return cls.RUN if goes else cls.RAMP_STOP


class Cia402:
    """CiA 402 in profile velocity mode (pv), where bits 4 to 6 are reserved."""

    MODE = 3  # as 0x6061 shows it
    SHUT_DOWN, SWITCH_ON, ENABLE, QUICK_STOP = 0x06, 0x07, 0x0F, 0x02

    @staticmethod
    def state(status: int) -> State:
        if status & 0x4F in (0x08, 0x0F):
            return State.FAULT
        by_bits = {0x27: State.RUNNING, 0x07: State.EMERGENCY, 0x21: State.READY, 0x23: State.READY}
        return State.READY if status & 0x4F == 0x40 else by_bits.get(status & 0x6F, State.NOT_READY)

    @classmethod
    def control(cls, status: int | None, *, run: bool, moving: bool) -> int:
        """It never uses the halt bit, whose effect depends on one more option code."""
        state = State.UNKNOWN if status is None else cls.state(status)
        if state is State.RUNNING:
            return cls.ENABLE if run or moving else cls.SWITCH_ON
        if status is None or state is not State.READY:
            # Shut down would drop a running drive's torque, and enable would end its quick stop.
            return cls.QUICK_STOP
        if status & 0x4F == 0x40:
            return cls.SHUT_DOWN if run else cls.QUICK_STOP
        return cls.ENABLE if run and status & 0x6F == 0x23 else cls.SWITCH_ON


class Cia402Vl(Cia402):
    """CiA 402 in velocity mode (vl). Bits 4 to 6 enable, unlock and feed its ramp."""

    MODE, ENABLE = 2, 0x7F


CIA402_MODES: dict[str | None, type[Cia402]] = {"pv": Cia402, "vl": Cia402Vl}


def profile_of(config: AxisConfig) -> type[Abb] | type[Cia402]:
    """Of an axis that has a control word and a status word."""
    return Abb if config.profile == "abb" else CIA402_MODES.get(config.mode, Cia402)
