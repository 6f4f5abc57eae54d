import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from studio_rig import Server, button, let_go, ready

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
FAKE_CAMERA = "--use-fake-device-for-media-stream"


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("studio") / "work") as running:
        yield running


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive the tests that use it
def browser(request):
    name = getattr(request.module, "BROWSER", "chromium")
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        if name == "chromium":
            yield playwright.chromium.launch(executable_path=path, args=[*QUIET, FAKE_CAMERA])
        else:  # an unpatched Firefox, over WebDriver BiDi
            yield playwright.firefox.launch(executable_path=path, channel="moz-firefox")


@pytest.fixture
def visit(browser, server):
    """Opens a page in a new tab. Any console error or request to another host fails the test."""
    contexts, faults = [], []

    def open_page(name, at=server, **options):
        def check(request):
            if not request.url.startswith((f"{at.origin}/", "data:", "blob:")):
                faults.append(request.url)

        contexts.append(
            browser.new_context(**{"viewport": {"width": 1360, "height": 1100}} | options)
        )
        page = contexts[-1].new_page()
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", check)
        page.goto(f"{at.origin}/{name}?{at.query}")
        return ready(page)

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def own_server(tmp_path):
    """For a test that needs the pages as a newcomer finds them."""
    with Server(tmp_path / "work") as running:
        yield running


@pytest.fixture
def data_page(visit):
    page = visit("data")
    yield page
    if not page.is_closed():
        page.reload()  # which closes any dialog
        button(ready(page), "Start over").click()
        let_go(page, button(page, "Try a sample table"))
