"""Each page's examples run, in order, straight from its Markdown."""

import re

import pytest
from aiohttp import web

from tests.docs import givens
from tests.docs.pages import FLEET, PAGES, ROOT, TUTORIAL, Command, Script, commands, examples
from tests.docs.reader import NARROWED, NOT_RUN, Reader
from tests.support.server import Server
from tests.support.wire import Say

PROMISED = {
    ("plugins.md", "chesseval run colours --model parrot/dark"): "1/2 correct",
    ("own-tests.md", "test_mine.py"): "2 passed",
    ("own-tasks.md", "chesseval run fresh --tasks mine.csv --model stockfish"): "1 refused",
    ("machines.md", "chesseval report --all --dir campaign"): "chessqa: 100 of 3,500 items",
    ("trace-checks.md", "example.py"): "Kg8 ",
}
"""What a page says of an example's output."""


def model(request):
    """As a judge, find nothing. As a player, think of one move."""
    if "obligations" in request.text:
        return Say('{"obligations": [], "status": "unresolved"}')
    if "end_of_reply" in request.text:
        return Say('{"mistakes": []}')
    if "You sort the messages that reach a chess coach" in request.text:
        return Say("decline")
    return Say(thinking="After Re8+ Kh7, White wins.")


async def chesscom(request):
    if request.match_info["what"] == "archives":
        return web.json_response({"archives": ["/games/2020/05"]})
    return web.json_response({"games": [{"pgn": givens.game(request.match_info["user"], "Bob")}]})


@pytest.fixture
def reader(tmp_path):
    server = Server()
    server.respond = model
    server.app.router.add_get("/pub/player/{user}/games/{what:.+}", chesscom)
    with server:
        yield Reader(tmp_path, server)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page not in (TUTORIAL, FLEET)], ids=lambda page: page.name
)
def test_examples_run(page, reader, data, stockfish):
    if prepare := vars(givens).get(page.stem.replace("-", "_")):
        prepare(reader, data)
    for example in examples(page):
        out = reader.follow(example)
        assert PROMISED.get((page.name, str(example)), "") in out


def test_every_exception_is_still_needed():
    typed = [str(one) for page in PAGES for one in examples(page) if isinstance(one, Command)]
    assert [p for p in NOT_RUN | NARROWED if not any(re.search(p, line) for line in typed)] == []
    for page, name in PROMISED:
        assert name in map(str, examples(ROOT / "docs" / page))


def test_shell_is_read_as_a_shell_reads_it():
    script = """pip install .   # it's not ours
        two="--model a
             --model b"
        KEY=x chesseval run $two -k "a or (b)" | head   # exits 1
        cd there && pytest > out"""
    assert list(commands(script)) == [
        Command(["chesseval", "run", "--model", "a", "--model", "b", "-k", "a or (b)"], 1),
        Command(["pytest", ">", "out"]),
    ]


@pytest.mark.parametrize(
    "line", ["chesseval report", "chesseval view --prot 1", "pytest --modle tuned=carlsen"]
)
def test_a_broken_example_fails(reader, line):
    with pytest.raises(AssertionError, match=r"no results|no store|unrecognized"):
        reader.shell(line)


def test_an_example_reaches_no_other_server(reader, server):
    script = f"from urllib.request import urlopen\nurlopen('{server.url}/v1/completions', b'{{}}')"
    with pytest.raises(AssertionError, match="fenced off"):
        reader.follow(Script(script, "example.py"))
    assert not server.requests
