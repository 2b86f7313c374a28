"""Makes the parts of the manual that the product makes: `python docs/generate.py [PART]...`."""

import io
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from cranelab.scenarios.data_cases import EvalConfig, ReplayConfig
from cranelab.scenarios.document import as_value
from cranelab.scenarios.plan import ScenarioFile
from cranelab.scenarios.rig import Rig

DOCS = Path(__file__).parent
Schema = dict[str, Any]

_HEAD = """# Reference of keys

This page is generated from the schemas. A key's name ends in its unit. `N` stands for an item's
number in a list, `NAME` for a name, and braces for each of the names in them. Where the keys of one
row have different defaults, those are in the keys' order. [Scenarios](scenarios.md) and
[the rig file](rig-file.md) explain the formats."""

_KINDS = {"string": "text", "boolean": "`true`, `false`", "object": "keys", "null": ""}
# Sections that many keys take: the name that stands for each, and the heading that lists its keys.
_NAMED = {
    "Bounds": ("BOUNDS", "expect"),
    "AxisConfig": ("AXIS", "axes"),
    "SkewConfig": ("SKEW", "axes"),
    "Tag": ("TAG", "Tags"),
    "Flag": ("FLAG", "Tags"),
    "Value": ("VALUE", "Tags"),
}
_HEADINGS = dict.fromkeys(
    ("spreader", "operator", "outputs", "job"), "spreader, operator, outputs and job"
)


class Row(NamedTuple):
    key: str
    default: str
    values: str
    meaning: str


class Keys:
    """The rows of one schema. A section that comes again refers to where it first came."""

    def __init__(self, model: Any) -> None:
        with warnings.catch_warnings(action="ignore"):  # of defaults that are not JSON
            self.root = model.model_json_schema()
        self._first = {section: name for section, (name, _) in _NAMED.items()}

    def by_heading(self, only: str = "") -> dict[str, list[Row]]:
        """The keys that are no section come first, under no heading."""
        tables: dict[str, list[Row]] = defaultdict(list, {"": []})
        for name, field in self.root["properties"].items():
            if only in ("", name):
                rows = list(self._rows(name, field, required=name in self.root.get("required", ())))
                tables[_HEADINGS.get(name, name) if len(rows) > 1 else ""] += rows
        for section, (name, heading) in _NAMED.items():
            if section in self.root["$defs"] and not only:
                tables[heading] += self._rows(name, {"$ref": section})
        return tables

    def _rows(self, path: str, field: Schema, *, required: bool = False) -> Iterator[Row]:
        sections = list(self._sections(path, field))
        new = [(at, name) for at, name in sections if self._first.setdefault(name, at) == at]
        if not new or "description" in field:
            default = field.get("default")
            shown = "" if default in (None, "", {}, []) or sections else f"`{as_value(default)}`"
            firsts = dict.fromkeys(self._first[name] for _, name in sections)
            same = ", ".join(f"`{one}`" if one.isupper() else f"as `{one}`" for one in firsts)
            values = "" if new else same or _values(field)
            meaning = " ".join(field.get("description", "").split())
            yield Row(path, "required" if required else shown, values, meaning)
        for at, name in new:
            section = self.root["$defs"][name]
            for key, inner in section["properties"].items():
                yield from self._rows(
                    f"{at}.{key}", inner, required=key in section.get("required", ())
                )

    def _sections(self, path: str, field: Schema) -> Iterator[tuple[str, str]]:
        if "$ref" in field:
            yield path, field["$ref"].rpartition("/")[2]
        for option in (*field.get("anyOf", ()), *field.get("oneOf", ())):
            yield from self._sections(path, option)
        for part, inner in (("N", "items"), ("NAME", "additionalProperties")):
            if isinstance(field.get(inner), dict):
                yield from self._sections(f"{path}.{part}", field[inner])


def _values(field: Schema) -> str:
    if "$ref" in field:
        return f"`{_NAMED[field['$ref'].rpartition('/')[2]][0]}`"
    if options := field.get("anyOf"):
        return " or ".join(dict.fromkeys(filter(None, map(_values, options))))
    if "enum" in field or "const" in field:
        return ", ".join(f"`{one}`" for one in field.get("enum", [field.get("const")]))
    if items := list(map(_values, field.get("prefixItems", ()))):
        return f"[{', '.join(items)}]" if len(set(items)) > 1 else f"{len(items)} × [{items[0]}]"
    if field.get("type") == "array":
        return f"list of {_values(field['items'])}"
    if field.get("type") not in ("number", "integer"):
        return _KINDS.get(field.get("type", ""), "any")
    if field["type"] == "integer":
        return ", ".join(filter(None, ("whole", _span(field))))
    return _span(field) or "number"


def _span(field: Schema) -> str:
    high = field.get("maximum", field.get("ge"))
    if "exclusiveMinimum" in field:
        start, endless = f"over {field['exclusiveMinimum']:g}", ""
    elif "minimum" in field:
        start, endless = f"{field['minimum']:g}", " or more"
    else:
        return "" if high is None else f"up to {high:g}"
    return start + endless if high is None else f"{start} to {high:.10g}"


def _merged(rows: Iterable[Row]) -> Iterator[Row]:
    """One row for all the keys that have the same values and meaning."""
    alike: dict[tuple[str, str], dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        alike[row.values, row.meaning][row.key.rpartition(".")[2]].append(row)
    for (values, meaning), by_name in alike.items():
        keys = (_with_braces([row.key for row in same]) for same in by_name.values())
        defaults = [row.default for same in by_name.values() for row in same]
        shown = ", ".join(defaults) if len(set(defaults)) > 1 else defaults[0]
        yield Row(", ".join(f"`{key}`" for key in keys), shown, values, meaning)


def _with_braces(keys: Sequence[str]) -> str:
    """`a.{b,c}.d`, for `a.b.d` and `a.c.d`."""
    if len(keys) == 1:
        return keys[0]
    paths = [key.split(".") for key in keys]
    columns = zip(*paths, strict=False)
    start = [same[0] for same in takewhile(lambda names: len(set(names)) == 1, columns)]
    middles = ",".join(".".join(path[len(start) : -1]) for path in paths)
    return ".".join([*start, f"{{{middles}}}", paths[0][-1]])


def _tables(model: Any, listed: set[Row], only: str = "") -> Iterator[str]:
    """It leaves out the rows that are already `listed`, and adds its own to those."""
    for heading, rows in Keys(model).by_heading(only).items():
        # The members of a union repeat the keys that they share.
        new = [row for row in dict.fromkeys(rows) if row not in listed]
        listed.update(new)
        if heading:
            yield f"### {heading}"
        if new:
            yield _table(list(_merged(new)))


def _table(rows: Sequence[Row]) -> str:
    """Where few keys have a default, it stands beside their values, and has no column."""
    lines: list[Sequence[str]] = [("Key", "Default", "Values", "Meaning"), *rows]
    if sum(row.default.startswith("`") for row in rows) < len(rows) / 3:
        lines = [("Key", "Values", "Meaning")]
        for key, default, values, meaning in rows:
            stated = f"default {default}" if default.startswith("`") else default
            lines.append((key, "; ".join(filter(None, (values, stated))), meaning))
    head, *body = (f"| {' | '.join(cells)} |" for cells in lines)
    return "\n".join([head, "|---" * len(lines[0]) + "|", *body])


def reference_text() -> str:
    listed: set[Row] = set()
    parts = [_HEAD, "## Scenarios", *_tables(ScenarioFile, listed), "## Cases on data"]
    parts += [*_tables(EvalConfig, listed, "eval"), *_tables(ReplayConfig, listed, "replay")]
    return "\n\n".join([*parts, "## Rig files", *_tables(Rig, listed)]) + "\n"


def reference() -> None:
    (DOCS / "reference.md").write_text(reference_text(), "utf-8")


def animation() -> None:
    """The video of `demo`'s report, at twice its speed."""
    import av

    from cranelab.results.recording import Recording
    from cranelab.results.report.video import RATE_HZ, film
    from cranelab.runtime import run

    with tempfile.TemporaryDirectory() as scratch:
        result, folder = run("demo", out=Path(scratch, "run"), report=False, renderer="mesa")
        video = film(result, Recording(folder / "run.mcap"), "mesa", lambda time_s: None)
    with av.open(io.BytesIO(video.mp4)) as container:
        first, *rest = (
            frame.to_image().reduce(2) for frame in list(container.decode(video=0))[::2]
        )
    options = {"duration": 1000 // RATE_HZ, "quality": 55, "loop": 0}
    first.save(DOCS / "pictures" / "demo.webp", save_all=True, append_images=rest, **options)


def console() -> None:
    from playwright.sync_api import expect, sync_playwright

    command = [Path(sys.executable).with_name("cranelab"), "console", "--no-browser"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as served,
        sync_playwright() as playwright,
    ):
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1440, "height": 860})
            page.goto(served.stdout.readline().split()[-1])
            expect(page.locator("#clock")).to_contain_text("10.", timeout=300_000)
            page.click("#pause")
            page.wait_for_timeout(500)
            page.screenshot(path=DOCS / "pictures" / "console.jpg", quality=85)
        finally:
            served.terminate()


def envelope() -> None:
    from cranelab.studies.sweep.study import PICTURE, sweep

    vary = [
        "weather.wind_mps=[0, 4, 8, 12, 16, 20]",
        "weather.visibility_m=[3, 5, 10, 1000]",
        "controller=[antisway, pid]",
    ]
    overrides = ["perception.holes=ideal", "seed=1000000", "seeds=10"]
    swept = sweep("pick", vary, overrides)
    shutil.copy(swept.folder / PICTURE, DOCS / "pictures")
    print(dict(swept.outcomes))


if __name__ == "__main__":
    made = {one.__name__: one for one in (reference, animation, console, envelope)}
    for part in sys.argv[1:] or made:
        made[part]()
