"""A scenario's crane model as one linear system, for python-control and MATLAB."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.io import savemat
from scipy.linalg import block_diag

from cranelab.core.crane_model import HORIZONTAL_AXES, AxisModel, axis_models
from cranelab.core.errors import InputError
from cranelab.core.plugins import extra
from cranelab.core.units import TICK_S, Floats
from cranelab.results import folder as folders
from cranelab.scenarios import Scenario
from cranelab.scenarios.nominal_crane import crane_spec


class Model(NamedTuple):
    """The matrices of x, y and, given its drive, skew, and the names of their signals."""

    a: Floats
    b: Floats
    c: Floats
    d: Floats
    states: list[str]
    inputs: list[str]
    outputs: list[str]


def landing_rope_m(scenario: Scenario) -> float:
    return scenario.crane.rope_length_m + scenario.start.height_m


def axes(scenario: Scenario, rope_m: float | None = None) -> list[AxisModel]:
    """The nominal crane's x, y and skew. By default the rope is as long as at touchdown."""
    rope_m = landing_rope_m(scenario) if rope_m is None else rope_m
    if not 1 <= rope_m <= 100:
        raise InputError(f"the rope should be from 1 to 100 m long, not {rope_m:g}")
    return axis_models(crane_spec(scenario), rope_m, scenario.crane.sway_damping_ratio)


def driven(scenario: Scenario, models: list[AxisModel]) -> dict[str, AxisModel]:
    """Those of the three `models` for which the crane has a drive, by name."""
    drives = crane_spec(scenario).axes.horizontal
    named = zip(HORIZONTAL_AXES, models, drives, strict=True)
    return {name: model for name, model, drive in named if drive.max_speed}


def matrices(scenario: Scenario, rope_m: float | None = None, *, delay: bool = True) -> Model:
    """The block-diagonal system. With `delay`, each delayed drive has two Padé states."""
    blocks, states, inputs, outputs = [], [], [], []
    for name, axis in driven(scenario, axes(scenario, rope_m)).items():
        unit = "rad" if name == "skew" else "m"
        swing = [f"error_{name}_{unit}", f"rate_{name}_{unit}ps", f"sway_{name}_{unit}"]
        speed = f"speed_{name}_{unit}ps"
        blocks.append(axis.continuous(pade=delay)[:4])
        inputs.append(f"command_{name}_{unit}ps")
        outputs += [*swing, speed]
        states += [*swing, speed] if axis.lag_s > 0 else swing
        if delay and axis.delay_s > 0:
            states += [f"delay_{name}_1", f"delay_{name}_2"]
    a, b, c, d = (block_diag(*parts) for parts in zip(*blocks, strict=True))
    return Model(a, b, c, d, states, inputs, outputs)


def state_space(scenario: Scenario, rope_m: float | None = None, *, delay: bool = True) -> Any:
    """A `control.StateSpace` in continuous time, with named signals."""
    with extra("bench", "a StateSpace"):
        import control
    model = matrices(scenario, rope_m, delay=delay)
    return control.ss(*model[:4], states=model.states, inputs=model.inputs, outputs=model.outputs)


def save_mat(scenario: Scenario, path: str | Path, rope_m: float | None = None) -> Model:
    """Write the system for MATLAB, with the delays in `InputDelay` and not in the matrices."""
    path, model = Path(path), matrices(scenario, rope_m, delay=False)
    if path.suffix.lower() != ".mat":
        raise InputError(f"{path}: the name should end in .mat")
    names = {"StateName": model.states, "InputName": model.inputs, "OutputName": model.outputs}
    variables = {
        **dict(zip("ABCD", model[:4], strict=True)),
        **{key: np.array(value, dtype=object) for key, value in names.items()},
        "InputDelay": [axis.delay_s for axis in driven(scenario, axes(scenario, rope_m)).values()],
        "rope_length_m": float(rope_m or landing_rope_m(scenario)),
        "controller_period_s": TICK_S,
        "cranelab_format": 1,
    }
    with folders.writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with folders.new_binary_file(path) as file:
            savemat(file, variables, oned_as="column")
    return model
