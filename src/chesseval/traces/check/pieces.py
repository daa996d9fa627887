"""Check what a trace says of where the pieces stand."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

import chess
from msgspec.structs import replace

from chesseval.traces.check.cues import Sentences
from chesseval.traces.check.findings import FaultKind, Mistake, TraceFault
from chesseval.traces.check.mentions import MoveRun, shape

_PIECE = re.compile(r"\b([Pp]awn|[Kk]night|[Bb]ishop|[Rr]ook|[Qq]ueen|[Kk]ing)(s?)\b")
_SIDE = re.compile(r"\b(white|black)(?:['’]s)? \Z", re.I)
_SQUARE_BEFORE = re.compile(r"(?<![\w/.-])(?<!on )(?<!to )(?<!at )([a-h][1-8])[ -]\Z")
_SQUARE_AFTER = re.compile(
    r"\**(?:(?: (?:is|are))?(?: (?:still|currently))? (?:on|at) |:\** (?:on )?| \((?=..[,)])"
    r"| (?=[a-h][1-8],))[*`]*(?P<square>[a-h][1-8])(?![\w+#=>-])"
)
_NEXT_SQUARE = re.compile(r"(?:,? and |, )(?P<square>[a-h][1-8])(?=[,.;)\n]| and |\Z)")
_ARRIVAL = re.compile(
    r"(?:\b(?:to|towards?|via|into|onto|reach\w*|(?:land|promot|captur|take|block)\w* (?:on|at))"
    r"|->|→|[1-8][-–]) ?(?:the )?[*`]*([a-h][1-8](?:(?:, | or |/| and |, or )[a-h][1-8]){0,7})"
)
_SQUARE = re.compile(r"[a-h][1-8]")
_SUPPOSED = re.compile(
    r"\b(?:if|would|could|might|will|were|was|had|once|when|after|then|now|suppos\w+|imagin\w+"
    r"|no|not|without|whether|plac(?:e|es|ing)|put\w*|plant\w*|post\w*|land\w*|get\w*|leav\w+"
    r"|establish\w*|creat\w+|install\w*|centraliz(?:e|es|ing)|develop\w*|promot\w+|captured|took"
    r"|taken|sacrific\w+|traded|exchanged|lost|won|just|previous\w*|recaptur\w+|option|comment\w*"
    r"|mention\w*|says?|ideal\w*|potential\w*|future|new"
    r"|stop\w*|blockad\w+|need\w*|must|to (?:give )?check|for (?:a )?check)"
    r"\b|n['’]t\b|[\"“]|\ban? (?:\S+ ){0,2}\Z"
)
_DOUBTED = re.compile(
    r"[^.\n]{0,60}?(?:\?|\b(?:would|was|were|gone|captured|no longer|wait)\b)|\W{1,4}(?:wait|no)\b"
    r"|\W{1,4}(?:to give|gives|checks)\b",
    re.I,
)
_FLIPS: tuple[Callable[[chess.Square], chess.Square], ...] = (
    chess.square_mirror,
    lambda square: square ^ 7,
    lambda square: square ^ 63,
)

Arrival = tuple[chess.PieceType | None, chess.Square]
"""None stands for any piece."""


class PieceClaim(NamedTuple):
    """A statement that a piece stands on a square."""

    start: int
    end: int
    head: int
    """Where its phrase begins. "Rooks on a1 and f1" is one phrase of two claims."""
    side: chess.Color | None
    piece: chess.PieceType
    square: chess.Square

    def holds(self, board: chess.BaseBoard) -> bool:
        is_kind = board.piece_type_at(self.square) == self.piece
        return is_kind and self.side in (None, board.color_at(self.square))


def find_claims(text: str) -> Iterator[PieceClaim]:
    """Yield "the knight on f6", "the f6 knight", "White Rooks: a1, f1" and the like."""
    for word in _PIECE.finditer(text):
        piece, head = chess.PIECE_NAMES.index(word[1].lower()), word.start()
        place = _SQUARE_AFTER.match(text, word.end())
        before = None if place or word[2] else _SQUARE_BEFORE.search(text, max(head - 3, 0), head)
        if not place and not before:
            continue
        head = before.start() if before else head
        named = _SIDE.search(text, max(head - 8, 0), head)
        side, head = (named[1].lower() == "white", named.start()) if named else (None, head)
        if before:
            yield PieceClaim(head, word.end(), head, side, piece, chess.parse_square(before[1]))
        start = head
        while place:
            yield PieceClaim(
                start, place.end(), head, side, piece, chess.parse_square(place["square"])
            )
            place = _NEXT_SQUARE.match(text, place.end()) if word[2] else None
            start = place.start("square") if place else start


def check_pieces(
    text: str,
    sentences: Sentences,
    runs: list[MoveRun],
    given: list[chess.Board],
    quoted: Iterable[PieceClaim],
) -> tuple[int, list[TraceFault]]:
    """Return how many claims were checked, and the false ones.

    A claim may hold on any of the ``given`` boards. Nor is a piece a phantom on a square that any
    move or sentence of the trace brings it to, for it may belong to a line.
    """
    brought = {*_moved(runs), *_told(text, sentences), *((c.piece, c.square) for c in quoted)}
    is_supposed = cache(lambda head: _SUPPOSED.search(sentences.lead_in(head)))
    checked, phantoms, asserted = 0, [], set()
    for claim in find_claims(text):
        if any(map(claim.holds, given)):
            checked += 1
        elif not brought & {place := (claim.piece, claim.square), (None, claim.square)}:
            if not is_supposed(claim.head) and not _DOUBTED.match(text, claim.end):
                phantoms.append(claim)
                asserted.add(place)
            elif place not in asserted:  # What began as a supposition may go on as one.
                brought.add(place)
    faults = [_fault(claim, given[0]) for claim in phantoms]
    if _is_flipped(phantoms, given[0]):
        faults = [replace(fault, mistake=Mistake.ORIENTATION) for fault in faults]
    return checked + len(faults), faults


def _moved(runs: list[MoveRun]) -> Iterator[Arrival]:
    for move in {mention.move for run in runs for mention in run}:
        piece, _, target = shape(move)
        if target is not None:
            yield (piece if move[-1].isdigit() else None), target
        if target is None or move[:4] in ("e1g1", "e1c1", "e8g8", "e8c8"):
            yield from ((chess.KING, square) for square in (chess.C1, chess.G1, chess.C8, chess.G8))
            yield from ((chess.ROOK, square) for square in (chess.D1, chess.F1, chess.D8, chess.F8))


def _told(text: str, sentences: Sentences) -> Iterator[Arrival]:
    """Yield the moves that are told in words: "the knight can go to g4 or h5"."""
    arrivals = {(sentences.lead_in(found.start()), found[1]) for found in _ARRIVAL.finditer(text)}
    for lead, squares in arrivals:
        named = {chess.PIECE_NAMES.index(name) for name, _ in _PIECE.findall(lead)}
        for square in map(chess.parse_square, _SQUARE.findall(squares)):
            yield from ((piece, square) for piece in named) if named else [(None, square)]


def _fault(claim: PieceClaim, board: chess.Board) -> TraceFault:
    side = "" if claim.side is None else f"{chess.COLOR_NAMES[claim.side]} "
    piece, square = chess.piece_name(claim.piece), chess.square_name(claim.square)
    there = board.piece_at(claim.square)
    truth = "it is empty"
    if there:
        truth = f"a {chess.COLOR_NAMES[there.color]} {chess.piece_name(there.piece_type)} is there"
    reason = f"there is no {side}{piece} on {square}: {truth}"
    kind, mistake = FaultKind.PHANTOM_PIECE, Mistake.PHANTOM_PIECE
    return TraceFault(kind, claim.start, claim.end, reason, f"{piece} on {square}", mistake)


def _is_flipped(phantoms: list[PieceClaim], board: chess.Board) -> bool:
    """Whether one reflection of the board makes most phantoms real. One or two may be chance."""
    claims = {(claim.piece, claim.square): claim for claim in phantoms}.values()
    real = max(sum(c._replace(square=f(c.square)).holds(board) for c in claims) for f in _FLIPS)
    return real >= 3 and 2 * real > len(claims)
