import json
import os
import pty
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mcap.reader import make_reader
from typer.testing import CliRunner

from cranelab import runtime
from cranelab.cli.main import app
from cranelab.results.recording import Recording
from tests.runtime.rigs import wait_for

COMMAND = [sys.executable, "-c", "from cranelab.cli.main import main; main()"]
IDEAL = ["--set", "perception.holes=ideal"]
BRIEF = ["run", "pick", *IDEAL, "--set", "timeout_s=1", "--no-report"]
PASSING = [*BRIEF, "--set", "expect={outcome: timeout}"]
NO_OPENGL = {"__EGL_VENDOR_LIBRARY_FILENAMES": "missing.json"}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(*arguments):
    return CliRunner().invoke(app, arguments)


def in_a_process(*arguments, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    environment = os.environ | (env or {})
    return subprocess.run(
        [*COMMAND, *arguments], env=environment, text=True, timeout=300, **options
    )


def test_a_failed_expectation_is_status_1_and_is_named():
    done = invoke(*BRIEF)
    assert done.exit_code == 1
    (line,) = (line for line in done.stdout.splitlines() if "lifted_m" in line)
    assert line.split() == ["lifted_m", "0", "at", "least", "0.25", "-0.25", "FAILED"]
    assert "runs/pick-seed1/result.json" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", "pik"], "did you mean 'pick'"),
        (["run", "[/bold].yaml"], "[/bold].yaml: No such file"),
        ([*BRIEF, "--set", "wether.light=day"], "weather"),
        ([*BRIEF, "--seed", "-1"], "seed"),
        ([*BRIEF, "--renderer", "vulkan"], "vulkan"),
        ([*BRIEF, "--out", str(Path(__file__).parent)], "not empty"),
    ],
)
def test_bad_input_is_status_2_and_writes_nothing(arguments, said):
    done = invoke(*arguments)
    assert (done.exit_code, os.listdir()) == (2, [])
    assert said in done.stderr
    assert "Traceback" not in done.output


def test_users_text_is_neither_markup_nor_terminal_codes():
    done = invoke(*PASSING, "--set", r'name="[/red] :smile: \e[2J"')
    assert done.exit_code == 0
    assert r"PASSED [/red] :smile: \x1b[2J, seed 1" in done.stdout


@pytest.mark.parametrize("error", [ZeroDivisionError, EOFError])
def test_a_crash_is_not_taken_for_a_failed_expectation(error, monkeypatch):
    def crash(*_, **__):
        raise error

    monkeypatch.setattr(runtime, "run", crash)
    done = invoke(*BRIEF)
    assert done.exit_code == 3
    assert error.__name__ in done.stderr


def test_a_disk_that_takes_no_more_is_status_3():
    invoke(*BRIEF)  # so that the compiled code is cached already
    done = in_a_process(
        *BRIEF,
        *("--out", "full"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192)),
    )
    assert (done.returncode, done.stderr) == (
        3,
        "error: cannot write full/run.mcap: File too large\n",
    )


def test_two_processes_give_the_same_metrics_bit_for_bit_and_keep_stderr_quiet():
    for out in ("1", "2"):
        done = in_a_process(
            "run",
            "demo",
            *IDEAL,
            "--set",
            "perception.people=ideal",
            "--no-report",
            "--out",
            out,
            env={"PYTHONHASHSEED": out},
        )
        assert (done.returncode, done.stderr) == (0, "")
    first, second = (json.loads(Path(out, "result.json").read_text()) for out in ("1", "2"))
    assert first["metrics"]["corner_error_mm"] > 0
    assert first["metrics"] == second["metrics"]
    assert Path("1/run.mcap").read_bytes() == Path("2/run.mcap").read_bytes()


def test_a_terminal_gets_a_progress_bar_and_a_closed_pipe_leaves_the_status_alone():
    (ours, terminal), (reader, writer) = pty.openpty(), os.pipe()
    os.close(reader)
    done = in_a_process(*PASSING, stdout=writer, stderr=terminal, env={"TERM": "xterm"})
    os.set_blocking(ours, False)
    shown = os.read(ours, 1 << 16)
    for descriptor in (ours, terminal, writer):
        os.close(descriptor)
    assert done.returncode == 0
    assert b"Starting" in shown


def until_it_has_written(process, path, size):
    def is_due():
        return process.poll() is not None or (path.exists() and path.stat().st_size > size)

    wait_for(is_due, f"{size} bytes in {path}")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_a_readable_recording(number):
    endless = [*BRIEF, "--set", "timeout_s=36000", "--set", "faults=[{kind: camera_cover}]"]
    path = Path("runs/pick-seed1/run.mcap")
    with subprocess.Popen(
        [*COMMAND, *endless],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        until_it_has_written(process, path, 20_000)
        process.send_signal(number)
        said = process.stderr.read()
    assert process.returncode == 130
    assert said == f"interrupted: there is no verdict; the recording so far is {path}\n"
    assert len(list(Recording(path))) > 100
    assert path.read_bytes().endswith(b"MCAP0\r\n")


def own_controller(step):
    Path("own.py").write_text(
        "import atexit, ctypes, os\nclass Own:\n  def reset(self, spec): pass\n"
        f"  def step(self, *_):\n    {step}\n    return 0, 0, 0\n"
    )
    return ["--set", "controller={kind: Own, file: own.py}"]


@pytest.mark.parametrize(
    ("step", "status"),
    [("os._exit(0)", 3), ("ctypes.CDLL(None).exit(0)", 3), ("atexit.register(os._exit, 0)", 1)],
)
def test_a_users_code_cannot_end_the_command_with_0(step, status):
    done = in_a_process(*BRIEF, *own_controller(step))
    assert (done.returncode, "no verdict" in done.stderr) == (status, status == 3)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_a_run_of_own_code_ends_with_its_command_and_leaves_an_indexed_recording(number, status):
    endless = ["--set", "timeout_s=36000", "--set", "faults=[{kind: camera_cover}]"]
    path = Path("runs/pick-seed1/run.mcap")
    command = [*COMMAND, *BRIEF, *endless, *own_controller("pass")]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        until_it_has_written(process, path, 50_000)
        process.send_signal(number)
        process.communicate(timeout=120)  # until all that it started has ended
    assert (process.returncode, sorted(os.listdir(path.parent))) == (
        status,
        ["run.log", "run.mcap"],
    )
    recording = Recording(path)
    with path.open("rb") as file:
        counts = make_reader(file).get_summary().statistics.channel_message_counts
    assert len(list(recording)) == max(counts.values()) >= 50
    assert ("killed" in recording.damage) == (number == signal.SIGKILL)


def test_a_full_disk_is_status_3_and_names_the_output_whoever_wrote_to_it(monkeypatch):
    monkeypatch.setattr(runtime, "run", lambda *_, **__: Path("/dev/full").write_text("x"))
    done = invoke(*BRIEF, "--out", "there")
    assert (done.exit_code, "cannot write there: No space" in done.stderr) == (3, True)


def test_without_opengl_an_ideal_run_works_and_its_report_says_why_it_has_no_video():
    arguments = (word for word in PASSING if word != "--no-report")
    assert in_a_process(*arguments, env=NO_OPENGL).returncode == 0
    html = Path("runs/pick-seed1/report.html").read_text("utf-8")
    assert "<h2>No video</h2>" in html
    assert "libegl1" in html


def test_without_opengl_a_camera_run_is_status_3_and_names_the_packages():
    done = in_a_process("run", "pick", env=NO_OPENGL)
    assert (done.returncode, os.listdir()) == (3, [])
    assert "libegl1" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "said"), [("run --help", "--set"), ("--version", "cranelab 0.")]
)
def test_help_and_version_do_not_load_the_simulator(arguments, said):
    done = in_a_process(*arguments.split(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    assert said in done.stdout
    assert "typer" in done.stderr
    assert "numpy" not in done.stderr
