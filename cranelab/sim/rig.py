"""The simulated crane behind the `Clock` and `Drives` seams."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cranelab.core.seeds import stream
from cranelab.core.signals import Command, Telemetry, summed
from cranelab.sim.plant import Plant
from cranelab.sim.truth import Air, Truth, between_ticks
from cranelab.sim.walks import Walk

INCLINOMETER_NOISE_RAD = math.radians(0.01)
LOAD_CELL_NOISE_N = 200.0
HISTORY_S = 7.5  # longer than any camera's latency


class SimRig:
    def __init__(self, plant: Plant, tick_s: float, seed: int, walks: Sequence[Walk] = ()) -> None:
        self._steps_per_tick = round(tick_s / plant.spec.step_s)
        if not math.isclose(self._steps_per_tick * plant.spec.step_s, tick_s):
            raise ValueError(f"a tick of {tick_s} s is not a whole number of physics steps")
        self._plant, self.walks = plant, list(walks)
        self.air: Air | None = None
        self._tick_s = tick_s
        self._noise = _normal_triples(stream(seed, "telemetry"))
        self._command = Command(until_s=0.0)
        self._history = deque(
            [self._with_surroundings(plant.truth)], maxlen=round(HISTORY_S / tick_s)
        )
        self._telemetry = self._measure()

    @property
    def now_s(self) -> float:
        return self._plant.time_s

    @property
    def truth(self) -> Truth:
        return self._history[-1]

    def advance(self) -> None:
        truth = self._plant.advance(self._command, self._steps_per_tick)
        self._history.append(self._with_surroundings(truth))
        self._telemetry = self._measure()

    def truth_at(self, time_s: float) -> Truth:
        """The recent past, between ticks: shutters do not wait for the loop."""
        return between_ticks(self._history, self._tick_s, time_s)

    def read(self) -> Telemetry:
        return self._telemetry

    def write(self, command: Command) -> None:
        self._command = command

    def close(self) -> None:
        self._plant.close()

    def _with_surroundings(self, truth: Truth) -> Truth:
        if not (self.walks or self.air):
            return truth
        blows = (walk.blow(truth) for walk in self.walks)
        return replace(
            truth,
            air=self.air,
            workers=tuple(walk.at(truth.time_s) for walk in self.walks),
            touches=(*truth.touches, *filter(None, blows)),
        )

    def _measure(self) -> Telemetry:
        plant = self._plant
        x, y, z, w = plant.truth.spreader.quaternion
        roll_noise, pitch_noise, load_noise = next(self._noise)
        roll_rad = math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
        pitch_rad = math.asin(2 * (w * y - z * x))
        lock = plant.twistlocks.state
        return Telemetry(
            measured_s=self.now_s,
            **summed([(name, it.encoder, it.speed) for name, it in plant.drives.items()]),
            rope_load_n=plant.ropes.load_n + LOAD_CELL_NOISE_N * load_noise,
            tilt_rad=(
                roll_rad + INCLINOMETER_NOISE_RAD * roll_noise,
                pitch_rad + INCLINOMETER_NOISE_RAD * pitch_noise,
            ),
            wind_mps=round(math.hypot(*plant.truth.wind_mps), 1),
            landed_pins=plant.twistlocks.pins,
            locks=(lock, lock, lock, lock),
        )


def _normal_triples(rng: np.random.Generator) -> Iterator[list[float]]:
    while True:  # drawn in blocks, since a call costs more than a number
        yield from rng.standard_normal((256, 3)).tolist()
