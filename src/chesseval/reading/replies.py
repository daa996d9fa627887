"""Find where a whole reply commits itself to a move, and read the move there."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import chess

from chesseval.board.moves import UnreadableMoveError, legal_reading, move_or_spelling
from chesseval.core.answers import MAX_ANSWER, marked_answer, unwrap
from chesseval.core.messages import Reply
from chesseval.core.thinking import split_thinking
from chesseval.reading import format1
from chesseval.reading.statements import (
    NOT_CHOSEN,
    HedgeError,
    begins_with_move,
    is_only_moves,
    last_clause,
    named_moves,
    read_stated_move,
)

MAX_CLOSING = 800
"""Characters that may follow the line in which a reply declares its move."""
_MAX_LINE_OF_MOVES = 200
"""Characters in a line that holds nothing but moves."""
_MAX_DESCRIPTION = 80
"""Characters between "I choose" and the move, as in "to take the pawn with Nxe5"."""

_CHOSEN = r"(?:my|final|best|chosen|selected|recommended|correct|strongest|winning|next|only|legal)"
_MOVE = r"(?:move|answer|choice|decision)(?: (?:for|in|here|to)\b[\w' ]{0,24}?| \(\w+\))?"
_LABEL = re.compile(rf"[\W\d]*(?:the )?(?P<adjectives>(?:{_CHOSEN} )*){_MOVE}(?: ?[:：=]|$)", re.I)
_DECLARATION = re.compile(
    r"\b(?:(?:(?:i|we)(?:['’](?:ll|d|m|ve)| will| would| shall| am| should| must| have)?"
    r"(?: going to| decided to| now| therefore)?|(?:white|black) should) "
    r"(?:play(?:ing)?|cho(?:o?se|osing|sen)|select|pick|prefer|recommend|suggest|go(?:ing)? with"
    r"|go for|opt for|respond with|move)|(?:let['’]s |let me |^)(?:play|go with)"
    rf"|(?:{_CHOSEN}|the) {_MOVE}(?: (?:is|would be|will be|(?:seems|appears) to be)\b|(?=:)))"
    r"[ :]*(?:therefore |clearly |to play |the move )?",
    re.I,
)
_FENCE = "~~~"
"""A line that stands for the start of a fenced block."""
_FENCED = re.compile(r"```(?:[A-Za-z]+(?=\n))?([^`]*+)```")
_GARBLED = re.compile(r"[A-Za-z]{1,8}\d\w{0,4}[+#]?")
"""A word that was meant as a move, such as Pf9."""
_REASON_FOLLOWS = re.compile(r" (?=(?:why|reason\w*|explanation|rationale):)", re.I)
_SENTENCE_END = re.compile(r"(?<![ .]\d)(?<![ .]\d\d)(?<!\.)[.!?]\s")
_SECOND_THOUGHTS = re.compile(
    r"\b(?:wait|oops|correction|on second thought|scratch that|reconsider)\b|^\W*(?:actually|no,)",
    re.I | re.M,
)
_SUPPOSES = re.compile(
    r"\W*(?:if|unless|suppose|after \S*[a-h][1-8]|next,? (?:i|we)|later)\b", re.I
)
_ASIDE = re.compile(r"\W*(?:\w+ )?(?:alternatives?|candidates|rejected|\w+ line|options)\W*:", re.I)
_OR = re.compile(r"\W*(?:or|alternatively)\b", re.I)


class Commitment(NamedTuple):
    """What a reply says where it settles on a move, and all that it says after that."""

    answer: str
    afterwards: str = ""


def read_move(text: str, board: chess.Board) -> chess.Move:
    """Return the legal move that a reply plays on ``board``.

    A marked answer counts before all else, and thinking never does. Where the reply could mean
    two moves, none is chosen.

    :raises ValueError: :class:`UnreadableMoveError`, :class:`IllegalMoveError` or
        :class:`AmbiguousMoveError`, with the reason.
    """
    if not (isinstance(text, str) and isinstance(board, chess.Board)):
        raise TypeError("read_move takes a reply's text, and then a chess.Board")
    return read_commitment(find_commitment(text, board), board)


def played_move(reply: Reply, board: chess.Board) -> chess.Move:
    """Like :func:`read_move`, for a reply that decides what is asked next, as in a game.

    A stored reply is read as it was when it arrived, so that all that followed it is reused too.
    """
    read = format1.read_move if reply.reader == 1 else read_move
    return read(reply.text, board)


def find_commitment(text: str, board: chess.Board) -> Commitment | None:
    """Return the place where a reply settles on a move, or None if there is none."""
    visible = split_thinking(text)[1]
    marked = marked_answer(visible, is_only_moves)
    if marked is None or _is_an_aside(visible, marked.start):
        return _unmarked(visible, board) or _only_mention(visible, board)
    if begins_with_move(marked.text):
        return Commitment(marked.text, visible[marked.start :].partition("\n")[2])
    # The mark may be a heading, above a sentence or two and then the move.
    return _unmarked(marked.body, board) or Commitment(marked.text)


def _is_an_aside(text: str, start: int) -> bool:
    """Whether a mark is a fenced block under words such as "Other candidates:"."""
    lead_in = unwrap(text[max(start - 200, 0) : start].rstrip().rpartition("\n")[2])
    return text.startswith("```", start) and bool(_ASIDE.fullmatch(lead_in))


def read_commitment(commitment: Commitment | None, board: chess.Board) -> chess.Move:
    """Return the move of a commitment, unless the reply goes on to change its mind.

    :raises ValueError: as :func:`read_move` does.
    """
    if commitment is None:
        raise UnreadableMoveError("the reply marks no move as its answer")
    move = read_stated_move(commitment.answer, board)
    if doubt := _SECOND_THOUGHTS.search(commitment.afterwards):
        named = named_moves(commitment.afterwards[doubt.end() :][-MAX_ANSWER:])
        legal = [other for name in named if (other := legal_reading(name.word, board))]
        if legal and legal[-1] != move:
            raise HedgeError(
                f"it names {board.san(move)}, and then turns to {board.san(legal[-1])}"
            )
    return move


def _unmarked(text: str, board: chess.Board) -> Commitment | None:
    """Look for a labelled line, then at the first line and the last, and then for a sentence."""
    if len(text) > 2 * MAX_ANSWER:  # A reply commits itself as it begins, or as it ends.
        text = f"{text[:MAX_ANSWER]} …\n… {text[-MAX_ANSWER:]}"
    text = _REASON_FOLLOWS.sub("\n", _FENCED.sub(rf"\n{_FENCE}\n\1\n", text), count=1)
    lines = [line for line in map(unwrap, text.splitlines()) if line.strip("-=_: ")]
    found = _labelled(lines) or _set_apart(lines, board) or next(_declared(lines, board), None)
    return found._replace(answer=found.answer.strip()) if found else None


def _from_line(answer: str, rest: list[str]) -> Commitment:
    """Return an answer with the lines that continue it: more moves, or those that begin "or"."""
    more = list(
        takewhile(lambda line: _is_line_of_moves(line) or _OR.match(line) or line == _FENCE, rest)
    )
    said = [answer, *(line.lstrip("-• ") for line in more if line != _FENCE)]
    return Commitment(" ".join(said), "\n".join(rest[len(more) :]))


def _is_line_of_moves(line: str) -> bool:
    return len(line) < _MAX_LINE_OF_MOVES and not line.endswith(":") and is_only_moves(line)


def _labelled(lines: list[str]) -> Commitment | None:
    """Return the last line such as "Best move: Nf3", or the one move of plain "Move:" lines."""
    labelled, chosen = [], []
    for at, line in enumerate(lines):
        if label := _LABEL.match(line):
            commitment = _from_line(line[label.end() :], lines[at + 1 :])
            if begins_with_move(commitment.answer):
                labelled.append(commitment)
                if label["adjectives"].lower() not in ("", "next "):
                    chosen.append(commitment)
    if chosen:
        return chosen[-1]
    # A plain "Move:" may head each of several candidates.
    return labelled[-1] if len({commitment.answer for commitment in labelled}) == 1 else None


def _set_apart(lines: list[str], board: chess.Board) -> Commitment | None:
    """Take a move that is the first line or the last, unless others head lines of their own."""
    lines = [line for line in lines if line != _FENCE]
    if lines and _GARBLED.fullmatch(lines[0]) and not _is_line_of_moves(lines[0]):
        return Commitment(lines[0])
    alone = {at for at, line in enumerate(lines) if _is_line_of_moves(line)}
    starts = sorted(at for at in alone if at - 1 not in alone)
    moves = {legal_reading(named_moves(lines[at])[0].word, board) for at in starts} - {None}
    if len(moves) > 1 or not starts:
        return None
    if starts[0] == 0:
        return _from_line("", lines)
    *_, lead_in, last = lines
    is_introduced = _OR.fullmatch(lead_in) or (
        lead_in.endswith(":") and not _is_own(lead_in, board)
    )
    if starts[-1] < len(lines) - 1 or is_introduced or last.startswith("-"):
        return None
    return Commitment(last)


def _declared(lines: list[str], board: chess.Board) -> Iterator[Commitment]:
    """Yield each "I play …", "the best move is …" and fenced move, the last one first.

    Deep in a reply, such words are a step in the reasoning.
    """
    characters_after = 0
    for at in reversed(range(len(lines))):
        line, rest = lines[at], lines[at + 1 :]
        if line == _FENCE and rest and _is_line_of_moves(rest[0]) and _is_own(lines[at - 1], board):
            yield _from_line("", rest)
        elif characters_after <= MAX_CLOSING or at == 0:
            for words in reversed(list(_DECLARATION.finditer(line))):
                answer, *more = _SENTENCE_END.split(line[words.end() :], maxsplit=1)
                found = _from_line(answer, [*more, *rest])
                if _names_its_choice(found.answer) and _is_own(line[: words.end()], board):
                    yield found
        characters_after += len(line)


def _names_its_choice(answer: str) -> bool:
    """Whether the move comes at once, or ends what it does: "to take the pawn with Nxe5"."""
    if answer.startswith(("to ", "the ")):
        return any(len(move.before) < _MAX_DESCRIPTION for move in named_moves(answer))
    return begins_with_move(answer)


def _is_own(lead_in: str, board: chess.Board) -> bool:
    """Whether the words before a move make it the player's, and no supposition or reply."""
    sentence = _SENTENCE_END.split(lead_in.rstrip(":. "))[-1]
    clause, opponent = last_clause(sentence), chess.COLOR_NAMES[not board.turn]
    is_aside = _SUPPOSES.match(sentence) or _ASIDE.fullmatch(lead_in)
    is_opponents = re.search(rf"^\W*{opponent}\b|\bfor {opponent}\b", clause, re.I)
    return not (is_opponents or is_aside or NOT_CHOSEN.search(clause))


def _only_mention(text: str, board: chess.Board) -> Commitment | None:
    """Take a short reply as a whole, if it begins with a move or names no second one."""
    lines = text.splitlines() if len(text) <= MAX_ANSWER else []
    text = unwrap(" ".join(line.lstrip("-• ") for line in lines))
    moves = {move_or_spelling(move.word, board) for move in named_moves(text)}
    if len(moves) > 1 and not begins_with_move(text):
        raise HedgeError("it names several moves and marks none as its answer")
    return Commitment(text) if moves else None
