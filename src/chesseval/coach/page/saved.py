"""Games and their chats, each in a JSON file that outlasts the server."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import chess
import chess.pgn
import msgspec
from filelock import FileLock, Timeout
from msgspec import Struct

from chesseval import UsageError
from chesseval.coach.facts.situation import Side
from chesseval.coach.page.chat import Chat, Exchange
from chesseval.coach.page.game import PageGame
from chesseval.coach.page.tree import MoveTree
from chesseval.coach.page.upload import title
from chesseval.toolkit import atomic_write, one_line

FORMAT = 1


class SavedMove(Struct, omit_defaults=True):
    """A move, in UCI, with its annotations."""

    after: int
    """The place of the move before it, counted from 1. The start is 0."""
    move: str
    starting_comments: list[str] = []
    comments: list[str] = []
    nags: list[int] = []


class SavedGame(Struct, kw_only=True):
    """The file of one game. Its fields are those of :class:`PageGame`."""

    format: int = FORMAT
    tags: dict[str, str]
    comments: list[str]
    moves: list[SavedMove]
    cursor: int
    side: Side
    opponent: str | None
    is_record: bool
    is_reviewed: bool
    trial: int
    chat: list[Exchange]


class _Head(Struct):
    """The one field that every format has."""

    format: int


class SavedGames:
    """A folder of games. One that is open is locked, so that no second server writes over it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open: dict[str, PageGame] = {}
        self._locks: dict[str, FileLock] = {}

    def latest(self) -> PageGame | None:
        """Return the game that was last used, or raise :class:`UsageError` if it is unreadable."""
        with suppress(_Taken):
            return next((self.open(path.stem) for path in self._paths()), None)
        return None

    def open(self, id: str) -> PageGame:
        if id not in self._open:
            self._lock(id)
            self._open[id] = _restored(self._path(id))
        return self._open[id]

    def save(self, game: PageGame) -> None:
        """Write a game, unless it has always been blank. A failure raises ``OSError``."""
        if game.is_blank and game.id not in self._open:
            return
        self._open[game.id] = game
        self._lock(game.id)
        with atomic_write(self._path(game.id)) as file:
            file.write(msgspec.json.encode(_saved(game)))

    def delete(self, id: str) -> None:
        if id in self._open and self._open[id].chat.has_calls:
            raise UsageError("a question about that game is still under way")
        self._lock(id)
        self._path(id).unlink(missing_ok=True)
        self._open.pop(id, None)
        lock = self._locks.pop(id)
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)

    def listing(self) -> Iterator[dict[str, Any]]:
        """Describe each game, the last used first."""
        for path in self._paths():
            used = f"{datetime.fromtimestamp(path.stat().st_mtime):%Y-%m-%d %H:%M}"
            try:
                saved = _read(path)
            except UsageError as error:
                yield {"id": path.stem, "used": used, "error": str(error)}
            else:
                about = {"title": title(saved.tags), "questions": len(saved.chat)}
                yield {"id": path.stem, "used": used, "moves": _length(saved)} | about

    def close(self) -> None:
        for lock in self._locks.values():
            lock.release()

    def _paths(self) -> list[Path]:
        paths = self._folder.glob("[!.]*.json")
        return sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)

    def _path(self, id: str) -> Path:
        if not re.fullmatch(r"[^./\\:\0][^/\\:\0]{0,200}", id):
            raise UsageError("there is no such game")
        return self._folder / f"{id}.json"

    def _lock(self, id: str) -> None:
        if id not in self._locks:
            lock = FileLock(self._folder / f".{self._path(id).stem}.lock", thread_local=False)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                raise _Taken("that game is open in another `chesseval coach serve`") from None
            self._locks[id] = lock


class _Taken(UsageError):
    """Another server has the game."""


def _saved(game: PageGame) -> SavedGame:
    tree = game.tree
    places = tree.places()
    moves = [
        SavedMove(
            places[node.parent],
            node.move.uci(),
            node.starting_comments,
            node.comments,
            nags=sorted(node.nags),
        )
        for node in places
        if isinstance(node, chess.pgn.ChildNode)
    ]
    return SavedGame(
        tags=dict(tree.game.headers),
        comments=tree.game.comments,
        moves=moves,
        cursor=places[tree.cursor],
        side=game.side,
        opponent=game.opponent,
        is_record=game.is_record,
        is_reviewed=game.is_reviewed,
        trial=game.trial,
        chat=game.chat.exchanges,
    )


def _length(saved: SavedGame) -> int:
    """Return the moves of the main line, each of which is the first to follow the one before."""
    plies = last = 0
    for place, move in enumerate(saved.moves, 1):
        if move.after == last:
            plies, last = plies + 1, place
    return (plies + 1) // 2


def _read(path: Path) -> SavedGame:
    try:
        content = path.read_text("utf-8-sig")
        if (found := msgspec.json.decode(content, type=_Head).format) > FORMAT:
            raise ValueError(f"its format, {found}, needs a later chesseval")
        return msgspec.json.decode(content, type=SavedGame)
    except OSError as error:
        raise _unreadable(path, error.strerror) from None
    except (ValueError, RecursionError) as error:
        raise _unreadable(path, error) from None


def _restored(path: Path) -> PageGame:
    saved = _read(path)
    try:
        tree = _tree(saved)
    except (ValueError, IndexError) as error:
        raise _unreadable(path, error) from None
    return PageGame(
        tree,
        saved.side,
        saved.opponent,
        is_record=saved.is_record,
        is_reviewed=saved.is_reviewed,
        chat=Chat(saved.chat),
        id=path.stem,
        trial=saved.trial,
    )


def _tree(saved: SavedGame) -> MoveTree:
    game = chess.pgn.Game(saved.tags)
    game.comments = saved.comments
    nodes: list[chess.pgn.GameNode] = [game]
    boards = [game.board()]
    for each in saved.moves:
        boards.append(boards[each.after].copy(stack=False))
        node = nodes[each.after].add_variation(boards[-1].push_uci(each.move), nags=each.nags)
        node.starting_comments, node.comments = each.starting_comments, each.comments
        nodes.append(node)
    tree = MoveTree(game)
    tree.go(nodes[saved.cursor])
    return tree


def _unreadable(path: Path, reason: object) -> UsageError:
    return UsageError(f"{path} cannot be read, and is left as it is: {one_line(str(reason), 200)}")
