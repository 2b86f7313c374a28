import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from cranelab.core.errors import InputError
from cranelab.scenarios import load_scenario
from cranelab.scenarios.case import Case
from cranelab.scenarios.draws import Distribution


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    return written


def refusal(path, *overrides):
    with pytest.raises(InputError) as caught:
        Case.load(path, overrides).check()
    return str(caught.value)


def test_a_file_changes_its_base_key_by_key_and_keeps_the_bases_paths(write, tmp_path):
    write(
        "shared/base.yaml",
        "name: base\ntags: [smoke]\nseeds: 5\nweather: {wind_mps: 4, light: dusk}\n"
        "faults: [{kind: camera_drop}]\nperception: {model: m.onnx}\n"
        "expect: {time_s: {max: 9}, attempts: {max: 1}}",
    )
    text = "extends: shared/base.yaml\nweather: {wind_mps: 6}\nfaults: []\nperception:\n"
    case = Case.load(write("mine.yaml", text + "expect: {time_s: null}"))
    scenario = case.resolve()
    assert (scenario.name, case.plan.tags, list(case.seeds)) == ("mine", (), [1, 2, 3, 4, 5])
    assert (scenario.weather.wind_mps, scenario.weather.light, scenario.faults) == (6, "dusk", ())
    assert list(scenario.expect.bounds) == ["attempts"]
    assert scenario.perception.model == str(tmp_path / "shared" / "m.onnx")


def test_another_controller_leaves_the_bases_params_behind(write):
    write("base.yaml", "controller: {params: {effort: 0.5}}")
    assert (
        load_scenario(write("a.yaml", "extends: base.yaml\ncontroller: pid")).controller.kind
        == "pid"
    )
    same = load_scenario(write("b.yaml", "extends: base.yaml\ncontroller: antisway"))
    assert same.controller.params.effort == 0.5


def test_a_mistake_in_a_base_is_named_at_its_own_line(write):
    write("base.yaml", "seed: 2\nweather: {wind: 3}")
    assert "base.yaml:2: unknown key 'weather.wind'" in refusal(
        write("a.yaml", "extends: base.yaml")
    )


def test_extends_may_not_go_in_a_circle_or_on_for_ever(write, tmp_path):
    write("b.yaml", f"extends: ../{tmp_path.name}/a.yaml")
    assert "a.yaml extends b.yaml extends a.yaml" in refusal(write("a.yaml", "extends: b.yaml"))
    chain = [write(f"{n}.yaml", f"extends: {n + 1}.yaml") for n in range(15)]
    assert "more than 10 files" in refusal(chain[0])


def test_draws_follow_the_seed_and_not_each_other(write):
    wind = "weather: {wind_mps: {uniform: [2, 8]}"
    alone = Case.load(write("a.yaml", wind + "}"))
    beside = Case.load(write("b.yaml", wind + ", light: {choice: [day, night]}}"))
    winds = [alone.resolve(seed).weather.wind_mps for seed in range(8)]
    assert winds == [beside.resolve(seed).weather.wind_mps for seed in range(8)]
    assert len(set(winds)) == 8
    assert load_scenario(write("a.yaml", wind + "}"), seed=5).weather.wind_mps == winds[5]


@pytest.mark.parametrize(
    ("written", "peer"),
    [
        ({"uniform": [2, 8]}, stats.uniform(2, 6)),
        ({"log_uniform": [1, 100]}, stats.loguniform(1, 100)),
        ({"normal": [5, 2]}, stats.truncnorm(-3, 3, 5, 2)),
        ({"integer": [1, 4]}, stats.randint(1, 5)),
    ],
)
def test_each_distribution_has_scipys_quantiles(written, peer):
    shares = np.linspace(0.001, 0.999, 38)
    ours = [Distribution.of(written).at(float(share)) for share in shares]
    assert ours == pytest.approx(peer.ppf(shares), abs=1e-3)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.floats(-1e6, 1e6), st.floats(1e-9, 1e6), st.floats(0, 1))
def test_a_uniform_draw_never_leaves_its_range(low, width, share):
    assert low <= Distribution("uniform", (low, low + width)).at(share) <= low + width


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("weather: {wind_mps: {uniform: [8, 2]}}", "uniform takes [LOW, HIGH]"),
        ("weather: {wind_mps: {normal: [2, 1]}}", "greater than or equal to 0"),
        ("weather: {light: {choice: [day, dusk, nite, day]}}", "'nite'"),
        ("seed: {integer: [1, 5]}", "seed cannot be drawn"),
        ("perception: {model: {choice: [a.onnx]}}", "a file cannot be drawn"),
        ("seeds: 100001", "from 1 to 100000"),
        ("seeds: [1, 1]", "listed twice"),
        ("tag: [a]", "did you mean 'tags'"),
        ("expect: {rate: {}}", "did you mean 'rates'"),
        ("expect: {rates: {landd: {min: 9%}}}", "did you mean 'landed'"),
        ("expect: {rates: {landed: {min: 0.95}}}", "such as 95%"),
        ("expect: {rates: {landed: {mn: 95%}}}", "did you mean 'min'"),
        ("expect: {rates: {landed: {min: 0%}}}", "a min over 0%"),
        ("expect: {rates: {landed: 95%}}", "such as {min: 95%}"),
        ("expect: {percentiles: {corner_eror_mm: {p95: {max: 1}}}}", "'corner_error_mm'"),
        ("expect: {percentiles: {time_s: {p950: {max: 1}}}}", "p0 to p100"),
        ("expect: {time_s: {p95: 3}}", "under expect.percentiles"),
        ("expect: {events: [{event: stops}]}", "did you mean 'stop'"),
        ("expect: {events: [{event: hold, of: faults.0}]}", "there is no faults.0"),
    ],
)
def test_a_bad_plan_is_refused_with_its_cause(write, text, cause):
    message = refusal(write("a.yaml", text))
    assert "a.yaml:1: " in message
    assert cause in message


def test_a_seed_on_the_command_line_wins_over_a_list(write):
    assert load_scenario(write("a.yaml", "seeds: [4, 9]")).seed == 4
    assert load_scenario(write("a.yaml", "seeds: [4, 9]"), seed=6).seed == 6
