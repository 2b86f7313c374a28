"""Stacking, cycles, errors and faults, in the closed loop on the ideal sensor."""

import math

import pytest

from cranelab.core.errors import InputError
from cranelab.core.signals import Phase, Speeds
from cranelab.runtime import Simulation
from cranelab.scenarios import load_scenario
from cranelab.scenarios.nominal_crane import crane_spec
from cranelab.sim.realise.crane import true_plant_spec
from cranelab.sim.realise.yard import true_yard


def simulate(name, *overrides, controller=None):
    scenario = load_scenario(name, ["perception.holes=ideal", *overrides])
    steps = []
    with Simulation(
        scenario, controller=controller, on_tick=lambda *step: steps.append(step)
    ) as run:
        while not run.finished:
            run.step()
        return run.result(), steps


def test_a_stack_is_landed_by_the_neighbours_while_the_load_hides_the_target():
    result, steps = simulate("stack")
    yard, last = true_yard(result.scenario), steps[-1][1]
    assert result.passed, result.reason
    assert last.target.position_m == pytest.approx(
        yard.pose(yard.base).point_m(0, 0, 2.591), abs=0.03
    )
    assert last.spreader.position_m[2] - last.target.position_m[2] == pytest.approx(0.3, abs=0.03)
    landing = [
        view for tick, _ in steps if tick.status.phase is Phase.LAND for view in tick.observations
    ]
    seen_m = [hole.position_m for view in landing for hole in view.holes]
    assert (
        min(math.dist(at_m, own_m) for at_m in seen_m for own_m in yard.size.corner_holes_m) > 0.4
    )


def test_with_no_neighbour_to_see_by_it_holds_its_load():
    result, _ = simulate(
        "stack", "yard={neighbour_tiers: [0, 0], rows: 1, bays: 1}", "timeout_s=70"
    )
    assert (result.outcome, result.metrics["lowest_height_m"] > 0.9) == ("held", True)
    assert "no neighbour's holes" in result.reason
    assert {event.name for event in result.events if event.kind == "phase"} == {"search"}


@pytest.mark.parametrize(
    ("name", "preset", "within_s"), [("cycle-to-next-bay", "rmg", 80), ("stack", "sts", 60)]
)
def test_a_load_that_rocks_on_splayed_ropes_is_set_down(name, preset, within_s):
    result, _ = simulate(name, f"crane.preset={preset}", f"timeout_s={within_s}")
    assert result.passed, result.reason


def test_a_camera_that_is_knocked_under_a_load_stops_the_set_down():
    knock = "faults=[{kind: camera_knock, camera: spreader-a, by_deg: 1.5, at_phase: descend}]"
    result, _ = simulate("stack", knock, "timeout_s=30")
    assert (result.outcome, "spreader-a is out of line" in result.reason) == ("held", True)


def test_a_stack_with_turned_cameras_is_missed_and_says_by_how_much():
    turned = "errors={drawn: false, camera_turn_deg: [0, 0.7, 0]}"
    result, _ = simulate(
        "stack", turned, "yard={askew_deg: 0, tilt_mm: 0, askew_mm: 0}", "timeout_s=40"
    )
    assert result.outcome == "missed"
    assert result.metrics["across_mm"] == pytest.approx(2790 * math.radians(0.7), abs=8)


def test_a_cycle_travels_20_m_on_changing_ropes_and_leaves_no_swing():
    result, steps = simulate("cycle")
    travel = [(tick.telemetry, truth) for tick, truth in steps if tick.status.phase is Phase.TRAVEL]
    ropes_m = [drives.rope_length_m for drives, _ in travel]
    highest_m = true_yard(result.scenario).stacks_m[:, 1, 2].max()
    assert result.passed, result.reason
    assert travel[-1][0].position[0] - travel[0][0].position[0] == pytest.approx(19.85, abs=0.05)
    assert max(ropes_m) - min(ropes_m) > 1.2
    assert min(truth.underside.position_m[2] for _, truth in travel) > highest_m + 0.5


@pytest.mark.parametrize(
    "crane", ["{preset: rmg}", "{preset: sts}", "{side_shift_mm: 250}", "{rope_offset_m: 1.5}"]
)
def test_each_kind_of_crane_picks(crane):
    result, _ = simulate("pick", f"crane={crane}")
    assert result.passed, result.reason


def test_a_camera_offset_that_it_is_not_told_of_is_just_how_far_off_it_lands():
    result, _ = simulate("pick", "errors={drawn: false, camera_offset_mm: [0, 15, 0]}")
    assert result.metrics["corner_error_mm"] == pytest.approx(15, abs=2.5)


def test_the_controller_is_told_none_of_the_errors():
    wrong = load_scenario("pick", ["errors={rope_length_m: 2, mass_percent: 30, delay_ms: 200}"])
    assert crane_spec(wrong) == crane_spec(load_scenario("pick", ["errors=none"]))
    true = true_plant_spec(wrong)
    assert (true.spreader_mass_kg, true.axes.gantry.delay_s) == pytest.approx((15_600, 0.2))


def during(steps, from_s, to_s):
    return [step for step in steps if from_s < step[0].now_s < to_s]


def test_each_fault_acts_from_its_start_for_its_length():
    faults = [
        "{kind: camera_drop, camera: spreader-a, at_s: 1, for_s: 1}",
        "{kind: camera_late, camera: spreader-b, by_ms: 300, at_s: 1, for_s: 1}",
        "{kind: drive_stall, axis: trolley, at_s: 4, for_s: 1}",
        "{kind: encoder_drift, axis: gantry, drift_mps: 0.01, at_s: 2, for_s: 3}",
        "{kind: gust, peak_mps: 10, at_s: 2, for_s: 4}",
    ]
    _, steps = simulate("pick", f"faults=[{', '.join(faults)}]", "timeout_s=8", "errors=none")
    views = [(tick.now_s, view) for tick, _ in steps for view in tick.observations]
    ages_s = {
        name: [
            now_s - view.captured_s
            for now_s, view in views
            if view.camera == name and 1.05 < view.captured_s < 2
        ]
        for name in ("spreader-a", "spreader-b")
    }
    assert (ages_s["spreader-a"], min(ages_s["spreader-b"]) > 0.36) == ([], True)
    assert {view.camera for now_s, view in views if now_s > 3} == set(ages_s)
    assert not any(tick.telemetry.speed[0] for tick, _ in during(steps, 4.03, 5))
    assert any(tick.telemetry.speed[0] for tick, _ in during(steps, 5, 8))
    tick, truth = steps[-1]
    assert tick.telemetry.position[1] - truth.trolley.position_m[1] == pytest.approx(
        0.03, abs=0.001
    )
    winds_mps = [math.hypot(*truth.wind_mps) for _, truth in steps]
    assert (max(winds_mps), winds_mps[-1]) == pytest.approx((10, 0), abs=0.01)


def test_a_knocked_camera_misplaces_the_hole_by_the_range_times_the_angle():
    def first_hole_m(*faults):
        _, steps = simulate(
            "pick", "start={}", "timeout_s=0.5", "perception.ideal={dropout: 0}", *faults
        )
        view = next(
            it for tick, _ in steps for it in tick.observations if it.camera == "spreader-a"
        )
        return min(hole.position_m for hole in view.holes if hole.position_m[0] > 0.5)

    knocked_m = first_hole_m("faults=[{kind: camera_knock, by_deg: 1}]")
    assert knocked_m[0] - first_hole_m()[0] == pytest.approx(-3.2 * math.radians(1), rel=0.05)


def test_an_observing_supervisor_lets_a_controller_fail_by_itself():
    class Away:
        def reset(self, spec):
            pass

        def step(self, estimate, goal, applied, dt_s):
            return Speeds(0.0, 5.0, 0.0)

    stopped, _ = simulate("pick", "timeout_s=6", controller=Away())
    free, steps = simulate("pick", "timeout_s=6", "supervisor=observe", controller=Away())
    assert max(tick.command.y_mps for tick, _ in steps) == 5
    assert free.supervisor_overrides["speed, acceleration or travel limit"] > 100
    assert not any("drove the crane away" in event.detail for event in free.events)
    assert any("drove the crane away" in event.detail for event in stopped.events)


@pytest.mark.parametrize("bearing", ["from_deg", "Wind_From_Deg"])
def test_a_measured_wind_blows_as_its_file_says(tmp_path, bearing):
    rows = f"time_s;wind_mps;{bearing}\n100;0;90\n104;8,5;90\n"
    (path := tmp_path / "mast.csv").write_text(rows)
    _, steps = simulate("pick", f"weather.wind_file={path}", "timeout_s=4")
    assert steps[101][1].wind_mps == pytest.approx((-4.25, 0), abs=1e-6)
    with pytest.raises(InputError, match="its 4 s of wind end before timeout_s"):
        load_scenario("pick", [f"weather.wind_file={path}"])
    (path := tmp_path / "gap.csv").write_text(f"{rows}105;8;9999\n")
    with pytest.raises(InputError, match="from_deg is 9999 at time_s 105"):
        load_scenario("pick", [f"weather.wind_file={path}", "timeout_s=4"])


@pytest.mark.parametrize(
    ("override", "said"),
    [
        ("destination={row: 9}", "destination.row"),
        ("destination={row: 1, bay: 0}", "not it or the one beside it"),
        ("faults=[{kind: gust, peak_mps: 5}]", "gust needs for_s"),
        ("faults=[{kind: drive_stall, axis: hoist, by_ms: 5}]", "takes no by_ms"),
    ],
)
def test_what_cannot_be_run_is_refused(override, said):
    with pytest.raises(InputError, match=said):
        load_scenario("cycle", [override])


def test_a_section_comes_from_its_file_under_the_scenarios_own_keys(tmp_path):
    (tmp_path / "crane.yaml").write_text(
        "crane: {preset: sts, trolley: {lag_ms: 70, delay_ms: 30}}"
    )
    (path := tmp_path / "mine.yaml").write_text("crane: {from: crane.yaml, trolley: {lag_ms: 50}}")
    trolley = load_scenario(path).crane.trolley
    assert (trolley.speed_mps, trolley.lag_ms, trolley.delay_ms) == (3.5, 50, 30)
