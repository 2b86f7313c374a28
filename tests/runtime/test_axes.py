"""Cranes with an axis added, and with one absent, in the closed loop on the ideal sensor."""

import math
from dataclasses import replace

import pytest

from cranelab.core.errors import InputError
from cranelab.core.reasons import Code
from cranelab.core.signals import Speeds
from cranelab.results.differences import compare
from cranelab.runtime import Simulation
from cranelab.scenarios import load_scenario
from cranelab.studies import linear
from cranelab.studies.tuning.analysis import analyse
from tests.hil.stepped import SteppedRig

SHIFT, NO_SKEW = "crane.side_shift_mm=200", "crane.skew=none"
SQUARE_AND_LOW = "start={offset_m: [0.1, 0.1], skew_deg: 0, sway_deg: [0, 0], height_m: 1.5}"


def scenario(*overrides):
    return load_scenario("pick", ["perception.holes=ideal", *overrides])


def run(*overrides, controller=None):
    with Simulation(scenario(*overrides), controller=controller) as simulation:
        ticks = []
        while not simulation.finished:
            ticks.append(simulation.step())
        return simulation.result(), ticks


def jogged(*overrides, trolley_mps=0.1, for_s=8):
    jog = f"changes=[{{at_s: 0, jog: {{trolley_mps: {trolley_mps}, for_s: {for_s}}}}}]"
    return run(jog, f"timeout_s={for_s + 1}", "errors=none", "start.height_m=6", *overrides)[1]


@pytest.fixture(scope="module")
def shifted():
    return jogged(SHIFT)


def test_the_side_shift_makes_up_what_the_trolley_lacks(shifted):
    # A trolley alone trails a ramp by its lag and more: 0.3 m/s² × 0.1 s.
    ramp = [tick for tick in shifted if 0.06 < tick.command.x_mps < 0.1]
    assert len(ramp) > 3
    for tick in ramp:
        assert tick.command.x_mps - tick.telemetry.speed_of("trolley") > 0.03
        assert tick.command.x_mps - tick.telemetry.speed[0] < 0.02


def test_the_trolley_takes_the_stroke_back_with_the_centring_time(shifted):
    early_m, late_m = (shifted[50 * at_s].telemetry.position_of("side_shift") for at_s in (2, 4))
    assert early_m > 0.005
    # The encoder's step is 2% of the later reading, and the trolley's lag costs a few more.
    assert late_m / early_m == pytest.approx(math.exp(-1), rel=0.12)
    assert shifted[200].telemetry.speed[0] == pytest.approx(0.1, abs=0.001)


def test_a_stop_stops_both_axes(shifted):
    for name in ("trolley", "side_shift"):
        assert shifted[-1].command.setpoint_of(name) == 0
        assert shifted[-1].telemetry.speed_of(name) == pytest.approx(0, abs=0.001)


def test_a_side_shift_that_jams_off_centre_is_named_and_does_not_drag_the_trolley_along():
    faults = "{kind: drive_stall, axis: trolley, for_s: 2}"
    faults += ", {kind: drive_stall, axis: side_shift, at_s: 2}"
    tick = jogged(SHIFT, f"faults=[{faults}]", trolley_mps=0.15, for_s=5)[240]
    assert tick.telemetry.position_of("side_shift") > 0.1  # which would ask for 0.05 m/s more
    assert tick.telemetry.speed[0] == pytest.approx(0.15, abs=0.03)
    [cause] = tick.status.cause.causes
    assert (cause.code, cause.figures["axis"]) == (Code.AXIS_STALLED, "side_shift")


def test_a_replay_compares_the_side_shifts_own_setpoint(shifted):
    tick = shifted[10]
    other = replace(tick.command, axes={**tick.command.axes, "side_shift": 0.0})
    _, differences = compare([(tick, replace(tick, command=other))])
    assert [one.signal for one in differences] == ["side_shift command"]


def test_the_emulators_plc_drives_the_side_shift_behind_the_trolleys_tags():
    strokes_m = []
    with SteppedRig("modbus", SHIFT) as rig:
        rig.enable()
        for _ in range(150):
            rig.step()
            true = rig.crane.sim.read()
            strokes_m.append(abs(true.position_of("side_shift")))
            assert rig.drives.read().position[0] == pytest.approx(true.position[0], abs=2e-4)
        assert (rig.drives.state.fault, rig.command.axes) == ("", {})
    assert max(strokes_m) > 0.005


def test_with_no_skew_drive_it_lands_on_a_box_that_stands_square():
    result, ticks = run(NO_SKEW, SQUARE_AND_LOW)
    assert (result.outcome, result.supervisor_overrides) == ("landed", {})
    assert not any(tick.command.skew_radps or tick.telemetry.position[2] for tick in ticks)


@pytest.mark.parametrize("skew_deg", [-0.3, 0.3])  # 31 mm at a twistlock
def test_with_no_skew_drive_it_holds_over_a_box_that_is_turned(skew_deg):
    result, _ = run(NO_SKEW, SQUARE_AND_LOW, f"start.skew_deg={skew_deg}", "timeout_s=6")
    assert (result.outcome, result.reason_code) == ("held", "too_skewed")
    assert result.reason_figures["excess_deg"] == pytest.approx(0.3, abs=0.05)


def test_a_controller_is_given_three_axes_and_its_skew_is_ignored():
    class Turning:
        def reset(self, spec):
            self.speeds = [axis.max_speed for axis in spec.axes.horizontal]

        def step(self, estimate, goal, applied, dt_s):
            return Speeds(skew_radps=0.01)

    result, ticks = run(NO_SKEW, "timeout_s=2", controller=(turning := Turning()))
    assert turning.speeds == [1.17, 1.5, 0.0]
    assert result.supervisor_overrides == {}
    assert not any(tick.command.skew_radps for tick in ticks)


def test_the_linear_model_and_the_margins_leave_out_a_missing_skew_drive():
    assert linear.matrices(scenario(NO_SKEW)).inputs == ["command_x_mps", "command_y_mps"]
    assert list(analyse(scenario(NO_SKEW))) == ["x", "y"]


@pytest.mark.parametrize(
    ("override", "said"),
    [
        (
            "faults=[{kind: drive_stall, axis: skew}]",
            "no skew; its axes are trolley, gantry, hoist",
        ),
        ("faults=[{kind: drive_stall, axis: side_shift}]", "the crane has no side_shift"),
        ("changes=[{at_s: 1, jog: {skew_degps: 0.1}}]", "no skew drive to jog"),
    ],
)
def test_a_scenario_cannot_use_an_axis_that_its_crane_lacks(override, said):
    with pytest.raises(InputError, match=said):
        scenario(NO_SKEW, override)
