"""What one sentence speaks of: its pieces, its moves, and the positions that it may mean."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import chess

from chesseval.coach.facts.analyst import Judgement
from chesseval.coach.facts.case import CaseFile
from chesseval.coach.facts.material import after, with_turn
from chesseval.coach.facts.naming import SQUARE, MentionedMove, mentioned_moves
from chesseval.coach.facts.situation import Played
from chesseval.toolkit import game_outcome, parse_move

KIND = "(?:pawn|knight|bishop|rook|queen|king)"
PLAYER = r"(?:your opponent|you|white|black)"
NOTATION = re.compile(
    rf"\b(?:[KQRBN][a-h1-8]?x?{SQUARE}|[a-h]x{SQUARE}|O-O(?:-O)?)(?:=[QRBN])?[+#]?"
    # A bare square is a pawn's move, unless the words around it make it a place.
    rf"|(?<!\bon )(?<!\bat )(?<!\bto )(?<!\bthe )(?<!\bfrom )\b{SQUARE}\b(?![ -](?:{KIND}|square))"
)
THING = re.compile(
    r"(?:\b(?P<owner>(?:your )?opponent['’]s|your|his|her|their|enemy|white|black)(?:['’]s)? "
    rf"(?:(?!{SQUARE}\b)[\w-]+ )??)?(?:\b(?P<before>{SQUARE})[ -])?\b(?P<kind>{KIND})s?\b"
    rf"(?:(?: (?:is|sits|stands)(?: \w+){{0,2}}?)? (?:on|at) (?P<square>{SQUARE})\b)?"
    rf"|\b(?P<bare>{SQUARE})\b",
    re.I,
)

_PAST = re.compile(r"\b(?:was|were|had|did|could|would|lost|left|took|should have|instead|as)\b")
PRONOUN = re.compile(r"\W*(?:it|that|this)\b", re.I)


@dataclass(frozen=True)
class Scene:
    """A sentence, with the move that it is about if there is one."""

    text: str
    case: CaseFile
    judged: Judgement | None
    boards: list[chess.Board]
    """The positions that it may mean. If it is about a move, the last is the one after that."""

    @classmethod
    async def of(cls, text: str, case: CaseFile) -> Self:
        discussed = [each for each in (case.discussed, case.recommended) if each]
        is_past = bool(_PAST.search(text))
        tried = [(board, move) for board, move in discussed if is_past or board == case.board]
        boards = [case.board]
        for board, move in tried:
            boards += [board, after(board, move)]
        other = rf"\b(?:{chess.COLOR_NAMES[not case.side]}|opponent|he|she|they|threat\w*)\b"
        now = _either_side(case.board)
        if not re.search(other, text, re.I):
            now = [board for board in now if board.turn == case.side]
        played = _move_in(text, [*(board for board, _ in tried), *now])
        if played is None and discussed and PRONOUN.match(text):
            played = discussed[0]
        if played is None:
            return cls(text, case, None, boards)
        return cls(text, case, await case.analyst.judge(*played), [*boards, after(*played)])

    def side_of(self, word: str) -> chess.Color:
        """Return the side that a word such as "you", "his" or "White" means."""
        word = word.lower()
        if word in ("white", "black"):
            return word == "white"
        return self.case.side if word in ("you", "your") else not self.case.side

    def squares(self, thing: re.Match[str], board: chess.Board) -> chess.SquareSet:
        """Return where the pieces that fit some words stand, or the square that they name."""
        if thing["bare"]:
            return chess.SquareSet([chess.parse_square(thing["bare"].lower())])
        sides = [self.side_of(thing["owner"])] if thing["owner"] else chess.COLORS
        kind = chess.PIECE_NAMES.index(thing["kind"].lower())
        place = thing["square"] or thing["before"]
        found = chess.SquareSet(at for side in sides for at in board.pieces(kind, side))
        return found & chess.BB_SQUARES[chess.parse_square(place.lower())] if place else found


def is_legal(written: str, board: chess.Board) -> bool:
    """Whether either side could play it."""
    for each in _either_side(board):
        with suppress(ValueError):
            return bool(parse_move(written, each))
    return False


def _either_side(board: chess.Board) -> list[chess.Board]:
    return [board] if board.is_check() else [board, with_turn(board, not board.turn)]


def _move_in(text: str, boards: list[chess.Board]) -> Played | None:
    """Return the first move that a text names, in words or in notation, where it can be played."""
    if named := _first_named(text):
        for board in boards:
            with suppress(ValueError):
                if len(moves := named.readings(board)) == 1 and not game_outcome(board):
                    return board, moves[0]
    return None


def _first_named(text: str) -> MentionedMove | None:
    written = NOTATION.search(text)
    if written and not re.search(r"\b(?:tak|captur|castl)", text[: written.start()], re.I):
        return MentionedMove(written[0])
    named = mentioned_moves(text)
    in_words = [each for each in named if not each.written]
    if in_words[:1] == [MentionedMove(is_capture=True)]:  # A bare "take" could be any capture.
        return None
    return next(iter(in_words or named), None)
