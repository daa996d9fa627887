"""Draw the pool of puzzles from Lichess's database (CC0), evenly over ratings and themes."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path

from msgspec.json import decode, encode

from chesseval.core.datasets import DrawnSet
from chesseval.core.errors import BadValue, UsageError
from chesseval.core.files import atomic_write, read_text
from chesseval.core.messages import digest
from chesseval.core.sampling import StreamSample
from chesseval.reading.cells import Row, RowErrors, as_text
from chesseval.reading.keys import board_after_line
from chesseval.reading.rows import read_rows
from chesseval.reading.tasks import Puzzle, is_puzzle, puzzle_of
from chesseval.suites.puzzles.themes import main_theme

SIZE = 1000
STEP = 200
"""Each range of so many rating points gets an equal share of the pool."""
MOST_DEVIATION = 120
"""A puzzle whose own rating is less certain than this is passed over."""


class PuzzlePool(DrawnSet):
    """The pool that the suite asks by default, kept as a file in Lichess's own layout."""

    @property
    def path(self) -> Path:
        return self.folder / "pool.csv"

    @property
    def label(self) -> str:
        """Names the pool by its content, for the database changes every month."""
        return f"lichess-{digest(read_text(self.path))[:8]}"

    def states(self) -> dict[str, str]:
        return {self.path.name: "ok" if self.path.is_file() else "missing"}

    def draw(self, database: Path, seed: int, size: int | None) -> None:
        """Write a new pool. An earlier one is kept under its label, for it may not come again."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["PuzzleId", "FEN", "Moves", "Rating", "Themes", "GameUrl"])
        for puzzle in sorted(drawn(database, seed, size or SIZE)):
            moves, themes = " ".join(puzzle.moves), " ".join(puzzle.themes)
            writer.writerow([puzzle.id, puzzle.fen, moves, puzzle.rating, themes, puzzle.url])
        if self.path.is_file() and read_text(self.path) != text.getvalue():
            self.path.replace(self.folder / f"{self.label}.csv")
        with atomic_write(self.path) as file:
            file.write(text.getvalue().encode())


POOL = PuzzlePool("puzzles", "https://database.lichess.org", {}, "lichess_db_puzzle.csv.zst")


def drawn(database: Path, seed: int, size: int) -> list[Puzzle]:
    """Return a sample that does not depend on the file's order. A larger one contains it."""
    # As bytes, the hundreds of thousands of candidates take a third of the memory.
    cells = defaultdict[tuple[int, str], StreamSample[bytes]](partial(StreamSample, size, seed))
    for puzzle in _rated_puzzles(database):
        assert puzzle.rating is not None
        cells[puzzle.rating // STEP, main_theme(puzzle.themes)].offer(puzzle.id, encode(puzzle))
    ranges = defaultdict[int, list[list[bytes]]](list)
    for cell in sorted(cells, key=lambda cell: digest(seed, cell)):
        ranges[cell[0]].append(cells[cell].values())
    if not ranges:
        raise UsageError(
            f"{database}: it has no rated puzzle with an id, in a layout of Lichess's: "
            "name a copy of lichess_db_puzzle.csv.zst"
        )
    in_turn = _in_turn(_in_turn(themes) for themes in ranges.values())
    puzzles = (decode(each, type=Puzzle) for each in in_turn)
    return list(islice(filter(_can_be_played, puzzles), size))


def _rated_puzzles(database: Path) -> Iterator[Puzzle]:
    faults = RowErrors()
    for line, row in read_rows(database, faults):
        try:
            puzzle = puzzle_of(row) if is_puzzle(row) else None
            if puzzle and puzzle.id and puzzle.rating is not None and not _is_uncertain(row):
                yield puzzle
        except BadValue as error:
            faults.add(database, line, str(error))
    faults.check()


def _is_uncertain(row: Row) -> bool:
    deviation = as_text(row.get("ratingdeviation"), "rating deviation")
    # Python refuses to convert thousands of digits.
    return deviation.isdecimal() and int(deviation[:9]) > MOST_DEVIATION


def _in_turn(groups: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    """Yield the first of each group, then the second of each, and so on."""
    return filter(None, chain.from_iterable(zip_longest(*groups)))


def _can_be_played(puzzle: Puzzle) -> bool:
    with suppress(BadValue):
        return bool(board_after_line(puzzle.board(), puzzle.moves[1:]).move_stack)
    return False
