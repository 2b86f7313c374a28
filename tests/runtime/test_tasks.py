"""Every task runs everywhere: under the guard, with a jog, on the emulator and in Gymnasium."""

import sys
from itertools import groupby, pairwise
from pathlib import Path

import pytest

from cranelab.core.reasons import Severity
from cranelab.core.signals import Lock, LockRequest, Phase
from cranelab.results.estimates import Estimates
from cranelab.runtime import Simulation
from cranelab.runtime.emulator.lockstep import fly_with_command
from cranelab.scenarios import load_scenario
from cranelab.scenarios.layout import legs_of
from tests.hil.stepped import SteppedRig

TASKS = ("pick", "stack", "cycle")
SHORT = (
    "yard={rows: 7, bays: 1}",
    "destination={row: 2, bay: 0}",
    "start={offset_m: [0.1, -0.1], skew_deg: 0.5, height_m: 1.6, sway_deg: [0.3, 0]}",
    "expect={}",
    "timeout_s=200",
)


def keys(task):
    return ["perception.holes=ideal", f"task={task}", *SHORT]


def simulate(task, *overrides):
    ticks = []
    with Simulation(load_scenario("pick", [*keys(task), *overrides])) as simulation:
        return simulation.run(lambda tick, truth: ticks.append(tick)), ticks


@pytest.mark.parametrize(
    ("task", "phase"), [("pick", "align"), ("stack", "search"), ("cycle", "travel")]
)
def test_under_the_guard_it_stops_for_a_worker_and_then_finishes(task, phase):
    worker = f"{{path_m: [[-4, 15], [1, 9], [8, 18]], speed_mps: 1.6, at_phase: {phase}}}"
    result, ticks = simulate(task, "perception.people=ideal", f"workers=[{worker}]")
    assert (result.passed, result.metrics["guard_stops"]) == (True, 1)
    assert not any(any(tick.command.all_speeds) for tick in ticks if tick.status.guard.state.stops)
    assert not result.supervisor_overrides.keys() - {"guard's speed limit"}


@pytest.mark.parametrize(("task", "at_s"), [("pick", 1), ("stack", 1), ("cycle", 30)])
def test_after_a_jog_it_returns_to_its_place_and_finishes(task, at_s):
    jog = {"at_s": at_s, "jog": {"gantry_mps": 0.25, "for_s": 8}}
    result, ticks = simulate(task, f"changes={[jog, {'at_s': at_s + 10, 'control': 'auto'}]}")
    assert (result.passed, result.supervisor_overrides) == (True, {})
    assert max(tick.telemetry.position[1] for tick in ticks if tick.status.by_hand) > 1.5


def test_a_held_down_lever_is_stopped_above_the_stack_and_the_readings_go_on():
    result, ticks = simulate(
        "pick", "timeout_s=12", "changes=[{at_s: 1, jog: {hoist_mps: 0.25, for_s: 60}}]"
    )
    # The twistlocks' points hang 0.11 m under the feet, and are kept 0.1 m clear.
    assert result.metrics["lowest_height_m"] == pytest.approx(0.21, abs=0.02)
    assert (result.reason_code, result.reason_figures["axis"]) == ("clearance", "hoist")
    assert ticks[-1].status.height_m == pytest.approx(0.21, abs=0.01)
    assert ticks[150].status.corner_error_m is not None


@pytest.mark.parametrize("task", ["pick", "stack"])
@pytest.mark.parametrize(("y_mps", "down_mps"), [(0, 0), (0.25, 0.25)])
def test_no_jog_drives_the_load_into_a_stack_or_the_ground(task, y_mps, down_mps):
    """It is taken out beside a lone stack, lowered, and then driven back at it."""
    jogs = {
        0: {"trolley_mps": 0.25, "for_s": 22},
        22: {"hoist_mps": 0.25, "for_s": 20},
        42: {"trolley_mps": -0.25, "gantry_mps": y_mps, "hoist_mps": down_mps, "for_s": 20},
    }
    changes = [{"at_s": at_s, "jog": jog} for at_s, jog in jogs.items()]
    result, ticks = simulate(task, "yard.rows=1", "timeout_s=60", f"changes={changes}")
    assert (result.mishaps, result.reason_code) == ([], "clearance")
    assert result.metrics["lowest_height_m"] < -3
    assert 2.44 < ticks[-1].telemetry.position[0] < 5  # beside the stack, and nearer than it was


def test_every_hover_and_abort_has_a_reason_with_its_figures():
    result, ticks = simulate("pick", "weather.wind_mps=14", "timeout_s=40", "seed=2")
    blank = (abs(tick.telemetry.payout_mps) < 0.03 and not tick.status.cause for tick in ticks)
    # Only while the hoist gathers speed, or turns round, is there nothing to say.
    assert max(len(list(run)) for is_blank, run in groupby(blank) if is_blank) < 0.6 / 0.02
    aborts = [
        now.status.cause
        for then, now in pairwise(ticks)
        if (then.status.phase, now.status.phase) == ("land", "descend")
    ]
    assert aborts
    for abort in aborts:
        assert abort.code.severity is Severity.ABORT
        assert abort.figures["error_mm"] > abort.figures["limit_mm"] == 25
    assert sum(event.code == "contact_error" for event in result.events) == len(aborts)


def test_a_stalled_hoist_is_named_in_the_outcome():
    result, _ = simulate("pick", "timeout_s=12", "faults=[{kind: drive_stall, axis: hoist}]")
    assert (result.outcome, result.reason_code) == ("timeout", "axis_stalled")
    assert "the hoist has not moved" in result.reason


@pytest.mark.parametrize("protocol", ["modbus", "opcua"])
@pytest.mark.parametrize("task", TASKS)
def test_on_the_emulator_it_finishes_and_unlocks_only_on_slack_ropes(task, protocol):
    with SteppedRig(protocol, *keys(task)[1:]) as rig:
        own = Estimates(legs_of(rig.scenario))
        rig.enable()
        while not rig.crane.move_is_over:
            rig.step()
            own.observe(rig.tick)
            if rig.command.lock is LockRequest.UNLOCK:
                assert rig.crane.sim.read().rope_load_n < 60e3
        truth = rig.crane.judged(realtime_factor=1, renderer=None)
        assert (truth.passed, own.verdict()[0]) == (True, "landed")
        assert own.metrics()["corner_error_mm"] == pytest.approx(
            truth.metrics["corner_error_mm"], abs=12
        )
        assert rig.crane.sim.read().all_locks(Lock.LOCKED if task == "pick" else Lock.OPEN)


@pytest.mark.parametrize("task", ["stack", "cycle"])
def test_in_lockstep_a_stack_from_outside_is_scored_through_a_set_down(task):
    command = [sys.executable, "-m", "tests.runtime.lockstep.own_autopilot", *keys(task)]
    result = fly_with_command(
        load_scenario("pick", keys(task)), command, cwd=Path(__file__).parents[2]
    )
    assert result.passed, result.reason
    assert result.reason.startswith("set down")


@pytest.mark.parametrize("task", ["stack", "cycle"])
def test_in_gymnasium_an_agent_sets_a_load_down(task):
    gymnasium = pytest.importorskip("gymnasium", reason="needs the bench extra")
    name = "cranelab.runtime.environment:CraneLanding-v0"
    with gymnasium.make(name, overrides=keys(task), ticks_per_step=5) as env:
        (seen, info), ends = env.reset(seed=1), [False]
        while not any(ends):
            seen, _, *ends, info = env.step(-0.25 * seen[0:3] + 0.8 * seen[6:9])
    assert (info["result"].passed, info["phase"]) == (True, Phase.DONE)
