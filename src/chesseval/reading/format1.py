"""The move reader of format 1, kept for the games and conversations that it steered.

What a player is asked next depends on how its last reply was read, down to the wording of an error.
Reading those replies in any other way would leave the rest of a paid game behind. So nothing here
may change, however wrong it is, and nothing is graded by it.
"""

import re
from collections import deque

import chess

from chesseval.board.moves import (
    AmbiguousMoveError,
    UnreadableMoveError,
    legal_reading,
    looks_like_move,
    parse_move,
    spell,
)
from chesseval.core.answers import (
    BOXED,
    MARKER,
    MAX_ANSWER,
    first_statement,
    is_answer_line,
    unwrap,
)

_COMMAND = re.compile(r"""(?:make_move\s+|"move"\s*:\s*")([^\s"'`<]+)""")
_DECLARATION = re.compile(r"\b(?:play|move is|move:)[ *_`]+(?=\S)", re.I)
_WORD = re.compile(r"[^\s,;.…/()\[\]{}\"'“”‘’<>|]+")
_SPACED_MOVE = re.compile(r"\b([a-h][1-8]) ?(?:->|→|-|\bto\b) ?([a-h][1-8])\b")
_SQUARE_IN_PROSE = re.compile(r"\b(?:on|at|from|to|the|of) [a-h][1-8]\b(?![-x])")
_HEDGE = re.compile(r"\b(?:or|vs|either|alternatively|maybe|perhaps)\b|\w[+#]?\s*/\s*\w", re.I)
_REASON = re.compile(r"\b(?:since|because|not|rather than|instead of)\b", re.I)
_RETRACTION = re.compile(r",? (?:or|is (?:wrong|illegal|bad))\b", re.I)
_DENIAL = re.compile(r"\b(?:not|never|cannot|illegal|avoid)\b|n['’]t\b", re.I)


def visible(text: str) -> str:
    """Return what format 1 took for the text outside a reply's thinking."""
    _, closed, rest = text.partition("</think>")
    if closed:
        return rest.lstrip()
    return "" if text.lstrip().startswith("<think>") else text


def read_move(text: str, board: chess.Board) -> chess.Move:
    """Return the move that format 1 found in a reply, or raise the error that it raised."""
    text = visible(text)
    answer = _final_answer(text)
    if answer is not None:
        return _read_stated(answer, board)
    if commands := _COMMAND.findall(text):
        return parse_move(commands[-1].rstrip(".,"), board)
    if len(text) > MAX_ANSWER:
        raise UnreadableMoveError("the reply is long and marks no answer")
    return _read_prose(unwrap(text), board)


def _final_answer(text: str) -> str | None:
    text = visible(text)
    markers = deque(MARKER.finditer(text), maxlen=20)
    for marker in sorted(markers, key=lambda m: (is_answer_line(m), m.start()), reverse=True):
        if answer := first_statement(text[marker.end() : marker.end() + MAX_ANSWER]):
            return answer
    boxed = BOXED.match(text, max(text.rfind("\\boxed"), 0))
    return unwrap(boxed[1]) or None if boxed else None


def _read_stated(answer: str, board: chess.Board) -> chess.Move:
    answer = _SPACED_MOVE.sub(r"\1\2", answer[:MAX_ANSWER])
    if looks_like_move(answer):
        return parse_move(answer, board)
    tokens = _move_tokens(answer)
    if not tokens or _DENIAL.search(answer.partition(tokens[0])[0]):
        raise UnreadableMoveError("the answer holds no move")
    move = parse_move(tokens[0], board)
    hedges = _HEDGE.search(answer)
    offered = tokens if hedges else _move_tokens(_REASON.split(answer)[0])
    others = [token for token in offered if legal_reading(token, board) != move]
    if others and (hedges or any(legal_reading(token, board) for token in others)):
        raise AmbiguousMoveError(f"it offers both {tokens[0]} and {others[0]}")
    if len(tokens) == 1 and _RETRACTION.match(answer.partition(tokens[0])[2]):
        raise AmbiguousMoveError(f"it names {tokens[0]}, but does not stand by it")
    return move


def _read_prose(text: str, board: chess.Board) -> chess.Move:
    words = [word for word in _WORD.findall(text) if not word.isdigit()]
    is_score = bool(words) and all(map(looks_like_move, words[:-1])) and not re.search("[,/]", text)
    if is_score and len(words) > 1 and _continues(words[:2], board):
        # A base model writes on past its own move.
        return parse_move(words[0], board)
    if declarations := list(_DECLARATION.finditer(text)):
        sentence = re.split(r"(?<=[^\d.])[.!?]\s", text[declarations[-1].end() :])[0]
        lead_in = text[: declarations[-1].start()].rpartition(".")[2]
        if _move_tokens(sentence) and not _DENIAL.search(lead_in):
            return _read_stated(sentence, board)
    tokens = _move_tokens(_SPACED_MOVE.sub(r"\1\2", text))
    begins_with_move = bool(words) and looks_like_move(words[0])
    if not begins_with_move and len({legal_reading(t, board) or spell(t) for t in tokens}) > 1:
        raise AmbiguousMoveError("it names several moves and marks none as its answer")
    return _read_stated(text, board)


def _move_tokens(text: str) -> list[str]:
    words = _WORD.findall(_SQUARE_IN_PROSE.sub("", text))
    return [word for word in words if looks_like_move(word)]


def _continues(tokens: list[str], board: chess.Board) -> bool:
    """Whether the second token is a legal answer to the first."""
    move = legal_reading(tokens[0], board)
    if move is None:
        return False
    after = board.copy(stack=False)
    after.push(move)
    return legal_reading(tokens[1], after) is not None
