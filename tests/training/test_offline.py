"""``load`` and ``grade`` agree with a real run."""

import asyncio
import json
import pickle

import pytest

import chesseval
from chesseval import Item, UsageError
from tests.support.wire import Say


@pytest.mark.parametrize(
    ("suite", "options", "arguments", "keys"),
    [
        ("fresh", {"board": "diagram"}, ["--board=diagram"], []),
        (
            "chessqa",
            {"scoring": "audited", "board": "words"},
            ["--scoring=audited"],
            ["board=words"],
        ),
        ("advice", {"legal_moves": True}, [], ["legal_moves=on"]),
        ("retrogen", {}, [], []),
    ],
)
def test_prompts_and_verdicts_are_those_of_a_run(
    bench, server, data, suite, options, arguments, keys
):
    items = chesseval.load(suite, limit=6, **options)
    said = {
        item.id: f"FINAL ANSWER: {item.expected if number % 2 else 'e2e4'}"
        for number, item in enumerate(items)
    }

    def respond(request):
        [item] = (i for i in items if json.dumps(i.prompt, ensure_ascii=False) in request.text)
        return Say(said[item.id])

    server.respond = respond
    model = server.spec("compat", *keys)
    run = bench.cli("run", suite, "--limit=6", "--jsonl=out.jsonl", "--model", model, *arguments)
    verdicts = {item.id: chesseval.grade(item, said[item.id]) for item in items}
    assert {r["item"]: (r["outcome"], r["scores"]) for r in run.results} == {
        name: (verdict.outcome, verdict.scores) for name, verdict in verdicts.items()
    }
    assert sum(verdict.scores["correct"] for verdict in verdicts.values()) >= 3


def test_grading_works_on_a_copy_and_inside_an_event_loop():
    [item] = pickle.loads(pickle.dumps(chesseval.load("fresh", board="image", limit=1)))

    async def in_a_notebook():
        return chesseval.grade(item, f"FINAL ANSWER: {item.expected}").outcome

    assert asyncio.run(in_a_notebook()) == "correct"


def test_own_positions_are_graded_by_the_engine(tmp_path, stockfish):
    path = tmp_path / "one.csv"
    path.write_text("fen\n6k1/5ppp/8/8/8/8/8/4R1K1 w - - 0 1\n")
    [item] = chesseval.load("advice", tasks=path)
    assert chesseval.grade(item, "Re8#").scores == {"centipawn_loss": 0, "correct": 1}
    assert chesseval.grade(item, "Re7").scores["centipawn_loss"] > 0


@pytest.mark.parametrize(
    ("suite", "options", "message"),
    [
        ("games", {}, "several calls"),
        ("fresh", {"bord": "fen"}, "Did you mean 'board'"),
        ("fresh", {"limit": 0}, "limit cannot be '0'"),
        ("advice", {"legal_moves": "maybe"}, "legal_moves must be on or off"),
        ("frsh", {}, "Did you mean 'fresh'"),
    ],
)
def test_bad_calls_name_their_cause(suite, options, message):
    with pytest.raises(UsageError, match=message):
        chesseval.load(suite, **options)


def test_an_item_from_elsewhere_needs_its_suite():
    item = Item("mine", "Two and two?", "4")
    assert chesseval.grade(item, "FINAL ANSWER: 4", suite="fresh").outcome == "correct"
    with pytest.raises(UsageError, match="suite="):
        chesseval.grade(item, "4")
