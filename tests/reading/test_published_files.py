"""Files in the layouts in which people publish chess tasks, and keys as people type them."""

import json
import zipfile

import chess
import pyarrow
import pyarrow.parquet
import pytest

from chesseval import Form, Outcome
from chesseval.cli import main
from chesseval.core.errors import UsageError
from chesseval.reading.marking import mark_text
from chesseval.reading.positions import read_positions
from chesseval.reading.prompts import as_item
from chesseval.reading.tasks import read_tasks

MATE = "6k1/5ppp/8/8/8/8/8/4R1K1 w - - 0 1"
TWO_MATES = "7k/6pp/8/8/8/8/8/1R1R2K1 w - - 0 1"
LEGALS_MATE = "rn1qkbnr/ppp2p1p/3p2p1/4N3/2B1P1b1/2N5/PPPP1PPP/R1BQK2R b KQkq - 0 5"
AFTER_BXD1 = "rn1qkbnr/ppp2p1p/3p2p1/4N3/2B1P3/2N5/PPPP1PPP/R1BbK2R w KQkq - 0 6"
SUITES = {"arasan2024": 200, "eet": 100, "kaufman": 25, "nolot": 11, "pet": 48, "wacnew": 300}


def is_right(task, answer):
    return mark_text(f"FINAL ANSWER: {answer}", as_item(task)).outcome is Outcome.CORRECT


@pytest.mark.parametrize(("name", "size"), SUITES.items())
def test_real_suites_are_marked_as_python_chess_reads_them(data, name, size):
    path = data / "epd" / f"{name}.epd"
    tasks = read_tasks([path])
    lines = [line for line in path.read_text("latin-1").splitlines() if "/" in line]
    assert len(tasks) == len(lines) == size
    for task, line in zip(tasks, lines, strict=True):
        words = line.replace("\0", "").replace(" -1 ", " - 1 ").replace("Bcx3 +", "Bxc3+").split()
        start = next(at for at, word in enumerate(words) if word in ("bm", "am"))
        moves = " ".join(words[start:]).partition("id ")[0].partition("; am")[0].replace(" +", "+")
        board, operations = chess.Board.from_epd(f"{' '.join(words[:4])} {moves.rstrip('; ')};")
        right = set(operations.get("bm") or set(board.legal_moves) - set(operations["am"]))
        named = [*operations.get("bm", []), *operations.get("am", [])]
        for move in [*named, *list(board.legal_moves)[:2]]:
            assert is_right(task, board.san(move)) == (move in right), line


def test_a_move_to_avoid_is_wrong_and_so_are_an_illegal_move_and_a_hedge(save):
    [task] = read_tasks([save(f"{MATE} am Kf1 Kh1")])
    assert (task.task_type, task.answer) == ("avoid_move", "any move but g1f1 or g1h1")
    answers = ["Re2", "Kf1", "Kh1", "Qh5", "Re2 or Re3", "anything"]
    assert [answer for answer in answers if is_right(task, answer)] == ["Re2"]


@pytest.mark.parametrize(
    "operations",
    [
        "bm Bxf7 + ; id one",
        'bm Bxf7+ id "one" c0 "I am sure"',
        "dm 2; id one",
        "bm #2; id one",
        "dm 9; pv Bxf7+ Ke7; id one",
        "id one; am Nxg6; bm Bxf7+\0",
    ],
)
def test_epd_as_it_is_published(save, operations):
    [task] = read_tasks([save(f"{AFTER_BXD1} {operations}\r\n")])
    assert (task.id, task.answer, task.accepted) == ("one", "c4f7", ())


@pytest.mark.parametrize(
    ("operations", "fault"),
    [("dm 1", "no mate in 1"), ("dm 7", "needs its key"), ("am Qh8", "cannot be played")],
)
def test_epd_without_a_key_is_refused_by_line(save, operations, fault):
    with pytest.raises(UsageError, match=f"tasks.txt:1: .*{fault}"):
        read_tasks([save(f"{AFTER_BXD1} {operations}")])


def test_puzzles_in_pgn(save):
    text = (
        f'[FEN "{MATE}"]\n\n1. R e8# (1. Kf1) *\n\n'
        f'[Event "2"]\n[FEN "{LEGALS_MATE}"]\n\n5... Bxd1 6. Bxf7+ Ke7 7. Nd5# 1-0\n'
    )
    tasks = read_tasks([save(text)])
    assert [(task.fen, task.answer) for task in tasks] == [(MATE, "e1e8"), (AFTER_BXD1, "c4f7")]
    with pytest.raises(UsageError, match=r"tasks.txt:9: .*needs a FEN tag"):
        read_tasks([save(f'{text}[Event "3"]\n1. e4 *')])


@pytest.mark.parametrize("solution", ["Bxd1 Bxf7+ Ke7 Nd5#", "Bxf7+ Ke7 Nd5#", "Bxf7+"])
def test_a_puzzle_that_spells_its_solution_again(task, solution):
    read = task(PuzzleId="a", Solution=solution, FEN=LEGALS_MATE, Moves="g4d1 c4f7 e8e7 c3d5")
    assert (read.fen, read.answer, read.moves) == (AFTER_BXD1, "c4f7", ())


def test_big_bench_asks_from_the_moves_alone(save):
    examples = [
        {"input": "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4.", "target": "Qxf7#"},
        {"input": "e2e4 e7e5 g1", "target": ["e2", "f3", "h3"]},
        {"input": "Who moves first?", "target_scores": {"White": 1, "Black": 0}},
    ]
    path = save(json.dumps({"task_prefix": "Go on with a move.\n", "examples": examples}, indent=1))
    mate, square, choice = read_tasks([path])
    for form in ("fen", "image"):
        item = as_item(mate, form)
        assert item.prompt.startswith("Go on with a move.\n\n1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4.\n")
        assert "picture" not in item.data
    assert is_right(mate, "h5f7")
    assert [is_right(square, text) for text in ("h3", "e2", "h3, g3")] == [True, True, False]
    assert (choice.form, choice.answer) == (Form.CHOICE, "White")


def test_chat_messages_are_the_question_and_the_last_one_gives_the_position(task):
    texts = ["Name the mating move.", MATE, "Re8#", [{"type": "text", "text": TWO_MATES}]]
    read = task(input=[{"role": "user", "content": text} for text in texts], ideal=["Rb8#", "Rd8#"])
    assert (read.fen, read.answer, read.accepted) == (TWO_MATES, "b1b8", ("d1d8",))
    assert read.question.startswith(f"Name the mating move.\n\n{MATE}\n\nRe8#")


@pytest.mark.parametrize(
    ("question", "form"),
    [
        ("What is the best move?", Form.MOVE),
        ("White mates in one. Which move does it?", Form.MOVE),
        ("Weigh all threats. What should White play?", Form.MOVE),
        ("White mates in one. List all such moves.", Form.MOVES),
        ("Which moves give check?", Form.MOVES),
    ],
)
def test_a_list_of_keys_is_any_one_only_where_one_move_is_asked_for(task, question, form):
    assert task(fen=TWO_MATES, question=question, answer=["Rb8#", "Rd8#"]).form is form


@pytest.mark.parametrize("question", ["What is the best move?", "White to play and win.", ""])
@pytest.mark.parametrize(
    "key",
    [
        "**Re8#**.",
        "Re8 mate",
        "Re8# (back rank)",
        "Rook to e8",
        "R e8 #",
        "1. Re8, and Black is lost",
    ],
)
def test_a_key_with_a_remark_is_its_move(task, question, key):
    read = task(fen=MATE, question=question, answer=key)
    assert (read.form, read.answer) == (Form.MOVE, "e1e8")


def test_a_slash_parts_alternatives(task):
    read = task(fen="start", question="What is the best move?", answer="e4/d4")
    assert [is_right(read, text) for text in ("e4", "d4", "e4, d4")] == [True, True, False]


@pytest.mark.parametrize(
    "key", ["Re9#", "Te8#", "#N/A", "N/A", "TBD", "?", "Re8 (or maybe Kf1)", "f2 (king)"]
)
def test_a_key_that_is_no_move_is_refused_by_line(task, key):
    with pytest.raises(UsageError, match=r"tasks.txt:1: .*set form to text"):
        task(fen=MATE, question="What is the best move?", answer=key)


@pytest.mark.parametrize(
    ("question", "key"),
    [
        ("What is the best move?", "resign"),
        ("Why is the best move so strong?", "Re8 mates"),
        ("What is the move number?", "1"),
        ("Which piece makes the best move?", "the rook on e1"),
    ],
)
def test_words_stay_text(task, question, key):
    assert task(fen=MATE, question=question, answer=key).form is Form.TEXT


def test_parquet_and_zip_hold_what_json_does(save, tmp_path):
    rows = [{"fen": MATE, "best_move": ["Re8#"]}, {"fen": TWO_MATES, "best_move": ["Rb8", "Rd8"]}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "table")
    with zipfile.ZipFile(tmp_path / "zipped", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mine/tasks.json", json.dumps(rows))
    plain = read_tasks([save(json.dumps(rows))])
    assert read_tasks([tmp_path / "table"]) == read_tasks([tmp_path / "zipped"]) == plain
    assert len(list(read_positions([tmp_path / "table"]))) == 2
    with pytest.raises(UsageError, match="damaged Parquet"):
        read_tasks([save((tmp_path / "table").read_bytes()[:-9])])
    with zipfile.ZipFile(tmp_path / "zipped", "a") as archive:
        archive.writestr("more.json", "[]")
    with pytest.raises(UsageError, match="zip archive of 2 files"):
        read_tasks([tmp_path / "zipped"])


def test_the_tasks_command_shows_the_good_rows_and_names_the_bad(save, capsys):
    path = save(f"id,fen,bm\na,{MATE.replace('w -', 'w KQkq')},Re8\nb,{TWO_MATES},Re9\n")
    assert main(["tasks", str(path)]) == 4
    out, err = capsys.readouterr()
    assert f"{path}:2: a (best_move)\n  position: {MATE}\n  move: e1e8 (Re8#)\n" in out
    assert "  What is the best move for the side to move?\n" in out
    assert "1 task. In 1 task, castling rights were dropped" in out
    assert err.startswith(f"chesseval: {path}:3: ")
    main(["tasks", str(path), "--json"])
    [record] = json.loads(capsys.readouterr().out)["tasks"]
    assert (record["form"], record["key"], record["fen"]) == ("move", "e1e8", MATE)


def test_a_harness_row_that_asks_for_all_keeps_all(task):
    read = task(input=f"List all mating moves in {TWO_MATES}", target=["Rb8#", "Rd8#"])
    assert (read.form, read.answer, read.accepted) == (Form.MOVES, "b1b8, d1d8", ())


def test_an_examples_position_is_not_the_tasks(task):
    turns = [("user", MATE), ("assistant", "Re8#"), ("user", "1. e4 e5 2.")]
    read = task(input=[{"role": role, "content": text} for role, text in turns], ideal="Nf3")
    assert (read.answer, read.blind) == ("g1f3", True)
    assert "Assistant: Re8#" in read.question


def test_the_result_and_the_marks_of_a_pgn_puzzle_say_whose_move_is_the_key(save):
    [task] = read_tasks([save(f'[FEN "{LEGALS_MATE}"]\n5... Bxd1 6. Bxf7+ 1-0')])
    assert task.answer == "c4f7"
    with pytest.raises(UsageError, match="marked as a mistake"):
        read_tasks([save(f'[FEN "{MATE}"]\n1. Re7?? (1. Re8#) h6 *')])


def test_a_caption_before_another_question_asks_for_no_move(task):
    question = "White to play and win. What is the evaluation?"
    assert task(fen=MATE, question=question, answer="+5.3").form is Form.TEXT
