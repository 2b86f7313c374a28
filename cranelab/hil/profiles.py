"""The drives' state machines. No control word here takes torque away, or resets a fault."""

from enum import StrEnum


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
    SHUT_DOWN, SWITCH_ON, ENABLE, HALT, QUICK_STOP = 0x06, 0x07, 0x0F, 0x010F, 0x02

    @staticmethod
    def state(status: int) -> State:
        if status & 0x4F in (0x08, 0x0F):
            return State.FAULT
        by_bits = {0x27: State.RUNNING, 0x07: State.EMERGENCY, 0x21: State.READY, 0x23: State.READY}
        return State.READY if status & 0x4F == 0x40 else by_bits.get(status & 0x6F, State.NOT_READY)

    @classmethod
    def control(cls, status: int | None, *, run: bool, moving: bool) -> int:
        state = State.UNKNOWN if status is None else cls.state(status)
        if state is State.RUNNING:
            return cls.ENABLE if run else cls.HALT if moving else cls.SWITCH_ON
        if status is None or state is not State.READY:
            # Shut down would drop a running drive's torque, and enable would end its quick stop.
            return cls.QUICK_STOP
        if status & 0x4F == 0x40:
            return cls.SHUT_DOWN if run else cls.QUICK_STOP
        return cls.ENABLE if run and status & 0x6F == 0x23 else cls.SWITCH_ON


PROFILES: dict[str, type[Abb] | type[Cia402]] = {"abb": Abb, "cia402": Cia402}
