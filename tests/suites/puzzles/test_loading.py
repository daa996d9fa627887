"""Puzzles from files of each layout, the pool that is drawn, and those that ship."""

import gzip
import random
from collections import Counter

import chess
import pytest
import zstandard

from chesseval import Settings, UsageError
from chesseval.board.mates import mating_moves
from chesseval.cli import main
from chesseval.suites.puzzles.line import PuzzleLine
from chesseval.suites.puzzles.loading import load
from chesseval.suites.puzzles.pool import POOL, drawn
from chesseval.suites.puzzles.suite import SHIPPED, Puzzles

BEFORE = "r6k/pp2r2p/4Rp1Q/3p4/8/1N1P2R1/PqP2bPP/7K b - - 0 24"
FEN = "r6k/pp2r2p/4Rp1Q/3p4/8/1N1P2b1/PqP3PP/7K w - - 0 25"
LINE = "e6e7 b2b1 b3c1 b1c1 h6c1"
SAN = "25. Rxe7 Qb1+ 26. Nc1 Qxc1+ 27. Qxc1"


@pytest.mark.parametrize(
    ("text", "expected", "rating"),
    [
        (f"PuzzleId,FEN,Moves,Rating\n8,{BEFORE},f2g3 {LINE},1807", LINE, 1807),
        (f"fen;solution;rating\n{FEN};{SAN};1.807", LINE, 1807),
        (f'{{"fen": "{FEN}", "solution": ["e6e7", "b2b1", "b3c1", "b1c1"]}}', LINE[:14], None),
        (f'[FEN "{FEN}"]\n[PuzzleRating "1807"]\n\n{SAN} *', LINE, 1807),
        (f'[FEN "{BEFORE}"]\n[Result "1-0"]\n\n24... Bxg3 {SAN} 1-0', LINE, None),
        (f"{FEN[:-5]} bm Rxe7; pv Rxe7 Qb1+ Nc1;", "e6e7", None),
        ("6k1/r4ppp/8/8/8/8/4R3/4R1K1 w - - dm 1; pv Re8#;", "e2e8", None),
        ("r5k1/5ppp/8/8/8/8/4R3/4R1K1 w - - dm 2; pv Re8+ Rxe8 Rxe8#;", "e2e8 a8e8 e1e8", None),
        ("r5k1/5ppp/8/8/8/8/4R3/4R1K1 w - - dm 2;", "e2e8 a8e8 e1e8", None),
    ],
)
def test_each_layout_gives_the_whole_line(tmp_path, text, expected, rating):
    (path := tmp_path / "puzzles.txt").write_text(text)
    [item] = load([path], "fen")
    assert (item.expected, item.metadata.get("rating")) == (expected, rating)
    assert "1807" not in item.prompt


def test_bad_line_is_named_and_other_questions_are_skipped(tmp_path):
    (path := tmp_path / "a.csv").write_text(f"PuzzleId,FEN,Moves\n8,{BEFORE},f2g3 e6e7 b2h8\n")
    with pytest.raises(UsageError, match=r"a\.csv:2: 'b2h8' cannot be played"):
        load([path], "fen")
    path.write_text(f"fen,question,answer\n{FEN},,Rxe7\n{FEN},How many queens are there?,2\n")
    assert [bool(item.skip) for item in load([path], "fen")] == [False, True]
    with pytest.raises(UsageError, match="blindfold needs the moves of the puzzle's game"):
        load([path], "blindfold")


def test_blindfold_gives_real_games_up_to_each_turn(data):
    items = load([data / "lichess" / "puzzles_with_games_100.jsonl.gz"], "blindfold")
    assert sum(not item.skip for item in items) == 100
    for turn in (turn for item in items[:20] for turn in PuzzleLine.of(item).turns()):
        board = chess.Board()
        for word in turn.prompt.splitlines()[1].split():
            if not word[0].isdigit():
                board.push_san(word)
        assert board.epd() == chess.Board(turn.fen).epd()
        assert turn.fen.split()[0] not in turn.prompt


def test_shipped_mates_are_forced_and_have_one_key():
    items = load([SHIPPED], "blindfold")
    assert Counter(item.task_type for item in items) == {"mateIn2": 100, "mateIn3": 50}
    assert len({item.group for item in items if not item.skip}) == len(items)
    for item in items:
        board = chess.Board(item.fen)
        for move in item.expected.split():
            board.push_uci(move)
        assert board.is_checkmate()
    for item in random.Random(0).sample(items, 6):
        keys = mating_moves(chess.Board(item.fen), int(item.task_type[-1]))
        assert list(map(str, keys)) == item.expected.split()[:1]


def test_pool_is_even_seeded_and_recorded(data, tmp_path, monkeypatch, capsys):
    header, *rows = gzip.decompress(
        (data / "lichess/puzzles_sample.csv.gz").read_bytes()
    ).splitlines(True)
    (mirror := tmp_path / "mirror" / "puzzles").mkdir(parents=True)
    (mirror / POOL.database).write_bytes(zstandard.compress(b"".join([header, *rows[:2500]])))
    (copy := tmp_path / "reversed.csv").write_bytes(b"".join([header, *reversed(rows[:2500])]))
    monkeypatch.setenv("CHESSEVAL_DATA", str(tmp_path))
    monkeypatch.setenv("CHESSEVAL_MIRROR", mirror.parent.as_uri())
    assert Puzzles(Settings()).variant["pool"] == "offline mates"
    assert main(["data", "fetch", "puzzles", "--size=110"]) == 0
    suite = Puzzles(Settings())
    items, label = suite.items(), suite.variant["pool"]
    ranges = Counter(item.metadata["rating"] // 200 for item in items)
    assert max(ranges.values()) - min(ranges[step] for step in range(3, 12)) <= 1
    assert len({item.task_type for item in items}) >= 18
    assert {puzzle.id for puzzle in drawn(copy, 42, 50)} < {item.id for item in items}

    assert main(["data", "fetch", "puzzles", "--from", str(copy), "--seed=1", "--size=110"]) == 0
    assert Puzzles(Settings()).variant["pool"] != label
    assert load([POOL.folder / f"{label}.csv"], "fen") == items
    (mirror / POOL.database).unlink()
    assert main(["data", "fetch", "puzzles", "--seed=2"]) == 1
    assert "name a copy of it with --from" in capsys.readouterr().err
