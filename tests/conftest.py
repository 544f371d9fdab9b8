"""Fixtures that several folders share."""

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("Chromium is absent")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)
