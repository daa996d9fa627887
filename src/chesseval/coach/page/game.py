"""The game on the board. The page knows no rules, so all that it shows of them is here."""

import tempfile
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, Self

import chess
import chess.pgn

from chesseval import UsageError
from chesseval.toolkit import BadGame, game_outcome, one_line, read_lines, read_records

MOST_PLIES = 1000
"""Of a game that is loaded."""
MOST_TAGS = 40
STAND_IN = "A random move stood in."


class LiveGame:
    """The game on the page's board."""

    def __init__(self, board: chess.Board, tags: dict[str, str]) -> None:
        self.board = board
        self.tags = tags
        self._stand_ins: set[int] = set()
        """The plies, counted from 1, that were played at random for a model."""

    @classmethod
    def read(cls, content: bytes) -> Self:
        """Return the position of a FEN, or the first game of a PGN, however the file was saved."""
        with tempfile.TemporaryDirectory(prefix="chesseval-") as folder:
            path = Path(folder, "game")
            path.write_bytes(content)
            try:
                board, tags = _read(path)
            except BadGame as error:
                raise UsageError(f"line {error.line}: {error}") from None
            except UsageError as error:
                reason = str(error).replace(f"{path}: ", "").replace(f"{path}:", "line ")
                raise UsageError(reason) from None
        if board.chess960:
            raise UsageError("the board plays no Chess960")
        if len(board.move_stack) > MOST_PLIES:
            raise UsageError(f"the game is longer than {MOST_PLIES:,} half-moves")
        return cls(board, tags)

    @property
    def is_over(self) -> bool:
        return game_outcome(self.board) is not None

    def play(self, move: chess.Move, *, stands_in: bool = False) -> None:
        self.board.push(move)
        self.tags.pop("Result", None)
        if stands_in:
            self._stand_ins.add(len(self.board.move_stack))

    def take_back(self) -> None:
        self._stand_ins.discard(len(self.board.move_stack))
        self.tags.pop("Result", None)
        self.board.pop()

    def pgn(self) -> str:
        game = chess.pgn.Game.from_board(self.board)
        game.headers.update(self.tags)
        if ended := game_outcome(self.board):
            game.headers["Result"] = ended.result()
        for ply, node in enumerate(game.mainline(), 1):
            if ply in self._stand_ins:
                node.comments = [STAND_IN]
        return game.accept(chess.pgn.StringExporter()) + "\n"

    def view(self) -> dict[str, Any]:
        board, king = self.board, self.board.king(self.board.turn)
        return {
            "fen": board.fen(),
            "lastMove": board.peek().uci() if board.move_stack else None,
            "check": chess.square_name(king) if king is not None and board.is_check() else None,
            "moves": self._moves(),
            "ending": _ending(board),
            "players": {side: self.tags.get(side.title(), "?") for side in chess.COLOR_NAMES},
            "pgn": self.pgn(),
        }

    def _moves(self) -> list[dict[str, Any]]:
        board = self.board.root()
        return [
            {
                "number": board.fullmove_number,
                "side": chess.COLOR_NAMES[board.turn],
                "san": board.san_and_push(move),
                "standsIn": ply in self._stand_ins,
            }
            for ply, move in enumerate(self.board.move_stack, 1)
        ]


def _ending(board: chess.Board) -> str | None:
    ended = game_outcome(board)
    if not ended:
        return None
    how = ended.termination.name.lower().replace("_", " ").replace("fifty moves", "fifty-move rule")
    if ended.winner is None:
        return f"½–½ Drawn: {how}"
    return f"{'1–0 White' if ended.winner else '0–1 Black'} wins by {how}"


def _read(path: Path) -> tuple[chess.Board, dict[str, str]]:
    with closing(read_lines(path)) as lines:  # type: ignore[type-var]
        first = next(filter(None, map(str.strip, islice(lines, 100))), "").strip("\"'`")
    if first.count("/") >= 6 and first.partition(" ")[0].replace("/", "").isalnum():
        return _position(first), {}
    with closing(read_records(path)) as records:  # type: ignore[type-var]
        record = next(records, None)
        if not record:
            raise UsageError("it holds no game and no FEN")
    tags = dict(islice(record.tags.items(), MOST_TAGS))
    return record.game().end().board(), {k: v for k, v in tags.items() if k not in ("FEN", "SetUp")}


def _position(fen: str) -> chess.Board:
    try:
        board = chess.Board(fen)
    except ValueError as error:
        raise UsageError(one_line(str(error), 200)) from None
    if faults := board.status() & ~chess.STATUS_INVALID_CASTLING_RIGHTS:
        reasons = ", ".join(str(fault.name).lower().replace("_", " ") for fault in faults)
        raise UsageError(f"the position is impossible: {reasons}")
    return chess.Board(board.fen())  # Without the castling rights that it cannot have.
