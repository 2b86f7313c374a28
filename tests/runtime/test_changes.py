import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cranelab.core.errors import InputError
from cranelab.runtime import Simulation, draft, run
from cranelab.runtime.replay import replay
from cranelab.scenarios import load_scenario
from cranelab.scenarios.case import Case
from cranelab.scenarios.nominal_guard import guard_spec

IDEAL = ["perception.holes=ideal"]
WORKER = {"worker": {"path_m": [[-6, 9], [14, 16]], "speed_mps": 2}}


def simulate(scenario, actions=None):
    """`actions` are by tick. Returns the ticks and the truths too."""
    ticks, truths = [], []
    with Simulation(scenario, renderer="mesa") as simulation:
        while not simulation.finished:
            for config in (actions or {}).get(len(ticks), ()):
                (simulation.inject if "kind" in config else simulation.change)(config)
            truths.append(simulation.truth)
            ticks.append(simulation.step())
        return simulation.result(), ticks, truths


def test_all_that_was_done_to_a_run_is_saved_and_runs_and_replays_the_same(tmp_path):
    case = Case.load("pick", [*IDEAL, "perception.people=ideal", "timeout_s=12"])
    actions = {
        0: [{"wind_mps": 5}],
        130: [
            {"params": {"effort": 0.5}},
            {"visibility_m": 70},
            {"kind": "camera_drop", "for_s": 1},
        ],
        200: [{"kick_mps": [0.2, -0.1]}, {"light": "dusk"}, {"jog": {"gantry_mps": 0.2}}],
        260: [{"control": "auto"}],
        400: [WORKER],
    }
    live, ticks, _ = simulate(case.resolve(), actions)
    assert ticks != simulate(case.resolve())[1]
    path = draft.save(case, live.scenario, "../again", tmp_path)
    assert (path, draft.save(case, live.scenario, "again.YAML", tmp_path).name) == (
        tmp_path / "again.yaml",
        "again-2.yaml",
    )
    again, folder = run(path, out=tmp_path / "out", report=False)
    assert (again.metrics, again.events, again.checks) == (live.metrics, live.events, live.checks)
    assert (again.metrics["guard_stops"], replay(folder)[1]) == (1, [])


ACTIONS = st.one_of(
    st.fixed_dictionaries({"wind_mps": st.floats(0, 20)}),
    st.fixed_dictionaries({"visibility_m": st.floats(1, 100)}),
    st.fixed_dictionaries({"kick_mps": st.tuples(st.floats(-1, 1), st.floats(-1, 1))}),
    st.fixed_dictionaries({"params": st.fixed_dictionaries({"effort": st.floats(0.1, 1)})}),
    st.sampled_from([WORKER, {"jog": {"hoist_mps": -0.2}}, {"control": "auto"}]),
    st.sampled_from(
        [{"kind": "drive_stall", "axis": "gantry", "for_s": 0.1}, {"kind": "camera_drop"}]
    ),
)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.dictionaries(st.integers(0, 45), st.lists(ACTIONS, max_size=3), max_size=5))
def test_any_actions_run_again_to_the_same_ticks(actions):
    own = "changes=[{at_s: 0.5, wind_mps: 3}]"
    live, ticks, _ = simulate(load_scenario("pick", [*IDEAL, "timeout_s=1", own]), actions)
    again, ticks_again, _ = simulate(live.scenario)
    assert (ticks_again, again.events) == (ticks, live.events)


def test_with_cameras_too_and_fog_light_and_a_worker_reach_the_pixels():
    scenario = load_scenario("pick", ["timeout_s=0.7", "perception.holes=lbp"])
    live, ticks, _ = simulate(
        scenario, {8: [{"light": "night"}, WORKER], 20: [{"visibility_m": 1}]}
    )
    assert simulate(live.scenario)[1] == ticks
    seen = [view for tick in ticks for view in tick.observations]
    assert (bool(seen[1].holes), bool(seen[-1].holes)) == (True, False)


def test_a_kick_swings_the_load_as_far_as_its_energy_allows():
    changes = "changes=[{at_s: 0, jog: {}}, {at_s: 0.5, kick_mps: [0.3, 0]}]"
    scenario = load_scenario("pick", [*IDEAL, "start={}", "errors=none", "timeout_s=3", changes])
    furthest_m = max(truth.spreader.position_m[0] for truth in simulate(scenario)[2])
    assert furthest_m == pytest.approx(0.3 * math.sqrt(12 / 9.81), rel=0.03)


def test_a_new_wind_is_that_of_a_scenario_which_began_with_it():
    base = [*IDEAL, "timeout_s=1"]
    changed = simulate(load_scenario("pick", [*base, "changes=[{at_s: 0.5, wind_mps: 9}]"]))[2]
    always = simulate(load_scenario("pick", [*base, "weather.wind_mps=9"]))[2]
    assert (changed[10].wind_mps, changed[-1].wind_mps) == ((0, 0), always[-1].wind_mps)


def test_a_jog_lapses_and_the_guard_stops_it():
    scenario = load_scenario("pick", [*IDEAL, "perception.people=ideal", "timeout_s=8"])
    jog = {"jog": {"trolley_mps": 0.2}}
    _, ticks, _ = simulate(scenario, {150: [jog], 250: [WORKER], 350: [jog]})
    speeds = [ticks[n].command.all_speeds for n in (150, 174, 175, 249, 355)]
    assert speeds[0][0] == pytest.approx(0.3 * 0.02)  # it is ramped, as any command is
    assert speeds[1][0] > 0.1
    assert speeds[2:] == [(0, 0, 0, 0)] * 3
    assert ticks[355].status.guard.state == "danger"


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"wind_mps": 99}, "less than or equal to 40"),
        ({"wind_mps": 1, "light": "day"}, "just one of"),
        ({"params": {"effort": 7}}, "params.effort"),
        ({"worker": {"path_m": [[0, 9], [0, 0]]}}, "goes through"),
        ({"kind": "camera_cover", "camera": "zone"}, "there is no camera zone"),
    ],
)
def test_a_bad_change_is_refused_live_and_in_a_file(config, cause):
    with pytest.raises(InputError, match=cause):
        simulate(load_scenario("pick", IDEAL), {0: [config]})
    section = "faults" if "kind" in config else "changes"
    with pytest.raises(InputError, match=cause):
        load_scenario("pick", [f"{section}=[{config | {'at_s': 1}}]"])


def test_a_clicked_zone_lies_where_the_camera_shows_it():
    case = Case.load("pick", [*IDEAL, "perception.people=ideal"])
    camera = guard_spec(case.resolve()).cameras[0]
    corners_m = np.array([(-2, 8, 0), (2, 8, 0), (2, 11, 0)], float)
    clicked_m = draft.on_the_ground_m(camera, camera.to_pixels(corners_m).tolist())
    zoned = draft.with_zone(case, clicked_m, "warning")
    assert zoned.resolve().zones[0].polygon_m == pytest.approx(corners_m[:, :2], abs=0.01)


def test_a_landing_that_has_begun_is_finished_before_a_jog():
    free, _, _ = simulate(load_scenario("pick", IDEAL))
    landing_s = next(event.time_s for event in free.events if event.name == "lock")
    jog = f"changes=[{{at_s: {landing_s + 0.1}, jog: {{trolley_mps: 0.25, for_s: 9}}}}]"
    assert simulate(load_scenario("pick", [*IDEAL, jog]))[0].metrics == free.metrics


@pytest.mark.parametrize("seed", [1, 2])
def test_a_gust_that_passes_is_not_taken_for_a_knocked_camera(seed):
    gust = "faults=[{kind: gust, peak_mps: 12, for_s: 10, at_s: 5}]"
    assert simulate(load_scenario("pick", [*IDEAL, gust], seed=seed))[0].outcome == "landed"
