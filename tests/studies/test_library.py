import re

import pytest

from benchmarks.mutations import BREAKAGES, ROOT
from cranelab.runtime import Simulation
from cranelab.scenarios import built_in_names
from cranelab.scenarios.case import Case

PAGE = (ROOT / "docs" / "library.md").read_text(encoding="utf-8")
ROWS = {row[0]: row[1:] for row in re.findall(r"^\| `([\w-]+)` \| (.*) \| (.*) \|$", PAGE, re.M)}
IDEAL_HOLES, IDEAL_PEOPLE = "perception.holes=ideal", "perception.people=ideal"

# For each breakage: a scenario, what makes it cheap, and a check that then fails, with its value.
CAUGHT = {
    "no-sway-feedback": ("crosswind", [IDEAL_HOLES], "outcome", "held"),
    "no-guard": ("worker-walks-in", [IDEAL_HOLES], "stop after intrusion, s", "never"),
    "flipped-sign": ("crosswind", [IDEAL_HOLES], "outcome", "fault"),
    "camera-offset": ("large-sway", [IDEAL_HOLES], "outcome", "missed"),
    "blind-to-holes": (
        "large-sway",
        ["cameras.spreader={size_px: [320, 240], rate_hz: 5}"],
        "outcome",
        "held",
    ),
    "blind-to-people": (
        "worker-walks-in",
        [IDEAL_HOLES, "timeout_s=7"],
        "stop after intrusion, s",
        "never",
    ),
}


def failed_checks(case):
    with Simulation(case.resolve(), renderer="mesa") as simulation:
        while not simulation.finished:
            simulation.step()
        return {check.name: check.value for check in simulation.result().checks if not check.passed}


def test_there_are_at_least_30_and_the_page_lists_just_those():
    assert len(built_in_names()) >= 30
    assert sorted(ROWS) == built_in_names()
    assert f"{len(ROWS)} [scenarios]" in PAGE


@pytest.mark.parametrize("name", built_in_names())
def test_each_loads_and_says_what_it_proves(name):
    case = Case.load(name)
    scenario, plan = case.check(), case.plan
    assert plan.description
    assert plan.tags
    assert ROWS[name][0] == ", ".join(plan.tags)
    assert ("ideal" in plan.tags) == scenario.perception.is_ideal == (len(case.seeds) > 1)
    assert ("hold" in plan.tags) == (scenario.expect.outcome == "held")
    assert ("guard" in plan.tags) == scenario.is_guarded


def test_every_kind_of_fault_is_injected():
    faults = [fault for name in built_in_names() for fault in Case.load(name).resolve().faults]
    kinds = type(faults[0]).model_json_schema()["properties"]["kind"]["enum"]
    assert {fault.kind for fault in faults} == set(kinds)


@pytest.mark.parametrize(
    ("name", "ideal"),
    [
        ("large-sway", [IDEAL_HOLES]),
        ("crosswind", [IDEAL_HOLES]),
        ("worker-walks-in", [IDEAL_HOLES, IDEAL_PEOPLE]),
    ],
)
def test_the_scenarios_that_catch_the_breakages_pass_without_them(name, ideal):
    assert failed_checks(Case.load(name, ideal)) == {}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_each_breakage_fails_a_smoke_scenario(breakage, monkeypatch):
    monkeypatch.chdir(ROOT)
    name, cheaper, check, value = CAUGHT[breakage]
    case = Case.load(name, [*cheaper, *BREAKAGES[breakage]])
    assert "smoke" in case.plan.tags
    assert failed_checks(case).get(check) == value
    assert all(override in PAGE for override in BREAKAGES[breakage])
