"""The user's files that a case needs, so that they can travel and so that a change shows."""

import ast
import hashlib
import importlib.util
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import cranelab
from cranelab.core.errors import InputError
from cranelab.core.plugins import INSTALLED
from cranelab.scenarios.case import Case
from cranelab.scenarios.draws import is_draw
from cranelab.scenarios.sources import named_files

MOST_FILES = 10_000


@dataclass(frozen=True, slots=True)
class Luggage:
    files: tuple[Path, ...]
    import_folders: tuple[Path, ...]
    digest: str

    @classmethod
    def of(cls, named: tuple[str, ...], modules: tuple[str, ...]) -> Self:
        """Raises `InputError`."""
        sources = [path for module in modules if (path := _source_of(module))]
        files: dict[Path, None] = {}
        for path in (*map(Path, named), *sources):
            _gather(path, path.parent, files)
        digest = hashlib.sha256()
        for path in files:
            try:
                with path.open("rb") as file:
                    digest.update(os.fsencode(path) + hashlib.file_digest(file, "sha256").digest())
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from None
        return cls(tuple(files), tuple(path.parent for path in sources), digest.hexdigest())


def named_by(case: Case) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The files and the top-level modules that a case names."""
    keys, folder = case.document.data, Path(case.plan.command_in)
    files = [holder[key] for holder, key, _ in named_files(keys)]
    files += [
        str(folder / word)
        for word in case.plan.command
        if not os.path.isabs(word) and os.path.isfile(folder / word)
    ]
    law, seeing = keys.get("controller"), keys.get("perception")
    kinds = [*_names(law, "kind"), *_names(seeing, "holes"), *_names(seeing, "people")]
    return tuple(files), tuple(kind.split(":")[0].split(".")[0] for kind in kinds if ":" in kind)


@cache
def our_digest() -> str:
    """Of cranelab's own code and models."""
    root, digest = Path(cranelab.__file__).parent, hashlib.sha256()
    for path in sorted(root.rglob("*")):
        if path.suffix in (".py", ".glsl", ".npz", ".onnx"):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _names(value: Any, key: str) -> Iterator[str]:
    """Every text that a section's key, or the section itself, could be drawn as."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for option in value.get("choice", ()) if is_draw(value) else [value.get(key)]:
            yield from _names(option, key)


def _source_of(module: str) -> Path | None:
    """None for one that is installed, as it must then be on the workers."""
    spec = importlib.util.find_spec(module) if module.isidentifier() else None
    found = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    if not found or module == "cranelab" or found.startswith(INSTALLED):
        return None
    return Path(found).absolute()


def _gather(path: Path, import_folder: Path, files: dict[Path, None]) -> None:
    for file in _files_at(path):
        if file in files:
            continue
        files[file] = None
        if len(files) > MOST_FILES:
            raise InputError(f"{path}: a case may need at most {MOST_FILES} files")
        for name in _imports(file):
            for helper in (import_folder / f"{name}.py", import_folder / name):
                if name != "cranelab" and (helper.is_dir() or helper.suffix) and helper.exists():
                    _gather(helper, import_folder, files)


def _files_at(path: Path) -> Iterator[Path]:
    if not os.path.isdir(path):
        yield path
    for folder, below, names in os.walk(path):
        below[:] = sorted(name for name in below if not name.startswith((".", "__pycache__")))
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


def _imports(file: Path) -> Iterator[str]:
    try:
        nodes = ast.walk(ast.parse(file.read_bytes() if file.suffix == ".py" else ""))
    except (SyntaxError, ValueError, OSError):
        return  # loading it will say what is wrong
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
