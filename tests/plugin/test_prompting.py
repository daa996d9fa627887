"""The keys of any spec that change the prompt, or only label the model."""

import json

import chess
import pytest

import chesseval
from chesseval import Message, Settings
from chesseval.board.drawing import BOARD_FORMS
from chesseval.core.prompting import Prompting
from chesseval.reading.rewording import Examples, reworded_message
from chesseval.suites.chessqa.questions import load
from chesseval.suites.fresh.suite import Fresh
from chesseval.suites.games.prompts import SHOTS, Prompt, before_last_move

MATE = "6k1/5ppp/8/8/8/8/8/4R1K1 w - - 0 1"
TASKS = f"id,fen,bm\nmate,{MATE},Re8\nopen,start,e4\n"


def test_the_board_key_gives_the_prompt_of_the_board_option():
    items = {form: Fresh(Settings(board=form)).items()[::5] for form in BOARD_FORMS}
    for before, after in [("fen", "diagram"), ("fen", "words"), ("diagram", "words")]:
        for one, other in zip(items[before], items[after], strict=True):
            assert (
                reworded_message(Message("user", one.prompt), one, Prompting(board=after)).text
                == other.prompt
            )


def test_chessqa_in_another_form_holds_no_fen_and_no_example_shares_its_position(data):
    items = list(load())
    examples = Examples(items)
    for item in items[::23]:
        placement = item.fen.split()[0]
        assert (
            placement
            not in reworded_message(
                Message("user", item.prompt), item, Prompting(board="words")
            ).text
        )
        shots = examples.for_item(item, 3)
        assert {shot.task_type for shot in shots} == {item.task_type}
        assert not any(placement in f"{shot.prompt} {shot.expected}" for shot in shots)


def test_the_keys_shape_the_request_and_the_export_holds_it_as_it_was_sent(bench, server):
    bench.write("t.csv", TASKS)
    bench.write("ask.txt", '\ufeff{side} to move in {fen}.\r\nReply {"move": "{{uci}}"}\r\n')
    spec = server.spec(
        "compat", "system=Be brief", "template=@ask.txt", "shots=1", "legal_moves=on"
    )
    assert bench.cli("run", "--tasks", "t.csv", "-k", "mate", "--model", spec).code == 0
    [sent] = [request.body["messages"] for request in server.requests]
    assert [turn["role"] for turn in sent] == ["system", "user", "assistant", "user"]
    assert (sent[2]["content"], chess.STARTING_FEN in sent[1]["content"]) == ("e2e4", True)
    assert sent[3]["content"].endswith(
        f'h2\n\nWhite to move in {MATE}.\nReply {{"move": "{{uci}}"}}'
    )
    exported = json.loads(bench.cli("export").out)["request"]
    assert [exported["system"], *(m["text"] for m in exported["messages"])] == [
        t["content"] for t in sent
    ]
    bench.write("ask.txt", "{question}")
    bench.cli("run", "--tasks", "t.csv", "-k", "mate", "--model", spec)
    assert "kept apart" in bench.cli("report", "--all").out


def test_a_revision_asks_again_and_a_tag_does_not(bench, server):
    bench.write("t.csv", TASKS)
    calls = []
    for keys in ([], ["tag.step=1"], ["revision=a"], ["revision=a", "tag.step=2"]):
        bench.cli("run", "--tasks", "t.csv", "--model", server.spec("compat", *keys))
        calls.append(len(server.requests))
    assert calls == [2, 2, 4, 4]
    assert "tag.step=2" in bench.cli("report", "@tag.step=2").out


def test_a_changed_chessqa_prompt_is_labelled(bench, data):
    out = bench.cli("run", "chessqa", "--limit", 1, "--sweep", "board=fen,words").out
    assert "random,board=words: The prompt is not the paper's" in out
    assert "random,board=fen: The prompt" not in out


@pytest.mark.parametrize(
    ("suite", "key", "message"),
    [
        ("fresh", "template=@none.txt", "none.txt: No such file"),
        ("fresh", "template={expected}", "Known: board, category"),
        ("fresh", "template=Move", "needs one of the item's fields: {prompt}"),
        ("fresh", "board=picture", "one of diagram, fen, image, words"),
        ("retrogen", "shots=1", "it takes system, template"),
    ],
)
def test_a_key_that_cannot_be_used_gets_one_line(bench, suite, key, message):
    session = bench.cli("run", suite, "--limit", 1, "--model", f"random,{key}", "-q")
    [line] = [line for line in session.out.splitlines() if line.startswith("ERROR")]
    assert (session.code, message in line) == (4, True)


def test_a_game_takes_a_template_and_its_examples_are_of_other_positions():
    board, _ = before_last_move(SHOTS[0])
    prompt = Prompt().for_player(Prompting(template="{side} after {moves}", shots=5))
    *examples, question = (
        m.text for m in prompt.request(board, chat=True).messages if m.role == "user"
    )
    assert question == "White after 1. e4 e6 2. d4 d5 3. Nd2 Nf6 4. e5 Nfd7"
    assert (len(examples), question in examples) == (5, False)


def test_a_template_does_not_show_the_engines_ranking_as_the_given_moves():
    [item] = chesseval.load("advice", limit=1, template="Moves so far: {moves}.")
    assert item.prompt == "Moves so far: ."
