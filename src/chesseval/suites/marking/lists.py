"""Mark a list of moves, squares, pieces or motifs as a set."""

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import chess

from chesseval.board.fens import board_of
from chesseval.board.moves import legal_reading, looks_like_move, spell
from chesseval.core.answers import FINAL_ANSWER, MAX_ANSWER, unwrap
from chesseval.core.assertions import compare_sets
from chesseval.core.attempt import Item, Verdict
from chesseval.core.request import Form
from chesseval.suites.marking.statements import (
    Statement,
    StatementReader,
    Unreadable,
    read_statement,
    scan,
)

_FIGURINES = str.maketrans("♔♕♖♗♘♙♚♛♜♝♞♟–", "KQRBNPKQRBNP-", "\ufe0e\ufe0f")
_ARROW = re.compile(r" ?(?:-?\\?>|→|⇒|&gt;|\\(?:to|rightarrow|gt)\b) ?")
_LATEX_SPACE = re.compile(r"\\(?:q?quad|left|right)\b|\\")
_NUMBERING = re.compile(r"(?<![^\s,;])\d{1,3}[.)](?!\d)")
_NOTHING = re.compile(
    r"(?:there (?:are|is) )?(?:none|nothing|no(?: \w+){0,2} (?:moves?|squares?|pieces?|pins?"
    r"|skewers?|forks?|batter(?:y|ies)|checks?|captures?))(?: found| exists?| available| present)?"
    r"|empty(?: list| set)?|n/a|\[ ?\]|\{ ?\}|\( ?\)|[-—∅]|\\emptyset|\\varnothing",
    re.I,
)
_MARKER = re.compile(FINAL_ANSWER, re.I)

_AT = r"(?:[KQRBNP]?[a-h]|[A-H])[1-8]"
_SQUARE = re.compile(rf"(?<![^\W_]){_AT}(?![^\W_])")
_CHAIN = re.compile(rf"\b{_AT}(?:(?:>{_AT})+|(?: ?- ?{_AT})+)\b")
_FORK = re.compile(rf"\b{_AT}>{_AT}(?: ?[-,&/+] ?{_AT}\b(?!>))*\b")
_TOKEN = re.compile(r"[^\s,;./|&()\[\]{}<>\"'“”‘’、，·•]+")
_KINDS = "|".join(name for name in chess.PIECE_NAMES if name)
_PIECE_WORD = re.compile(
    rf"\b(?:(?P<colour>(?i:white|black))(?:['’]s)?|(?P<kind>(?i:{_KINDS}))s?"
    r"|(?P<letter>[KQRBNP])?(?P<square>[a-h][1-8]|[A-H][1-8])|(?P<alone>[KQRBNP]))\b"
)
_SQUARE_FIRST = re.compile(rf"\b([a-h][1-8])[-: ]+((?:white |black )?(?:{_KINDS}))\b", re.I)


def mark_list(answer: str, key: str, item: Item) -> Verdict:
    given = _read(answer, item)
    if not given.members and not _says_nothing(answer):
        raise Unreadable(f"names no {item.form}")
    wanted = given if answer == key else _read(key, item)
    return compare_sets(answer, key, given.members | given.strays, wanted.members | wanted.strays)


def join_lines(reply: str, item: Item) -> str:
    """Put commas into a final answer that has a member on each line."""
    start = max((marker.end() for marker in _MARKER.finditer(reply)), default=len(reply))
    lines = reply[start : start + MAX_ANSWER].split("\n")
    if len(lines) == 1:
        return reply
    read = _reader(item)
    plain = (_plain(unwrap(line)) for line in lines)
    lists = [any(map(str.isalnum, line)) and not read(line).strays for line in plain]
    for index, neighbours in enumerate(pairwise(lists)):
        if all(neighbours):
            lines[index] = lines[index].rstrip().rstrip(",") + ","
    return reply[:start] + "\n".join(lines) + reply[start + MAX_ANSWER :]


def _reader(item: Item) -> StatementReader:
    return partial(_READERS[item.form], board_of(item.fen))


def _plain(text: str) -> str:
    text = _LATEX_SPACE.sub(" ", _ARROW.sub(">", text.translate(_FIGURINES)))
    return _NUMBERING.sub(" ", text)


def _read(text: str, item: Item) -> Statement:
    reading = read_statement(_plain(text), _reader(item))
    return Statement(set(), "") if not reading.members and _says_nothing(text) else reading


def _says_nothing(answer: str) -> bool:
    """Whether the answer is "none", in some spelling and perhaps with its reason."""
    statement = re.split(r"[,;:.—]\s?| [-–(]| because | since | in th", answer)[0]
    statement = statement.removeprefix("(").removesuffix(")") if len(statement) > 3 else statement
    doubt = re.search(r"\b(?:maybe|perhaps|possibly|unless)\b|[,;(] ?or\b", answer, re.I)
    return not doubt and any(_NOTHING.fullmatch(text) for text in (statement, answer))


def _square(board: chess.Board, text: str) -> str:
    """Drop the piece letter of "Nf6", unless no knight stands there."""
    name = text[-2:].lower()
    piece = board.piece_at(chess.parse_square(name))
    return name if len(text) == 2 or (piece and piece.symbol().upper() == text[0]) else text


def _squares_of(board: chess.Board, text: str) -> list[str]:
    return [_square(board, square) for square in _SQUARE.findall(text)]


def _squares(board: chess.Board, text: str) -> Statement:
    return scan(_SQUARE, text, partial(_square, board))


def _lines(board: chess.Board, text: str) -> Statement:
    return scan(_CHAIN, text, lambda line: ">".join(_squares_of(board, line)))


def _batteries(board: chess.Board, text: str) -> Statement:
    return scan(_CHAIN, text, lambda battery: ">".join(sorted(_squares_of(board, battery))))


def _forks(board: chess.Board, text: str) -> Statement:
    def spelled(fork: str) -> str:
        attacker, *targets = _squares_of(board, fork)
        return f"{attacker}>{'-'.join(sorted(targets))}"

    return scan(_FORK, text, spelled)


def _moves(board: chess.Board, text: str) -> Statement:
    """A move that is not legal here stays as it was written."""
    text = re.sub(r"\b([a-h][1-8])(?:>| to )([a-h][1-8])", r"\1\2", text.replace("e.p.", " "))
    tokens = _TOKEN.findall(text)
    moves = {str(legal_reading(t, board) or spell(t)) for t in tokens if looks_like_move(t)}
    return Statement(moves, " ".join(token for token in tokens if not looks_like_move(token)))


def _pieces(board: chess.Board, text: str) -> Statement:
    """A colour or a kind holds until the next. With no colour given, the board's is meant."""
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
    return Statement(pieces, _PIECE_WORD.sub(" ", text))


def _arrangement(board: chess.Board, text: str) -> Statement:
    """Here the colours are part of the question, so the board lends none."""
    return _pieces(chess.Board.empty(), re.sub(r"(?i)(?<=: )none\b", "", text))


def _owner(board: chess.Board, square: str) -> str:
    colour = board.color_at(chess.parse_square(square))
    return "" if colour is None else chess.COLOR_NAMES[colour]


_READERS: dict[Form, Callable[[chess.Board, str], Statement]] = {
    Form.MOVES: _moves,
    Form.SQUARES: _squares,
    Form.PIECES: _pieces,
    Form.ARRANGEMENT: _arrangement,
    Form.LINES: _lines,
    Form.BATTERIES: _batteries,
    Form.FORKS: _forks,
}
LIST_FORMS = frozenset(_READERS)
