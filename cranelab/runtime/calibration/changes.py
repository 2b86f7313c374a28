"""A calibration's figures, put into a new copy of the rig file."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from cranelab.core.camera import Mount
from cranelab.core.errors import InputError
from cranelab.core.units import Floats, Vec3
from cranelab.results import folder as folders
from cranelab.scenarios.rig import Rig
from cranelab.scenarios.rig_loading import load_rig

Changes = dict[tuple[str, str, str], float | list[float]]  # by section, part and key

# A figure holds only for a part that is read as it was in the recording.
_MUST_MATCH = {"axes": ("sign", "position_m", "position_deg"), "cameras": ("lens", "corner")}


def aim_changes(camera: Mount, position_m: Floats | Vec3) -> Changes:
    right, _, forward = np.array(camera.rotation).T
    values = {
        "position_m": np.round(position_m, 4),
        "forward": forward.round(5),
        "right": right.round(5),
    }
    return {("cameras", camera.name, key): (one + 0.0).tolist() for key, one in values.items()}


def as_lines(changes: Changes, rig: Rig) -> Iterator[str]:
    """As a rig file would have them, each with the value that `rig` has."""
    old, last = rig.stored(), ("", "")
    for (section, part, key), value in changes.items():
        if section != last[0]:
            yield f"{section}:"
        if (section, part) != last:
            yield f"  {part}:"
        yield f"    {f'{key}: {value}':44} # was {old[section][part][key]}"
        last = section, part


def load_recorded_rig(path: Path, recorded: Rig, changes: Changes) -> Rig:
    """Raises `InputError` unless the changes hold for it as they do for `recorded`."""
    rig = load_rig(path)
    now, then = rig.stored(), recorded.stored()
    for section, part, _ in changes:
        is_streamed = section == "cameras" and not os.path.isabs(then[section][part]["source"])
        for key in _MUST_MATCH[section] + ("source",) * is_streamed:
            if now[section].get(part, {}).get(key) != then[section][part].get(key):
                cause = f"{section}.{part}.{key} is not as in the recording"
                raise InputError(f"{path}: {cause}; give the rig file that it was made with")
    return rig


def check_is_new(out: Path) -> None:
    if os.path.lexists(out):
        raise InputError(f"{out}: already exists; choose another --out")
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{out}: --out must name a .yaml file")
    if not os.path.isdir(out.parent):
        raise InputError(f"{out}: cannot be written: {out.parent} is not a folder")


def write_copy(path: Path, out: Path, changes: Changes) -> None:
    """It is kept only if it loads, and differs from the original in nothing but the changes."""
    wanted = load_rig(path).stored()
    for (section, part, key), value in changes.items():
        wanted[section][part][key] = value
    check_is_new(out)
    with folders.writing(out):
        folders.write_new(out, _edited(path, changes))
    try:
        _check_copy(path, out, wanted)
    except BaseException:
        out.unlink()
        raise


def _check_copy(path: Path, out: Path, wanted: dict[str, Any]) -> None:
    try:
        if _comparable(load_rig(out).stored()) == _comparable(wanted):
            return
        cause = "other values would change with it; make the changes by hand"
    except InputError as error:
        cause = f"it would not load: {error}"
    if out.absolute().parent.resolve() != path.absolute().parent.resolve():
        cause = f"{path} names files relative to its folder, so put the copy beside it ({cause})"
    raise InputError(f"{out}: not written: {cause}")


def _comparable(stored: Any) -> Any:
    """Without the name, which is the file's by default, and with one spelling of each path."""
    if isinstance(stored, dict):
        return {key: _comparable(value) for key, value in stored.items() if key != "name"}
    return os.path.realpath(stored) if isinstance(stored, str) and os.path.isabs(stored) else stored


def _edited(path: Path, changes: Changes) -> str:
    yaml = YAML(typ="rt")
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    tree = yaml.load(path.read_bytes().replace(b"\r\n", b"\n"))
    for (section, part, key), value in changes.items():
        parts = tree[_spelling(tree, section)]
        _set_apart(parts, key)
        section = parts[_spelling(parts, part)]
        section[_spelling(section, key)] = _on_one_line(value)
    text = io.StringIO()
    yaml.dump(tree, text)
    return text.getvalue()


def _spelling(section: CommentedMap, key: str) -> Any:
    return next((written for written in section if str(written).lower() == key), key)


def _set_apart(parts: CommentedMap, key: str) -> None:
    """Give each part its own value of `key`, where an alias or a merge made them share one."""
    met: list[CommentedMap] = []
    for name, section in list(parts.items()):
        if not isinstance(section, CommentedMap):
            continue
        if any(section is other for other in met):
            parts[name] = CommentedMap((one, _on_one_line(value)) for one, value in section.items())
        elif (written := _spelling(section, key)) in section:
            section[written] = section[written]
        met.append(section)


def _on_one_line(value: Any) -> Any:
    if isinstance(value, dict):
        value = CommentedMap((key, _on_one_line(inner)) for key, inner in value.items())
    elif isinstance(value, list):
        value = CommentedSeq(map(_on_one_line, value))
    else:
        return value
    value.fa.set_flow_style()
    return value
