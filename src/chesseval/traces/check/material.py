"""Check what a text says of the material, and of whose move it is."""

import re
from collections.abc import Iterator

import chess

from chesseval.traces.check import cues
from chesseval.traces.check.cues import PIECE, SQUARE
from chesseval.traces.check.findings import FaultKind
from chesseval.traces.check.ledger import Checker
from chesseval.traces.check.outline import Span

POINTS = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}
SLACK = 2
"""Points. A balance that is out by less may be a matter of how one counts."""

_WORTH = {"piece": 3, "exchange": 2} | {chess.piece_name(p): worth for p, worth in POINTS.items()}
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight")
_NUMBER = rf"(?:\d|an?|{'|'.join(_NUMBERS[1:])})"
_ROUGHLY = r"(?:roughly|about|approximately|relatively|fairly|nearly|almost|essentially) "
_EQUAL = re.compile(
    r"\bmaterial(?:ly)?(?: count| balance)?(?:,? it's|:| is| seems| appears| looks)(?: to be)?"
    rf" (?:{_ROUGHLY})?(?:equal|even|level|balanced)\b"
    rf"|\b(?:have|has|with) (?:{_ROUGHLY})?(?:equal|even|the same) material"
)
_AMOUNT = rf"({_NUMBER}|the) (?:(?:clean|full|whole|entire|minor) )?({PIECE}|piece|exchange)s?\b"
_LEAD = re.compile(
    r"\b(?P<side>white|black|i|we)(?: is| am| are|'m|'re)(?: (?:\w+ly|now|already|just))? "
    r"(?P<way>up|down|ahead|behind)(?: by| significant material \(| a \w+ amount of material \(| ?)"
    rf" ?(?P<amount>{_AMOUNT}(?: and {_AMOUNT})?|(?:in )?material)"
    r"(?! (?:for|but|vs|against|and|or)\b|,? (?:plus|but|\d)|, (?:a\b|two|"
    rf"{PIECE}))"
)
_EDGE = re.compile(
    r"\b(?P<side>white|black|i|we) ha(?:s|ve) an? (?:\w+ )?(?P<amount>material) (?:advantage|lead)"
    r"(?P<way>)"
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
            (_LEAD, self._check_lead),
            (_EDGE, self._check_lead),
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
        near += [last] if last and at - last.end < 400 else []
        is_quiet = all(len(p.run) == 1 and p.is_whole and not p.tips[0].victim for p in near)
        return is_quiet and len(self.placer.given) == 1

    def _side(self, name: str) -> chess.Color:
        return bool(cues.side_of(name, self.placer.own_side))

    def _enter(self, claim: str, span: Span, objection: str | None) -> None:
        if objection:
            self.ledger.fails(claim, FaultKind.WRONG_MATERIAL, span, self.placer.asked, objection)
        else:
            self.ledger.holds(claim)

    def _check_equal(self, found: re.Match[str], board: chess.Board) -> None:
        is_true = abs(_lead(board, chess.WHITE)) < SLACK + bool(re.search(_ROUGHLY, found[0]))
        self._enter("material is equal", found.span(), None if is_true else _balance(board))

    def _check_lead(self, found: re.Match[str], board: chess.Board) -> None:
        side = self._side(found["side"]) != (found["way"] in ("down", "behind"))
        parts = re.findall(_AMOUNT, found["amount"])
        said = sum(_count(number) * _WORTH.get(name, 0) for number, name in parts)
        # "A rook up" leaves pawns out of account, but "a pawn up" does not leave pieces out.
        leads = [_lead(board, side), *([_lead(board, side, pawns=False)] if said > 2 else [])]
        is_true = any(lead > 0 and (not parts or abs(lead - said) < SLACK) for lead in leads)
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
        name = chess.COLOR_NAMES[side].title()
        true = _miscounted(board, side, said, is_whole=is_whole)
        claim = (
            f"{name} has {sorted((kind, entry['number'] or '') for kind, entry in said.items())}"
        )
        self._enter(claim, (found.start(), entries[-1].end()), true and f"{name} has {true}")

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
        if board.turn == side:
            self.ledger.holds(claim)
        else:
            reason = f"it is {chess.COLOR_NAMES[board.turn].title()}'s move"
            self.ledger.fails(claim, FaultKind.WRONG_SIDE, found.span(), self.placer.asked, reason)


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
            return f"{_NUMBERS[min(there, 8)]} {chess.piece_name(piece)}{'s' * (there != 1)}"
    return None


def _lead(board: chess.Board, side: chess.Color, *, pawns: bool = True) -> int:
    return sum(
        worth * (len(board.pieces(piece, side)) - len(board.pieces(piece, not side)))
        for piece, worth in POINTS.items()
        if pawns or piece != chess.PAWN
    )


def _balance(board: chess.Board) -> str:
    lead = _lead(board, chess.WHITE)
    if not lead:
        return "the material is equal"
    ahead = chess.COLOR_NAMES[lead > 0].title()
    return f"{ahead} is ahead by {abs(lead)}, with a pawn as 1 and a queen as 9"
