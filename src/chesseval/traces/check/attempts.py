"""Find an attempt's reasoning and its position, and weigh the faults against its answer."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

import chess

from chesseval.board.fen import FEN_PATTERN, board_of
from chesseval.board.moves import MoveError
from chesseval.core.attempt import Attempt, Item, Outcome
from chesseval.core.messages import Fidelity, Form, Reply, Stop
from chesseval.core.suite import Recall
from chesseval.reading.statements import read_stated_move
from chesseval.traces.check.findings import AttemptCheck, Label, Mistake, TraceCheck
from chesseval.traces.check.text import check_trace, recalled_check

MISSES = (Outcome.WRONG, Outcome.ILLEGAL)
"""The outcomes that the taxonomy explains."""
RULED = frozenset(Mistake) - {Mistake.PIECE_VALUES, Mistake.CHASING_CHECKS}
"""The classes that some rule can find."""

_UCI = r"[a-h][1-8][a-h][1-8][qrbn]?"
_PLAYED = re.compile(
    rf"(?:makes the move|Played from this position)\b[^:\n]{{0,40}}: ({_UCI}(?:,? {_UCI})*)"
)


class Reasoning(NamedTuple):
    """The text of a reply that is checked, and which part of the reply it is."""

    source: Literal["trace", "text"]
    text: str


class Setting(NamedTuple):
    """The position that a trace reasons about, and the moves that the prompt plays from it."""

    fen: str
    moves: tuple[str, ...] = ()
    quotes: str = ""
    """Words that the prompt offers, which the trace may repeat."""
    answered_after: int = 0
    """How many of the moves come before the one that is asked for."""


def reasoning(reply: Reply) -> Reasoning | None:
    """Return the trace, or where fidelity is ``plain`` the visible text."""
    if reply.trace.strip():
        return Reasoning("trace", reply.trace)
    return Reasoning("text", reply.text) if reply.fidelity is Fidelity.PLAIN else None


def check_attempt(attempt: Attempt, recall: Recall | None = None) -> AttemptCheck | None:
    """Check the reasoning of the model's last turn. None if it has none, or has no position.

    The answer is weighed only if the attempt carries its verdict. ``recall`` keeps the slow part,
    which does not depend on the verdict.
    """
    if not attempt.own_calls or not (setting := _setting(attempt, -1)):
        return None
    return _check(attempt.reply, setting, attempt, recall)


def check_turns(attempt: Attempt, recall: Recall | None = None) -> list[AttemptCheck | None]:
    """Check each of the model's turns, as in a game, against that turn's position."""
    checks: list[AttemptCheck | None] = []
    turn: Reply | None = None
    for index, call in enumerate(attempt.own_calls[:-1]):
        turn = call.reply.following(turn) if turn else call.reply
        if turn.stop is not Stop.PAUSED:
            setting = _setting(attempt, index)
            checks.append(_check(turn, setting, None, recall) if setting else None)
    return [*checks, check_attempt(attempt, recall)]


def _setting(attempt: Attempt, index: int) -> Setting | None:
    """Return the setting of one of the model's calls, if it has a position to play from."""
    item = attempt.item
    fen = attempt.own_calls[index].request.hint.fen or item.fen
    # A diagram with no side to move, as in a retrograde problem, cannot be played forwards.
    if not fen or " " not in fen.strip():
        return None
    with suppress(ValueError):
        setting = _item_setting(item, fen) if fen == item.fen else Setting(fen)
        if setting and _play(setting.fen, setting.moves).king(chess.WHITE) is not None:
            return setting
    return None


def _item_setting(item: Item, fen: str) -> Setting | None:
    quotes = item.prompt if item.form is Form.CHOICE else ""
    if item.given_moves:
        return Setting(fen, item.given_moves, quotes)
    played = _PLAYED.search(item.prompt)
    if not played:
        return Setting(fen, (), quotes)
    moves = tuple(re.findall(_UCI, played[1]))
    if item.form not in (Form.MOVE, Form.MOVES):
        return Setting(fen, moves, quotes)
    # The item's position is the one after the moves, but the model was shown the one before.
    shown = next((found for found in FEN_PATTERN.finditer(item.prompt) if " " in found[0]), None)
    return Setting(shown[0], moves, quotes, len(moves)) if shown else None


def _play(fen: str, moves: tuple[str, ...]) -> chess.Board:
    board = board_of(fen)
    for move in moves:
        board.push_uci(move)
    return board


def _check(
    reply: Reply, setting: Setting, attempt: Attempt | None, recall: Recall | None
) -> AttemptCheck | None:
    found = reasoning(reply)
    if not found:
        return None
    arguments = found.text, setting.fen, setting.moves, setting.quotes
    trace = recalled_check(recall, *arguments) if recall else check_trace(*arguments)
    labels, rests_on = _fault_labels(trace), None
    if attempt and attempt.verdict and attempt.item.form is Form.MOVE:
        answer = _moves_through(attempt.verdict.answer, setting)
        if attempt.verdict.outcome is Outcome.CORRECT:
            rests_on = _illegal_support(trace, found.text, answer)
        elif attempt.verdict.outcome in MISSES:
            labels += _wrong_execution(
                trace, answer, _moves_through(attempt.item.expected, setting)
            )
    fidelity = reply.fidelity or Fidelity.FULL_TEXT
    return AttemptCheck(found.source, fidelity, trace, rests_on, tuple(labels))


def _moves_through(answer: str | None, setting: Setting) -> tuple[str, ...] | None:
    """Return the moves from the trace's position up to a stated move, if it is legal."""
    before = setting.moves[: setting.answered_after]
    try:
        return (*before, read_stated_move(answer or "", _play(setting.fen, before)).uci())
    except MoveError:
        return None


def _illegal_support(trace: TraceCheck, text: str, answer: tuple[str, ...] | None) -> int | None:
    """Find the last line that goes on from the answer, if it is illegal and none led to mate."""
    if answer is None:
        return None
    last, seen = None, set()
    for index, line in enumerate(trace.lines):
        if line.moves[: len(answer)] != answer:
            continue
        goes_further = line.moves != answer
        if line.broken or (line.sure and goes_further):
            last = index
        # An answer that mates clears the trace only if the trace knows that it does.
        if goes_further or text[line.steps[0].end - 1] == "#":
            seen.add(line.moves)
    if last is None or not trace.lines[last].broken:
        return None
    return None if any(_play(trace.fen, moves).is_checkmate() for moves in seen) else last


def _fault_labels(trace: TraceCheck) -> list[Label]:
    """Return a label for each class of mistake that the faults show, at its first fault."""
    first = {fault.mistake: fault for fault in reversed(trace.faults)}
    return [
        Label(mistake, "rule", fault.start, fault.end, fault.reason)
        for mistake in Mistake
        if (fault := first.get(mistake))
    ]


def _wrong_execution(
    trace: TraceCheck, answer: tuple[str, ...] | None, key: tuple[str, ...] | None
) -> Iterator[Label]:
    """Yield a label if the reasoning ends on the right move, and never looks at the answer."""
    if key is None or key == answer or not trace.lines:
        return
    last = trace.lines[-1]
    considered = any(line.moves[: len(key)] == answer for line in trace.lines)
    if last.sure and last.moves == key and not last.broken and not considered:
        reason = "the reasoning ends on the right move, but the answer is another"
        yield Label(Mistake.WRONG_EXECUTION, "rule", last.steps[0].start, last.steps[0].end, reason)
