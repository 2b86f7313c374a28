"""Any order of what an operator, a link and a PLC can do, against the rules for motion."""

import math

from cranelab.core.units import TICK_S
from cranelab.hil.signals import is_set
from tests.hil.stepped import SteppedRig

HARMLESS = ("release", "hold", "cycle", "ack", "tape", "untape", "mend", "hiccup")
FAULTS = ("estop", "trip", "nan", "freeze", "cut", "mute", "hang", "suspend")
_HICCUP_TICKS, _HANG_TICKS = 3, 6  # a command lives for 5
_STALE_S = 0.08  # of a heartbeat that stands
_STOPPING_S = 0.3


class Rules:
    """They know only what the PLC showed, and what was written to it."""

    def __init__(self, rig):
        self._rig = rig
        self.was_off = self.is_latched = self.is_enabled = self.was_running = False
        self._was_pressed = True
        self.fault_s = math.inf
        self.writes_of_motion = self.restarts = self._stops = 0
        rig.wire.on_write = self._judge

    def before_a_step(self):
        operator, shown = self._rig.rig.operator, self._rig.plc.memory.values
        self.is_enabled, pressed = (
            is_set(tag, shown) for tag in (operator.enable, operator.acknowledge)
        )
        if self.was_running and not self.is_enabled:
            self.is_latched, self.was_running = True, False
            self._stops += 1
        elif self.is_latched and pressed and not self._was_pressed:
            self.is_latched = self.was_off = False
        self.was_off, self._was_pressed = self.was_off or not self.is_enabled, pressed

    def after_a_tick(self):
        if self._rig.now_s > self.fault_s + _STOPPING_S:
            followed = self._rig.crane.sim._command.all_speeds
            assert not any(followed), "a drive still follows a reference, after a fault"

    def _judge(self, values):
        axes = self._rig.rig.by_axis.values()
        runs = any(values[axis.run.address] for axis in axes if axis.run)
        runs = runs or any(values[axis.control.address] == 0x047F for axis in axes if axis.control)
        moves = any(values[axis.command.address] for axis in axes)
        may_move = self.is_enabled and self.was_off and not self.is_latched
        if moves or values[self._rig.rig.spreader.lock.address] % 2:
            assert may_move, "motion without a fresh enable, or after a latched stop"
            assert self._rig.now_s < self.fault_s + TICK_S / 2, "motion after a fault"
            self.writes_of_motion += 1
            self.restarts += bool(self._stops)
            self._stops = 0
        self.was_running = self.was_running or (may_move and runs)


def play(events, protocol, watchdog):
    """`events` are names, each with the ticks that pass after it. Returns the rules' counts."""
    with SteppedRig(protocol, watchdog=watchdog) as rig:
        rules = Rules(rig)

        def run(ticks):
            for _ in range(ticks):
                rules.before_a_step()
                rig.step()
                rules.after_a_tick()

        for name, ticks in events:
            _happen(name, ticks, rig, rules, run)
            run(ticks)
        return rules


def _happen(name, ticks, rig, rules, run):
    desk, shows_s = rig.plc.desk, rig.now_s  # the next step still has the reading from before
    if name in ("release", "hold"):
        desk.enable = name == "hold"
    elif name == "cycle":
        desk.enable = False
        run(2)
        desk.enable = True
    elif name in ("tape", "untape"):
        desk.taped = name == "tape"
    elif name == "ack":
        desk.acknowledge_until_s = rig.now_s + 0.1
    elif name == "mend":
        desk.emergency_stop = desk.not_a_number = desk.frozen = False
        rig.wire.requests = rig.wire.replies = True
        for drive in rig.plc.drives.values():
            drive.reset()
    elif name in ("hiccup", "hang", "suspend"):
        if name != "hiccup" and any(rig.references):
            rules.fault_s = min(rules.fault_s, rig.now_s)
        for _ in range(_HICCUP_TICKS if name == "hiccup" else _HANG_TICKS + ticks):
            rig.pass_a_tick(polling=name != "suspend")
            rules.after_a_tick()
    else:
        desk.emergency_stop |= name == "estop"
        desk.not_a_number |= name == "nan"
        rig.plc.drives["gantry"].faulted |= name == "trip"
        rig.wire.requests &= name != "cut"
        rig.wire.replies &= name != "mute"
        hidden = desk.frozen or name == "freeze"  # then nothing shows until the heartbeat is stale
        desk.frozen = hidden
        rules.fault_s = min(rules.fault_s, shows_s + _STALE_S * hidden)
        run(round(_STALE_S / TICK_S) + 1)
