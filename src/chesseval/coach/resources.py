"""What a coach keeps from one question to the next: its index, openings, texts and router."""

import threading
from pathlib import Path

from chesseval import Request, UsageError
from chesseval.coach.facts.openings import OpeningNames, find_tables
from chesseval.coach.index import GameIndex
from chesseval.coach.library import Library, is_search_installed
from chesseval.coach.routing.question import Question, read_question
from chesseval.coach.switches import Switches


class Resources:
    """Checks the switches' files at once, and reads each when it is first needed."""

    def __init__(self, switches: Switches) -> None:
        self.switches = switches
        self.index = GameIndex(Path(switches.games).expanduser()) if switches.games else None
        texts = Path(switches.texts).expanduser() if switches.texts else None
        self.library = Library(texts, with_primer=switches.primer) if switches.library else None
        openings = Path(switches.openings).expanduser() if switches.openings else None
        self._tables = find_tables(openings) if openings else []
        self._openings: OpeningNames | None = None
        self._lock = threading.Lock()
        if switches.player and not (self.index and self.index.player_in(switches.player)):
            raise UsageError("player= must name a player of the index that games= gives")
        if not (switches.primer or texts):
            raise UsageError("primer=off leaves no texts: give texts=, or library=off")

    def openings(self) -> OpeningNames | None:
        with self._lock:
            if self._tables and not self._openings:
                self._openings = OpeningNames(self._tables)
        return self._openings

    def question(self, request: Request) -> Question:
        return read_question(
            request, by_meaning=self.switches.routes_by_meaning and is_search_installed()
        )

    def prepare(self) -> None:
        """Read and load all of it now, so that the first answer is as quick as the rest."""
        self.openings()
        question = self.question(Request.of("What is a fork?"))
        if self.library:
            self.library.search(question.text)
