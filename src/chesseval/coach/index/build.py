"""Turn games into an index."""

import hashlib
import re
from array import array
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import chess.pgn
import numpy as np
from numpy.typing import NDArray

from chesseval import UsageError
from chesseval.coach.index import boards
from chesseval.coach.index.embedding import embed, load_embedder
from chesseval.coach.index.players import Roster
from chesseval.coach.index.sources import SIDES, pgn_files, players_of
from chesseval.coach.index.table import NOBODY, Contents, MoveTable, check_writable
from chesseval.toolkit import BadGame, one_line, read_records

MAX_FAULTS = 20
"""Bad games that are named. All are counted."""
LONG_GAME = 60
"""Half-moves. Two players may well repeat a shorter game, such as a known draw."""
PROGRESS_GAMES = 2000
_STANDARD = {"", "chess", "standard", "normal", "classical", "from position"}


@dataclass
class IndexSummary:
    """What went into an index, and what was left out."""

    games: int = 0
    moves: int = 0
    players: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    merged: list[list[str]] = field(default_factory=list)
    """Spellings that were taken for one player, for the user to check."""


def build(
    paths: Sequence[Path],
    folder: Path,
    players: Sequence[str] = (),
    method: str = "bitboards",
    say: Callable[[str], None] = lambda progress: None,
) -> IndexSummary:
    """Index the moves of ``players``, or of everyone. An older index stays until this is whole."""
    check_writable(folder)
    files = pgn_files(paths)
    rows = _Rows(players_of(files), players, keep_fens=method == "minilm")
    embedder = load_embedder() if method == "minilm" else None
    for file in files:
        rows.read(file, say)
    if not rows.titles:
        reasons = [f"{number:,} skipped ({why})" for why, number in rows.summary.skipped.items()]
        found = "; ".join(reasons + rows.summary.faults[:1]) or "no PGN was found"
        raise UsageError(f"no game to index: {found}. Check the files, and any --player")
    vectors = embed(embedder, rows.fens, say) if embedder else None
    table = rows.table(method, vectors)
    table.save(folder)
    summary = rows.summary
    summary.games, summary.moves = len(rows.titles), len(table.move)
    summary.players = len(table.contents.players)
    summary.merged = [spellings for spellings in table.contents.players if len(spellings) > 1]
    return summary


class _Rows:
    """Gathers a row of the index for each move of the games that it reads."""

    def __init__(self, players: list[list[str]], wanted: Sequence[str], keep_fens: bool) -> None:
        self._players, self._keep_fens = players, keep_fens
        self._numbers = {name: number for number, names in enumerate(players) for name in names}
        self._wanted = set(map(Roster(players).find, wanted)) or {NOBODY, *range(len(players))}
        self._seen: set[bytes] = set()
        self._planes = array("Q")
        self._columns = array("i")
        """Each row's move, rights, player and game, one row after another."""
        self.titles: list[str] = []
        self.fens: list[str] = []
        self.summary = IndexSummary()

    def read(self, file: Path, say: Callable[[str], None]) -> None:
        for record in read_records(file):
            try:
                reason = self._reason_to_skip(record.tags) or self._add(record.game())
            except BadGame as error:
                reason = "unplayable"
                if len(self.summary.faults) < MAX_FAULTS:
                    self.summary.faults.append(one_line(f"{file}:{error.line}: {error}"))
            if reason:
                self.summary.skipped[reason] += 1
            elif len(self.titles) % PROGRESS_GAMES == 0:
                say(f"{len(self.titles):,} games so far, now in {file}")

    def table(self, method: str, vectors: NDArray[np.float32] | None) -> MoveTable:
        """Return the rows sorted by move, with the players numbered by how many moves they have."""
        columns = np.frombuffer(self._columns, np.int32).reshape(-1, 4)
        order = columns[:, 0].argsort(kind="stable")
        move, rights, player, game = columns[order].T
        planes = np.frombuffer(self._planes, np.uint64).reshape(-1, 4)[order].T.copy()
        moves = np.bincount(player[player != NOBODY], minlength=len(self._players))
        ranking = (-moves).argsort(kind="stable")
        renumber = np.append(ranking.argsort(), NOBODY).astype(np.int32)  # NOBODY indexes the last.
        players = [self._players[number] for number in ranking if moves[number]]
        return MoveTable(
            Contents(method, players, self.titles),
            move.astype(np.uint32),
            planes,
            rights.astype(np.uint32),
            renumber[player],
            game.astype(np.uint32),
            np.empty(0, np.float32) if vectors is None else vectors[order],
        )

    def _sides(self, tags: Mapping[str, str]) -> list[int]:
        return [self._numbers.get(tags.get(side, ""), NOBODY) for side in SIDES]

    def _reason_to_skip(self, tags: dict[str, str]) -> str | None:
        if self._wanted.isdisjoint(self._sides(tags)):
            return "other players"
        return None if tags.get("Variant", "").lower() in _STANDARD else "variant"

    def _add(self, game: chess.pgn.Game) -> str | None:
        """Add the main line, or return why not."""
        board, moves, sides = game.board(), list(game.mainline_moves()), self._sides(game.headers)
        if board.chess960:
            return "variant"
        if not moves:
            return "no moves"
        identity = _identity(game, moves, sides)
        if identity in self._seen:
            return "duplicate"
        self._seen.add(identity)
        for move in moves:
            player = sides[board.turn]
            if player in self._wanted:
                self._planes.extend(boards.planes(board))
                code = boards.move_code(board, move)
                self._columns.extend((code, boards.rights(board), player, len(self.titles)))
                if self._keep_fens:
                    self.fens.append(board.fen())
            board.push(move)
        self.titles.append(_title(game.headers))
        return None


def _identity(game: chess.pgn.Game, moves: list[chess.Move], sides: list[int]) -> bytes:
    """Return a hash that two copies of a game share, whatever their spellings and annotations."""
    tags = game.headers
    occasion = [tags.get(tag) for tag in ("Date", "Round", "UTCTime")]
    text = repr((sides, tags.get("FEN"), moves, occasion if len(moves) < LONG_GAME else None))
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def _title(tags: chess.pgn.Headers) -> str:
    black, white = (one_line(tags.get(side, "").partition(",")[0], 40) or "?" for side in SIDES)
    year = re.search(r"[0-9]{4}", f"{tags.get('Date')} {tags.get('UTCDate')}")
    return f"{white} - {black}" + (f", {year[0]}" if year else "")
