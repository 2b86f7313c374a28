"""Makes the parts of the manual that the product makes: `python docs/generate.py [PART]...`."""

import io
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cranelab.scenarios.data_cases import EvalConfig, ReplayConfig
from cranelab.scenarios.document import as_value
from cranelab.scenarios.plan import ScenarioFile
from cranelab.scenarios.rig import Rig

DOCS = Path(__file__).parent
Schema = dict[str, Any]

_HEAD = """# Reference of keys

Generated from the schemas by `python docs/generate.py reference`. A key's name ends in its unit.
`N` stands for an item's number in a list, and `NAME` for a name. [Scenarios](scenarios.md) and
[the rig file](rig-file.md) explain the formats.
"""
_TABLE = "| Key | Default | Values | Meaning |\n|---|---|---|---|"
_KINDS = {"string": "text", "boolean": "`true`, `false`", "object": "keys", "null": ""}


class Keys:
    """The rows of one schema. A section that comes again refers to where it first came."""

    def __init__(self, model: Any) -> None:
        with warnings.catch_warnings(action="ignore"):  # of defaults that are not JSON
            self.root = model.model_json_schema()
        self._first: dict[str, str] = {}

    def rows(self, path: str, field: Schema, *, required: bool = False) -> Iterator[str]:
        sections = list(self._sections(path, field))
        new = [(at, name) for at, name in sections if self._first.setdefault(name, at) == at]
        if not new or "description" in field:
            values = [f"as `{self._first[name]}`" for _, name in sections if not new]
            default = field.get("default")
            shown = "" if default in (None, "", {}, []) or sections else f"`{as_value(default)}`"
            cells = (f"`{path}`", "required" if required else shown, ", ".join(values))
            cells = (*cells[:2], cells[2] or ("" if new else _values(field)))
            yield f"| {' | '.join(cells)} | {' '.join(field.get('description', '').split())} |"
        for at, name in new:
            section = self.root["$defs"][name]
            for key, inner in section["properties"].items():
                yield from self.rows(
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
    if options := field.get("anyOf"):
        return " or ".join(dict.fromkeys(filter(None, map(_values, options))))
    if "enum" in field or "const" in field:
        return ", ".join(f"`{one}`" for one in field.get("enum", [field.get("const")]))
    if "prefixItems" in field:
        return f"[{', '.join(map(_values, field['prefixItems']))}]"
    if field.get("type") == "array":
        return f"a list of {_values(field['items'])}"
    if field.get("type") not in ("number", "integer"):
        return _KINDS.get(field.get("type", ""), "any")
    low = field.get("minimum", field.get("exclusiveMinimum"))
    high = field.get("maximum", field.get("ge"))
    start = "" if low is None else f"{'over ' * ('exclusiveMinimum' in field)}{low:g}"
    if high is not None:
        span = f"{start} to {high:.10g}" if start else f"up to {high:g}"
    else:
        span = start + " or more" * ("minimum" in field)
    whole = field["type"] == "integer"
    return (
        (f"whole, {span}" if whole else span) if span else "a whole number" if whole else "a number"
    )


def _tables(model: Any, only: str = "") -> Iterator[str]:
    keys, plain, tables = Keys(model), [], []
    for name, field in keys.root["properties"].items():
        if only in ("", name):
            required = name in keys.root.get("required", ())
            # The members of a union repeat the keys that they share.
            rows = list(dict.fromkeys(keys.rows(name, field, required=required)))
            plain += rows * (len(rows) == 1)
            tables += [f"### {name}\n\n" + "\n".join([_TABLE, *rows])] * (len(rows) > 1)
    yield from ["\n".join([_TABLE, *plain])] * bool(plain)
    yield from tables


def reference_text() -> str:
    parts = [_HEAD.rstrip(), "## Scenarios", *_tables(ScenarioFile), "## Cases on data"]
    parts += [*_tables(EvalConfig, "eval"), *_tables(ReplayConfig, "replay")]
    return "\n\n".join([*parts, "## Rig files", *_tables(Rig)]) + "\n"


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
