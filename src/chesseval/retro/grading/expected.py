"""An expected ending, and whether written moves state it.

An earlier position is not given, so a move must itself say where it came from and what it took.
It may leave that out only where the rules of play leave one way to read the whole answer.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import chess
from chess import KING, PAWN

from chesseval.board.moves import MoveError, parse_move, spell
from chesseval.retro.engine.events import Event
from chesseval.retro.engine.lines import RetroLine
from chesseval.retro.engine.position import Position, read_placement
from chesseval.retro.engine.unmoves import CASTLING_ROOKS, retract, unmoves
from chesseval.retro.grading.notation import runs

_EVENT = re.compile(
    r"(?P<piece>[KQRBN]?)(?P<origin>[a-h][1-8])(?:-|x(?P<victim>[QRBNP]))"
    r"(?P<target>[a-h][1-8])(?:=?(?P<promotion>[QRBN]))?"
)
_CASTLINGS = {"O-O": Event(KING, chess.E1, chess.G1), "O-O-O": Event(KING, chess.E1, chess.C1)}
_MAX_READINGS = 2000
"""Positions tried in search of a second reading. A vaguer answer is taken to have one."""


@dataclass(frozen=True)
class EndingKey:
    """An expected ending, against which written moves are matched."""

    events: tuple[Event, ...]
    spelled: tuple[str, ...]
    """With check marks: the board's if there is a diagram, else as they were given."""
    after: tuple[Position, ...] = ()
    """The position after each event, if there is a diagram."""

    @classmethod
    def read(cls, expected: str, placement: str | None) -> "EndingKey":
        """Read annotated events. Raises ``ValueError`` if they cannot end in *placement*."""
        words = [word for run in runs(expected) for word in run.moves]
        if not words:
            raise ValueError(f"the expected answer holds no events: {expected[:60]!r}")
        events = tuple(map(read_event, words))
        if placement is None:
            return cls(events, tuple(words))
        board = read_placement(placement)
        for mover in chess.COLORS:
            if key := _on_board(Position.of(board, mover), events):
                return key
        raise ValueError(f"the expected answer cannot lead to {placement}")

    @property
    def line(self) -> RetroLine:
        """The events with the position before them. There must be a diagram."""
        return RetroLine(retract(self.after[0], self.events[0]), self.events)

    def admits(self, word: str, index: int) -> bool:
        """Whether nothing in *word* contradicts the event at *index*."""
        event = self.events[index]
        if event.is_castling and not self.after:  # Nothing says whose it is.
            black = Event(KING, chess.E8, chess.square_mirror(event.target))
            return describes(word, event) or describes(word, black)
        return describes(word, event)

    def left_open(self, words: Sequence[str], index: int) -> str | None:
        """What the word at *index* fails to settle: "origin", "victim" or nothing."""
        event, word = self.events[index], words[index]
        rivals = self._rivals(words, index) if self.after else self._guesses(word, index)
        for rival in rivals:
            if rival.origin != event.origin:
                return "origin"
            # A move that shows no capture claims none.
            if event.captured and rival.captured != event.captured:
                return "victim"
        return None

    def _rivals(self, words: Sequence[str], index: int) -> Iterator[Event]:
        """Other un-moves that the word at *index* may mean, and the earlier words may precede."""
        position, event = self.after[index], self.events[index]
        for rival in unmoves(position):
            same = rival.origin == event.origin and event.captured in (None, rival.captured)
            fits = not same and describes(words[index], rival)
            if fits and _can_be_read(retract(position, rival), words[:index]):
                yield rival

    def _guesses(self, word: str, index: int) -> Iterator[Event]:
        """Other readings of *word*, with no board to rule them out."""
        event = self.events[index]
        if event.is_castling:
            return iter(())
        arrived = any(earlier.target == event.target for earlier in self.events[:index])
        guesses = [event._replace(origin=origin) for origin in chess.SQUARES]
        if event.captured and not event.en_passant and not arrived:
            guesses += (event._replace(captured=victim) for victim in (chess.KNIGHT, chess.ROOK))
        return (guess for guess in guesses if describes(word, guess))


def read_event(word: str) -> Event:
    """The event that a word of a key spells in full. Raises ``ValueError`` if it does not."""
    plain = spell(word).replace("0", "O").replace("S", "N")
    if plain in _CASTLINGS:
        return _CASTLINGS[plain]
    match = _EVENT.fullmatch(plain)
    if not match:
        raise ValueError(f"{word!r} is not an annotated event, such as Rf2xNf3 or b2-b1=B")
    piece, victim, promotion = (
        chess.PIECE_SYMBOLS.index(match[group].lower()) if match[group] else None
        for group in ("piece", "victim", "promotion")
    )
    origin, target = chess.parse_square(match["origin"]), chess.parse_square(match["target"])
    return Event(piece or PAWN, origin, target, victim, promotion, en_passant="ep" in word)


def _on_board(diagram: Position, events: tuple[Event, ...]) -> EndingKey | None:
    """The key of *events* that end in *diagram*, or None if one cannot be taken back."""
    line, after = RetroLine(diagram), []
    for event in reversed(events):
        # Castling is spelled alike for both sides, and a key need not mark en passant.
        found = {str(other): other for other in unmoves(line.start)}
        played = found.get(str(event)) or found.get(f"{event}ep")
        if played is None:
            return None
        after.append(line.start)
        line = line.back(played)
    return EndingKey(line.events, tuple(line.spelled()), tuple(reversed(after)))


def _can_be_read(position: Position, words: Sequence[str]) -> bool:
    """Whether *words* can have led to *position*, as far as the rules of play go."""
    stack, tried = [(position, len(words))], 0
    while stack:
        position, left = stack.pop()
        tried += 1
        if not left or tried > _MAX_READINGS:
            return True
        events = readings(words[left - 1], position)
        stack += ((retract(position, event), left - 1) for event in events)
    return False


def readings(word: str, position: Position) -> Iterator[Event]:
    """The un-moves that *word* may mean. With a hyphen it says that nothing was captured."""
    may_capture = "-" not in spell(word)
    return (event for event in unmoves(position, captures=may_capture) if describes(word, event))


def describes(word: str, event: Event) -> bool:
    """Whether nothing in *word* contradicts *event*."""
    plain = spell(word)
    if ("x" in plain and not event.captured) or ("ep" in word and not event.en_passant):
        return False
    if not event.is_castling and chess.square_name(event.target) not in plain:
        return False
    if event.piece == PAWN and chess.BB_SQUARES[event.origin] & chess.BB_BACKRANKS:
        return False
    try:
        return parse_move(word, _alone(event)) == event.move
    except MoveError:
        return False


def _alone(event: Event) -> chess.Board:
    """A board with nothing on it but the men of *event*."""
    board = chess.Board(None)
    board.turn = event.origin < chess.A2 if event.is_castling else event.target > event.origin
    board.set_piece_at(event.origin, chess.Piece(event.piece, board.turn))
    if event.is_castling and event.target in CASTLING_ROOKS:
        corner = CASTLING_ROOKS[event.target][0]
        board.set_piece_at(corner, chess.Piece(chess.ROOK, board.turn))
        board.castling_rights = chess.BB_SQUARES[corner]
    elif event.captured:
        board.set_piece_at(event.target, chess.Piece(event.captured, not board.turn))
    return board
