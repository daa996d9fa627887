"""Read what a short answer names, such as squares, moves or forks, each in one spelling."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import chess

from chesseval.board.fen import board_of
from chesseval.board.moves import looks_like_move, move_or_spelling
from chesseval.core.attempt import Item
from chesseval.core.messages import Form
from chesseval.reading.spelling import PIECE_NAME, in_notation

_HEDGE = re.compile(r"\b(?:or|either|alternatively|maybe|perhaps|possibly|otherwise|vs)\b", re.I)
_BRACKETED = re.compile(r"\((?!(?:[a-h][1-8][, ]*)+\))([^()]*)\)")  # But not "knight (f6)".
# Where an answer ends and a remark in words begins.
_TRAILING = re.compile(
    r"(?: [-–—] |—|(?<=\D)\. |(?<=\d\d)\. |(?<=[a-h]\d)\. |[,;] (?=because|since|as |which|the ))"
    r"(?=[^\W\d]+[ ,'’])| (?=because |since )"
)
# A square that a remark only speaks of.
_LANDMARK = re.compile(r"\b(?:on|at|to|from|by|of|the|via) [a-h][1-8]\b(?![->x])")
_WORD = re.compile(r"[^\W_]+|±")
# Words that may stand among the members of an answer, and say nothing against them.
_FILLER = re.compile(
    r"and|the|is|are|only|just|both|on|at|in|of|by|my|so|answer|option|choice|letter|white|black"
    r"|(?:king|queen|rook|bishop|knight|pawn|piece|square|move|pin|skewer|fork|check)s?"
    r"|batter(?:y|ies)|legal|checking|checkmate|mate|discovered|double|absolute|uci|fen|position"
    r"|resulting|final|cp|centipawns?|about|approximately|approx|evaluation|i|think"
    r"|definitely|clearly|giv(?:es|ing)|deliver(?:s|ing)",
    re.I,
)

_FIGURINES = str.maketrans("♔♕♖♗♘♙♚♛♜♝♞♟–", "KQRBNPKQRBNP-", "\ufe0e\ufe0f")
_ARROW = re.compile(r" ?(?:-?\\?>|→|⇒|&gt;|\\(?:to|rightarrow|gt)\b) ?")
_LATEX_SPACE = re.compile(r"\\(?:q?quad|left|right)\b|\\")
_NUMBERING = re.compile(r"(?<![^\s,;])\d{1,3}[.)](?!\d)")
_NONE = re.compile(
    r"(?:there (?:are|is) )?(?:none|nothing|no(?: \w+){0,2} (?:moves?|squares?|pieces?|pins?"
    r"|skewers?|forks?|batter(?:y|ies)|checks?|captures?))(?: found| exists?| available| present)?"
    r"|empty(?: list| set)?|n/a|\[ ?\]|\{ ?\}|\( ?\)|[-—∅]|\\emptyset|\\varnothing",
    re.I,
)

_AT = r"(?:[KQRBNP]?[a-h]|[A-H])[1-8]"
_SQUARE = re.compile(rf"(?<![^\W_]){_AT}(?![^\W_])")
_CHAIN = re.compile(rf"\b{_AT}(?:(?:>{_AT})+|(?: ?- ?{_AT})+)\b")
_FORK = re.compile(rf"\b{_AT}>{_AT}(?: ?[-,&/+] ?{_AT}\b(?!>))*\b")
_TOKEN = re.compile(r"[^\s,;./|&()\[\]{}<>\"'“”‘’、，·•]+")
_PIECE_WORD = re.compile(
    rf"\b(?:(?P<colour>(?i:white|black))(?:['’]s)?|(?P<kind>(?i:{PIECE_NAME}))s?"
    r"|(?P<letter>[KQRBNP])?(?P<square>[a-h][1-8]|[A-H][1-8])|(?P<alone>[KQRBNP]))\b"
)
_SQUARE_FIRST = re.compile(rf"\b([a-h][1-8])[-: ]+((?:white |black )?(?:{PIECE_NAME}))\b", re.I)


class Hedge(Exception):
    """The answer offers alternatives."""


class Reading(NamedTuple):
    """The members that a text names, each in one spelling, and the text around them."""

    members: set[str]
    rest: str

    @property
    def strays(self) -> set[str]:
        """Words that are neither members nor filler."""
        return {word for word in _WORD.findall(self.rest) if not _FILLER.fullmatch(word)}

    @property
    def is_list(self) -> bool:
        """Whether the text has members, and no other word that says anything."""
        return bool(self.members) and not self.strays


MemberReader = Callable[[str], Reading]


def scan(pattern: re.Pattern[str], text: str, spell: Callable[[str], str] = str) -> Reading:
    """Return each match of a pattern as a member, in the spelling that ``spell`` gives it."""
    return Reading({spell(match[0]) for match in pattern.finditer(text)}, pattern.sub(" ", text))


def read_members(answer: str, read: MemberReader) -> Reading:
    """Read an answer, passing over remarks that name nothing new.

    :raises Hedge: if it offers alternatives, or a remark brings in one more.
    """
    statement, remarks = _split_remarks(answer)
    members, rest = read(statement)
    if members and _HEDGE.search(rest):
        raise Hedge
    for remark in remarks:
        if _HEDGE.match(remark.lstrip()):
            raise Hedge
        aside = read(_LANDMARK.sub(" ", remark))
        if aside.is_list:
            members |= aside.members
        elif aside.members - members:
            raise Hedge
    return Reading(members, rest)


def _split_remarks(answer: str) -> tuple[str, list[str]]:
    """Return an answer without its remarks, and then those."""
    statement, *trailing = _TRAILING.split(_BRACKETED.sub(" ", answer), maxsplit=1)
    return statement, [*_BRACKETED.findall(answer), *trailing]


def scan_list(text: str, item: Item) -> Reading:
    """Return all that a text names of the item's form, whether in a remark or not."""
    return _READERS[item.form](board_of(item.fen), _plain(text))


def is_part_of_a_list(line: str, item: Item) -> bool:
    """Whether a line has words, and only such as belong in a list of the item's form."""
    return any(map(str.isalnum, _plain(line))) and not scan_list(line, item).strays


def read_list(text: str, item: Item) -> Reading:
    """Read an answer or a key of one of the :data:`LIST_FORMS`, or raise :class:`Hedge`."""
    reading = read_members(_plain(text), partial(_READERS[item.form], board_of(item.fen)))
    return Reading(set(), "") if not reading.members and says_none(text) else reading


def says_none(answer: str) -> bool:
    """Whether the answer is "none", in some spelling and perhaps with its reason."""
    statement = re.split(r"[,;:.—]\s?| [-–(]| because | since | in th", answer)[0]
    statement = statement.removeprefix("(").removesuffix(")") if len(statement) > 3 else statement
    doubt = re.search(r"\b(?:maybe|perhaps|possibly|unless)\b|[,;(] ?or\b", answer, re.I)
    return not doubt and any(_NONE.fullmatch(text) for text in (statement, answer))


def _plain(text: str) -> str:
    """Return a list with plain letters and arrows, and without LaTeX or numbering."""
    text = _LATEX_SPACE.sub(" ", _ARROW.sub(">", text.translate(_FIGURINES)))
    return _NUMBERING.sub(" ", text)


def _square(board: chess.Board, text: str) -> str:
    """Drop the piece letter of "Nf6", unless no knight stands there."""
    name = text[-2:].lower()
    piece = board.piece_at(chess.parse_square(name))
    return name if len(text) == 2 or (piece and piece.symbol().upper() == text[0]) else text


def _squares_of(board: chess.Board, text: str) -> list[str]:
    return [_square(board, square) for square in _SQUARE.findall(text)]


def _squares(board: chess.Board, text: str) -> Reading:
    return scan(_SQUARE, text, partial(_square, board))


def _lines(board: chess.Board, text: str) -> Reading:
    return scan(_CHAIN, text, lambda line: ">".join(_squares_of(board, line)))


def _batteries(board: chess.Board, text: str) -> Reading:
    return scan(_CHAIN, text, lambda battery: ">".join(sorted(_squares_of(board, battery))))


def _forks(board: chess.Board, text: str) -> Reading:
    def spelled(fork: str) -> str:
        attacker, *targets = _squares_of(board, fork)
        return f"{attacker}>{'-'.join(sorted(targets))}"

    return scan(_FORK, text, spelled)


def _moves(board: chess.Board, text: str) -> Reading:
    """Read moves as UCI. One that is not legal here stays as it was written."""
    tokens = _TOKEN.findall(in_notation(text.replace("e.p.", " ")))
    moves = {str(move_or_spelling(token, board)) for token in tokens if looks_like_move(token)}
    return Reading(moves, " ".join(token for token in tokens if not looks_like_move(token)))


def _pieces(board: chess.Board, text: str) -> Reading:
    """Read pieces with their squares.

    A colour or a kind holds until the next. With no colour given, the board's is meant.
    """
    words = [word for word in _PIECE_WORD.finditer(text) if not word["colour"]]
    if words and words[0]["square"] and not words[0]["letter"]:
        text = _SQUARE_FIRST.sub(r"\2 \1", text)
    pieces, colour, kind = set(), "", "piece"
    for word in _PIECE_WORD.finditer(text):
        if letter := word["letter"] or word["alone"]:
            kind = chess.piece_name(chess.PIECE_SYMBOLS.index(letter.lower()))
        colour, kind = word["colour"] or colour, word["kind"] or kind
        if square := (word["square"] or "").lower():
            owner = colour or _owner(board, square)
            pieces.add(f"{owner.title()} {kind.title()} at {square}".strip())
    return Reading(pieces, _PIECE_WORD.sub(" ", text))


def _arrangement(board: chess.Board, text: str) -> Reading:
    """Read pieces as :func:`_pieces` does, but with no colour from the board: it is asked for."""
    return _pieces(chess.Board.empty(), re.sub(r"(?i)(?<=: )none\b", "", text))


def _owner(board: chess.Board, square: str) -> str:
    colour = board.color_at(chess.parse_square(square))
    return "" if colour is None else chess.COLOR_NAMES[colour]


_READERS: dict[Form, Callable[[chess.Board, str], Reading]] = {
    Form.MOVES: _moves,
    Form.SQUARES: _squares,
    Form.PIECES: _pieces,
    Form.ARRANGEMENT: _arrangement,
    Form.LINES: _lines,
    Form.BATTERIES: _batteries,
    Form.FORKS: _forks,
}
LIST_FORMS = frozenset(_READERS)
