"""Design an LQR on the linearised crane, and land with it. Needs the `bench` extra."""

import control
import numpy as np

from cranelab.runtime import Simulation
from cranelab.scenarios import load_scenario
from cranelab.studies.linear import state_space

scenario = load_scenario("pick", ["perception.holes=ideal", "weather.wind_mps=4"])
plant = state_space(scenario, delay=False)  # error, rate, sway and speed, of x, y and skew
# The drives' acceleration is what is scarce, so it is the input, and the commands are states.
a = np.block([[plant.A, plant.B], [np.zeros((3, 15))]])
weights = np.diag([1.0, 1.0, 0.0, 0.0] * 3 + [0.0] * 3)
gains, _, _ = control.lqr(a, np.eye(15, 3, -12), weights, np.diag([0.5, 1.0, 0.5]))


class Lqr:
    def reset(self, spec) -> None:  # noqa: ANN001
        self.axes, self.speed = spec.axes.horizontal, np.zeros(3)

    def step(self, estimate, goal, applied, dt_s) -> np.ndarray:  # noqa: ANN001
        self.speed += (applied - self.speed) * [dt_s / (axis.lag_s + dt_s) for axis in self.axes]
        error = np.subtract(estimate.error, goal)
        state = np.column_stack((error, estimate.error_rate, estimate.sway, self.speed))
        most = np.array([axis.max_accel for axis in self.axes])
        return applied + dt_s * np.clip(-gains @ np.append(state, applied), -most, most)


with Simulation(scenario, controller=Lqr()) as simulation:
    while not simulation.finished:
        simulation.step()
    result = simulation.result()
print(f"{result.outcome}: {result.reason}, after {result.metrics['time_s']} s")
