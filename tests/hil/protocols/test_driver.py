"""A user's own driver."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from cranelab.core.errors import InputError
from cranelab.hil.links import link_config, open_link
from cranelab.hil.protocols.driver.address import KeyAddress
from cranelab.hil.protocols.driver.client import DriverLink
from cranelab.hil.protocols.link import LinkError

SOURCE = """
class Winch:
    def __init__(self, log, start=0.0):
        self.log, self.values = log, {"speed": start, "word": "fast"}

    def read(self, keys):
        if "jam" in keys:
            raise RuntimeError("the drum has jammed")
        if "leave" in keys:
            raise SystemExit(1)
        return self.values

    def write(self, values):
        self.values |= values

    def close(self):
        with open(self.log, "w") as log:
            log.write(" ".join(self.values))
"""


def key(name):
    return KeyAddress("winch", name)


def opened(**keys):
    return closing(open_link(link_config({"protocol": "driver"} | keys), [], []))


@pytest.fixture
def file(tmp_path):
    (tmp_path / "bench_winch.py").write_text(SOURCE)
    return str(tmp_path / "bench_winch.py")


@pytest.mark.parametrize("origin", ["file", "module"])
def test_a_driver_is_given_its_params_read_written_in_order_and_closed(
    file, origin, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    place = {"kind": "Winch", "file": file} if origin == "file" else {"kind": "bench_winch:Winch"}
    with opened(**place, params={"log": tmp_path / "log", "start": 2}) as link:
        assert link.read([key("speed")]) == {key("speed"): 2.0}
        link.write({key("speed"): -0.5, key("run"): 1, key("beat"): 1})
        assert link.read([key("speed")]) == {key("speed"): -0.5}
    assert (tmp_path / "log").read_text() == "speed word run beat"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("jam", r'bench_winch.py", line \d+, in read(.|\n)*the drum has jammed'),
        ("leave", "SystemExit"),
        ("absent", "absent"),
        ("word", "fast"),
    ],
)
def test_whatever_a_driver_does_wrong_is_a_failure_of_its_link(file, tmp_path, name, cause):
    with (
        opened(kind="Winch", file=file, params={"log": tmp_path / "log"}) as link,
        pytest.raises(LinkError, match=cause),
    ):
        link.read([key(name)])


def test_a_driver_that_cannot_be_made_says_why(file):
    with pytest.raises(LinkError, match="colour"):
        opened(kind="Winch", file=file, params={"colour": "red"})
    with pytest.raises(InputError, match="its classes are Winch"):
        opened(kind="Wench", file=file)


def test_a_password_that_a_driver_quotes_in_its_error_is_masked(tmp_path, monkeypatch):
    monkeypatch.setenv("PLC_SECRET", "open sesame")
    (file := tmp_path / "loud.py").write_text(
        "import os\n"
        "class Loud:\n"
        "    def __init__(self, plcs):\n"
        "        raise OSError('refused ' + os.environ[plcs[0]['password_env']])\n"
    )
    config = SimpleNamespace(
        kind="Loud", file=str(file), params={"plcs": [{"password_env": "PLC_SECRET"}]}
    )
    with pytest.raises(LinkError, match="refused") as raised:
        DriverLink(config)
    assert "sesame" not in str(raised.value)
