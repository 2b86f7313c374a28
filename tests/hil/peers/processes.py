"""Starting peers, and waiting for things without assuming how fast the machine is."""

import subprocess
import time
from contextlib import contextmanager

HOST = "127.0.0.1"
TIMEOUT_S = 60.0


def until(condition):
    """Returns the first true thing that `condition` gives."""
    deadline_s = time.monotonic() + TIMEOUT_S
    while not (found := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.01)
    return found


@contextmanager
def running(command, log, **more):
    with open(log, "w") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.DEVNULL, stdout=output, stderr=output, **more
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def lines_after(word, log):
    """The rest of each whole line that starts with `word`."""
    whole = log.read_text().split("\n")[:-1]
    return [line.removeprefix(word).strip() for line in whole if line.startswith(word)]


def ready(process, log):
    """A peer prints `ready`, and perhaps its port."""
    until(lambda: lines_after("ready", log) or process.poll() is not None)
    assert process.poll() is None, log.read_text()
    return lines_after("ready", log)[0]


def listening(process):
    """Every address on which a `psutil.Process` takes connections or datagrams."""
    return {tuple(one.laddr) for one in process.net_connections("inet") if not one.raddr}
