"""The docs' links, options, commands and imports are real, and none is left out."""

import argparse
import ast
import re

import pytest

import chesseval
from chesseval import cli, toolkit, training
from chesseval.core.plugins import Plugins
from chesseval.core.prompting import PROMPT_KEYS
from chesseval.core.settings import RUN_OPTIONS, flag_of
from chesseval.core.spec import ModelSpec
from tests.docs.pages import PAGES, ROOT, blocks

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
REFERENCE = (ROOT / "docs" / "reference.md").read_text("utf-8")
FLAG, CODE = re.compile(r"--chess-[a-z-]+[a-z]"), re.compile(r"`(.*?)`")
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


def test_the_reference_has_every_option_and_no_page_has_another():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    flags = set(map(flag_of, RUN_OPTIONS | Plugins().options))
    assert set(FLAG.findall(REFERENCE)) == flags
    assert set(FLAG.findall(text)) == flags | {"--chess-plies"}  # The tutorial's.


def test_every_page_is_in_the_index():
    index = (ROOT / "docs" / "index.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.name})" not in index] == ["index.md"]


def test_every_key_of_a_spec_is_in_the_reference():
    plugins = Plugins()
    keys = {
        key for name in plugins.table("provider") for key in plugins.find("provider", name).keys
    }
    keys |= {*PROMPT_KEYS, *ModelSpec.__struct_fields__}
    section = REFERENCE.partition("## Keys of a spec")[2].partition("\n## ")[0]
    named = {
        key for cell in re.findall(r"^\| (.*?) \|", section, re.M) for key in CODE.findall(cell)
    }
    assert named - {"tag.NAME"} == keys - {"provider", "model", "extra"}


def test_every_public_name_is_in_the_reference():
    names = [name for names in PUBLIC.values() for name in names]
    assert [name for name in names if f"`{name}`" not in REFERENCE] == []


def parsers(name, parser):
    """Yield a command's parser, or those of its actions."""
    actions = [a for a in parser._actions if isinstance(a, argparse._SubParsersAction)]
    if not actions:
        yield name, parser
    for word, inner in actions[0].choices.items() if actions else ():
        yield from parsers(f"{name} {word}", inner)


def test_every_command_is_in_the_reference_with_its_options():
    plugins, flags = Plugins(), {}
    for word in [*cli.COMMANDS, *plugins.table("command")]:
        top = argparse.ArgumentParser()
        top.set_defaults(chesseval_plugins=plugins)
        cli._command(word, plugins)[1].configure(top)
        for name, parser in parsers(word, top):
            long = {flag for flag in parser._option_string_actions if flag.startswith("--")}
            flags[name] = set() if name == "run" else long - {"--help", "--dir", "--json"}
    rows = re.findall(r"^\| `chesseval (.*?)` \|.*\|(.*)\|$", REFERENCE, re.M)
    assert {name: set(CODE.findall(options)) for name, options in rows} == flags
