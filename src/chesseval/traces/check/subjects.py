"""Find who does what a sentence says, and to whom: a move, a piece or a square."""

import re
from collections.abc import Iterator
from typing import NamedTuple, Self

import chess

from chesseval.traces.check import cues
from chesseval.traces.check.cues import PIECE, SQUARE
from chesseval.traces.check.placing import Placed, Placer

_THING = (
    r"(?:(?:the|a|an|my|our|his|their|its|both|white|black|enemy|opponent|weak|key|central"
    r"|critical|important|undefended|unprotected|hanging|loose|pinned)(?:'s)? )*"
    rf"(?:(?P<first>{SQUARE})\b(?:(?:[ -]| - )(?P<noun>{PIECE})\b| square\b)?"
    r"(?![-x/]\w|[a-h]\d| ?(?:diagonal|file))"
    rf"|(?P<piece>{PIECE})\b(?!['s]| ?-? ?(?:side|structure|chain|move|safety|trade))"
    rf"(?: (?:on|at) (?P<square>{SQUARE})\b)?)"
)
_OBJECT = re.compile(rf" (?P<thing>{_THING})")
_SUBJECT = re.compile(rf"\b(?P<thing>{_THING})(?:, which)?\Z")
_MORE = re.compile(rf"(?:,? and|,) (?P<thing>{_THING})(?! (?:is|are|can|has|will|\w+s)\b)")
_NAMED = re.compile(
    rf"(?P<thing>(?:(?P<first>{SQUARE})[ -])?\b(?P<piece>{PIECE})"
    rf"(?: (?P<bracket>\()?(?:on |at )?(?P<square>{SQUARE})(?(bracket)\)))?)"
)
_LINKED = re.compile(
    r"[,:]?(?:(?: |')(?:which|that|is|s|also|now|currently|directly|still|already|only|would))* "
)
_REFERS = re.compile(
    r"\W*(?:(?:why|rationale|pros?|advantages?|tactic|idea|(?:short|long)\W+term)\W+)?"
    r"(?:(?:this|it|that)(?: move)?\b|(?:also )?\w+(?:s|ing)\b(?<!'s)|\Z)"
)
"""The beginning of a sentence that tells of the move before it."""
_OTHER_AGENT = re.compile(
    r"\b(?:white|black|opponent|they|he|i|we|after|then|while keeping|which|that|by|from|of|against"
    rf"|for|before|with|similar)\b(?!'s| (?:{PIECE}|tempo|check|{SQUARE} to))"
)
_WHICH = re.compile(r"[!,]* (?:which|that|by)(?: also| simultaneously)? ")


class Thing(NamedTuple):
    """A piece, a square or both, as a sentence names it."""

    piece: chess.PieceType | None
    square: chess.Square | None
    start: int
    end: int

    @classmethod
    def of(cls, found: re.Match[str]) -> Self:
        piece = found["piece"] or found.groupdict().get("noun")
        square = found["square"] or found["first"]
        kind = cues.piece_of(piece) if piece else None
        return cls(kind, chess.parse_square(square) if square else None, *found.span("thing"))

    def on(self, board: chess.Board, side: chess.Color | None = None) -> chess.SquareSet:
        """Return the squares that it may mean. ``side`` is whose it is, if it names no square."""
        squares = chess.BB_ALL if self.square is None else chess.BB_SQUARES[self.square]
        if self.piece:
            sides = chess.COLORS if side is None or self.square is not None else [side]
            squares &= sum(board.pieces_mask(self.piece, each) for each in sides)
        return chess.SquareSet(squares)

    def __str__(self) -> str:
        piece = [f"the {chess.piece_name(self.piece)}"] if self.piece else []
        square = [] if self.square is None else [chess.square_name(self.square)]
        return " on ".join(piece + square)


def objects_at(words: str, offset: int) -> Iterator[Thing]:
    """Yield the things that are listed from here, after a verb."""
    found = _OBJECT.match(words, offset)
    while found:
        yield Thing.of(found)
        found = _MORE.match(words, found.end())


def thing_before(words: str, offset: int) -> Thing | None:
    """Return the thing whose name ends here, before a verb."""
    found = _SUBJECT.search(words, max(offset - 50, 0), offset)
    return Thing.of(found) if found else None


def subject_at(placer: Placer, offset: int) -> Placed | Thing | None:
    """Return the move or the piece of which the verb at this place tells."""
    named = _piece_before(placer, offset)
    if named is None:
        return move_before(placer, offset)
    gap, verb = placer.outline.words[named.end : offset], placer.outline.rest(offset).split()[0]
    if verb.endswith("ing") and "s" not in gap and ("," in gap or named.square is None):
        return move_before(placer, offset) or named  # As in "takes the pawn, attacking the queen".
    if named.square is None and (move := described_move(placer, named.start)):
        return move
    return named


def described_move(placer: Placer, offset: int) -> Placed | None:
    """Return the lone move that the words from here describe, as in "g1f3: the knight develops"."""
    placed = placer.last_before(offset)
    if not (placed and placed.is_followed and len(placed.run) == 1):
        return None
    gap = placer.outline.words[placed.end : offset][:20]
    return placed if re.fullmatch(r"[!?]*\s*[-–—:(\n]\s*(?:the )?", gap) else None


def move_before(placer: Placer, offset: int) -> Placed | None:
    """Return the move that a verb tells of: the last in its sentence, or what "this" means."""
    outline, placed = placer.outline, placer.last_before(offset)
    if placed is None or placed.end > offset:
        return None
    start = outline.sentence(offset)[0]
    if placed.end >= start:
        gap = outline.words[placed.end : offset]
        is_own = len(gap) < 120 and (_WHICH.fullmatch(gap) or not _OTHER_AGENT.search(gap))
        is_known = placed.is_sure or (placed.is_as_expected and not placed.is_aside)
        return placed if is_own and is_known and _stands_alone(placer, placed) else None
    lead, row = outline.lead_in(offset), outline.row(offset)
    scope = [each for each in placer.in_scope(offset) if each.end < offset]
    if not scope or not _REFERS.match(lead) or _OTHER_AGENT.search(lead[12:]):
        return None
    is_in_last_sentence = placed in scope and outline.sentence(max(start - 2, 0))[0] <= placed.end
    is_only_one = len({tip for each in scope[:2] for tip in each.tips[:1]}) == 1
    is_close = row.is_listed or outline.row(scope[0].start) in (row, row.before)
    is_meant = (is_in_last_sentence or is_only_one) and is_close and scope[0].is_followed
    return scope[0] if is_meant and _stands_alone(placer, scope[0]) else None


def _stands_alone(placer: Placer, placed: Placed) -> bool:
    """Whether it is no last entry in a list of moves. A second spelling of one move is none."""
    before = placer.last_before(placed.start - 1)
    return placed.link != "beside" or bool(before and before.tips[:1] == placed.tips[:1])


def _piece_before(placer: Placer, offset: int) -> Thing | None:
    """Return the piece that is named last before a verb, if only linking words come between."""
    words = placer.outline.words
    start = max(placer.outline.sentence(offset)[0], offset - 60)
    last = cues.last_match(_NAMED.finditer(words, start, offset))
    return Thing.of(last) if last and _LINKED.fullmatch(words, last.end(), offset) else None
