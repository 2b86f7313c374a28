"""Perception on a thread of the main process, from the newest frames at each tick."""

import queue
import threading
import traceback
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing
from functools import partial

import numpy as np

from cranelab.core.camera import Mount
from cranelab.core.nominal import NominalConfig
from cranelab.core.protocols import Camera, Sensor
from cranelab.core.signals import Frame
from cranelab.core.units import TICK_S, Pixels
from cranelab.hil.camera import StreamCamera
from cranelab.results.footage import record_frame
from cranelab.runtime.emulator.ideal_link import IdealClient
from cranelab.runtime.live.async_recorder import AsyncRecorder
from cranelab.runtime.live.clock import give_way
from cranelab.runtime.live.messages import Beat, News
from cranelab.runtime.sensors import Sensors
from cranelab.runtime.timeline import Timeline, fault_entries
from cranelab.scenarios import Scenario
from cranelab.scenarios.mission import Mission, is_ideal, is_wholly_emulated
from cranelab.sim.camera_faults import ActiveFaults, CameraFaults
from cranelab.sim.realise.cameras import frame_timing
from cranelab.sim.rig import HISTORY_S
from cranelab.sim.scene import RendererChoice
from cranelab.sim.shutter import Shutter
from cranelab.sim.truth import Truth, between_ticks


class PerceptionWorker:
    def __init__(
        self,
        scenario: Scenario,
        mission: Mission,
        nominal: NominalConfig,
        streams: Mapping[str, StreamCamera],
        references: Mapping[str, Sequence[Pixels]],
        async_recorder: AsyncRecorder,
        send: Callable[[News], None],
        renderer: RendererChoice,
        on_frame: Callable[[str, Frame], None],
    ) -> None:
        """Returns once the detectors are loaded."""
        self._scenario, self._mission, self._streams = scenario, mission, streams
        self._async_recorder, self._send, self._nominal = async_recorder, send, nominal
        self._on_frame, self._references = on_frame, references
        self._shutters = {
            name: Shutter(name, frame_timing(scenario, mount.role), scenario.seed)
            for name, mount in self._nominal.mounts.items()
        }
        self.faults = Timeline(fault_entries(scenario, self._shutters))
        self.start_s = 0.0
        self._unsearched: set[str] = set()  # the cameras that may yet give a frame for this tick
        self._has_frame = False
        self._truths: deque[Truth] = deque(maxlen=round(HISTORY_S / TICK_S))
        self._beats: queue.SimpleQueue[Beat | None] = queue.SimpleQueue()
        made: Future[Sensors] = Future()
        # OpenGL's context belongs to the thread that makes it.
        self._thread = threading.Thread(target=self._run, args=[renderer, made], daemon=True)
        self._thread.start()
        self.sensors = made.result()

    def add(self, beat: Beat) -> None:
        if self._thread.is_alive():
            self._beats.put(beat)

    def wants(self, camera: str) -> bool:
        """One frame at a time, so that what is found in it never waits for another's search."""
        return camera in self._unsearched and not self._has_frame

    def note_frame(self, camera: str) -> None:
        self._unsearched.remove(camera)
        self._has_frame = True

    def close(self) -> None:
        self._beats.put(None)
        self._thread.join(5.0)

    def _run(self, renderer: RendererChoice, made: Future[Sensors]) -> None:
        give_way()
        with ExitStack() as resources:
            try:
                sensors = Sensors(
                    self._scenario,
                    self._nominal,
                    partial(between_ticks, self._truths, TICK_S),
                    self._shutters,
                    renderer,
                    resources,
                    camera=self._camera,
                    holes=self._mission.first_motion is None,
                    references=self._references,
                    ideal=self._emulators_sensors(resources),
                )
                made.set_result(sensors)
                while beat := self._beats.get():
                    self._look(sensors, beat)
            except Exception as error:
                if made.done():
                    self._send(News(fault=f"perception failed\n{traceback.format_exc()}"))
                else:
                    made.set_exception(error)

    def _emulators_sensors(self, resources: ExitStack) -> Sensor | None:
        scenario, mission, emulator = self._scenario, self._mission, self._mission.rig.emulator
        ideal = {name: one for name, one in self._shutters.items() if is_ideal(scenario, name)}
        if not (emulator and ideal and is_wholly_emulated(mission.rig)):
            return None
        client = IdealClient(emulator, ideal, mission.slot_m, lambda: self.start_s)
        return resources.enter_context(closing(client))

    def _look(self, sensors: Sensors, beat: Beat) -> None:
        tick, now_s = beat.tick, beat.tick.now_s
        self.faults.begin_due(now_s, tick.status.phase)
        if beat.truth:
            self._truths.append(beat.truth)
            now_s = max(now_s, beat.truth.time_s)
        # It takes no frame while it catches up on the telemetry.
        self._unsearched = set(self._nominal.mounts if self._beats.empty() else ())
        telemetry = tick.telemetry
        while True:
            self._has_frame = False
            views, telemetry = sensors.poll(now_s, telemetry), None
            # Even with nothing in it: without such news, the control process stops the crane.
            self._send(News(observations=tuple(views), from_perception=True))
            if not self._has_frame:
                break

    def _camera(self, mount: Mount, rendered: Callable[[], Camera]) -> Camera:
        stream, name = self._streams.get(mount.name), mount.name
        lossless = self._mission.rig.frames == "lossless"

        def keep(frame: Frame) -> None:
            self._on_frame(name, frame)
            if not (stream and stream.passes_packets):
                self._async_recorder.add(
                    partial(record_frame, camera=name, frame=frame, lossless=lossless)
                )

        source = (
            _OnTheRunsClock(self, stream, self._shutters[name].faults) if stream else rendered()
        )
        return _Kept(self, name, source, keep)


class _Kept:
    def __init__(
        self, perception: PerceptionWorker, name: str, source: Camera, keep: Callable[[Frame], None]
    ) -> None:
        self._perception, self._name, self._source, self._keep = perception, name, source, keep
        self._frame: Frame | None = None

    def latest(self, now_s: float) -> Frame | None:
        frame = self._source.latest(now_s) if self._perception.wants(self._name) else None
        # One that is newer than the tick waits for the telemetry of its own time.
        if frame is not None and frame is not self._frame and frame.captured_s <= now_s:
            self._frame = frame
            self._keep(frame)
            self._perception.note_frame(self._name)
        return self._frame


class _OnTheRunsClock:
    """A real camera, with the faults that the scenario injects."""

    def __init__(
        self, worker: PerceptionWorker, stream: StreamCamera, faults: CameraFaults
    ) -> None:
        self._worker, self._stream, self._faults = worker, stream, faults
        self._taken: Frame | None = None
        self._frame: Frame | None = None

    def latest(self, now_s: float) -> Frame | None:
        taken = self._stream.latest(now_s + self._worker.start_s)
        if taken is not None and taken is not self._taken:
            self._taken, captured_s = taken, taken.captured_s - self._worker.start_s

            def take(active: ActiveFaults) -> Frame:
                image = np.zeros_like(taken.image) if active.covered else taken.image
                return Frame(captured_s=captured_s, image=image, health=taken.health)

            self._frame = self._faults.frame(captured_s, take) or self._frame
        return self._frame
