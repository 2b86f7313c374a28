"""The process that draws the emulator's cameras and streams them. Drawing never delays a drive."""

import contextlib
import os
import time
from collections import deque
from typing import NamedTuple

from cranelab.core.camera import ZoneCamera
from cranelab.core.errors import MachineError
from cranelab.core.units import TICK_S, Pixels
from cranelab.hil.servers.rtsp import Publisher, rtsp_server
from cranelab.runtime.child import Channel, to_parent
from cranelab.runtime.emulator.streams import Ready, beacon_px, mounts, sending_delay_s
from cranelab.runtime.interrupts import on_signals
from cranelab.scenarios import Scenario, build, site
from cranelab.sim.camera import SimCamera
from cranelab.sim.overlays import draw_beacon, with_clock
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
    bit_rate_kbps: int | None


class Snapshot(NamedTuple):
    truth: Truth
    start_s: float  # the truth's time 0, on the monotonic clock
    faults: dict[tuple[str, str], float]  # the amount, by camera and kind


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
                build.sensor_spec(scenario, mount.role),
                renderer,
                scenario.seed,
            )
            pictures[name] = cameras[name].picture(setup.first)  # it compiles
            periods_s[name] = 1 / build.timing(scenario, mount.role).rate_hz
        for name, mount in streamed.items():
            url = f"rtsp://{setup.host}:{setup.port}/{name}"
            size_px = mount.lens.width_px, mount.lens.height_px
            delay_s = sending_delay_s(scenario, mount.role)
            publisher = Publisher(url, size_px, 1 / periods_s[name], delay_s, setup.bit_rate_kbps)
            publishers[name] = held.enter_context(publisher)
        beacons_px = {
            name: beacon_px(mount)
            for name, mount in streamed.items()
            if isinstance(mount, ZoneCamera)
        }
        references = {name: cameras[name].reference_picture(setup.first) for name in beacons_px}
        channel.send(Ready(renderer.name, references))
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
                    is_covered = (name, "camera_cover") in now.faults
                    knock_rad = now.faults.get((name, "camera_knock"), 0.0)
                    pictures[name] = cameras[name].picture(truth, is_covered, knock_rad)
                    if name in beacons_px and not is_covered:
                        draw_beacon(pictures[name], beacons_px[name], due_s[name])
                sent = pictures[name]
                if setup.bit_rate_kbps:
                    sent = with_clock(sent, due_s[name])
                late_s = now.faults.get((name, "camera_late"), 0.0)
                publishers[name].publish(sent, now.start_s + due_s[name], late_s)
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
