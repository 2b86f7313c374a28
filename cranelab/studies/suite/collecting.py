"""From files and folders to the cases of a suite."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from cranelab.core.errors import InputError
from cranelab.core.plugins import hint
from cranelab.scenarios import sources
from cranelab.scenarios.case import Case
from cranelab.scenarios.data_cases import DataCase
from cranelab.scenarios.plan import MAX_RUNS
from cranelab.sim.scene import RendererChoice
from cranelab.studies.batch.job import BatchJob
from cranelab.studies.batch.journal import RUNS
from cranelab.studies.suite.rates import refuse_unreachable

BUILT_IN = "built-in"
MAX_FILES = 20_000
_SUFFIXES = (".yaml", ".yml")
_PROBLEMS_SHOWN = 20
_OF_MANY_RUNS = r"(?i)\s*(seeds?\s*=|expect\.(rates|percentiles))"


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    id: str  # its path within the suite, without the suffix
    source: str  # as it would be typed
    overrides: tuple[str, ...]
    case: Case | DataCase

    @property
    def name(self) -> str:
        case = self.case
        return str(case.document.data["name"]) if isinstance(case, Case) else case.plan.name

    @property
    def seeds(self) -> Sequence[int | None]:
        return self.case.seeds if isinstance(self.case, Case) else [None]

    def job(
        self, seed: int | None, renderer: RendererChoice, *, reported: bool = False
    ) -> BatchJob:
        command = self.command(seed, renderer) if reported else None
        return BatchJob(
            name=self.id,
            case=self.case,
            seed=seed,
            renderer=renderer,
            reported=reported,
            command=command,
        )

    def command(self, seed: int | None, renderer: RendererChoice) -> str:
        """The one that repeats that run; or without a seed, the whole case."""
        if not isinstance(self.case, Case):
            return shlex.join(["cranelab", "suite", self.source])
        whole = seed is None
        sets = (one for one in self.overrides if whole or not re.match(_OF_MANY_RUNS, one))
        options = [*(word for one in sets for word in ("--set", one)), "--renderer", renderer]
        verb = "suite" if whole or self.case.plan.command else "run"
        return shlex.join(
            ["cranelab", verb, self.source, *([] if whole else ["--seed", str(seed)]), *options]
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    tags: Sequence[str] = ()  # any of them
    skip_tags: Sequence[str] = ()
    matching: Sequence[str] = ()  # any of them, in the path or the name
    shard: str | None = None  # such as 2/4


class SkippedCase(BaseModel):
    id: str
    name: str
    description: str
    reason: str


class Collection(NamedTuple):
    """Each list is in the order of the ids."""

    entries: list[Entry]  # to be run
    skipped: list[SkippedCase]
    unselected: list[str]  # the ids that the tags and the filters did not ask for


def collect(
    paths: Sequence[str | Path], overrides: Sequence[str], selection: Selection
) -> Collection:
    """Raises `InputError` with every file's problems."""
    entries, problems = [], []
    for case_id, (source, path) in _files(paths).items():
        try:
            entries.append(load(case_id, source, path, overrides))
        except InputError as error:
            problems.append(str(error))
    _refuse(problems)
    selected = _selected(entries, selection)
    unselected = sorted({entry.id for entry in entries} - {entry.id for entry in selected})
    chosen, skipped = _without_skipped(selected, selection.skip_tags)
    if not chosen:
        raise InputError(f"none of the {len(entries)} cases is chosen, so nothing would be tested")
    share = _share(len(chosen), selection.shard)
    chosen = chosen[share]
    if (count := sum(len(entry.seeds) for entry in chosen)) > MAX_RUNS:
        raise InputError(f"that is {count} runs, and the limit is {MAX_RUNS}; use --shard")
    for entry in chosen:
        try:
            check(entry)
        except InputError as error:
            problems.append(str(error))
    _refuse(problems)
    return Collection(chosen, skipped[share], unselected)


def load(case_id: str, source: str, path: Path, overrides: Sequence[str] = ()) -> Entry:
    document = sources.read(path)
    case = DataCase.of(document, path.parent) or Case.of(document, overrides)
    return Entry(id=case_id, source=source, overrides=tuple(overrides), case=case)


def check(entry: Entry) -> None:
    if isinstance(entry.case, Case):
        entry.case.check()
        refuse_unreachable(entry.case)
    keys = (
        entry.case.document.data if isinstance(entry.case, Case) else entry.case.plan.model_dump()
    )
    sources.refuse_missing_files(keys, entry.source)


def is_case(path: Path) -> bool:
    """What a search found is no case until it is moved out of that search's results."""
    if path.name.startswith("failure-") and path.with_name(RUNS).exists():
        return False
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(("_", "."))


def is_skipped(folder: Path) -> bool:
    return folder.name.startswith((".", "_"))


def cases_below(folder: Path) -> list[Path]:
    """Raises `InputError`."""
    if not (found := list(_below(folder))):
        raise InputError(f"{folder}: there is no .yaml file in it, so nothing would be tested")
    return found


def _files(paths: Sequence[str | Path]) -> dict[str, tuple[str, Path]]:
    """By id: each as it would be typed, and its file."""
    built_in: dict[str, tuple[str, Path]] = {}
    own: dict[str, Path] = {}
    roots = []
    for given in paths:
        if str(given).lower() == BUILT_IN and not os.path.exists(given):
            built_in |= {n: (n, sources.LIBRARY / f"{n}.yaml") for n in sources.built_in_names()}
        elif os.path.isdir(given):
            own |= {os.path.abspath(path): path for path in cases_below(Path(given))}
            roots.append(os.path.abspath(given))
        elif (path := sources.locate(given)) != Path(given):
            built_in[path.stem] = path.stem, path
        else:
            own[os.path.abspath(path)] = path
            roots.append(os.path.dirname(os.path.abspath(path)))
    files, root = built_in, os.path.commonpath(roots or ["/"])
    for absolute, path in own.items():
        case_id = _as_text(str(Path(absolute).relative_to(root).with_suffix("")))
        if case_id in files:
            raise InputError(
                f"{path} and {files[case_id][0]} are both called {case_id}; rename one"
            )
        files[case_id] = _as_text(f"./{path}" if str(path).startswith("-") else str(path)), path
    return dict(sorted(files.items()))


def _as_text(name: str) -> str:
    """A file's name need not be valid Unicode."""
    return name.encode(errors="replace").decode()


def _below(folder: Path) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    count, seen = 0, set()
    for parent, below, names in os.walk(folder, onerror=unreadable, followlinks=True):
        seen.add(os.path.realpath(parent))
        below[:] = [
            name
            for name in sorted(below)
            if not is_skipped(Path(parent, name))
            and os.path.realpath(Path(parent, name)) not in seen
        ]
        for path in filter(is_case, (Path(parent, name) for name in names)):
            if (count := count + 1) > MAX_FILES:
                raise InputError(f"{folder}: it holds more than {MAX_FILES} .yaml files")
            yield path


def _selected(entries: list[Entry], selection: Selection) -> list[Entry]:
    known = sorted({tag for entry in entries for tag in entry.case.plan.tags})
    wanted = {tag.lower() for tag in selection.tags}
    for tag in sorted(wanted - set(known)):
        raise InputError(f"no case has the tag '{tag}'; {hint(tag, known, 'the tags')}")

    def matches(entry: Entry, text: str) -> bool:
        return text.lower() in entry.id.lower() or text.lower() in entry.name.lower()

    for text in selection.matching:
        if not any(matches(entry, text) for entry in entries):
            raise InputError(f"no case has '{text}' in its path or its name")
    return [
        entry
        for entry in entries
        if (not wanted or wanted & set(entry.case.plan.tags))
        and any(matches(entry, text) for text in selection.matching or [""])
    ]


def _without_skipped(
    entries: list[Entry], skip_tags: Sequence[str]
) -> tuple[list[Entry], list[SkippedCase]]:
    """A tag that no case has skips none: a quarantine may well be empty."""
    kept, skipped, unwanted = [], [], {tag.lower() for tag in skip_tags}
    for entry in entries:
        plan = entry.case.plan
        if tags := [tag for tag in plan.tags if tag in unwanted]:
            reason = f"--skip-tag {tags[0]}"
            skipped.append(
                SkippedCase(
                    id=entry.id, name=entry.name, description=plan.description, reason=reason
                )
            )
        else:
            kept.append(entry)
    return kept, skipped


def _share(cases: int, shard: str | None) -> slice:
    """Whole cases, since a rate needs all of its runs."""
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", "1/1" if shard is None else shard)
    if not found or not 1 <= (index := int(found[1])) <= (count := int(found[2])):
        raise InputError(f"--shard {shard}: write it as I/N, from 1/N to N/N")
    if count > cases:
        raise InputError(f"--shard {shard}: there are only {cases} cases to share")
    return slice(index - 1, None, count)


def _refuse(problems: list[str]) -> None:
    if lines := list(dict.fromkeys(problems)):
        if len(lines) > _PROBLEMS_SHOWN:
            lines[_PROBLEMS_SHOWN:] = [f"and {len(lines) - _PROBLEMS_SHOWN} more"]
        raise InputError("\n".join(lines))
