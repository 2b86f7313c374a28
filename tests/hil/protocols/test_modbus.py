"""Our client against libmodbus. Requests are in hex: unit, function, address and the rest."""

import math
import subprocess
from contextlib import ExitStack, closing, suppress

import pytest

from cranelab.hil.links import link_config, open_link
from cranelab.hil.poller import Order, Poller
from cranelab.hil.protocols.link import LinkError
from cranelab.hil.protocols.modbus import client as modbus
from cranelab.hil.protocols.modbus.address import ModbusAddress
from cranelab.hil.servers.rtsp import free_port
from tests.hil.peers.needs import HERE, need
from tests.hil.peers.processes import HOST, lines_after, ready, running, until

LATE, SILENT, HANG_UP, MISSING = 350, 360, 370, 500  # as in modbus_server.c
BY_HAND = [
    ("int16", -5000, "ec78"),
    ("uint16", 60536, "ec78"),
    ("int32", -100_000, "fffe 7960"),
    ("uint32", 3_000_000_000, "b2d0 5e00"),
    ("float32", 1.5, "3fc0 0000"),
    ("float32", -118.625, "c2ed 4000"),
]
on_both = pytest.mark.parametrize("protocol", ["tcp", "rtu"])


def holding(at, kind="uint16", unit=1):
    return ModbusAddress("crane", unit, "holding", at, kind)


def bit(area, at):
    return ModbusAddress("crane", 1, area, at, None)


def config_for(place, timeout_ms=20_000, **more):
    config = link_config({"address_base": 0, "word_order": "high-first"} | place | more)
    return config.model_copy(update={"timeout_ms": timeout_ms})  # longer than a rig may ask for


class Peer:
    def __init__(self, program, folder, held):
        self._program, self._folder, self._held = program, folder, held
        self._log = folder / "server.log"

    def link(self, protocol, presets=(), **more):
        if protocol == "rtu":
            need("socat")
            ours, theirs = ends = [self._folder / name for name in ("ours", "theirs")]
            cable = ["socat", *(f"pty,raw,echo=0,link={end}" for end in ends)]
            self._held.enter_context(running(cable, self._folder / "socat.log"))
            until(lambda: ours.exists() and theirs.exists())
            self._start(theirs, presets)
            self.place = {"protocol": "modbus-rtu", "device": str(ours), "baud": 19200}
            self.place |= {"parity": "none", "stop_bits": 1}
        else:
            port = int(self._start("tcp", presets))
            self.place = {"protocol": "modbus-tcp", "host": HOST, "port": port}
        return self._held.enter_context(closing(open_link(config_for(self.place, **more), [], [])))

    def requests(self):
        return lines_after("request", self._log)

    def _start(self, where, presets):
        command = [self._program, where, *presets]
        self.process = self._held.enter_context(running(command, self._log))
        return ready(self.process, self._log)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    need("libmodbus")
    built = tmp_path_factory.mktemp("libmodbus") / "modbus_server"
    subprocess.run(["gcc", HERE / "modbus_server.c", "-o", built, "-lmodbus"], check=True)
    return built


@pytest.fixture
def peer(program, tmp_path):
    with ExitStack() as held:
        yield Peer(program, tmp_path, held)


@pytest.fixture
def no_wait_for_quiet(monkeypatch):
    monkeypatch.setattr(modbus, "QUIET_S", 0)


def packed(*requests):
    return [request.replace(" ", "") for request in requests]


def first_answer(link, addresses):
    def ask():
        with suppress(LinkError):
            return link.read(addresses)

    return until(ask)


@on_both
@pytest.mark.parametrize("word_order", ["high-first", "low-first"])
@pytest.mark.parametrize(("kind", "value", "text"), BY_HAND)
@pytest.mark.usefixtures("no_wait_for_quiet")
def test_each_type_is_the_words_worked_out_by_hand(peer, protocol, word_order, kind, value, text):
    words = text.split()[:: -1 if word_order == "low-first" else 1]
    presets = [
        f"{area}:{first + offset}:0x{word}"
        for area, first in (("h", 5), ("i", 8))
        for offset, word in enumerate(words)
    ]
    link = peer.link(protocol, presets, word_order=word_order)
    both = [holding(5, kind), ModbusAddress("crane", 1, "input", 8, kind)]
    assert link.read(both) == dict.fromkeys(both, value)

    link.write({holding(20, kind): value})
    head = "01 06 0014" if len(words) == 1 else "01 10 0014 0002 04"
    assert peer.requests()[-1:] == packed(head + "".join(words))


@pytest.mark.parametrize(
    ("base", "numbers"),
    [
        (0, (7, 7, 7, 7)),
        (1, (8, 8, 8, 8)),
        (40001, (8, 10008, 40008, 30008)),
        (400001, (8, 100008, 400008, 300008)),
    ],
)
def test_every_address_base_reaches_the_same_place(peer, base, numbers):
    link = peer.link("tcp", ["c:7:1", "d:7:1", "i:7:77"], address_base=base)
    coil, discrete, register, measured = numbers
    addresses = [bit("coil", coil), bit("discrete", discrete), holding(register)]
    addresses.append(ModbusAddress("crane", 1, "input", measured, "uint16"))
    found = link.read(addresses)
    assert [found[address] for address in addresses] == [1, 1, 1007, 77]
    assert peer.requests() == packed(*(f"01 0{function} 0007 0001" for function in (1, 2, 3, 4)))


def test_a_manuals_number_typed_as_an_address_is_named_as_such():
    config = config_for({"protocol": "modbus-tcp", "host": HOST, "port": 1})
    with pytest.raises(ValueError, match="40001 looks like a manual's number"):
        config.on_the_wire(holding(40001))


@on_both
@pytest.mark.usefixtures("no_wait_for_quiet")
def test_coils_and_discrete_inputs_keep_their_order(peer, protocol):
    link = peer.link(protocol, ["d:3:1", "d:11:1", "d:12:1"])
    found = link.read([bit("discrete", at) for at in range(2, 14)])
    assert [address.at for address, value in found.items() if value] == [3, 11, 12]

    link.write({bit("coil", 4): 1, bit("coil", 5): 1, bit("coil", 6): 0, bit("coil", 9): 1})
    link.write({bit("coil", 4): 0})
    assert peer.requests()[1:] == packed(
        "01 0f 0004 0003 01 03", "01 05 0009 ff00", "01 05 0004 0000"
    )
    found = link.read([bit("coil", at) for at in range(12)])
    assert [address.at for address, value in found.items() if value] == [5, 9]


def test_neighbours_share_a_request_of_legal_size_and_gaps_are_not_read(peer):
    addresses = [holding(at) for at in (*range(130), 132)]
    assert peer.link("tcp").read(addresses) == {one: 1000 + one.at for one in addresses}
    assert peer.requests() == packed("01 03 0000 0078", "01 03 0078 000a", "01 03 0084 0001")


def test_the_heartbeat_is_written_last_though_its_address_is_lowest(peer):
    control, speed, heartbeat = holding(10, unit=2), holding(11, "int16", 2), holding(0)
    peer.link("tcp").write({control: 0x047F, speed: -5000, holding(30): 1, heartbeat: 9})
    assert peer.requests() == packed(
        "02 10 000a 0002 04 047f ec78", "01 06 001e 0001", "01 06 0000 0009"
    )


def test_no_heartbeat_vouches_for_a_refused_command(peer):
    with pytest.raises(LinkError):
        peer.link("tcp").write({holding(MISSING): 1, holding(0): 9})
    assert peer.requests() == packed("01 06 01f4 0001")


@pytest.mark.parametrize(("kind", "value"), [("int16", 40_000), ("float32", math.nan)])
def test_a_value_that_does_not_fit_is_not_sent(peer, kind, value):
    with pytest.raises(
        LinkError, match=f"holding 3 of unit 1: {value} (does not fit|is not a number)"
    ):
        peer.link("tcp").write({holding(3, kind): value})
    assert peer.requests() == []


@on_both
@pytest.mark.usefixtures("no_wait_for_quiet")
def test_an_exception_reply_names_the_register_and_the_likely_cause(peer, protocol):
    link = peer.link(protocol)
    with pytest.raises(LinkError, match=r"holding 500 of unit 1: .*check address_base"):
        link.read([holding(MISSING)])
    assert link.read([holding(10)]) == {holding(10): 1010}
    with pytest.raises(LinkError, match="no such address"):
        link.write({holding(MISSING): 1})


@on_both
@pytest.mark.usefixtures("no_wait_for_quiet")
def test_a_silent_peer_is_asked_once(peer, protocol):
    with pytest.raises(LinkError, match="no reply came in 60 ms"):
        peer.link(protocol, timeout_ms=60).read([holding(SILENT)])
    assert until(peer.requests) == packed("01 03 0168 0001")


@on_both
@pytest.mark.usefixtures("no_wait_for_quiet")
def test_a_silent_drive_does_not_keep_the_stop_from_the_next(peer, protocol):
    link = peer.link(protocol, timeout_ms=60)
    with pytest.raises(LinkError):
        link.read([holding(SILENT)])
    for _ in range(8):  # beyond the point at which pymodbus gives a connection up
        before = len(peer.requests())
        with pytest.raises(LinkError):
            link.write({holding(SILENT): 0, holding(11): 0})
        until(lambda before=before: "0106000b0000" in peer.requests()[before:])


def test_a_dropped_connection_is_a_failure_and_the_stop_still_arrives(peer):
    link = peer.link("tcp")
    with pytest.raises(LinkError, match="the connection was lost"):
        link.read([holding(HANG_UP)])
    with suppress(LinkError):
        link.write({holding(11): 0})
    until(lambda: "0106000b0000" in peer.requests())


def test_a_server_that_has_died_is_a_failure(peer):
    link = peer.link("tcp")
    link.read([holding(1)])
    peer.process.kill()
    peer.process.wait()
    for _ in range(2):
        with pytest.raises(LinkError, match="the connection was lost"):
            link.read([holding(1)])


def test_opening_says_when_nothing_is_there(tmp_path):
    with pytest.raises(LinkError, match="nothing accepts a connection"):
        open_link(
            config_for({"protocol": "modbus-tcp", "host": HOST, "port": free_port(HOST)}), [], []
        )
    line = {"protocol": "modbus-rtu", "baud": 19200, "parity": "none", "stop_bits": 1}
    with pytest.raises(LinkError, match="cannot be opened"):
        open_link(config_for(line, device=str(tmp_path / "absent")), [], [])


def test_a_serial_port_has_one_master(peer):
    peer.link("rtu")
    with pytest.raises(LinkError, match="in use"):
        open_link(config_for(peer.place), [], [])


def miss_a_reply(link):
    def missed():
        try:
            assert link.read([holding(LATE)]) == {holding(LATE): 1000 + LATE}
        except LinkError as error:
            return "no reply came in 200 ms" in str(error)

    until(missed)  # on a busy machine, we may be later than the reply


@on_both
def test_a_late_reply_is_never_taken_for_another_registers_value(peer, protocol):
    link = peer.link(protocol, timeout_ms=200)
    miss_a_reply(link)
    for at in (10, 11, 12):
        assert first_answer(link, [holding(at)]) == {holding(at): 1000 + at}


@on_both
def test_a_late_reply_is_never_taken_for_the_receipt_of_a_write(peer, protocol):
    link = peer.link(protocol, timeout_ms=200)
    miss_a_reply(link)
    with pytest.raises(LinkError):
        link.write({holding(SILENT): 0})


def test_a_link_that_carries_writes_and_loses_replies_gets_only_stops(peer):
    speed = holding(SILENT)
    with closing(Poller(peer.link("tcp", timeout_ms=60), [], None)) as poller:
        poller.post(Order({speed: 500}, {speed: 0}, math.inf))
        until(lambda: poller.failure and len(peer.requests()) == 2)
        poller.post(Order({speed: 500}, {speed: 0}, math.inf))
        until(lambda: len(peer.requests()) == 3)
    assert peer.requests() == packed("01 06 0168 01f4", "01 06 0168 0000", "01 06 0168 0000")
