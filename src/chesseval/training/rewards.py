"""Reward functions. Each takes a batch of completions and the data set's columns, as keywords.

A completion is text, or chat messages of which the assistant's last counts. Each function returns
a number from 0 to 1 for each, or None where it does not apply to that kind of question.

They are stricter than the graders in one way: a completion that offers several answers earns
nothing, even where a reader could tell which it means. Nor does a list that is its key and more.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import chess
import msgspec

from chesseval.board.fen import board_of
from chesseval.board.moves import MoveError, move_or_spelling
from chesseval.coach.advice.grading import CAP
from chesseval.core.answers import MARKER, MAX_ANSWER
from chesseval.core.attempt import CORRECT, Item, Outcome
from chesseval.core.errors import UsageError
from chesseval.core.messages import Form
from chesseval.core.text import count, one_line
from chesseval.core.thinking import split_thinking
from chesseval.reading.replies import read_move
from chesseval.reading.statements import named_moves
from chesseval.runner.offline import grade

T = TypeVar("T")

Completion = str | Sequence[Mapping[str, Any]]


def correct_reward(
    completions: Sequence[Completion], item: Sequence[str], **columns: Any
) -> list[float]:
    """1 if the suite's grader finds the answer right, and otherwise 0."""
    return [_correctness(text, _item(encoded)) for text, encoded in _rows(completions, item=item)]


def legal_reward(
    completions: Sequence[Completion],
    fen: Sequence[str],
    form: Sequence[str] | None = None,
    **columns: Any,
) -> list[float | None]:
    """1 for a legal move, and otherwise 0. Without a column ``form``, each asks for a move."""
    forms = form or [Form.MOVE] * len(fen)
    return [
        float(_move(text, position) is not None) if kind == Form.MOVE and position else None
        for text, position, kind in _rows(completions, fen=fen, form=forms)
    ]


def engine_reward(
    completions: Sequence[Completion], fen: Sequence[str], losses: Sequence[str], **columns: Any
) -> list[float | None]:
    """1 for the best move, falling evenly to 0 at a loss of 1,000 centipawns. 0 for no move."""
    return [
        _engine_score(text, position, table) if table else None
        for text, position, table in _rows(completions, fen=fen, losses=losses)
    ]


def format_reward(
    completions: Sequence[Completion], item: Sequence[str], **columns: Any
) -> list[float]:
    """1 if the last line is the only ``FINAL ANSWER:``, with one answer of the kind asked for."""
    rows = _rows(completions, item=item)
    return [float(_is_well_formed(text, _item(encoded))) for text, encoded in rows]


def _rows(completions: Sequence[Completion], **columns: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    """Yield each completion's visible text, with its value in each column."""
    if isinstance(completions, str) or not all(isinstance(c, Sequence) for c in completions):
        raise TypeError("completions must be a list, and each of them text or a list of messages")
    for name, values in columns.items():
        if isinstance(values, str | None) or len(values) != len(completions):
            wanted = count(len(completions), "value")
            raise UsageError(f"{name} must be a list of {wanted}, one for each completion")
    return zip(map(_visible, completions), *columns.values(), strict=True)


def _visible(completion: Completion) -> str:
    text = completion if isinstance(completion, str) else _last_said(completion)
    return split_thinking(text)[1]


def _last_said(messages: Sequence[Mapping[str, Any]]) -> str:
    """Return the text of the assistant's last message, whose content may be a list of parts."""
    said = [turn.get("content") for turn in messages if turn.get("role") == "assistant"]
    content = said[-1] if said else None
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content or ())


def _item(encoded: object) -> Item:
    if not isinstance(encoded, str):
        raise _not_from_a_record("item", encoded)
    return _cached_item(encoded)


@lru_cache(maxsize=4096)
def _cached_item(encoded: str) -> Item:
    return _decoded("item", encoded, Item)


def _decoded(column: str, value: str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(value, type=kind)
    except (TypeError, ValueError):
        raise _not_from_a_record(column, value) from None


def _not_from_a_record(column: str, value: object) -> UsageError:
    return UsageError(
        f"the column {column} must hold the JSON of a record from chesseval.training, "
        f"not {one_line(repr(value), 60)}"
    )


def _correctness(text: str, item: Item) -> float:
    return grade(item, text).scores[CORRECT] if _commits(text, item) else 0.0


def _commits(text: str, item: Item) -> bool:
    """Whether a reply gives one answer at most."""
    if item.form is Form.MOVE and item.fen:
        return _offers_one_move(text, board_of(item.fen))
    return len(MARKER.findall(text)) <= 1


def _offers_one_move(text: str, board: chess.Board) -> bool:
    """Whether a reply offers just one move. It may weigh many, but only before its one mark."""
    marks = list(MARKER.finditer(text))
    offered = text[marks[0].end() :] if marks else text
    if len(marks) > 1 or len(offered) > MAX_ANSWER:
        return False
    words = {move.word for move in named_moves(offered)}
    return len(words) == 1 or len({move_or_spelling(word, board) for word in words}) == 1


def _move(text: str, fen: str) -> chess.Move | None:
    """Return the one legal move that a reply offers, or None."""
    board = board_of(fen)
    try:
        return read_move(text, board) if _offers_one_move(text, board) else None
    except MoveError:
        return None


def _engine_score(text: str, fen: str, table: str) -> float:
    losses = _decoded("losses", table, dict[str, float])
    move = _move(text, fen)
    if not fen or (move and move.uci() not in losses):
        raise UsageError(f"the column losses does not go with the position {fen!r} under fen")
    return 1 - losses[move.uci()] / CAP if move else 0.0


def _is_well_formed(text: str, item: Item) -> bool:
    mark = MARKER.search(text.rstrip().rpartition("\n")[2])
    if not (mark and mark["colon"] and _commits(text, item)):
        return False
    verdict = grade(item, text)
    is_padded = verdict.detail == "hedge" or verdict.detail.startswith("extra_items")
    return verdict.outcome is not Outcome.FORMAT_ERROR and not is_padded
