"""The docs' examples run, and their links and options are real."""

import re
from pathlib import Path

import pytest

from chesseval.plugin.options import OPTIONS, flag

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def write_examples(bench, page):
    text = (ROOT / "docs" / page).read_text("utf-8")
    for name, code in re.findall(r"```python\n# (\S+\.py)\n(.*?)```", text, re.S):
        bench.write(name, code)


def test_plugin_tutorial(bench):
    write_examples(bench, "plugins.md")
    assert bench.run(models=["parrot/dark"]).outcomes == {"a1": "correct", "h1": "wrong"}


def test_own_tests_page(bench, server):
    write_examples(bench, "own-tests.md")
    session = bench.run("--chess-sample=1", models=[server.spec()])
    assert session.code == 0
    assert "2 passed" in session.out
    assert {result["suite"] for result in session.results} == {"own", "fresh"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_option_and_page_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    flags = set(map(flag, OPTIONS))
    assert set(re.findall(r"--chess-[a-z-]+[a-z]", text)) <= flags
    assert [f for f in flags if f not in text and f.replace("chess-", "") not in text] == []
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
