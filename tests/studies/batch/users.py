"""A user's project: a controller with a helper module, and short cases for it."""

import shutil
from pathlib import Path

BRIEF = "timeout_s: 1\nperception: {holes: ideal}\nexpect: {outcome: timeout}\n"


def project(folder, **cases):
    """Each case's text is added to that of a brief run which passes."""
    (suite := folder / "suite").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("controllers.py"), suite)
    (suite / "memory.py").write_text("calls = []\n")
    (suite / "_base.yaml").write_text(BRIEF)
    for name, text in cases.items():
        (suite / f"{name}.yaml").write_text(f"extends: _base.yaml\n{text}\n")
    return suite


def controller(does, more=""):
    return (
        f"controller: {{kind: Misbehaving, file: controllers.py, params: {{does: {does}{more}}}}}"
    )
