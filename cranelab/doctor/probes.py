"""Tries one thing after another, in a process that a broken driver or package may well crash.

Each line in is a probe's name and its arguments. Each line out is whether it worked, and a text.
"""

import hashlib
import importlib
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cranelab.core.errors import InputError, MachineError


def module(name: str) -> str:
    importlib.import_module(name)
    return ""


def simulator() -> str:
    """Everything that a run with cameras and a report imports."""
    for name in (
        "runtime",
        "sim.render.renderer",
        "perception.holes.yolo_detector",
        "results.report.page",
    ):
        module(f"cranelab.{name}")
    return "loads"


def opengl(kind: Any) -> str:
    from cranelab.sim.render.context import open_context

    info = open_context(kind).info
    return f"{info['GL_RENDERER']}, OpenGL {info['GL_VERSION']}"


def model(name: str) -> str:
    from cranelab.perception.people.model import PeopleModel
    from cranelab.perception.registry import DETECTORS, load_detector

    task, path, _ = DETECTORS[name]
    if name == "hog":  # its detector would compile as it loads
        PeopleModel.load(path)
    else:
        load_detector(name, task)
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    return f"loads, SHA-256 {digest[:12]}"


def mediamtx() -> str:
    from cranelab.hil.servers.rtsp import find_mediamtx

    return find_mediamtx()


def compile_cache() -> str:
    from numba.core.dispatcher import Dispatcher

    from cranelab.sim import ropes  # every run uses it

    function = next(one for one in vars(ropes).values() if isinstance(one, Dispatcher))
    folder = Path(str(function.stats.cache_path))
    tag = f"py{sys.version_info.major}{sys.version_info.minor}"
    used = any(folder.glob(f"ropes.*.{tag}.nbi"))
    return f"{'in use' if used else 'empty, so the first run will compile'}: {folder}"


_PROBES: dict[str, Callable[..., str]] = {
    probe.__name__: probe for probe in (module, simulator, opengl, model, mediamtx, compile_cache)
}


def _answer(name: str, *arguments: str) -> tuple[bool, str]:
    try:
        return True, _PROBES[name](*arguments)
    except (InputError, MachineError) as error:
        return False, str(error)
    except Exception as error:
        return False, f"{type(error).__name__}: {error}"


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # libraries print as they load
    for line in sys.stdin:
        print(json.dumps(_answer(*json.loads(line))), file=answers, flush=True)
