"""The manual against the product."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cranelab.scenarios import load_scenario
from docs.generate import reference_text

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def test_the_reference_is_that_of_todays_schemas():
    text = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert text == reference_text(), "run `python docs/generate.py reference`"
    assert "| `weather.wind_mps` | `0.0` | 0 to 40 |" in text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        headings = re.findall(r"(?m)^#+ (.*)", prose(target)) if anchor and target.exists() else []
        anchors = [re.sub(r"[^\w\- ]", "", one.lower()).replace(" ", "-") for one in headings]
        broken += [link] * (not target.exists() or bool(anchor and anchor not in anchors))
    assert broken == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    names = (str(page.relative_to(ROOT)) for page in PAGES if page.name != "README.md")
    assert [name for name in names if f"({name})" not in readme] == []


def test_the_example_scenario_loads_and_takes_its_overrides(tmp_path):
    page = (ROOT / "docs" / "scenarios.md").read_text("utf-8")
    (path := tmp_path / "example.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    scenario = load_scenario(path, re.findall(r"^\| `--set '?(.*?)'?`", page, re.MULTILINE))
    assert (scenario.name, scenario.faults[0].at_s) == ("gusty-pick", 3)
    assert (scenario.weather.wind_mps, scenario.expect.time_s) == (0, None)


@pytest.mark.parametrize("name", ["control", "qa", pytest.param("field", marks=pytest.mark.alone)])
def test_a_tutorials_commands_run(name, tmp_path):
    text = (ROOT / "docs" / "tutorials" / f"{name}.md").read_text("utf-8")
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", text)
    assert len(blocks) >= 3
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    done = subprocess.run(
        ["bash", "-e", "-c", "".join(blocks)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout + done.stderr
