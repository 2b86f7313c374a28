import ast
import os
import pty
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import cranelab
from cranelab.cli.compiling import NOTICE
from cranelab.core import installing
from cranelab.doctor.examining import EXTRAS

PACKAGE = Path(cranelab.__file__).parent
PROJECT = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text())["project"]
COMMAND = [sys.executable, "-c", "from cranelab.cli.main import main; main()"]
BRIEF = ["pick", "--set", "perception.holes=ideal", "--set", "timeout_s=1"]
BRIEF += ["--set", "expect={outcome: timeout}"]

EVERY_HELP = """
import sys
import typer.main
from cranelab.cli.main import app

def paths(command, *path):
    yield path
    for name, below in getattr(command, "commands", {}).items():
        yield from paths(below, *path, name)

for path in paths(typer.main.get_command(app)):
    assert not app([*path, "--help"], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""

UNDER_A_BAR = """
import numba
from cranelab.cli.compiling import compile_notice
from cranelab.cli.stages import stages

def ours():
    return 1

ours.__module__, __name__ = "cranelab.core", "cranelab.core"
with compile_notice(), stages() as show:
    show("Runs", 0, 2, "")
    numba.njit(ours)()
"""


def call(*command, env=None, **options):
    environment = os.environ | (env or {})
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=600, **options
    )


def modules(*extras):
    wanted = [one for extra in extras for one in PROJECT["optional-dependencies"][extra]]
    return {installing.module_of(one).partition(".")[0] for one in PROJECT["dependencies"] + wanted}


def test_no_help_imports_anything_heavy():
    ran = call(sys.executable, "-c", EVERY_HELP)
    assert ran.returncode == 0, ran.stderr
    assert "calibrate" in ran.stdout
    loaded = set(ran.stderr.split())
    # Typer's recent releases load pydantic themselves; our models of it are in `scenarios`.
    assert loaded & modules(*EXTRAS) - {"pydantic"} == {"rich", "typer"}
    assert "cranelab.scenarios" not in loaded


def test_every_import_is_declared():
    imported = set()
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    # pydantic pins its own core, and only pytest loads the plug-in that imports it.
    imported -= {*sys.stdlib_module_names, "cranelab", "pydantic_core", "pytest"}
    assert imported == modules(*EXTRAS)


def test_the_doctor_knows_every_extra_that_users_need():
    assert {*EXTRAS, "dev"} == PROJECT["optional-dependencies"].keys()


def test_a_clone_is_told_to_install_its_own_extra():
    pip = [sys.executable, "-m", "pip", "install"]
    nominal = shlex.split(installing.install_extra("cluster"))
    assert nominal == ["cd", str(PACKAGE.parent), "&&", *pip, "-e", ".[cluster]"]


def test_a_wheel_is_told_the_packages_and_never_our_name(tmp_path, monkeypatch):
    monkeypatch.setattr(installing, "_ROOT", tmp_path)
    nominal = shlex.split(installing.install_extra("cluster"))
    assert nominal[:4] == [sys.executable, "-m", "pip", "install"]
    assert [installing.package_of(one) for one in nominal[4:]] == ["distributed"]


def test_only_the_first_run_says_that_it_compiles_even_if_workers_do_it(tmp_path):
    def nominal(*arguments):
        ran = call(*COMMAND, *arguments, env={"NUMBA_CACHE_DIR": str(tmp_path)}, cwd=tmp_path)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        assert NOTICE not in ran.stdout
        return ran.stderr.count(NOTICE)

    assert nominal("sweep", *BRIEF, "--vary", "weather.wind_mps=[0, 1]", "--jobs", "1") == 1
    assert nominal("run", *BRIEF, "--no-report") == 0


def test_the_notice_goes_above_a_progress_bar():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    process = subprocess.Popen([sys.executable, "-c", UNDER_A_BAR], stderr=theirs, env=environment)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError, match="Input/output"):  # noqa: PT012
        while True:
            shown += terminal.read(4096)
    assert process.wait() == 0
    erase_line = "\x1b[2K"
    assert f"{erase_line}{NOTICE}\r\n" in shown.decode()


def test_with_nowhere_to_keep_compiled_code_it_says_what_to_set(tmp_path):
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    ran = call(*COMMAND, "run", "pick", env=nowhere, cwd=tmp_path)
    assert ran.returncode == 3
    assert "set NUMBA_CACHE_DIR" in ran.stderr
    assert "Traceback" not in ran.stderr
