"""The docs' links, options, commands and imports are real, and none is left out."""

import ast
import re

import pytest

import chesseval
from chesseval import cli, toolkit, training
from chesseval.core.plugins import Plugins
from chesseval.core.settings import RUN_OPTIONS, flag_of
from tests.docs.pages import PAGES, ROOT, blocks

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
PUBLIC = {module.__name__: module.__all__ for module in (chesseval, toolkit, training)}


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@each_page
def test_no_command_hides_in_a_block_that_is_not_run(page):
    for language, text in blocks(page):
        if language not in ("sh", "console"):
            assert not re.search(r"^(\$ )?(chesseval|pytest) ", text, re.M), text


@each_page
def test_examples_import_only_public_names(page):
    code = "".join(text for language, text in blocks(page) if language == "python")
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("chesseval"):
            assert {name.name for name in node.names} <= {*PUBLIC.get(node.module, []), "toolkit"}
        elif isinstance(node, ast.Import):
            assert {n.name for n in node.names if n.name.startswith("chesseval")} <= set(PUBLIC)


def test_every_option_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    flags = set(map(flag_of, RUN_OPTIONS | Plugins().options))
    assert set(re.findall(r"--chess-[a-z-]+[a-z]", text)) <= flags | {
        "--chess-plies"
    }  # The tutorial's.
    assert [f for f in flags if f not in text and f.replace("chess-", "") not in text] == []


def test_every_page_is_in_the_readme():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_every_public_name_is_in_the_reference():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    names = [name for names in PUBLIC.values() for name in names]
    assert [name for name in names if f"`{name}`" not in reference] == []


def test_every_command_is_in_the_reference():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    commands = [*cli.COMMANDS, *Plugins().table("command")]
    assert [name for name in commands if not re.search(rf"`(chesseval )?{name}\b", reference)] == []
