"""One results folder from real runs, one site built from it, and one browser."""

import os
import shutil
import threading
from contextlib import closing

import pytest
from msgspec.structs import force_setattr

from chesseval.cli import main
from chesseval.site.server import SiteServer
from chesseval.traces.report import TraceCounter
from tests.site import results
from tests.site.browser import Tab
from tests.support.bench import Bench

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    with closing(Bench(tmp_path_factory.mktemp("private-folder"))) as bench:
        results.run_all(bench)
        yield bench


def with_unsure_lines(counter, row, check=TraceCounter.check):
    """Make some lines unsure, so that no test depends on where the checker has its doubts."""
    checked = check(counter, row)
    for found in filter(None, checked.checks):
        for line in found.trace.lines:
            if results.UNSURE in line.moves:
                force_setattr(line, "sure", False)
    return checked


@pytest.fixture(scope="session")
def site(project):
    folder = project.folder / "site"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TraceCounter, "check", with_unsure_lines)
        patch.setattr("chesseval.site.folder.PART_SIZE", 1000)  # So that lists have several parts.
        assert main(["site", str(folder), "--dir", str(project.folder / "results")]) == 0
    return folder


@pytest.fixture(scope="session")
def served(site):
    with SiteServer(site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.url
        server.shutdown()


# Not for the session: Playwright's event loop would stay in the way of other tests' asyncio.run().
@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs the `dev` extra")
    names = [os.environ.get("CHESSEVAL_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium: put it on PATH, or name it in CHESSEVAL_CHROMIUM")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def shared_tab(browser):
    """One page for all tests, because a new one takes longer than most of them do."""
    with closing(browser.new_context(reduced_motion="reduce")) as context:
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        yield Tab(context.new_page(), None)


@pytest.fixture
def tab(request, shared_tab, site):
    """A page of the site, from disk unless it is "served". It must end with nothing amiss."""
    from_disk = getattr(request, "param", "disk") == "disk"
    root = f"{site.as_uri()}/" if from_disk else request.getfixturevalue("served")
    tab = shared_tab.resize(1280, 800)
    tab.root, tab.complaints[:], tab.requests[:] = root, [], []
    yield tab
    tab.page.evaluate("localStorage.clear()")
    tab.page.emulate_media(color_scheme="light")
    assert tab.complaints == []
    assert [url for url in tab.requests if not url.startswith((root, "data:", "blob:"))] == []
