"""One question about a game, with all that may be used to answer it."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field

import chess

from chesseval.coach.facts.analyst import GameAnalyst
from chesseval.coach.facts.openings import OpeningNames
from chesseval.coach.facts.situation import Played, Situation
from chesseval.coach.facts.voice import Voice
from chesseval.coach.index import GameIndex
from chesseval.coach.notes import Passage

Layers = AsyncIterator[list[str]]
"""The sentences of an answer, and then those of each deeper answer to "Why?"."""

BREAK = "\n\n"
"""Among sentences, it begins a new paragraph."""
NO_ENGINE = "Stockfish is off, so I see only captures and checkmates in one move."


@dataclass
class CaseFile:
    """A question and its game. The fields after ``player`` collect what the answer rests on."""

    question: str
    situation: Situation
    analyst: GameAnalyst
    index: GameIndex | None = None
    openings: OpeningNames | None = None
    player: str | None = None
    """Whose style to follow, unless the question names another."""
    voice: Voice = field(init=False)
    sources: list[Passage] = field(default_factory=list)
    recommended: Played | None = None
    chosen_by: str = "engine"
    discussed: Played | None = None
    """The move that was judged."""

    def __post_init__(self) -> None:
        self.voice = Voice(self.side)

    @property
    def board(self) -> chess.Board:
        return self.situation.board

    @property
    def side(self) -> chess.Color:
        return self.situation.side

    @property
    def has_engine(self) -> bool:
        return self.analyst.engine is not None

    @property
    def caveats(self) -> list[str]:
        """The sentences that an answer about tactics ends with, if it sees less than usual."""
        return [] if self.has_engine else [NO_ENGINE]
