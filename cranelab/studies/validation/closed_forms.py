"""The plant against textbook results. Each tolerance is what the textbook leaves out."""

import math

import numpy as np
from scipy.signal import find_peaks
from scipy.special import ellipk

from cranelab.core.containers import SIZES
from cranelab.core.crane import SHEAVE_HEIGHT_M
from cranelab.core.units import GRAVITY_MPS2 as G
from cranelab.sim.spreader import CENTRE_OF_MASS_HEIGHT_M
from cranelab.studies.validation.rows import Group, Row, compared
from cranelab.studies.validation.trials import FRICTIONLESS, Leg, nominal, period_s, trial

_ROPE_M, _MASS_KG, _STIFFNESS_N = 12.0, 12_000.0, 60e6
_OMEGA_RADPS = math.sqrt(G / _ROPE_M)
_CRANE = FRICTIONLESS | {
    "rope_length_m": _ROPE_M,
    "spreader_mass_kg": _MASS_KG,
    "rope_stiffness_mn": _STIFFNESS_N / 1e6,
}
_GYRATION_M = math.hypot(*SIZES["40ft"].half_extent_m) / math.sqrt(3)  # of a uniform slab
_TWIST = (Leg(1, skew_radps=0.01), Leg(33))
_BELOW_M, _ABOVE_M = (0.4, 2.7), (0.65, 2.8)  # half the sheaves' spacings


def closed_forms() -> list[Group]:
    swings = ((5, 2, 0), (12, 2, 0), (12, 2, 1), (12, 10, 0), (35, 2, 0), (35, 10, 1))
    return [
        Group("Swing period", "4√(L/g)·K(sin(θ/2))", [swing_period(*one) for one in swings]),
        Group("Decay", "The amplitude falls by exp(−2πζ) a swing", [decay(0.005), decay(0.02)]),
        Group(
            "Sway left by a trapezoidal move",
            "4(aL/g)·|sin(ωt₁/2)·sin(ω(t₁ + t₂)/2)|, for ramps of t₁ and a coast of t₂",
            [sway_left(0.3, 3, 2), sway_left(0.2, 2, 7)],
        ),
        Group("Steady wind", "L sin θ, with tan θ = F/(mg)", [steady_wind(8), steady_wind(20)]),
        Group("Slow hoisting", "The angle grows as L^(−3/4)", [slow_hoisting()]),
        Group(
            "Skew period, parallel ropes",
            "2π√(L/g) × radius of gyration / radius of the ropes",
            [skew_period((0.8, 5.4)), skew_period((2.0, 3.0))],
        ),
        Group("Rope stretch", "δ = mgL/(4EA), and a bounce of 2π√(δ/g)", stretch()),
        Group(
            "Splayed ropes",
            "Half-spacings b below and t above. Skew: 2π√(I/κ), κ = mg(b·t)/h + 4(k − P/l)(t×b/l)²."
            " Tilt: θ[(t − b)/b − (t/b)·mgd/(4kb²)], with the centre of mass d below the sheaves",
            [splayed_skew_period(), splayed_tilt()],
        ),
    ]


def swing_period(rope_m: float, sway_deg: float, axis: int) -> Row:
    expected_s = 4 * math.sqrt(rope_m / G) * ellipk(math.sin(math.radians(sway_deg) / 2) ** 2)
    start = {"sway_deg": (0, sway_deg) if axis else (sway_deg, 0)}
    scenario = nominal(crane=_CRANE | {"rope_length_m": rope_m}, start=start)
    trace = trial(scenario, [Leg(3 * expected_s)])
    simulated_s = period_s(trace.time_s, trace.sway_m[:, axis])
    # The spreader rolls on its ropes' stretch. A small swing's period would be 0.19% off at 10°.
    case = f"{sway_deg}° along {'xy'[axis]}, on {rope_m} m"
    return compared(case, "s", expected_s, simulated_s, 0.1)


def decay(damping_ratio: float) -> Row:
    crane = _CRANE | {"sway_damping_ratio": damping_ratio}
    sway_m = trial(nominal(crane=crane, start={"sway_deg": (2, 0)}), [Leg(60)]).sway_m[:, 0]
    peaks_m = sway_m[find_peaks(sway_m)[0]]
    simulated = math.nan
    if len(peaks_m) > 1:
        simulated = np.log(peaks_m[0] / peaks_m[-1]) / (len(peaks_m) - 1) / (2 * math.pi)
    return compared("ζ, from the peaks of 60 s", "", damping_ratio, simulated, 0.5)


def sway_left(accel_mps2: float, ramp_s: float, coast_s: float) -> Row:
    trolley = {"lag_ms": 0, "jerk_mps3": 100, "accel_mps2": accel_mps2}
    legs = [Leg(ramp_s + coast_s, x_mps=accel_mps2 * ramp_s), Leg(ramp_s + 8)]
    trace = trial(nominal(crane=_CRANE | {"trolley": trolley}), legs)
    left_m = np.abs(trace.sway_m[trace.time_s > 2 * ramp_s + coast_s, 0]).max()
    shape = math.sin(_OMEGA_RADPS * ramp_s / 2) * math.sin(_OMEGA_RADPS * (ramp_s + coast_s) / 2)
    expected_m = 4 * accel_mps2 * _ROPE_M / G * abs(shape)
    # The formula is linear, and near its zeros it magnifies any error in the period.
    case = f"{accel_mps2} m/s² for {ramp_s} s, coasting {coast_s} s"
    return compared(case, "mm", 1000 * expected_m, 1000 * left_m, 0.5)


def steady_wind(wind_mps: float) -> Row:
    scenario = nominal(
        crane=_CRANE | {"sway_damping_ratio": 0.3, "wind_area_m2": (8, 3), "wind_centre_m": 0},
        weather={"wind_mps": wind_mps, "wind_from_deg": 270, "turbulence": 0},
        start={"sway_deg": (-1, 0)},  # away from the answer, so that it has to find it
    )
    force_n = 0.5 * 1.225 * 1.2 * 8 * wind_mps**2
    expected_m = _ROPE_M * math.sin(math.atan(force_n / (_MASS_KG * G)))
    simulated_m = trial(scenario, [Leg(45)]).sway_m[-1, 0]
    return compared(f"{wind_mps} m/s on 8 m²", "mm", 1000 * expected_m, 1000 * simulated_m, 0.5)


def slow_hoisting() -> Row:
    scenario = nominal(crane=_CRANE, start={"sway_deg": (2, 0)})
    trace = trial(scenario, [Leg(60, payout_mps=-0.1), Leg(7)])
    simulated_deg = math.degrees(np.abs(trace.angle_rad[trace.time_s > 62]).max())
    # The formula is for an endlessly slow hoist.
    return compared("2° at 12 m, up to 6 m at 0.1 m/s", "°", 2 * 2**0.75, simulated_deg, 1.0)


def skew_period(spacing_m: tuple[float, float]) -> Row:
    trace = trial(nominal(crane=_CRANE | {"sheave_spacing_m": spacing_m}), [*_TWIST, Leg(12)])
    expected_s = 2 * math.pi / _OMEGA_RADPS * _GYRATION_M / (math.hypot(*spacing_m) / 2)
    case = f"Sheaves {spacing_m[0]} × {spacing_m[1]} m apart"
    return compared(case, "s", expected_s, period_s(trace.time_s, trace.skew_rad, 3), 0.1)


def stretch() -> list[Row]:
    # Paid out first, since the plant starts with the stretch that this formula gives.
    trace = trial(nominal(crane=_CRANE), [Leg(10, payout_mps=0.6), Leg(10)])
    expected_m = _MASS_KG * G * trace.paid_out_m[-1] / (4 * _STIFFNESS_N)
    simulated_m = trace.drop_m[-1] - trace.paid_out_m[-1]
    crane = _CRANE | {"rope_damping_ms": 0, "hoist": {"lag_ms": 0, "jerk_mps3": 100}}
    jolted = trial(nominal(crane=crane), [Leg(0.08, payout_mps=0.02), Leg(4)], every_s=0.004)
    sag_m = jolted.drop_m - jolted.paid_out_m
    bounce_s = period_s(jolted.time_s, sag_m - sag_m[len(sag_m) // 2 :].mean(), 0.5)
    expected_s = 2 * math.pi * math.sqrt(_MASS_KG * _ROPE_M / (4 * _STIFFNESS_N))
    return [
        compared("12 t, paid out to 18 m", "mm", 1000 * expected_m, 1000 * simulated_m, 0.1),
        # The step shortens so fast a period by (ω dt)² / 24, which is 0.11%.
        compared("Bounce on 12 m", "ms", 1000 * expected_s, 1000 * bounce_s, 0.2),
    ]


def _splayed() -> dict[str, object]:
    return _CRANE | {
        "sheave_spacing_m": [2 * half_m for half_m in _BELOW_M],
        "trolley_sheave_spacing_m": [2 * half_m for half_m in _ABOVE_M],
    }


def splayed_skew_period() -> Row:
    trace = trial(nominal(crane=_splayed()), _TWIST)
    (bx_m, by_m), (tx_m, ty_m), drop_m = _BELOW_M, _ABOVE_M, float(trace.drop_m[0])
    length_m = math.hypot(drop_m, tx_m - bx_m, ty_m - by_m)
    tension_n = _MASS_KG * G / 4 * length_m / drop_m
    lever_m = (tx_m * by_m - ty_m * bx_m) / length_m
    kappa_nm = _MASS_KG * G * (bx_m * tx_m + by_m * ty_m) / drop_m
    kappa_nm += 4 * (_STIFFNESS_N - tension_n) / length_m * lever_m**2
    expected_s = 2 * math.pi * math.sqrt(_MASS_KG * _GYRATION_M**2 / kappa_nm)
    simulated_s = period_s(trace.time_s, trace.skew_rad, 3)
    return compared("Skew period, 0.8 × 5.4 m under 1.3 × 5.6 m", "s", expected_s, simulated_s, 0.2)


def splayed_tilt() -> Row:
    trace = trial(nominal(crane=_splayed()), [Leg(2, x_mps=0.1), Leg(20)])
    angle_rad = trace.angle_rad
    simulated = abs(float(angle_rad @ trace.tilt_rad / (angle_rad @ angle_rad)))
    rigid = (_ABOVE_M[0] - _BELOW_M[0]) / _BELOW_M[0]
    # The weight hangs below the sheaves, so it stretches the ropes unevenly and takes 7% back.
    roll_stiffness_nm = 4 * _STIFFNESS_N / _ROPE_M * _BELOW_M[0] ** 2
    give = _MASS_KG * G * (SHEAVE_HEIGHT_M - CENTRE_OF_MASS_HEIGHT_M) / roll_stiffness_nm
    expected = rigid - (1 + rigid) * give  # to first order in `give`
    return compared("Tilt over sway, the same sheaves", "", expected, simulated, 1.0)
