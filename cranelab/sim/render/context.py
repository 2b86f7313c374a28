"""A headless OpenGL context, and the programs compiled in it. Each process makes them once."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cranelab.core import containers as iso
from cranelab.core.errors import MachineError
from cranelab.sim.figure import BONES
from cranelab.sim.render.mesh import Material
from cranelab.sim.scene import RendererChoice

if TYPE_CHECKING:
    from moderngl import Context, Program

_SHADERS = Path(__file__).parent / "shaders"
_MAX_DEVICES = 16
_SOFTWARE = ("llvmpipe", "softpipe")
_INSTALL = (
    "On Debian or Ubuntu: sudo apt-get install libegl1 libgl1 libegl-mesa0 libgl1-mesa-dri. "
    "Runs with perception.holes=ideal need no OpenGL."
)


@cache
def open_context(choice: RendererChoice) -> "Context":
    """Always through EGL, which needs no display. `auto` prefers a GPU."""
    import moderngl

    found: dict[str, Context] = {}
    cause = ""
    for index in range(_MAX_DEVICES):
        settings = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
        try:
            context = moderngl.create_context(330, True, device_index=index, **settings)  # type: ignore[arg-type]
        except Exception as error:  # glcontext raises nothing more specific
            cause = cause or str(error)
            continue
        found.setdefault("mesa" if _is_software(context) else "gpu", context)
    for kind in ("gpu", "mesa") if choice == "auto" else (choice,):
        if kind in found:
            return found[kind]
    if choice == "gpu" and found:
        raise MachineError("no GPU offers OpenGL through EGL; install its driver, or use Mesa")
    raise MachineError(f"cannot start OpenGL through EGL ({cause}). {_INSTALL}")


def _is_software(context: "Context") -> bool:
    return context.info["GL_RENDERER"].startswith(_SOFTWARE)


class Shader:
    def __init__(self, program: "Program") -> None:
        self.program = program
        self._uniforms: dict[str, Any] = {
            name.removeprefix("u_"): program[name] for name in program
        }

    def write(self, values: Mapping[str, Any]) -> None:
        """Those that this program has no use for are passed over."""
        for name in values.keys() & self._uniforms.keys():
            self._uniforms[name].write(values[name])


@cache
def shader(context: "Context", material: Material, stacks: int, spreader_boxes: int) -> Shader:
    """One for each material and number of shadows: Mesa runs every branch, and loops slowly."""
    defines = {
        material.name: 1,
        "PLATE_M": iso.CASTING_PLATE_M,
        "BONES": BONES,
        "STACKS": stacks,
        "SPREADER_BOXES": spreader_boxes,
        "TRACE_EACH_BOX": " ".join(f"TRACE({box})" for box in range(stacks + spreader_boxes)),
        "SOFTWARE": int(_is_software(context)),
    }

    def source(passed: str, *names: str) -> str:
        lines = [f"#define {name} {value}" for name, value in {**defines, "PASSED": passed}.items()]
        lines += [(_SHADERS / f"{name}.glsl").read_text("utf-8") for name in ("shared", *names)]
        return "\n".join(["#version 330", *lines])

    vertex, fragment = source("out", "vertex"), source("in", "light", "materials", "fragment")
    return Shader(context.program(vertex, fragment))
