"""Draw pairs of a prompt and the move that was played from games, split them, and store them."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import chess
import chess.pgn
import msgspec
from msgspec import Struct

from chesseval import Request, UsageError
from chesseval.coach.index.players import same_player
from chesseval.coach.tuning.prompts import request_of, turns
from chesseval.toolkit import (
    BadGame,
    atomic_write,
    count,
    one_line,
    parse_move,
    read_json_lines,
    read_records,
)

MAX_PAIRS = 5_000_000
"""They are shuffled in memory."""

RECORD = "pairs.jsonl"
FORMAT = "chesseval-pairs"
VERSION = 1

_TAGS = {chess.WHITE: "White", chess.BLACK: "Black"}


class TrainingPair(Struct, frozen=True):
    """A prompt for a position, and the move that was played there."""

    game: str
    fen: str
    prompt: str
    move: str
    """In SAN."""

    @property
    def request(self) -> Request:
        return request_of(self.prompt, self.fen)


class Split(Struct, frozen=True):
    """Pairs to train on, and pairs from other games to test on."""

    train: list[TrainingPair]
    test: list[TrainingPair]


class PairCollector:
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
                raise UsageError(
                    f"{path}:{record.line}: more than {MAX_PAIRS:,} pairs: "
                    "give --player, or fewer files"
                )
        if record is None:
            raise UsageError(f"{path}: it holds no games: name a PGN file")

    def split(self, held_out: float, seed: int) -> Split:
        """Split the pairs by game, and shuffle each part so that its first are a fair sample."""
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
        new = [side for side in sides if (key, side) not in self._taken]
        if not new:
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
    board, played = game.board(), list[str]()
    for move in game.mainline_moves():
        if board.turn == chess.WHITE:
            played.append(f"{board.fullmove_number}.")
        fen = board.fen() if board.turn in sides else None
        san = board.san_and_push(move)
        if fen:
            yield TrainingPair(key, fen, " ".join(played) if history else fen, san)
        played.append(san)


class Header(Struct, kw_only=True):
    """The first line of a file of pairs, which says how they were made."""

    format: str = FORMAT
    version: int = VERSION
    prompt: Literal["position", "history"]
    player: str | None
    seed: int


def check_vacant(folder: Path) -> None:
    """Refuse a folder in which writing would replace files that are not ours."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder}: this is a file, and a folder is needed")
    if (folder / RECORD).exists():
        with closing(read_json_lines(folder / RECORD)) as lines:  # type: ignore[type-var]
            _header(folder / RECORD, lines)
    elif taken := [name for name in _files(None, Split([], [])) if (folder / name).exists()]:
        raise UsageError(f"{folder / taken[0]} would be overwritten: name another folder")


def write_pairs(folder: Path, header: Header, split: Split) -> list[Path]:
    files = _files(header, split)
    with ExitStack() as stack:  # Files of two splits must not mix, so all are complete first.
        for name, rows in files.items():
            file = stack.enter_context(atomic_write(folder / name))
            file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)
    return [folder / name for name in files]


def read_pairs(folder: Path, most_train: int | None, most_test: int) -> tuple[Header, Split]:
    """Return the first pairs of each side."""
    path = folder / RECORD
    if not path.is_file():
        raise UsageError(f"{folder}: it has no {RECORD}, which `chesseval coach pairs` writes")
    lines, split = read_json_lines(path), Split([], [])
    header = _header(path, lines)
    for number, row in lines:
        pairs, most = (split.test, most_test) if row.get("held_out") else (split.train, most_train)
        if len(pairs) != most:
            pairs.append(_pair(row, f"{path}:{number}"))
    if not (split.train and split.test):
        raise UsageError(f"{path}: it needs pairs to train on, and pairs that are held out")
    if {pair.game for pair in split.train} & {pair.game for pair in split.test}:
        raise UsageError(f"{path}: a game is both trained on and held out: make the pairs again")
    return header, split


def _files(header: Header | None, split: Split) -> dict[str, Iterable[object]]:
    """Return each file's rows. Those for services hold only the keys that they accept."""
    own = chain([header], _own(split.test, held_out=True), _own(split.train, held_out=False))
    return {
        RECORD: own,
        "train.chat.jsonl": map(_chat, split.train),
        "test.chat.jsonl": map(_chat, split.test),
        "train.completion.jsonl": map(_completion, split.train),
        "test.completion.jsonl": map(_completion, split.test),
    }


def _own(pairs: list[TrainingPair], *, held_out: bool) -> Iterator[object]:
    return (msgspec.structs.asdict(pair) | {"held_out": held_out} for pair in pairs)


def _chat(pair: TrainingPair) -> object:
    return {"messages": [*turns(pair.prompt), {"role": "assistant", "content": pair.move}]}


def _completion(pair: TrainingPair) -> object:
    return {"prompt": pair.request.as_text(), "completion": f" {pair.move}"}


def _header(path: Path, lines: Iterator[tuple[int, dict[str, Any]]]) -> Header:
    number, row = next(lines, (1, {}))
    if row.get("format") != FORMAT:
        raise UsageError(f"{path}:{number}: `chesseval coach pairs` did not write this file")
    if row.get("version") != VERSION:
        raise UsageError(f"{path}: it is in a later format than {VERSION}: upgrade chesseval")
    try:
        return msgspec.convert(row, Header)
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}:{number}: {one_line(str(error))}") from None


def _pair(row: dict[str, Any], where: str) -> TrainingPair:
    try:
        pair = msgspec.convert(row, TrainingPair)
        parse_move(pair.move, chess.Board(pair.fen))
    except ValueError as error:
        raise UsageError(f"{where}: {one_line(str(error))}") from None
    return pair
