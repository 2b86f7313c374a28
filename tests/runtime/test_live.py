"""The adapter through the emulator, in real time. What the crane did is read from the emulator."""

import json
import os
import re
import resource
import signal
import socket
from itertools import pairwise

import pytest
from typer.testing import CliRunner

from cranelab.cli.main import app
from cranelab.core.signals import Phase
from cranelab.hil.protocols.modbus.client import ModbusLink
from cranelab.learning.images import read_image
from cranelab.learning.labels import load_labels
from cranelab.runtime.emulator.streams import rig_keys
from cranelab.scenarios import load_scenario
from cranelab.scenarios.rig_loading import load_rig
from tests.hil.peers.needs import need
from tests.runtime.rigs import (
    AT_REST_MPS,
    BREAKABLE,
    COMMAND,
    IDEAL,
    Cable,
    Program,
    Served,
    blocking,
    changed,
    commander,
    has_ended,
    wait_for,
)

ARMED = [*IDEAL, "--arm", "--no-report"]
CLOSE = ["--set", "start={offset_m: [0.1, -0.05], height_m: 1.2, skew_deg: 0.5}"]
LIGHT = ["--set", "cameras.spreader.rate_hz=10"]  # so that a slow machine keeps up


def cranelab(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def until_it_moves(served, run):
    run.until_it_says("s  align")
    served.until_it_moves()


def assert_it_moved_and_ramped_to_rest(served, *, by_its_watchdog=False):
    if by_its_watchdog:  # before any reading of ours could feed it
        served.until(lambda: "no command came" in served.logged, "the watchdog's trip")
        served.until_at_rest(within_s=2.0)
    result = served.end()
    assert result["metrics"]["max_speed_mps"] > 0.05
    assert result["metrics"]["final_speed_mps"] < AT_REST_MPS
    assert {one["name"]: one["value"] for one in result["checks"]}["drives' torque"] == "kept"
    tripped = any("no command came" in event["detail"] for event in result["events"])
    assert by_its_watchdog is None or tripped == by_its_watchdog


@pytest.mark.alone
def test_a_pick_through_real_protocols_lands_and_replays_to_the_same_commands(tmp_path):
    need("mediamtx")
    with (
        Served(tmp_path, *CLOSE, *LIGHT, "--protocol", "opcua") as served,
        commander(tmp_path, served.rig, "--arm", "--set", "timeout_s=60") as run,
    ):
        assert run.finish() == 0, run.said
        assert served.finish() == 0, served.said
    truth, estimate = served.result["metrics"], run.result["metrics"]
    assert truth["max_speed_mps"] <= 0.255
    assert estimate["corner_error_mm"] == pytest.approx(truth["corner_error_mm"], abs=10)
    assert "corner_error_mm" in run.result["rig"]["estimated"]
    assert run.result["rig"]["lateness"]["count"] == len(run.ticks)
    page = (run.out / "report.html").read_text()
    assert all(words in page for words in ("<video", "are estimates", "Command cycle, late by"))

    assert "IDENTICAL" in cranelab("replay", run.out, "--perception").stdout
    plots = tmp_path / "replay.html"
    softer = cranelab("replay", run.out, "--set", "controller.params.effort=0.5", "--out", plots)
    assert (softer.exit_code, "trolley command" in softer.stdout, plots.exists()) == (1, True, True)

    made = cranelab(
        "dataset", "--from", run.out / "run.mcap", "--count", 8, "--out", tmp_path / "set"
    )
    images = load_labels(tmp_path / "set")
    assert (made.exit_code, len(images), read_image(images[0].path).shape) == (0, 8, (480, 640, 3))
    assert len(json.loads((tmp_path / "set" / "annotations.json").read_text())["annotations"]) >= 5


@pytest.mark.parametrize("protocol", ["modbus", "opcua"])
def test_check_and_shadow_mode_write_nothing(tmp_path, protocol):
    with Served(tmp_path, *IDEAL, "--protocol", protocol) as served:
        looked = cranelab("check", served.rig, *IDEAL)
        with commander(tmp_path, served.rig, *IDEAL, "--set", "timeout_s=3") as run:
            assert run.finish() == 1, run.said
        metrics = served.end()["metrics"]
    assert [one["passed"] for one in served.result["checks"] if one["name"] == "run"] == [False]
    assert (looked.exit_code, "hoist watchdog" in looked.stdout) == (0, True), looked.output
    assert (metrics["writes_received"], metrics["max_speed_mps"]) == (0, 0)
    assert run.result["outcome"] == "open_loop"
    assert any(tick.command.x_mps for tick in run.ticks)
    assert "Shadow mode" in (run.out / "report.html").read_text()


@pytest.mark.alone
def test_swapped_cameras_move_nothing(tmp_path):
    need("mediamtx")

    def swap(keys):
        a, b = keys["cameras"].values()
        a["source"], b["source"] = b["source"], a["source"]

    arguments = ("--arm", "--no-report", "--set", "timeout_s=6")
    with (
        Served(tmp_path, *LIGHT) as served,
        commander(tmp_path, changed(served.rig, swap), *arguments) as run,
    ):
        run.until_it_says("do not fit")
        run.finish()
        assert served.end()["metrics"]["max_speed_mps"] == 0


@pytest.mark.alone
def test_a_frozen_stream_stops_it_and_no_password_is_kept(tmp_path, monkeypatch):
    need("mediamtx")
    monkeypatch.setenv("CAMERA_PASSWORD", "hunter@2")

    def log_in(keys):
        keys["cameras"]["spreader-a"] |= {"user": "me", "password_env": "CAMERA_PASSWORD"}

    fault = "faults=[{kind: camera_freeze, camera: spreader-b, at_s: 3, for_s: 2}]"
    with (
        Served(tmp_path, *LIGHT, "--set", fault) as served,
        commander(tmp_path, changed(served.rig, log_in), "--arm", "--set", "timeout_s=9") as run,
    ):
        assert run.finish() == 1, run.said
        assert_it_moved_and_ramped_to_rest(served)
    assert re.search("stopped: blind: spreader-b .*; acknowledge", run.result["reason"])
    assert not any(b"hunter" in path.read_bytes() for path in run.out.iterdir())
    assert "hunter" not in run.said
    assert "it sends frames" in run.logged


def test_a_camera_that_does_not_answer_is_named_with_status_3(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent, Served(tmp_path, *IDEAL) as served:
        keys = rig_keys(load_scenario("pick"), "modbus", "127.0.0.1", 1, silent.getsockname()[1])
        rig = changed(served.rig, lambda rig: rig.update(cameras=keys["cameras"]))
        done = cranelab("run", "pick", "--rig", rig, "--out", tmp_path / "run")
    assert (done.exit_code, "camera spreader-a: it has gone silent" in done.output) == (3, True)


@pytest.mark.parametrize(
    ("protocol", "drill", "said"),
    [
        ("modbus", "estop", "the emergency stop is pressed"),
        ("opcua", "stall trolley", "trolley: its speed departs from its command"),
    ],
)
def test_a_fault_ends_the_move_in_a_stop_with_status_3(tmp_path, protocol, drill, said):
    with (
        Served(tmp_path, *IDEAL, "--protocol", protocol) as served,
        commander(tmp_path, served.rig, *ARMED) as run,
    ):
        until_it_moves(served, run)
        served.drill(drill)
        assert run.finish() == 3, run.said
        served.until_at_rest(within_s=1.5)
        assert_it_moved_and_ramped_to_rest(served, by_its_watchdog=None)
    assert (run.result["outcome"], said in run.result["reason"]) == ("fault", True)
    after = [tick.command for tick in run.ticks if tick.rig.fault]
    assert after
    assert not any(any(command.all_speeds) or command.power for command in after)


def test_a_link_that_loses_its_replies_still_gets_the_stop(tmp_path):
    with (
        Served(tmp_path, *IDEAL) as served,
        Cable(served.rig) as cable,
        commander(tmp_path, cable.rig, *ARMED) as run,
    ):
        until_it_moves(served, run)
        cable.replies = False
        assert run.finish() == 3, run.said
        served.until_at_rest(within_s=1.5)
        assert_it_moved_and_ramped_to_rest(served, by_its_watchdog=None)
    assert "link crane" in run.result["reason"]
    assert "WARNING cranelab.hil.bus: link crane: " in run.logged  # from the control process
    assert all("verdict: failed" in one.logged for one in (run, served))


def test_a_link_that_has_never_answered_is_never_written_to(tmp_path):
    with Served(tmp_path, *IDEAL) as served, Cable(served.rig) as cable:
        cable.replies = False
        with commander(tmp_path, cable.rig, *ARMED) as run:
            assert run.finish() == 3
        assert served.end()["metrics"]["writes_received"] == 0
    assert ("no reply came" in run.said, run.out.exists()) == (True, False)


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 130), ("SIGKILL", -9)])
def test_however_the_main_process_ends_the_crane_is_ramped_to_rest(tmp_path, name, status):
    with Served(tmp_path, *IDEAL) as served, commander(tmp_path, served.rig, *ARMED) as run:
        until_it_moves(served, run)
        control = run.control_process
        run.process.send_signal(signal.Signals[name])
        assert run.finish() == status, run.said
        if name == "SIGKILL":  # the control process is left to stop it
            wait_for(lambda: has_ended(control), "the end of the control process")
            served.until_at_rest(within_s=1.0)
        assert_it_moved_and_ramped_to_rest(served)
    assert any(tick.command.x_mps for tick in run.ticks)


def test_with_every_process_killed_the_drives_brake_and_refuse_the_next_run(tmp_path):
    with Served(tmp_path, *IDEAL) as served, commander(tmp_path, served.rig, *ARMED) as run:
        until_it_moves(served, run)
        os.killpg(run.process.pid, signal.SIGKILL)
        with commander(tmp_path, served.rig, *ARMED, name="next") as following:
            assert following.finish() == 3
        assert_it_moved_and_ramped_to_rest(served, by_its_watchdog=True)
    assert "cranelab never resets a fault" in following.said
    assert any(tick.command.x_mps for tick in run.ticks)


@pytest.mark.parametrize("stall", ["controller", "native code"])
def test_a_stalled_control_process_is_ended_and_no_read_keeps_the_drives_going(tmp_path, stall):
    controller = blocking(trigger := tmp_path / "trigger", holds_the_gil=stall == "native code")
    with (
        Served(tmp_path, *IDEAL, "--watchdog", "any-message") as served,
        commander(tmp_path, served.rig, *ARMED, *controller) as run,
    ):
        until_it_moves(served, run)
        control = run.control_process
        trigger.touch()
        assert (run.finish(), control.is_running()) == (3, False), run.said
        link = ModbusLink((rig := load_rig(served.rig)).links["crane"])
        references = link.read([keys.command.address for keys in rig.by_axis.values()]).values()
        link.close()
        assert_it_moved_and_ramped_to_rest(served, by_its_watchdog=True)
    assert any(references) == (stall != "controller")  # only then can its links write the stop
    assert (run.result["outcome"], "was silent" in run.result["reason"]) == ("fault", True)


def test_blocked_perception_stops_it_under_power(tmp_path):
    with (
        Served(tmp_path, *IDEAL) as served,
        commander(tmp_path, served.rig, *ARMED, command=BREAKABLE) as run,
    ):
        until_it_moves(served, run)
        run.process.send_signal(signal.SIGUSR2)
        run.until_it_says("perception has stalled")
        served.until_at_rest(within_s=2.5)
        assert_it_moved_and_ramped_to_rest(served)


def test_an_emulators_file_arms_nothing_else(tmp_path):
    """The same registers answer, on a server that does not say that it is the emulator."""
    anonymous = "from cranelab.hil.protocols.modbus import server; server.EMULATOR_URI = 'a PLC'\n"
    with Served(tmp_path, *IDEAL, command=[*COMMAND[:-1], anonymous + COMMAND[-1]]) as served:
        done = cranelab("run", "pick", "--rig", served.rig, *ARMED, "--out", tmp_path / "run")
        assert served.end()["metrics"]["writes_received"] == 0
    assert (done.exit_code, "is not the emulator" in done.output) == (3, True)


@pytest.mark.alone
def test_swapped_zone_cameras_are_refused_and_a_frozen_one_stops_the_crane(tmp_path):
    need("mediamtx")

    def swap(keys):
        a, b = (keys["cameras"][name] for name in ("zone-a", "zone-b"))
        a["source"], b["source"] = b["source"], a["source"]

    guarded = (*IDEAL, "--set", "perception.people=hog")
    fault = ("--set", "faults=[{kind: camera_freeze, camera: zone-b, at_s: 6}]")
    with Served(tmp_path, *guarded, *fault, "--bit-rate-kbps", 1000) as served:
        looked = cranelab("check", changed(served.rig, swap, beside=True), *guarded)
        with commander(tmp_path, served.rig, *guarded, "--arm", "--no-report") as run:
            run.until_it_says("zone-b shows no sign of life")
            served.until_at_rest(within_s=2.5)
            assert_it_moved_and_ramped_to_rest(served)
    said = " ".join(looked.output.split())
    assert (looked.exit_code, said.count("not the view of its reference")) == (3, 2), said
    assert said.count("live by its beacon") == 2


def test_a_full_disk_stops_the_crane_with_status_3(tmp_path):
    with Served(tmp_path, *IDEAL) as served, commander(tmp_path, served.rig, *ARMED) as run:
        until_it_moves(served, run)
        size = (run.out / "run.mcap").stat().st_size
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (size, size))
        assert run.finish() == 3
        assert_it_moved_and_ramped_to_rest(served)
    assert "the recording cannot be written" in run.said


def test_letting_go_latches_and_a_second_commander_is_refused(tmp_path):
    def enables(ticks):
        """How often it has been pressed. The emulator's operator starts by letting go once."""
        return sum(a.rig.enabled < b.rig.enabled for a, b in pairwise(ticks))

    def is_acknowledged(ticks):
        return any(tick.rig.acknowledged and tick.rig.enabled for tick in ticks)

    def moves(tick):
        return any(tick.command.all_speeds) and any(tick.telemetry.speeds)

    with Served(tmp_path, *IDEAL) as served, commander(tmp_path, served.rig, *ARMED) as run:
        until_it_moves(served, run)
        second = cranelab("run", "pick", "--rig", served.rig, *ARMED, "--out", tmp_path / "second")
        looked = cranelab("check", served.rig, *IDEAL)
        served.drill("release")
        run.until_it_says("acknowledge to go on")
        served.drill("hold")
        wait_for(lambda: enables(run.ticks) == 2, "the enable")
        served.drill("ack")
        wait_for(lambda: run.said.rstrip().endswith("and hold it again"), "a call for the enable")
        wait_for(lambda: is_acknowledged(run.ticks[:-30]), "ticks after the acknowledgement")
        served.drill("release")
        wait_for(lambda: run.said.rstrip().endswith("the operator's enable"), "the release")
        served.drill("hold")
        wait_for(lambda: run.said.count("waiting for the drives") == 2, "a second start")
        wait_for(lambda: enables(ticks := run.ticks) == 3 and moves(ticks[-1]), "motion")
    assert (second.exit_code, "one rig has one commander" in second.output) == (3, True)
    assert (looked.exit_code, "something else writes" in looked.output) == (3, True)
    ticks = run.ticks
    _, let_go, again = (
        index for index, (a, b) in enumerate(pairwise(ticks), 1) if a.rig.enabled > b.rig.enabled
    )
    assert any(tick.rig.acknowledged and tick.rig.enabled for tick in ticks[let_go : again - 25])
    assert not any(any(tick.command.all_speeds) for tick in ticks[let_go:again])
    assert any(any(tick.telemetry.speeds) for tick in ticks[-50:])


def test_what_the_rig_shows_can_refuse_arming(tmp_path):
    def refusal(change):
        done = cranelab(
            "run", "pick", "--rig", changed(served.rig, change), *ARMED, "--out", tmp_path / "run"
        )
        assert done.exit_code == 3, done.output
        return done.output

    def watchdog(**keys):
        return lambda rig: rig["axes"]["skew"]["watchdog"].update(keys)

    with Served(tmp_path, *IDEAL) as served:
        assert "at most 250 ms" in refusal(watchdog(timeout_ms={"fixed": 3000}))
        assert "braked_stop" in refusal(watchdog(braked_stop=[2]))
        words = refusal(lambda rig: rig["links"]["crane"].update(word_order="low-first"))
        assert re.search(r"with the other word_order it would be (11\.9|12\.0)\d* m", words)
        assert "say --here" in refusal(lambda rig: rig["job"].update(x_m={"fixed": 6}))
        assert served.end()["metrics"]["writes_received"] == 0


def test_the_first_motion_is_small_and_shows_a_wrong_scale(tmp_path):
    def step(rig, name):
        arguments = ("check", rig, *IDEAL, "--arm", "--axis", "trolley", "--out", tmp_path / name)
        with Program(tmp_path / name, *arguments) as run:
            return run.finish(), " ".join(run.said.split()), run.ticks

    def halve(rig):
        rig["axes"]["trolley"]["position_m"]["scale"] *= -0.5

    with Served(tmp_path, *IDEAL) as served:
        status, said, ticks = step(served.rig, "good")
        assert (status, "toward +x" in said) == (0, True), said
        assert re.search(r"watchdog it acted 2\d\d ms after the last command", said)
        assert ticks[-1].telemetry.position == pytest.approx((0.1, 0, 0), abs=0.01)
        status, said, _ = step(changed(served.rig, halve), "bad")
        assert (status, "check the signs of the position's scale" in said) == (3, True), said
        assert served.end()["metrics"]["max_speed_mps"] < 0.06


def test_a_mixed_bench_with_another_sign_and_zero_aligns_from_where_it_stands(tmp_path):
    def mix(rig):
        rig["axes"] |= {"gantry": "sim", "skew": "sim"}
        trolley = rig["axes"]["trolley"]
        trolley |= {"sign": -1, "zero_m": 30, "travel_m": [20, 40]}
        rig["spreader"] = "sim"

    arguments = (*ARMED, *CLOSE, "--here", "--until", "align")
    with (
        Served(tmp_path, *IDEAL, *CLOSE) as served,
        commander(tmp_path, changed(served.rig, mix), *arguments) as run,
    ):
        assert run.finish() == 0, run.said
        assert_it_moved_and_ramped_to_rest(served)
    last = run.ticks[-1]
    assert re.search("arming: bench: true.*guarded_by: the emulator", run.said)
    assert (run.result["outcome"], run.result["rig"]["mission"]["slot_m"]) == ("held", [30, 0])
    assert (last.status.phase, last.status.height_m > 0.95) == (Phase.DONE, True)
    assert last.telemetry.position[:2] == pytest.approx((0.1, -0.05), abs=0.07)
