"""Real browsers, kept to local files. A test also fails on a script error or a request."""

import shutil

import pytest

from reason_tree.view import html

OFFLINE_FIREFOX = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
# Playwright drives an ordinary Firefox over WebDriver BiDi, through the channel `moz-firefox`.
BROWSERS = {
    "chromium": (
        "chromium-browser",
        {"args": ["--disable-gpu", "--disable-background-networking"]},
    ),
    "firefox": ("firefox-esr", {"channel": "moz-firefox", "firefox_user_prefs": OFFLINE_FIREFOX}),
}


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture
def download(downloads):
    """The file that a click saves. Firefox reports no event for it, so the folder is watched."""

    def saved_by(tab, target):
        before = set(downloads.iterdir())
        tab.click(target)
        for _ in range(1200):
            tab.wait_for_timeout(100)
            match [*set(downloads.iterdir()) - before]:
                case [file] if file.suffix not in (".part", ".crdownload") and file.stat().st_size:
                    return file
        pytest.fail(f"{target} saved nothing")

    return saved_by


@pytest.fixture(scope="session", params=BROWSERS)
def browser(request, downloads):
    from playwright.sync_api import sync_playwright

    other_name, settings = BROWSERS[request.param]
    program = shutil.which(request.param) or shutil.which(other_name)
    assert program, f"these tests need {request.param} on PATH"
    with sync_playwright() as playwright:
        places = {"executable_path": program, "downloads_path": downloads}
        yield (running := playwright[request.param].launch(**places, **settings))
        running.close()


@pytest.fixture
def show(browser, tmp_path):
    trouble, tabs = [], []

    def opened(result, domain=None, markup=None, **settings):
        path = tmp_path / f"page-{len(tabs)}.html"
        path.write_text(markup or html.page(result, domain), "utf-8")
        tabs.append(tab := browser.new_page(offline=True, **settings))
        tab.set_default_timeout(120_000)
        tab.on("pageerror", lambda error: trouble.append(error))
        tab.on("console", lambda message: trouble.append(message.text))
        tab.on("request", lambda request: request.url == path.as_uri() or trouble.append(request))
        tab.goto(path.as_uri())
        return tab

    yield opened
    for tab in tabs:
        tab.close()
    assert trouble == []
