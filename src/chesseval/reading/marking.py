"""Mark an answer as a chess player would: by what it says, however it is written."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import chess

from chesseval.board.fen import ANSWERED_FEN, board_of, read_fen
from chesseval.board.moves import (
    IllegalMoveError,
    MoveError,
    UnreadableMoveError,
    legal_reading,
    looks_like_move,
    parse_move,
    spell,
)
from chesseval.core.answers import FINAL_ANSWER, MAX_ANSWER, marked_answer, unlisted, unwrap
from chesseval.core.assertions import compare_sets, compare_values, no_answer, plain, require
from chesseval.core.attempt import Attempt, Item, Outcome, Verdict, unfinished
from chesseval.core.errors import BadValue, UsageError
from chesseval.core.messages import Form
from chesseval.core.text import one_line
from chesseval.core.thinking import split_thinking
from chesseval.reading.replies import find_commitment, read_commitment
from chesseval.reading.spelling import in_notation
from chesseval.reading.statements import HedgeError

_HEDGE = re.compile(r"\b(?:or|either|alternatively|maybe|perhaps|possibly|otherwise|vs)\b", re.I)
_BRACKETED = re.compile(r"\((?!(?:[a-h][1-8][, ]*)+\))([^()]*)\)")  # But not "knight (f6)".
_TRAILING = re.compile(
    r"(?: [-–—] |—|(?<=\D)\. |(?<=\d\d)\. |(?<=[a-h]\d)\. |[,;] (?=because|since|as |which|the ))"
    r"(?=[^\W\d]+[ ,'’])| (?=because |since )"
)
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


_NUMBER = re.compile(r"(?<![\w.])(?:[-+–‑] ?)?\d{1,12}(?:\.\d{1,12})?(?=cp\b|\b)")
_LISTED_OPTION = re.compile(r"^\(?([A-Z])[.):] (.+)$", re.M)
# Neither the article in "A quiet move", nor the pronoun in "I think", nor the D of "Don't".
_LETTER = re.compile(r"(?<![\w'’-])(?![AI] (?!or\b|and\b|is\b)[a-z])[A-Z](?![\w'’])")
_LABEL = re.compile(r"^((?:option )?)\(?([a-z])(?:[).:]|$)", re.I)

_FIELDS = ("placement", "turn", "castling", "en passant", "halfmove clock", "move number")
_EN_PASSANT = _FIELDS.index("en passant")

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

__all__ = ["assert_move", "mark", "mark_text"]

_NEEDLESS_PLUS = re.compile(r"^\+(?=\d)")


class Hedge(Exception):
    """The answer offers alternatives."""


class Unreadable(Exception):
    """The answer is not of the kind that was asked for. The message completes "The answer …"."""


class Statement(NamedTuple):
    """The members that a text names, each in one spelling, and the text around them."""

    members: set[str]
    rest: str

    @property
    def strays(self) -> set[str]:
        """Words that are neither members nor filler."""
        return {word for word in _WORD.findall(self.rest) if not _FILLER.fullmatch(word)}

    @property
    def is_list(self) -> bool:
        return bool(self.members) and not self.strays


StatementReader = Callable[[str], Statement]


def scan(pattern: re.Pattern[str], text: str, spell: Callable[[str], str] = str) -> Statement:
    return Statement({spell(match[0]) for match in pattern.finditer(text)}, pattern.sub(" ", text))


def read_statement(answer: str, read: StatementReader) -> Statement:
    """Read an answer, passing over remarks that name nothing new.

    :raises Hedge: if it offers alternatives, or a remark brings in one more.
    """
    statement, remarks = _split(answer)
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
    return Statement(members, rest)


def _split(answer: str) -> tuple[str, list[str]]:
    statement, *trailing = _TRAILING.split(_BRACKETED.sub(" ", answer), maxsplit=1)
    return statement, [*_BRACKETED.findall(answer), *trailing]


def mark_choice(answer: str, key: str, item: Item) -> Verdict:
    options = item.options or (key,)
    text, read = answer, _phrase_reader(options)
    if all(_NUMBER.fullmatch(option) for option in options):
        read = partial(scan, _NUMBER, spell=_number)
        text = _without_conversions(answer, set(map(_number, options)))
    elif all(_LETTER.fullmatch(option) for option in options):
        text, read = _lettered(answer, item.prompt), partial(scan, _LETTER)
    chosen = _exactly(answer, options) or _one(read_statement(text, read), options)
    return compare_values(answer, key, same=read(chosen).members == read(unwrap(key)).members)


def _exactly(answer: str, options: Sequence[str]) -> str | None:
    """An option may itself hold an "or", or a remark in brackets."""
    return answer if answer in map(unwrap, options) else None


def _one(reading: Statement, options: Sequence[str]) -> str:
    if len(reading.members) > 1:
        raise Hedge
    if not reading.is_list or re.search("[<>≤≥%+]", reading.rest):
        raise Unreadable(f"is none of {', '.join(options)}")
    return reading.members.pop()


def _number(text: str) -> str:
    value = float(re.sub("[–‑]", "-", text).replace(" ", ""))
    return f"{value + 0.0:.12g}"  # The sum makes 0 of -0.


def _without_conversions(answer: str, options: set[str]) -> str:
    """Drop a bracketed "(about +2.0 pawns)", but not one that names an option."""

    def kept(remark: re.Match[str]) -> str:
        return remark[0] if scan(_NUMBER, remark[0], _number).members & options else ""

    return re.sub(r"(?<=.)\([^()]*\)", kept, answer)


def _lettered(answer: str, prompt: str) -> str:
    """Put letters for options that are quoted, and set off what follows a label as a remark."""
    if _LETTER.fullmatch(answer):
        return answer
    listed = {unwrap(text): letter for letter, text in _LISTED_OPTION.findall(prompt)}
    for text in sorted(filter(None, listed), key=len, reverse=True):
        if text in answer:  # Compiling a pattern for every option is slow.
            answer = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", f" {listed[text]} ", answer)
    if label := _LABEL.match(answer):
        remark = re.sub("[()]", " ", answer[label.end() :])
        return f"{label[2].upper()} ({remark})"
    return answer


def _phrase_reader(options: Sequence[str]) -> StatementReader:
    phrases = sorted(map(unwrap, options), key=len, reverse=True)
    pattern = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, phrases))})(?!\w)", re.I)
    # Letter case counts only where it tells two options apart, as in bxc3 and Bxc3.
    distinct = len({phrase.casefold() for phrase in phrases}) == len(phrases)
    return partial(scan, pattern, spell=str.casefold if distinct else str)


def mark_move(reply: str, item: Item) -> Verdict:
    """Return the verdict on the move that a reply plays, as :func:`read_move` finds it."""
    board, key, answer = board_of(item.fen), item.expected, None
    try:
        commitment = find_commitment(reply, board)
        if commitment is None:
            return no_answer(key)
        answer = commitment.answer
        move = read_commitment(commitment, board)
    except HedgeError:
        return _hedged(answer, key) if answer else no_answer(key)
    except UnreadableMoveError:
        return _unreadable(answer or "", key, "holds no move")
    except MoveError as error:
        message = f"{one_line(answer or '', 120)}: {error}; expected {key}"
        if isinstance(error, IllegalMoveError):
            return Verdict(Outcome.ILLEGAL, answer, key, message=message)
        return Verdict(Outcome.WRONG, answer, key, "ambiguous", message)
    if avoided := item.data.get("avoid"):
        return compare_values(answer, key, same=move.uci() not in avoided)
    best, *others = (parse_move(text, board) for text in [key, *item.data.get("accepted", [])])
    is_key = move in (best, *others)
    if not is_key and board.gives_checkmate(best) and board.gives_checkmate(move):
        return Verdict(Outcome.CORRECT, answer, key, "other_mate")
    return compare_values(answer, key, same=is_key)


def assert_move(
    answer: str | chess.Move | None, expected: str | chess.Move, fen: str | chess.Board
) -> None:
    """Assert that an answer, or a whole reply, plays the expected move in any notation.

    Where that move mates, any mate is right.

    :raises UsageError: if the position or the expected move is at fault, and not the answer.
    """
    __tracebackhide__ = True
    try:
        board = fen if isinstance(fen, chess.Board) else read_fen(fen)
        key = parse_move(str(expected), board).uci()
    except (BadValue, MoveError) as error:
        raise UsageError(f"assert_move cannot expect {expected}: {error}") from None
    item = Item("", expected=key, fen=board.fen(), form=Form.MOVE)
    require(no_answer(key) if answer is None else mark_move(str(answer), item))


def _mark_notation(answer: str, key: str, item: Item) -> Verdict:
    """Without a board, a move can only be compared as it is written."""
    return compare_values(answer, key, same=spell(answer) == (spell(key) or key))


def mark_fen(answer: str, key: str, item: Item) -> Verdict:
    """Compare as many fields as the key has."""
    reading = read_statement(answer.replace(" / ", "/"), partial(scan, ANSWERED_FEN))
    if len(reading.members) > 1:
        raise Hedge
    if not reading.is_list:
        raise Unreadable("is not a FEN")
    given = _fields(reading.members.pop()) + ["missing"] * len(_FIELDS)
    for field, (name, wanted) in enumerate(zip(_FIELDS, _fields(key), strict=False)):
        needless = field == _EN_PASSANT and given[field] == "-" and not _can_take_in_passing(key)
        if given[field] != wanted and not needless:
            message = f"{name} is {given[field]}, expected {wanted}"
            return Verdict(Outcome.WRONG, answer, key, name.replace(" ", "_"), message)
    return Verdict(Outcome.CORRECT, answer, key)


def _fields(fen: str) -> list[str]:
    fields = re.sub("[–—]", "-", fen).split()
    fields[1:2] = map(str.lower, fields[1:2])
    fields[2:3] = ("".join(sorted(rights)) for rights in fields[2:3])
    return fields


def _can_take_in_passing(fen: str) -> bool:
    return chess.Board(fen).has_legal_en_passant()


def mark_list(answer: str, key: str, item: Item) -> Verdict:
    given = _read_list(answer, item)
    if not given.members and not _says_nothing(answer):
        raise Unreadable(f"names no {item.form}")
    wanted = given if answer == key else _read_list(key, item)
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


def _read_list(text: str, item: Item) -> Statement:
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
    tokens = _TOKEN.findall(in_notation(text.replace("e.p.", " ")))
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


def mark(attempt: Attempt) -> Verdict:
    """Return the audited verdict on an attempt at a question."""
    return unfinished(attempt) or mark_text(attempt.text, attempt.item)


def mark_text(reply: str, item: Item) -> Verdict:
    """Return the verdict on a finished reply.

    It is right if it agrees with the item's key, or with one of ``item.data["accepted"]``.
    """
    if item.form is Form.MOVE and item.fen:
        return mark_move(reply, item)
    visible = split_thinking(reply)[1]
    joined = join_lines(visible, item) if item.form in LIST_FORMS else visible
    if marked := marked_answer(joined, partial(_fits, item)):
        return _mark_answer(marked.text, item)
    # A reply of one line may be nothing but its answer.
    bare = unwrap(visible) if len(visible) < MAX_ANSWER and "\n" not in visible.strip() else ""
    return _mark_answer(bare, item) if bare and _fits(item, bare) else no_answer(item.expected)


def _fits(item: Item, text: str) -> bool:
    """Whether a text has the shape of the item's answers. Free text has none but the key's."""
    verdict = _mark_answer(text, item)
    if item.form in (Form.TEXT, Form.MOVE):
        return verdict.outcome is Outcome.CORRECT
    if item.form in LIST_FORMS and _reader(item)(_plain(text)).strays:
        return verdict.outcome is Outcome.CORRECT
    return verdict.detail not in ("unreadable", "hedge")


def _mark_answer(answer: str, item: Item) -> Verdict:
    try:
        keys = [item.expected, *item.data.get("accepted", [])]
        verdicts = [_MARKERS[item.form](answer, key, item) for key in keys]
    except Hedge:
        return _hedged(answer, item.expected)
    except Unreadable as error:
        return _unreadable(answer, item.expected, str(error))
    if any(verdict.outcome is Outcome.CORRECT for verdict in verdicts[1:]):
        return Verdict(Outcome.CORRECT, answer, item.expected)
    return verdicts[0]


def _hedged(answer: str, key: str) -> Verdict:
    message = f"{one_line(answer, 120)!r} does not settle on one answer"
    return Verdict(Outcome.WRONG, answer, key, "hedge", message)


def _unreadable(answer: str, key: str, reason: str) -> Verdict:
    message = f"{one_line(answer, 120)!r} {reason}"
    return Verdict(Outcome.FORMAT_ERROR, answer, key, "unreadable", message)


def _mark_words(answer: str, key: str, item: Item) -> Verdict:
    # An answer of "1. e4 e5" has lost what looked like its bullet, so the key must lose that too.
    said, *keys = (plain(_NEEDLESS_PLUS.sub("", text)) for text in (answer, key, unlisted(key)))
    return compare_values(answer, key, same=said in keys)


_MARKERS: dict[Form, Callable[[str, str, Item], Verdict]] = {
    Form.TEXT: _mark_words,
    Form.CHOICE: mark_choice,
    Form.MOVE: _mark_notation,
    Form.FEN: mark_fen,
    **dict.fromkeys(LIST_FORMS, mark_list),
}
