import logging
import os
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from pymodbus.logging import Log

from cranelab.core.errors import MachineError
from cranelab.core.log_routing import in_this_context
from cranelab.results.run_log import hide_secrets, run_log, write_into
from cranelab.runtime import run
from cranelab.runtime.child import child

BRIEF = ["perception.holes=ideal", "timeout_s=0.2"]
CHILD = """
import logging, threading
from cranelab.runtime.child import to_parent

to_parent()
logging.getLogger("cranelab.hil").info("from the child")
threading.Thread(target=logging.getLogger("asyncua.client").warning, args=["no session"]).start()
"""

log = logging.getLogger("cranelab.test")


def logged(folder):
    return (folder / "run.log").read_text()


def test_runs_on_two_threads_each_log_their_own_start_events_and_verdict(tmp_path):
    in_step = threading.Barrier(2, timeout=240)

    def one(seed, *more):
        options = {"out": tmp_path / str(seed), "on_progress": lambda _: in_step.wait()}
        return run("pick", [*BRIEF, *more], seed=seed, report=False, **options)

    with ThreadPoolExecutor(2) as threads:
        futures = [threads.submit(one, 1), threads.submit(one, 2, "expect.outcome=timeout")]
    for seed, (result, folder) in enumerate((future.result() for future in futures), 1):
        versions, start, *lines, verdict = logged(folder).splitlines()
        assert f"numpy {result.versions['numpy']}" in versions
        assert start.endswith(f"scenario pick, seed {seed}")
        events = [line.split(": ")[1] for line in lines if "event_log" in line]
        assert events == [f"{one.time_s:.2f} s {one.kind} {one.name}" for one in result.events]
        assert events
        assert f"verdict: {'passed' if result.passed else 'failed'}, timeout" in verdict


def test_it_has_threads_children_libraries_warnings_and_the_error_that_ended_it(
    tmp_path, monkeypatch
):
    (tmp_path / "talker.py").write_text(CHILD)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))

    @run_log()
    def fail():
        write_into(tmp_path)
        with ThreadPoolExecutor(1) as thread:
            thread.submit(in_this_context(lambda: log.info("from a thread")))
            thread.submit(log.info, "from a stranger")
        with child("talker", 240):
            warnings.warn("too windy", stacklevel=1)
        raise MachineError("two\nlines\x1b")

    with pytest.raises(MachineError), pytest.warns(UserWarning, match="too windy"):
        fail()
    text = logged(tmp_path)
    for words in ("from a thread", "from the child", "WARNING asyncua.client: no session", "windy"):
        assert words in text
    assert "stranger" not in text
    assert text.endswith("ended by MachineError: two\n    lines\\x1b\n")


def test_no_password_or_access_code_reaches_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "hunter@2")
    monkeypatch.setenv("CODE", "04660")  # 0x1234
    monkeypatch.setattr(Log, "last_log_text", "")
    with run_log():
        log.info("rtsp://me:hunter%402@camera, hunter@2, code 4660, position 146601")
        hide_secrets({"links": {"a": {"password_env": "PASSWORD", "access": {"code_env": "CODE"}}}})
        write_into(tmp_path)
        Log.transport_dump(Log.SEND_DATA, b"\x06\x12\x34", None)
        Log.error("no reply to {}", b"\x12\x34", ":hex")
    _, ours, theirs = (line.split(": ", 1)[1] for line in logged(tmp_path).splitlines())
    assert ours == "rtsp://me:***@camera, ***, code ***, position 146601"
    assert theirs == "no reply to 0x.. 0x.."


def test_a_disk_that_hangs_blocks_nothing_that_logs(tmp_path):
    os.mkfifo(tmp_path / "run.log")  # opening it blocks until there is a reader
    with ThreadPoolExecutor(1) as reader:
        with run_log():
            write_into(tmp_path)
            for number in range(2000):
                log.info("tick %d", number)
            text = reader.submit(logged, tmp_path)
        assert text.result().count("tick") == 2000


def test_a_full_disk_does_not_fail_the_block(tmp_path):
    (tmp_path / "run.log").symlink_to("/dev/full")
    with warnings.catch_warnings(action="error"), run_log():
        write_into(tmp_path)
        log.info("lost")


def test_the_applications_handlers_get_what_they_would_without_a_log(tmp_path, caplog):
    ours, root = logging.getLogger("cranelab"), logging.getLogger()

    def settings():
        return [(one.level, one.propagate, list(one.handlers)) for one in (ours, root)]

    before = settings()
    with run_log():
        assert settings()[1] == before[1]
        log.info("detail")
        log.warning("trouble")
    assert (caplog.messages, settings()) == (["trouble"], before)


def test_as_a_library_it_prints_nothing():
    code = "import logging, cranelab; logging.getLogger('cranelab.hil').error('x')"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert done.stdout + done.stderr == b""
