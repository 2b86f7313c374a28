"""The plant alone, with no autopilot, driven through a list of commands."""

import json
import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cranelab.core.crane import SHEAVE_HEIGHT_M
from cranelab.core.signals import Command
from cranelab.core.units import TICK_S, Floats
from cranelab.scenarios import Scenario, load_scenario
from cranelab.sim.realise.crane import new_plant

FRICTIONLESS: dict[str, Any] = {"sway_damping_ratio": 0, "wind_area_m2": (0, 0)}


class Leg(NamedTuple):
    for_s: float
    x_mps: float = 0.0
    payout_mps: float = 0.0
    skew_radps: float = 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Trace:
    """At the start, and after every tick."""

    time_s: Floats
    sway_m: Floats  # n × 2: the middle of the lower sheaves, from that of the upper ones
    drop_m: Floats  # the same, downward
    skew_rad: Floats  # of the spreader, from the skew drive
    tilt_rad: Floats  # its +x side up
    trolley_mps: Floats
    payout_mps: Floats
    paid_out_m: Floats  # unstretched

    @property
    def angle_rad(self) -> Floats:
        return np.arctan2(self.sway_m[:, 0], self.drop_m)


def nominal(**sections: dict[str, Any]) -> Scenario:
    """The built-in pick's crane with no random errors, hanging still and high above the yard."""
    sections["start"] = {"sway_deg": (0, 0), "height_m": 12} | sections.get("start", {})
    overrides = [
        f"{section}.{key}={json.dumps(value)}"
        for section, keys in sections.items()
        for key, value in keys.items()
    ]
    return load_scenario("pick", ["errors=none", *overrides])


def trial(scenario: Scenario, legs: Sequence[Leg], every_s: float = TICK_S) -> Trace:
    with closing(new_plant(scenario)) as plant:

        def sample() -> tuple[float, ...]:
            spreader, trolley = plant.truth.spreader, plant.truth.trolley
            x_m, y_m, z_m = spreader.point_m(0.0, 0.0, SHEAVE_HEIGHT_M)
            return (
                plant.time_s,
                x_m - trolley.position_m[0],
                y_m - trolley.position_m[1],
                trolley.position_m[2] - z_m,
                spreader.heading_rad - trolley.heading_rad,
                spreader.point_m(1.0, 0.0, 0.0)[2] - spreader.position_m[2],
                plant.trolley.speed,
                plant.hoist.speed,
                plant.hoist.position,
            )

        samples, steps = [sample()], round(every_s * scenario.crane.physics_hz)
        for for_s, x_mps, payout_mps, skew_radps in legs:
            command = Command(
                until_s=math.inf, x_mps=x_mps, payout_mps=payout_mps, skew_radps=skew_radps
            )
            for _ in range(round(for_s / every_s)):
                plant.advance(command, steps)
                samples.append(sample())
    table = np.array(samples)
    return Trace(
        time_s=table[:, 0],
        sway_m=table[:, 1:3],
        drop_m=table[:, 3],
        skew_rad=table[:, 4],
        tilt_rad=np.arcsin(table[:, 5]),
        trolley_mps=table[:, 6],
        payout_mps=table[:, 7],
        paid_out_m=table[:, 8],
    )


def period_s(time_s: Floats, signal: Floats, after_s: float = 0.0) -> float:
    """The mean time between upward zero crossings; NaN without two of them."""
    i = np.flatnonzero((signal[:-1] < 0) & (signal[1:] >= 0) & (time_s[:-1] >= after_s))
    crossings_s = time_s[i] + np.diff(time_s)[i] * signal[i] / (signal[i] - signal[i + 1])
    return float(np.diff(crossings_s).mean()) if len(i) > 1 else math.nan
