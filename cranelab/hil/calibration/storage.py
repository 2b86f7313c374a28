"""A calibration file's YAML, XML or JSON as one kind of tree, with every value left as text."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent

from cranelab.core.errors import InputError
from cranelab.core.files import read_just_past
from cranelab.core.text import decoded

MAX_BYTES = 2**20
MAX_DEPTH = 12

_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
_DIRECTIVE = re.compile(r"\A(\s*)%YAML[: ][^\r\n]*")  # OpenCV's %YAML:1.0 is not YAML
_JSON_COMMENT = re.compile(r"^[ \t]*//.*", re.MULTILINE)  # nor are its comments JSON
# OpenCV ends a key at its colon, where YAML needs a space too.
_BLOCK_KEY = re.compile(r"(?<![^\r\n]) *(?:- +)?[A-Za-z_][\w.-]* *:(?=\S)")
_FLOW_MAPPING = re.compile(r"\{[^{}]*\}")
_FLOW_KEY = re.compile(r"[{,]\s*[A-Za-z_][\w.-]* *:(?=\S)")


def read_tree(path: Path) -> dict[str, Any]:
    """Keys lose their case and underscores, as tools spell the same one in many ways."""
    text = _text(path)
    # The content decides: OpenCV's tutorial writes XML under any suffix.
    parse = {"<": _xml, "{": _json}.get(text.lstrip()[:1], _yaml)
    tree = parse(path, text)
    if not isinstance(tree, dict) or not tree:
        found = f"it begins {text.lstrip()[:30]!r}" if text.strip() else "it is empty"
        raise InputError(f"{path}:1: not a calibration file of OpenCV, ROS or Kalibr; {found}")
    return tree


def _text(path: Path) -> str:
    if not os.path.isfile(path):  # opening a pipe would wait for ever
        raise InputError(f"{path}: no such calibration file")
    content = read_just_past(path, MAX_BYTES)
    if len(content) > MAX_BYTES:
        cause = f"larger than the limit of {MAX_BYTES // 2**20} MiB"
        raise InputError(f"{path}: {cause}; save it without the boards' points")
    text = decoded(content)
    if "\0" in text:
        raise InputError(f"{path}:1: not plain text; a calibration file is UTF-8 YAML, XML or JSON")
    return text


def _yaml(path: Path, text: str) -> Any:
    text = _BLOCK_KEY.sub(r"\g<0> ", _DIRECTIVE.sub(r"\1", text))
    text = _FLOW_MAPPING.sub(lambda flow: _FLOW_KEY.sub(r"\g<0> ", flow[0]), text)
    try:
        depth = 0
        for event in YAML(typ="base").parse(text):
            depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
            if depth > MAX_DEPTH or isinstance(event, AliasEvent):
                cause = _TOO_DEEP if depth > MAX_DEPTH else "write out the value of this alias"
                raise InputError(f"{path}:{event.start_mark.line + 1}: {cause}")
        documents = [one for one in YAML(typ="base").load_all(text) if one]
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = str(error.problem or error.context).partition(" with value")[0]
        line = mark.line if mark else 0
        found = "".join(text.splitlines()[line : line + 1]).strip()[:60]
        raise InputError(f"{path}:{line + 1}: not YAML at {found!r}: {cause}") from None
    except (YAMLError, ValueError, TypeError, AssertionError):
        raise InputError(f"{path}: cannot be read as YAML, XML or JSON") from None
    if len(documents) > 1:
        raise InputError(f"{path}: it holds {len(documents)} documents; keep only one")
    return _plain(path, documents[0], 0) if documents else None


def _json(path: Path, text: str) -> Any:
    try:
        tree = json.loads(
            _JSON_COMMENT.sub("", text),
            parse_int=str,
            parse_float=str,
            object_pairs_hook=lambda pairs: _keyed(path, pairs),
        )
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{path}: {_TOO_DEEP}") from None
    return _plain(path, tree, 0)


def _xml(path: Path, text: str) -> Any:
    try:
        return _plain(path, ElementTree.fromstring(text.lstrip(), forbid_dtd=True), 0)
    except ParseError as error:
        raise InputError(f"{path}:{error.position[0]}: broken XML: {error}") from None
    except DefusedXmlException:
        raise InputError(f"{path}: a DOCTYPE is not allowed; remove it") from None


def _plain(path: Path, node: Any, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise InputError(f"{path}: {_TOO_DEEP}")
    if isinstance(node, Element):
        if not len(node):
            return (node.text or "").strip().strip('"')
        is_list = all(child.tag == "_" for child in node)
        node = list(node) if is_list else _keyed(path, ((child.tag, child) for child in node))
    if isinstance(node, dict):
        return _keyed(path, ((key, _plain(path, one, depth + 1)) for key, one in node.items()))
    return [_plain(path, one, depth + 1) for one in node] if isinstance(node, list) else str(node)


def _keyed(path: Path, pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    keyed = {}
    for written, value in pairs:
        if (key := str(written).lower().replace("_", "")) in keyed:
            raise InputError(f"{path}: {str(written)[:40]} is given twice")
        keyed[key] = value
    return keyed
