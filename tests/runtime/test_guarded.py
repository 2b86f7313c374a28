"""The whole loop with workers, on the ideal sensors."""

import json

import pytest

from cranelab.core.signals import Alarm, Command, GuardState, GuardStatus, Phase, Speeds, Status
from cranelab.runtime import Simulation
from cranelab.scenarios import load_scenario

IDEAL = "perception={holes: ideal, people: ideal}"
IN_AND_OUT = {"path_m": [[3, 15], [0, 6.6], [-6, 15]], "speed_mps": 1.6, "waits_s": [0, 3]}


def simulate(*overrides, worker=IN_AND_OUT, **options):
    workers = f"workers={json.dumps([worker] if worker else [])}"
    scenario, ticks = load_scenario("pick", [IDEAL, workers, *overrides]), []
    with Simulation(scenario, **options) as simulation:
        while not simulation.finished:
            ticks.append(simulation.step())
        return simulation.result(), ticks


@pytest.mark.parametrize("phase", ["align", "descend", "land", "lock"])
def test_it_stops_for_a_worker_waits_and_then_finishes(phase):
    result, ticks = simulate("weather.wind_mps=4", worker=IN_AND_OUT | {"at_phase": phase})
    assert (result.outcome, result.passed) == ("landed", True)
    metrics = result.metrics
    assert (metrics["guard_stops"], metrics["false_stops"], metrics["missed_intrusions"]) == (
        1,
        0,
        0,
    )
    assert metrics["closest_moving_m"] > 2
    alarmed = [tick.command for tick in ticks if tick.command.alarm is Alarm.DANGER]
    assert len(alarmed) > 500
    assert not any(any(command.speeds) or command.payout_mps for command in alarmed)


def test_with_the_guard_off_the_same_walk_is_scored_as_a_missed_intrusion():
    result, _ = simulate("perception.people=none", worker=IN_AND_OUT | {"start_s": 2})
    assert (result.metrics["guard_stops"], result.metrics["missed_intrusions"]) == (0, 1)
    assert result.metrics["closest_moving_m"] < 1
    assert [check.name for check in result.checks if not check.passed] == ["missed_intrusions"]
    allowed = ("perception.people=none", "expect.missed_intrusions={max: 1}")
    assert simulate(*allowed, worker=IN_AND_OUT | {"start_s": 2})[0].passed


def test_an_alarm_is_no_stop_while_the_crane_moves_on():
    class OnlyAlarms:
        def step(self, now_s, telemetry, observations, rig=None):
            guard = GuardStatus(state=GuardState.DANGER, cause=None, danger_m=6.0, people=())
            command = Command(until_s=now_s + 1, x_mps=0.05, alarm=Alarm.DANGER)
            return command, Status(phase=Phase.ALIGN, guard=guard)

    result, _ = simulate("timeout_s=8", worker={"path_m": [[0, 8]]}, commander=OnlyAlarms())
    assert result.metrics["missed_intrusions"] == 1


def test_a_load_that_is_set_on_a_worker_hits_them():
    on_top = {"path_m": [[0, 0]], "on_roof": True}
    result, _ = simulate("task=stack", "perception.people=none", "expect={}", worker=on_top)
    assert (result.outcome, "the load hit worker 0" in result.reason) == ("collision", True)


def test_a_users_controller_cannot_move_it_with_a_worker_in_the_zone():
    class Reckless:
        def reset(self, spec):
            pass

        def step(self, estimate, goal, applied, dt_s):
            return Speeds(0.04, 0, 0)

    stays = IN_AND_OUT | {"waits_s": [1, 999]}
    result, ticks = simulate("timeout_s=12", worker=stays, controller=Reckless())
    assert max(tick.telemetry.speed[0] for tick in ticks) > 0.03
    assert (result.outcome, result.reason_code) == ("held", "person_in_danger")
    assert result.metrics["closest_moving_m"] > 3


@pytest.mark.parametrize(("people", "outcome"), [("ideal", "held"), ("none", "collision")])
def test_a_worker_on_the_targets_roof_is_hit_only_without_the_guard(people, outcome):
    on_roof = {"path_m": [[0, 4]], "on_roof": True}
    result, _ = simulate("timeout_s=20", f"perception.people={people}", worker=on_roof)
    assert result.outcome == outcome
    assert people == "ideal" or "hit worker 0" in result.reason


@pytest.mark.parametrize(
    "blinding",
    [
        "faults=[{kind: camera_cover, camera: zone-a}]",
        "faults=[{kind: camera_freeze, camera: zone}]",
        "cameras.zone.latency_ms=500",
        "weather.visibility_m=30",
    ],
)
def test_blind_zone_cameras_never_let_it_move(blinding):
    result, ticks = simulate("timeout_s=6", blinding, worker=None)
    assert (result.outcome, result.metrics["blind_stops"]) == ("held", 1)
    assert not any(any(tick.command.speeds) or tick.command.payout_mps for tick in ticks)


@pytest.mark.parametrize("after_s", [0.0, 0.7, 1.1, 1.5])
def test_going_blind_at_any_moment_of_the_landing_does_no_harm(after_s):
    windy = "weather.wind_mps=6"
    landing_s = next(
        t.now_s for t in simulate(windy, worker=None)[1] if t.status.phase is Phase.LAND
    )
    fault = f"faults=[{{kind: camera_cover, camera: zone, at_s: {landing_s + after_s}, for_s: 3}}]"
    result, _ = simulate(windy, fault, worker=None)
    assert (result.outcome, result.passed, result.metrics["blind_stops"]) == ("landed", True, 1)


def test_a_worker_in_the_warning_zone_slows_it_and_it_still_lands():
    result, ticks = simulate(worker={"path_m": [[0, 13.2]]})
    assert (result.outcome, result.metrics["guard_stops"]) == ("landed", 0)
    assert 0.2 < max(abs(tick.command.payout_mps) for tick in ticks) <= 0.25 + 1e-9


def test_a_worker_who_never_set_off_fails_the_run():
    result, _ = simulate(
        "timeout_s=3", "expect={outcome: timeout}", worker=IN_AND_OUT | {"start_s": 99}
    )
    assert [check.name for check in result.checks if not check.passed] == ["workers.0 (a worker)"]


def test_an_intrusion_that_the_guard_misses_fails_the_run_unasked():
    result, _ = simulate(
        worker={"path_m": [[1.42, -20], [1.42, 0]], "speed_mps": 1.6}
    )  # down a gap
    assert [check.name for check in result.checks if not check.passed] == ["missed_intrusions"]


@pytest.mark.parametrize("people", ["ideal", "hog"])
def test_turned_zone_cameras_are_blind_before_anything_moves(people):
    knock = "faults=[{kind: camera_knock, camera: zone, by_deg: -3}]"
    result, ticks = simulate(knock, f"perception.people={people}", "timeout_s=3.5", worker=None)
    assert (result.outcome, "zone-a is off its calibrated view" in result.reason) == ("held", True)
    assert not any(any(tick.command.all_speeds) for tick in ticks)
