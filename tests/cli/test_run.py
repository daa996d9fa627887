import json

import pytest

from tests.support.wire import Say


def test_run_takes_short_options_and_the_projects_own_settings(data, bench):
    bench.write("pyproject.toml", '[tool.chesseval.models.dice]\nmodel = "random"\n')
    options = "--model dice --sample 2 --jsonl out.jsonl --dir kept -k semantic -q"
    session = bench.cli("run", "chessqa", *options.split())
    assert (session.code, len(session.results)) == (0, 8)
    table = session.out[session.out.index("dice\n") : session.out.index("summary and traces")]
    assert bench.cli("report", "--dir", "kept").out.startswith(table)
    assert "semantic_keyword" in bench.cli("report", "--dir=kept", "--detailed").out
    [score] = json.loads(bench.cli("report", "--dir=kept", "--json").out)["scores"]
    assert score["total"]["paper"] == list(session.outcomes.values()).count("correct")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run chesqa", "Did you mean 'chessqa'?"),
        ("report", "no results in results"),
        ("report --frob", "unrecognized arguments"),
        ("frob", "invalid choice"),
    ],
)
def test_mistakes_get_one_line(bench, arguments, message):
    session = bench.cli(*arguments.split())
    assert (session.code, len(session.out.splitlines())) == (4, 1)
    assert message in session.out
    assert not list(bench.folder.iterdir())


def test_stored_run_is_graded_again_without_a_call(data, bench, server):
    server.script(Say("FINAL ANSWER: **Re8+**"))
    session = bench.cli("run", "--model", server.spec(), "-k", "backRankMate_0022")
    assert "0/1 correct" in session.out
    assert "backRankMate_0022: paper wrong, audited correct" in session.out
    assert "1/1 correct" in bench.cli("report", "--scoring=audited").out
    assert "0/1 correct" in bench.cli("report", "--regrade").out
    assert len(server.requests) == 1


EPD = '6k1/5ppp/8/8/8/8/8/4R1K1 w {} - bm Re8#; id "{}";\n'


def test_no_argument_is_dropped_wherever_it_stands(bench):
    bench.write("a.txt", EPD.format("-", "fresh"))
    bench.write("b.txt", EPD.format("KQkq", "b"))
    (bench.folder / "fresh").mkdir()
    options = "-q fresh --tasks a.txt b.txt -k fresh --jsonl out.jsonl"
    session = bench.cli("run", *options.split())
    assert (session.code, sorted(session.outcomes)) == (0, ["b", "fresh"])
    assert "In 1 task, castling rights were dropped" in session.out
    stray = bench.cli("run", "fresh", "-q", "a.txt")
    assert (stray.code, "try --tasks a.txt" in stray.out) == (4, True)


def test_jsonl_replaces_only_earlier_results_that_the_run_does_not_read(bench):
    mine = bench.write("mine.jsonl", text := '{"suite": "x", "question": "2+2?", "answer": "4"}\n')
    for options in ("--tasks mine.jsonl", "-k smoke"):
        session = bench.cli("run", "fresh", *options.split(), "--jsonl", "./mine.jsonl")
        assert (session.code, mine.read_text()) == (4, text)
    for _ in range(2):
        assert bench.cli("run", "--tasks", "mine.jsonl", "--jsonl", "out.jsonl").code == 0
