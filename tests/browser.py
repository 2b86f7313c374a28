"""Real Chromium, for the pages."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.hil.peers.needs import need

expect.set_options(timeout=240_000)  # a first run compiles


@contextmanager
def browser_page():
    """It fails if a script throws, or if anything is fetched from another computer."""
    need("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context, troubles = browser.new_context(viewport={"width": 1400, "height": 850}), []
        context.set_default_timeout(240_000)
        context.on("weberror", lambda error: troubles.append(error.error.message))
        local = ("http://127.0.0.1", "file:", "data:", "blob:")
        context.on("request", lambda one: one.url.startswith(local) or troubles.append(one.url))
        yield context.new_page()
        browser.close()
    assert troubles == []
