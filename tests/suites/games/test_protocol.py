"""What a player is shown, and what becomes of its replies."""

import chess
import pytest

from chesseval import Outcome, Reply, Settings, Stop
from chesseval.suites.games.prompts import choices
from chesseval.suites.games.suite import Games

SCHOLAR, VICTIM = ["e4", "Bc4", "Qh5", "Qxf7#"], ["e5", "Nc6", "Nf6"]
BASE = "compat/toy,api=completions"


def test_win_is_correct_and_its_answer_is_the_move_text(play):
    verdict = play(["**1. e4**", "f1c4", "I will play Qh5.", "Qxf7"], VICTIM).verdict
    assert (verdict.outcome, verdict.detail) == (Outcome.CORRECT, "win")
    assert verdict.answer == "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7#"


def test_black_is_scored_from_its_own_side(play):
    played = play(VICTIM, SCHOLAR, colour="black")
    assert (played.verdict.outcome, played.verdict.detail) == (Outcome.WRONG, "loss")
    assert played.requests[1].messages[-1].text.endswith("\n1. e4 e5 2. Bc4")


def test_repetition_is_a_draw_and_the_ply_cap_is_not(play):
    ours, theirs = ["Nf3", "Ng1"] * 2, ["Nf6", "Ng8"] * 2
    drawn, capped = play(ours, theirs), play(ours, theirs, max_plies=5)
    assert (drawn.verdict.detail, drawn.game.ending) == ("draw", "threefold repetition")
    assert (capped.verdict.detail, capped.game.result) == ("unfinished", "*")


def test_a_tables_notes_agree_in_number_with_their_counts(play):
    capped, suite = play(SCHOLAR, VICTIM, max_plies=1).verdict, Games(Settings())
    assert suite.table_notes([capped]) == ["It has 1 unfinished game."]
    assert suite.table_notes([capped, capped]) == [
        "It has 2 unfinished games.",
        "Its games include 1 copy of another.",
    ]


@pytest.mark.parametrize("space", ["", " "])
def test_score_ends_on_the_move_number(play, space):
    base = play(SCHOLAR, VICTIM, BASE, trailing_space=bool(space)).requests[1]
    chat = play(SCHOLAR, VICTIM, trailing_space=bool(space)).requests[1]
    assert base.as_text().endswith(f"]\n\n1. e4 e5 2.{space}")
    assert base.messages == chat.messages
    assert (base.system, bool(chat.system)) == (None, True)


def test_base_model_plays_the_first_move_that_it_writes(play):
    run_on = Reply(" e4 Ke3 2. Nf", Stop.TRUNCATED)
    cut_short = Reply(" O-O", Stop.TRUNCATED)
    plies = play([run_on, cut_short, " d4"], VICTIM, BASE, max_plies=3).game.plies
    assert [ply.san for ply in plies] == ["e4", "e5", "d4"]
    assert [rejection.fault for rejection in plies[2].rejections] == ["truncated"]


def test_examples_and_legal_moves(play):
    chat = play(SCHOLAR, VICTIM, examples=True, legal_moves=True).requests[0]
    assert [turn.role for turn in chat.messages] == ["user", "assistant"] * 3 + ["user"]
    assert "Legal moves: Na3 Nc3 Nf3 Nh3 a3" in chat.messages[-1].text
    base = play(SCHOLAR, VICTIM, BASE, examples=True).requests[0].as_text()
    assert "1. e4 c5 2. Nf3\n\n" in base


def test_ten_tries_and_then_a_seeded_random_move(play):
    played, again = (play(["e4", "Ke3"], VICTIM, max_plies=3) for _ in range(2))
    last, data = played.game.plies[-1], played.verdict.data
    assert (last.fallback, last.calls) == (True, list(range(2, 12)))
    assert (data["retries"], data["fallbacks"], data["first_illegal"]) == (9, 1, 2)
    assert played.game == again.game


def test_only_a_forbidden_move_counts_as_illegal(play):
    replies = [Reply("", Stop.REFUSED), Reply("e4", Stop.TRUNCATED), "Hello", "e4 or d4", "c4"]
    data = play(replies, VICTIM, max_plies=1).verdict.data
    assert data["faults"] == {"refused": 1, "truncated": 1, "unreadable": 1, "ambiguous": 1}
    assert (data["retries"], data["fallbacks"], data["first_illegal"]) == (4, 0, None)


def test_arena_says_what_was_wrong_and_forfeits_after_three_retries(play):
    played = play(["Final Answer: e4", "Final Answer: Ra3"], VICTIM, prompt="arena")
    assert (played.verdict.outcome, played.verdict.detail) == (Outcome.ILLEGAL, "loss")
    assert (played.verdict.data["retries"], played.verdict.data["first_illegal"]) == (3, 2)
    question, *_, correction = played.requests[-1].messages
    assert "FEN: rnbqkbnr/pppp1ppp/8/4p3/4P3" in question.text
    assert "blocked by the pawn on a2" in correction.text


def test_opponent_is_held_to_the_same_rules(play):
    verdict = play(SCHOLAR, ["Ke2"], on_illegal="forfeit", tries=2).verdict
    assert (verdict.outcome, verdict.data["ending"]) == (Outcome.CORRECT, "forfeit")
    assert (verdict.data["retries"], verdict.data["opponent_retries"]) == (0, 1)


def test_repeat_wants_the_whole_game_and_then_takes_any_legal_move(play):
    replies = ["1. e4", "1. d4 e5 2. Nf3", '[Event "x"]\n1.e4 e5 2.Bc4', "Qh5"]
    plies = play(replies, VICTIM, prompt="repeat", tries=2, max_plies=5).game.plies[::2]
    assert [(ply.san, ply.retries) for ply in plies] == [("e4", 0), ("Bc4", 1), ("Qh5", 2)]
    assert plies[1].rejections[0].fault == "misquoted"


def test_open_models_are_constrained_unless_they_must_write_more(play):
    def first(spec="vllm/toy", **settings):
        return play(SCHOLAR, VICTIM, spec, {"choices"}, max_plies=1, **settings).requests[0]

    assert {" e4", "e4"} < set(first().choices)
    assert first().temperature == first(unconstrained=True).temperature == 0.7
    for request in (first(unconstrained=True), first(prompt="arena"), first("vllm/t,thinking=on")):
        assert not request.choices
    assert play(SCHOLAR, VICTIM).requests[0].temperature is None


def test_short_castling_can_end_on_a_space():
    offered = choices(chess.Board("4k3/8/8/8/8/8/8/R3K2R w KQ - 0 1"))
    assert {choice for choice in offered if choice.endswith(" ")} == {"O-O ", " O-O "}


def test_opening_moves_are_nobodys(play, tmp_path):
    (tmp_path / "book.txt").write_text("1. e4 e5 2. Bc4\n")
    played = play(SCHOLAR[2:], VICTIM[1:], openings=tmp_path / "book.txt")
    assert [ply.book for ply in played.game.plies] == [True] * 3 + [False] * 4
    assert (played.verdict.detail, played.verdict.data["moves"]) == ("win", 2)


def test_a_reply_of_format_1_plays_as_it_did_and_is_counted_as_misread(play):
    said = "[THINK]Perhaps e4.[/THINK]\n```\nd4\n```"
    new = play([said], ["e5"], max_plies=1)
    old = play([Reply("Knight f3", reader=1)], ["e5"], max_plies=1)
    assert (new.game.movetext(), new.game.misread) == ("1. d4", 0)
    assert (old.game.movetext(), old.verdict.data["misread"]) == ("1. f3", 1)
