"""The process that draws the emulator's cameras and streams them. Drawing never delays a drive."""

import contextlib
import os
import time
from collections import deque
from functools import partial
from typing import NamedTuple

from cranelab.core.camera import ZoneCamera
from cranelab.core.errors import MachineError
from cranelab.core.signals import Frame
from cranelab.core.units import TICK_S
from cranelab.hil.servers.rtsp import Publisher, rtsp_server
from cranelab.runtime.child import Channel, to_parent
from cranelab.runtime.emulator.streams import Ready, beacon_px, mounts, sending_delay_s
from cranelab.runtime.interrupts import on_signals
from cranelab.scenarios import Scenario
from cranelab.sim.camera import SimCamera
from cranelab.sim.camera_faults import ActiveFaults, CameraFaults, ScheduledFault
from cranelab.sim.overlays import draw_beacon, with_clock
from cranelab.sim.realise.cameras import frame_timing, sensor_spec, true_mount
from cranelab.sim.realise.yard import scene_with_masts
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
    faults: dict[str, list[ScheduledFault]]  # by camera


def stream(channel: Channel) -> None:
    setup: Setup = channel.receive()
    scenario, streamed = setup.scenario, mounts(setup.scenario)
    with contextlib.ExitStack() as held:
        held.enter_context(rtsp_server(setup.host, setup.port, list(streamed)))
        os.nice(6)  # on one computer, the perception that is being tested comes first
        renderer = held.enter_context(Renderer(scene_with_masts(scenario), setup.renderer))
        cameras, publishers, periods_s = {}, {}, {}
        for name, mount in streamed.items():
            cameras[name] = SimCamera(
                true_mount(scenario, mount),
                sensor_spec(scenario, mount.role),
                renderer,
                scenario.seed,
            )
            cameras[name].picture(setup.first)  # it compiles
            periods_s[name] = 1 / frame_timing(scenario, mount.role).rate_hz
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
        faults = {name: CameraFaults() for name in streamed}

        def take(name: str, captured_s: float, active: ActiveFaults) -> Frame:
            truth = between_ticks(history, TICK_S, captured_s)
            image = cameras[name].picture(truth, active.covered, active.knock_rad)
            if name in beacons_px and not active.covered:
                draw_beacon(image, beacons_px[name], captured_s)
            return Frame(captured_s=captured_s, image=image)

        while True:
            name = min(due_s, key=due_s.__getitem__)
            while not history or history[-1].time_s < due_s[name]:
                history.append((now := channel.receive()).truth)
            while (newer := channel.receive(0)) is not None:
                history.append((now := newer).truth)
            captured_s, faults[name].schedule = due_s[name], now.faults[name]
            is_on_time = time.monotonic() - now.start_s - captured_s < periods_s[name] + TICK_S
            if is_on_time and (
                frame := faults[name].frame(captured_s, partial(take, name, captured_s))
            ):
                image = with_clock(frame.image, captured_s) if setup.bit_rate_kbps else frame.image
                late_s = faults[name].at(captured_s).late_s
                publishers[name].publish(image, now.start_s + captured_s, late_s)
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
