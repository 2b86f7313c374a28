import hashlib
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import cranelab
from cranelab.core import installing
from cranelab.doctor import examining, prober

PACKAGE = Path(cranelab.__file__).parent
CRASH = "import os; os.abort()"


@pytest.fixture
def command(tmp_path):
    """Modules in `tmp_path` take the place of installed ones. Extras are left out, for speed."""

    def run(*arguments, **env):
        code = (
            "import cranelab.doctor.examining as it; it.EXTRAS.clear();"
            "from cranelab.cli.main import main; main()"
        )
        return subprocess.run(
            [sys.executable, "-c", code, *arguments],
            env=os.environ | {"PYTHONPATH": str(tmp_path)} | env,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )

    return run


def test_what_a_run_does_not_need_is_only_noted(command, tmp_path):
    (tmp_path / "optuna.py").write_text(CRASH)
    ran = command("doctor")
    assert ran.returncode == 0, ran.stdout
    assert re.search(r"lacks optuna +it crashed Python \(Aborted\)", ran.stdout)
    assert re.search(r"ok +OpenGL, Mesa +llvmpipe", ran.stdout)
    for path in (PACKAGE / "perception" / "models").iterdir():
        if path.suffix != ".md":
            assert hashlib.sha256(path.read_bytes()).hexdigest()[:12] in ran.stdout


def test_without_opengl_it_names_the_system_packages(command):
    ran = command("doctor", __EGL_VENDOR_LIBRARY_FILENAMES="missing.json")
    assert ran.returncode == 3
    assert re.findall(r"FIX +(.+?)  ", ran.stdout) == ["OpenGL, Mesa"]
    assert ran.stdout.count("apt-get install libegl1") == 1


def test_a_broken_package_is_named_and_a_run_points_to_the_doctor(command, tmp_path):
    (tmp_path / "numba.py").write_text("raise ImportError('built for another NumPy')")
    (tmp_path / "pydantic.py").write_text("raise SystemError('another pydantic-core')")
    ran = command("doctor")
    assert ran.returncode == 3
    assert re.search(r"pydantic +SystemError", ran.stdout)
    assert re.search(r"numba +ImportError: built for another NumPy\n.*reinstall 'numba", ran.stdout)
    assert "Traceback" not in ran.stderr
    (tmp_path / "pydantic.py").unlink()
    ran = command("run", "pick")
    assert ran.returncode == 3
    assert "cranelab doctor" in ran.stderr


def test_a_damaged_model_bars_running_only_if_a_pick_uses_it(command, tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "cranelab", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("holes-yolo.onnx", "people-hog.npz"):
        (tmp_path / "cranelab" / "perception" / "models" / name).write_bytes(b"cut short")
    ran = command("doctor")
    assert ran.returncode == 3
    marks = re.findall(r"^(\w+) +model (\w+)", ran.stdout, re.MULTILINE)
    assert marks == [("FIX", "yolo"), ("ok", "lbp"), ("lacks", "hog")]
    assert "the first run will compile" in ran.stdout


def test_an_extra_that_is_absent_or_broken_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "distributed.py").write_text(CRASH)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with closing(prober.Prober()) as probes:
        broken = examining._extra(probes, "cluster", "clusters")
        monkeypatch.setattr(installing, "requirements", lambda extra: ["not-there>=1"])
        absent = examining._extra(probes, "cluster", "clusters")
    assert "--force-reinstall 'distributed" in broken.fix
    assert absent.found == "not installed: not-there"
    assert installing.install_extra("cluster") in absent.fix
    assert not broken.bars_running
    assert not absent.bars_running


def test_a_probe_that_hangs_does_not_hold_up_the_next(tmp_path, monkeypatch):
    (tmp_path / "stuck.py").write_text("import time; time.sleep(600)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with closing(prober.Prober()) as probes:
        with monkeypatch.context() as briefly:
            briefly.setattr(prober, "TIMEOUT_S", 0.5)
            assert probes.ask("module", "stuck") == (False, "it hung for 0.5 s")
        assert probes.ask("module", "json").worked
