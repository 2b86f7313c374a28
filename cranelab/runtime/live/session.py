"""A rig with its links and cameras open, and one run of the loop on it."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any, Self

from cranelab.core.errors import MachineError
from cranelab.core.signals import Frame
from cranelab.core.units import GRAVITY_MPS2
from cranelab.hil.camera import FIRST_FRAME_S, StreamCamera
from cranelab.hil.findings import Finding
from cranelab.results.footage import record_boxes, record_lens, record_packet
from cranelab.results.recording import Recorder
from cranelab.runtime.child import child
from cranelab.runtime.interrupts import on_signals
from cranelab.runtime.live.async_recorder import AsyncRecorder
from cranelab.runtime.live.camera_checks import await_sender_reports, read_references, watch_cameras
from cranelab.runtime.live.clock import without_long_collections
from cranelab.runtime.live.messages import Alive, Beat, Began, Connect, Ended, Go, News, Survey
from cranelab.runtime.live.perception_worker import PerceptionWorker
from cranelab.scenarios import Scenario
from cranelab.scenarios.layout import first_landing
from cranelab.scenarios.mission import Mission, rate_hz, uses_camera
from cranelab.scenarios.nominal import nominal_config
from cranelab.sim.scene import RendererChoice

_TO_STOP_S = 20.0
_TO_CONNECT_S = 60.0
_TO_BEGIN_S = 300.0  # a twin's first run compiles
_HUNG_S = 0.5  # its links have sent the stop by then, if they can
_DIED = "the control process {}; the drives' own timeouts stop the crane"


class Session:
    """Nothing is written to the rig before `run`, and then only if the mission is armed."""

    def __init__(self, scenario: Scenario, mission: Mission, *, as_if_armed: bool = False) -> None:
        """With `as_if_armed`, it also reads the outputs, as arming does."""
        rig, self._async_recorder, self._start_s = mission.rig, AsyncRecorder(), 0.0
        self.streams: dict[str, StreamCamera] = {}
        self.workers: list[tuple[str, str, float | None]] = []
        self.watchdog: Finding | None = None  # once a first motion has proved it
        self.interrupted = self.failure = ""
        self._rig, self._rates_hz = (
            rig,
            {name: rate_hz(scenario, rig, name) for name in rig.by_camera},
        )
        real = {
            name: config
            for name, config in rig.by_camera.items()
            if config.kind != "sim" and uses_camera(scenario, mission, name)
        }
        self._references = {name: read_references(name, config) for name, config in real.items()}
        own_stream = rig.frames == "stream" and not scenario.faults
        with ExitStack() as opened:
            self._channel = opened.enter_context(
                child("cranelab.runtime.live.commander", _TO_STOP_S)
            )
            weight_n = scenario.crane.spreader_mass_kg * GRAVITY_MPS2
            with_outputs, landing = mission.armed or as_if_armed, first_landing(scenario)
            load_kg = landing.gross_kg if landing.carrying else 0.0
            self._channel.send(Connect(rig, mission.armed, with_outputs, weight_n, load_kg))
            for name, config in real.items():
                on_packet = partial(self._keep_packet, name) if own_stream else None
                is_fixed = name in rig.zone_cameras
                stream = StreamCamera(config, self._rates_hz[name], on_packet, is_fixed=is_fixed)
                self.streams[name] = opened.enter_context(stream)
            until_s = time.monotonic() + FIRST_FRAME_S
            self.survey: Survey = self._receive(_TO_CONNECT_S)
            for stream in self.streams.values():
                stream.wait(until_s)
            if mission.armed or as_if_armed:
                await_sender_reports(list(self.streams.values()), until_s - FIRST_FRAME_S)
            self._resources = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    def camera_faults(self) -> Iterator[Finding]:
        for name, stream in self.streams.items():
            if stream.trouble and stream.trouble == stream.latency.trouble:
                yield Finding(
                    f"camera {name}",
                    stream.trouble,
                    "its frames are not used until its latency is proved",
                )
            elif stream.trouble:
                sized = stream.size_px is not None
                fix = "calibrate it at this size" if sized else "check its source, login and cable"
                yield Finding(f"camera {name}", stream.trouble, fix, "running")

    def watch(self, cameras: Iterable[str]) -> list[Finding]:
        """Of those that send sound frames. It takes a few seconds, and starts any recording."""
        sound = {name: self.streams[name] for name in cameras if name in self.streams}
        sound = {name: stream for name, stream in sound.items() if not stream.trouble}
        references = {name: own for name, own in self._references.items() if own}
        return list(watch_cameras(self._rig, sound, self._rates_hz, references))

    def load(
        self,
        scenario: Scenario,
        mission: Mission,
        renderer: RendererChoice,
        on_frame: Callable[[str, Frame], None] = lambda camera, frame: None,
    ) -> PerceptionWorker:
        """`scenario` and `mission` now have the job. It sets `nominal`, their config."""
        self._go, self.nominal = Go(scenario, mission), nominal_config(scenario, mission)
        send = self._channel.send
        self._perception = PerceptionWorker(
            scenario,
            mission,
            self.nominal,
            self.streams,
            self._references,
            self._async_recorder,
            send,
            renderer,
            on_frame,
        )
        self._resources.callback(self._perception.close)
        return self._perception

    def run(self, path: Path, on_beat: Callable[[Beat], str], acknowledge: Event) -> str:
        """Until the crane is at rest again. Returns what went wrong with the recording, if any.

        `on_beat` may answer with a reason to end.
        """
        scenario, mission = self._go
        recorder = Recorder(path, scenario, mission, time.time_ns())
        for name, mount in self.nominal.mounts.items():
            record_lens(recorder, name, mount.lens)
        recorder.flush()  # a disk that is already full shows before anything moves
        with on_signals(self._interrupt), without_long_collections():
            self._channel.send(self._go)
            try:
                self._follow(recorder, on_beat, acknowledge)
            finally:
                self._channel.send(News(ending="the main process failed"))
                self._async_recorder.close()
        return self._async_recorder.trouble

    def _follow(
        self, recorder: Recorder, on_beat: Callable[[Beat], str], acknowledge: Event
    ) -> None:
        try:
            began: Began = self._receive(_TO_BEGIN_S)
        except BaseException:
            recorder.__exit__()
            raise
        self._start_s = self._perception.start_s = began.start_s
        self._async_recorder.start(recorder)
        for stream in self.streams.values():
            stream.play()
        while not isinstance(beat := self._next_beat(), Ended):
            if isinstance(beat, Alive):
                continue
            self._perception.add(beat)
            self._async_recorder.add(partial(_record, beat))
            if acknowledged := acknowledge.is_set():
                acknowledge.clear()
            ending = on_beat(beat)
            self._channel.send(News((), acknowledged, self._async_recorder.trouble, ending))
        self.workers, self.watchdog = beat

    def _next_beat(self) -> Beat | Alive | Ended:
        """A silent control process is killed, so that it can neither wake nor feed a watchdog."""
        try:
            return self._receive(_HUNG_S)
        except MachineError as error:
            self._channel.kill_peer()
            self.failure = str(error)
            return Ended([], None)

    def _interrupt(self, name: str) -> None:
        self.interrupted = self.interrupted or f"stopped by {name}"
        self._channel.send(News(ending=self.interrupted))

    def _receive(self, timeout_s: float) -> Any:
        try:
            message = self._channel.receive(timeout_s)
        except EOFError:
            raise MachineError(_DIED.format("died")) from None
        if isinstance(message, Exception):
            raise message
        if message is None:
            raise MachineError(_DIED.format(f"was silent for {timeout_s:g} s, and was ended"))
        return message

    def _keep_packet(self, camera: str, captured_s: float, data: bytes) -> None:
        self._async_recorder.add(
            lambda to: record_packet(to, camera, captured_s - self._start_s, data)
        )


def _record(beat: Beat, recorder: Recorder) -> None:
    recorder.record(beat.tick, beat.truth)
    for view in beat.tick.observations:
        record_boxes(recorder, view)
