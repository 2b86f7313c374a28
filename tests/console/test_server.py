import http.client
import json
import socket
import threading
from urllib.parse import urlsplit

import pytest

from cranelab.console.actions import Actions
from cranelab.console.server import serving
from cranelab.runtime.monitor import Monitor
from cranelab.runtime.playground import Playground
from cranelab.scenarios.case import Case
from tests.runtime.rigs import wait_for

STOP = json.dumps({"do": "stop"})


class Console:
    def __init__(self, url, monitor):
        self.host, self.path, self.monitor = urlsplit(url).netloc, urlsplit(url).path, monitor

    def ask(self, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.host, timeout=240)
        own = {"Origin": f"http://{self.host}"} if body else {}
        sent = {name: value for name, value in (own | headers).items() if value}
        connection.request("POST" if body else "GET", path, body, sent)
        response = connection.getresponse()
        return response.status, response.read(), response.headers


@pytest.fixture
def on_a_rig(tmp_path):
    (tmp_path / "runs" / "a b").mkdir(parents=True)
    (tmp_path / "runs" / "a b" / "result.json").write_text("spoilt")
    (tmp_path / "runs" / "a b" / "report.html").write_text("report")
    (tmp_path / "secret").write_text("secret")
    (tmp_path / "runs" / "link").symlink_to(tmp_path / "secret")
    monitor = Monitor()
    actions = Actions(monitor, Case.load("pick"), None, tmp_path)
    with serving(monitor, actions, tmp_path / "runs") as url:
        yield Console(url, monitor)


def test_only_its_own_page_with_its_token_is_heard(on_a_rig):
    console, act = on_a_rig, f"{on_a_rig.path}act"
    port = console.host.split(":")[1]
    assert console.host.startswith("127.0.0.1:")
    refused = [
        console.ask("/"),
        console.ask("/wrong/act", STOP),
        console.ask(act, STOP, Origin="http://example.test"),
        console.ask(act, STOP, Origin="http://127.0.0.1:1"),
        console.ask(act, STOP, Origin="null"),
        console.ask(act, STOP, Origin=None),
        console.ask(act, STOP, Host=f"rebound.test:{port}", Origin=f"http://rebound.test:{port}"),
        console.ask(f"{console.path}state", Origin="http://example.test"),
    ]
    assert [status for status, *_ in refused] == [403] * len(refused)
    assert not console.monitor.stop.is_set()
    assert console.ask(act, STOP)[0] == 200
    assert console.monitor.stop.is_set()


@pytest.mark.parametrize("do", ["pause", "resume", "step", "reset", "change", "fault", "worker"])
def test_on_a_rig_it_only_watches(on_a_rig, do):
    status, body, _ = on_a_rig.ask(f"{on_a_rig.path}act", json.dumps({"do": do}))
    assert (status, b"only watches" in body) == (422, True)


def test_reports_are_sandboxed_under_another_token_and_nothing_else_is_served(on_a_rig):
    listed = json.loads(on_a_rig.ask(f"{on_a_rig.path}runs")[1])
    base, [run] = listed["base"], listed["runs"]
    status, body, headers = on_a_rig.ask(base + run["page"])
    assert (status, body) == (200, b"report")
    assert headers["Content-Security-Policy"].startswith("sandbox")
    for path in ("link", "../secret", "%2e%2e/secret", "a%00"):
        assert on_a_rig.ask(base + path)[0] in (403, 404)
    assert on_a_rig.ask(f"{base}act", STOP)[0] == 405


def test_the_loop_goes_on_past_a_browser_that_asks_and_never_reads(tmp_path):
    monitor, over = Monitor(), threading.Event()
    case = Case.load("pick", ["perception.holes=ideal", "timeout_s=2"])
    playground = Playground(case, monitor, "mesa")
    with serving(monitor, Actions(monitor, case, playground, tmp_path), tmp_path) as url:
        console = Console(url, monitor)
        loop = threading.Thread(target=playground.play, kwargs={"until": over.is_set})
        loop.start()
        try:
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as deaf:
                request = f"GET {console.path}state HTTP/1.1\r\nHost: {console.host}\r\n\r\n"
                deaf.sendall(request.encode() * 300)
                wait_for(lambda: monitor.mode == "ended", "the end of the run")
                assert json.loads(console.ask(f"{console.path}state")[1])["time_s"] == 2
        finally:
            over.set()
            loop.join()
