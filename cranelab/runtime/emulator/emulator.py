"""The simulated crane, stepped by the wall's clock behind a PLC and its drives."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, ExitStack

from cranelab.core.errors import InputError, MachineError
from cranelab.core.units import TICK_S, Pixels
from cranelab.hil.servers.plc import Desk
from cranelab.results.result import Result
from cranelab.runtime.child import Channel, child
from cranelab.runtime.emulator.crane import ServedCrane
from cranelab.runtime.emulator.equipment import USUAL, Equipment
from cranelab.runtime.emulator.feeds import IdealSensors
from cranelab.runtime.emulator.ideal_link import IdealServer
from cranelab.runtime.emulator.streamer import Setup, Snapshot
from cranelab.runtime.emulator.streams import Ready, mounts
from cranelab.scenarios import Scenario
from cranelab.scenarios.rig import Rig
from cranelab.sim.scene import RendererChoice

DRILLS = "release, hold, tape, ack, estop, freeze, nan, trip AXIS, stall AXIS or mend"
_PRESS_S = 0.2
_UNATTENDED_S = 0.5  # without a write: the next comes from a new commander
# After the move, it goes on until the commander has fallen silent, but not for ever.
_SILENT_S, _LONGEST_LINGER_S = 1.0, 5.0
_TO_COMPILE_S = 600.0


class Emulator(ServedCrane):
    """The world runs from the start. The move begins with a commander's first write."""

    def __init__(self, scenario: Scenario, rig: Rig, equipment: Equipment = USUAL) -> None:
        super().__init__(scenario, rig, time.monotonic, equipment.watchdog)
        self._equipment = equipment
        self._over_s, self._written_s = math.inf, -math.inf
        self._requests = 0
        self._renderer: str | None = None
        self.references: dict[str, Pixels] = {}  # the zone cameras', once it is ready
        self.ending = False

    async def run(
        self, host: str, rtsp_port: int, renderer: RendererChoice, on_ready: Callable[[], None]
    ) -> None:
        """Until the move is over, or `ending` is set."""
        async with AsyncExitStack() as held:
            held.callback(self.sim.close)
            cameras = None
            if mounts(self._scenario):
                cameras = held.enter_context(child("cranelab.runtime.emulator.streamer", 10.0))
                rate_kbps, first = self._equipment.bit_rate_kbps, self.sim.truth
                cameras.send(Setup(self._scenario, renderer, host, rtsp_port, first, rate_kbps))
            self.serve_a_tick()  # it compiles
            await held.enter_async_context(self.server(host))
            ideal, sensors = IdealServer(), self._ideal_sensors(held.enter_context(ExitStack()))
            if config := self._rig.emulator:
                await held.enter_async_context(ideal.listening(host, config.ideal_port))
            until_s = time.monotonic() + _TO_COMPILE_S
            while cameras and not (self._renderer or self.ending or time.monotonic() > until_s):
                await asyncio.sleep(0.05)
                self._renderer, self.references = _from_streamer(cameras) or (None, {})
            if not self.ending:
                on_ready()
            start_s = time.monotonic() - self.sim.now_s
            while not (self.ending or self._is_over()):
                await asyncio.sleep(max(start_s + self.sim.now_s + TICK_S - time.monotonic(), 0))
                self.serve_a_tick()
                ideal.publish(self.sim.now_s, lambda: sensors.poll(self.sim.now_s, None))
                if cameras:
                    _from_streamer(cameras)
                    faults = {name: one.faults.schedule for name, one in self.shutters.items()}
                    cameras.send(Snapshot(self.sim.truth, start_s, faults))

    def serve_a_tick(self) -> None:
        sim, memory = self.sim, self.plc.memory
        is_unattended = sim.now_s - self._written_s > _UNATTENDED_S
        if memory.requests > self._requests:
            self._requests, self._written_s = memory.requests, sim.now_s
            self.begin_move()
            if is_unattended:  # the operator gives each new commander a fresh enable
                self.plc.desk.released_until_s = time.monotonic() + _PRESS_S
        elif is_unattended:  # and resets a drive whose watchdog was being proved
            for drive in self.plc.drives.values():
                if drive.timed_out_at_rest:
                    drive.reset()
        # The time that has just passed was spent under the last command, and not the new one.
        sim.advance()
        self.episode.act()
        self.show()

    def result(self) -> Result:
        return self.judged(realtime_factor=1.0, renderer=self._renderer)

    def drill(self, words: str) -> None:
        """What an operator could do, or what could break. Raises `InputError`."""
        desk = self.plc.desk
        match words.lower().split():
            case ["release" | "hold" as word]:
                desk.enable = word == "hold"
            case ["tape"]:
                desk.taped = True
            case ["ack"]:
                desk.acknowledge_until_s = time.monotonic() + _PRESS_S
            case ["estop"]:
                desk.emergency_stop = True
            case ["freeze"]:
                desk.frozen = True
            case ["nan"]:
                desk.not_a_number = True
            case ["trip", axis] if axis in self.plc.drives:
                self.plc.drives[axis].faulted = True
            case ["stall", axis] if axis in self._plant.drives:
                self._plant.drives[axis].force(0.0)
            case ["mend"]:
                self.plc.desk = Desk(enable=desk.enable)
                for emulated in self.plc.drives.values():
                    emulated.reset()
                for drive in self._plant.drives.values():
                    drive.force(None)
            case _:
                raise InputError(f"{words[:40]}: a drill is {DRILLS}")
        self._note("drill", " ".join(words.split()))

    def _is_over(self) -> bool:
        now_s = self.sim.now_s
        if self.move_is_over:
            self._over_s = min(self._over_s, now_s)
        silent = now_s - self._written_s > _SILENT_S
        return now_s >= self._over_s and (silent or now_s > self._over_s + _LONGEST_LINGER_S)

    def _ideal_sensors(self, resources: ExitStack) -> IdealSensors:
        """Beside any streams, so that the choice is the commander's."""
        scenario = self._scenario
        ideal = {"holes": "ideal", "people": "ideal" if scenario.is_guarded else "none"}
        perception = scenario.perception.model_copy(update=ideal)
        scenario = scenario.model_copy(update={"perception": perception})
        sensors = IdealSensors(scenario, self, "mesa", resources)
        sensors.poll(self.sim.now_s, None)  # it compiles
        return sensors


def _from_streamer(cameras: Channel) -> Ready | None:
    try:
        message = cameras.receive(0)
    except EOFError:
        raise MachineError("the process that draws the cameras has died") from None
    if isinstance(message, Exception):
        raise message
    return message
