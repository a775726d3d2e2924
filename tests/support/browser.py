"""Headless Chromium, watched for errors and for any request that leaves the page's own files."""

import shutil
from pathlib import Path

import pytest

from tests.support.shared import needs, skip_or_fail

ATTACK = """</script></title></text><script>window.ran = 1</script><img src=x onerror="window.ran = 1">'"$x$ 中文"""


@pytest.fixture(scope="module")
def browser():
    needs("playwright", "the dev extra")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        skip_or_fail("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def visit(browser):
    """The page's own policy is switched off unless asked for, so that escaping alone has to stop a script."""
    problems, pages = [], []

    def open_page(path, width=1200, policy=False):
        page = browser.new_page(viewport={"width": width, "height": 800}, bypass_csp=not policy)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
        page.goto(Path(path).resolve().as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        assert page.evaluate("window.ran") is None
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page scrolls sideways"
        page.close()
    assert problems == []


def column(table, at):
    return [cell.strip() for cell in table.locator(f"tbody tr > :nth-child({at})").all_inner_texts()]


def saved_by(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button, exact=True).click()
    return Path(download.value.path()).read_bytes().decode("utf-8-sig")
