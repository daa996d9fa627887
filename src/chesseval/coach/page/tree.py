"""A game's moves and variations, and the one that the board shows.

The page knows no rules, so all that it shows of them is here.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import chess
from chess.pgn import ChildNode, Game, GameNode, StringExporter

from chesseval.coach.facts.voice import termination
from chesseval.toolkit import game_outcome

STAND_IN = "A random move stood in."
TRIED = "Tried on the coach's board, and not played in the game."

_COMMANDS = re.compile(r"\[%[^]]*\]")
_SIGNS = {1: "!", 2: "?", 3: "!!", 4: "??", 5: "!?", 6: "?!"}


class _Step(NamedTuple):
    node: ChildNode
    before: chess.Board
    """Good only until the next step."""
    depth: int


class MoveTree:
    """A game with a cursor. A move that is tried makes a variation, and leaves the game alone."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.go(game.end())

    def go(self, node: GameNode) -> None:
        self.cursor, self.board = node, node.board()

    def step(self, plies: int) -> None:
        """Go forwards along the cursor's line, or back, as far as it reaches."""
        node = self.cursor
        for _ in range(abs(plies)):
            node = (node.next() if plies > 0 else node.parent) or node
        self.go(node)

    def nodes(self) -> list[GameNode]:
        """Return the start and every move, in the order of a PGN. The page names them by place."""
        return [self.game, *(step.node for step in self._steps())]

    def places(self) -> dict[GameNode, int]:
        return {node: place for place, node in enumerate(self.nodes())}

    @property
    def is_over(self) -> bool:
        return self.cursor.is_end() and game_outcome(self.board) is not None

    def play(
        self, at: GameNode, move: chess.Move, *, is_tried: bool, stands_in: bool = False
    ) -> None:
        """Add a move, unless it is there already. The cursor follows if it stands before it."""
        parent = _sequel(at) if is_tried and at.is_end() and at.is_mainline() else at
        if not parent.has_variation(move):
            begins_a_try = is_tried and not _is_tried(parent)
            node = parent.add_variation(move)
            node.starting_comments = [TRIED] if begins_a_try else []
            node.comments = [STAND_IN] if stands_in else []
        if self.cursor is at:
            self.go(parent.variation(move))

    def take_back(self, *, only_tried: bool) -> None:
        """Step back, and remove the move if nothing follows it."""
        node, parent = self.cursor, self.cursor.parent
        assert parent is not None
        if node.is_end() and (_is_tried(node) or not only_tried):
            parent.remove_variation(node)
        if _is_sequel(parent) and parent.is_end() and parent.parent:
            parent.parent.remove_variation(parent)
            parent = parent.parent.variations[0]
        self.go(parent)

    @property
    def result(self) -> str:
        """The result that the file gives, or else the board's."""
        given = self.game.headers.get("Result", "*")
        ended = given == "*" and game_outcome(self.game.end().board())
        return ended.result() if ended else given

    def pgn(self) -> str:
        headers = self.game.headers
        given, headers["Result"] = headers.get("Result", "*"), self.result
        try:
            return self.game.accept(StringExporter()) + "\n"
        finally:
            headers["Result"] = given

    def view(self) -> dict[str, Any]:
        board, king, tags = self.board, self.board.king(self.board.turn), self.game.headers
        rows: dict[GameNode, dict[str, Any]] = {step.node: _row(step) for step in self._steps()}
        return {
            "fen": board.fen(),
            "lastMove": board.peek().uci() if board.move_stack else None,
            "check": chess.square_name(king) if king is not None and board.is_check() else None,
            "moves": [rows[node] for node in _line_to(self.cursor)],
            "rows": list(rows.values()),
            "cursor": [self.game, *rows].index(self.cursor),
            "comment": _readable(self.game.comments),
            "ending": _ending(board) if self.is_over else None,
            "result": self.result,
            "termination": tags.get("Termination", ""),
            "players": {side: tags.get(side.title(), "?") for side in chess.COLOR_NAMES},
            "pgn": self.pgn(),
        }

    def _steps(self) -> Iterator[_Step]:
        return _walk(self.game.next(), self.game.board(), 0)


def _walk(node: ChildNode | None, board: chess.Board, depth: int) -> Iterator[_Step]:
    while node:
        yield _Step(node, board, depth)
        for other in node.parent.variations[1:] if node.is_main_variation() else ():
            yield from _walk(other, board.copy(stack=False), depth + 1)
        board.push(node.move)
        node = node.next()


def _line_to(node: GameNode) -> list[ChildNode]:
    line = []
    while isinstance(node, ChildNode):
        line.append(node)
        node = node.parent
    return line[::-1]


def _is_tried(node: GameNode) -> bool:
    return any(TRIED in each.starting_comments for each in _line_to(node))


def _sequel(last: GameNode) -> GameNode:
    """Return the variation that repeats a game's last move, for PGN has none after that move."""
    assert isinstance(last, ChildNode)
    for variation in last.parent.variations:
        if _is_sequel(variation):
            return variation
    return last.parent.add_variation(last.move, starting_comment=TRIED)


def _is_sequel(node: GameNode) -> bool:
    if not (isinstance(node, ChildNode) and TRIED in node.starting_comments):
        return False
    return node.starts_variation() and node.move == node.parent.variations[0].move


def _row(step: _Step) -> dict[str, Any]:
    node, board = step.node, step.before
    return {
        "number": board.fullmove_number,
        "side": chess.COLOR_NAMES[board.turn],
        "san": board.san(node.move),
        "standsIn": STAND_IN in node.comments,
        "depth": step.depth,
        "startsVariation": node.starts_variation(),
        "isTried": TRIED in node.starting_comments,
        "sign": "".join(_SIGNS.get(nag, "") for nag in sorted(node.nags)),
        "introduction": _readable(node.starting_comments),
        "comment": _readable(node.comments),
    }


def _readable(comments: list[str]) -> str:
    """Return comments as one text, without our own marks, clock times or evaluations."""
    text = " ".join(comment for comment in comments if comment not in (STAND_IN, TRIED))
    return " ".join(_COMMANDS.sub("", text).split())


def _ending(board: chess.Board) -> str:
    ended = game_outcome(board)
    assert ended is not None
    how = termination(ended).removeprefix("the ")
    if ended.winner is None:
        return f"½–½ Drawn: {how}"
    return f"{'1–0 White' if ended.winner else '0–1 Black'} wins by {how}"
