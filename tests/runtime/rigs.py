"""An emulator and a commander, each in a process of its own, as users start them."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from ruamel.yaml import YAML

from cranelab.hil.axis import read_axis
from cranelab.hil.bus import Bus
from cranelab.results.recording import Recording
from cranelab.scenarios.document import as_yaml
from cranelab.scenarios.rig_loading import load_rig

COMMAND = [sys.executable, "-c", "from cranelab.cli.main import main; main()"]
IDEAL = ["--set", "perception.holes=ideal"]
# The command line, with perception that raises after SIGUSR1 and blocks after SIGUSR2.
BREAKABLE = [
    *COMMAND[:-1],
    "import signal, time; from cranelab.runtime.emulator.ideal_link import IdealClient as It\n"
    "signal.signal(signal.SIGUSR1, lambda *_: setattr(It, 'poll', lambda *_: 1 / 0))\n"
    "signal.signal(signal.SIGUSR2, lambda *_: setattr(It, 'poll', lambda *_: time.sleep(600)))\n"
    + COMMAND[-1],
]
DEADLINE_S = 240  # a first run compiles
AT_REST_MPS = 0.005
_AT_REST_READINGS = 25  # ticks: long enough for a watchdog that was left armed to trip


def wait_for(condition, what):
    until_s = time.monotonic() + DEADLINE_S
    while not (found := condition()):
        assert time.monotonic() < until_s, f"never happened: {what}"
        time.sleep(0.02)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Program:
    def __init__(self, out, *arguments, command=COMMAND, **options):
        self.out, self._log = Path(out), Path(f"{out}.log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, *map(str, arguments)],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **options,
            )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.process.poll() is None:
            self.process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(30)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.stdin.close()

    @property
    def said(self):
        return self._log.read_text()

    @property
    def logged(self):
        return (self.out / "run.log").read_text()

    @property
    def result(self):
        return json.loads((self.out / "result.json").read_text())

    @property
    def ticks(self):
        return [tick for tick, _ in Recording(self.out / "run.mcap")]

    @property
    def control_process(self):
        children = psutil.Process(self.process.pid).children(recursive=True)
        return next(one for one in children if "cranelab.runtime.live.commander" in one.cmdline())

    def until(self, condition, what):
        wait_for(lambda: condition() or self.process.poll() is not None, what)
        assert condition(), self.said

    def until_it_says(self, words):
        self.until(lambda: words in self.said, words)

    def finish(self):
        return self.process.wait(DEADLINE_S)


class Served(Program):
    def __init__(self, folder, *arguments, scenario="pick", **options):
        out = Path(folder, "served")
        super().__init__(out, "serve", scenario, *arguments, "--out", out, **options)
        self.rig = out / "rig.yaml"
        self.until(self.rig.exists, "the rig file")

    def _speeds_mps(self):
        """The fastest drive's at each new reading, as any client could read it, until it ends."""
        rig, seen_s = load_rig(self.rig), None
        axes = [config for name, config in rig.by_axis.items() if name != "skew"]
        while self.process.poll() is None:
            with Bus(rig, to_command=False) as bus:  # again, if a busy machine made it time out
                while not (now := bus.latest()).troubles:
                    if now.measured_s != seen_s:
                        yield max(abs(read_axis(one, now.values).speed) for one in axes)
                    seen_s = now.measured_s
                    time.sleep(0.01)

    def until_it_moves(self):
        assert any(speed_mps > 0.08 for speed_mps in self._speeds_mps()), self.said

    def until_at_rest(self, within_s):
        """It gives up in silence: the result's `final_speed_mps` then tells."""
        until_s, readings = time.monotonic() + within_s, 0
        for speed_mps in self._speeds_mps():
            readings = readings + 1 if speed_mps < AT_REST_MPS else 0
            if readings >= _AT_REST_READINGS or time.monotonic() > until_s:
                return

    def drill(self, words):
        self.process.stdin.write(f"{words}\n".encode())
        self.process.stdin.flush()

    def end(self):
        """Its result."""
        self.process.terminate()
        self.finish()
        return self.result


def commander(folder, rig, *arguments, name="run", scenario="pick", **options):
    out = Path(folder, name)
    return Program(out, "run", scenario, "--rig", rig, "--out", out, *arguments, **options)


def blocking(trigger, holds_the_gil=False):
    """The arguments for a controller that blocks once `trigger` exists."""
    params = {"trigger": str(trigger), "holds_the_gil": holds_the_gil}
    keys = {"kind": "Blocking", "file": str(Path(__file__).with_name("blocking.py"))}
    return ["--set", f"controller={json.dumps(keys | {'params': params})}"]


def changed(rig, change, name="changed.yaml", beside=False):
    """`beside` the rig file, its relative paths still hold."""
    keys = YAML(typ="safe").load(Path(rig))
    change(keys)
    (path := (Path(rig) if beside else Path(rig).parent).with_name(name)).write_text(as_yaml(keys))
    return path


class Cable:
    """Between a commander and its emulator. Either direction can fall silent."""

    def __init__(self, rig):
        self.requests = self.replies = True
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.rig = changed(rig, self._reroute)
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _reroute(self, keys):
        link, port = keys["links"]["crane"], self._listener.getsockname()[1]
        self._port = link.get("port") or urlsplit(link["url"]).port
        link.update({"port": port} if "port" in link else {"url": f"opc.tcp://127.0.0.1:{port}"})

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection(("127.0.0.1", self._port))
                for ends in ((near, far, "requests"), (far, near, "replies")):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink, direction):
        with contextlib.suppress(OSError), source:
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                if getattr(self, direction):
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
