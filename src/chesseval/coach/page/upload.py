"""Read the games, or the position, that a person pastes or chooses."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import chess
import chess.pgn

from chesseval import UsageError
from chesseval.toolkit import BadGame, GameText, one_line, read_lines, read_records

MOST_PLIES = 1000
"""The longest main line of a game."""
MOST_GAMES = 50_000
MOST_CHARACTERS = 2**27
"""The most text that a file may hold, once it is unpacked."""


def read_upload(content: bytes) -> list[GameText]:
    """Return a file's games, unplayed, however it was saved. A FEN is a game with no move."""
    with tempfile.TemporaryDirectory(prefix="chesseval-") as folder:
        path = Path(folder, "game")
        path.write_bytes(content)
        try:
            games = list(_records(path))
        except UsageError as error:
            reason = str(error).replace(f"{path}: ", "").replace(f"{path}:", "line ")
            raise UsageError(reason) from None
    if not games:
        raise UsageError("it holds no game and no FEN")
    return games


def replayed(text: GameText) -> chess.pgn.Game:
    """Return a game with its moves played, or raise :class:`UsageError`."""
    try:
        game = text.game()
    except BadGame as error:
        raise UsageError(f"line {error.line}: {error}") from None
    if next(islice(game.mainline(), MOST_PLIES, None), None):
        raise UsageError(f"the game is longer than {MOST_PLIES:,} half-moves")
    return game


def listing(games: list[GameText]) -> list[dict[str, Any]]:
    """Describe each game for a list. In a site's export, the owner is whoever plays most often."""
    names = Counter(game.tags.get(side) for game in games for side in ("White", "Black"))
    [(owner, _)] = names.most_common(1)
    rows = []
    for game in games:
        is_black = game.tags.get("Black") == owner and game.tags.get("White") != owner
        side, has_moves = "black" if is_black else "white", bool(game.movetext.strip())
        rows.append({"title": title(game.tags), "side": side, "hasMoves": has_moves})
    return rows


def title(tags: dict[str, str]) -> str:
    """Return a title such as "Morphy – Anderssen, 1-0, 1858.12.20, Paris"."""
    known = {name: value for name, value in tags.items() if value.strip("?.*")}
    players = " – ".join(known.get(side, "?") for side in ("White", "Black"))
    details = [known.get(name, "").replace(".??", "") for name in ("Result", "Date", "Event")]
    parts = [players, *details] if players.strip("? –") else details
    return one_line(", ".join(filter(None, parts)) or "A game")


def _records(path: Path) -> Iterator[GameText]:
    with closing(read_lines(path)) as lines:  # type: ignore[type-var]
        first = next(filter(None, map(str.strip, islice(lines, 100))), "").strip("\"'`")
    looks_like_fen = first.count("/") >= 6 and first.partition(" ")[0].replace("/", "").isalnum()
    if looks_like_fen:
        yield GameText(1, {"SetUp": "1", "FEN": _position(first)})
        return
    characters = 0
    for number, record in enumerate(read_records(path), 1):
        characters += len(record.movetext) + sum(map(len, record.tags.values()))
        if number > MOST_GAMES or characters > MOST_CHARACTERS:
            limits = f"{MOST_GAMES:,} games or {MOST_CHARACTERS:,} characters"
            raise UsageError(f"it holds more than {limits}: split it")
        yield record


def _position(fen: str) -> str:
    try:
        board = chess.Board(fen)
    except ValueError as error:
        raise UsageError(one_line(str(error), 200)) from None
    if faults := board.status() & ~chess.STATUS_INVALID_CASTLING_RIGHTS:
        reasons = ", ".join(str(fault.name).lower().replace("_", " ") for fault in faults)
        raise UsageError(f"the position is impossible: {reasons}")
    return board.fen()  # Without the castling rights that it cannot have.
