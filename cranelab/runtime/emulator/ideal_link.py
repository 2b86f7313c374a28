"""The emulator's ideal sensors over TCP, so that a commander sees the crane that it drives."""

import asyncio
import contextlib
import queue
import socket
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from cranelab.core.errors import MachineError
from cranelab.core.signals import Observation, Telemetry
from cranelab.core.units import Vec2
from cranelab.hil.stamps import Stamps
from cranelab.scenarios.rig import EmulatorConfig
from cranelab.sim.shutter import Shutter

_LINE = TypeAdapter(tuple[float, Sequence[Observation]])  # the emulator's time, and what is new
_MAX_LINE_BYTES = _MAX_BACKLOG_BYTES = 1 << 20
_CONNECT_S = 2.0
_MAX_AGE_S = 5.0  # of what came while the commander was getting ready


class IdealServer:
    def __init__(self) -> None:
        self._clients: list[asyncio.StreamWriter] = []

    @contextlib.asynccontextmanager
    async def listening(self, host: str, port: int) -> AsyncIterator[None]:
        try:
            server = await asyncio.start_server(lambda _, to: self._clients.append(to), host, port)
        except OSError as error:
            raise MachineError(f"cannot listen on {host}:{port}: {error.strerror}") from None
        try:
            yield
        finally:
            server.close()
            for client in self._clients:
                client.transport.abort()

    def publish(self, now_s: float, poll: Callable[[], Sequence[Observation]]) -> None:
        """It polls only while someone listens."""
        for client in self._clients:
            if client.transport.get_write_buffer_size() > _MAX_BACKLOG_BYTES:
                client.transport.abort()
        self._clients = [client for client in self._clients if not client.is_closing()]
        if self._clients:
            line = _LINE.dump_json((now_s, poll()), warnings=False) + b"\n"
            for client in self._clients:
                client.write(line)


class IdealClient:
    """A `Sensor`. If the emulator goes, it falls silent, as cameras would."""

    def __init__(
        self,
        config: EmulatorConfig,
        shutters: Mapping[str, Shutter],
        slot_m: Vec2,
        start_s: Callable[[], float],
    ) -> None:
        """`shutters` name its cameras, and hold any faults that are injected on this side.

        `start_s` gives the run's time 0, on the monotonic clock.
        """
        self._shutters, self._slot_m, self._start_s = shutters, slot_m, start_s
        try:
            self._socket = socket.create_connection((config.host, config.ideal_port), _CONNECT_S)
        except OSError as error:
            place = f"{config.host}:{config.ideal_port}"
            raise MachineError(f"no ideal sensor at {place}: {error.strerror or error}") from None
        self._socket.settimeout(None)
        self._arrived: queue.SimpleQueue[Observation] = queue.SimpleQueue()
        self._waiting: list[Observation] = []
        threading.Thread(target=self._read, daemon=True).start()

    def poll(self, now_s: float, telemetry: Telemetry | None) -> list[Observation]:
        while not self._arrived.empty():
            view = self._arrived.get()
            if (captured_s := view.captured_s - self._start_s()) > max(now_s - _MAX_AGE_S, 0.0):
                self._waiting.append(replace(view, captured_s=captured_s))
        due = [view for view in self._waiting if view.captured_s <= now_s]
        self._waiting = [view for view in self._waiting if view.captured_s > now_s]
        return [seen for view in due if (seen := self._as_seen_here(view))]

    def close(self) -> None:
        with self._socket, contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _read(self) -> None:
        stamps = Stamps(0.0)
        with contextlib.suppress(OSError, ValueError), self._socket.makefile("rb") as lines:
            while line := lines.readline(_MAX_LINE_BYTES):
                arrived_s = time.monotonic()
                sent_s, views = _LINE.validate_json(line)
                ahead_s = stamps.captured_s(arrived_s, sent_s) - sent_s
                for view in (view for view in views if view.camera in self._shutters):
                    self._arrived.put(replace(view, captured_s=view.captured_s + ahead_s))

    def _as_seen_here(self, view: Observation) -> Observation | None:
        faults, (slot_x_m, slot_y_m) = self._shutters[view.camera].faults, self._slot_m
        people = (
            replace(one, position_m=(x_m - slot_x_m, y_m - slot_y_m, z_m))
            for one in view.people
            for x_m, y_m, z_m in [one.position_m]
        )
        return faults.observation(
            view.camera, view.captured_s, lambda _: replace(view, people=tuple(people))
        )
