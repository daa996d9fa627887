"""Replay the games and the retractions that a proof writes out, and find where each breaks."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import chess

from chesseval.board.moves import side_name
from chesseval.retro.engine.budgets import overdrawn
from chesseval.retro.engine.events import Event
from chesseval.retro.engine.lines import RetroLine
from chesseval.retro.engine.position import Position
from chesseval.retro.grading.expected import EndingKey, readings
from chesseval.retro.grading.grades import play_written
from chesseval.retro.grading.notation import MAX_ANSWER, WrittenLine, runs

MAX_LINES = 500
"""Games or retractions that are replayed of one text."""
_SHORTEST_GAME = 4
"""Plies. Fewer are a remark on the opening, unless they reach the diagram."""
_LATEX_SPACE = re.compile(r"\\[,;: ]")
_REPEATED_NUMBER = re.compile(r"\b((\d{1,3})\. ?[^\s.]{2,9}) +\2(?:\. ?)?(?:\.\.\.?|…) ?")
_MAX_READINGS = 16
"""Ways to read a retraction that are followed at once."""


class LineBreak(NamedTuple):
    """The first written move that cannot be made or taken back."""

    written: str
    reason: str


class ReplayedGame(NamedTuple):
    """A game from the starting position, as far as it is legal."""

    board: chess.Board
    broken: LineBreak | None
    is_history: bool
    """Whether it ends in the diagram."""

    def ends_with(self, key: EndingKey) -> bool:
        """Whether it reaches the diagram by the key's events."""
        board, events = self.board.copy(stack=len(key.events)), list[Event]()
        while board.move_stack:
            move = board.pop()
            events.insert(0, Event.of(board, move))
        return self.is_history and tuple(events) == key.events


class Retraction(NamedTuple):
    """Moves taken back from the diagram, as far as they can be."""

    line: RetroLine
    broken: LineBreak | None


def games_in(text: str, placement: str) -> list[ReplayedGame]:
    """Each game in *text*. Moves that are numbered from above 1 branch off the game before."""
    games: list[ReplayedGame] = []
    for run in runs(_REPEATED_NUMBER.sub(r"\1 ", _LATEX_SPACE.sub(" ", text[:MAX_ANSWER]))):
        if min(run.numbers, default=0) < 0:
            continue
        at = 0
        while at < len(run.written) and len(games) < MAX_LINES:
            words = run.written[at:]
            tried = [_played(board, words, placement) for board in _starts(run, at, games)]
            game, used = max(tried, key=lambda each: each[1])
            if _is_meant_as_game(run, at, game, used):
                games.append(game)
            # A game may follow another's end at once, or else the heading that names its ending.
            at = at + used if game.is_history else _next_start(run, at)
    return games


def _next_start(run: WrittenLine, at: int) -> int:
    """The index of the next move after *at* with which a game may begin."""
    if (not at or at in run.number_at) and run.number_at.get(at + 1, 1) == 1:
        return at + 1
    ones = (index for index, number in run.number_at.items() if number == 1 and index > at)
    return next(ones, len(run.written))


def _starts(run: WrittenLine, at: int, games: list[ReplayedGame]) -> Iterator[chess.Board]:
    """The positions from which the moves may set out. A number does not say whose move it is."""
    number = run.number_at.get(at, 1)
    if number > 1 and games:
        for ply in (2 * number - 2, 2 * number - 1):
            board = games[-1].board.copy()
            while board.ply() > ply:
                board.pop()
            if board.ply() == ply:
                yield board
    yield chess.Board()  # The number may be a heading's, as in "Game 2:".


def _played(board: chess.Board, words: Sequence[str], placement: str) -> tuple[ReplayedGame, int]:
    """The game, and how many words it takes. What follows the diagram is no part of it."""
    diagram, first, arrival, broken = chess.BaseBoard(placement), board.ply(), 0, None
    for word in words:
        if fault := play_written(board, word):
            broken = LineBreak(word, fault.reason)
            break
        if diagram == board:
            arrival = board.ply()
    while arrival and board.ply() > arrival:
        board.pop()
    return ReplayedGame(board, None if arrival else broken, bool(arrival)), board.ply() - first


def _is_meant_as_game(run: WrittenLine, at: int, game: ReplayedGame, used: int) -> bool:
    """Whether moves are a game or a branch of one, and not a list or a passing remark."""
    if game.is_history:
        return True
    if game.board.ply() > used:  # It is a branch.
        return used > 1
    # A list numbers each of its moves, and a game every other one.
    is_numbered_as_game = [run.number_at.get(at + ply) for ply in range(3)] == [1, None, 2]
    return used >= _SHORTEST_GAME or is_numbered_as_game


def witnessed(games: Sequence[ReplayedGame], endings: Sequence[str], placement: str) -> list[str]:
    """Those of the *endings* that one of the games proves possible."""
    keys = {ending: EndingKey.read(ending, placement) for ending in endings}
    return [ending for ending, key in keys.items() if any(game.ends_with(key) for game in games)]


def retractions_in(
    text: str, placement: str, movers: Sequence[chess.Color], *, has_lists: bool = False
) -> list[Retraction]:
    """Each line in *text* that goes back from the diagram, whichever way round it is written.

    A line whose first move cannot be taken back may begin elsewhere, and counts only if it is
    numbered -1. If the text ``has_lists`` of alternatives, a line must say that it goes back.
    """
    board = chess.BaseBoard(placement)
    diagrams = [RetroLine(Position.of(board, mover)) for mover in movers]
    lines = (run for run in runs(text[:MAX_ANSWER]) if _may_be_retraction(run))
    lines = (run for run in lines if run.is_backward or not has_lists)
    found = []
    for run in islice(lines, MAX_LINES):
        retraction = _taken_back(diagrams, run.moves[::-1])
        if retraction.line.events or -1 in run.numbers:
            found.append(retraction)
    return list(dict.fromkeys(found))


def _may_be_retraction(run: WrittenLine) -> bool:
    """Whether a run is numbered from -1, or else is of several moves that say where they began."""
    if run.numbers:
        return -1 in run.numbers
    return len(run.written) > 1 and all(len(word) >= 4 or "O" in word for word in run.written)


def _taken_back(lines: list[RetroLine], words: Sequence[str]) -> Retraction:
    """Take back *words*, newest first, from any of *lines*, until one cannot be."""
    for word in words:
        earlier = [line.back(event) for line in lines for event in readings(word, line.start)]
        possible = [line for line in earlier if not overdrawn(line.start)]
        if not possible:
            return Retraction(lines[0], LineBreak(word, _why_not(word, lines, earlier)))
        lines = possible[:_MAX_READINGS]
    return Retraction(lines[0], None)


def _why_not(word: str, lines: list[RetroLine], earlier: list[RetroLine]) -> str:
    """Why *word* cannot be taken back from *lines*. Its readings lead to *earlier*."""
    if flaw := next((overdrawn(line.start) for line in earlier), None):
        return f"before it, {flaw.reason}"
    position = lines[0].start
    if any(readings(word, position._replace(mover=not position.mover))):
        return f"it is for {side_name(position.mover)} to take back a move"
    return "no legal move of this kind leads to the position"
