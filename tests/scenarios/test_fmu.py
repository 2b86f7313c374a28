"""Real FMUs, compiled from controller.c."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from cranelab.core.errors import InputError, MachineError
from cranelab.core.signals import Estimate, Speeds
from cranelab.runtime import Simulation
from cranelab.scenarios import load_scenario
from cranelab.scenarios.controller import law
from cranelab.scenarios.fmu import INPUTS, OUTPUTS
from cranelab.scenarios.nominal_crane import crane_spec

fmpy = pytest.importorskip("fmpy", reason="needs the bench extra")
pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc compiles the FMU")

VARIABLES = [
    *((name, "input") for name in ("In1", *INPUTS[1:3], *INPUTS[6:9])),
    *((name, "output") for name in OUTPUTS),
    *((name, "parameter") for name in ("K[1]", "K[2]", "Test.failsAt", "keeps")),
]


def description(version):
    rows = []
    for reference, (name, causality) in enumerate(VARIABLES):
        keys = f'valueReference="{reference}" causality="{causality}"'
        keys += ' variability="fixed"' * (causality == "parameter")
        if version == 2:
            rows.append(f'<ScalarVariable name="{name}" {keys}><Real/></ScalarVariable>')
        elif name == "K[1]":
            rows.append(f'<Float64 name="K" {keys}><Dimension start="2"/></Float64>')
        elif name != "K[2]":
            rows.append(f'<Float64 name="{name}" {keys}/>')
    return (
        f'<fmiModelDescription fmiVersion="{version}.0" modelName="controller" guid="1"'
        f' instantiationToken="1"><CoSimulation modelIdentifier="controller"/><ModelVariables>'
        f"{''.join(rows)}</ModelVariables><ModelStructure/></fmiModelDescription>"
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("fmus"), Path(__file__).with_name("controller.c")
    headers = "".join(path.read_text() for path in Path(fmpy.__file__).parent.glob("*/fmi[23]*.h"))
    rest = set(re.findall(r"#define (fmi[23]\w+)\s+fmi[23]FullName", headers))
    rest -= set(re.findall(r"fmi[23]\w+", source.read_text()))
    (folder / "rest.c").write_text("".join(f"int {name}(void) {{ return 0; }}\n" for name in rest))
    compiling = ["gcc", "-shared", "-fPIC", "-o", "controller.so", source, "rest.c"]
    subprocess.run(compiling, cwd=folder, check=True)
    for version, platform in ((2, fmpy.platform), (3, fmpy.platform_tuple)):
        with zipfile.ZipFile(folder / f"controller{version}.fmu", "w") as fmu:
            fmu.writestr("modelDescription.xml", description(version))
            fmu.write(folder / "controller.so", f"binaries/{platform}/controller.so")
    with zipfile.ZipFile(folder / "foreign.fmu", "w") as fmu:
        fmu.writestr("modelDescription.xml", description(2))
    return folder


def scenario(folder, *overrides, version=2):
    keys = f"kind: FMU, file: {folder}/controller{version}.fmu, params: {{K: [0.25, 0.8]}}"
    controller = f"controller={{{keys}, signals: {{error_x_m: In1}}}}"
    overrides = [one.replace("FOLDER", str(folder)) for one in overrides]
    return load_scenario("pick", ["perception.holes=ideal", controller, *overrides])


def estimate_of(error_x_m):
    return Estimate(
        error=(error_x_m, 2, 3),
        error_rate=(9, 9, 9),
        sway=(10, 20, 30),
        frequency_radps=(1, 1, 1),
        rope_length_m=12,
    )


def edited(folder, tmp_path, version, edits):
    """A controller whose description is changed so."""
    text = description(version)
    for old, new in edits.items():
        text = text.replace(old, new)
    with (
        zipfile.ZipFile(folder / f"controller{version}.fmu") as source,
        zipfile.ZipFile(tmp_path / f"controller{version}.fmu", "w") as fmu,
    ):
        fmu.writestr("modelDescription.xml", text)
        fmu.writestr(binary := source.namelist()[1], source.read(binary))
    return law(scenario(tmp_path, version=version).controller)


def result_of(keys):
    with Simulation(keys) as simulation:
        while not simulation.finished:
            simulation.step()
        return simulation.result()


@pytest.mark.parametrize("version", [2, 3])
def test_it_gets_its_signals_and_keeps_its_params_after_a_reset(folder, version):
    keys = scenario(folder, version=version)
    controller = law(keys.controller)
    estimate = estimate_of(1)
    for _ in range(2):
        controller.reset(crane_spec(keys))
        assert controller.step(estimate, (0, 0, 1), Speeds(), 0.02) == pytest.approx(
            (7.75, 15.5, 23.5)
        )


@pytest.mark.parametrize("version", [2, 3])
def test_it_initialises_with_the_inputs_of_its_first_step(folder, version):
    keys = scenario(folder, "controller.params={K: [0, 0], keeps: 1}", version=version)
    controller = law(keys.controller)
    for first_m in (0.4, -0.7):
        controller.reset(crane_spec(keys))
        for error_m in (first_m, 5):
            assert controller.step(estimate_of(error_m), (0, 0, 0), Speeds(), 0.02)[0] == first_m


def test_the_units_that_it_states_are_converted(folder, tmp_path):
    definitions = (
        '<UnitDefinitions><Unit name="tenths"><BaseUnit m="1" factor="0.1"/></Unit>'
        '</UnitDefinitions><TypeDefinitions><Float64Type name="Gap" unit="tenths"/>'
        "</TypeDefinitions><ModelVariables>"
    )
    edits = {
        "<ModelVariables>": definitions,
        'name="In1"': 'name="In1" declaredType="Gap"',
        'name="speed_y_mps"': 'name="speed_y_mps" unit="mm/s"',
    }
    speeds = edited(folder, tmp_path, 3, edits).step(estimate_of(1), (0, 0, 1), Speeds(), 0.02)
    assert speeds == pytest.approx((-0.25 * 10 + 0.8 * 10, 0.0155, 23.5))


@pytest.mark.parametrize(
    ("version", "edits", "message"),
    [
        (2, {"<Real/>": '<Real unit="V"/>'}, "In1 is in V, which cannot be converted"),
        (2, {"<Real/>": '<Real max="0.5"/>'}, r"k\[2\] is 0.8, and the FMU states a max of 0.5"),
        (2, {"<ModelV": '<DefaultExperiment stepSize="0.05"/><ModelV'}, "step of 50 ms"),
        (3, {"<CoSimulation": '<CoSimulation fixedInternalStepSize="0.008"'}, "step of 8 ms"),
        (2, {"CoSimulation": "ModelExchange"}, "FMI 2.0, for model exchange"),
    ],
)
def test_what_it_states_and_cannot_have_is_refused(folder, tmp_path, version, edits, message):
    with pytest.raises(InputError, match=message):
        edited(folder, tmp_path, version, edits)


def test_it_lands(folder):
    assert result_of(scenario(folder)).outcome == "landed"


@pytest.mark.parametrize("version", [2, 3])
def test_an_error_in_a_step_is_a_fault(folder, version):
    result = result_of(scenario(folder, "controller.params.test.failsat=0.49", version=version))
    assert result.outcome == "fault"
    assert f"controller{version}.fmu, 0.50 s in" in result.reason


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("controller.params.gain=1", r"gain is unknown; its parameters are K\[1\], K\[2\], Test"),
        ("controller.params.k=[a, 1]", "should be of the type Real"),
        ("controller.signals={}", "nothing feeds In1"),
        ("controller.signals.speed_x_mps=Out1", "has no output 'Out1'; its outputs are speed_x"),
        ("controller.signals.eror_x_m=In1", "did you mean 'error_x_m'"),
        ("controller.file=FOLDER/rest.c", "not a readable FMU"),
        ("controller.file=FOLDER/foreign.fmu", "could not be started"),
    ],
)
def test_a_mistake_is_bad_input(folder, override, message):
    with pytest.raises(InputError, match=message):
        law(scenario(folder, override).controller)


def test_without_fmpy_it_says_what_to_install(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "fmpy", None)
    with pytest.raises(MachineError, match=re.escape("pip install -e '.[bench]'")):
        law(scenario(folder).controller)
