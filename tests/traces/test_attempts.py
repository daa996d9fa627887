import json

import pytest
from msgspec.structs import replace

import chesseval
from chesseval.core.attempt import Attempt, Call, Item, Job, Outcome, Verdict
from chesseval.core.messages import Fidelity, Form, Hint, Reply, Request
from chesseval.reading.prompts import as_item
from chesseval.reading.tasks import Task
from chesseval.traces.check.attempts import check_attempt, check_turns
from chesseval.traces.check.findings import Mistake

FEN = "7k/6pp/8/8/7P/6PK/1p3r2/4R3 w - - 0 41"
ITEM = Item("q", "Best move?", "e1e8", fen=FEN, form=Form.MOVE)


def call(reply, fen=None):
    return Call(1, "m", Request.of("?", hint=Hint(fen=fen)), reply, cached=False)


def attempt(trace, item=ITEM, answer="e1e8"):
    reply = Reply(f"FINAL ANSWER: {answer}", trace=trace, fidelity=Fidelity.FULL_TEXT)
    verdict = Verdict(Outcome.CORRECT if answer == item.expected else Outcome.WRONG, answer)
    return Attempt(Job("toy", item.id, "m", 1), item, (call(reply),), verdict=verdict)


@pytest.mark.parametrize(
    ("trace", "rests"),
    [
        ("After Re8+ Kg8, I play Re7.", True),
        ("After Re8+ Kg8, I play Re7.\n\nIn fact 41. Re8+ Rf8 42. Rxf8#.", False),
        ("41. Re8+ Rf8 42. Rxf8#.\n\nAfter Re8+ Kg8, I win too.", False),
        ("41. Kh2 is slow.\n\nRe8+ is best.", False),
    ],
)
def test_a_right_answer_may_rest_on_an_illegal_line(trace, rests):
    assert (check_attempt(attempt(trace)).rests_on is not None) == rests


def test_of_four_real_traces_one_rests_on_an_illegal_line(data):
    rows = map(json.loads, (data / "replies" / "chessqa_traces.jsonl").read_text().splitlines())
    checks = {r["model"]: check_attempt(attempt(r["text"])) for r in rows if r["fen"] == FEN}
    resting = [model for model, check in checks.items() if check.rests_on is not None]
    assert (len(checks), resting) == (4, ["deepseek_deepseek-r1-thinking"])


def test_an_answer_that_the_reasoning_never_looked_at_is_wrong_execution():
    [label] = check_attempt(attempt("The best move is Re8+.", answer="e1e7")).labels
    assert (label.mistake, label.by) == (Mistake.WRONG_EXECUTION, "rule")
    assert not check_attempt(attempt("Re7 is good.\nThe move Re8+ too.", answer="e1e7")).labels


def test_plain_reasoning_is_checked_up_to_the_answer():
    reply = Reply("I see 41. Re7+ here.\nFINAL ANSWER: 41. Rd8", fidelity=Fidelity.PLAIN)
    check = check_attempt(replace(attempt(""), calls=(call(reply),)))
    assert (check.source, [fault.kind for fault in check.trace.faults]) == ("text", ["false_check"])


@pytest.mark.parametrize(
    "unfit",
    [
        attempt(""),
        attempt("41. Kh2", replace(ITEM, fen=None)),
        attempt("41. Kh2", replace(ITEM, fen="no position")),
        attempt("41. Kh2", replace(ITEM, fen=ITEM.fen.split()[0])),
        replace(attempt(""), calls=(), error="timed out"),
    ],
)
def test_nothing_is_checked_without_reasoning_and_a_position(unfit):
    assert (check_attempt(unfit), check_turns(unfit)) == (None, [None])


@pytest.mark.parametrize(
    "item",
    [
        replace(ITEM, form=Form.FEN, data={"moves": ["e1e8"]}),
        replace(ITEM, form=Form.CHOICE, prompt="A player makes the move: e1e8\nSelect one."),
        as_item(
            Task(id="q", fen=FEN, question="?", answer="f2f8", form=Form.MOVE, moves=("e1e8",))
        ),
    ],
)
def test_moves_that_the_prompt_plays_are_followed(item):
    trace = check_attempt(attempt("The rook on e1 moved. Now 41... Rf8 42. Re6+.", item)).trace
    assert trace.lines[-1].moves == ("e1e8", "f2f8", "e8e6")
    assert [fault.kind for fault in trace.faults] == ["false_check"]


def test_each_turn_of_a_game_has_its_own_position():
    reply = Reply("", trace="I see 41... Rf8.", fidelity=Fidelity.SUMMARY)
    checked = "4R2k/6pp/8/8/7P/6PK/1p3r2/8 b - - 1 41"
    game = replace(attempt(""), calls=(call(reply, FEN), call(reply, checked)))
    assert [len(check.trace.lines) for check in check_turns(game)] == [0, 1]


@pytest.mark.parametrize("suite", ["advice", "fresh", "chessqa"])
def test_reasoning_is_checked_on_every_task_type_that_has_a_position(suite, data):
    items = [item for item in chesseval.load(suite, sample=1) if item.fen]
    unchecked = [item.id for item in items if not check_attempt(attempt("Let me see.", item))]
    assert (len(items) >= 3, unchecked) == (True, [])
