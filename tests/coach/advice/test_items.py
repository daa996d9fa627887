import json
from collections import Counter

import chess
import pytest

from chesseval import DataUnavailable, Settings, UsageError
from chesseval.coach.advice.items import PHASES, own_items, shipped_items
from chesseval.coach.advice.suite import Advice

OPEN = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1"
END = "8/8/4k3/8/8/4K3/4P3/8 w - - 3 60"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "mine").write_text(text, encoding, newline="\r\n")
    return own_items([tmp_path / "mine"])


def test_shipped_positions_are_balanced_open_and_fully_evaluated():
    items = list(shipped_items())
    boards = [chess.Board(item.fen) for item in items]
    kinds = Counter((item.task_type, b.turn) for item, b in zip(items, boards, strict=True))
    assert kinds == {(phase, side): 50 for phase in PHASES for side in chess.COLORS}
    assert len({board.epd() for board in boards}) == 300
    for item, board in zip(items, boards, strict=True):
        assert item.data["moves"].keys() == {move.uci() for move in board.legal_moves}
        assert abs(item.data["moves"][item.expected]) <= 200
        assert item.id.startswith(item.task_type)


@pytest.mark.parametrize(
    "text",
    [
        f"# Mine\n{OPEN}\n\n{END}\n{OPEN}\n",
        f'{OPEN[:-4]} bm e5; id "a";\n{END[:-5]} hmvc 3; fmvn 60;',
        f"FEN\n{OPEN}\n{END}\n",
        f'Remark;FEN\n"a; b";{OPEN}\né;{END}\n',
        f"fen,remark\n{OPEN},x\n{END},y\n",
        json.dumps([OPEN, END]),
        json.dumps({"early_game": [OPEN], "end_game": [END]}, indent=2),
        json.dumps({"positions": [{"fen": OPEN}, {"FEN": END}]}),
        f'{{"fen": "{OPEN}"}}\n{{"question": "Why?", "answer": "So."}}\n{{"fen": "{END}"}}\n',
        f'[FEN "{OPEN}"]\n\n1... e5 *\n\n[FEN "{END}"]\n\n*\n',
    ],
    ids=["fens", "epd", "column", "semicolons", "csv", "list", "phases", "rows", "jsonl", "pgn"],
)
def test_every_layout_gives_the_same_items(tmp_path, text):
    items = read(tmp_path, text, "utf-16")
    assert [(i.fen, i.category) for i in items] == [(OPEN, "Opening"), (END, "Endgame")]
    assert items == read(tmp_path, f"{OPEN}\n{END}")


def test_stated_phase_overrules_the_board(tmp_path):
    [item] = read(tmp_path, f"phase,fen\nMiddle game,{END}")
    assert item.task_type == "middlegame"


def test_game_gives_each_position_as_one_group(tmp_path):
    items = read(tmp_path, "1. e4 e5 2. Nf3 *")
    assert (len(items), items[1].fen, len({item.group for item in items})) == (3, OPEN, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "mine: the file has no positions"),
        (f"{END}\n7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", "mine:2: the game is over by stalemate"),
        (json.dumps({"endgame": [END, "8/8/8/8/8/8/8/K7 w - -"]}, indent=1), "mine:4: impossible"),
        (json.dumps({"blitz": [END]}), "'blitz' is not a phase"),
        ('{"id": 1}', "mine:1: the row has no position"),
        ("1. e4 e5 2. Ke3 *", "mine:1: 2.Ke3"),
        ("[" * 10**5, "too deep"),
    ],
    ids=["empty", "over", "impossible", "phase", "row", "move", "depth"],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("header", ["question,answer", "input,target"])
def test_other_suites_files_are_no_fault(tmp_path, header):
    (tmp_path / "quiz.csv").write_text(f"{header}\nWho moves first?,White\n")
    with pytest.raises(DataUnavailable, match="no position"):
        Advice(Settings(tasks=(tmp_path / "quiz.csv",))).items()


def test_own_positions_need_stockfish_before_any_call(tmp_path, monkeypatch):
    monkeypatch.setenv("CHESSEVAL_STOCKFISH", "/no/such/engine")
    (tmp_path / "mine").write_text(END)
    with pytest.raises(UsageError, match="Stockfish was not found"):
        Advice(Settings(tasks=(tmp_path / "mine",))).items()


def test_chessmates_positions(data):
    items = own_items([data / "chessmate" / "chess_fens_by_phase.json"])
    assert Counter(item.task_type for item in items) == dict.fromkeys(PHASES, 10)
