"""A user's own class, from a file or an installed module. Loading it runs their code."""

import importlib
import runpy
import traceback
from pathlib import Path
from typing import Any

from cranelab.core.errors import InputError


def load_class(kind: str, file: str | None = None) -> Any:
    """`kind` is a name in `file`, or else `package.module:Name`. Raises `InputError`."""
    module, _, name = kind.rpartition(":")
    source = file or module
    if not source:
        raise InputError(f"{kind}: give the file that defines it, or write it as module:{kind}")
    if file and not Path(file).is_file():
        raise InputError(f"{file}: no such file")
    try:
        names = runpy.run_path(file) if file else vars(importlib.import_module(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{source}: it could not be loaded\n{their_traceback(error)}") from None
    if not callable(names.get(name)):
        classes = [key for key, value in names.items() if isinstance(value, type)]
        raise InputError(f"{source}: has no {name}; its classes are {', '.join(classes) or 'none'}")
    return names[name]


def their_traceback(error: BaseException) -> str:
    """Without the frames that lead up to the user's code."""
    report, ours = traceback.TracebackException.from_exception(error), Path(__file__).parents[1]
    while report.stack and (
        (file := report.stack[0].filename).startswith("<frozen") or ours in Path(file).parents
    ):
        del report.stack[0]
    return "".join(report.format()).rstrip()
