"""The hanging spreader against closed forms."""

import math

import numpy as np
import pytest
from scipy.signal import find_peaks
from scipy.special import ellipk

from cranelab.core.pose import Pose
from cranelab.core.signals import Command
from tests.sim.plants import FRICTIONLESS, G, period_s, plant_of, run, sway_m, times_s

MASS_KG = 12_000
# A uniform slab with a 40ft container's plan, to the castings' outer faces.
GYRATION_M = math.sqrt((2.437**2 + 12.188**2) / 12)


def pendulum_period_s(rope_m, amplitude_deg):
    return 4 * math.sqrt(rope_m / G) * ellipk(math.sin(math.radians(amplitude_deg) / 2) ** 2)


def turned(heading_rad):
    return lambda pose: Pose.level(pose.position_m, heading_rad)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(("rope_m", "sway_deg"), [(5, 2), (12, 2), (12, 10), (22, 2), (35, 2)])
def test_swing_period_is_a_pendulums(rope_m, sway_deg, axis):
    start = {"sway_deg": (0, sway_deg) if axis else (sway_deg, 0)}
    with plant_of(crane={"rope_length_m": rope_m, **FRICTIONLESS}, start=start) as plant:
        trace = run(plant, 3 * pendulum_period_s(rope_m, sway_deg))
    # Tight enough to tell 10° from a small swing, which differ by 0.19%.
    expected_s = pendulum_period_s(rope_m, sway_deg)
    assert period_s(trace, sway_m(trace, axis)) == pytest.approx(expected_s, rel=5e-4)


@pytest.mark.parametrize("spacing_m", [(1.0, 5.0), (0.8, 5.4), (2.0, 3.0)])
def test_skew_period_scales_with_gyration_over_rope_radius(spacing_m):
    expected_s = pendulum_period_s(12, 0) * GYRATION_M / (math.hypot(*spacing_m) / 2)
    crane = {"sheave_spacing_m": spacing_m, **FRICTIONLESS}
    with plant_of(crane=crane, pose=turned(math.radians(1))) as plant:
        trace = run(plant, 3 * expected_s)
    skew_rad = [truth.spreader.heading_rad for truth in trace]
    assert period_s(trace, skew_rad) == pytest.approx(expected_s, rel=5e-4)


@pytest.mark.parametrize(
    ("physics_hz", "zeta"), [(240, 0), (240, 0.005), (240, 0.02), (2400, 0.005)]
)
def test_a_long_free_swing_keeps_its_period_and_stated_damping(physics_hz, zeta):
    spec = {"step_s": 1 / physics_hz, "sway_damping_ratio": zeta}
    with plant_of(crane=FRICTIONLESS, start={"sway_deg": (2, 0)}, spec=spec) as plant:
        trace = run(plant, 80, every_s=0.025)
    x_m = sway_m(trace)
    peaks_m = x_m[find_peaks(x_m)[0]]
    decrement = math.log(peaks_m[0] / peaks_m[-1]) / (len(peaks_m) - 1)
    assert len(peaks_m) == 11
    assert decrement / (2 * math.pi) == pytest.approx(zeta, rel=0.005, abs=1e-5)
    expected_s = pendulum_period_s(12, 2) / math.sqrt(1 - zeta**2)
    assert period_s(trace, x_m) == pytest.approx(expected_s, rel=5e-4)


def test_skew_decays_with_the_stated_damping_too():
    crane = FRICTIONLESS | {"sway_damping_ratio": 0.02}
    with plant_of(crane=crane, pose=turned(math.radians(1))) as plant:
        skew_rad = np.array([truth.spreader.heading_rad for truth in run(plant, 22)])
    first, second = skew_rad[find_peaks(skew_rad)[0]]
    assert math.log(first / second) / (2 * math.pi) == pytest.approx(0.02, rel=0.005)


def test_energy_is_kept_without_damping():
    crane = FRICTIONLESS | {"rope_damping_ms": 0}
    with plant_of(crane=crane, start={"sway_deg": (5, 3)}) as plant:
        rest_m = plant.spec.trolley_height_m - 12 - 1.3
        trace = run(plant, 80)
    joules_per_kg = np.array(
        [
            G * (t.spreader.position_m[2] - rest_m) + math.hypot(*t.velocity_mps) ** 2 / 2
            for t in trace
        ]
    )
    # Means over whole periods: within one, rope stretch and the half-step in speed show as ripple.
    period = round(pendulum_period_s(12, 5.8) / 0.02)
    assert joules_per_kg[-period:].mean() == pytest.approx(joules_per_kg[:period].mean(), rel=1e-3)
    swing_rad = math.atan(math.hypot(math.tan(math.radians(5)), math.tan(math.radians(3))))
    assert joules_per_kg == pytest.approx(G * 12 * (1 - math.cos(swing_rad)), rel=0.01)


@pytest.mark.parametrize(("from_deg", "axis", "area_m2"), [(270, 0, 8), (180, 1, 3)])
def test_steady_wind_holds_the_load_where_drag_balances_weight(from_deg, axis, area_m2):
    weather = {"wind_mps": 8, "wind_from_deg": from_deg, "turbulence": 0}
    crane = {"sway_damping_ratio": 0.3, "wind_centre_m": 0}

    def straight_down(pose):
        return Pose((0.0, 0.0, pose.position_m[2]))

    with plant_of(crane=crane, weather=weather, pose=straight_down) as plant:
        trace = run(plant, 40)
    force_n = 0.5 * 1.225 * 1.2 * area_m2 * 8**2
    expected_m = 12 * math.sin(math.atan(force_n / (MASS_KG * G)))
    # The wind pushes below the sheaves, so the feet tilt out by a further 0.1 mm at most.
    assert sway_m(trace, axis)[-1] == pytest.approx(expected_m, rel=0.005)


def test_a_mean_wind_damps_the_swing_along_itself():
    weather = {"wind_mps": 8, "wind_from_deg": 270, "turbulence": 0}
    crane = {"sway_damping_ratio": 0, "wind_centre_m": 0}
    with plant_of(crane=crane, weather=weather, start={"sway_deg": (2, 0)}) as plant:
        x_m = sway_m(run(plant, 40)) - 0.0384
    peaks_m = x_m[find_peaks(x_m)[0]]
    zeta = math.log(peaks_m[0] / peaks_m[-1]) / (len(peaks_m) - 1) / (2 * math.pi)
    assert zeta == pytest.approx(1.225 * 1.2 * 8 * 8 / (2 * MASS_KG * math.sqrt(G / 12)), rel=0.01)


@pytest.mark.parametrize(("accel_mps2", "ramp_s", "coast_s"), [(0.3, 3, 2), (0.1, 2, 4.96)])
def test_a_trapezoidal_move_leaves_the_sway_of_the_closed_form(accel_mps2, ramp_s, coast_s):
    # The second move lasts a period and so cancels its own sway.
    trolley = {"lag_ms": 0, "jerk_mps3": 100, "accel_mps2": accel_mps2}
    with plant_of(crane={"trolley": trolley, **FRICTIONLESS}) as plant:
        run(plant, ramp_s + coast_s, x_mps=accel_mps2 * ramp_s)
        run(plant, ramp_s)
        left_m = np.abs(sway_m(run(plant, 8))).max()
    # What is left then hangs on 3 ms of period: the spreader rolls on its ropes' stretch, and
    # with the centre of mass h below the sheaves that adds m g h² / (k Σx²) to the pendulum.
    omega = math.sqrt(G / (12 + MASS_KG * G * 0.7**2 / (60e6 / 12 * 4 * 0.5**2)))
    shape = math.sin(omega * ramp_s / 2) * math.sin(omega * (ramp_s + coast_s) / 2)
    assert left_m == pytest.approx(4 * accel_mps2 * 12 / G * abs(shape), rel=1e-3, abs=2e-4)


def test_ropes_stretch_and_bounce_as_springs():
    stretch_m = MASS_KG * G * 12 / (4 * 60e6)

    def raised(pose):
        return Pose((0.0, 0.0, pose.position_m[2] + 0.002))

    with plant_of(crane={"rope_damping_ms": 0}, pose=raised) as plant:
        unstretched_m = plant.spec.trolley_height_m - plant.hoist.position - 1.3
        trace = run(plant, 3, every_s=0)
    sag_m = unstretched_m - np.array([truth.spreader.position_m[2] for truth in trace])
    assert (sag_m.max() + sag_m.min()) / 2 == pytest.approx(stretch_m, rel=1e-3)
    # The step shortens so fast a period by (ω dt)² / 24, which is 0.11%.
    expected_s = 2 * math.pi * math.sqrt(stretch_m / G)
    assert period_s(trace, sag_m - stretch_m) == pytest.approx(expected_s, rel=2e-3)


def test_slow_hoisting_grows_the_swing_angle_as_length_to_the_minus_three_quarters():
    with plant_of(crane=FRICTIONLESS, start={"sway_deg": (2, 0)}) as plant:
        run(plant, 60, payout_mps=-0.1)
        run(plant, 2)
        amplitude_m, rope_m = np.abs(sway_m(run(plant, 5))).max(), plant.hoist.position
    assert rope_m == pytest.approx(6, abs=0.01)
    assert math.degrees(math.asin(amplitude_m / 6)) == pytest.approx(2 * 2**0.75, rel=0.01)


def turn_skew(plant, angle_rad):
    plant.skew.position = plant.skew._motor = angle_rad  # past its travel, so it cannot be driven


def test_wind_on_a_spreader_turned_by_a_right_angle():
    # Its own +x side faces world +y, and its own +y end, where the wind pushes, is at world -x.
    weather = {"wind_mps": 10, "wind_from_deg": 180, "turbulence": 0}

    def pose(start):
        return Pose.level((0.0, 0.0, start.position_m[2]), math.pi / 2)

    with plant_of(crane={"sway_damping_ratio": 0}, weather=weather, pose=pose) as plant:
        turn_skew(plant, math.pi / 2)
        after = run(plant, 0.02)[-1]
    force_n = 0.5 * 1.225 * 1.2 * 8 * 10**2
    expected_mps = (0, force_n / MASS_KG * 0.02)
    assert after.velocity_mps[:2] == pytest.approx(expected_mps, rel=2e-3, abs=1e-7)
    expected_radps = (0, 0, -0.4 * force_n / (MASS_KG * GYRATION_M**2) * 0.02)
    assert after.spin_radps == pytest.approx(expected_radps, rel=2e-3, abs=2e-7)


def test_skew_torque_on_a_spreader_turned_by_a_right_angle():
    with plant_of(crane=FRICTIONLESS, pose=turned(math.pi / 2)) as plant:
        turn_skew(plant, math.pi / 2 + 0.001)
        after = run(plant, 0.02)[-1]
    torque_nm = MASS_KG * G * (0.5**2 + 2.5**2) / 12 * 0.001
    expected_radps = (0, 0, torque_nm / (MASS_KG * GYRATION_M**2) * 0.02)
    assert after.spin_radps == pytest.approx(expected_radps, rel=2e-3, abs=1e-9)


@pytest.mark.parametrize("about", [0, 1])
def test_ropes_right_a_turned_spreader_about_the_axis_of_its_tilt(about):
    # Yaw alone cannot tell the world's frame from the body's, since both share z.
    def pose(start):
        half, root = 1e-4, math.sqrt(0.5)  # a small tilt about world y or x, after a quarter turn
        tilt = (half * root, half * root) if about else (half * root, -half * root)
        return Pose((0.0, 0.0, start.position_m[2]), (*tilt, root, root))

    with plant_of(crane=FRICTIONLESS, pose=pose) as plant:
        turn_skew(plant, math.pi / 2)
        spin_radps = run(plant, 0.004, every_s=0)[-1].spin_radps
    assert spin_radps[about] < 0
    assert abs(spin_radps[1 - about]) < 0.01 * abs(spin_radps[about])


@pytest.mark.parametrize("until_s", [2.0, math.nan])
def test_an_expired_command_brakes_every_axis(until_s):
    moving = {"x_mps": 0.3, "y_mps": -0.2, "skew_radps": 0.01, "payout_mps": -0.3}
    with plant_of() as plant:
        drives = (plant.trolley, plant.gantry, plant.skew, plant.hoist)
        run(plant, 2, **moving)
        assert [drive.speed for drive in drives] == pytest.approx(list(moving.values()), rel=0.01)
        trace = [plant.advance(Command(until_s=until_s, **moving), 5) for _ in range(150)]
        assert [drive.speed for drive in drives] == pytest.approx([0] * 4, abs=1e-5)
    assert times_s(trace)[-1] == pytest.approx(5)
