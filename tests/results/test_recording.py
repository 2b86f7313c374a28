import json
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap_protobuf.decoder import DecoderFactory
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from cranelab.cli.main import app
from cranelab.core.errors import InputError
from cranelab.core.signals import Box
from cranelab.results import recording
from cranelab.results.recording import Recorder, Recording
from cranelab.runtime import Simulation
from cranelab.runtime.assembly import autopilot_for
from cranelab.scenarios import load_scenario
from cranelab.scenarios.nominal import nominal_config

SCENARIO = load_scenario("demo", ["perception={holes: ideal, people: ideal}"])


@pytest.fixture(scope="module")
def pick(tmp_path_factory):
    """A whole pick's file, and the ticks and truths that went into it."""
    path, pairs = tmp_path_factory.mktemp("pick") / "run.mcap", []
    with Simulation(SCENARIO, on_tick=lambda *pair: pairs.append(pair)) as simulation:
        while not simulation.finished:
            simulation.step()
    write(path, pairs)
    return path, pairs


@pytest.fixture(scope="module")
def short(pick):
    return write(pick[0].with_name("short.mcap"), pick[1][:220]), pick[1][:220]


def write(path, pairs):
    with Recorder(path, SCENARIO) as recorder:
        for pair in pairs:
            recorder.record(*pair)
    return path


def test_every_tick_and_truth_comes_back_exactly(pick):
    path, pairs = pick
    assert any(truth.touches for _, truth in pairs)
    assert list(Recording(path)) == pairs
    assert Recording(path).scenario == SCENARIO


def test_recorded_inputs_give_a_fresh_autopilot_the_same_commands(pick):
    replay = Recording(pick[0])
    autopilot = autopilot_for(replay.scenario)
    for tick, _ in replay:
        answer = autopilot.step(tick.now_s, tick.telemetry, tick.observations)
        assert answer == (tick.command, tick.status)
    assert tick.status.phase == "done"


def test_missing_telemetry_nan_and_numpy_numbers_survive_as_strict_json(pick, tmp_path):
    tick, truth = pick[1][100]
    command = replace(tick.command, x_mps=math.nan, y_mps=np.float32(0.1))
    path = write(tmp_path / "odd.mcap", [(replace(tick, telemetry=None, command=command), truth)])
    ((back, _),) = Recording(path)
    assert back.telemetry is None
    assert math.isnan(back.command.x_mps)
    assert back.command.y_mps == float(np.float32(0.1))
    with path.open("rb") as file:
        ((_, _, message),) = make_reader(file).iter_messages(["/tick"])
    json.loads(message.data, parse_constant=pytest.fail)


def test_the_mcap_library_reads_it(pick):
    path, pairs = pick
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        (metadata,) = reader.iter_metadata()
        ticks = [message for _, _, message in reader.iter_messages(["/tick"])]
        frames = next(reader.iter_decoded_messages(["/tf"])).decoded_message.transforms
        log = [line.decoded_message.message for line in reader.iter_decoded_messages(["/log"])]
    assert metadata.metadata["format"] == "2"
    assert json.loads(metadata.metadata["scenario"])["name"] == "demo"
    assert (len(ticks), ticks[50].log_time) == (len(pairs), 10**9)
    assert json.loads(ticks[50].data)["command"]["x_mps"] == pairs[50][0].command.x_mps
    assert frames[0].child_frame_id == "spreader"
    assert frames[0].translation.z == pairs[0][1].spreader.position_m[2]
    assert {"land", "the spreader touched the target", "done"} <= set(log)


def assert_fits(value, schema):
    """And that the schema keeps to the part of JSON Schema that Foxglove parses."""
    assert not {"$ref", "anyOf", "oneOf", "prefixItems"} & schema.keys()
    kinds = {"object": dict, "array": list, "number": float, "string": str, "boolean": bool}
    assert isinstance(value, kinds[schema["type"]])
    if schema["type"] == "array":
        assert schema["items"]["type"] != "array"
        for item in value:
            assert_fits(item, schema["items"])
    if schema["type"] == "object":
        for name in value.keys() - {"covariance_m2"}:
            assert_fits(
                value[name], schema["properties"].get(name) or schema["additionalProperties"]
            )


def test_json_messages_fit_their_schemas(pick):
    with pick[0].open("rb") as file:
        messages = list(make_reader(file).iter_messages(["/tick", "/truth"]))
    assert len(messages) == 2 * len(pick[1])
    for schema, _, message in messages:
        assert_fits(json.loads(message.data), json.loads(schema.data))


def test_a_killed_run_is_read_up_to_its_last_whole_chunk(pick, tmp_path):
    path, pairs = pick
    cut = tmp_path / "cut.mcap"
    cut.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    back = list(Recording(cut))
    assert 0 < len(back) < len(pairs)
    assert back == pairs[: len(back)]


def test_each_camera_is_where_it_saw_the_holes_from(pick):
    """OpenCV projects the target's holes through the recorded frames, as a viewer would."""
    with pick[0].open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        messages = [one.decoded_message for one in reader.iter_decoded_messages(["/tf"])]
    nominal = nominal_config(SCENARIO)
    tick = next(tick for tick, _ in pick[1] if tick.now_s > 5 and tick.status.target_boxes_px)
    [(name, box_px), *_] = tick.status.target_boxes_px.items()
    seen_s = next(view.captured_s for view in tick.observations if view.camera == name)
    frames = {one.child_frame_id: one for one in messages[round(10 * seen_s)].transforms}

    def in_world(name):
        if name == "world":
            return np.eye(4)
        turn, shift, matrix = frames[name].rotation, frames[name].translation, np.eye(4)
        matrix[:3, :3] = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
        matrix[:3, 3] = shift.x, shift.y, shift.z
        return in_world(frames[name].parent_frame_id) @ matrix

    mount, none = nominal.mounts[name], np.zeros(3)
    hole_m = (*nominal.first_landing.container.corner_hole_m(mount.corner), 0, 1)
    seen_m = (np.linalg.inv(in_world(name)) @ in_world("target") @ hole_m)[:3]
    pixel, _ = cv2.projectPoints(seen_m, none, none, mount.lens.matrix, mount.lens.distortion)
    # The nearest transform is up to 50 ms from the frame, and the true mounting a little off.
    assert pixel.ravel() == pytest.approx(Box(*box_px).centre_px, abs=6)
    assert frames["zone-a"].parent_frame_id == "world"


def test_with_no_truth_the_spreader_hangs_from_its_encoders(pick, tmp_path):
    tick, truth = pick[1][-1]
    with write(tmp_path / "rig.mcap", [(tick, None)]).open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        [message] = reader.iter_decoded_messages(["/tf"])
    at = message.decoded_message.transforms[0].translation
    assert (at.x, at.y, at.z) == pytest.approx(truth.spreader.position_m, abs=0.15)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(0, 1), st.sampled_from([1, 512]), st.sampled_from(["zero", "cut", "drop"]))
def test_no_damage_anywhere_goes_unnamed_or_changes_a_tick(short, share, size, harm):
    path, pairs = short
    content = path.read_bytes()
    at = round(share * (len(content) - 1))
    rest = b"" if harm == "cut" else content[at + size :]
    spoilt = content[:at] + bytes(len(content[at : at + size]) * (harm == "zero")) + rest
    assume(spoilt != content)
    (bad := path.with_name("bad.mcap")).write_bytes(spoilt)
    try:
        recording = Recording(bad, salvage=True)
    except InputError:
        assert at < content.index(b"zstd")  # its scenario is lost
        return
    assert all(pair == pairs[round(pair[0].now_s / 0.02)] for pair in recording)
    assert "damaged" in recording.damage


@pytest.mark.parametrize("harm", ["cut", "zeroed"])
def test_replay_and_export_name_the_damage_and_keep_what_is_left(short, tmp_path, harm):
    content = bytearray(short[0].read_bytes())
    at = content.index(b"zstd", len(content) // 3) + 100
    content[at:] = b"" if harm == "cut" else bytes(512) + content[at + 512 :]
    (bad := tmp_path / "bad.mcap").write_bytes(content)

    def cranelab(*words):
        done = CliRunner().invoke(app, list(map(str, words)))
        return done.exit_code, "damaged" in done.output, "IDENTICAL" in done.output

    assert cranelab("replay", bad) == (2, True, False)
    assert cranelab("export", bad, "--out", tmp_path / "a.csv") == (2, True, False)
    rows = (tmp_path / "a.csv").read_text().splitlines()[1:]
    assert harm == "cut" or len(rows) == len(short[1]) - 50  # all but that one chunk
    assert cranelab("export", bad, "--out", tmp_path / "a.mcap") == (0, True, False)
    with (tmp_path / "a.mcap").open("rb") as file:
        assert len(list(make_reader(file, True).iter_messages(["/tick"]))) == len(rows)
    # A copy that only ends early is a recording like any other. A gap stays one.
    assert cranelab("replay", tmp_path / "a.mcap")[0] == (0 if harm == "cut" else 2)


def test_damage_is_reported(pick, tmp_path):
    content = bytearray(pick[0].read_bytes())
    content[50_000:50_100] = bytes(100)
    (tmp_path / "bad.mcap").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        list(Recording(tmp_path / "bad.mcap"))


@pytest.mark.parametrize("content", [b"", b"seed: 1\n" * 10, b"\xff" * 100])
def test_another_kind_of_file_is_refused(content, tmp_path):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(InputError, match="not a cranelab recording"):
        Recording(tmp_path / "other")


def test_a_later_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(recording, "FORMAT", 3)
        write(tmp_path / "new.mcap", [])
    with pytest.raises(InputError, match="recording format 3 is from a newer release"):
        Recording(tmp_path / "new.mcap")
