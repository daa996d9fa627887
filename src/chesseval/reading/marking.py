"""Mark an answer as a chess player would: by what it says, however it is written."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import chess

from chesseval.board.fen import ANSWERED_FEN, board_of, read_fen
from chesseval.board.moves import (
    IllegalMoveError,
    MoveError,
    UnreadableMoveError,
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
from chesseval.reading.members import (
    LIST_FORMS,
    Hedge,
    MemberReader,
    Reading,
    is_part_of_a_list,
    read_list,
    read_members,
    says_none,
    scan,
    scan_list,
)
from chesseval.reading.replies import find_commitment, read_commitment
from chesseval.reading.statements import HedgeError

_NUMBER = re.compile(r"(?<![\w.])(?:[-+–‑] ?)?\d{1,12}(?:\.\d{1,12})?(?=cp\b|\b)")
_LISTED_OPTION = re.compile(r"^\(?([A-Z])[.):] (.+)$", re.M)
# Neither the article in "A quiet move", nor the pronoun in "I think", nor the D of "Don't".
_LETTER = re.compile(r"(?<![\w'’-])(?![AI] (?!or\b|and\b|is\b)[a-z])[A-Z](?![\w'’])")
_LABEL = re.compile(r"^((?:option )?)\(?([a-z])(?:[).:]|$)", re.I)

_FIELDS = ("placement", "turn", "castling", "en passant", "halfmove clock", "move number")

_FINAL_ANSWER = re.compile(FINAL_ANSWER, re.I)

_NEEDLESS_PLUS = re.compile(r"^\+(?=\d)")


class Unreadable(Exception):
    """The answer is not of the kind that was asked for. The message completes "The answer …"."""


def mark(attempt: Attempt) -> Verdict:
    """Return the audited verdict on an attempt at a question."""
    return unfinished(attempt) or mark_text(attempt.text, attempt.item)


def mark_text(reply: str, item: Item) -> Verdict:
    """Return the verdict on a finished reply.

    It is right if it agrees with the item's key, or with one of ``item.data["accepted"]``.
    """
    if item.form is Form.MOVE and item.fen:
        return _mark_move(reply, item)
    visible = split_thinking(reply)[1]
    joined = _join_lines(visible, item) if item.form in LIST_FORMS else visible
    if marked := marked_answer(joined, partial(_fits, item)):
        return _mark_answer(marked.text, item)
    # A reply of one line may be nothing but its answer.
    bare = unwrap(visible) if len(visible) < MAX_ANSWER and "\n" not in visible.strip() else ""
    return _mark_answer(bare, item) if bare and _fits(item, bare) else no_answer(item.expected)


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
    require(no_answer(key) if answer is None else _mark_move(str(answer), item))


def _fits(item: Item, text: str) -> bool:
    """Whether a text has the shape of the item's answers. Free text has none but the key's."""
    verdict = _mark_answer(text, item)
    if item.form in (Form.TEXT, Form.MOVE):
        return verdict.outcome is Outcome.CORRECT
    if item.form in LIST_FORMS and scan_list(text, item).strays:
        return verdict.outcome is Outcome.CORRECT
    return verdict.detail not in ("unreadable", "hedge")


def _mark_answer(answer: str, item: Item) -> Verdict:
    """Return the verdict on an answer, against the key and each accepted answer."""
    try:
        keys = [item.expected, *item.data.get("accepted", [])]
        verdicts = [_BY_FORM[item.form](answer, key, item) for key in keys]
    except Hedge:
        return _hedged(answer, item.expected)
    except Unreadable as error:
        return _unreadable(answer, item.expected, str(error))
    if any(verdict.outcome is Outcome.CORRECT for verdict in verdicts[1:]):
        return Verdict(Outcome.CORRECT, answer, item.expected)
    return verdicts[0]


def _mark_move(reply: str, item: Item) -> Verdict:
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


def _mark_choice(answer: str, key: str, item: Item) -> Verdict:
    """Mark a choice among numbers, letters or phrases."""
    options = item.options or (key,)
    text, read = answer, _phrase_reader(options)
    if all(_NUMBER.fullmatch(option) for option in options):
        read = partial(scan, _NUMBER, spell=_number)
        text = _without_conversions(answer, set(map(_number, options)))
    elif all(_LETTER.fullmatch(option) for option in options):
        text, read = _lettered(answer, item.prompt), partial(scan, _LETTER)
    # An option may itself hold an "or", or a remark in brackets.
    is_verbatim = answer and answer in map(unwrap, options)
    chosen = answer if is_verbatim else _one_option(read_members(text, read), options)
    return compare_values(answer, key, same=read(chosen).members == read(unwrap(key)).members)


def _one_option(reading: Reading, options: Sequence[str]) -> str:
    """Return the one option that an answer names, or raise if it is not just that."""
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


def _phrase_reader(options: Sequence[str]) -> MemberReader:
    """Return a reader that finds these options' own words in a text."""
    phrases = sorted(map(unwrap, options), key=len, reverse=True)
    pattern = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, phrases))})(?!\w)", re.I)
    # Letter case counts only where it tells two options apart, as in bxc3 and Bxc3.
    distinct = len({phrase.casefold() for phrase in phrases}) == len(phrases)
    return partial(scan, pattern, spell=str.casefold if distinct else str)


def _mark_notation(answer: str, key: str, item: Item) -> Verdict:
    """Compare a move as it is written, for there is no board to play it on."""
    return compare_values(answer, key, same=spell(answer) == (spell(key) or key))


def _mark_fen(answer: str, key: str, item: Item) -> Verdict:
    """Compare as many fields as the key has."""
    reading = read_members(answer.replace(" / ", "/"), partial(scan, ANSWERED_FEN))
    if len(reading.members) > 1:
        raise Hedge
    if not reading.is_list:
        raise Unreadable("is not a FEN")
    fields = _fields(reading.members.pop())
    for name, wanted in _fields(key).items():
        given = fields.get(name, "missing")
        is_excused = name == "en passant" and given == "-" and not _can_take_en_passant(key)
        if given != wanted and not is_excused:
            message = f"{name} is {given}, expected {wanted}"
            return Verdict(Outcome.WRONG, answer, key, name.replace(" ", "_"), message)
    return Verdict(Outcome.CORRECT, answer, key)


def _fields(fen: str) -> dict[str, str]:
    """Return the fields that a FEN has, by name, each in one spelling."""
    fields = dict(zip(_FIELDS, re.sub("[–—]", "-", fen).split(), strict=False))
    if "turn" in fields:
        fields["turn"] = fields["turn"].lower()
    if "castling" in fields:
        fields["castling"] = "".join(sorted(fields["castling"]))
    return fields


def _can_take_en_passant(fen: str) -> bool:
    return chess.Board(fen).has_legal_en_passant()


def _mark_list(answer: str, key: str, item: Item) -> Verdict:
    given = read_list(answer, item)
    if not given.members and not says_none(answer):
        raise Unreadable(f"names no {item.form}")
    wanted = given if answer == key else read_list(key, item)
    return compare_sets(answer, key, given.members | given.strays, wanted.members | wanted.strays)


def _join_lines(reply: str, item: Item) -> str:
    """Put commas into a final answer that has a member on each line."""
    start = max((marker.end() for marker in _FINAL_ANSWER.finditer(reply)), default=len(reply))
    lines = reply[start : start + MAX_ANSWER].split("\n")
    if len(lines) == 1:
        return reply
    lists = [is_part_of_a_list(unwrap(line), item) for line in lines]
    for index, neighbours in enumerate(pairwise(lists)):
        if all(neighbours):
            lines[index] = lines[index].rstrip().rstrip(",") + ","
    return reply[:start] + "\n".join(lines) + reply[start + MAX_ANSWER :]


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


_BY_FORM: dict[Form, Callable[[str, str, Item], Verdict]] = {
    Form.TEXT: _mark_words,
    Form.CHOICE: _mark_choice,
    Form.MOVE: _mark_notation,
    Form.FEN: _mark_fen,
    **dict.fromkeys(LIST_FORMS, _mark_list),
}
