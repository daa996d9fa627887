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
class Game:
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
        return cls.of(chess.pgn.Game(tags), side, opponent)

    @classmethod
    def of(cls, game: chess.pgn.Game, side: Side | None, opponent: str | None) -> Self:
        """Sit down at a game's end. With no side, the person takes the one to move."""
        tree, tags = MoveTree(game), game.headers
        side = side or ("white" if tree.board.turn else "black")
        names = {tags.get("White", "?"), tags.get("Black", "?")}
        is_others = tags.get("Result", "*") != "*" or not (names == {"?"} or PERSON in names)
        is_record = is_others and bool(game.variations)
        if not is_record:
            tags["Result"] = "*"
            for colour in chess.COLOR_NAMES:
                tags[colour.title()] = opponent if opponent and colour != side else PERSON
        return cls(tree, side, opponent, is_record)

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
        """The person's last move, and any answer to it."""
        plies = 2 if self.opponent and not (self.is_reviewed or self.is_opponents_turn) else 1
        return plies if plies <= len(self.tree.board.move_stack) else 0

    @property
    def is_blank(self) -> bool:
        """Whether there is nothing in it to keep."""
        game = self.tree.game
        return not (game.variations or self.chat.exchanges or "FEN" in game.headers)

    def so_far(self) -> GameSoFar:
        board, later = self.tree.board, self.tree.cursor.mainline_moves()
        return GameSoFar(
            moves=tuple(move.uci() for move in board.move_stack),
            side=self.side,
            start=board.root().fen(),
            later=tuple(move.uci() for move in later),
            is_review=self.is_reviewed,
            chess960=board.chess960,
        )
