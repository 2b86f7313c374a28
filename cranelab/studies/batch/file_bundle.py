"""The user's files that a case needs, found so that Dask can upload them and a change shows."""

import ast
import hashlib
import importlib.util
import os
import sys
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Self

import cranelab
from cranelab.core.errors import InputError
from cranelab.core.plugins import is_installed
from cranelab.scenarios.case import Case
from cranelab.scenarios.sources import named_files

MAX_FILES, MAX_BYTES = 10_000, 1024**3


@dataclass(frozen=True, slots=True)
class FileBundle:
    files: tuple[Path, ...]
    import_folders: tuple[Path, ...]
    digest: str

    @classmethod
    def of(cls, named: tuple[str, ...], modules: tuple[str, ...]) -> Self:
        """Raises `InputError`."""
        sources = [path for module in modules if (path := _source_of(module))]
        files: dict[Path, None] = {}
        for path in (*map(Path, named), *sources):
            _gather(path, path.parent, files, sources)
        digest = hashlib.sha256()
        for path in files:
            try:
                with path.open("rb") as file:
                    digest.update(os.fsencode(path) + hashlib.file_digest(file, "sha256").digest())
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from None
        folders = dict.fromkeys(path.parent for path in sources)
        return cls(tuple(files), tuple(folders), digest.hexdigest())

    def pack(self, archive: Path) -> None:
        """Writes a tar file that holds each file at its absolute path. Raises `InputError`."""
        if sum(path.stat().st_size for path in self.files) > MAX_BYTES:
            raise InputError(f"{self.files[0]}: over 1 GiB of files would travel with its case")
        with tarfile.open(archive, "w", dereference=True) as files:
            for path in dict.fromkeys(map(os.path.abspath, self.files)):
                files.add(path)


def named_by(case: Case) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The files and the top-level modules that a case names."""
    data, folder = case.document.data, Path(case.plan.command_in)
    files = [holder[key] for holder, key, _ in named_files(data)]
    files += [
        str(folder / word)
        for word in case.plan.command
        if not os.path.isabs(word) and os.path.isfile(folder / word)
    ]
    return tuple(files), tuple(case.own_modules)


@cache
def code_digest() -> str:
    """Of cranelab's own code and models."""
    root, digest = Path(cranelab.__file__).parent, hashlib.sha256()
    for path in sorted(root.rglob("*")):
        if path.suffix in (".py", ".glsl", ".npz", ".onnx"):
            digest.update(path.read_bytes())
    return digest.hexdigest()


@cache
def installed_packages() -> list[str]:
    return sorted(f"{package.name} {package.version}" for package in distributions())


def _source_of(module: str) -> Path | None:
    """None for one that is installed, as it must then be on the workers."""
    if not module.isidentifier() or module in ("cranelab", "__main__", *sys.stdlib_module_names):
        return None
    spec = importlib.util.find_spec(module)
    found = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    return Path(found).absolute() if found and not is_installed(found) else None


def _gather(path: Path, import_folder: Path, files: dict[Path, None], sources: list[Path]) -> None:
    """`sources` takes the modules that are found on the import path."""
    for file in _files_at(path):
        if file in files:
            continue
        files[file] = None
        if len(files) > MAX_FILES:
            raise InputError(f"{path}: a case may need at most {MAX_FILES} files")
        for name in _imports(file):
            for helper in (import_folder / f"{name}.py", import_folder / name):
                if name != "cranelab" and (helper.is_dir() or helper.suffix) and helper.exists():
                    _gather(helper, import_folder, files, sources)
            if (source := _source_of(name)) and source not in sources:
                sources.append(source)
                _gather(source, source.parent, files, sources)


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
