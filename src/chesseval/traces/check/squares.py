"""Check what a text says of a square, a file or a pawn: that it is empty, light, open or passed."""

import re

import chess

from chesseval.board.motifs import neighbouring_pawns, pawns_in_the_way
from chesseval.traces.check.cues import SQUARE
from chesseval.traces.check.findings import FaultKind
from chesseval.traces.check.ledger import Checker
from chesseval.traces.check.pieces import occupant

_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"\b(?<!-)(?P<place>{SQUARE})(?: is| ?[=:])? \(?(?P<quality>empty|unoccupied|vacant)\b",
        rf"\b(?P<place>{SQUARE})(?:,? \(?(?:which )?is(?: on)?(?: an?)? | \()"
        r"(?P<quality>light|dark)\b(?![ -]squared| squares)",
        rf"\b(?P<quality>passed|isolated) (?:[a-h]-)?pawns? on (?P<place>{SQUARE})",
        rf"\bpawn on (?P<place>{SQUARE}) is (?:now )?(?:an? )?(?P<quality>passed|isolated)",
        r"\b(?P<quality>passed|isolated) (?P<place>[a-h])-pawn",
        r"\b(?<!-)(?<!half )(?<!semi )(?<!to )(?P<quality>open) (?P<place>[a-h])-file",
    )
]
_TO_COME = re.compile(r"\b(?:creat|get|mak|obtain|becom|leav|gain|giv|after|with|have a|use|into)")
"""Words with which a passed pawn or an open file is often one to come."""


class SquareChecker(Checker):
    """Checks a square's colour anywhere, and all else only where the position is known."""

    def check(self) -> None:
        for pattern in _PATTERNS:
            self.check_each(pattern, self._check)

    def _check(self, found: re.Match[str]) -> None:
        at, place, quality = found.start(), found["place"], found["quality"]
        is_vacancy = quality in ("empty", "unoccupied", "vacant")
        claim = f"{place} is {'empty' if is_vacancy else quality}"
        nodes = [*self.placer.scene(at), *(self.placer.recent() if is_vacancy else ())]
        objections = [_objection(quality, place, node.board) for node in nodes]
        if not all(objections):
            self.ledger.holds(claim)
            return
        is_to_come = not is_vacancy and _TO_COME.search(self.outline.lead_in(at)[-50:])
        if quality in ("light", "dark") or not (self.placer.is_lost(at) or is_to_come):
            self.ledger.fails(claim, FaultKind.OTHER, found.span(), nodes[0], str(objections[0]))


def _objection(quality: str, place: str, board: chess.Board) -> str | None:
    """Return why a square, or a file, does not have a quality."""
    if len(place) == 1:
        squares = chess.BB_FILES[chess.FILE_NAMES.index(place)]
    else:
        squares = chess.BB_SQUARES[chess.parse_square(place)]
    pawns = chess.SquareSet(squares & board.pawns)
    match quality:
        case "light" | "dark":
            true = "light" if squares & chess.BB_LIGHT_SQUARES else "dark"
            return None if true == quality else f"{place} is a {true} square"
        case "open":  # A half-open file is often called open.
            is_shut = len({board.color_at(pawn) for pawn in pawns}) == 2
            return f"both sides have a pawn on the {place}-file" if is_shut else None
        case "passed" | "isolated":
            find = pawns_in_the_way if quality == "passed" else neighbouring_pawns
            others = [find(board, pawn) for pawn in pawns]
            if not others or not all(others):
                return None
            pawn, other = map(chess.square_name, (pawns.pop(), others[0][0]))
            return f"the pawn on {pawn} is not {quality}: there is one on {other}"
    is_taken = squares & board.occupied
    return f"{place} is not empty: {occupant(board, chess.lsb(squares))}" if is_taken else None
