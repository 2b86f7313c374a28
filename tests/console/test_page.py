"""In real Chromium, against the command as users start it."""

import json
import re
import signal

import pytest
from playwright.sync_api import expect

from cranelab.runtime import run
from cranelab.scenarios import load_scenario
from tests.browser import browser_page
from tests.runtime.rigs import IDEAL, Program, Served

STALE = re.compile("stale")
PICKY = """
class Picky:
    def __init__(self, gain):
        if gain > 3:
            raise ValueError("too keen")

    def reset(self, spec): ...

    def step(self, estimate, goal, applied, dt_s):
        return applied
"""


class Console(Program):
    def __init__(self, folder, *arguments):
        super().__init__(folder / "console", "console", *arguments, "--no-browser", cwd=folder)
        self.until_it_says("Ctrl-C ends it")
        self.url = re.search(r"http://\S+", self.said)[0]


def click_on(view, *shares):
    box = view.bounding_box()
    for x, y in shares:
        view.click(position={"x": x * box["width"], "y": y * box["height"]})


def test_a_simulation_is_stepped_disturbed_zoned_saved_and_greyed(tmp_path):
    name = "<img src=x onerror=alert(1)>"
    sets = ["--set", "perception.people=ideal", "--set", f"name={name}", "--paused"]
    with Console(tmp_path, "pick", *IDEAL, *sets) as console, browser_page() as page:
        page.goto(console.url)
        expect(page.locator("#name")).to_have_text(name)
        expect(page.locator("#badges")).to_contain_text("ideal sensor")
        expect(page.locator("[data-camera=zone-a] span")).to_have_text("preview")
        page.click("#step")
        expect(page.locator("#clock")).to_have_text("0.02 s")
        expect(page.locator("#readings")).to_contain_text(re.compile(r"True error\d+ mm"))

        yard = page.locator("#yard canvas")
        before = yard.evaluate("canvas => canvas.toDataURL()")
        yard.drag_to(page.locator("#cameras"))
        assert yard.evaluate("canvas => canvas.toDataURL()") != before

        page.get_by_label("Wind").fill("6")
        expect(page.locator("#said")).to_have_text("At the next step, or on Resume: wind 6 m/s")
        page.click("#pause")
        picture = page.locator("[data-camera=zone-a] canvas")
        expect(page.locator("[data-camera=zone-a] span")).to_have_text(re.compile(r"^\d+ ms$"))
        click_on(picture, (0.45, 0.66), (0.6, 0.62), (0.6, 0.68))
        with page.expect_response("**/act") as zoned:
            page.click("[data-zone=warning]")
        assert zoned.value.ok, zoned.value.text()
        expect(page.locator("[data-zone=warning]")).to_be_disabled()
        expect(page.locator("#zones li")).to_contain_text("zones.0: warning")

        expect(page.locator("#guard")).to_have_text("Guard: clear")
        page.get_by_label("effort").fill("0.5")
        page.click("#kick-x")
        page.wait_for_timeout(300)
        page.reload()
        expect(page.get_by_label("effort")).to_have_value("0.5")
        page.get_by_role("button", name="+y").click(delay=100)
        expect(page.locator("#reason")).to_have_text("driven by hand")
        page.click("#auto")
        page.click("#inject")
        expect(page.locator("[data-camera=spreader-a] span")).to_contain_text("blind")
        page.click("#worker")
        expect(page.locator("#reason")).to_contain_text("a person")
        page.fill("#save input", "mine.yaml")
        page.click("#save button")
        expect(page.locator("#said")).to_have_text("Saved as mine.yaml")

        console.process.send_signal(signal.SIGSTOP)
        for part in (picture, yard, page.locator("#readings"), page.locator("#phases")):
            expect(part).to_have_class(STALE)
        console.process.send_signal(signal.SIGCONT)
        expect(yard).not_to_have_class(STALE)
        console.process.terminate()
        assert console.finish() == 0
        expect(page.locator("#lost")).to_be_visible()
    saved = load_scenario(tmp_path / "mine.yaml")
    assert (saved.weather.wind_mps, saved.zones[0].kind, len(saved.faults)) == (6, "warning", 1)
    labels = {change.label for change in saved.changes}
    assert labels == {"params", "kick_mps", "jog", "control", "worker"}


def test_two_tabs_show_the_values_in_force_and_a_failed_check(tmp_path):
    sets = ["changes=[{at_s: 0.1, visibility_m: 125}]", "timeout_s=0.3"]
    sets += ["controller={kind: Picky, file: picky.py, params: {gain: 1.0}}"]
    (tmp_path / "picky.py").write_text(PICKY)
    words = [word for one in sets for word in ("--set", one)]
    with Console(tmp_path, "pick", *IDEAL, *words, "--paused") as console, browser_page() as page:
        other = page.context.new_page()
        other.set_viewport_size({"width": 390, "height": 800})
        for tab in (page, other):
            tab.goto(console.url)
        page.get_by_label("gain").fill("2")
        expect(other.get_by_label("gain")).to_have_value("2")
        page.get_by_label("gain").fill("4")
        expect(page.locator("#said")).to_contain_text("too keen")
        expect(page.get_by_label("gain")).to_have_value("2")

        page.click("#pause")
        expect(other.locator("#weather")).to_contain_text("125 m")
        expect(other.locator("#reason")).to_contain_text(
            "FAILED (outcome: timeout, expected landed"
        )
        assert other.evaluate("document.documentElement.scrollWidth") == 390


def test_a_past_runs_report_opens_and_plays_and_cannot_drive_the_console(tmp_path):
    run("pick", ["perception.holes=ideal", "timeout_s=1"], out=tmp_path / "runs" / "first")
    with Console(tmp_path, "pick", *IDEAL, "--paused") as console, browser_page() as page:
        page.goto(console.url)
        page.click("#show-runs")
        with page.context.expect_page() as opened:
            page.get_by_role("link", name="first").click()
        report = opened.value
        expect(report.locator(".verdict")).to_have_text("FAILED")
        expect(report.locator(".plot .main-svg").first).to_be_visible()
        report.locator("video").evaluate("video => video.play()")
        expect(report.locator("video")).to_have_js_property("ended", True)
        assert report.evaluate("origin") == "null"
        report.set_viewport_size({"width": 390, "height": 800})
        expect(report.locator("html")).to_have_js_property("scrollWidth", 390)


@pytest.mark.alone
def test_on_a_rig_it_shows_the_links_and_its_button_stops_the_crane(tmp_path):
    with (
        browser_page() as page,
        Served(tmp_path, *IDEAL, "--set", "start.height_m=4") as served,
        Console(tmp_path, "pick", *IDEAL, "--rig", served.rig, "--arm") as console,
    ):
        page.goto(console.url)
        expect(page.locator("#badges")).to_contain_text("ARMED")
        expect(page.locator("#links li").first).to_have_text(re.compile(r"\d ms$"))
        expect(page.locator("#jog")).to_be_hidden()
        console.until_it_says("s  align")
        page.wait_for_timeout(1000)
        page.click("#show-runs")
        expect(page.locator("#runs")).to_be_visible()
        page.click("#stop")
        expect(page.locator("#mode")).to_have_text("ended")
        expect(page.locator("#readings")).to_have_class(STALE)
        metrics = served.end()["metrics"]
    assert (metrics["max_speed_mps"] > 0.02, metrics["final_speed_mps"] < 0.005) == (True, True)
    [result] = tmp_path.glob("runs/*/result.json")
    assert json.loads(result.read_text())["reason"] == "stopped by the stop button"
