"""A stack of its own process drives the emulator, and the simulated clock waits for it."""

import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from ruamel.yaml import YAML

from cranelab.core.errors import InputError
from cranelab.hil.servers.drive import TIMED_OUT
from cranelab.results.recording import Recording
from cranelab.results.report.views import with_views
from cranelab.runtime.emulator.lockstep import StackFailed, fly_with_command
from cranelab.scenarios import load_scenario
from cranelab.scenarios.rig import Rig
from tests.hil.peers.needs import need
from tests.hil.peers.processes import lines_after, running, until

EXAMPLE = Path(__file__).parents[3] / "examples" / "stack"
SCRIPTED = [sys.executable, str(Path(__file__).with_name("scripted.py"))]
IDEAL = "perception.holes=ideal"

# It makes the example do something more before it answers each tick.
ANSWER = """#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define dprintf(link, format, tick) ({BEFORE; dprintf(link, format, tick);})
"""
DAWDLE = "srand(getpid() + tick), usleep(tick == 300 ? 300000 : rand() % 500)"  # past the watchdog


def built(folder, before=""):
    need("libmodbus")
    (folder / "answer.h").write_text(ANSWER.replace("BEFORE", before))
    command = ["gcc", "-Wall", "-Werror", "-include", "answer.h", EXAMPLE / "stack.c"]
    subprocess.run([*command, "-o", "stack", "-lmodbus", "-lm"], cwd=folder, check=True)
    return folder


def run_example(folder, **options):
    scenario = load_scenario(EXAMPLE / "pick.yaml")
    return fly_with_command(scenario, ["./stack"], cwd=folder, **options)


def run_stack(folder, command, *overrides, **options):
    return fly_with_command(load_scenario("pick", overrides), command, cwd=folder, **options)


def without_its_pace(result):
    return result.model_dump(exclude={"realtime_factor"})


@pytest.fixture(scope="module")
def landing(tmp_path_factory):
    folder, calls = built(tmp_path_factory.mktemp("stack")), []
    result = run_example(folder, recording=folder / "run.mcap", on_progress=lambda: calls.append(1))
    return result, Recording(folder / "run.mcap"), len(calls)


def test_the_example_in_c_lands_locks_and_lifts(landing):
    result, _, calls = landing
    assert (result.outcome, result.passed, result.renderer) == ("landed", True, None)
    assert calls > result.duration_s / 0.02


def test_the_recording_is_on_the_results_clock(landing):
    result, recording, _ = landing
    ticks = list(with_views(result, recording.with_truth()))
    touch = next(touch for _, truth, _ in ticks for touch in truth.touches)
    assert round(touch.time_s, 6) == result.metrics["time_s"]
    assert (ticks[0][0].now_s, round(ticks[-1][0].now_s, 6)) == (0, result.duration_s)
    assert set(ticks[-1][2]) == {"spreader-a", "spreader-b"}


def test_a_stack_that_sleeps_at_random_gets_the_same_result(landing, tmp_path):
    result = run_example(built(tmp_path, DAWDLE))
    assert without_its_pace(result) == without_its_pace(landing[0])


def test_a_stack_may_exit_while_its_hoist_comes_to_rest(landing, tmp_path):
    last = round(landing[0].duration_s / 0.02)
    assert run_example(built(tmp_path, f"if (tick == {last - 5}) exit(0)")).passed


def test_over_opc_ua_the_watchdog_runs_on_the_simulated_clock(tmp_path):
    result = run_stack(tmp_path, [*SCRIPTED, "opcua"], IDEAL, "timeout_s=1", protocol="opcua")
    [braked] = [event for event in result.events if event.kind == "rig"]
    assert (braked.name, braked.detail) == ("trolley", TIMED_OUT)
    assert braked.time_s == pytest.approx(0.48 + 0.2, abs=0.021)  # the last beat, and the timeout
    assert result.metrics["writes_received"] == 3 + 25
    assert result.metrics["max_speed_mps"] > 0.05


def test_frames_arrive_late_and_with_their_faults_and_no_truth_beside_them(tmp_path):
    faults = (
        "faults=[{kind: camera_freeze, camera: spreader-a, at_s: 0.4},"
        " {kind: camera_drop, camera: spreader-b, at_s: 0.4}]"
    )
    cameras = "cameras.spreader={latency_ms: 100, jitter_ms: 0, rate_hz: 10}"
    run_stack(
        tmp_path, [*SCRIPTED, "obey"], "timeout_s=1", cameras, faults, log=(log := tmp_path / "log")
    )
    lines = [line.split() for line in log.read_text().splitlines()]
    assert {words[0] for words in lines} == {"frame", "picture", "tick", "end"}
    for at, words in enumerate(lines):
        if words[0] == "frame":
            now_s = next(float(later[2]) for later in lines[at:] if later[0] == "tick")
            assert 0.12 <= now_s - float(words[2]) < 0.14  # with the 20 ms allowed for detection
    a, b = (
        [line.split() for line in lines_after(f"picture spreader-{letter}", log)] for letter in "ab"
    )
    assert {int(size) for _, size, _ in a + b} == {len("P6\n640 480\n255\n") + 640 * 480 * 3}
    assert (len(a) >= 8, len({digest for *_, digest in a}), len(b)) == (True, 4, 4)


def test_ideal_sensors_give_labelled_holes_and_people(tmp_path):
    worker = "workers=[{path_m: [[-3, 12], [3, 12]]}]"
    overrides = IDEAL, "perception.people=ideal", worker, "timeout_s=1"
    result = run_stack(tmp_path, [*SCRIPTED, "obey"], *overrides, log=(log := tmp_path / "log"))
    kinds = {line.split()[0] for line in log.read_text().splitlines()}
    assert kinds == {"ideal-view", "ideal-hole", "ideal-person", "tick", "end"}
    assert result.renderer is None


def test_the_command_is_told_where_things_are_in_its_words_and_its_environment(tmp_path):
    script = 'test "$1" = "$CRANELAB_RIG" && cp "$1" . && echo "$2" > told'
    with pytest.raises(StackFailed):
        run_stack(
            tmp_path, ["sh", "-c", script, "sh", "{rig}", "{host}:{drives_port} {own}"], IDEAL
        )
    rig = Rig.model_validate(YAML(typ="safe").load(tmp_path / "rig.yaml"))
    assert (tmp_path / "told").read_text() == f"127.0.0.1:{rig.links['crane'].port} {{own}}\n"


@pytest.mark.parametrize(
    ("mode", "reason"),
    [
        ("leave", "exited with status 0 at tick 3 (0.06 s), before the move was done"),
        ("fail", "exited with status 7 at tick 3"),
        ("crash", "was ended by signal 9"),
        ("nonsense", "hello' at tick 3 (0.06 s), where 'done 3' was due"),
        ("twice", "sent 'done 2' at tick 3"),
        ("endless", "sent 'xxx"),
    ],
)
def test_a_stack_that_breaks_the_lockstep_fails_with_its_last_output(tmp_path, mode, reason):
    with pytest.raises(StackFailed) as failure:
        run_stack(tmp_path, [*SCRIPTED, mode], IDEAL)
    assert reason in str(failure.value)
    assert str(failure.value).endswith("tick 3 0.060000")


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("exit 3", "exited with status 3 before it connected. It printed nothing"),
        ("sleep 600", "did not connect to the lockstep port within 1 s"),
        ("exec 3<>/dev/tcp/{host}/{lockstep_port}; sleep 600", "was silent for 1 s at tick 0"),
        (": <>/dev/tcp/{host}/{lockstep_port}; sleep 600", "closed the lockstep link at tick 0"),
    ],
)
def test_a_stack_is_waited_for_only_so_long(tmp_path, script, reason):
    calls = []
    with pytest.raises(StackFailed, match=reason):
        run_stack(
            tmp_path,
            ["bash", "-c", script],
            IDEAL,
            stall_timeout_s=1 if "sleep" in script else 60,
            on_progress=lambda: calls.append(1),
        )
    assert len(calls) > 1 or "sleep" not in script


def test_the_output_in_a_failure_is_short_and_printable(tmp_path):
    with pytest.raises(StackFailed) as failure:
        run_stack(tmp_path, [*SCRIPTED, "flood"], IDEAL)
    lines = str(failure.value).split("\n")
    assert (len(lines), lines[-2:]) == (21, ["noise ", "last words"])


@pytest.mark.parametrize("command", [[], ["./absent"], ["./plain"], ["true", "\0"]])
def test_a_command_that_cannot_start_is_bad_input(tmp_path, command):
    (tmp_path / "plain").write_text("not a program")
    with pytest.raises(InputError, match=r"^command: "):
        run_stack(tmp_path, command, IDEAL)


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    return True


def test_what_a_stack_started_ends_with_it(tmp_path):
    with pytest.raises(StackFailed, match="status 0"):
        run_stack(tmp_path, [*SCRIPTED, "spawn", "leave"], IDEAL)
    rig, *pids = (tmp_path / "started").read_text().split()
    assert all(map(is_gone, pids))
    assert not Path(rig).parent.exists()


def test_nothing_is_left_when_we_are_killed_though_it_ignores_sigterm(tmp_path):
    program = (
        "import sys; from cranelab.scenarios import load_scenario;"
        "from cranelab.runtime.emulator.lockstep import fly_with_command;"
        f"fly_with_command(load_scenario('pick', [{IDEAL!r}]), sys.argv[1:], cwd='.')"
    )
    command = [sys.executable, "-c", program, *SCRIPTED, "spawn"]
    with running(command, tmp_path / "log", cwd=tmp_path) as ours:
        until((tmp_path / "started").exists)
        ours.send_signal(signal.SIGKILL)
    rig, *pids = (tmp_path / "started").read_text().split()
    until(lambda: all(map(is_gone, pids)))
    assert not Path(rig).parent.exists()
