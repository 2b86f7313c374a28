import re
from pathlib import Path

import numpy as np
import pytest

from cranelab.core.errors import InputError
from cranelab.results.repeat import as_overrides
from cranelab.scenarios import load_scenario
from cranelab.scenarios.nominal import nominal_config
from cranelab.scenarios.nominal_crane import crane_spec
from cranelab.scenarios.nominal_guard import guard_spec
from cranelab.scenarios.survey import surveys
from cranelab.scenarios.zone_coverage import ways_in_m
from cranelab.sim.realise.yard import true_yard

WORKER = "workers=[{path_m: [[-25, 9], [25, 9]]}]"
ZONE = "zones=[{polygon_m: [[-3, 8], [3, 8], [0, 14]]}]"


@pytest.mark.parametrize(
    ("overrides", "people"),
    [
        ([], "none"),
        (["traffic.trucks=2"], "none"),
        ([WORKER], "hog"),
        ([ZONE], "hog"),
        (["cameras.zone={}"], "hog"),
        (["cameras.zone=null"], "hog"),
        ([WORKER, "perception.people=None"], "none"),
    ],
)
def test_the_guard_is_on_unasked_wherever_there_may_be_people(overrides, people):
    scenario = load_scenario("pick", overrides)
    assert scenario.perception.people == people
    assert load_scenario(*as_overrides(scenario)) == scenario


@pytest.mark.parametrize(
    "overrides",
    [
        ["start={offset_m: [-1, 1], skew_deg: -3}"],
        ["start={offset_m: [1, -1], skew_deg: 5}"],
        *([f"yard.container={size}"] for size in ("20ft", "40ft-hc", "45ft")),
        *([f"yard.rows={rows}"] for rows in (1, 9)),
        ["yard={bays: 1, tier: 4}"],
    ],
    ids=str,
)
def test_the_default_cameras_see_every_way_into_the_default_zones(overrides):
    scenario = load_scenario("pick", [*overrides, "cameras.zone={}"])
    assert ways_in_m(scenario, guard_spec(scenario), true_yard(scenario)) == [None, None]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("workers=[{path_m: [[-25, 0], [25, 0]]}]", r"goes through the stack under .* at \[-[67]"),
        ("workers=[{path_m: [[0, 0]]}]", "through the target's stack .* on_roof"),
        ("workers=[{path_m: [[0, 0], [3, 0]], on_roof: true}]", "leaves its roof"),
        ("workers=[{path_m: [[0, 9]], on_roof: true}]", "no container under"),
        ("workers=[{start_s: 1, at_phase: land}]", "not both"),
        ("workers=[{path: [[0, 9]]}]", "did you mean 'path_m'"),
        ("zones=[{polygon_m: [[-3, -25], [3, -25], [0, -20]]}]", "cannot watch this zone"),
        ("zones=[{polygon_m: [[60, 60], [70, 60], [70, 70]]}]", "cannot watch this zone"),
        ("zones=[{polygon_m: [[-1, -1], [1, -1], [0, 1]]}]", "no open ground"),
        ("zones=[{polygon_m: [[0, 8], [3, 11], [3, 8], [0, 11]]}]", "cross"),
        ("cameras.zone.poles=[{at_m: [11, 20], aim_m: [0, 2]}]", "can be entered unseen at"),
        ("cameras.zone.poles=[{at_m: [0, 9], aim_m: [0, 9]}]", "so far above"),
        ("cameras.zone.size_px=[320, 240]", "--set cameras.zone.size_px.* change cameras.zone"),
        ("faults=[{kind: camera_cover, camera: zone}]", "no camera zone"),
    ],
)
def test_what_cannot_be_walked_or_watched_is_refused_with_its_place(override, message):
    with pytest.raises(InputError, match=message):
        load_scenario("pick", [override])


def test_perception_is_not_told_where_the_block_truly_is():
    first, second = (
        surveys(nominal_config(load_scenario("pick", [WORKER, f"start={start}"])))
        for start in ("{offset_m: [0.5, -0.5], skew_deg: 3}", "{}")
    )
    assert first.keys() == second.keys()
    assert all(
        np.array_equal(*pair) for one in first for pair in zip(first[one], second[one], strict=True)
    )


def test_the_manuals_example_loads_and_its_figures_are_the_true_ones(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "guard.md").read_text("utf-8")
    (path := tmp_path / "example.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    scenario = load_scenario(path)
    spec, axes = guard_spec(scenario), crane_spec(scenario).axes
    assert f"reaches {spec.danger_m(axes):.1f} m" in page
    assert f"reaches {spec.warning_m(axes):.1f} m" in page
    assert f"| Reaction | {spec.reaction_s:g} s" in page


def test_a_camera_that_is_nowhere_the_nearest_still_has_places_to_make_out():
    poles = [f"{{at_m: [{x}, 19.6], aim_m: [{-0.118 * x}, 1.36]}}" for x in (11, -11, 11)]
    scenario = load_scenario("pick", [f"cameras.zone.poles=[{', '.join(poles)}]"])
    assert [len(survey.probes_m) > 10 for survey in surveys(nominal_config(scenario)).values()] == [
        True
    ] * 3
