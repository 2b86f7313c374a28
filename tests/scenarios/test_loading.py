import codecs
import json

import pytest

from cranelab.core.errors import InputError
from cranelab.scenarios import Scenario, built_in_names, load_scenario
from cranelab.scenarios.case import Case

SAMPLE = """\
# Für den Kai
name: quay
seed: 3
yard: {container: 40ft-hc}
weather:
  wind_mps: 8
  light: dusk
start: {offset_m: [0.4, -0.25]}
controller: pid
faults:
  - {kind: camera_freeze, at_s: 5}
"""
ALIAS_BOMB = "a0: &a0 [1]\n" + "".join(
    f"a{level + 1}: &a{level + 1} [{f'*a{level}, ' * 9}]\n" for level in range(10)
)


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, *overrides, **options):
        path = tmp_path / "mine.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_scenario(path, overrides, **options)

    return write_and_load


def refusal(load, *arguments):
    with pytest.raises(InputError) as caught:
        load(*arguments)
    return str(caught.value)


BAD = [
    ("wether: {}", 2, "unknown key 'wether'; did you mean 'weather'?"),
    ("weather:\n  light: day\n  wind: 3", 4, "'weather.wind'; did you mean 'wind_mps'?"),
    ("wind_mps: 3", 2, "did you mean 'weather.wind_mps'?"),
    ("controller:\n  params: {kd: 1}", 3, "belongs to another kind of controller"),
    ("controller:\n  kind: mpc", 3, "should be one of 'antisway', 'pid', not 'mpc'"),
    ("weather:\n  wind_mps: fast", 3, "wind_mps should be a plain number"),
    ("weather:\n  wind_mps: '8'", 3, "should be a number without quotes"),
    ("weather:\n  wind_mps: true", 3, "should be a plain number"),
    ("weather:\n  wind_mps:", 3, "not nothing"),
    ("weather: {wind_mps: 1,5}", 2, "with a point, not a comma"),
    ("weather: {wind_mps:8}", 2, "space after the colon"),
    ("weather:\n  wind_mps: .nan", 3, "should be a finite number"),
    ("timeout_s: .inf", 2, "should be a finite number"),
    ("seed: 1.5", 2, "should be a whole number"),
    ("name: 1.10", 2, "in quotes"),
    ("crane:\n  rope_length_m: -3", 3, "rope_length_m should be greater than or equal to 3"),
    ("start:\n  offset_m: [1]", 3, "should have 2 values, not 1"),
    ("start:\n  offset_m:\n    - 0\n    - 7", 5, "offset_m.1 should be less than or equal to 1"),
    ("expect:\n  time_s: 30", 3, "such as {max: 25}"),
    ("expect:\n  time_s: {min: 9, max: 3}", 3, "min 9 is above max 3"),
    ("faults:\n  - kind: camera_cover\n  - at_s: 1", 4, "faults.1.kind is missing"),
    ("faults:\n  - {kind: camera_cover, at_s: 1, at_phase: land}", 3, "not both"),
    ("format: 2", 2, "reads scenario format 1"),
    ("seed: 1\nseed: 2", 3, 'duplicate key "seed"'),
    ("seed: 1\nSeed: 2", 3, "duplicate key 'Seed'"),
    ("start:\n  height_m: -1", 3, "start inside the target's stack"),
    (
        "yard: {neighbour_tiers: [2, 4]}\nstart:\n  offset_m: [-0.6, 0]\n  height_m: 3",
        5,
        "row +1, bay +0, tier 4; start.height_m must be over 5.31",
    ),
    ("crane: {rope_damping_ms: 50}", 2, "set crane.physics_hz to 350"),
    (
        "yard: {container: 20ft}\n"
        "crane: {rope_damping_ms: 100, rope_stiffness_mn: 150, spreader_mass_kg: 6000}",
        3,
        "lower crane.rope_damping_ms",
    ),
    ("cameras:\n  spreader: {fov_deg: 90, distortion: [-0.2, 0]}", 3, "folds back"),
    ("weather:\n\twind_mps: 1", 3, "a tab"),
    ("weather:\n\u00a0\u00a0wind_mps: 1", 3, "no-break space"),
    ("seed: 1\nname:\u00a0a\ntask: pick", 4, "no-break space"),
    ("start: {offset_m: [0, 0}", 2, "expected ',' or ']'"),
    ("seed: 1\n---\nseed: 2", 3, "a file holds only one"),
    ("seed: !!python/name:math.pi", 2, "tags such as !!python/name:math.pi are not allowed"),
    ("weather: !include {wind_mps: 1}", 2, "tags such as !include"),
    ("start:\n  offset_m: !metres [0, 0]", 3, "tags such as !metres"),
    ("name: !!binary aGk=", 2, "tags such as !!binary"),
    ("weather: *calm", 2, "undefined alias 'calm'"),
    ("weather: &w {<<: *w}", 2, "the alias *w is inside what it names"),
    ("faults: " + "[" * 5000, 2, "nested more than 16 levels"),
    (ALIAS_BOMB, 2, "more than 20000 values"),
]


@pytest.mark.parametrize(("text", "line", "cause"), BAD, ids=[case[0][:40] for case in BAD])
def test_a_bad_scenario_is_refused_with_its_file_line_and_cause(load, tmp_path, text, line, cause):
    message = refusal(load, f"# a comment\n{text}\n")
    assert message.startswith(f"{tmp_path / 'mine.yaml'}:{line}: ")
    assert cause in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", ":1: the file is empty"),
        ("- seed: 1", ":1: the file is not a set of keys"),
        ("seed: 1\nname: Brücke".encode("cp1252"), ":2: not plain text; save the file as UTF-8"),
        ("seed: 1\n" + "#" * 256 * 1024, ": larger than the limit of 256 KiB"),
    ],
    ids=["empty", "list", "cp1252", "large"],
)
def test_a_file_that_is_no_scenario_is_refused(load, content, cause):
    assert f"mine.yaml{cause}" in refusal(load, content)


def test_every_problem_is_reported_at_once(load):
    first, second = refusal(load, "seed: x\ntimeout_s: -1").splitlines()
    assert ":1: seed" in first
    assert ":2: timeout_s" in second


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("pik", "did you mean 'pick'?"),
        ("absent.yaml", "absent.yaml: No such file"),
        (".", "Is a directory"),
        ("x" * 300, "no such file or built-in scenario"),
    ],
    ids=["typo", "absent", "folder", "long"],
)
def test_a_source_that_cannot_be_opened_is_refused(source, cause):
    assert cause in refusal(load_scenario, source)


def test_the_sample_is_read_as_written(load):
    scenario = load(SAMPLE)
    assert (scenario.name, scenario.seed, scenario.yard.container) == ("quay", 3, "40ft-hc")
    assert (scenario.weather.wind_mps, scenario.start.offset_m) == (8, (0.4, -0.25))
    assert (scenario.controller.kind, scenario.faults[0].at_s) == ("pid", 5)


SAVED_AS = {
    "BOM": SAMPLE.encode("utf-8-sig"),
    "CRLF": SAMPLE.replace("\n", "\r\n"),
    "UTF-16 LE": codecs.BOM_UTF16_LE + SAMPLE.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": codecs.BOM_UTF16_BE + SAMPLE.encode("utf-16-be"),
    "capitals": SAMPLE.upper().replace("QUAY", "quay"),
    "document markers": f"---\n{SAMPLE}...\n",
    "trailing spaces, no last newline": SAMPLE.replace("\n", "  \n").rstrip("\n"),
    "exponent": SAMPLE.replace("0.4", "4e-1"),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_gives_the_same_scenario_however_it_was_saved(load, content):
    assert load(content) == load(SAMPLE)


def test_a_resolved_scenario_loads_back_from_json(load):
    scenario = load(SAMPLE)
    assert load(json.dumps(scenario.model_dump(mode="json"))) == scenario


@pytest.mark.parametrize("name", ["2027-01-01", "2027-13-45", "no"])
def test_a_name_stays_the_text_that_was_written(load, name):
    assert load(f"name: {name}").name == name


def test_sections_with_nothing_in_them_mean_their_defaults(load):
    text = "weather:\n  # wind_mps: 8\ncrane:\n  trolley:\nfaults:\ncontroller:\n  params:\n"
    assert load(text) == Scenario(name="mine")


def test_aliases_and_merges_share_values_and_an_override_changes_only_one(load):
    text = "crane:\n  trolley: &slow {lag_ms: 50}\n  gantry: {<<: *slow}\n  hoist: *slow"
    crane = load(text, "crane.trolley.lag_ms=70").crane
    assert (crane.trolley.lag_ms, crane.gantry.lag_ms, crane.hoist.lag_ms) == (70, 50, 50)


def test_overrides_reach_keys_sections_and_list_items(load):
    scenario = load(
        SAMPLE,
        "weather.wind_mps=2",
        "Weather.Wind_mps=3",
        "cameras.spreader={rate_hz: 10}",
        "start.offset_m.1=0.1",
        "faults.0.for_s=2",
        "controller.params.kd=0.5",
    )
    assert (scenario.weather.wind_mps, scenario.weather.light) == (3, "dusk")
    assert (scenario.cameras.spreader.rate_hz, scenario.start.offset_m) == (10, (0.4, 0.1))
    assert (scenario.faults[0].at_s, scenario.faults[0].for_s) == (5, 2)
    assert (scenario.controller.kind, scenario.controller.params.kd) == ("pid", 0.5)


def test_the_seed_argument_has_the_last_word(load):
    assert load(SAMPLE, "seed=4", seed=0).seed == 0


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("seed", "write it as KEY=VALUE"),
        ("seed=", "the value is missing"),
        ("weather.wind=3", "did you mean 'wind_mps'?"),
        ("weather.wind_mps=.nan", "finite number"),
        ("weather.wind_mps=[", "expected the node content"),
        ("weather=!x {}", "tags such as !x"),
        ("seed.x.y=1", "seed has no part 'x'"),
        ("faults.1.at_s=1", "faults has no part '1'"),
        ("start.sway_deg.0=1", "start.sway_deg is not a list in the file; set the whole of it"),
        ("start.height_m=0.05", "start inside"),
    ],
)
def test_a_bad_override_is_blamed_rather_than_the_file(load, assignment, cause):
    message = refusal(load, SAMPLE, assignment)
    assert message.startswith(f"--set {assignment}: ")
    assert cause in message


def test_a_model_is_relative_to_the_file_or_to_where_the_command_ran(load, tmp_path, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    assert load("perception: {model: a.npz}").perception.model == str(tmp_path / "a.npz")
    assert load(SAMPLE, "perception.model=a.npz").perception.model == str(elsewhere / "a.npz")


@pytest.mark.parametrize("name", built_in_names())
def test_a_built_in_uses_pixels_unless_it_is_tagged_ideal(name):
    case = Case.load(name.upper())
    assert (case.document.data["name"], case.is_ideal) == (name, "ideal" in case.plan.tags)


def test_a_file_named_on_the_command_line_replaces_the_scenarios_and_wins(load, tmp_path):
    (tmp_path / "a.yaml").write_text("crane: {rope_offset_m: 1, trolley: {lag_ms: 111}}")
    (tmp_path / "b.yaml").write_text("crane: {rope_length_m: 15, trolley: {lag_ms: 222}}")
    mine = "crane: {from: a.yaml, rope_length_m: 20, wind_centre_m: 0.1}"
    crane = load(mine, f"crane.from={tmp_path / 'b.yaml'}").crane
    assert (crane.trolley.lag_ms, crane.rope_length_m) == (222, 15)
    assert (crane.rope_offset_m, crane.wind_centre_m) == (0, 0.1)
    assert load("crane: a.yaml", "crane.rope_offset_m=2").crane.rope_offset_m == 2
