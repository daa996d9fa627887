import gzip
from itertools import islice

import pytest
import zstandard

from chesseval.core.errors import UsageError
from chesseval.reading.rows import read_rows
from chesseval.reading.tasks import puzzle_of, read_tasks

HEADER = "PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl\n"
ROW = "0a1B2,7k/5ppp/8/8/8/8/8/4R1K1 b - - 0 30,h8g8 e1e8,600,80,90,100,mate mateIn1,url\n"


def read_puzzles(path):
    return [puzzle_of(row, line) for line, row in read_rows(path)]


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, zstandard.compress], ids=["plain", "gz", "zst"]
)
@pytest.mark.parametrize("header", [HEADER, HEADER.upper(), ""])
def test_the_first_move_is_the_opponents(save, header, pack):
    path = save(pack((header + ROW).encode()))
    [puzzle], [task] = read_puzzles(path), read_tasks([path])
    assert (puzzle.moves, puzzle.themes) == (("h8g8", "e1e8"), ("mate", "mateIn1"))
    assert task == puzzle.task()
    assert (task.id, task.answer, task.task_type) == ("0a1B2", "e1e8", "puzzle_beginner")
    assert task.fen == "6k1/5ppp/8/8/8/8/8/4R1K1 w - - 1 31"


@pytest.mark.parametrize(
    ("rating", "band"),
    [
        ("999", "beginner"),
        ("1000", "intermediate"),
        ("1499.0", "intermediate"),
        ('"1,500"', "advanced"),
        ("1.999E+03", "advanced"),
        ("2 000", "expert"),
        ("", "unrated"),
    ],
)
def test_bands(save, rating, band):
    [puzzle] = read_puzzles(save(ROW.replace("600", rating)))
    assert puzzle.band == band


def test_a_column_that_the_user_added_counts(save):
    [task] = read_tasks([save(HEADER.replace("\n", ",Category\n") + ROW.replace("\n", ",Mine\n"))])
    assert task.category == "Mine"


def test_a_mistyped_first_row_is_not_taken_for_a_title(save):
    with pytest.raises(UsageError, match=r":1: .* is not a FEN"):
        read_tasks([save(ROW.replace("7k/", "7x") + ROW)])


def test_bad_rows_are_named_by_line(save):
    path = save(HEADER + ROW.replace("600", "n/a") + ROW.replace(" e1e8", "") + ROW)
    with pytest.raises(UsageError) as error:
        read_tasks([path])
    rating, moves = str(error.value).splitlines()
    assert ":2: the rating 'n/a' is not a whole number" in rating
    assert ":3: a Lichess puzzle needs" in moves


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("puzzles_dailydate_11col.csv", 20),
        ("puzzles_headerless_9col.csv", 20),
        ("puzzles_kagi_1000.csv.gz", 1000),
        ("puzzles_sample.csv.gz", 5483),
        ("puzzles_with_games_100.jsonl.gz", 100),
    ],
)
def test_each_published_layout(data, name, size):
    puzzles = read_puzzles(data / "lichess" / name)
    assert len(puzzles) == size
    for puzzle in islice(puzzles, 100):
        assert puzzle.task().answer == puzzle.moves[1]
        assert puzzle.rating
        assert puzzle.themes
        assert puzzle.url.startswith("https://lichess.org/")


def test_evaluations_are_sent_to_the_generator(data):
    with pytest.raises(UsageError, match=":1: this is a Lichess evaluation; `chesseval generate`"):
        read_tasks([data / "lichess" / "evals_2_records.jsonl"])
