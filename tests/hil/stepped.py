"""The whole command path on the simulated clock: autopilot, drives, bus, pollers, PLC and crane.

Only the wire is replaced, by the PLC's memory, and the pollers' threads, by calls.
"""

import math
import threading
from contextlib import ExitStack
from functools import cache
from types import SimpleNamespace
from unittest.mock import Mock, patch

from cranelab.core.signals import Tick
from cranelab.hil.bus import Bus
from cranelab.hil.drives import RigDrives
from cranelab.hil.poller import Poller
from cranelab.hil.protocols.link import LinkError
from cranelab.runtime.assembly import autopilot_for
from cranelab.runtime.emulator.crane import ServedCrane
from cranelab.runtime.emulator.equipment import Equipment
from cranelab.runtime.emulator.feeds import IdealSensors
from cranelab.runtime.emulator.streams import rig_keys
from cranelab.scenarios import load_scenario
from cranelab.scenarios.mission import Mission, on_rig
from cranelab.scenarios.nominal import nominal_config
from cranelab.scenarios.rig import Rig

RESTING = 0.005


@cache
def setup(protocol, equipment, overrides, name="pick"):
    scenario = load_scenario(name, ["perception.holes=ideal", *overrides])
    return scenario, Rig.model_validate(
        rig_keys(scenario, protocol, "127.0.0.1", 1, 1, 1, equipment)
    )


class Wire:
    def __init__(self, memory):
        self._memory, self.requests, self.replies = memory, True, True
        self.on_write = lambda values: None

    def read(self, addresses):
        self._send(addresses)
        self._reply()
        return {address: self._memory.values[address] for address in addresses}

    def write(self, values):
        self.on_write(values)
        self._send(values)
        self._memory.receive(values)
        self._reply()

    def close(self):
        pass

    def _send(self, addresses):
        if not self.requests:
            raise LinkError("no reply came")
        for unit in {address.device for address in addresses}:
            self._memory.note_message(unit)

    def _reply(self):
        if not self.replies:
            raise LinkError("no reply came")


def on_a_stepped_clock(held, now_s, sleep):
    """The pollers, as they are made. They have no threads, so their owner must step them."""
    pollers = []
    clock = SimpleNamespace(monotonic=now_s, sleep=lambda _: sleep())
    threads = SimpleNamespace(Condition=threading.Condition, Thread=Mock())
    for module in ("bus", "drives", "poller", "watchdog_proof"):
        held.enter_context(patch(f"cranelab.hil.{module}.time", clock))
    held.enter_context(patch("cranelab.hil.poller.threading", threads))

    def poller(*arguments):
        pollers.append(Poller(*arguments))
        return pollers[-1]

    held.enter_context(patch("cranelab.hil.bus.Poller", poller))
    return pollers


class SteppedRig:
    def __init__(self, protocol="modbus", *overrides, only=None, scenario="pick", **equipment):
        equipment = Equipment(**equipment)
        self.scenario, self.rig = setup(protocol, equipment, overrides, scenario)
        self._held = ExitStack()
        self.crane = ServedCrane(self.scenario, self.rig, watchdog=equipment.watchdog)
        self._held.callback(self.crane.sim.close)
        self.plc, self.wire = self.crane.plc, Wire(self.crane.plc.memory)
        self._sensors = IdealSensors(self.scenario, self.crane, "mesa", self._held)
        self._pollers = on_a_stepped_clock(self._held, lambda: self.now_s, self.pass_a_tick)
        self._held.enter_context(patch("cranelab.hil.bus.open_link", lambda *_: self.wire))
        self.crane.show()
        self.bus = Bus(self.rig, to_command=False)
        mission = Mission.of(self.rig, armed=True, first_motion=only)
        scenario = on_rig(self.scenario, self.rig)
        axes, self._autopilot = (
            nominal_config(scenario, mission).crane.axes,
            autopilot_for(scenario, mission),
        )
        self.drives = RigDrives(
            self.rig, self.bus, axes, (0, 0), armed=True, start_s=0, clock=self, only=only
        )
        self.crane.begin_move()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._held.close()

    @property
    def now_s(self):
        return self.crane.sim.now_s

    @property
    def references(self):
        return [drive.asked for drive in self.plc.drives.values()]

    @property
    def speed(self):
        return max(map(abs, self.crane.sim.read().speeds))

    @property
    def events(self):
        return [event.detail for event in self.crane.scorer.events if event.kind == "rig"]

    def pass_a_tick(self, *, polling=True):
        """Without the control loop. Unless it is `polling`, the pollers stand too."""
        for poller in self._pollers * polling:
            poller.step()
        self.crane.episode.step()
        self.crane.show()
        for poller in self._pollers * polling:
            poller.step()

    def step(self):
        telemetry, seen = self.drives.read(), self._sensors.poll(self.now_s, None)
        self.command, self.status = self._autopilot.step(
            self.now_s, telemetry, seen, self.drives.state
        )
        self.tick = Tick(
            now_s=self.now_s,
            telemetry=telemetry,
            observations=(),
            command=self.command,
            status=self.status,
        )
        self.drives.write(self.command)
        self.pass_a_tick()

    def run(self, for_s=math.inf, until=lambda: False):
        end_s = self.now_s + min(for_s, 60)
        while self.now_s < end_s and not until():
            self.step()
        assert math.isfinite(for_s) or until(), self.status

    def enable(self):
        self.plc.desk.enable = False
        self.run(0.1)
        self.plc.desk.enable = True
