"""A user's own class, from a file or an installed module. Loading it runs their code."""

import copy
import importlib
import inspect
import pkgutil
import runpy
import sys
import sysconfig
import traceback
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from cranelab.core.errors import InputError, MachineError
from cranelab.core.installing import install_extra

_folders: list[str] = []  # of the files that were loaded, the newest first
_brought_in: set[str] = set()  # the top-level modules that a user's code named or imported
_INSTALLED = tuple(sysconfig.get_paths()[kind] for kind in ("stdlib", "purelib", "platlib"))


def load_class(kind: str, file: str | None = None) -> Any:
    """`kind` is a name in `file`, or else `package.module:Name`. Raises `InputError`."""
    module, _, name = kind.rpartition(":")
    source = file or module
    if not source:
        raise InputError(f"{kind}: give the file that defines it, or write it as module:{kind}")
    if file and not Path(file).is_file():
        raise InputError(f"{file}: no such file")
    if file:
        _import_from(Path(file).absolute().parent)
    else:
        _brought_in.add(module.partition(".")[0])
    try:
        names = runpy.run_path(file) if file else vars(importlib.import_module(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{source}: it could not be loaded\n{their_traceback(error)}") from None
    if not callable(names.get(name)):
        classes = [key for key, value in names.items() if isinstance(value, type)]
        raise InputError(f"{source}: has no {name}; its classes are {', '.join(classes) or 'none'}")
    return names[name]


def _import_from(folder: Path) -> None:
    """A file's helpers shadow nothing installed, but do replace another folder's namesakes."""
    others = [one for one in _folders if one != str(folder)]
    if str(folder) in _folders or str(folder) not in sys.path:
        _folders[:] = [str(folder), *others]
        sys.path[:] = [*(one for one in sys.path if one not in _folders), *_folders]
    for helper in pkgutil.iter_modules([str(folder)]):
        _brought_in.add(helper.name)
        loaded = Path(getattr(sys.modules.get(helper.name), "__file__", None) or "")
        if str(loaded.parent.parent if loaded.stem == "__init__" else loaded.parent) in others:
            for name in [name for name in sys.modules if name.partition(".")[0] == helper.name]:
                del sys.modules[name]


def is_installed(path: str) -> bool:
    """As against a user's own module, which changes without a new version."""
    return path.startswith(_INSTALLED) or "/site-packages/" in path or "/dist-packages/" in path


@contextmanager
def imported_afresh() -> Iterator[None]:
    """Around a run, so that nothing which a user's modules remember reaches the next."""
    before = set(sys.modules)
    try:
        yield
    finally:
        if _folders or _brought_in:
            _brought_in.update(name for name in sys.modules.keys() - before if "." not in name)
            _forget(_brought_in - {"cranelab"})


def _forget(packages: Collection[str]) -> None:
    files: dict[str, dict[str, str]] = defaultdict(dict)
    for name, module in sys.modules.copy().items():
        if (top := name.partition(".")[0]) in packages:
            files[top][name] = getattr(module, "__file__", None) or ""
    for modules in files.values():
        paths = list(filter(None, modules.values()))
        if not any(map(is_installed, paths)) and any(path.endswith(".py") for path in paths):
            # Compiled code cannot be loaded a second time.
            for name in (name for name, path in modules.items() if not path.endswith(".so")):
                del sys.modules[name]


def construct(
    kind: str, file: str | None, params: Mapping[str, Any], *, key: str, protocol: type
) -> Any:
    """`Class(**params)`. `key` is where a scenario holds the params. Raises `InputError`."""
    file = None if ":" in kind else file
    made, place = load_class(kind, file), f"{file}: {kind}" if file else kind
    methods = [name for name in vars(protocol) if not name.startswith("_")]
    if not (isinstance(made, type) and all(hasattr(made, name) for name in methods)):
        needs = " and ".join(f"{name}()" for name in methods)
        raise InputError(f"{place}: a {protocol.__name__.lower()} is a class with {needs}")
    arguments = _arguments(made, params, f"{place}: {key}")
    try:
        return made(**copy.deepcopy(arguments))  # whatever it does to them, the scenario stays
    except (Exception, SystemExit) as error:
        raise InputError(f"{place}: it could not be made\n{their_traceback(error)}") from None


def _arguments(made: type, params: Mapping[str, Any], place: str) -> dict[str, Any]:
    """A scenario's keys are in lower case, so each takes its spelling from the constructor."""
    taken = inspect.signature(made).parameters.values()
    named = [one for one in taken if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]
    names, takes_any = [one.name for one in named], any(p.kind is p.VAR_KEYWORD for p in taken)
    arguments = {}
    for key, value in params.items():
        spellings = [name for name in names if name.lower() == key.lower()]
        if len(spellings) > 1:
            cause = f"could be {' or '.join(spellings)}, since keys ignore letter case; rename one"
            raise InputError(f"{place}.{key} {cause}")
        if not (spellings or takes_any):
            raise InputError(f"{place}.{key} is unknown; {hint(key, names, 'its params')}")
        arguments[spellings[0] if spellings else key] = value
    for one in named:
        if one.default is one.empty and one.name not in arguments:
            raise InputError(f"{place}.{one.name} is missing")
    return arguments


def hint(given: str, names: Collection[str], what: str) -> str:
    spelt = {name.lower(): name for name in names}
    guess = "".join(
        f"did you mean '{spelt[near]}'? " for near in get_close_matches(given.lower(), spelt, 1)
    )
    listed = ", ".join(list(names)[:40]) + ", …" * (len(names) > 40)
    return f"{guess}{what.capitalize() if guess else what} are {listed or 'none'}"


def their_traceback(error: BaseException) -> str:
    """Without the frames that lead up to the user's code."""
    report, ours = traceback.TracebackException.from_exception(error), Path(__file__).parents[1]
    while report.stack and (
        (file := report.stack[0].filename).startswith("<frozen") or ours in Path(file).parents
    ):
        del report.stack[0]
    return "".join(report.format()).rstrip()


@contextmanager
def extra(name: str, use: str) -> Iterator[None]:
    """Around the import of a package that only this extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MachineError(f"{use} needs {error.name}: {install_extra(name)}") from None
