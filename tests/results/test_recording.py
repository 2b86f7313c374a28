import json
import math
from dataclasses import replace

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_protobuf.decoder import DecoderFactory

from cranelab.core.errors import InputError
from cranelab.results import recording
from cranelab.results.recording import Recorder, Recording
from cranelab.runtime import Simulation
from cranelab.scenarios import load_scenario, site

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
    autopilot = site.autopilot(replay.scenario)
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
    assert metadata.metadata["format"] == "1"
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
        patch.setattr(recording, "FORMAT", "2")
        write(tmp_path / "new.mcap", [])
    with pytest.raises(InputError, match="format 2"):
        Recording(tmp_path / "new.mcap")
