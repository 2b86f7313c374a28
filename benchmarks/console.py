"""The console, with Chromium on the same cores. Name some cases to run only those."""

import shutil
import statistics
import subprocess
import sys
import time

from playwright.sync_api import Page, sync_playwright

from benchmarks.common import FIRST_SEED

CASES = {
    "pick": ("pick",),
    "demo": ("demo",),
    "ideal": ("demo", "--set", "perception={holes: ideal, people: ideal}"),
}
_WATCHED_S = 10
_COUNT = """() => {
  window.counts = {};
  addEventListener("picture", ({ target }) => {
    const name = target.parentNode.dataset.camera;
    counts[name] = (counts[name] ?? 0) + 1;
  });
}"""
# From the slider's move until the page shows that the anemometer has felt it.
_SLIDE = """(mps) => new Promise((done) => {
  const slider = document.querySelector("#weather input");
  const shown = document.querySelectorAll("dd")[2];
  const observer = new MutationObserver(() => {
    if ((parseFloat(shown.textContent) > 0) !== (mps > 0)) return;
    observer.disconnect();
    done(performance.now() - start);
  });
  observer.observe(shown, { childList: true });
  const start = performance.now();
  slider.value = mps;
  slider.dispatchEvent(new Event("input"));
})"""


def clock_s(page: Page) -> float:
    return float((page.inner_text("#clock") or "0").split()[0])


def measure(page: Page) -> str:
    while clock_s(page) < 1:
        time.sleep(0.2)
    page.evaluate(_COUNT)
    from_s, started_s = clock_s(page), time.perf_counter()
    time.sleep(_WATCHED_S)
    simulated_s, wall_s = clock_s(page) - from_s, time.perf_counter() - started_s
    rates = {name: round(count / wall_s, 1) for name, count in page.evaluate("counts").items()}
    page.click("#reset")
    while not 1 < clock_s(page) < 5:
        time.sleep(0.2)
    delays_ms = []
    for turn in range(20):
        delays_ms.append(page.evaluate(_SLIDE, 3 * (turn % 2)))
        time.sleep(0.3)
    delays = f"{statistics.median(delays_ms[1:]):.0f} ms, at worst {max(delays_ms[1:]):.0f}"
    return f"{simulated_s / wall_s:.2f}x real time; pictures a second {rates}; slider {delays}"


def main(names: list[str]) -> None:
    for name in names or CASES:
        program = [sys.executable, "-c", "from cranelab.cli.main import main; main()", "console"]
        options = ["--no-browser", "--seed", str(FIRST_SEED), "--set", "weather.wind_mps=8"]
        with (
            subprocess.Popen([*program, *CASES[name], *options], stdout=subprocess.PIPE) as console,
            sync_playwright() as playwright,
        ):
            try:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1440, "height": 900})
                page.goto(console.stdout.readline().split()[-1].decode())
                print(f"{name}: {measure(page)}", flush=True)
            finally:
                console.terminate()


if __name__ == "__main__":
    main(sys.argv[1:])
