"""A user's YAML as plain data, with the place that each value came from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq, TaggedScalar
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.scalarbool import ScalarBoolean

from cranelab.core.errors import InputError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 16
MAX_VALUES = 20_000  # once aliases are expanded

KeyPath = tuple[str | int, ...]


@dataclass
class Document:
    data: dict[str, Any] = field(default_factory=dict)
    _places: dict[KeyPath, str] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Document":
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        document = cls()
        document._places[()] = f"{path}:1"
        tree = _parse(content, str(path))
        if not isinstance(tree, CommentedMap):
            found = "is empty" if tree is None else "is not a set of keys"
            raise InputError(f"{path}:1: the file {found}; a scenario has lines such as 'seed: 1'")
        document.data = document._plain(tree, (), str(path), numbered=True)
        return document

    def override(self, assignment: str) -> None:
        """Apply `KEY=VALUE` from the command line. Dots nest, and a number picks from a list."""
        source = f"--set {assignment[:80]}"
        key, equals, text = assignment.partition("=")
        if not equals or not all(key.strip().split(".")):
            raise InputError(f"{source}: write it as KEY=VALUE, such as weather.wind_mps=8")
        if not text.strip():
            raise InputError(f"{source}: the value is missing")
        *parents, last = path = tuple(
            int(part) if part.isdecimal() else part for part in key.strip().lower().split(".")
        )
        holder: Any = self.data
        try:
            for depth, part in enumerate(parents):
                if isinstance(holder, dict) and holder.get(part) is None:
                    holder[part] = {}
                    self._places[path[: depth + 1]] = source
                holder = holder[part]
            self._places[path] = source
            tree = _parse(text.encode(errors="replace"), source, numbered=False)
            holder[last] = self._plain(tree, path, source, numbered=False)
        except (IndexError, TypeError):
            raise InputError(f"{source}: {dotted(tuple(parents))} has no part '{last}'") from None

    def place(self, path: KeyPath) -> str:
        """File and line of a value, or of the nearest section around it that was written."""
        return next(
            self._places[path[:length]]
            for length in range(len(path), -1, -1)
            if path[:length] in self._places
        )

    def _plain(self, node: Any, path: KeyPath, source: str, *, numbered: bool) -> Any:
        if len(path) > MAX_DEPTH or len(self._places) > MAX_VALUES:
            limit = (
                f"more than {MAX_VALUES} values or {MAX_DEPTH} levels, once aliases are expanded"
            )
            raise InputError(f"{self.place(path)}: {limit}")

        def child(key: str | int, written_as: Any) -> Any:
            line = (node.lc.data or {}).get(written_as) if numbered else None
            self._places[(*path, key)] = f"{source}:{line[0] + 1}" if line else self.place(path)
            return self._plain(node[written_as], (*path, key), source, numbered=numbered)

        if isinstance(node, CommentedSeq):
            return [child(index, index) for index in range(len(node))]
        if isinstance(node, CommentedMap):
            plain = {}
            for written_as in node:
                key = str(written_as).lower()
                value = child(key, written_as)
                if key in plain:
                    raise InputError(f"{self.place((*path, key))}: duplicate key '{written_as}'")
                plain[key] = value
            return plain
        if isinstance(node, TaggedScalar):
            raise InputError(f"{self.place(path)}: tags such as {node.tag} are not allowed")
        if isinstance(node, bool | ScalarBoolean):
            return bool(node)
        return next((kind(node) for kind in (int, float, str) if isinstance(node, kind)), node)


def dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))


def _parse(content: bytes, source: str, *, numbered: bool = True) -> Any:
    if len(content) > MAX_BYTES:
        raise InputError(f"{source}: larger than the limit of {MAX_BYTES // 1024} KiB")
    yaml = YAML(typ="rt")
    yaml.max_depth = MAX_DEPTH
    try:
        return yaml.load(content)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        place = f"{source}:{mark.line + 1}" if mark and numbered else source
        cause = str(error.problem or error.context)
        if "'\\t'" in cause:
            cause = "a tab; YAML is indented with spaces"
        elif "depth" in cause:
            cause = f"nested more than {MAX_DEPTH} levels deep"
        elif error.context_mark and numbered and "duplicate" not in cause:
            cause += f" ({error.context}, from line {error.context_mark.line + 1})"
        raise InputError(f"{place}: {cause}") from None
    except YAMLError as error:
        line = content[: getattr(error, "position", 0)].count(b"\n") + 1
        raise InputError(f"{source}:{line}: not plain text; save the file as UTF-8") from None
    except (ValueError, TypeError, KeyError, AssertionError) as error:
        raise InputError(f"{source}: a value cannot be read: {error}") from None
