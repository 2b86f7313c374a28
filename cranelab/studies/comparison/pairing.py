"""Which case of B answers to which of A."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cranelab.core.errors import InputError
from cranelab.core.plugins import hint
from cranelab.core.text import listed
from cranelab.studies.comparison.reading import Key, Runs


def paired_names(before: Runs, after: Runs, pairs: Sequence[str]) -> dict[str, str]:
    """A's name for each case that B calls otherwise. `pairs` are `NAME_IN_A=NAME_IN_B`.

    Where each side holds a single case, those two are meant. Raises `InputError`.
    """
    ours, theirs = _cases(before), _cases(after)
    if not pairs and len(ours) == len(theirs) == 1 and ours != theirs:
        return {theirs[0]: ours[0]}
    names: dict[str, str] = {}
    for pair in pairs:
        old, equals, new = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(f"--pair {pair}: write it as NAME_IN_A=NAME_IN_B")
        for name, known, side in ((old, ours, "A"), (new, theirs, "B")):
            if name not in known:
                cure = hint(name, known, "its cases")
                raise InputError(f"--pair {pair}: {side} has no case '{name}'; {cure}")
        if new in names or old in names.values():
            raise InputError(f"--pair {pair}: one of these cases is paired already")
        names[new] = old
    for name in set(names.values()) & (set(theirs) - names.keys()):
        raise InputError(f"--pair: B has a case '{name}' of its own")
    return names


def renamed(runs: Runs, names: Mapping[str, str]) -> Runs:
    return {(names.get(key[0], key[0]), *key[1:]): run for key, run in runs.items()}


def unpaired(runs: Runs, others: Runs) -> dict[str, int]:
    """How many runs have no partner, by case."""
    return dict(sorted(Counter(key[0] for key in runs.keys() - others.keys()).items()))


def why_unpaired(before: Runs, after: Runs) -> str:
    """The first thing in which the runs without a partner differ, as the end of a message."""
    ours, theirs = before.keys() - after.keys(), after.keys() - before.keys()
    if not (ours and theirs):
        return ""
    for part, what in enumerate(("names", "varied keys", "seeds")):
        old, new = ({key[part] for key in keys} for keys in (ours, theirs))
        if old - new and new - old:
            cause = f". The {what} differ: A has {_listed(old - new)}, and B {_listed(new - old)}"
            return f"{cause}; pair them with --pair NAME_IN_A=NAME_IN_B" if part == 0 else cause
    return ""


def _cases(keys: Iterable[Key]) -> list[str]:
    return sorted({key[0] for key in keys})


def _listed(values: Iterable[Any]) -> str:
    return listed((str(value).strip() or "none" for value in sorted(values)), 5)
