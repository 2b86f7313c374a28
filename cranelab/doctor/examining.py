"""Each thing that cranelab can use, and what to do where it is lacking."""

import platform
import sys
from collections.abc import Iterator
from contextlib import closing
from importlib import metadata
from typing import NamedTuple

from cranelab.core import installing
from cranelab.doctor.prober import Answer, Prober

EXTRAS = {
    "train": "training YOLO and HOG",
    "bench": "validate, FMUs, Gymnasium and python-control",
    "cluster": "--scheduler",
}
_MESA = "sudo apt-get install libegl1 libgl1 libegl-mesa0 libgl1-mesa-dri"
_GPU = "none is needed; to use one, install its driver with EGL"
_MEDIAMTX = (
    "for serve's cameras: put conda-forge's mediamtx, or a release of it, on the PATH;"
    " in a clone, make rtsp-server"
)
_CACHE = "set NUMBA_CACHE_DIR to a folder that you can write to"
_REINSTALL = "install cranelab again from its wheel or git URL; in a clone, git restore the file"
_ABOVE = "fix what is listed above first"


class Finding(NamedTuple):
    part: str
    found: str
    fix: str = ""  # empty if all is well
    bars_running: bool = False  # `cranelab run pick` fails until it is fixed


def examine() -> Iterator[Finding]:
    """Compiles nothing, and takes a few seconds."""
    yield _python()
    if sys.platform == "win32":
        return
    with closing(Prober()) as prober:
        yield from _packages(prober)
        cache = prober.ask("compile_cache")
        homeless = "no locator available" in cache.text
        found = Answer(False, "no folder for it can be written to") if homeless else cache
        yield _finding("compile cache", found, _CACHE if homeless else _ABOVE, needed=True)
        simulator = prober.ask("simulator")
        yield _finding("simulator", simulator, _ABOVE, needed=True)

        def cure(own: str) -> str:
            """Without the simulator, the probes of its parts may fail for its reason."""
            return own if simulator.worked else f"{_ABOVE}; then, if this remains, {own}"

        mesa, gpu = prober.ask("opengl", "mesa"), prober.ask("opengl", "gpu")
        mesa = mesa._replace(text=mesa.text.partition(". On Debian")[0])  # its advice is ours too
        yield _finding("OpenGL, Mesa", mesa, cure(_MESA), needed=not gpu.worked)
        yield _finding("OpenGL, GPU", _or_not_found(gpu), _GPU)
        for name in ("yolo", "lbp", "hog"):
            loaded = prober.ask("model", name)
            yield _finding(f"model {name}", loaded, cure(_REINSTALL), needed=name == "yolo")
        yield _finding("mediamtx", _or_not_found(prober.ask("mediamtx")), _MEDIAMTX)
        for name, use in EXTRAS.items():
            yield _extra(prober, name, use)


def _finding(part: str, answer: Answer, fix: str, *, needed: bool = False) -> Finding:
    return Finding(part, answer.text) if answer.worked else Finding(part, answer.text, fix, needed)


def _or_not_found(answer: Answer) -> Answer:
    return answer if answer.worked else Answer(False, "not found")


def _python() -> Finding:
    found = f"{platform.python_version()} on {platform.system()} {platform.machine()}"
    if sys.platform != "linux":
        return Finding("Python", found, "cranelab needs Linux; on Windows, use WSL2", True)
    return Finding("Python", f"{found}: {sys.executable}")


def _packages(prober: Prober) -> Iterator[Finding]:
    """Whether a lack bars running is for the simulator's own probe to say."""
    wanted = installing.requirements()
    answers = {one: prober.ask("module", installing.module_of(one)) for one in wanted}
    if all(answer.worked for answer in answers.values()):
        yield Finding("packages", f"all {len(wanted)} load")
    for requirement, answer in answers.items():
        if not answer.worked:
            again = ("--force-reinstall",) if _is_installed(requirement) else ()
            fix = installing.pip_install(*again, requirement)
            yield Finding(installing.package_of(requirement), answer.text, fix)


def _extra(prober: Prober, name: str, use: str) -> Finding:
    wanted, part = installing.requirements(name), f"extra {name}"
    if absent := [installing.package_of(one) for one in wanted if not _is_installed(one)]:
        fix = f"for {use}: {installing.install_extra(name)}"
        return Finding(part, f"not installed: {', '.join(absent)}", fix)
    for requirement in wanted:
        if not (answer := prober.ask("module", installing.module_of(requirement))).worked:
            fix = f"for {use}: {installing.pip_install('--force-reinstall', requirement)}"
            return Finding(part, f"{installing.package_of(requirement)}: {answer.text}", fix)
    packages = map(installing.package_of, wanted)
    return Finding(part, ", ".join(f"{one} {metadata.version(one)}" for one in packages))


def _is_installed(requirement: str) -> bool:
    return any(metadata.distributions(name=installing.package_of(requirement)))
