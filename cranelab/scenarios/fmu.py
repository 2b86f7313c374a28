"""A co-simulation FMU (FMI 2 or 3) as a `Controller`. Making one runs its compiled code."""

import math
import operator
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import Any, NamedTuple

from cranelab.core.conversions import conversion_factor
from cranelab.core.crane import CraneSpec
from cranelab.core.errors import InputError
from cranelab.core.plugins import extra, hint
from cranelab.core.signals import Estimate, Speeds
from cranelab.core.text import listed
from cranelab.core.units import TICK_S, Vec3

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
_NO_UNIT = ("", "1", "-")
_POWERS = {"m": (1, 0), "mps": (1, -1), "rad": (0, 0), "radps": (0, -1)}  # of metres and seconds


class _Port(NamedTuple):
    variable: Any
    factor: float  # from the unit that the FMU states to the signal's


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


class FmuAdapter:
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
            kind = "co-simulation" if self._model.coSimulation else "model exchange or scheduling"
            found = f"it is of FMI {self._model.fmiVersion}, for {kind}"
            raise InputError(f"{file}: {found}; export it for co-simulation, as FMI 2 or 3")
        self._check_step()
        self._inputs, self._outputs = self._wired(signals)
        self._params = [self._parameter(name, value) for name, value in self._flat(params)]
        try:
            self._instantiate()
        except Exception as error:
            holds = f"it has {listed(fmpy.supported_platforms(file))}, and this is {fmpy.platform}"
            raise InputError(f"{file}: it could not be started ({holds}): {error}") from None

    def reset(self, spec: CraneSpec) -> None:
        if self._initialised:
            self._instantiate()

    def step(self, estimate: Estimate, goal: Vec3, applied: Speeds, dt_s: float) -> Speeds:
        values = inputs(estimate, goal, applied)
        try:
            if not self._initialised:
                self._initialise(values)
            self._feed(values)
            flags = self._fmu.doStep(self._time_s, dt_s)
            speeds = Speeds(*map(self._get, self._outputs))
        except Exception as error:
            raise RuntimeError(f"{self._file}, {self._time_s:.2f} s in: {error}") from None
        self._time_s += dt_s
        if flags and flags[1]:
            raise RuntimeError(f"{self._file} asked to end the simulation")
        return speeds

    def _instantiate(self) -> None:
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
        self._time_s, self._initialised = 0.0, False

    def _initialise(self, values: tuple[float, ...]) -> None:
        """At the first step, since a filter or an integrator takes its start from the inputs."""
        self._initialised = True
        self._fmu.enterInitializationMode()
        self._feed(values)
        self._fmu.exitInitializationMode()

    def _feed(self, values: tuple[float, ...]) -> None:
        for index, port in self._inputs:
            self._set(port.variable, [values[index] / port.factor])

    def _check_step(self) -> None:
        interface, experiment = self._model.coSimulation, self._model.defaultExperiment
        step_s = interface.fixedInternalStepSize
        if not step_s and experiment and not interface.canHandleVariableCommunicationStepSize:
            step_s = experiment.stepSize
        if step_s and not math.isclose(steps := TICK_S / float(step_s), round(steps), rel_tol=1e-6):
            cause = f"its fixed step of {1000 * float(step_s):g} ms does not divide the loop's"
            raise InputError(
                f"{self._file}: {cause} {1000 * TICK_S:g} ms; export it with one that does"
            )

    def _set(self, variable: Any, values: list[Any]) -> None:
        enumeration = "Integer" if self._model.fmiVersion.startswith("2") else "Int64"
        setter = getattr(self._fmu, "set" + variable.type.replace("Enumeration", enumeration))
        setter([variable.valueReference], values)

    def _get(self, port: _Port) -> float:
        getter = getattr(self._fmu, f"get{port.variable.type}")
        return port.factor * getter([port.variable.valueReference])[0]

    def _variables(self, causality: str) -> dict[str, Any]:
        return {one.name: one for one in self._model.modelVariables if one.causality == causality}

    def _wired(self, signals: Mapping[str, str]) -> tuple[list[tuple[int, _Port]], list[_Port]]:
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
        ports = {name: _Port(one, self._factor(one, name)) for name, one in found.items() if one}
        fed = [(index, ports[name]) for index, name in enumerate(INPUTS) if name in ports]
        if loose := sorted(self._variables("input").keys() - {one.variable.name for _, one in fed}):
            raise InputError(
                f"{self._file}: nothing feeds {', '.join(loose)}. In controller.signals,"
                f" give each to one of {', '.join(INPUTS)}"
            )
        return fed, [ports[name] for name in OUTPUTS]

    def _factor(self, variable: Any, signal: str) -> float:
        """By the FMU's own definition of the variable's unit, or else by the unit's name."""
        stated, wanted = _declared(variable, "unit") or "", signal.rpartition("_")[2]
        if stated.strip() in _NO_UNIT:
            return 1.0
        factor = conversion_factor(stated, wanted)
        for unit in self._model.unitDefinitions:
            if unit.name == stated and (base := unit.baseUnit):
                others = (base.kg, base.A, base.K, base.mol, base.cd, base.offset)
                if (base.m, base.s) == _POWERS[wanted] and not any(others):
                    factor = base.factor
        if not factor:
            cause = f"{variable.name} is in {stated[:40]}, which cannot be converted for {signal}"
            raise InputError(f"{self._file}: {cause}")
        return factor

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
        values = [part for _, part in elements]
        for side, is_beyond in (("min", operator.lt), ("max", operator.gt)):
            limit = _declared(variable, side)
            if limit is not None and any(is_beyond(part, float(limit)) for part in values):
                raise InputError(f"{place} is {value!r}, and the FMU states a {side} of {limit}")
        return variable, values


def _declared(variable: Any, attribute: str) -> Any:
    """The variable's own, or else that of its type."""
    own = getattr(variable, attribute)
    return getattr(variable.declaredType, attribute, None) if own is None else own


def _elements(value: Any, index: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Any]]:
    """Row by row, with indices from 1."""
    if isinstance(value, list):
        for number, part in enumerate(value, 1):
            yield from _elements(part, (*index, number))
    else:
        yield index, value
