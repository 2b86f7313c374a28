"""A lockstep stack made of cranelab's own autopilot and drives. Its arguments are overrides."""

import os
import socket
import sys
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

from cranelab.core.signals import Health, Hole, Observation
from cranelab.hil.bus import Bus
from cranelab.hil.drives import RigDrives
from cranelab.runtime.assembly import autopilot_for
from cranelab.scenarios import load_scenario
from cranelab.scenarios.mission import Mission, on_rig
from cranelab.scenarios.nominal import nominal_config
from cranelab.scenarios.rig_loading import load_rig
from tests.hil.stepped import on_a_stepped_clock

rig, clock = load_rig(os.environ["CRANELAB_RIG"]), SimpleNamespace(now_s=-60.0)
# The clock waits for it, so a reply that a busy machine delays is not a lost link.
links = {name: one.model_copy(update={"timeout_ms": 30_000}) for name, one in rig.links.items()}
rig = rig.model_copy(update={"links": links})
scenario, mission = on_rig(load_scenario("pick", sys.argv[1:]), rig), Mission.of(rig, armed=True)
# In lockstep the enable is held from the start.
autopilot = autopilot_for(
    scenario, mission.model_copy(update={"rig": rig.model_copy(update={"operator": None})})
)


def poll():
    for poller in pollers:
        poller.step()


def sleep():
    clock.now_s += 1.0
    poll()


with ExitStack() as held:
    pollers = on_a_stepped_clock(held, lambda: clock.now_s, sleep)
    bus, axes = Bus(rig, to_command=False), nominal_config(scenario, mission).crane.axes
    drives = RigDrives(rig, bus, axes, (0, 0), armed=True, start_s=0, clock=clock)
    address = os.environ["CRANELAB_HOST"], int(os.environ["CRANELAB_LOCKSTEP_PORT"])
    link, views = socket.create_connection(address), []
    for kind, *words in map(str.split, link.makefile()):
        if kind == "ideal-view":
            views.append(
                Observation(camera=words[0], captured_s=float(words[1]), health=Health(words[2]))
            )
        elif kind == "ideal-hole":
            x_m, y_m, sigma_m = map(float, words[2:])
            covariance_m2 = ((sigma_m**2, 0.0), (0.0, sigma_m**2))
            hole = Hole(position_m=(x_m, y_m), covariance_m2=covariance_m2, box_px=(0, 0, 9, 9))
            views[-1] = replace(views[-1], holes=(*views[-1].holes, hole))
        elif kind == "tick":
            clock.now_s = float(words[1])
            poll()
            if clock.now_s > 0.1:  # by when the PLC's heartbeat has been seen to run
                command, _ = autopilot.step(clock.now_s, drives.read(), views, drives.state)
                assert not drives.state.fault, drives.state.fault
                drives.write(command)
                poll()
            views = []
            link.sendall(f"done {words[0]}\n".encode())
