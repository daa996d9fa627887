import json

import chess
import pytest

from chesseval.coach.tuning.prompts import move_request
from tests.coach.tuning.conftest import LINES, game


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_one_players_moves_in_any_spelling_and_each_game_once(coach, games, tmp_path):
    _, out, _ = coach("pairs", *games, "--player=Magnus Carlsen", "--out", tmp_path, "--json")
    summary = json.loads(out)
    assert summary["names"] == {"Carlsen, Magnus": 3, "Carlsen,M": 2}
    assert summary["repeated"] == 1
    assert (summary["train"], summary["test"]) == (
        {"pairs": 8, "games": 4},
        {"pairs": 2, "games": 1},
    )
    assert {pair["move"] for pair in rows(tmp_path / "pairs.jsonl")[1:]} == {"e4", "Nf3"}


def test_exports_hold_what_a_tuned_model_is_asked(coach, games, tmp_path):
    coach("pairs", *games, "--player=Magnus Carlsen", "--out", tmp_path)
    request = move_request(chess.Board())
    turns = {"system": request.system, "user": request.messages[0].text, "assistant": "e4"}
    chat = {"messages": [{"role": role, "content": text} for role, text in turns.items()]}
    assert chat in rows(tmp_path / "test.chat.jsonl")
    completion = {"prompt": request.as_text(), "completion": " e4"}
    assert completion in rows(tmp_path / "train.completion.jsonl")


def test_history_stops_where_the_move_follows(coach, games, tmp_path):
    coach("pairs", *games, "--prompt=history", "--out", tmp_path)
    pairs = {(pair["prompt"], pair["move"]) for pair in rows(tmp_path / "pairs.jsonl")[1:]}
    assert {
        ("1.", "d4"),
        ("1. e4", "c5"),
        ("1. e4 c5 2.", "Nf3"),
        ("1. e4 c5 2. Nf3", "d6"),
    } < pairs


def test_split_is_by_game_and_follows_only_the_seed(coach, games, tmp_path):
    def held_out(files, seed):
        coach("pairs", *files, "--out", tmp_path, "--held-out=0.5", f"--seed={seed}")
        pairs = rows(tmp_path / "pairs.jsonl")[1:]
        test, train = (
            {p["game"] for p in pairs if p["held_out"] is side} for side in (True, False)
        )
        assert (len(test), len(train), test & train) == (3, 3, set())
        return [pair for pair in pairs if pair["held_out"]]

    assert held_out(games, 1) == held_out(games[::-1], 1) != held_out(games, 2)


def test_unusable_games_are_named_and_counted(coach, tmp_path):
    path = tmp_path / "games.pgn"
    path.write_text("".join(map(game, [*LINES[:2], "1. e4 e5 2. Ke3"])))
    code, out, err = coach("pairs", path, "--out", tmp_path / "pairs")
    assert code == 0
    assert "games.pgn:17: 2.Ke3" in err
    assert "1 unusable game" in out


def test_unknown_player_is_refused(coach, games, tmp_path):
    code, _, err = coach("pairs", *games, "--player=Tal", "--out", tmp_path / "pairs")
    assert (code, "0 usable games of 'Tal'" in err) == (4, True)
    assert not (tmp_path / "pairs").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("train.chat.jsonl", "{}", "would be overwritten"),
        ("pairs.jsonl", "{}", "did not write this file"),
        ("pairs.jsonl", '{"format": "chesseval-pairs", "version": 2}', "a later format"),
    ],
)
def test_files_that_are_not_ours_stay(coach, games, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    code, _, err = coach("pairs", *games, "--out", tmp_path)
    assert (code, (tmp_path / name).read_text()) == (4, text)
    assert message in err
