"""A user's YAML as plain data, with the place that each value came from."""

import io
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent
from ruamel.yaml.scalarbool import ScalarBoolean

from cranelab.core.errors import InputError
from cranelab.core.fields import KeyPath, dotted, merged
from cranelab.core.files import read_just_past

MAX_BYTES = 256 * 1024
MAX_DEPTH = 16
MAX_VALUES = 20_000  # once aliases are expanded

NO_BREAK_SPACE = "\u00a0"  # comes with text pasted from web pages and documents
_PLAIN_WORD = re.compile(r"(?!(true|false|null)$)[a-z][a-z0-9_-]*")  # needs no quotes in YAML


class _Constructor(RoundTripConstructor):
    """No key holds a date, so what looks like one stays the text that was written."""


for _kind in ("timestamp", "value"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _, node: node.value)


@dataclass
class Document:
    data: dict[str, Any] = field(default_factory=dict)
    _places: dict[KeyPath, str] = field(default_factory=dict)

    @classmethod
    def read(
        cls,
        path: Path,
        example: str = "a scenario has lines such as 'seed: 1'",
        *,
        quotes_text: bool = True,
    ) -> "Document":
        """Without `quotes_text`, a message never repeats what the file says."""
        content = read_just_past(path, MAX_BYTES)
        document = cls()
        document._places[()] = f"{path}:1"
        try:
            tree = _parse(content, str(path))
        except InputError as error:
            cause = str(error).removeprefix(str(path))
            cause = (
                cause
                if quotes_text
                else re.sub(r"(?s) with value .*|(?<=read): .*|(?<=alias) .*", "", cause)
            )
            raise InputError(f"{path}{cause}") from None
        if not isinstance(tree, CommentedMap):
            found = "is empty" if tree is None else "is not a set of keys"
            raise InputError(f"{path}:1: the file {found}; {example}")
        document.data = document._plain(tree, (), str(path), numbered=True)
        return document

    def override(self, assignment: str, option: str = "--set") -> None:
        """Apply `KEY=VALUE` from the command line. Dots nest, and a number picks from a list."""
        source = f"{option} {assignment[:80]}"
        key, equals, text = assignment.partition("=")
        if not equals or not all(key.strip().split(".")):
            raise InputError(f"{source}: write it as KEY=VALUE, such as weather.wind_mps=8")
        if not text.strip():
            raise InputError(f"{source}: the value is missing")
        parts = key.strip().lower().split(".")
        path = tuple(int(part) if part.isdecimal() and len(part) < 9 else part for part in parts)
        holder: Any = self.data
        for depth, part in enumerate(path):
            if cause := _cannot_hold(holder, part):
                raise InputError(f"{source}: {dotted(path[:depth]) or 'the scenario'} {cause}")
            if depth == len(path) - 1:
                break
            if isinstance(holder, dict) and holder.get(part) is None:
                holder[part] = {}
                self._places[path[: depth + 1]] = source
            holder = holder[part]
        self._places[path] = source
        tree = _parse(text.encode(errors="replace"), source, numbered=False)
        holder[path[-1]] = self._plain(tree, path, source, numbered=False)

    def put(self, section: str, value: Any, place: str) -> None:
        """Replace a whole section. Its problems are then said to be at `place`."""
        self.data[section] = value
        self._places = {path: at for path, at in self._places.items() if path[:1] != (section,)}
        self._places[(section,)] = place

    def take_in(self, section: str, other: "Document", *, on_top: bool) -> None:
        """Add the keys of `other`'s section. Where both give one, `on_top` makes `other` win."""
        under, over = (self, other) if on_top else (other, self)
        self.data[section] = merged(under.data[section], over.data[section])
        theirs = {path: place for path, place in other._places.items() if path[:1] == (section,)}
        self._places = self._places | theirs if on_top else theirs | self._places

    def rest_on(self, base: "Document", data: dict[str, Any]) -> None:
        """`data` has the keys of both."""
        self.data, self._places = data, base._places | self._places

    def refuse(self, problems: Iterable[tuple[KeyPath, str]]) -> None:
        """Raises `InputError` with each problem at its place, if there is one."""
        if lines := self.listed(problems):
            raise InputError(lines)

    def listed(self, problems: Iterable[tuple[KeyPath, str]]) -> str:
        return "\n".join(
            dict.fromkeys(f"{self.place(where)}: {cause}" for where, cause in problems)
        )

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
        if isinstance(node, bool | ScalarBoolean):
            return bool(node)
        return next((kind(node) for kind in (int, float, str) if isinstance(node, kind)), node)


def _cannot_hold(holder: Any, part: str | int) -> str | None:
    if isinstance(holder, dict):
        return None if isinstance(part, str) else "is not a list in the file; set the whole of it"
    in_list = isinstance(holder, list) and isinstance(part, int) and part < len(holder)
    return None if in_list else f"has no part '{part}'"


def _parse(content: bytes, source: str, *, numbered: bool = True) -> Any:
    if len(content) > MAX_BYTES:
        raise InputError(f"{source}: larger than the limit of {MAX_BYTES // 1024} KiB")
    yaml = YAML(typ="rt")
    yaml.Constructor = _Constructor
    try:
        _check_is_plain(content)
        return yaml.load(content)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        place = f"{source}:{mark.line + 1}" if mark and numbered else source
        cause = str(error.problem or error.context)
        if "'\\t'" in cause:
            cause = "a tab; YAML is indented with spaces"
        elif "another document" in cause:
            cause = "a second document starts here; a file holds only one"
        elif mark and NO_BREAK_SPACE in _lines_up_to(mark):
            cause += "; there is a no-break space on this line or the last, so type a plain one"
        elif error.context_mark and numbered and "duplicate" not in cause:
            cause += f" ({error.context}, from line {error.context_mark.line + 1})"
        raise InputError(f"{place}: {cause}") from None
    except YAMLError as error:
        line = content[: getattr(error, "position", 0)].count(b"\n") + 1
        raise InputError(f"{source}:{line}: not plain text; save the file as UTF-8") from None
    except (ValueError, TypeError, KeyError, AssertionError) as error:
        raise InputError(f"{source}: a value cannot be read: {error}") from None


def _check_is_plain(content: bytes) -> None:
    """Refuse tags, deep nesting and circular aliases before anything is built from them."""
    open_anchors: list[str | None] = []
    for event in YAML(typ="rt").parse(content):
        problem = None
        if isinstance(event, CollectionStartEvent):
            open_anchors.append(event.anchor)
        elif isinstance(event, CollectionEndEvent):
            open_anchors.pop()
        if tag := getattr(event, "tag", None):
            problem = f"tags such as {tag.replace('tag:yaml.org,2002:', '!!')} are not allowed"
        elif isinstance(event, AliasEvent) and event.anchor in open_anchors:
            problem = f"the alias *{event.anchor} is inside what it names"
        elif len(open_anchors) > MAX_DEPTH:
            problem = f"nested more than {MAX_DEPTH} levels deep"
        if problem:
            raise MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _lines_up_to(mark: Any) -> str:
    """The marked line and the one before, where the parser often went astray."""
    lines = str(getattr(mark, "buffer", "")).splitlines()
    return "".join(lines[max(mark.line - 1, 0) : mark.line + 1])


def as_yaml(keys: dict[str, Any]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.default_flow_style = None  # on one line where there is nothing nested
    yaml.width = 200
    yaml.representer.ignore_aliases = lambda data: True
    yaml.dump(keys, text)
    return text.getvalue()


def as_value(value: Any) -> str:
    """On one line, as it would be typed after `KEY=`."""
    if isinstance(value, dict):
        pairs = (f"{key}: {as_value(part)}" for key, part in value.items() if part is not None)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_value, value)) + "]"
    if isinstance(value, str) and _PLAIN_WORD.fullmatch(value):
        return value
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)


def value_of(text: str, source: str) -> Any:
    """What was typed after `KEY=`. Raises `InputError`."""
    tree = _parse(text.encode(errors="replace"), source, numbered=False)
    return Document({}, {(): source})._plain(tree, (), source, numbered=False)


def looked_up(data: Any, key: str) -> Any:
    """The value under a dotted key; None if there is none."""
    try:
        for part in key.split("."):
            data = data[int(part) if isinstance(data, list) else part]
    except (LookupError, TypeError, ValueError):
        return None
    return data
