"""Draw pairs of a prompt and the move that was played from games, and split them by game."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import chess
import chess.pgn
from msgspec import Struct

from chesseval import Request, UsageError
from chesseval.coach.index.players import same_player
from chesseval.coach.tuning.prompts import request_of
from chesseval.toolkit import BadGame, count, one_line, read_records

MAX_PAIRS = 5_000_000
"""They are shuffled in memory."""

_TAGS = {chess.WHITE: "White", chess.BLACK: "Black"}


class TrainingPair(Struct, frozen=True):
    game: str
    fen: str
    prompt: str
    move: str
    """In SAN."""

    @property
    def request(self) -> Request:
        return request_of(self.prompt, self.fen)


class Split(Struct, frozen=True):
    train: list[TrainingPair]
    test: list[TrainingPair]


class Harvest:
    """The pairs of each distinct game. A game is its moves, for its tags differ between files."""

    def __init__(self, player: str | None, *, history: bool) -> None:
        self.games: dict[str, list[TrainingPair]] = {}
        self.names = Counter[str]()
        """The spellings that were taken for the player."""
        self.repeated = 0
        self.skipped: list[str] = []
        self._player, self._history, self._size = player, history, 0
        self._wanted = cache(lambda name: player is None or same_player(player, name))
        self._taken: set[tuple[str, chess.Color]] = set()

    def read(self, path: Path) -> None:
        record = None
        for record in read_records(path):
            names = {side: record.tags.get(tag, "?") for side, tag in _TAGS.items()}
            if sides := {side: name for side, name in names.items() if self._wanted(name)}:
                try:
                    self._add(self._usable(record.game(), record.line), sides)
                except BadGame as error:
                    self.skipped.append(f"{path}:{error.line}: {one_line(str(error))}")
            if self._size > MAX_PAIRS:
                raise UsageError(f"{path}:{record.line}: more than {MAX_PAIRS:,} pairs")
        if record is None:
            raise UsageError(f"{path}: it holds no games")

    def split(self, held_out: float, seed: int) -> Split:
        """Shuffle both sides, so that the first pairs of either are a fair sample of it."""
        if len(self.games) < 2:
            whose = f" of {self._player!r}" if self._player else ""
            found = f"{count(len(self.games), 'usable game')}{whose}"
            reason = f" ({self.skipped[0]})" if self.skipped else ""
            raise UsageError(f"the files hold {found}, and a split needs two{reason}")
        rng, keys = random.Random(seed), sorted(self.games)
        rng.shuffle(keys)
        cut = min(max(round(held_out * len(keys)), 1), len(keys) - 1)
        return Split(self._shuffled(keys[cut:], rng), self._shuffled(keys[:cut], rng))

    def _shuffled(self, keys: list[str], rng: random.Random) -> list[TrainingPair]:
        pairs = [pair for key in keys for pair in self.games[key]]
        rng.shuffle(pairs)
        return pairs

    def _usable(self, game: chess.pgn.Game, line: int) -> chess.pgn.Game:
        start = game.board()
        if start.chess960:
            raise BadGame(line, "Chess960 has rules of its own")
        if self._history and start != chess.Board():
            raise BadGame(line, "a game from a set-up position has no history")
        if game.next() is None:
            raise BadGame(line, "the game has no moves")
        return game

    def _add(self, game: chess.pgn.Game, sides: dict[chess.Color, str]) -> None:
        key = _key(game)
        if not (new := [side for side in sides if (key, side) not in self._taken]):
            self.repeated += 1
            return
        self._taken.update((key, side) for side in new)
        if self._player:
            self.names.update(sides[side] for side in new)
        if pairs := list(_pairs(game, key, new, history=self._history)):
            self.games.setdefault(key, []).extend(pairs)
            self._size += len(pairs)


def _key(game: chess.pgn.Game) -> str:
    text = " ".join([game.board().epd(), *map(chess.Move.uci, game.mainline_moves())])
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _pairs(
    game: chess.pgn.Game, key: str, sides: Iterable[chess.Color], *, history: bool
) -> Iterator[TrainingPair]:
    board, score = game.board(), list[str]()
    for move in game.mainline_moves():
        if board.turn == chess.WHITE:
            score.append(f"{board.fullmove_number}.")
        fen = board.fen() if board.turn in sides else None
        san = board.san_and_push(move)
        if fen:
            yield TrainingPair(key, fen, " ".join(score) if history else fen, san)
        score.append(san)
