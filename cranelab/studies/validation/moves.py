"""The same trolley moves, through the independent model and through finer time steps."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cranelab.core.units import TICK_S, Floats
from cranelab.studies.charts import Line, Style
from cranelab.studies.validation import peer
from cranelab.studies.validation.rows import Group, Row, compared
from cranelab.studies.validation.trials import Leg, nominal, trial

PEER_WITHIN_PCT = 2.0
_NO_AIR = {"wind_area_m2": (0, 0)}  # the other model has no drag in still air
_RATES_HZ = (250, 500, 1000, 2000)
_STYLES: tuple[Style, ...] = ("measured", "model", "difference")


class Move(NamedTuple):
    name: str
    rope_m: float
    legs: Sequence[Leg]
    mass_kg: float = 12_000.0


MOVES = (
    Move("9 m at full speed, on 12 m", 12, (Leg(7.7, 1.17), Leg(32))),
    Move("There and back, on 5 m", 5, (Leg(4, 1.0), Leg(6, -1.0), Leg(30))),
    Move("7 m on 30 m, with 35 t", 30, (Leg(7, 1.0), Leg(43)), 35_000),
    Move("Hoisting from 18 to 8 m on the way", 18, (Leg(8, 1.0, -0.8), Leg(4.5, 0, -0.8), Leg(28))),
    Move("Pumped at resonance, on 12 m", 12, (*(Leg(3.48, 0.5), Leg(3.48, -0.5)) * 2, Leg(26))),
)


def against_peer(moves: Sequence[Move] = MOVES) -> Group:
    rows, charts = [], {}
    for move in moves:
        keys = {"rope_length_m": move.rope_m, "spreader_mass_kg": move.mass_kg}
        scenario = nominal(crane=_NO_AIR | keys)
        trace = trial(scenario, move.legs)
        *_, theirs_rad = peer.follow(
            trace.trolley_mps,
            trace.payout_mps,
            TICK_S,
            rope_m=move.rope_m,
            mass_kg=move.mass_kg,
            damping_ratio=scenario.crane.sway_damping_ratio,
        )
        ours_deg, theirs_deg = np.degrees(trace.angle_rad), np.degrees(theirs_rad)
        rows.append(_apart(move.name, theirs_deg, ours_deg, PEER_WITHIN_PCT))
        charts[move.name] = [
            Line("cranelab", trace.time_s, ours_deg, "measured"),
            Line("cranebench", trace.time_s, theirs_deg, "model"),
            Line("difference", trace.time_s, ours_deg - theirs_deg, "difference"),
        ]
    method = "Peak sway angles, and the rms difference over the whole move as a share of the peak"
    return Group(f"Against cranebench {peer.version()}", method, rows, charts)


def convergence(move: Move = MOVES[0]) -> Group:
    traces = [
        trial(nominal(crane={"rope_length_m": move.rope_m, "physics_hz": rate_hz}), move.legs)
        for rate_hz in _RATES_HZ
    ]
    angles_deg = [np.degrees(trace.angle_rad) for trace in traces]
    names = [f"{slow} against {fast} Hz" for slow, fast in pairwise(_RATES_HZ)]
    # A tenth of what the other model is allowed, and half as much for each halving.
    rows = [
        _apart(name, fine, coarse, PEER_WITHIN_PCT / 10 / 2**index)
        for index, (name, (coarse, fine)) in enumerate(
            zip(names, pairwise(angles_deg), strict=True)
        )
    ]
    rows += [
        compared(f"The difference shrinks, at {hz} Hz", "×", 2.0, a.error_pct / b.error_pct, 10)
        for hz, (a, b) in zip(_RATES_HZ[2:], pairwise(rows), strict=True)
    ]
    lines = [
        Line(name, traces[0].time_s, coarse - fine, style)
        for name, (coarse, fine), style in zip(names, pairwise(angles_deg), _STYLES, strict=True)
    ]
    method = f"{move.name}. The integrator is of first order, so each halving halves the difference"
    return Group("As the time step halves", method, rows, {"What each halving changes": lines})


def _apart(case: str, reference_deg: Floats, simulated_deg: Floats, within_pct: float) -> Row:
    peak_deg = float(np.abs(reference_deg).max())
    return Row(
        case=case,
        unit="°",
        expected=peak_deg,
        simulated=float(np.abs(simulated_deg).max()),
        error_pct=100 * float(np.sqrt(np.mean((simulated_deg - reference_deg) ** 2))) / peak_deg,
        tolerance_pct=within_pct,
    )
