"""The crane, linearised about hanging still. For each of x, y and skew:

    speed'  = (command(t − delay) − speed) / lag
    error'  = rate
    rate'   = −ω² sway − 2 ζ ω (rate − speed)
    sway'   = rate − speed

`error`, `rate` and `sway` are those of the `Estimate` that a controller is given.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.io import savemat
from scipy.linalg import block_diag

from cranelab.control.pendulum import frequencies_radps
from cranelab.core.errors import InputError
from cranelab.core.plugins import extra
from cranelab.core.units import TICK_S, Floats
from cranelab.results import folder as folders
from cranelab.scenarios import Scenario, build

AXES = ("x", "y", "skew")


class Model(NamedTuple):
    a: Floats
    b: Floats
    c: Floats
    d: Floats
    states: list[str]
    inputs: list[str]
    outputs: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Axis:
    name: str
    omega_radps: float
    damping_ratio: float
    lag_s: float
    delay_s: float

    def response(self, s: Any) -> Any:
        """Of error, rate and sway to the command, with the delay exact."""
        omega, friction = self.omega_radps, 2 * self.damping_ratio * self.omega_radps * s
        drive = np.exp(-s * self.delay_s) / (s * (self.lag_s * s + 1))
        error = drive * (friction + omega**2) / (s**2 + friction + omega**2)
        return np.array([error, s * error, error - drive])

    def model(self, *, delay: bool = True) -> Model:
        """Without a lag there is no speed state. A delay adds two, as a second-order Padé."""
        unit, name = "rad" if self.name == "skew" else "m", self.name
        outputs = [f"error_{name}_{unit}", f"rate_{name}_{unit}ps", f"sway_{name}_{unit}"]
        outputs.append(f"speed_{name}_{unit}ps")
        states, kept = [*outputs, f"delay_{name}_1", f"delay_{name}_2"], [0, 1, 2]
        # Each signal is a row of weights on the states and the command.
        error, rate, sway, speed, early, late, command = np.eye(7)
        slopes, reference = np.zeros((6, 7)), command
        if delay and self.delay_s > 0:
            slopes[4:] = np.array([late, 12 * (command - early) - 6 * late]) / self.delay_s
            reference, kept = command - late, [*kept, 4, 5]
        if self.lag_s > 0:
            slopes[3], kept = (reference - speed) / self.lag_s, sorted([*kept, 3])
        else:
            speed = reference
        friction = 2 * self.damping_ratio * self.omega_radps * (rate - speed)
        slopes[:3] = rate, -(self.omega_radps**2) * sway - friction, rate - speed
        seen = np.array([error, rate, sway, speed])
        return Model(
            a=slopes[np.ix_(kept, kept)],
            b=slopes[kept, 6:],
            c=seen[:, kept],
            d=seen[:, 6:],
            states=[states[index] for index in kept],
            inputs=[f"command_{name}_{unit}ps"],
            outputs=outputs,
        )


def landing_rope_m(scenario: Scenario) -> float:
    return scenario.crane.rope_length_m + scenario.start.height_m


def axes(scenario: Scenario, rope_m: float | None = None) -> list[Axis]:
    """From what the controller is told. By default the rope is as long as at touchdown."""
    rope_m = landing_rope_m(scenario) if rope_m is None else rope_m
    if not 1 <= rope_m <= 100:
        raise InputError(f"the rope should be from 1 to 100 m long, not {rope_m:g}")
    spec = build.crane_spec(scenario)
    return [
        Axis(
            name=name,
            omega_radps=omega_radps,
            damping_ratio=scenario.crane.sway_damping_ratio,
            lag_s=drive.lag_s,
            delay_s=drive.delay_s,
        )
        for name, omega_radps, drive in zip(
            AXES, frequencies_radps(spec, rope_m), spec.axes.horizontal, strict=True
        )
    ]


def matrices(scenario: Scenario, rope_m: float | None = None, *, delay: bool = True) -> Model:
    parts = zip(*(axis.model(delay=delay) for axis in axes(scenario, rope_m)), strict=True)
    a, b, c, d, *names = parts
    states, inputs, outputs = ([name for each in group for name in each] for group in names)
    a_, b_, c_, d_ = (block_diag(*blocks) for blocks in (a, b, c, d))
    return Model(a_, b_, c_, d_, states, inputs, outputs)


def state_space(scenario: Scenario, rope_m: float | None = None, *, delay: bool = True) -> Any:
    """A `control.StateSpace` in continuous time, with named signals."""
    with extra("bench", "a StateSpace"):
        import control
    model = matrices(scenario, rope_m, delay=delay)
    return control.ss(*model[:4], states=model.states, inputs=model.inputs, outputs=model.outputs)


def save_mat(scenario: Scenario, path: str | Path, rope_m: float | None = None) -> Model:
    """MATLAB holds delays exactly, so they are in `InputDelay` and not in the matrices."""
    path, model = Path(path), matrices(scenario, rope_m, delay=False)
    if path.suffix.lower() != ".mat":
        raise InputError(f"{path}: the name should end in .mat")
    names = {"StateName": model.states, "InputName": model.inputs, "OutputName": model.outputs}
    variables = {
        **dict(zip("ABCD", model[:4], strict=True)),
        **{key: np.array(value, dtype=object) for key, value in names.items()},
        "InputDelay": [axis.delay_s for axis in axes(scenario, rope_m)],
        "rope_length_m": float(rope_m or landing_rope_m(scenario)),
        "controller_period_s": TICK_S,
        "cranelab_format": 1,
    }
    with folders.writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with folders.new_binary_file(path) as file:
            savemat(file, variables, oned_as="column")
    return model
