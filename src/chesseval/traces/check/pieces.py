"""Check where a text says that pieces stand."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import chess

from chesseval.traces.check import cues
from chesseval.traces.check.cues import PIECE, SQUARE, SQUARE_PATTERN, piece_of, side_of
from chesseval.traces.check.findings import FaultKind, Mistake
from chesseval.traces.check.ledger import Checker, Ledger
from chesseval.traces.check.mentions import MoveRun, shape
from chesseval.traces.check.outline import Outline
from chesseval.traces.check.placing import Placer

_WHOSE = r"white|black|my|our|opponent|enemy"
_SIDE = rf"(?:(?P<side>{_WHOSE})(?:'s)? )?"
_ONE = rf"{SQUARE}\b(?![-x=+#/]| to {SQUARE})"
_LIST = (
    rf"(?P<squares>{_ONE}(?:(?:,? and |, ?| |/)(?:(?:another |one )*on )?{_ONE}"
    rf"(?![ -]{PIECE}| (?:is|are|has|empty|square|to)\b))*)"
)
_PIECE_FIRST = re.compile(
    rf"\b{_SIDE}(?P<piece>{PIECE})(?P<plural>s)?"
    r"(?:(?: (?:is|are|sits|stands|still|now|already|\w+ly|located|placed|positioned|developed"
    r"|sitting|posted|appears|remains|very|somewhat|exposed|active|safe))*"
    rf" (?:on|at|from)| ?\(|:|(?P<bare>)) ?\b{_LIST}"
)
_MOVED_FROM = re.compile(
    rf"\b{_SIDE}(?P<piece>{PIECE}) (?:on|at|from) (?P<square>{SQUARE})(?= to )"
)
_SQUARE_FIRST = re.compile(
    rf"\b(?<![-/])(?:(?P<owner>{_WHOSE})(?:'s)? )?(?P<square>{SQUARE})"
    r"(?:(?: (?:is|has|holds|contains|actually|currently|occupied|by))+ (?:an? |the )?"
    rf"|(?: ?[:=]| -) (?:an? )?|[ -]){_SIDE}(?P<piece>{PIECE})\b"
    r"(?! (?:move|push|advance|break|storm|lever|capture|take|attacks|side|on |at "
    rf"|{SQUARE}(?![;,]| {PIECE})))"
)
_LETTERED = re.compile(rf"\b(?P<square>{SQUARE}) ?= ?(?P<letter>[kqrbnp])\b(?![+#])")
_INVENTORY = re.compile(
    rf"\b(?P<side>white|black)(?: pieces:| has:?|:) "
    rf"(?P<list>k{SQUARE}(?:,? [qrbnp]{SQUARE}\b){{2,}})"
)
_OWNER = re.compile(r"\b(white|black)(?:'s)?(?: pieces)?(?::| –| has\b)")
_ONLY_PIECES = re.compile(rf"(?:{PIECE}s?\b|{SQUARE}|\b(?:on|at|and|a|two)\b|\W)*")
_ANY_PIECE = re.compile(
    r"(?:\A\W*|\b(?:for|with|of|having|where|that|since|because|so|then) )an? \Z"
)
"""As in "a knight on f5 is strong", and not in "Black has a knight on f5"."""
_CLAUSE_END = re.compile(r"[,;:]| (?:but|because|since|and the) ")
_SUPPOSED = re.compile(
    r"\b(?:if|whether|unless|suppose|imagine|without|no|not|need\w*|want\w*|was|were|had|earlier"
    r"|previous\w*|original\w*|start\w*|maybe|plac(?:e|es|ing)|put\w*\b(?! pressure)"
    r"|land\w*|post\w*|get\w*|new|(?:moves|squares|options) for"
    r"|establish\w*|plant\w*|leav\w+|creat\w+|ideal\w*|promot\w+|recaptur\w+|captured|took|taken"
    r"|grabbed|lost|won|thought|said|example|e\.g|position(?:s|ing)|moved)\b|n't\b"
)
_PAST = re.compile(r"played|last move|history|\bmove \d+:")
_WOULD = re.compile(
    r"\)?(?:\?| \(?(?:would|could|might|will|was|were|or|if there|gives check|has moved"
    r"|is (?:gone|missing|not there))\b)"
)
_ARRIVAL = re.compile(
    rf"\b(?:to|towards?|via|reach(?:es)?|(?:captur|tak|promot|land|block|recaptur)\w+ on) {_LIST}"
)


class StandingPiece(NamedTuple):
    """A statement that a piece stands on a square."""

    start: int
    end: int
    head: int
    """Where the phrase begins, of which it may be one entry."""
    side: chess.Color | None
    piece: chess.PieceType
    square: chess.Square

    @property
    def name(self) -> str:
        return standing_claim(self.piece, self.square)

    def holds(self, board: chess.BaseBoard) -> bool:
        is_theirs = self.side is None or board.color_at(self.square) == self.side
        return board.piece_type_at(self.square) == self.piece and is_theirs


def standing_claim(piece: chess.PieceType, square: chess.Square) -> str:
    """Name the claim that a piece stands on a square."""
    return f"{chess.piece_name(piece)} on {chess.square_name(square)}"


def occupant(board: chess.Board, square: chess.Square) -> str:
    """Say what is on a square."""
    there = board.piece_at(square)
    if there is None:
        return "it is empty"
    return f"a {chess.COLOR_NAMES[there.color]} {chess.piece_name(there.piece_type)} is there"


def find_standings(words: str, own: chess.Color) -> Iterator[StandingPiece]:
    """Yield each statement of where a piece stands. "My rook" is the side ``own``'s."""
    for found in _PIECE_FIRST.finditer(words):
        side, piece = side_of(found["side"], own), piece_of(found["piece"])
        is_closed = words[found.end() : found.end() + 1] in ";,.\n)" or " and " in found["squares"]
        is_list = found["plural"] or (found["bare"] is None and is_closed and piece != chess.KING)
        squares = list(SQUARE_PATTERN.finditer(words, *found.span("squares")))
        for index, square in enumerate(squares if is_list else squares[:1]):
            start, at = square.start() if index else found.start(), chess.parse_square(square[0])
            yield StandingPiece(start, square.end(), found.start(), side, piece, at)
    for found in (*_SQUARE_FIRST.finditer(words), *_MOVED_FROM.finditer(words)):
        side = side_of(found["side"] or found.groupdict().get("owner"), own)
        at = chess.parse_square(found["square"])
        yield StandingPiece(*found.span(), found.start(), side, piece_of(found["piece"]), at)
    for found in _LETTERED.finditer(words):
        piece, at = chess.PIECE_SYMBOLS.index(found["letter"]), chess.parse_square(found["square"])
        if chess.square_rank(at) not in (0, 7):  # There it may be a promotion.
            yield StandingPiece(*found.span(), found.start(), None, piece, at)
    for found in _INVENTORY.finditer(words):
        for square in SQUARE_PATTERN.finditer(words, *found.span("list")):
            start, at = square.start() - 1, chess.parse_square(square[0])
            piece = chess.PIECE_SYMBOLS.index(words[start])
            side = side_of(found["side"], own)
            yield StandingPiece(start, square.end(), found.start(), side, piece, at)


class PieceChecker(Checker):
    """Calls a piece a phantom if no position or move of the trace so far has put it there."""

    def __init__(
        self, placer: Placer, ledger: Ledger, runs: list[MoveRun], quotes: Outline
    ) -> None:
        super().__init__(placer, ledger)
        self.checked = 0
        self._runs = runs
        self._supposed = {claim.name for claim in find_standings(quotes.words, placer.own_side)}

    def check(self) -> None:
        phantoms: list[StandingPiece] = []
        asserted: set[str] = set()
        found = find_standings(self.words, self.placer.own_side)
        for claim in map(self._owned, sorted(found, key=lambda claim: claim.start)):
            if self._has_stood(claim):
                self.ledger.holds(claim.name)
                self.checked += 1
            elif claim.name in self._supposed or self._may_have_arrived(claim):
                continue
            elif not self._is_supposed(claim):
                phantoms.append(claim)
                asserted.add(claim.name)
            elif claim.name not in asserted:  # What began as a supposition may go on as one.
                self._supposed.add(claim.name)
            elif cues.is_denied(self.outline.lead_in(claim.head)[-12:]):
                self.ledger.denies(claim.name, claim.start)
        self.checked += len(phantoms)
        if phantoms:
            self._enter_phantoms(phantoms)

    def _enter_phantoms(self, phantoms: list[StandingPiece]) -> None:
        node = self.placer.asked
        is_flipped = _is_flipped(phantoms, node.board)
        mistake = Mistake.ORIENTATION if is_flipped else Mistake.PHANTOM_PIECE
        for claim in phantoms:
            side = "" if claim.side is None else f"{chess.COLOR_NAMES[claim.side]} "
            reason = f"there is no {side}{claim.name}: {occupant(node.board, claim.square)}"
            span = claim.start, claim.end
            if claim._replace(side=None).holds(node.board):
                self.ledger.fails(f"{side}{claim.name}", FaultKind.WRONG_SIDE, span, node, reason)
            else:
                self.ledger.fails(claim.name, FaultKind.PHANTOM_PIECE, span, node, reason, mistake)

    def _is_supposed(self, claim: StandingPiece) -> bool:
        lead = self.outline.lead_in(claim.head)
        return bool(
            _ANY_PIECE.search(lead)
            or _SUPPOSED.search(_CLAUSE_END.split(lead)[-1][-45:])
            or _PAST.search(lead)
            or _WOULD.match(self.words, claim.end)
        )

    def _owned(self, claim: StandingPiece) -> StandingPiece:
        """Give an entry of a list such as "White: king on g1, rook on f1" its side."""
        owner = cues.last_match(_OWNER.finditer(self.outline.lead_in(claim.head)))
        if claim.side is None and owner and _ONLY_PIECES.fullmatch(owner.string, owner.end()):
            return claim._replace(side=owner[1] == "white")
        return claim

    def _has_stood(self, claim: StandingPiece) -> bool:
        """Whether the piece stands there in any position that the text has reached by now."""
        end = self.outline.row(claim.start).end
        sides = chess.COLORS if claim.side is None else [claim.side]
        seen = (self._first_seen.get((side, claim.piece, claim.square), end) for side in sides)
        return min(seen) < end

    def _may_have_arrived(self, claim: StandingPiece) -> bool:
        """Whether the text has by now sent the piece there, or a piece that it does not name."""
        end = self.outline.sentence(claim.start)[1]
        arrivals = (self._arrivals.get((piece, claim.square), end) for piece in (claim.piece, None))
        return min(arrivals) < end

    @cached_property
    def _first_seen(self) -> dict[tuple[chess.Color, chess.PieceType, chess.Square], int]:
        """Where the text first reaches a position that has a piece on a square."""
        seen: dict[tuple[chess.Color, chess.PieceType, chess.Square], int] = {}
        for node, offset in sorted(self.placer.visited.items(), key=lambda visit: visit[1]):
            board = node.board
            new = board.occupied & ~node.parent.board.occupied if node.parent else board.occupied
            for square in (*chess.SquareSet(new), node.move.to_square):
                if piece := board.piece_at(square):
                    seen.setdefault((piece.color, piece.piece_type, square), offset)
        return seen

    @cached_property
    def _arrivals(self) -> dict[tuple[chess.PieceType | None, chess.Square], int]:
        """Where the text first brings a piece to a square, by a move that could not be played."""
        arrivals: dict[tuple[chess.PieceType | None, chess.Square], int] = {}
        played = {placed.start for placed in self.placer.placed if placed.is_whole}
        for mention in chain.from_iterable(run for run in self._runs if run[0].start not in played):
            piece, origins, target = shape(mention.move)
            piece = piece or self.placer.asked.board.piece_type_at(chess.lsb(origins))
            if target is not None:
                is_promotion = not mention.move[-1].isdigit()
                arrivals.setdefault((None if is_promotion else piece, target), mention.start)
        for found in _ARRIVAL.finditer(self.words):
            lead = self.outline.lead_in(found.start())
            named: list[chess.PieceType | None] = [*map(piece_of, re.findall(PIECE, lead)[-2:])]
            for square in map(chess.parse_square, SQUARE_PATTERN.findall(found["squares"])):
                for each in named or [None]:
                    arrivals.setdefault((each, square), found.start())
        return arrivals


def _is_flipped(phantoms: Iterable[StandingPiece], board: chess.Board) -> bool:
    """Whether one reflection of the board makes most phantoms real. One or two may be chance."""
    claims = {claim.name: claim for claim in phantoms}.values()
    mirrored = board.transform(chess.flip_horizontal)
    boards = mirrored, board.transform(chess.flip_vertical), mirrored.transform(chess.flip_vertical)
    real = max(sum(claim.holds(each) for claim in claims) for each in boards)
    return real >= 3 and 2 * real > len(claims)
