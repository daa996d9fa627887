"""Tell the form of a key, check the key on the board, and spell it in one way."""

import re
from collections.abc import Iterable
from string import ascii_uppercase
from typing import NamedTuple

import chess

from chesseval.board.fen import FEN_PATTERN, full_fen, read_fen
from chesseval.board.moves import MoveError, looks_like_move, parse_move
from chesseval.core.errors import BadValue
from chesseval.core.messages import Form
from chesseval.core.text import quoted
from chesseval.reading.spelling import PIECE_NAME
from chesseval.reading.statements import named_moves, read_stated_move

_SQUARE = "[a-h][1-8]"
_PIECE = f"(?:white|black) (?:{PIECE_NAME})"
_MEMBERS = {  # Of the lists that their shape gives away, in the order in which they are tried.
    Form.SQUARES: _SQUARE,
    Form.LINES: rf"{_SQUARE}>{_SQUARE}>{_SQUARE}",
    Form.BATTERIES: rf"{_SQUARE}(?:>{_SQUARE})+",
    Form.FORKS: rf"{_SQUARE}>{_SQUARE}(?:-{_SQUARE})+",
    Form.PIECES: rf"{_PIECE} (?:at|on) {_SQUARE}",
    Form.ARRANGEMENT: rf"{_PIECE}: ?\[[^\]]*\]",
}
_LISTS = {form: re.compile(rf"(?:{one}[\s,;|]*)++", re.I) for form, one in _MEMBERS.items()}

# What a question asks for, which settles a key that could have several forms.
_ASKS_SQUARES = re.compile(
    r"\bwhere\b|\b(?:which|what|list|name|all|every) (?:(?!move)\w+ ){0,3}squares?\b", re.I
)
_ASKS_MOVE = re.compile(r"\b(?:move|play|mate|win|best|continu|repl|respon|castl)", re.I)
_SAYS_ALL = re.compile(r"\b(?:all|every|list)\b", re.I)
_ASKS_ONE_MOVE = re.compile(
    r"(?:\b(?:what(?:['’]s| is| was| would be)?|which(?: is)?|find|give|name|play|choose|suggest"
    r"|determine|output|provide)|^\W*best|[.!:] best)"
    r"(?: (?:the|an?|one|single|your|(?:white|black)['’]s|best|strongest|winning|mating|right"
    r"|correct|only|first|next|key|legal|good))* (?:move|mate|checkmate)\b(?! number| count)"
    r"|\bwhat (?:should|would|does|do|must) \w+ play\b"
    # A puzzle's caption asks for its move, unless a question follows it.
    r"|\b(?:to (?:play|move)(?: and|[,.:]) (?:win|draw|mate)\b|mates? in (?:one|two|three|\d+)[.!])"
    r"(?![^?]*\?)",
    re.I | re.M,
)
ASKS_FOR_ALL = re.compile(
    r"\b(?:all|every|list)\b[^.?]{0,30}\b(?:move|mate|square|piece)"
    r"|\b(?:which|what) (?:moves|squares|pieces)",
    re.I,
)
_ASKS_MORE = re.compile(rf"{ASKS_FOR_ALL.pattern}|\bhow many|^why\b", re.I)

_PLAIN_WORDS = re.compile(r"(?!(?:tbd|todo|na|nan|null)\W*$)[^\W\d]+(?:[ ,.'’!-]+[^\W\d]*)*+", re.I)
_REMARK = re.compile(r"\([^()]*\)|\b(?:check)?mate\b|\bcheck\b|\.$|[*`]", re.I)
_MOVE_NUMBER = re.compile(r"(?<![^\s,])\d+ ?(?:\.+|…)(?: ?(?:\.{2,}|…))?|^(?:\.{2,}|…)")
_ASIDE = re.compile(r"(?<!\S)(?:1-0|0-1|1/2-1/2|\*|e\.p\.|[!?+#]+)(?!\S)")

_FAULTS_OF_THE_TURN = chess.STATUS_OPPOSITE_CHECK | chess.STATUS_IMPOSSIBLE_CHECK
"""What makes a position impossible only with one side to move, which a key need not give."""


class AnswerKey(NamedTuple):
    """A task's right answer in its one spelling, with its form and any others that count."""

    form: Form
    answer: str
    accepted: tuple[str, ...] = ()


def infer_key(answer: str, question: str, board: chess.Board | None) -> AnswerKey:
    """Return the key in the form that it and the question suggest."""
    form = _form_by_shape(answer, question)
    if board and _wants_one_move(answer, form, question):
        form = Form.MOVE
    elif form is Form.SQUARES and not _ASKS_SQUARES.search(question):
        if _ASKS_MOVE.search(question):
            form = _form_of_moves(answer, question, board)
        elif board and _is_legal([answer], board):
            # A square or a pawn's move: the prompt claims neither, and both spellings count.
            return AnswerKey(Form.TEXT, answer, (legal_move(answer, board).uci(),))
    elif form is Form.MOVE:
        form = _form_of_moves(answer, question, board)
    try:
        return read_key(answer, form, board)
    except BadValue as error:
        raise BadValue(f"{error} (if it is meant as plain text, set form to text)") from None


def read_key(answer: str, form: Form, board: chess.Board | None) -> AnswerKey:
    """Return the key of any form but a choice, or raise :class:`BadValue`."""
    if form is Form.TEXT:
        return AnswerKey(form, answer)
    if form is Form.FEN:
        return _fen_key(answer, board)
    if form is not Form.MOVE and answer.casefold() == "none":
        return AnswerKey(form, "none")
    if form in _LISTS:
        return AnswerKey(form, _listed(answer, form))
    if board is None:
        raise BadValue(f"the key {quoted(answer)} is a move, but the row has no fen")
    answer = _without_remarks(answer)
    tokens = move_tokens(answer)
    if form is Form.MOVE and len(tokens) > 1 and not all(map(looks_like_move, tokens)):
        return AnswerKey(form, _stated_move(answer, board).uci())
    if not tokens:
        raise BadValue(f"the key {quoted(answer)} holds no move")
    if form is Form.MOVE and is_line(answer, board):
        tokens = tokens[:1]
    first, *others = dict.fromkeys(legal_move(token, board).uci() for token in tokens)
    if form is Form.MOVES:
        return AnswerKey(form, ", ".join([first, *others]))
    return AnswerKey(form, first, tuple(others))


def read_choice(answer: str, options: tuple[str, ...]) -> str:
    """Return the option, or the capital letter, that a key names."""
    if not 2 <= len(options) <= len(ascii_uppercase):
        raise BadValue(f"a choice needs 2 to 26 options, not {len(options)}; part them with |")
    if len(set(options)) < len(options):
        raise BadValue("two options are the same")
    if answer in options:
        return answer
    alike = [option for option in options if _plain(option) == _plain(answer)]
    if len(alike) == 1:
        return alike[0]
    if label := re.fullmatch(r"\(?([A-Za-z])(?:[.):](?: +(.+))?)?", answer, re.S):
        option = dict(zip(ascii_uppercase, options, strict=False)).get(label[1].upper())
        if option and (label[2] or option).casefold() == option.casefold():
            return label[1].upper()
    raise BadValue(f"the key {quoted(answer)} is neither one of the options nor the letter of one")


def unlabelled(options: tuple[str, ...]) -> tuple[str, ...]:
    """Drop the letters of "A) e4", "B) d4" and so on, for the prompt has its own."""
    labelled = [
        re.fullmatch(rf"\(?{letter}[.):] +(.+)", option, re.I | re.S)
        for letter, option in zip(ascii_uppercase, options, strict=False)
    ]
    texts = tuple(match[1] for match in labelled if match)
    return texts if len(texts) == len(options) else options


def _plain(option: str) -> str:
    return option.casefold().replace("−", "-").removeprefix("+")


def _form_by_shape(answer: str, question: str) -> Form:
    if FEN_PATTERN.fullmatch(answer):
        return Form.FEN
    for form, pattern in _LISTS.items():
        if pattern.fullmatch(answer) and not re.search(f"{_SQUARE}{_SQUARE}", answer, re.I):
            is_battery = form is Form.LINES and "batter" in question.casefold()
            return Form.BATTERIES if is_battery else form
    tokens = move_tokens(answer)
    return Form.MOVE if tokens and all(map(looks_like_move, tokens)) else Form.TEXT


def _wants_one_move(answer: str, form: Form, question: str) -> bool:
    """Whether the key must be one move. Where one is asked for, only plain words are none."""
    if not _ASKS_ONE_MOVE.search(question) or _ASKS_MORE.search(question):
        return False
    if form is Form.TEXT:
        return bool(named_moves(answer)) or not _PLAIN_WORDS.fullmatch(answer)
    return form is Form.MOVE or (form is Form.SQUARES and not _ASKS_SQUARES.search(question))


def _without_remarks(answer: str) -> str:
    """Drop markup and remarks, but keep brackets that name a move or a piece: they may matter."""

    def kept(remark: re.Match[str]) -> str:
        return remark[0] if named_moves(remark[0]) or re.search(PIECE_NAME, remark[0]) else ""

    return _REMARK.sub(kept, answer).strip()


def _stated_move(answer: str, board: chess.Board) -> chess.Move:
    try:
        return read_stated_move(answer, board)
    except MoveError as error:
        raise BadValue(f"the key {quoted(answer)} is not one legal move: {error}") from None


def _form_of_moves(answer: str, question: str, board: chess.Board | None) -> Form:
    """Return whether a key of moves is one move, with any alternatives, or a list of them all."""
    if " or " in answer or (board and is_line(answer, board)):
        return Form.MOVE
    several = len(move_tokens(answer)) > 1 or _SAYS_ALL.search(question)
    return Form.MOVES if several else Form.MOVE


def _fen_key(answer: str, board: chess.Board | None) -> AnswerKey:
    """Return a FEN as a key. Only the fields that it has are graded, so none is added."""
    if not FEN_PATTERN.fullmatch(answer):
        raise BadValue(f"the key {quoted(answer)} is not a FEN")
    fields = answer.split()
    read_fen(" ".join([fields[0], "w - -"]), forgiven=_FAULTS_OF_THE_TURN)
    if board and board.fen().split()[: len(fields)] == fields:
        # The classic FEN has an en passant square even where no pawn can capture on it.
        classic = full_fen(board).split()[: len(fields)]
        return AnswerKey(Form.FEN, " ".join(fields), (" ".join(classic),))
    return AnswerKey(Form.FEN, " ".join(fields))


def _listed(answer: str, form: Form) -> str:
    if not _LISTS[form].fullmatch(answer):
        raise BadValue(f"the key {quoted(answer)} is not a list of {form}")
    listed = ", ".join(re.findall(_MEMBERS[form], answer, re.I))
    return listed if form in (Form.PIECES, Form.ARRANGEMENT) else listed.lower()


def _is_legal(tokens: list[str], board: chess.Board) -> bool:
    try:
        board_after_line(board, tokens)
    except BadValue:
        return False
    return True


def is_line(answer: str, board: chess.Board) -> bool:
    """Whether several moves are played one after another, as opposed to side by side.

    :raises BadValue: if they could be either, or are numbered and cannot be played.
    """
    tokens = move_tokens(answer)
    if len(tokens) < 2 or " or " in answer:
        return False
    if _MOVE_NUMBER.search(answer):
        board_after_line(
            board, tokens
        )  # Numbered moves can only be a line, so an illegal one is a fault.
        return True
    if not _is_legal(tokens, board):
        return False
    if not all(_is_legal([token], board) for token in tokens):
        return True
    if "," in answer:
        return False
    raise BadValue(f"{quoted(answer)} may be a line or a list: number the moves, or use commas")


def move_tokens(text: str) -> list[str]:
    """Split a list or a line of moves, leaving out move numbers and a result."""
    text = _ASIDE.sub(" ", _MOVE_NUMBER.sub(" ", text))
    return [token for token in re.split(r"\bor\b|[\s,;|]|/(?![QRBN]\b)", text) if token]


def legal_move(token: str, board: chess.Board) -> chess.Move:
    """Like :func:`parse_move`, for a user's file: it raises :class:`BadValue`."""
    try:
        return parse_move(token, board)
    except MoveError as error:
        raise BadValue(f"{quoted(token)} cannot be played: {error}") from None


def board_after_line(board: chess.Board, tokens: Iterable[str]) -> chess.Board:
    """Return the board after the moves, which are on its stack."""
    board = board.copy(stack=False)
    for token in tokens:
        board.push(legal_move(token, board))
    return board
