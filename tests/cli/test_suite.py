import json
import os
import shlex
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import junitparser
import pytest
import xmlschema
from playwright.sync_api import expect
from ruamel.yaml import YAML
from typer.testing import CliRunner

from cranelab.cli.main import app
from tests.browser import browser_page
from tests.hil.peers.needs import need
from tests.studies.batch.users import project

STORED = Path(__file__).parents[1] / "stored" / "format-1"
JENKINS_SCHEMA = Path(sys.prefix) / "junit-10.xsd"
HOSTILE = "=<script>x</script> \"'`|[a](b) @c ../../d \x1b"


def invoke(*arguments):
    return CliRunner().invoke(app, arguments)


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


@pytest.fixture(scope="module")
def red(tmp_path_factory):
    """A suite with every kind of case, of which two fail."""
    folder = tmp_path_factory.mktemp("red")
    suite = project(folder, good="seeds: 2")
    (suite / "<b> 'x'.yaml").write_text(
        f"extends: _base.yaml\nname: {json.dumps(HOSTILE)}\ndescription: {json.dumps(HOSTILE)}\n"
        "seed: 3\nweather: {wind_mps: {uniform: [1, 5]}}\nexpect: {lowest_height_m: {min: 9}}"
    )
    labels = STORED / "dataset" / "annotations.json"
    (suite / "holes.yaml").write_text(
        f"eval: {{subject: holes, labels: {labels}}}\nexpect: {{images: {{min: 1}}}}"
    )
    assert (
        invoke("run", str(suite / "good.yaml"), "--no-report", "--out", str(folder / "f")).exit_code
        == 0
    )
    (suite / "same.yaml").write_text("replay: {recording: ../f}")
    (suite / "other.yaml").write_text("replay: {recording: ../f, set: [controller=pid]}")
    (suite / "flaky.yaml").write_text("tags: [quarantine]")
    options = ["--out", str(folder / "out"), "--junit", str(folder / "j.xml")]
    done = invoke("suite", str(suite), *options, "--skip-tag", "quarantine")
    assert done.exit_code == 1, done.output
    return folder, json.loads((folder / "out" / "suite.json").read_text()), done.output


def test_each_kind_of_case_is_judged(red):
    assert {case["id"]: case["status"] for case in red[1]["cases"]} == {
        "<b> 'x'": "failed",
        "good": "passed",
        "holes": "passed",
        "other": "failed",
        "same": "passed",
    }


def test_a_skipped_case_is_listed_everywhere(red):
    assert [case["id"] for case in red[1]["skipped"]] == ["flaky"]
    pages = [(red[0] / "out" / name).read_text() for name in ("index.html", "summary.md")]
    for text in (red[2], *pages):
        assert all(words in text for words in ("flaky", "3 of 6 cases passed", "1 skipped"))


def test_another_program_reads_the_junit_file(red):
    [suite] = junitparser.JUnitXml.fromfile(str(red[0] / "j.xml"))
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (6, 2, 0, 1)
    assert [case.name for case in suite if case.is_skipped] == ["flaky"]
    first = next(iter(suite))
    assert first.name == HOSTILE.replace("\x1b", "\\x1b")
    assert "lowest_height_m" in first.result[0].message


def test_the_junit_file_fits_jenkinss_schema(red):
    need(JENKINS_SCHEMA.name)
    assert list(xmlschema.XMLSchema(JENKINS_SCHEMA).iter_errors(red[0] / "j.xml")) == []


def test_a_failure_has_its_video_and_report_and_names_stay_text(red):
    out = red[0] / "out"
    html = (out / "index.html").read_text()
    tags = Tags(html).found
    assert not {"script", "b"} & {tag for tag, _ in tags}
    links = [named.get("src") or named["href"] for tag, named in tags if tag in ("video", "a")]
    assert [Path(link).name for link in links] == ["video.mp4", "report.html", "report.html"]
    assert all((out / link).stat().st_size > 1000 for link in links)
    assert html.index("other") < html.index("<td>good")
    assert sorted(os.listdir(red[0])) == ["f", "j.xml", "out", "suite"]
    prose = [line for line in (out / "summary.md").read_text().split("\n") if line[:4] != "    "]
    assert "<b>" not in "".join(prose)
    assert "\x1b" not in red[2]


def test_in_chromium_a_failures_video_plays_and_one_click_opens_its_report(red):
    with browser_page() as page:
        page.goto((red[0] / "out" / "index.html").as_uri())
        page.locator("video").evaluate("video => video.play()")
        expect(page.locator("video")).to_have_js_property("ended", True)
        page.get_by_role("link", name="Open its report").first.click()
        expect(page.locator("tr.failed")).to_contain_text("lowest_height_m")


def test_a_failures_command_repeats_it(red, tmp_path):
    command = shlex.split(red[1]["cases"][0]["suspects"][0]["command"])
    assert invoke(*command[1:], "--no-report", "--out", str(tmp_path / "again")).exit_code == 1
    first = json.loads((red[0] / "out" / "runs.jsonl").read_text().splitlines()[0])
    again = json.loads((tmp_path / "again" / "result.json").read_text())
    assert again["metrics"] == first["metrics"]
    assert again["scenario"]["weather"]["wind_mps"] == first["drawn"]["weather.wind_mps"]


def test_junit_never_overwrites_another_kind_of_file(tmp_path):
    path = project(tmp_path, a="") / "a.yaml"
    assert invoke("suite", str(path), "--junit", str(path)).exit_code == 2
    assert path.read_text().startswith("extends")


def test_a_command_runs_its_case_and_one_that_dies_is_an_error(tmp_path):
    suite = project(tmp_path, dies=f"command: [{sys.executable}, stack.py]")
    (suite / "stack.py").write_text("raise SystemExit('no licence')")
    done = invoke("suite", str(suite), "--out", str(tmp_path / "out"), "--jobs", "1")
    assert (done.exit_code, "no licence" in done.output) == (1, True)
    assert invoke("run", str(suite / "dies.yaml")).exit_code == 2


@pytest.mark.parametrize("ci", ["github", "gitlab"])
def test_init_writes_a_valid_suite_and_its_pipeline_and_overwrites_nothing(
    ci, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert invoke("init", "qa cases", "--ci", ci).exit_code == 0
    [pipeline] = tmp_path.rglob("*.yml")
    assert "'SUITE': 'qa cases'" in str(YAML(typ="safe").load(pipeline))
    assert len(invoke("suite", "qa cases", "--list").output.splitlines()) == 3
    assert invoke("init", "other", "--ci", ci).exit_code == 2
    assert not (tmp_path / "other").exists()


def test_pytest_collects_scenarios_only_when_asked(tmp_path):
    project(tmp_path, good="tags: [quick]", bad="expect: {attempts: {min: 1}}", slow="")
    (tmp_path / "suite" / "build").mkdir()
    (tmp_path / "suite" / "build" / "unseen.yaml").write_text("seed: 1")

    def pytest_says(*words):
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    assert "no tests ran" in pytest_says()
    said = pytest_says("--cranelab", "--cranelab-jobs", "1", "suite", "-k", "quick or bad")
    assert "1 failed, 1 passed, 2 deselected" in said
    assert "attempts: 0, expected at least 1" in said


def test_pytest_chooses_by_tags_and_leaves_out_no_suite_that_its_settings_name(tmp_path):
    failing = "tags: [quick, xfail, skip]\nexpect: {attempts: {min: 1}}"
    project(tmp_path, bad=failing, other="tags: [quick, slow]", untagged="")
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests" / "test_own.py").write_text("def test_own(): pass")

    def pytest_with(suites, *words):
        (tmp_path / "pytest.ini").write_text(f"[pytest]\ntestpaths=tests\ncranelab_suites={suites}")
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    done = pytest_with("suite", "--cranelab-jobs=1", "--strict-markers", "-m", "quick and not slow")
    assert "1 failed, 3 deselected" in done.stdout
    done = pytest_with("siute")
    assert (done.returncode, "siute" in done.stderr) == (4, True)
