"""The process that has the autopilot and the drives. Perception and recording cannot delay it.

However it ends, short of being killed, it first brings the crane to rest.
"""

import math
import time
import traceback
from contextlib import ExitStack
from dataclasses import replace

from cranelab.core.errors import InputError, MachineError
from cranelab.core.protocols import Commander
from cranelab.core.signals import Observation, Phase, RigState, Telemetry, Tick
from cranelab.core.units import TICK_S
from cranelab.core.zones import SEARCHING_S
from cranelab.hil.axis import read_axis
from cranelab.hil.bus import Bus
from cranelab.hil.claim import claim
from cranelab.hil.drives import LONGEST_STOP_S, RigDrives, access_codes
from cranelab.hil.findings import refuse
from cranelab.hil.inspection import inspect
from cranelab.hil.signals import number
from cranelab.hil.tags import Value
from cranelab.hil.watchdog_proof import WatchdogProof
from cranelab.runtime.assembly import autopilot_for
from cranelab.runtime.child import Channel, to_parent
from cranelab.runtime.episode import Episode
from cranelab.runtime.interrupts import on_signals
from cranelab.runtime.live.clock import (
    WallClock,
    favour_this_process,
    spare_the_loop_from_collection,
)
from cranelab.runtime.live.messages import (
    Alive,
    Beat,
    Began,
    Connect,
    Ended,
    Go,
    LinkHealth,
    News,
    Survey,
)
from cranelab.runtime.live.twin import Twin
from cranelab.runtime.rigs.assembled import AssembledRig
from cranelab.runtime.timeline import Timeline, worker_entries
from cranelab.scenarios.mission import needs_twin
from cranelab.scenarios.nominal import nominal_config

TIME_UP = "time ran out"
STALLED = f"perception has stalled for over {1000 * SEARCHING_S:g} ms"
_SILENT_PARENT_S = 2.0


class Inbox:
    """A `Sensor`: what the main process has sent since the last tick."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self._heard_s = channel, 0.0
        self._searched_s = 0.0
        self._acknowledged = self._has_stalled = False
        self.fault = self.ending = ""

    def end(self, why: str) -> None:
        self.ending = self.ending or why

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        observations: list[Observation] = []
        self._acknowledged = False
        try:
            while (news := self._channel.receive(0)) is not None:
                assert isinstance(news, News)
                observations += news.observations
                self._heard_s, self.fault = now_s, self.fault or news.fault
                self._acknowledged = self._acknowledged or news.acknowledged
                self._searched_s = now_s if news.from_perception else self._searched_s
                self.end(news.ending)
        except EOFError:
            self.fault = self.fault or "the main process has gone"
        if now_s - self._heard_s > _SILENT_PARENT_S:
            self.fault = self.fault or "the main process, which sees and records, has hung"
        # By the next tick, a search would have outlasted the time that the zones allow for one.
        self._has_stalled = now_s + TICK_S - self._searched_s > SEARCHING_S
        return observations

    def state(self, of_drives: RigState) -> RigState:
        return replace(
            of_drives,
            acknowledged=of_drives.acknowledged or self._acknowledged,
            fault=of_drives.fault or self.fault,
            ending=self.ending,
            stalled=STALLED if self._has_stalled else "",
        )


def command(channel: Channel, inbox: Inbox) -> None:
    connect: Connect = channel.receive()
    with ExitStack() as held:
        if connect.armed:
            held.enter_context(claim(connect.rig))
            access_codes(connect.rig)
        with _open_bus(connect) as bus:
            survey = _survey(connect, bus)
        channel.send(survey)
        go: Go = channel.receive()
        twin = Twin(go.scenario, connect.rig) if needs_twin(go.scenario, connect.rig) else None
        autopilot = autopilot_for(*go)
        spare_the_loop_from_collection()
        favour_this_process()
        # Afresh: getting ready stalls the links' threads, and the rig may have changed meanwhile.
        bus = held.enter_context(_open_bus(connect))
        refuse(_survey(connect, bus).findings, connect.armed, MachineError)
        _run_episode(go, autopilot, twin, bus, channel, inbox)


def _open_bus(connect: Connect) -> Bus:
    emulated = connect.with_outputs and connect.rig.is_for_the_emulator
    return Bus(connect.rig, to_command=connect.with_outputs, emulated=emulated)


def _survey(connect: Connect, bus: Bus) -> Survey:
    rig, now = connect.rig, bus.latest()
    values = now.values | bus.settings
    findings = inspect(
        rig, bus, now, connect.spreader_weight_n, bench=rig.bench, load_kg=connect.load_kg
    )
    if any(finding.stops_any_run for finding in findings):
        return Survey(findings, {}, {})
    real = {name: config for name, config in rig.by_axis.items() if config.profile != "sim"}
    return Survey(
        findings,
        {name: read_axis(config, values).position for name, config in real.items()},
        {name: number(tag, values) for name, tag in rig.job or () if isinstance(tag, Value)},
    )


def _run_episode(
    go: Go, autopilot: Commander, twin: Twin | None, bus: Bus, channel: Channel, inbox: Inbox
) -> None:
    scenario, mission = go
    timeline = Timeline(worker_entries(scenario, twin.sim.walks) if twin else ())
    axes = nominal_config(scenario, mission).crane.axes
    clock = WallClock()
    drives = RigDrives(
        mission.rig,
        bus,
        axes,
        mission.slot_m,
        armed=mission.armed,
        start_s=clock.start_s,
        clock=clock,
        twin=twin.sim if twin else None,
        only=mission.first_motion,
    )

    def report(tick: Tick) -> None:
        links = {
            name: LinkHealth(why := bus.trouble(name), None if why else bus.round_trip_s(name))
            for name in mission.rig.links
        }
        channel.send(Beat(tick, twin.sim.truth if twin else None, clock.late_s, links))
        clock.skip_missed()
        if twin:
            twin.catch_up(clock.due_s + TICK_S, tick.telemetry)

    rig = AssembledRig(clock, drives, inbox, lambda: inbox.state(drives.state))
    episode = Episode(rig, autopilot, timeline, [report])

    def wait() -> None:
        channel.send(Alive())
        time.sleep(TICK_S)

    channel.send(Began(clock.start_s))
    axis, watchdog = mission.first_motion, None
    try:
        over_s = math.inf
        while not (
            (clock.now_s > over_s and drives.has_let_go) or clock.now_s > over_s + LONGEST_STOP_S
        ):
            if clock.now_s >= scenario.timeout_s and math.isinf(over_s):
                inbox.end(TIME_UP)
            tick = episode.step()
            if axis and tick.status.phase is Phase.DONE:
                if mission.rig.by_axis[axis].is_driven and tick.command.power:
                    watchdog = WatchdogProof(axis, mission.rig, bus, drives, wait).run()
                break
            if tick.status.phase in (Phase.DONE, Phase.FAULT) or (tick.rig and tick.rig.ending):
                over_s = min(over_s, tick.now_s)
    finally:
        drives.close(wait)
    channel.send(Ended(timeline.history, watchdog))


def main() -> None:
    channel = to_parent()
    inbox = Inbox(channel)
    with on_signals(lambda name: inbox.end(f"stopped by {name}")):
        try:
            command(channel, inbox)
        except EOFError:
            pass
        except (InputError, MachineError) as error:
            channel.send(error)
        except Exception:
            channel.send(MachineError(f"the control process failed\n{traceback.format_exc()}"))
        channel.close()


if __name__ == "__main__":
    main()
