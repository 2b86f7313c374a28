"""Logs of a known crane, integrated by SciPy from the textbook's equation for the angle."""

import functools
import math

import numpy as np
from scipy.integrate import solve_ivp

from cranelab.scenarios.crane import Crane
from cranelab.studies.fit.fitting import fit_log
from cranelab.studies.fit.from_csv import read_csv

G = 9.80665
OFFSET_M, DAMPING, LAG_S, DELAY_S = 0.9, 0.012, 0.25, 0.12
NO_JERK_LIMIT = Crane.model_validate({name: {"jerk_mps3": 100} for name in ("trolley", "gantry")})


@functools.cache
def _motion(speed_mps, accel_mps2, hoist_mps, gusts, sway_rad):
    time_s = np.arange(3000) / 50
    command_mps = speed_mps * np.select([time_s < t for t in (2, 8, 20, 25)], [0, 1, 0, -1], 0)
    ramp_mps = np.zeros(len(time_s))
    for i in range(1, len(time_s)):
        gap_mps = command_mps[i - 1] - ramp_mps[i - 1]
        ramp_mps[i] = ramp_mps[i - 1] + np.clip(gap_mps, -accel_mps2 / 50, accel_mps2 / 50)
    push = gusts * np.cumsum(np.random.default_rng(3).normal(0, 50**-0.5, len(time_s)))

    def rates(now_s, state):
        _, speed, angle, rate = state
        accel = (np.interp(now_s - DELAY_S, time_s, ramp_mps) - speed) / LAG_S
        length_m = 10 + OFFSET_M + hoist_mps * now_s
        pull = G * (np.interp(now_s, time_s, push) - math.sin(angle)) - accel * math.cos(angle)
        drag = 2 * DAMPING * math.sqrt(G / length_m) + 2 * hoist_mps / length_m
        return speed, accel, rate, pull / length_m - drag * rate

    start = (0, 0, sway_rad, 0)
    states = solve_ivp(rates, (0, 60), start, t_eval=time_s, max_step=0.05, rtol=1e-4).y
    return time_s, command_mps, states[0], states[2]


def columns(speed_mps=0.9, accel_mps2=0.3, hoist_mps=0.0, gusts=0.0, sway_rad=0.01):
    time_s, command_mps, position_m, angle_rad = _motion(
        speed_mps, accel_mps2, hoist_mps, gusts, sway_rad
    )
    noise = np.random.default_rng(1).standard_normal((2, len(time_s)))
    return {
        "time_s": time_s,
        "rope_length_m": 10 + hoist_mps * time_s,
        "trolley_command_mps": command_mps,
        "trolley_position_m": position_m + 0.0005 * noise[0],
        "trolley_sway_deg": np.degrees(angle_rad) + 0.2 + 0.05 * noise[1],
    }


def write(folder, table, rows=slice(None), name="log.csv"):
    values = np.column_stack(list(table.values()))[rows]
    np.savetxt(folder / name, values, "%.5f", ",", header=",".join(table), comments="")
    return folder / name


def fitted(folder, table, rows=slice(None)):
    return fit_log(read_csv(write(folder, table, rows)), NO_JERK_LIMIT)


def reasons(fit):
    return " | ".join(one.why for one in fit.omissions)
