"""The manual against the schema."""

import re
from pathlib import Path
from typing import get_args

from ruamel.yaml import YAML

from cranelab.core.fields import Section
from cranelab.scenarios import Scenario, load_scenario
from cranelab.scenarios.expect import Bounds

PAGE = (Path(__file__).parents[2] / "docs" / "scenarios.md").read_text(encoding="utf-8")
ROWS = dict(re.findall(r"^\| `([\w.]+)` \| (.*?) ?\|", PAGE.partition("## Keys")[2], re.MULTILINE))


def leaves(section, prefix=""):
    """Each dotted key that holds a value, with its field."""
    for name, field in section.model_fields.items():
        kinds = [field.annotation, *get_args(field.annotation)]
        kinds += [get_args(kind)[0] for kind in kinds if hasattr(kind, "__metadata__")]  # tagged
        inner = [kind for kind in kinds if kind in sections(Section) - {Bounds}]
        for kind in inner:
            yield from leaves(kind, prefix + name + (".N." if field.default == () else "."))
        if not inner:
            yield prefix + name, field


def sections(base):
    return {kind for child in base.__subclasses__() for kind in (child, *sections(child))}


KEYS = dict(leaves(Scenario))


def test_the_manual_lists_every_key_and_no_other():
    assert "`cameras.zone` takes every key of `cameras.spreader`" in PAGE
    shared = {key.replace("spreader", "zone") for key in KEYS if "cameras.spreader" in key}
    assert [key for key in KEYS.keys() - shared if f"`{key}`" not in PAGE] == []
    assert [key for key in ROWS if key not in KEYS] == []


def test_the_manual_gives_the_true_defaults():
    written = {key: cell.strip("`") for key, cell in ROWS.items() if cell.startswith("`")}
    assert len(written) > 70
    defaults = {key: KEYS[key].default for key in written}
    assert {key: YAML(typ="safe").load(text) for key, text in written.items()} == {
        key: list(value) if isinstance(value, tuple) else value for key, value in defaults.items()
    }


def test_the_manuals_example_loads_and_takes_its_overrides(tmp_path):
    (path := tmp_path / "example.yaml").write_text(re.search(r"```yaml\n(.*?)```", PAGE, re.S)[1])
    scenario = load_scenario(path, re.findall(r"^\| `--set '?(.*?)'?`", PAGE, re.MULTILINE))
    assert (scenario.name, scenario.faults[0].at_s) == ("gusty-pick", 3)
    assert (scenario.weather.wind_mps, scenario.expect.time_s) == (0, None)
