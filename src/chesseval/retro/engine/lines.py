"""Lines of play taken back, and the proofs that one is impossible."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import chess

from chesseval.retro.engine.events import Event, spell_events
from chesseval.retro.engine.position import Position
from chesseval.retro.engine.unmoves import retract

Refutation: TypeAlias = str | Mapping[str, "Refutation"]
"""The name of the rule that a position breaks, ``REPEATED``, or a refutation of each un-move."""

REPEATED = "repeated"
"""A position that is taken apart elsewhere in the same refutation.

Repetition alone proves nothing. But when every way back from a set of positions stays in the set or
breaks a rule, and the start of the game is not among them, none of them can be reached.
"""


@dataclass(frozen=True)
class RetroLine:
    """The last moves of a game in forward order, and the position before them."""

    start: Position
    events: tuple[Event, ...] = ()

    @property
    def last_mover(self) -> chess.Color:
        return not self.start.mover if len(self.events) % 2 else self.start.mover

    def back(self, event: Event) -> "RetroLine":
        """The line with one more move taken back."""
        return RetroLine(retract(self.start, event), (event, *self.events))

    def forward(self) -> "RetroLine":
        """The line without its earliest move, if it has one."""
        if not self.events:
            return self
        board = self.start.board()
        board.push(self.events[0].move)
        return RetroLine(Position.after_move(board), self.events[1:])

    def spelled(self) -> list[str]:
        """The events in forward order, with their check marks."""
        return spell_events(self.start.board(), (event.move for event in self.events))
