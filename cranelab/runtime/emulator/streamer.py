"""The process that draws the emulator's cameras and streams them. Drawing never delays a drive."""

import contextlib
import os
import time
from collections import deque
from typing import NamedTuple

from cranelab.core.errors import MachineError
from cranelab.core.units import TICK_S, Pixels
from cranelab.hil.servers.rtsp import Publisher, rtsp_server
from cranelab.runtime.child import Channel, to_parent
from cranelab.runtime.emulator.streams import mounts, sending_delay_s
from cranelab.runtime.interrupts import on_signals
from cranelab.scenarios import Scenario, build, site
from cranelab.sim.camera import SimCamera
from cranelab.sim.render.renderer import Renderer
from cranelab.sim.rig import HISTORY_S
from cranelab.sim.scene import RendererChoice
from cranelab.sim.truth import Truth, between_ticks


class Setup(NamedTuple):
    scenario: Scenario
    renderer: RendererChoice
    host: str
    port: int
    first: Truth


class Snapshot(NamedTuple):
    truth: Truth
    start_s: float  # the truth's time 0, on the monotonic clock
    faults: frozenset[tuple[str, str]]  # camera and kind


def stream(channel: Channel) -> None:
    setup: Setup = channel.receive()
    scenario, streamed = setup.scenario, mounts(setup.scenario)
    with contextlib.ExitStack() as held:
        held.enter_context(rtsp_server(setup.host, setup.port, list(streamed)))
        os.nice(6)  # on one computer, the perception that is being tested comes first
        renderer = held.enter_context(Renderer(site.scene(scenario), setup.renderer))
        cameras, publishers, periods_s = {}, {}, {}
        pictures: dict[str, Pixels] = {}
        for name, mount in streamed.items():
            cameras[name] = SimCamera(
                build.true_mount(scenario, mount),
                build.sensor_spec(scenario, name),
                renderer,
                scenario.seed,
            )
            pictures[name] = cameras[name].picture(setup.first)  # it compiles
            periods_s[name] = 1 / build.timing(scenario, name).rate_hz
        for name, mount in streamed.items():
            url = f"rtsp://{setup.host}:{setup.port}/{name}"
            size_px = mount.lens.width_px, mount.lens.height_px
            publisher = Publisher(
                url, size_px, 1 / periods_s[name], sending_delay_s(scenario, name)
            )
            publishers[name] = held.enter_context(publisher)
        channel.send(renderer.name)
        # Staggered, so that no camera waits for another's picture.
        due_s = {
            name: periods_s[name] * (index / 2 + index // 2 / 4)
            for index, name in enumerate(streamed)
        }
        history: deque[Truth] = deque(maxlen=round(HISTORY_S / TICK_S))
        while True:
            name = min(due_s, key=due_s.__getitem__)
            while not history or history[-1].time_s < due_s[name]:
                history.append((now := channel.receive()).truth)
            while (newer := channel.receive(0)) is not None:
                history.append((now := newer).truth)
            behind_s = time.monotonic() - now.start_s - due_s[name]
            if behind_s < periods_s[name] + TICK_S and (name, "camera_drop") not in now.faults:
                if (name, "camera_freeze") not in now.faults:
                    truth = between_ticks(history, TICK_S, due_s[name])
                    pictures[name] = cameras[name].picture(
                        truth, (name, "camera_cover") in now.faults
                    )
                publishers[name].publish(pictures[name], now.start_s + due_s[name])
            due_s[name] += periods_s[name]


def main() -> None:
    channel = to_parent()
    with on_signals(lambda name: None):  # it ends with its parent
        try:
            stream(channel)
        except EOFError:
            pass
        except MachineError as error:
            channel.send(error)
        channel.close()


if __name__ == "__main__":
    main()
