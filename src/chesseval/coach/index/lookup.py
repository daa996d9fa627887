"""Query an index. NumPy is imported only once one is opened."""

from dataclasses import dataclass
from pathlib import Path

import chess

from chesseval.coach.index.players import Roster

GamesByMove = dict[chess.Move, dict[int, str]]
"""For each move, the titles of the games in which it was played, by their numbers."""


@dataclass(frozen=True)
class Precedent:
    """A move that is legal here, and was played here or in a position like it."""

    move: chess.Move
    games: int
    """In how many games it was played at this distance."""
    exact: bool
    """Whether that was this very position, with the same rights."""
    example: str
    """One of those games, such as "Carlsen - Caruana, 2018"."""
    distance: int = 0
    """How many squares of the example's position differ from this one."""


class GameIndex:
    """An index that ``chesseval coach index`` built. Any thread may query it."""

    def __init__(self, folder: Path) -> None:
        from chesseval.coach.index.search import IndexSearch
        from chesseval.coach.index.table import MoveTable

        table = MoveTable.load(Path(folder))
        self._search, self._roster = IndexSearch(table), Roster(table.contents.players)
        self.players = [spellings[0] for spellings in table.contents.players]
        """Those with the most moves come first."""

    def player_in(self, text: str) -> str | None:
        """Return the indexed player whose style a question asks for: "like Magnus"."""
        number = self._roster.named_in(text)
        return None if number is None else self.players[number]

    def query(
        self, board: chess.Board, player: str | None = None, limit: int = 5
    ) -> list[Precedent]:
        """Return the moves from this very position, most played first, then those from others.

        ``player`` may be in any spelling. Unless it fits just one player, ``UsageError`` is raised.
        """
        number = None if player is None else self._roster.find(player)
        return self._search.precedents(board, number, limit)

    def games_with(self, board: chess.Board, player: str | None = None) -> GamesByMove:
        """Return the games that reached this very position, with the most played move first."""
        number = None if player is None else self._roster.find(player)
        return self._search.games_with(board, number)
