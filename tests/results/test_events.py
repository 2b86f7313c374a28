from cranelab.results.moments import Moments
from cranelab.runtime import Simulation
from cranelab.scenarios import load_scenario


def checks(*overrides):
    scenario = load_scenario("pick", ["perception.holes=ideal", *overrides])
    with Simulation(scenario) as simulation:
        while not simulation.finished:
            simulation.step()
        result = simulation.result()
    return result, {check.name: check for check in result.checks}


def test_a_wait_is_the_longest_from_any_beginning():
    moments = Moments()
    for now_s, holding in enumerate([set(), {"stop"}, {"stop"}, set(), set(), set(), {"stop"}]):
        moments.note(now_s, holding)
    assert [moments.longest_wait_s("stop", [at_s]) for at_s in (0, 1, 2, 3, 9)] == [1, 0, 0, 3, 0]
    assert moments.longest_wait_s("stop", [0, 4]) == 2
    assert moments.longest_wait_s("slow", [0]) == float("inf")


def test_an_unguarded_crane_does_not_stop_for_an_intrusion_and_a_guarded_one_does():
    scene = (
        "timeout_s=9",
        "workers=[{path_m: [[0, 20], [0, 8]], speed_mps: 1.6}]",
        "expect.events=[{event: stop, within_s: 1, of: intrusion}]",
    )
    guarded = checks(*scene, "perception.people=ideal")[1]["stop after intrusion, s"]
    unguarded = checks(*scene, "perception.people=none")[1]["stop after intrusion, s"]
    assert (guarded.passed, unguarded.passed, unguarded.value) == (True, False, "never")


def test_events_agree_with_the_log_and_one_without_its_cause_fails():
    result, found = checks(
        "timeout_s=4",
        "faults=[{kind: camera_cover, at_s: 2}]",
        "expect.events=[{event: hold, within_s: 0.01, of: faults.0}, {never: land}, {never: align},"
        " {event: still, of: intrusion}, {never: stop}]",
    )
    held_s = next(event.time_s for event in result.events if event.name == "hold")
    assert abs(found["hold after faults.0, s"].value - (held_s - 2)) < 1e-6
    assert [found[name].passed for name in ("hold after faults.0, s", "land", "align")] == [
        False,
        True,
        False,
    ]
    for unjudged in (found["still after intrusion"], found["stop"]):
        assert (unjudged.passed, unjudged.value) == (False, "not evaluated")
