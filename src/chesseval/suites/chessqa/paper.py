"""The published scoring, faults and all, so that its numbers can be reproduced."""

import re

from msgspec.structs import replace

from chesseval.board.fen import board_of
from chesseval.board.moves import MoveError, parse_move
from chesseval.core.assertions import compare_sets, compare_values, no_answer
from chesseval.core.attempt import Attempt, Item, Outcome, Verdict, unfinished
from chesseval.core.messages import Form, Stop

NEAR_THE_CAP = 0.98
"""A reply that uses this share of its token cap counts as truncated, whatever it says."""

_MARKER = re.compile(r"FINAL ANSWER:\s*(.+)", re.I)
_REPEATED_MARKER = re.compile(r"^FINAL ANSWER:\s*", re.I)
_BOXED = re.compile(r"[Tt]he final answer is\s*\$?\\boxed\{([^}]{1,4000}+)\}")
_UCI = re.compile(r"[a-h][1-8][a-h][1-8][qrbn]?")


def extract(text: str) -> str | None:
    """Return the last final answer, or else the last boxed one, as the paper's harness does."""
    if lines := _MARKER.findall(text):
        return _REPEATED_MARKER.sub("", lines[-1].strip()).strip("*").strip()
    boxes = _BOXED.findall(text)
    return str(boxes[-1].strip()) if boxes else None


def grade(attempt: Attempt) -> Verdict:
    """Return the verdict of the paper's scorer, with finer names for some of its misses."""
    item, reply = attempt.item, attempt.reply
    answer, cap = extract(reply.text), attempt.own_calls[-1].request.max_tokens
    tokens = sum(call.reply.usage.output or 0 for call in attempt.own_calls)
    if cap and tokens >= NEAR_THE_CAP * cap:
        message = f"the reply used {tokens:,} of its {cap:,} tokens"
        return Verdict(Outcome.TRUNCATED, answer, item.expected, message=message)
    stopped_without_usage = reply.stop is not Stop.DONE and not tokens
    if answer is None or reply.stop is Stop.REFUSED or stopped_without_usage:
        # The paper's scorer sees no stop reason, and calls all of these format errors.
        return unfinished(attempt) or no_answer(item.expected)
    if item.data.get("multi"):
        return compare_sets(answer, item.expected, _parts(answer), _parts(item.expected))
    verdict = compare_values(answer, item.expected, same=answer.lower() == item.expected.lower())
    return verdict if verdict.outcome is Outcome.CORRECT else _if_illegal(verdict, item)


def _parts(text: str) -> set[str]:
    return {part.strip().lower() for part in text.split(",")} - {""}


def _if_illegal(verdict: Verdict, item: Item) -> Verdict:
    """Return a wrong verdict, as illegal if its answer is a move that cannot be played."""
    move = (verdict.answer or "").lower()
    if item.form is Form.MOVE and item.fen and _UCI.fullmatch(move):
        try:
            parse_move(move, board_of(item.fen))
        except MoveError as error:
            message = f"{move}: {error}; expected {item.expected}"
            return replace(verdict, outcome=Outcome.ILLEGAL, message=message)
    return verdict
