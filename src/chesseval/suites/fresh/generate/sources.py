"""Draw games, puzzles and evaluations from the user's files, in one pass and constant memory."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

from chesseval.board.fen import FEN_PATTERN
from chesseval.board.pgn import MAX_GAME, BadGame, GameText, looks_like_pgn, read_records
from chesseval.core.errors import UsageError
from chesseval.core.files import read_lines
from chesseval.core.sampling import StreamSample
from chesseval.core.text import count, one_line
from chesseval.reading.cells import RowErrors, text_of
from chesseval.reading.rows import HEAD_LINES, is_parquet, read_rows
from chesseval.reading.tasks import Task, is_puzzle
from chesseval.suites.fresh.generate import judgement, puzzles
from chesseval.suites.fresh.generate.moments import Moment, moments_of
from chesseval.suites.fresh.generate.recipe import QuestionRecipe

GAMES_DRAWN = 500
SPARE = 3
"""Rows kept for each that is wanted: some will be bad, or taken by another task type."""
NAMED_SKIPS = 10

_Candidate = tuple[Path, int, Callable[[], Task]]
"""A row's file and line, and the way to make its task."""


class Skips(RowErrors):
    """Names the first few bad games and rows, counts them all, and carries on."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        super().__init__()
        self._tell = tell
        self.total = 0

    def add_named(self, path: Path, line: int, message: str) -> None:
        self.total += 1
        if self.total <= NAMED_SKIPS:
            self._tell(f"skipped {message}")


class Sources:
    """A sample of the recipe's files. Only what is drawn gets checked on a board."""

    def __init__(self, recipe: QuestionRecipe, tell: Callable[[str], None]) -> None:
        self._recipe, self.skips = recipe, Skips(tell)
        self._games: StreamSample[tuple[Path, GameText]] = StreamSample(
            recipe.games or GAMES_DRAWN, recipe.seed
        )
        self._rows: dict[str, StreamSample[_Candidate]] = {}
        # A file of the wrong kind is refused before a long one is read.
        are_pgn = [_is_pgn(path) for path in recipe.sources]
        for path, is_pgn in zip(recipe.sources, are_pgn, strict=True):
            nouns = self._sample_pgn(path) if is_pgn else self._sample_table(path)
            read = Counter(islice(nouns, recipe.limit))
            counts = ", ".join(count(number, noun) for noun, number in read.items())
            tell(f"{path}: read {counts or 'no game, puzzle or evaluation'}")

    @property
    def has_rows(self) -> bool:
        return bool(self._rows)

    def moments(self) -> Iterator[Moment]:
        """Yield the positions of the games that were drawn."""
        for path, record in self._games.values():
            try:
                yield from moments_of(record.game(), f"{path.name}:{record.line}")
            except BadGame as error:
                self.skips.add(path, error.line, str(error))

    def streams(self) -> dict[str, Iterator[Task]]:
        """Return the tasks that rows state outright, by type. No position comes twice."""
        used: set[str | None] = set()
        return {name: self._tasks(name, used) for name in self._recipe.wanted(self._rows)}

    def _tasks(self, task_type: str, used: set[str | None]) -> Iterator[Task]:
        for path, line, make in self._rows[task_type].values():
            with self.skips.at(path, line):
                task = make()
                if task.fen not in used:
                    used.add(task.fen)
                    yield task

    def _sample_pgn(self, path: Path) -> Iterator[str]:
        """Offer each game to the sample, and yield "game" for it."""
        for record in read_records(path):
            key = " ".join([record.tags.get("FEN", ""), *record.movetext.split()])
            self._games.offer(key, (path, record))
            yield "game"

    def _sample_table(self, path: Path) -> Iterator[str]:
        """Offer each good row to the samples that it fits, and yield "puzzle" or "evaluation"."""
        rows = read_rows(path, self.skips)
        first = next(rows, None)
        if first is None:
            return
        line, row = first
        if "evals" not in row and not is_puzzle(row):
            raise UsageError(
                f"{path}:{line}: a row of {one_line(', '.join(row), 100)} is no Lichess puzzle "
                "or evaluation. Questions of your own go straight to --chess-tasks"
            )
        noun, family = ("evaluation", judgement) if "evals" in row else ("puzzle", puzzles)
        size = SPARE * self._recipe.per_type
        for name in family.TASK_TYPES:
            self._rows.setdefault(name, StreamSample(size, f"{self._recipe.seed}:{name}"))
        for line, row in chain([first], rows):
            with self.skips.at(path, line):
                key = re.sub(r"\W", "", text_of(row, "fen"))  # However its dashes were typed.
                for task_type, make in family.of_row(row).items():
                    self._rows[task_type].offer(key, (path, line, make))
                yield noun


def _is_pgn(path: Path) -> bool:
    """Tell PGN from a table, and refuse a file that is neither."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path}: this is a folder or a pipe; name a file, compressed if you like")
    if is_parquet(path):
        return False
    head = [line[:MAX_GAME] for line in islice(read_lines(path), HEAD_LINES)]
    if ".pgn" in path.suffixes or any(map(looks_like_pgn, head)):
        return True
    if any(map(FEN_PATTERN.search, head)):
        return False
    raise UsageError(
        f"{path}: this is neither PGN nor Lichess's puzzles or evaluations: "
        f"there is no game and no FEN in its first {HEAD_LINES} lines"
    )
