"""A co-simulation FMU (FMI 2 or 3) as a `Controller`. Making one runs its compiled code."""

import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import Any

from cranelab.core.crane import CraneSpec
from cranelab.core.errors import InputError
from cranelab.core.plugins import extra, hint
from cranelab.core.signals import Estimate, Speeds
from cranelab.core.units import Vec3

INPUTS = (
    *("error_x_m", "error_y_m", "error_skew_rad"),
    *("rate_x_mps", "rate_y_mps", "rate_skew_radps"),
    *("sway_x_m", "sway_y_m", "sway_skew_rad"),
    *("applied_x_mps", "applied_y_mps", "applied_skew_radps"),
    *("frequency_x_radps", "frequency_y_radps", "frequency_skew_radps"),
    "rope_length_m",
)
OUTPUTS = ("speed_x_mps", "speed_y_mps", "speed_skew_radps")
_REALS = ("Real", "Float64", "Float32")


def inputs(estimate: Estimate, goal: Vec3, applied: Speeds) -> tuple[float, ...]:
    """In the order of `INPUTS`."""
    return (
        *(error - wanted for error, wanted in zip(estimate.error, goal, strict=True)),
        *estimate.error_rate,
        *estimate.sway,
        *applied,
        *estimate.frequency_radps,
        estimate.rope_length_m,
    )


class FmuLaw:
    def __init__(self, file: str, params: Mapping[str, Any], signals: Mapping[str, str]) -> None:
        """`signals` gives the FMU's name for any of ours. Raises `InputError`."""
        with extra("bench", "an FMU controller"):
            import fmpy
        if not Path(file).is_file():
            raise InputError(f"{file}: no such file")
        self._file, self._instance = file, ExitStack()
        resources = ExitStack()
        weakref.finalize(self, resources.close)
        self._folder = resources.enter_context(tempfile.TemporaryDirectory(prefix="cranelab-fmu-"))
        resources.callback(self._instance.close)
        try:
            self._model = fmpy.read_model_description(file, validate=False)
            fmpy.extract(file, self._folder)
        except Exception as error:
            raise InputError(f"{file}: not a readable FMU: {error}") from None
        if self._model.coSimulation is None or self._model.fmiVersion.startswith("1"):
            raise InputError(f"{file}: export it for co-simulation, as FMI 2 or 3")
        self._inputs, self._outputs = self._wired(signals)
        self._params = [self._parameter(name, value) for name, value in self._flat(params)]
        try:
            self._start()
        except Exception as error:
            raise InputError(f"{file}: it could not be started: {error}") from None

    def reset(self, spec: CraneSpec) -> None:
        if self._time_s > 0:
            self._start()

    def step(self, estimate: Estimate, goal: Vec3, applied: Speeds, dt_s: float) -> Speeds:
        values = inputs(estimate, goal, applied)
        try:
            for index, variable in self._inputs:
                self._set(variable, [values[index]])
            flags = self._fmu.doStep(self._time_s, dt_s)
            speeds = Speeds(*map(self._get, self._outputs))
        except Exception as error:
            raise RuntimeError(f"{self._file}, {self._time_s:.2f} s in: {error}") from None
        self._time_s += dt_s
        if flags and flags[1]:
            raise RuntimeError(f"{self._file} asked to end the simulation")
        return speeds

    def _start(self) -> None:
        """A new instance each time, since many exporters leave resetting unfinished."""
        from fmpy import instantiate_fmu

        self._instance.close()
        with chdir("."):  # FMPy leaves the working folder, and stays away if the library fails
            self._fmu = instantiate_fmu(self._folder, self._model, "CoSimulation")
        self._instance.callback(self._fmu.freeInstance)
        if self._model.fmiVersion.startswith("2"):
            self._fmu.setupExperiment(startTime=0.0)
        for variable, values in self._params:
            self._set(variable, values)
        self._fmu.enterInitializationMode()
        self._fmu.exitInitializationMode()
        self._time_s = 0.0

    def _set(self, variable: Any, values: list[Any]) -> None:
        enumeration = "Integer" if self._model.fmiVersion.startswith("2") else "Int64"
        setter = getattr(self._fmu, "set" + variable.type.replace("Enumeration", enumeration))
        setter([variable.valueReference], values)

    def _get(self, variable: Any) -> float:
        return getattr(self._fmu, f"get{variable.type}")([variable.valueReference])[0]

    def _variables(self, causality: str) -> dict[str, Any]:
        return {one.name: one for one in self._model.modelVariables if one.causality == causality}

    def _wired(self, signals: Mapping[str, str]) -> tuple[list[tuple[int, Any]], list[Any]]:
        """Each input with its place in `INPUTS`, and the three outputs."""
        found: dict[str, Any] = {}
        for side, ours in (("input", INPUTS), ("output", OUTPUTS)):
            theirs = self._variables(side)
            for signal in ours:
                variable = theirs.get(name := signals.get(signal, signal))
                if variable is None and (side == "output" or signal in signals):
                    cause = f"has no {side} '{name}'; {hint(name, theirs, f'its {side}s')}"
                    raise InputError(f"{self._file}: {cause}. Set controller.signals.{signal}")
                if variable is not None and (variable.type not in _REALS or variable.shape):
                    raise InputError(f"{self._file}: {name} should be one real number")
                found[signal] = variable
        fed = [(index, found[name]) for index, name in enumerate(INPUTS) if found[name]]
        if loose := sorted(self._variables("input").keys() - {one.name for _, one in fed}):
            raise InputError(
                f"{self._file}: nothing feeds {', '.join(loose)}. In controller.signals,"
                f" give each to one of {', '.join(INPUTS)}"
            )
        return fed, [found[name] for name in OUTPUTS]

    def _flat(self, params: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
        """FMI writes structures as `a.b`; and FMI 2, which has no arrays, writes `a[1,2]`."""
        for key, value in params.items():
            if isinstance(value, dict):
                yield from self._flat(value, f"{prefix}{key}.")
            elif isinstance(value, list) and self._model.fmiVersion.startswith("2"):
                for index, part in _elements(value):
                    yield f"{prefix}{key}[{','.join(map(str, index))}]", part
            else:
                yield prefix + key, value

    def _parameter(self, name: str, value: Any) -> tuple[Any, list[Any]]:
        theirs, place = self._variables("parameter"), f"{self._file}: controller.params.{name}"
        found = [one for one in theirs.values() if one.name.lower() == name.lower()]
        if not found:
            raise InputError(f"{place} is unknown; {hint(name, theirs, 'its parameters')}")
        if len(found) > 1:
            raise InputError(f"{place} could be {' or '.join(one.name for one in found)}")
        variable, elements = found[0], list(_elements(value))
        shape, kind = tuple(variable.shape or ()), variable.type
        kinds: tuple[type, ...] = {"Boolean": (bool,), "String": (str,)}.get(kind, (int,))
        kinds = (int, float) if kind in _REALS else kinds
        if not elements or elements[-1][0] != shape:
            raise InputError(f"{place} should be {'×'.join(map(str, shape)) or 'one'} of {kind}")
        if any(type(part) not in kinds for _, part in elements):
            raise InputError(f"{place} should be of the type {kind}, not {value!r}")
        return variable, [part for _, part in elements]


def _elements(value: Any, index: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Any]]:
    """Row by row, with indices from 1."""
    if isinstance(value, list):
        for number, part in enumerate(value, 1):
            yield from _elements(part, (*index, number))
    else:
        yield index, value
