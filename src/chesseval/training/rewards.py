"""Reward functions. Each takes a batch of completions and the data set's columns, as keywords.

A completion is text, or chat messages of which the assistant's last counts. Each function returns
a number from 0 to 1 for each, or None where it does not apply to that kind of question.

They are stricter than the graders in one way: a completion that offers several answers earns
nothing, even where a reader could tell which it means. Nor does a list that is its key and more.
"""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import chess
import msgspec

from chesseval.board.fen import board_of
from chesseval.board.moves import MoveError, legal_reading, spell
from chesseval.coach.advice.grading import CAP
from chesseval.core.answers import MARKER, MAX_ANSWER
from chesseval.core.attempt import CORRECT, Item, Outcome
from chesseval.core.messages import Form
from chesseval.core.thinking import split_thinking
from chesseval.reading.replies import read_move
from chesseval.reading.statements import named_moves
from chesseval.runner.offline import grade

Completion = str | Sequence[Mapping[str, Any]]


def correct_reward(
    completions: Sequence[Completion], item: Sequence[str], **columns: Any
) -> list[float]:
    """1 if the suite's grader finds the answer right, and otherwise 0."""
    pairs = zip(_texts(completions), map(_item, item), strict=True)
    return [grade(own, text).scores[CORRECT] if _commits(text, own) else 0.0 for text, own in pairs]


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
        for text, position, kind in zip(_texts(completions), fen, forms, strict=True)
    ]


def engine_reward(
    completions: Sequence[Completion], fen: Sequence[str], losses: Sequence[str], **columns: Any
) -> list[float | None]:
    """1 for the best move, falling evenly to 0 at a loss of 1,000 centipawns. 0 for no move."""
    return [
        _kept(_move(text, position), json.loads(table)) if table else None
        for text, position, table in zip(_texts(completions), fen, losses, strict=True)
    ]


def format_reward(
    completions: Sequence[Completion], item: Sequence[str], **columns: Any
) -> list[float]:
    """1 if the last line is the only ``FINAL ANSWER:``, with one answer of the kind asked for."""
    pairs = zip(_texts(completions), map(_item, item), strict=True)
    return [float(_is_well_formed(text, own)) for text, own in pairs]


def _texts(completions: Sequence[Completion]) -> list[str]:
    if isinstance(completions, str) or not all(isinstance(c, Sequence) for c in completions):
        raise TypeError("completions must be a list, and each of them text or a list of messages")
    return list(map(_visible, completions))


def _visible(completion: Completion) -> str:
    if not isinstance(completion, str):
        said = [turn.get("content") for turn in completion if turn.get("role") == "assistant"]
        content = (said or [""])[-1] or ""
        parts = [content] if isinstance(content, str) else (p.get("text", "") for p in content)
        completion = "".join(parts)
    return split_thinking(completion)[1]


@lru_cache(maxsize=4096)
def _item(encoded: str) -> Item:
    return msgspec.json.decode(encoded, type=Item)


def _commits(text: str, item: Item) -> bool:
    """Whether a reply gives one answer at most."""
    if item.form is Form.MOVE and item.fen:
        return _offers_one_move(text, board_of(item.fen))
    return len(MARKER.findall(text)) <= 1


def _offers_one_move(text: str, board: chess.Board) -> bool:
    """Reasoning may weigh many moves, but only before the one mark of the answer."""
    marks = list(MARKER.finditer(text))
    offered = text[marks[0].end() :] if marks else text
    if len(marks) > 1 or len(offered) > MAX_ANSWER:
        return False
    words = {move.word for move in named_moves(offered)}
    return len(words) == 1 or len({legal_reading(w, board) or spell(w) for w in words}) == 1


def _move(text: str, fen: str) -> chess.Move | None:
    board = board_of(fen)
    try:
        return read_move(text, board) if _offers_one_move(text, board) else None
    except MoveError:
        return None


def _kept(move: chess.Move | None, losses: Mapping[str, int]) -> float:
    return 0.0 if move is None else 1 - losses[move.uci()] / CAP


def _is_well_formed(text: str, item: Item) -> bool:
    mark = MARKER.search(text.rstrip().rpartition("\n")[2])
    if not (mark and mark["colon"] and _commits(text, item)):
        return False
    verdict = grade(item, text)
    is_padded = verdict.detail == "hedge" or verdict.detail.startswith("extra_items")
    return verdict.outcome is not Outcome.FORMAT_ERROR and not is_padded
