"""A scenario's file, with all that it takes from other files."""

import copy
import os
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from cranelab.core.errors import InputError
from cranelab.core.fields import KeyPath, dotted
from cranelab.scenarios.document import Document
from cranelab.scenarios.draws import is_draw

Source = str | Path | Document  # the last is one already read: a pipe can be read only once

LIBRARY = Path(__file__).parent / "library"
MAX_BASES = 10

_FROM_FILES = ("crane", "controller")
_PATHS = (
    *((section, "from") for section in _FROM_FILES),
    ("perception", "model"),
    ("perception", "people_model"),
    ("perception", "file"),
    ("controller", "file"),
    ("weather", "wind_file"),
    ("eval", "labels"),
    ("eval", "images"),
    ("eval", "model"),
    ("replay", "recording"),
    ("replay", "rig"),
)
_NOT_INHERITED = ("name", "description", "tags")


def built_in_names() -> list[str]:
    return sorted(path.stem for path in LIBRARY.glob("[!_]*.yaml"))


def locate(source: str | Path, folder: Path = Path()) -> Path:
    path, names = folder / source, built_in_names()
    if str(source).lower() in names and not os.path.isfile(path):
        return LIBRARY / f"{str(source).lower()}.yaml"
    if path.suffix or len(Path(source).parts) > 1 or os.path.exists(path):
        return path
    nearest = get_close_matches(str(source), names, 1)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"those are {', '.join(names)}"
    raise InputError(f"{source}: no such file or built-in scenario; {hint}")


def opened(source: Source) -> Document:
    return copy.deepcopy(source) if isinstance(source, Document) else read(locate(source))


def read(path: Path) -> Document:
    """On top of its bases, with each path in it absolute. Raises `InputError`."""
    document = _extended(path, ())
    document.data.setdefault("name", path.stem[:200])
    return document


def override(document: Document, overrides: Sequence[str], option: str = "--set") -> None:
    """Then it takes in the files that whole sections come from. Raises `InputError`."""
    for assignment in overrides:
        _spell_out_controller(document.data)
        section, _, key = assignment.partition("=")[0].strip().lower().partition(".")
        if section == "extends":
            raise InputError(f"{option} {assignment[:80]}: only a file can extend another")
        if section == "seed" and isinstance(listed := document.data.get("seeds"), list):
            document.data["seeds"] = len(listed)  # or the list would hide it
        document.override(assignment, option)
        _anchor_files(document, Path.cwd())
        if section in _FROM_FILES and key == "from":
            _take_in(document, section, on_top=True)  # as any other override does, it wins
    for section in _FROM_FILES:
        _take_in(document, section, on_top=False)


def named_files(keys: dict[str, Any]) -> Iterator[tuple[Any, Any, KeyPath]]:
    """Each place where a file is named: what holds the name, its key there, and its whole path."""
    for section, key in _PATHS:
        if isinstance(holder := keys.get(section), dict) and isinstance(holder.get(key), str):
            yield holder, key, (section, key)
    for index, name in enumerate(keys["files"] if isinstance(keys.get("files"), list) else ()):
        if isinstance(name, str):
            yield keys["files"], index, ("files", index)


def refuse_missing_files(keys: dict[str, Any], source: str) -> None:
    """Raises `InputError`."""
    for holder, key, path in named_files(keys):
        if not os.path.exists(holder[key]):
            raise InputError(f"{source}: {dotted(path)}: there is no {holder[key]}")


def relative_to(keys: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A copy, for a file in that folder."""
    keys = copy.deepcopy(keys)
    for holder, key, _ in _named_paths(keys):
        path = Path(holder[key])
        holder[key] = os.path.relpath(path.parent.resolve() / path.name, folder.resolve())
    return keys


def _extended(path: Path, heirs: tuple[Path, ...]) -> Document:
    document = Document.read(path)
    _anchor_files(document, path.parent)
    if (named := document.data.pop("extends", None)) is None:
        return document
    place, chain = document.place(("extends",)), (*heirs, path)
    if not isinstance(named, str) or "\0" in named:
        raise InputError(f"{place}: extends names one file, or one built-in scenario")
    try:
        base_path = locate(named, path.parent)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    if not os.path.isfile(base_path):
        raise InputError(f"{place}: there is no file {base_path}")
    if any(base_path.samefile(one) for one in chain):
        circle = " extends ".join(one.name for one in (*chain, base_path))
        raise InputError(f"{place}: extends goes in a circle: {circle}")
    if len(chain) > MAX_BASES:
        raise InputError(f"{place}: extends goes through more than {MAX_BASES} files")
    base = _extended(base_path, chain)
    if base.data.get("format", 1) != 1:
        raise InputError(f"{base.place(('format',))}: this release reads format 1")
    for one in (base, document):
        override(one, ())
        _spell_out_controller(one.data)
    ours, theirs = (one.data.get("controller") for one in (document, base))
    if isinstance(ours, dict) and isinstance(theirs, dict) and _is_another_controller(ours, theirs):
        del base.data["controller"]
    inherited = {key: value for key, value in base.data.items() if key not in _NOT_INHERITED}
    # A section with nothing in it, as when its keys are commented out, changes nothing.
    own = {
        key: value
        for key, value in document.data.items()
        if value is not None or key not in inherited
    }
    document.rest_on(base, _laid_over(inherited, own))
    return document


def _laid_over(under: Any, over: Any) -> Any:
    """Sections are merged. A list or a draw is replaced whole."""
    if not all(isinstance(one, dict) and not is_draw(one) for one in (under, over)):
        return over
    return under | {key: _laid_over(under.get(key), value) for key, value in over.items()}


def _is_another_controller(ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    kind = str(theirs.get("kind", "fmu" if "file" in theirs else "antisway")).lower()
    return str(ours.get("kind", kind)).lower() != kind


def _spell_out_controller(keys: dict[str, Any]) -> None:
    if isinstance(kind := keys.get("controller"), str):
        keys["controller"] = {"kind": kind}  # so that its params can be set


def _take_in(document: Document, section: str, *, on_top: bool) -> None:
    """The file that a section comes from, if it names one."""
    keys = document.data.get(section)
    if not (isinstance(keys, dict) and isinstance(keys.get("from"), str)):
        return
    other = Document.read(path := Path(keys.pop("from")))
    if not isinstance(theirs := other.data.get(section), dict) or "from" in theirs:
        raise InputError(f"{path}:1: it needs a {section} section, with keys of its own")
    if other.data.get("format", 1) != 1:
        raise InputError(f"{other.place(('format',))}: this release reads format 1")
    if on_top and theirs.get("kind", keys.get("kind")) != keys.get("kind"):
        keys.clear()  # they are another controller's
    _anchor_files(other, path.parent)
    document.take_in(section, other, on_top=on_top)


def _anchor_files(document: Document, folder: Path) -> None:
    """Makes each path absolute."""
    for section in _FROM_FILES:
        keys = document.data.get(section)
        if isinstance(keys, str) and keys.lower().endswith((".yaml", ".yml")):
            document.data[section] = {"from": keys}
    if "command" in document.data:
        document.data.setdefault("command_in", ".")
    for holder, key, path in _named_paths(document.data):
        if "\0" in holder[key]:
            document.refuse([(path, "a path cannot hold a NUL character")])
        holder[key] = str(folder.absolute() / holder[key])


def _named_paths(keys: dict[str, Any]) -> Iterator[tuple[Any, Any, KeyPath]]:
    yield from named_files(keys)
    if isinstance(keys.get("command_in"), str):
        yield keys, "command_in", ("command_in",)
