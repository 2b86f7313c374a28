"""The emulator's servers against mbpoll and node-opcua's client."""

import asyncio
import json
import re
import socket
import subprocess
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import psutil
import pytest

from cranelab.core.axes import Axes, AxisSpec
from cranelab.core.errors import MachineError
from cranelab.hil.protocols.link import EMULATOR_URI
from cranelab.hil.protocols.registry import PROTOCOLS
from cranelab.hil.servers.memory import Memory
from cranelab.hil.servers.rtsp import free_port, rtsp_server
from cranelab.hil.wiring import Wiring
from tests.hil.peers.needs import HERE, need
from tests.hil.peers.processes import HOST, TIMEOUT_S, lines_after, listening, running

AXIS = AxisSpec(max_speed=1, max_accel=1, max_jerk=1, lag_s=0.1, encoder_step=0.001, travel=(0, 1))
AXES = Axes(trolley=AXIS, gantry=AXIS, skew=AXIS, hoist=AXIS)
TROLLEY, PLC = 1, 5


@contextmanager
def served(protocol, port=None):
    port = port or free_port(HOST)
    wiring = Wiring.model_validate(PROTOCOLS[protocol].module("layout").layout(HOST, port, AXES))
    memory = Memory(wiring)
    server = PROTOCOLS[protocol].module("server").serve(wiring, memory, HOST)
    with asyncio.Runner() as runner:
        runner.run(server.__aenter__())
        loop = runner.get_loop()
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield SimpleNamespace(
                port=port, wiring=wiring, memory=memory, url=wiring.links["crane"].place
            )
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            runner.run(server.__aexit__(None, None, None))


@pytest.fixture
def crane():
    need("mbpoll")
    with served("modbus") as crane:
        yield crane


def mbpoll(crane, unit, register, *values, kind="4", count=None):
    """Returns what it read, or its complaint. It counts registers from 1, as the layout does."""
    options = f"-m tcp -p {crane.port} -a {unit} -r {register} -t {kind} -B -1 -q -o 10"
    options += f" -c {count}" if count else ""
    command = ["mbpoll", *options.split(), HOST, "--", *map(str, values)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S)
    if done.returncode:
        return done.stderr
    return [float(value) for value in re.findall(r"^\[\d+\]:\s+(\S+)", done.stdout, re.MULTILINE)]


def register(crane, unit, at):
    return next(one for one in crane.memory.values if (one.unit, one.at) == (unit, at))


def test_mbpoll_reads_each_type_from_each_unit(crane):
    shown = {(TROLLEY, 4): 0x0237, (TROLLEY, 5): -5000, (TROLLEY, 7): -100_000, (PLC, 14): 1.5}
    crane.memory.values |= {register(crane, *place): value for place, value in shown.items()}
    assert mbpoll(crane, TROLLEY, 4, count=2) == [0x0237, 60536]
    assert mbpoll(crane, TROLLEY, 7, kind="4:int") == [-100_000]
    assert mbpoll(crane, TROLLEY, 8) == [0x7960]
    assert mbpoll(crane, PLC, 14, kind="4:float") == [1.5]
    assert mbpoll(crane, TROLLEY + 1, 4) == [0]
    assert crane.memory.requests == 0


def test_mbpoll_writes_a_command_and_a_repeat_is_no_change(crane):
    memory, control, speed = crane.memory, register(crane, TROLLEY, 1), register(crane, TROLLEY, 2)
    assert mbpoll(crane, TROLLEY, 1, 0x047F, 60536) == []
    assert (memory.values[control], memory.values[speed]) == (0x047F, -5000)
    assert mbpoll(crane, TROLLEY, 1, 0x047F) == []
    assert memory.written_s[control] > memory.changed_s[control] == memory.written_s[speed]
    assert mbpoll(crane, TROLLEY, 2, 0) == []
    assert mbpoll(crane, TROLLEY, 1, count=2) == [0x047F, 0]
    assert memory.requests == 3


@pytest.mark.parametrize(
    ("first", "values"),
    [(4, [1]), (4, [0]), (3, [1]), (1, [1, 2, 3, 4]), (7, [1, 1]), (900, [1])],
    ids=["status", "zero", "gap", "partly", "position", "beyond"],
)
def test_a_write_to_what_is_read_only_is_refused_whole_and_counted(crane, first, values):
    assert "Illegal data address" in mbpoll(crane, TROLLEY, first, *values)
    assert not any(crane.memory.values.values())
    assert crane.memory.requests == 1


def test_other_areas_and_units_are_refused(crane):
    assert "Illegal function" in mbpoll(crane, TROLLEY, 1, kind="3")
    assert "Illegal" in mbpoll(crane, TROLLEY, 1, 1, kind="0")
    assert "failed" in mbpoll(crane, 9, 1, 1)
    assert not any(crane.memory.values.values())


def test_node_opcuas_client_reads_and_writes_and_is_refused_the_rest(tmp_path):
    need("node-opcua")
    steps = [
        (("Trolley.Position",), ["Good", "Float", 12.5]),
        (("Operator.Enable",), ["Good", "Boolean", True]),
        (("Heartbeat.Crane",), ["Good", "Int16", 30_000]),
        (("Trolley.Command", "Float", 0.25), ["Good"]),
        (("Trolley.Forward", "Boolean", True), ["Good"]),
        (("Heartbeat.Commander", "Int16", 7), ["Good"]),
        (("Trolley.Command", "Double", 0.5), ["BadTypeMismatch"]),
        (("Trolley.Position", "Float", 3), ["BadNotWritable"]),
        (("Trolley.Command",), ["Good", "Float", 0.25]),
        (("Trolley.Absent",), ["BadNodeIdUnknown", "Null", None]),
    ]
    shown = {"Trolley.Position": 12.5, "Operator.Enable": 1, "Heartbeat.Crane": 30_000}
    with served("opcua") as crane:
        named = {address.node.split(";s=")[1]: address for address in crane.memory.values}
        crane.memory.values |= {named[name]: value for name, value in shown.items()}
        setup = {"url": crane.url, "folder": str(tmp_path), "namespace": EMULATOR_URI}
        setup["steps"] = [dict(zip(("tag", "type", "value"), it, strict=False)) for it, _ in steps]
        log = tmp_path / "client.log"
        with running(["node", HERE / "opcua_client.js", json.dumps(setup)], log) as client:
            assert client.wait(120) == 0, log.read_text()
    assert json.loads(lines_after("results", log)[0]) == [result for _, result in steps]
    written = {"Trolley.Command": 0.25, "Trolley.Forward": 1, "Heartbeat.Commander": 7}
    values = {name: crane.memory.values[address] for name, address in named.items()}
    assert {name: value for name, value in values.items() if value} == shown | written
    assert crane.memory.requests == 5


@pytest.mark.parametrize("protocol", ["modbus", "opcua"])
def test_our_servers_listen_only_where_they_are_told(protocol):
    before = listening(psutil.Process())
    with served(protocol) as crane:
        assert listening(psutil.Process()) - before == {(HOST, crane.port)}
    assert listening(psutil.Process()) <= before


def test_mediamtx_listens_only_where_it_is_told_and_ends_with_us():
    need("mediamtx")
    port = free_port(HOST)
    with rtsp_server(HOST, port, ["camera"]) as server:
        assert listening(psutil.Process(server.pid)) == {(HOST, port)}
    assert server.poll() is not None


@pytest.mark.parametrize("protocol", ["modbus", "opcua", "rtsp"])
def test_a_port_that_is_in_use_is_named(protocol):
    need(*["mediamtx"] * (protocol == "rtsp"))
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        server = rtsp_server(HOST, port, ["one"]) if protocol == "rtsp" else served(protocol, port)
        with pytest.raises(MachineError, match=f"{HOST}:{port}"), server:
            pass
