"""Find the moves and pieces that a question names, in notation or in words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import chess

from chesseval.coach.facts.material import victim
from chesseval.coach.position import MOST_MOVES
from chesseval.toolkit import looks_like_move, parse_move

SQUARE = "[a-h][1-8]"

_KINDS = {name: kind for kind, name in enumerate(chess.PIECE_NAMES) if name} | {
    **dict.fromkeys(("horse", "horsey", "night"), chess.KNIGHT),
    **dict.fromkeys(("tower", "castle"), chess.ROOK),
}
_KIND = f"(?:{'|'.join(_KINDS)})"
_OWNER = r"(?:my|the|that|this|his|her|their|its|a|an|(?:my |the )?opponent'?s|white'?s?|black'?s?)"

_TAKING = re.compile(
    rf"(?:\b(?P<piece>{_KIND}) )?"
    r"\b(?:take|takes|taking|took|capture|captures|capturing|captured|grab|grabbing|eat"
    r"|recapture|trade|trading|traded|swap|swapping|exchange|exchanging)\b(?! back (?:my|that) m)"
    rf"(?: back| off)?(?: my (?P<given>{_KIND}) for)?(?: {_OWNER})?(?: free)?"
    rf"(?: (?P<before>{SQUARE})(?=[ -]{_KIND}))?(?:[ -](?P<victim>{_KIND})s?\b)?"
    rf"(?: (?:on |at )?(?P<target>{SQUARE}))?(?: with (?:{_OWNER} )?(?P<taker>{_KIND}))?"
)
_GOING = re.compile(
    rf"\b(?:(?P<piece>{_KIND})(?: (?:on |from )?(?P<origin>{SQUARE})(?= to ))?"
    rf"(?: (?:out|back|up|over|go|goes|move))?(?: to)?|(?P<start>{SQUARE})(?: to|-))"
    rf" ?(?P<target>{SQUARE})\b"
    rf"|\b(?:put|putting|place) {_OWNER} (?P<put>{_KIND}) on (?P<place>{SQUARE})\b"
)
_PUSHING = re.compile(r"\b(?:push|advanc|mov)\w* (?:my|the) (?P<file>[a-h])[ -]?pawn\b(?! to)")
_CASTLING = re.compile(r"(?<!my )(?<!his )(?<!the )\bcastl(?:e|ed|ing)\b")
_LONG = re.compile(r"\b(?:long|queen'?s?[ -]?side)\b")
_SHORT = re.compile(r"\b(?:short|king'?s?[ -]?side)\b")
_PLACE = re.compile(rf"\b(?:on|at|from) {SQUARE}\b|\b{SQUARE}[ -](?:{_KIND}|square)\b", re.I)
_NUMBER = re.compile(
    r"\bmove (?:number )?(\d{1,3})\b|\b(\d{1,3})(?:st|nd|rd|th) move|\b(\d{1,3})\."
)
_ORDINALS = "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"
_CANNOT = re.compile(r"\bcan(?:'?t|not)\b|\b(?:won'?t|not) (?:it )?(?:let|allow)")
_PIECE = re.compile(
    rf"(?:\b(?P<owner>{_OWNER}) )?(?:(?P<before>{SQUARE}|[a-h])[ -])?\b(?P<kind>{_KIND})s?\b"
    rf"(?: (?:on|at) (?P<square>{SQUARE})\b)?"
)


@dataclass(frozen=True)
class MentionedMove:
    """A move in notation, or else as much of one as some words give."""

    written: str = ""
    piece: chess.PieceType | None = None
    target: chess.Square | None = None
    origin_file: int | None = None
    is_capture: bool = False
    victim: chess.PieceType | None = None
    is_castling: bool = False

    def readings(self, board: chess.Board) -> list[chess.Move]:
        """Return the legal moves that it may mean, or raise ``ValueError`` with why none."""
        if self.written:
            return self._as_written(board)
        if found := [move for move in board.legal_moves if self._fits(board, move)]:
            return found
        if self.is_castling:
            return [parse_move("O-O", board)]
        raise ValueError("no legal move does that")

    def _as_written(self, board: chess.Board) -> list[chess.Move]:
        try:
            return [parse_move(self.written, board)]
        except chess.AmbiguousMoveError:
            letter, target = self.written[0].upper(), re.findall(SQUARE, self.written)[-1:]
            found = [
                move
                for move in board.legal_moves
                if board.san(move)[0] == letter and [chess.square_name(move.to_square)] == target
            ]
            if not found:  # The error lists the moves that it may mean.
                raise
            return found
        except ValueError:
            if self.written[0] == "b" and len(self.written) > 2:  # People type bc4 for Bc4.
                return MentionedMove(self.written.capitalize()).readings(board)
            raise

    def _fits(self, board: chess.Board, move: chess.Move) -> bool:
        return (
            self.is_castling == board.is_castling(move)
            and (board.is_capture(move) or not self.is_capture)
            and self.piece in (None, board.piece_type_at(move.from_square))
            and self.target in (None, move.to_square)
            and self.origin_file in (None, chess.square_file(move.from_square))
            and self.victim in (None, victim(board, move))
            and move.promotion in (None, chess.QUEEN)
        )


def mentioned_moves(question: str) -> list[MentionedMove]:
    """Return the first few moves that a question names."""
    found = [*_in_words(_plain(question))]
    # What is left once the squares that those words use are gone.
    rest = _PLACE.sub(" ", question)
    for pattern in _TAKING, _GOING:
        rest = re.sub(pattern.pattern, " ", rest, flags=re.I)
    written = [MentionedMove(word) for word in written_moves(rest)]
    is_vague = found in ([MentionedMove(is_capture=True)], [MentionedMove(is_castling=True)])
    return list(dict.fromkeys(written + ([] if written and is_vague else found)))[:MOST_MOVES]


def written_moves(text: str) -> list[str]:
    """Return the words that have the shape of a move, typed in any case."""
    words = re.findall(r"[^\W_][\w=+#-]*|[♔-♟]\w+", _PLACE.sub(" ", text))
    moves = filter(None, map(_as_move, words))
    return [move for move in moves if not move.isdigit() and move.lower() != "ooo"]


def _as_move(word: str) -> str | None:
    return next(filter(looks_like_move, (word, word.capitalize(), word.lower())), None)


def move_number(question: str) -> int | None:
    """Return the number in words such as "move 12" or "my first move"."""
    text = _plain(question)
    for number, ordinal in enumerate(_ORDINALS, 1):
        if f"{ordinal} move" in text:
            return number
    found = _NUMBER.search(text)
    return int(found[found.lastindex or 0]) if found else None


def with_proper_names(question: str) -> str:
    """Call a horse a knight, as texts do."""
    return re.sub(r"(?i)\btower\b", "rook", re.sub(r"(?i)\bhorsey?\b", "knight", question))


def named_pieces(
    question: str, board: chess.Board, side: chess.Color
) -> tuple[chess.SquareSet, str] | None:
    """Return where the first piece that a question names stands, if anywhere, and its name.

    It is the person's own, unless the question gives its owner or its square.
    """
    text = _plain(question)
    found, squares = _PIECE.search(text), re.findall(rf"\b{SQUARE}\b", text)
    if not found:
        on_square = chess.SquareSet(map(chess.parse_square, squares[:1])) & board.occupied
        return (on_square, f"piece on {squares[0]}") if squares else None
    kind, owner, place = _KINDS[found["kind"]], found["owner"] or "", found["square"]
    place = place or found["before"] or ""
    name = chess.piece_name(kind)
    if len(place) == 2:
        both = board.pieces(kind, side) | board.pieces(kind, not side)
        return both & chess.BB_SQUARES[chess.parse_square(place)], f"{name} on {place}"
    colour = _colour_of(owner, side)
    name = f"{chess.COLOR_NAMES[colour]} {name}"
    if place and kind == chess.PAWN:
        file = chess.BB_FILES[chess.FILE_NAMES.index(place)]
        return board.pieces(kind, colour) & file, f"{name} on the {place}-file"
    return board.pieces(kind, colour), name


def _colour_of(owner: str, side: chess.Color) -> chess.Color:
    """Return whom a word such as "his" means, to a person who plays ``side``."""
    if owner.startswith(("white", "black")):
        return owner.startswith("white")
    is_opponents = owner in ("his", "her", "their") or "opponent" in owner
    return not side if is_opponents else side


def _in_words(text: str) -> Iterator[MentionedMove]:
    for found in _TAKING.finditer(text):
        piece = found["taker"] or found["given"] or found["piece"]
        yield MentionedMove(
            piece=_KINDS.get(piece),
            target=_square(found["target"] or found["before"]),
            is_capture=True,
            victim=_KINDS.get(found["victim"]),
        )
    for found in _GOING.finditer(text):
        piece, target = found["piece"] or found["put"], found["target"] or found["place"]
        origin = found["origin"] or found["start"] or ""
        letter = chess.piece_symbol(_KINDS[piece]).upper().strip("P") if piece else ""
        yield MentionedMove(letter + origin + target)
    for found in _PUSHING.finditer(text):
        yield MentionedMove(piece=chess.PAWN, origin_file=chess.FILE_NAMES.index(found["file"]))
    if _CASTLING.search(text):
        wings = [word for word, wing in (("O-O", _SHORT), ("O-O-O", _LONG)) if wing.search(text)]
        if not wings and _CANNOT.search(text):  # Each wing has a reason of its own.
            wings = ["O-O", "O-O-O"]
        yield from map(MentionedMove, wings) if wings else [MentionedMove(is_castling=True)]


def _square(name: str | None) -> chess.Square | None:
    return chess.parse_square(name) if name else None


def _plain(question: str) -> str:
    return " ".join(question.lower().replace("’", "'").split())
