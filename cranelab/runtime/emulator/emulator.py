"""The simulated crane, stepped by the wall's clock behind a PLC and its drives."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import get_args

from cranelab.core.crane import AXIS_NAMES
from cranelab.core.errors import InputError, MachineError
from cranelab.core.units import TICK_S
from cranelab.hil.servers.drive import TORQUE_LOST
from cranelab.hil.servers.plc import Desk, Plc
from cranelab.results.result import Result, equals, judge
from cranelab.runtime.child import Channel, child
from cranelab.runtime.emulator.onlooker import Onlooker
from cranelab.runtime.emulator.rig_file import mounts
from cranelab.runtime.emulator.streamer import Setup, Snapshot
from cranelab.runtime.simulation import new_plant, new_scorer
from cranelab.runtime.timeline import Timeline, fault_entries, worker_entries
from cranelab.scenarios import Scenario, build, site
from cranelab.scenarios.rig import Rig
from cranelab.sim.rig import SimRig
from cranelab.sim.scene import RendererChoice
from cranelab.sim.shutter import CameraFault

DRILLS = "release, hold, ack, estop, freeze, nan, trip AXIS, stall AXIS or mend"
_PRESS_S = 0.2
_LINGER_S = (
    1.0,
    5.0,
)  # after the move: until the commander has been silent for so long, or at most
_TO_COMPILE_S = 600.0


class Emulator:
    """The world runs from the start. The move, with its workers, faults and timeout, begins with
    the first write that a commander makes.
    """

    def __init__(self, scenario: Scenario, rig: Rig) -> None:
        self._scenario, self._rig = scenario, rig
        self._plant, walks, job = new_plant(scenario), site.walks(scenario), build.job(scenario)
        self.sim = SimRig(self._plant, TICK_S, scenario.seed, walks)
        self.plc = Plc(rig, job, self._note)
        self._shutters = site.shutters(scenario)
        entries = [
            *fault_entries(scenario, self._shutters, self._plant),
            *worker_entries(scenario, walks),
        ]
        self._timeline = Timeline(entries)
        danger_m = site.unwatched_spec(scenario).danger_m(self._plant.spec.axes)
        watched = scenario.is_guarded or walks
        self.onlooker = Onlooker(job, new_scorer(scenario, walks), danger_m if watched else None)
        self._began_s, self._over_s, self._written_s = math.inf, math.inf, 0.0
        self._requests = 0
        self._torque_lost = False
        self._renderer: str | None = None
        self.ending = False

    @property
    def move_s(self) -> float:
        return max(self.sim.now_s - self._began_s, 0.0)

    async def run(
        self, host: str, rtsp_port: int, renderer: RendererChoice, on_ready: Callable[[], None]
    ) -> None:
        """Until the move is over, or `ending` is set."""
        async with AsyncExitStack() as held:
            held.callback(self._plant.close)
            cameras = None
            if mounts(self._scenario):
                cameras = held.enter_context(child("cranelab.runtime.emulator.streamer", 10.0))
                cameras.send(Setup(self._scenario, renderer, host, rtsp_port, self.sim.truth))
            self.step()  # it compiles
            await held.enter_async_context(self._server(host))
            until_s = time.monotonic() + _TO_COMPILE_S
            while cameras and not (self._renderer or self.ending or time.monotonic() > until_s):
                await asyncio.sleep(0.05)
                self._renderer = _from_streamer(cameras)
            if not self.ending:
                on_ready()
            start_s = time.monotonic() - self.sim.now_s
            while not (self.ending or self._is_over()):
                await asyncio.sleep(max(start_s + self.sim.now_s + TICK_S - time.monotonic(), 0))
                self.step()
                if cameras:
                    _from_streamer(cameras)
                    cameras.send(Snapshot(self.sim.truth, start_s, self._camera_faults()))

    def step(self) -> None:
        sim, memory = self.sim, self.plc.memory
        if memory.requests > self._requests:
            self._requests, self._written_s = memory.requests, sim.now_s
            if math.isinf(self._began_s):
                self._began_s = sim.now_s
                self._timeline.delay(sim.now_s)
        if math.isfinite(self._began_s):
            self._timeline.begin_due(sim.now_s, self.onlooker.phase)
        sim.advance()
        command = self.plc.command(sim.read())
        sim.write(command)
        self.plc.show(sim.read())
        self.onlooker.observe(self.move_s, sim.truth, sim.read(), command)

    def drill(self, words: str) -> None:
        """What an operator could do, or what could break. Raises `InputError`."""
        desk = self.plc.desk
        match words.lower().split():
            case ["release" | "hold" as word]:
                desk.enable = word == "hold"
            case ["ack"]:
                desk.acknowledge_until_s = time.monotonic() + _PRESS_S
            case ["estop"]:
                desk.emergency_stop = True
            case ["freeze"]:
                desk.frozen = True
            case ["nan"]:
                desk.not_a_number = True
            case ["trip", axis] if axis in AXIS_NAMES:
                self.plc.drives[axis].faulted = True
            case ["stall", axis] if axis in AXIS_NAMES:
                getattr(self._plant, axis).force(0.0)
            case ["mend"]:
                self.plc.desk = Desk(enable=desk.enable)
                for emulated, drive in zip(
                    self.plc.drives.values(), self._plant.drives, strict=True
                ):
                    emulated.faulted = False
                    drive.force(None)
            case _:
                raise InputError(f"{words[:40]}: a drill is {DRILLS}")
        self._note("drill", " ".join(words.split()))

    def result(self) -> Result:
        began = [
            (key, label, None if at_s is None else at_s - self._began_s)
            for key, label, at_s in self._timeline.history
        ]
        result = judge(
            self._scenario,
            self.onlooker.scorer,
            injected=began,
            realtime_factor=1.0,
            renderer=self._renderer,
            model_hashes={},
        )
        if result.outcome == "timeout" and self.move_s < self._scenario.timeout_s:
            result.reason = f"it was ended after {self.move_s:.1f} s, before a touchdown"
        result.metrics |= {
            "writes_received": self.plc.memory.requests,
            "max_speed_mps": self.onlooker.max_speed_mps,
            "final_speed_mps": self.onlooker.speed_mps,
        }
        result.checks.append(
            equals("drives' torque", "lost" if self._torque_lost else "kept", "kept")
        )
        result.passed = result.passed and not self._torque_lost
        return result

    def _server(self, host: str) -> AbstractAsyncContextManager[None]:
        [link] = self._rig.links.values()
        if link.protocol == "opcua":
            from cranelab.hil.servers.opcua import serve_opcua

            return serve_opcua(link, self._rig, self.plc.memory, host)
        from cranelab.hil.servers.modbus import serve_modbus

        return serve_modbus(link, self.plc.memory, host)

    def _is_over(self) -> bool:
        now_s = self.sim.now_s
        if self.onlooker.scorer.ended or self.move_s >= self._scenario.timeout_s:
            self._over_s = min(self._over_s, now_s)
        silent = now_s - self._written_s > _LINGER_S[0]
        return now_s >= self._over_s and (silent or now_s > self._over_s + _LINGER_S[1])

    def _camera_faults(self) -> frozenset[tuple[str, str]]:
        return frozenset(
            (name, kind)
            for name, shutter in self._shutters.items()
            for kind in get_args(CameraFault)
            if shutter.has(kind, self.sim.now_s)
        )

    def _note(self, part: str, what: str) -> None:
        self._torque_lost = self._torque_lost or what == TORQUE_LOST
        self.onlooker.scorer.log(self.move_s, "rig", part, what)


def _from_streamer(cameras: Channel) -> str | None:
    try:
        message = cameras.receive(0)
    except EOFError:
        raise MachineError("the process that draws the cameras has died") from None
    if isinstance(message, Exception):
        raise message
    return message
