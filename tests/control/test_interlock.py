"""The autopilot under a real rig's rules, on the stepped simulator."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cranelab.control.autopilot import build_autopilot
from cranelab.control.safety.interlock import ControlAuthority, Interlock
from cranelab.core.axes import MAIN_AXES
from cranelab.core.reasons import Code, Reason
from cranelab.core.signals import Alarm, Lock, Phase, RigState, Tick
from cranelab.results.estimates import Estimates
from cranelab.runtime import Simulation
from cranelab.runtime.assembly import autopilot_for
from cranelab.scenarios import load_scenario
from cranelab.scenarios.controller import law
from cranelab.scenarios.layout import legs_of
from cranelab.scenarios.nominal import nominal_config
from cranelab.sim.rig import SimRig
from tests.control.test_autopilot import Breaks

READY = RigState(enabled=True, ready=True)
ARMED = ControlAuthority(armed=True, has_enable=False)
WALKS_THROUGH = "workers=[{path_m: [[-13, 13], [-1, 9.5], [9, 16]], speed_mps: 1.6}]"


class OnARig:
    """A `Commander` that is told `state(now_s)` by its rig, and may be overruled by a `driver`."""

    def __init__(self, scenario, authority, state, controller, driver, surveyed):
        nominal = nominal_config(scenario)
        plan = replace(nominal.site, is_surveyed=surveyed, gives_shelter=False)
        controller = controller or law(scenario.controller)
        self._autopilot = build_autopilot(replace(nominal, site=plan), controller, authority)
        self._state, self._driver, self.answers = state, driver, []

    def step(self, now_s, telemetry, observations, rig):
        command, status = self._autopilot.step(now_s, telemetry, observations, self._state(now_s))
        self.answers.append((now_s, command, status, telemetry))
        if self._driver:
            return self._driver.step(now_s, telemetry, observations)[0], status
        return command, status


def run(
    *overrides,
    authority=ARMED,
    state=lambda now_s: READY,
    controller=None,
    driver=False,
    surveyed=False,
):
    scenario = load_scenario("pick", ["perception.holes=ideal", "timeout_s=45", *overrides])
    driver = autopilot_for(scenario) if driver else None
    commander = OnARig(scenario, authority, state, controller, driver, surveyed)
    with Simulation(scenario, commander=commander) as simulation:
        return simulation.run(), commander.answers


def moving_s(answers):
    return [now_s for now_s, command, *_ in answers if any(command.all_speeds)]


def acknowledging_at(*times_s):
    return lambda now_s: replace(READY, acknowledged=any(abs(now_s - at) < 0.01 for at in times_s))


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.tuples(*[st.booleans()] * 5), max_size=30))
def test_after_any_stop_it_moves_again_only_on_an_acknowledgement_made_once_all_was_clear(steps):
    interlock, has_moved, owed = Interlock(ControlAuthority(armed=True)), False, False
    was_moving = was_off = False
    for enabled, acknowledged, ready, person, blind in steps:
        rig = RigState(enabled=enabled, acknowledged=acknowledged, ready=ready)
        cause = Reason(Code.BLIND) if person or blind else None
        moves = not interlock.stop(rig, cause, is_danger=person)
        if person or (blind and has_moved) or (was_moving and not enabled):
            owed = True
        elif owed and acknowledged and not blind:
            owed = was_off = False
        was_off = was_off or not enabled
        assert not moves or (enabled and was_off and ready and not (person or blind or owed))
        has_moved, was_moving = has_moved or moves, moves


def test_it_waits_for_the_enable_and_then_for_the_brakes():
    result, answers = run(
        authority=ControlAuthority(armed=True),
        state=lambda now_s: RigState(enabled=now_s > 2, ready=now_s > 3),
    )
    assert (result.outcome, 3 < moving_s(answers)[0] < 3.2) == ("landed", True)
    assert min(now_s for now_s, command, *_ in answers if command.power) == pytest.approx(2.02)


def test_a_guard_stop_latches_and_an_early_acknowledgement_is_not_kept():
    keys = (WALKS_THROUGH, "perception.people=ideal", "timeout_s=60")
    result, answers = run(*keys, state=acknowledging_at(7, 25))
    alarmed_s = [now_s for now_s, command, *_ in answers if command.alarm is Alarm.DANGER]
    assert alarmed_s[0] < 7 < alarmed_s[-1] < 20
    assert not [now_s for now_s in moving_s(answers) if alarmed_s[0] <= now_s < 25]
    assert result.outcome == "landed"


def test_an_acknowledgement_releases_someone_who_left_unseen():
    keys = (
        "workers=[{path_m: [[-13, 13], [-1, 9.5], [30, 30]], speed_mps: 1.6, waits_s: [0, 3]}]",
        "faults=[{kind: camera_cover, camera: zone, at_s: 9, for_s: 18}]",
        "perception.people=ideal",
        "timeout_s=70",
    )
    assert "vanished" in run(*keys)[0].reason
    assert run(*keys, state=acknowledging_at(35, 40))[0].outcome == "landed"


def test_a_camera_that_fails_stops_it_and_its_return_does_not_resume():
    result, answers = run("faults=[{kind: camera_freeze, camera: spreader-a, at_s: 4, for_s: 1}]")
    assert (result.outcome, "spreader-a is frozen; acknowledge" in result.reason) == ("held", True)
    assert 4 < moving_s(answers)[-1] < 4.3


def test_stalled_perception_stops_it_at_once_and_its_return_does_not_resume():
    result, answers = run(state=lambda now_s: replace(READY, stalled="stuck" * (4 < now_s < 4.1)))
    assert (result.outcome, "stuck; acknowledge" in result.reason) == ("held", True)
    assert moving_s(answers)[-1] == pytest.approx(4)


def test_it_never_searches_blind_over_stacks_that_are_not_surveyed():
    result, answers = run("weather.visibility_m=2", "timeout_s=20")
    assert (result.outcome, moving_s(answers)) == ("held", [])


@pytest.mark.parametrize("answer", [lambda: 1 / 0, lambda: (float("nan"), 0, 0)])
def test_no_other_controller_takes_over_from_one_that_fails(answer):
    class Failing:
        steps = 0

        def reset(self, spec):
            pass

        def step(self, *inputs):
            self.steps += 1
            return answer() if self.steps > 50 else (0.1, 0, 0)

    result, answers = run(controller=Failing())
    assert (result.outcome, len(moving_s(answers))) == ("fault", 50)


@pytest.mark.parametrize(
    ("stop_at", "landed", "lock"),
    [
        (Phase.DESCEND, False, Lock.OPEN),
        (Phase.LOCK, True, Lock.OPEN),
        (Phase.LIFT, True, Lock.LOCKED),
    ],
)
def test_the_move_can_end_early(stop_at, landed, lock):
    result, answers = run(authority=replace(ARMED, stop_at=stop_at))
    _, command, status, telemetry = answers[-1]
    assert (status.phase, any(command.all_speeds), command.power) == (Phase.DONE, False, False)
    assert (all(telemetry.landed_pins), telemetry.locks[0]) == (landed, lock)
    assert result.metrics["lifted_m"] < 0.01


def test_shadow_mode_follows_a_driver_through_the_whole_move():
    shadow = ControlAuthority(armed=False, manual=frozenset((*MAIN_AXES, "locks")))
    result, answers = run(authority=shadow, state=lambda now_s: RigState(), driver=True)
    phases = list(dict.fromkeys(status.phase for _, _, status, _ in answers))
    assert (phases[:2], phases[-3:]) == (["search", "align"], ["lock", "lift", "done"])
    assert any(command.payout_mps > 0.1 for _, command, *_ in answers)
    assert not any(command.power for _, command, *_ in answers)
    assert result.outcome == "landed"


def test_a_camera_that_fails_during_the_landing_latches_once_it_is_clear():
    result, answers = run("faults=[{kind: camera_freeze, at_phase: land, for_s: 1}]")
    assert (result.outcome, "acknowledge" in result.reason) == ("held", True)
    assert answers[-1][2].height_m > 0.4


def test_on_a_rig_it_counts_on_no_shelter_from_the_wind():
    keys = ("yard.cargo_kg=0", "weather={wind_mps: 10, wind_from_deg: 270, turbulence: 0}")
    with Simulation(load_scenario("pick", ["perception.holes=ideal", *keys])) as simulation:
        assert simulation.run().outcome == "landed"
    result, _ = run(*keys)
    assert (result.outcome, "lifted container" in result.reason) == ("held", True)


@pytest.mark.parametrize("task", ["pick", "stack", "cycle"])
def test_under_a_rigs_authority_it_gives_the_commands_of_the_simulation(task):
    keys = (f"task={task}", "timeout_s=150", "yard.row_gap_m=1.1")  # too wide a gap to shelter
    result, answers = run(*keys, surveyed=True)
    autopilot = []
    with Simulation(load_scenario("pick", ["perception.holes=ideal", *keys])) as simulation:
        simulation.run(lambda tick, truth: autopilot.append(tick.command))
    assert result.outcome == "landed"
    assert [command for _, command, *_ in answers][: len(autopilot)] == autopilot


def test_shadow_mode_follows_a_driver_through_a_cycle():
    shadow = ControlAuthority(armed=False, manual=frozenset((*MAIN_AXES, "locks")))
    keys = ("task=cycle", "timeout_s=150")
    _, answers = run(
        *keys, authority=shadow, state=lambda now_s: RigState(), driver=True, surveyed=True
    )
    phases = [status.phase for _, _, status, _ in answers]
    order = [phases.index(phase) for phase in ("lock", "travel", "unlock", "done")]
    assert order == sorted(order)


def test_a_camera_that_blinks_just_above_the_hover_latches_and_no_landing_follows():
    answers = run()[1]
    at_s = next(now_s for now_s, _, status, _ in answers if status.height_m < 0.47)
    result, _ = run(f"faults=[{{kind: camera_freeze, at_s: {at_s}, for_s: 0.2}}]", "timeout_s=25")
    assert (result.outcome, result.reason_code, result.metrics["attempts"]) == (
        "held",
        "latched",
        0,
    )


def test_between_higher_stacks_it_climbs_out_before_a_failed_camera_stops_it():
    fault = "faults=[{kind: camera_freeze, at_phase: land}]"
    result, answers = run("yard.neighbour_tiers=[3, 3]", "start.height_m=4", fault)
    assert result.outcome == "held"
    assert answers[-1][2].height_m > 2.591 + 0.42


def test_a_controller_that_fails_in_the_last_centimetres_fails_a_move_that_ends_on_landing():
    until_landed = replace(ARMED, stop_at=Phase.LOCK)
    answers = run(authority=until_landed)[1]
    steered = [status for _, _, status, _ in answers if status.estimate and status.height_m > 0.14]
    result, _ = run(authority=until_landed, controller=Breaks(len(steered) * 0.02, lambda: 1 / 0))
    assert (result.outcome, result.metrics["attempts"]) == ("fault", 1)


def test_a_lock_that_flickers_under_a_load_is_a_fault_with_a_driver_on_the_hoist(monkeypatch):
    read = SimRig.read

    def flickering(rig):
        drives = read(rig)
        return (
            replace(drives, locks=(Lock.TURNING, *drives.locks[1:]))
            if 1 < rig.now_s < 1.2
            else drives
        )

    monkeypatch.setattr(SimRig, "read", flickering)
    driver = replace(ARMED, manual=frozenset({"hoist"}))
    result, _ = run("task=stack", authority=driver, surveyed=True)
    assert (result.outcome, result.reason_code) == ("fault", "wrong_locks")


@pytest.mark.parametrize("stop_at", [None, Phase.LOCK])
def test_a_rig_scores_a_set_down_on_a_base_that_is_higher_than_planned(stop_at):
    keys = ("task=stack", "errors={drawn: false, height_mm: -40}")
    truth, answers = run(*keys, authority=replace(ARMED, stop_at=stop_at), surveyed=True)
    own = Estimates(legs_of(truth.scenario))
    for now_s, command, status, telemetry in answers:
        own.observe(
            Tick(now_s=now_s, telemetry=telemetry, observations=(), command=command, status=status)
        )
    assert (truth.outcome, own.verdict()[0]) == ("landed", "landed")
    assert own.metrics()["across_mm"] == pytest.approx(truth.metrics["across_mm"], abs=15)
