import shutil

import numpy as np
import pandas as pd
import pytest

import headwater as hw
from headwater.report import render_report

# Playwright itself passes --no-sandbox.
FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@pytest.fixture(scope="session")
def orchard():
    return hw.discover("examples/orchard.csv", "order", confidence=True)


@pytest.fixture(scope="session")
def empty():
    noise = np.random.default_rng(0).normal(size=(200, 3))
    return hw.discover(pd.DataFrame(noise, columns=["a", "b", "c"]), "order")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("there is no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        started = playwright.chromium.launch(executable_path=program, args=FLAGS.split())
        yield started
        started.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a result's report. The test fails on any console message, error or other request."""
    page, path, complaints = browser.new_page(), tmp_path / "report.html", []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda sent: sent.url == path.as_uri() or complaints.append(sent.url))

    def opened(result, width=1280):
        path.write_text(render_report(result), encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert complaints == []
