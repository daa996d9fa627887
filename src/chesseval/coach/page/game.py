"""A game on the page: its moves, who plays it, and the chat about it."""

import random
import secrets
from dataclasses import dataclass, field
from datetime import date
from typing import Self

import chess
import chess.pgn

from chesseval.coach.facts.situation import GameSoFar, Side
from chesseval.coach.page.chat import Chat
from chesseval.coach.page.tree import MoveTree

PERSON = "You"


@dataclass(eq=False)
class PageGame:
    """A game that the person plays or reviews."""

    tree: MoveTree
    side: Side
    """The person's."""
    opponent: str | None
    """A name on the page's list. With none, the person moves for both sides."""
    is_record: bool = False
    """Whether it was played elsewhere, so that no move here may change it."""
    is_reviewed: bool = False
    chat: Chat = field(default_factory=Chat)
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    trial: int = field(default_factory=lambda: random.randrange(1, 2**31))
    """Of the opponent's calls. Without a new one, the store would replay the last game."""

    @classmethod
    def new(cls, side: Side, opponent: str | None) -> Self:
        tags = {"Event": "Casual game", "Date": f"{date.today():%Y.%m.%d}"}
        return cls._own(chess.pgn.Game(tags), side, opponent)

    @classmethod
    def to_review(cls, game: chess.pgn.Game, side: Side) -> Self:
        tree = MoveTree(game)
        tree.go(game)
        return cls(tree, side, None, is_record=True, is_reviewed=True)

    @classmethod
    def to_play_on(cls, game: chess.pgn.Game, opponent: str | None) -> Self:
        """Return a game in which the person has the next move, so that loading asks no model."""
        side: Side = "white" if game.end().turn() else "black"
        if game.variations and not _is_to_be_continued(game):
            return cls(MoveTree(game), side, opponent, is_record=True)
        return cls._own(game, side, opponent)

    @classmethod
    def _own(cls, game: chess.pgn.Game, side: Side, opponent: str | None) -> Self:
        game.headers["Result"] = "*"
        own = cls(MoveTree(game), side, None)
        own.seat(opponent)
        return own

    def seat(self, opponent: str | None) -> None:
        """Take an opponent. A record keeps the names of those who played it."""
        self.opponent = opponent
        if self.is_record:
            return
        for colour in chess.COLOR_NAMES:
            name = opponent if opponent and colour != self.side else PERSON
            self.tree.game.headers[colour.title()] = name

    @property
    def keeps_its_moves(self) -> bool:
        """Whether a new move is only a try."""
        return self.is_record or self.is_reviewed

    @property
    def is_opponents_turn(self) -> bool:
        has_one = self.opponent is not None and not self.is_reviewed
        return has_one and chess.COLOR_NAMES[self.tree.board.turn] != self.side

    @property
    def plies_to_undo(self) -> int:
        """The plies of the person's last move and of any answer to it, or 0 if there is none."""
        plies = 2 if self.opponent and not (self.is_reviewed or self.is_opponents_turn) else 1
        return plies if plies <= len(self.tree.board.move_stack) else 0

    @property
    def is_blank(self) -> bool:
        """Whether there is nothing in it to keep."""
        game = self.tree.game
        return not (game.variations or self.chat.exchanges or "FEN" in game.headers)

    def so_far(self) -> GameSoFar:
        """Return the game as the coach is told of it."""
        board, later = self.tree.board, self.tree.cursor.mainline_moves()
        return GameSoFar(
            moves=tuple(move.uci() for move in board.move_stack),
            side=self.side,
            start=board.root().fen(),
            later=tuple(move.uci() for move in later),
            is_review=self.is_reviewed,
            chess960=board.chess960,
            result=self.tree.result if self.tree.cursor.is_mainline() else "*",
        )


def _is_to_be_continued(game: chess.pgn.Game) -> bool:
    """Whether it is bare moves, or an unfinished game that was copied from this page."""
    tags, nodes = game.headers, [game, *game.mainline()]
    is_bare = not any(node.comments or len(node.variations) > 1 for node in nodes)
    is_nameless = {tags.get(name, "?") for name in ("Event", "White", "Black")} == {"?"}
    is_own = PERSON in (tags.get("White"), tags.get("Black"))
    return tags.get("Result", "*") == "*" and (is_own or (is_bare and is_nameless))
