"""Check what a text says of the material, and of whose move it is."""

import re
from collections.abc import Iterator

import chess

from chesseval.board.motifs import VALUES
from chesseval.board.moves import side_name
from chesseval.traces.check import cues
from chesseval.traces.check.cues import PIECE, SQUARE
from chesseval.traces.check.findings import FaultKind
from chesseval.traces.check.ledger import Checker
from chesseval.traces.check.outline import Span

POINTS = {piece: value for piece, value in VALUES.items() if piece != chess.KING}
SLACK = 2
"""A balance that is out by fewer points may be a matter of how one counts."""

_WORTH = {"piece": 3, "exchange": 2} | {chess.piece_name(piece): POINTS[piece] for piece in POINTS}
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight")
_NUMBER = rf"(?:\d|an?|{'|'.join(_NUMBERS[1:])})"
_ROUGHLY = r"(?:roughly|about|approximately|relatively|fairly|nearly|almost|essentially) "
_EQUAL = re.compile(
    r"\bmaterial(?:ly)?(?: count| balance)?(?:,? it's|:| is| seems| appears| looks)(?: to be)?"
    rf" (?:{_ROUGHLY})?(?:equal|even|level|balanced)\b"
    rf"|\b(?:have|has|with) (?:{_ROUGHLY})?(?:equal|even|the same) material"
)
_AMOUNT = rf"({_NUMBER}|the) (?:(?:clean|full|whole|entire|minor) )?({PIECE}|piece|exchange)s?\b"
_AHEAD = re.compile(
    r"\b(?P<side>white|black|i|we)(?: is| am| are|'m|'re)(?: (?:\w+ly|now|already|just))? "
    r"(?P<way>up|down|ahead|behind)(?: by| significant material \(| a \w+ amount of material \(| ?)"
    rf" ?(?P<amount>{_AMOUNT}(?: and {_AMOUNT})?|(?:in )?material)"
    r"(?! (?:for|but|vs|against|and|or)\b|,? (?:plus|but|\d)|, (?:a\b|two|"
    rf"{PIECE}))"
)
_ADVANTAGE = re.compile(
    r"\b(?P<side>white|black|i|we) ha(?:s|ve) an? (?:\w+ )?(?P<amount>material) (?:advantage|lead)"
)
_HAS = re.compile(
    r"\b(?P<side>white|black|i|we)(?:(?: also| only)? ha(?:s|ve)(?: only)?:?|:|'s(?= lone)) "
)
_ENTRY = re.compile(
    rf"(?P<only>(?:an? )?(?:only|just|lone) )?(?:(?:(?P<number>{_NUMBER})|several|some|many) ?)?"
    rf"(?:(?P<piece>{PIECE})(?P<plural>s)?|(?P<letter>[kqrbnp]))\b"
    r"(?P<placed> (?:on|at|in|\w+ing|\w+ed|that|which|to|for|pair|structure|majority|advantage"
    rf"|move|check)\b| ?\(?{SQUARE}|['-])?"
)
_AND = re.compile(r",? (?:and|plus) |, | ?\+ ?")
_GOES_ON = re.compile(r",(?! (?:while|but|vs|whereas))|\+| and| plus| with| etc| \(")
_TURN = re.compile(
    r"\b(?:it(?: is|'s) (?P<turn>white|black)'s (?:turn|move)"
    r"|(?P<side>white|black) (?:is )?to (?:move|play)\b(?=[.,\n])"
    r"|(?:i am|i'm|you are|we are) playing (?:as )?(?P<own>white|black))"
)
_LATER = re.compile(r"\b(?:after|then|end|result|leav|would)")


class MaterialChecker(Checker):
    """Checks only passages that are about the question's position, or a quiet move from it."""

    def check(self) -> None:
        for pattern, check in (
            (_EQUAL, self._check_equal),
            (_AHEAD, self._check_advantage),
            (_ADVANTAGE, self._check_advantage),
            (_HAS, self._check_inventory),
            (_TURN, self._check_turn),
        ):
            for found in pattern.finditer(self.words):
                if self._is_about_the_position(found):
                    check(found, self.placer.asked.board)

    def _is_about_the_position(self, found: re.Match[str]) -> bool:
        at, lead = found.start(), self.outline.lead_in(found.start())
        if not cues.is_asserted(lead, self.outline.rest(found.end())) or _LATER.search(lead):
            return False
        last, near = self.placer.last_before(at), self.placer.in_scope(at)
        if last and at - last.end < 400:
            near.append(last)
        is_quiet = all(
            len(each.run) == 1 and each.is_whole and not each.tips[0].victim for each in near
        )
        return is_quiet and len(self.placer.given) == 1

    def _side(self, name: str) -> chess.Color:
        return bool(cues.side_of(name, self.placer.own_side))

    def _enter(self, claim: str, span: Span, objection: str | None) -> None:
        self.ledger.enter(claim, FaultKind.WRONG_MATERIAL, span, self.placer.asked, objection)

    def _check_equal(self, found: re.Match[str], board: chess.Board) -> None:
        slack = SLACK + 1 if re.search(_ROUGHLY, found[0]) else SLACK
        is_true = abs(_points_ahead(board, chess.WHITE)) < slack
        self._enter("material is equal", found.span(), None if is_true else _balance(board))

    def _check_advantage(self, found: re.Match[str], board: chess.Board) -> None:
        """Check "White is up a pawn", and "Black has a material advantage"."""
        side = self._side(found["side"])
        if found.groupdict().get("way") in ("down", "behind"):
            side = not side
        parts = re.findall(_AMOUNT, found["amount"])
        said = sum(_count(number) * _WORTH.get(name, 0) for number, name in parts)
        # "A rook up" leaves pawns out of account, but "a pawn up" does not leave pieces out.
        margins = [_points_ahead(board, side)]
        if said > 2:
            margins.append(_points_ahead(board, side, pawns=False))
        is_true = any(each > 0 and (not parts or abs(each - said) < SLACK) for each in margins)
        claim = f"{chess.COLOR_NAMES[side]} is up {said}"
        self._enter(claim, found.span(), None if is_true else _balance(board))

    def _check_inventory(self, found: re.Match[str], board: chess.Board) -> None:
        """Check "White has a queen, two rooks and five pawns"."""
        entries, side = list(self._entries(found.end())), self._side(found["side"])
        said = {_kind(entry): entry for entry in entries}
        if not entries or len(said) < len(entries) or any(entry["placed"] for entry in entries):
            return
        if self.outline.lead_in(found.start()).endswith(" for "):
            return  # "An advantage for White: a bishop and a pawn" gives a difference.
        is_only = bool(entries[0]["only"]) or "only" in found[0]
        is_whole = len(said) > 2 or (len(said) > 1 and chess.PAWN in said)
        is_whole |= is_only and chess.KING in said
        if not is_whole and len(said) < 2 and not entries[0]["plural"]:
            return
        if _GOES_ON.match(self.words, entries[-1].end()):
            is_whole = False
            said.pop(chess.PAWN, None)  # More of them may follow.
        name = side_name(side)
        true = _miscounted(board, side, said, is_whole=is_whole)
        counts = sorted((kind, entry["number"] or "") for kind, entry in said.items())
        objection = f"{name} has {true}" if true else None
        self._enter(f"{name} has {counts}", (found.start(), entries[-1].end()), objection)

    def _entries(self, offset: int) -> Iterator[re.Match[str]]:
        while entry := _ENTRY.match(self.words, offset):
            yield entry
            separator = _AND.match(self.words, entry.end())
            if not separator:
                return
            offset = separator.end()

    def _check_turn(self, found: re.Match[str], board: chess.Board) -> None:
        if self.placer.last_before(found.start()) and not found["own"]:
            return
        side = self._side(found["turn"] or found["side"] or found["own"])
        claim = f"{chess.COLOR_NAMES[side]} is to move"
        mover = side_name(board.turn)
        objection = None if board.turn == side else f"it is {mover}'s move"
        self.ledger.enter(claim, FaultKind.WRONG_SIDE, found.span(), self.placer.asked, objection)


def _count(number: str) -> int:
    if number.isdigit():
        return int(number)
    return _NUMBERS.index(number) if number in _NUMBERS else 1


def _kind(entry: re.Match[str]) -> chess.PieceType:
    name = entry["piece"]
    return cues.piece_of(name) if name else chess.PIECE_SYMBOLS.index(entry["letter"])


def _miscounted(
    board: chess.Board,
    side: chess.Color,
    said: dict[chess.PieceType, re.Match[str]],
    *,
    is_whole: bool,
) -> str | None:
    """Return the true count of the first kind of piece that a list has wrong."""
    for piece in reversed(POINTS):
        there, entry = len(board.pieces(piece, side)), said.get(piece)
        if entry is None:  # A list often leaves out the pawns, unless it has only the king.
            is_right = not (there and is_whole and (piece != chess.PAWN or len(said) == 1))
        elif entry["number"] and (is_whole or entry["plural"]):
            is_right = there == _count(entry["number"])
        else:
            is_right = there > 0
        if not is_right:
            plural = "" if there == 1 else "s"
            return f"{_NUMBERS[min(there, 8)]} {chess.piece_name(piece)}{plural}"
    return None


def _points_ahead(board: chess.Board, side: chess.Color, *, pawns: bool = True) -> int:
    return sum(
        worth * (len(board.pieces(piece, side)) - len(board.pieces(piece, not side)))
        for piece, worth in POINTS.items()
        if pawns or piece != chess.PAWN
    )


def _balance(board: chess.Board) -> str:
    lead = _points_ahead(board, chess.WHITE)
    if not lead:
        return "the material is equal"
    ahead = side_name(lead > 0)
    return f"{ahead} is ahead by {abs(lead)}, with a pawn as 1 and a queen as 9"
