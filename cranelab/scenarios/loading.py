"""From a file or a built-in name, and overrides, to a valid scenario."""

import os
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from cranelab.core.errors import InputError
from cranelab.core.fields import KeyPath
from cranelab.scenarios.document import Document
from cranelab.scenarios.feasibility import conflicts
from cranelab.scenarios.problems import MOST_SHOWN, explain
from cranelab.scenarios.schema import Scenario

_FROM_FILES = ("crane", "controller")
_PATHS = (
    *((section, "from") for section in _FROM_FILES),
    ("perception", "model"),
    ("perception", "people_model"),
    ("perception", "file"),
    ("controller", "file"),
    ("weather", "wind_file"),
)
_LIBRARY = Path(__file__).parent / "library"


def built_in_names() -> list[str]:
    return sorted(path.stem for path in _LIBRARY.glob("*.yaml"))


def load_scenario(
    source: str | Path,
    overrides: Sequence[str] = (),
    *,
    seed: int | None = None,
    flown: bool = True,
) -> Scenario:
    """`overrides` are `KEY=VALUE`, as on the command line. Raises `InputError`.

    One that is only to be pictured, and not `flown`, may have a lens too narrow to land by.
    """
    path = _locate(source)
    document = Document.read(path)
    document.data.setdefault("name", path.stem[:200])
    _anchor_files(document, path.parent)
    return _validated(
        document,
        [*overrides, *([] if seed is None else [f"seed={seed}"])],
        partial(conflicts, flown=flown),
    )


def changed_scenario(scenario: Scenario, overrides: Sequence[str]) -> Scenario:
    """For one that has already been flown, so only its keys are checked."""
    keys = scenario.model_dump(mode="json", exclude_none=True)
    if any(one.strip().lower().startswith("crane.preset") for one in overrides):
        raise InputError("--set crane.preset: a recording states every key, so add --scenario pick")
    if any(one.strip().lower().startswith("controller.kind") for one in overrides):
        del keys["controller"]["params"]  # they are the old kind's
    return _validated(Document(keys, {(): "the recorded scenario"}), overrides, lambda _: ())


def _validated(
    document: Document,
    overrides: Sequence[str],
    find_conflicts: Callable[[Scenario], Iterable[tuple[KeyPath, str]]],
) -> Scenario:
    for assignment in overrides:
        if isinstance(kind := document.data.get("controller"), str):
            document.data["controller"] = {"kind": kind}  # so that its params can be set
        document.override(assignment)
        _anchor_files(document, Path.cwd())
        section, _, key = assignment.partition("=")[0].strip().lower().partition(".")
        if section in _FROM_FILES and key == "from":
            _take_in(document, section, on_top=True)  # as any other override does, it wins
    for section in _FROM_FILES:
        _take_in(document, section, on_top=False)
    try:
        scenario = Scenario.model_validate(document.data)
        problems = list(find_conflicts(scenario))
    except ValidationError as error:
        problems = [explain(detail, Scenario) for detail in error.errors()[:MOST_SHOWN]]
    document.refuse(problems)
    return scenario


def _locate(source: str | Path) -> Path:
    path, names = Path(source), built_in_names()
    if str(source).lower() in names and not path.is_file():
        return _LIBRARY / f"{str(source).lower()}.yaml"
    if path.suffix or len(path.parts) > 1 or os.path.exists(path):
        return path
    nearest = get_close_matches(str(source), names, 1)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"those are {', '.join(names)}"
    raise InputError(f"{source}: no such file or built-in scenario; {hint}")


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
    for section, key in _PATHS:
        keys = document.data.get(section)
        if isinstance(keys, dict) and isinstance(keys.get(key), str):
            keys[key] = str(folder.absolute() / keys[key])
