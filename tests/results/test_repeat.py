import shlex

import pytest

from cranelab.results.repeat import command
from cranelab.scenarios import built_in_names, load_scenario

FILES = [
    "seed: 5",
    "name: pick\nexpect: {outcome: held}",
    'name: "it\'s <b> $(x) `y` \\u00e9 \\U0001F3D7 \\e \\x85 a=b"',
    "name: 'null'",
    "name: '1e3'",
    "controller: {kind: pid, params: {kp_per_s: 1.0e-7}}",
    "faults: [{kind: camera_freeze, at_phase: land}, {kind: camera_cover, at_s: 1, for_s: 2}]",
    "yard: {container: 20ft, neighbour_tiers: [1, 2]}\nexpect: {time_s: {min: 1}}",
]


@pytest.mark.parametrize("text", FILES)
def test_the_command_gives_the_same_scenario_without_its_file(text, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    scenario = load_scenario(tmp_path / "mine.yaml")
    _, _, base, _, seed, *sets = shlex.split(command(scenario))
    assert base in built_in_names()
    assert load_scenario(base, sets[1::2], seed=int(seed)) == scenario


def test_a_built_in_scenario_gives_only_what_was_changed():
    scenario = load_scenario("demo", ["weather.light=night"], seed=4)
    assert command(scenario, "mesa") == (
        "cranelab run demo --seed 4 --set weather.light=night --renderer mesa"
    )
