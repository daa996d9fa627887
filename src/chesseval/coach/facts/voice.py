"""Put pieces, lines and evaluations into words, for a person who plays one side."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import chess

from chesseval.coach.facts.analyst import Outlook
from chesseval.coach.facts.material import Gain, Surplus
from chesseval.coach.notes import QuotedLine
from chesseval.toolkit import count, side_name

SLIGHT_LEAD, CLEAR_LEAD, WINNING_LEAD = 50, 130, 300
"""Centipawns."""
LONGEST_LINE = 9
"""Plies that are quoted."""

_LEADS = {WINNING_LEAD: "winning", CLEAR_LEAD: "clearly better", SLIGHT_LEAD: "slightly better"}
_NUMBERS = dict(
    enumerate(["a", "two", "three", "four", "five", "six", "seven", "eight", "nine"], 1)
)


@dataclass
class Voice:
    """Says "you" of the person's side, and notes each line that it quotes."""

    side: chess.Color
    lines: list[QuotedLine] = field(default_factory=list)

    def who(self, side: chess.Color) -> str:
        return "you" if side == self.side else side_name(side)

    def whose(self, side: chess.Color) -> str:
        return "your" if side == self.side else f"{self.who(side)}'s"

    def does(self, side: chess.Color, for_you: str, for_another: str) -> str:
        """Return a subject and its verb, such as "you are" or "Black is"."""
        return f"{self.who(side)} {for_you if side == self.side else for_another}"

    def piece(self, board: chess.Board, square: chess.Square) -> str:
        return f"{self.whose(bool(board.color_at(square)))} {piece_on(board, square)}"

    def pieces(self, board: chess.Board, squares: Iterable[chess.Square]) -> str:
        """Name some pieces of one side, such as "your knight on f3 and pawn on d4"."""
        first, *others = squares
        return listed([self.piece(board, first), *(piece_on(board, each) for each in others)])

    def line(self, board: chess.Board, moves: Sequence[chess.Move]) -> str:
        """Return the first moves of a line in SAN, and note them for a page to play through."""
        moves = moves[:LONGEST_LINE]
        text = board.variation_san(moves)
        self.lines.append(QuotedLine(text, board.fen(), [move.uci() for move in moves]))
        return text

    def expected(self, outlook: Outlook, plies: int = 6) -> str:
        return f"Stockfish expects {self.line(outlook.board, outlook.moves[:plies])}."

    def mate(self, outlook: Outlook) -> str:
        """Return words such as "checkmate in 1 move: 4. Qxf7#"."""
        line = self.line(outlook.board, outlook.moves)
        rest = "" if line.endswith("#") else ", and so on"
        return f"{mate_in(abs(outlook.mate or 0))}: {line}{rest}"

    def standing(self, outlook: Outlook, *, is_past: bool = False) -> str:
        """Say who stands better, as a clause."""
        leader = outlook.score(chess.WHITE) > 0
        if moves := outlook.mate_by(leader):
            can = "could" if is_past else "can"
            return f"{self.who(leader)} {can} force {mate_in(moves)}"
        for least, lead in _LEADS.items():
            if outlook.score(leader) >= least:
                verbs = ("were", "was") if is_past else ("are", "is")
                return f"{self.does(leader, *verbs)} {lead}"
        return f"the game {'was' if is_past else 'is'} about even"

    def prize(self, outlook: Outlook, side: chess.Color) -> str:
        """Say what a side achieves in a line, and how, such as "win a pawn: 5. Nxe5"."""
        if outlook.aims_at_mate(side):
            return f"force {self.mate(outlook)}"
        gain = outlook.gain_by(side)
        assert gain is not None
        return f"{winning(gain)}: {self.line(outlook.board, gain.moves)}"


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def listed(words: Sequence[str]) -> str:
    """Return words such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def name_at(board: chess.Board, square: chess.Square) -> str:
    return chess.piece_name(board.piece_type_at(square) or chess.PAWN)


def piece_on(board: chess.Board, square: chess.Square) -> str:
    return f"{name_at(board, square)} on {chess.square_name(square)}"


def termination(ended: chess.Outcome) -> str:
    words = ended.termination.name.lower().replace("_", " ")
    return words.replace("fifty moves", "the fifty-move rule")


def mate_in(moves: int) -> str:
    return f"checkmate in {count(moves, 'move')}"


def winning(gain: Gain, verb: str = "win") -> str:
    """Return words such as "win a pawn" or "win back a rook"."""
    back = " back" if gain.is_recapture else ""
    return f"{verb}{back} {material(gain.surplus)}"


def material(surplus: Surplus) -> str:
    """Return words such as "a rook for a knight and two pawns"."""
    return " for ".join(_some(kinds) for kinds in (surplus.more, surplus.fewer) if kinds)


def _some(kinds: tuple[chess.PieceType, ...]) -> str:
    groups = []
    for kind, number in Counter(kinds).items():
        plural = "s" if number > 1 else ""
        groups.append(f"{_NUMBERS.get(number, number)} {chess.piece_name(kind)}{plural}")
    return listed(groups)
