"""Check one text against one position."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

import chess
import msgspec
from msgspec.structs import replace

from chesseval.board.fen import board_of
from chesseval.core.answers import MAX_ANSWER
from chesseval.core.messages import digest
from chesseval.core.suite import Recall
from chesseval.traces.check.attacks import AttackChecker
from chesseval.traces.check.effects import EffectChecker
from chesseval.traces.check.findings import CalculatedLine, TraceCheck, TraceFault
from chesseval.traces.check.ledger import Ledger
from chesseval.traces.check.lines import LineChecker
from chesseval.traces.check.material import MaterialChecker
from chesseval.traces.check.mentions import find_runs
from chesseval.traces.check.outline import Outline
from chesseval.traces.check.pieces import PieceChecker
from chesseval.traces.check.placing import Placer
from chesseval.traces.check.reach import ReachChecker
from chesseval.traces.check.squares import SquareChecker

MAX_TRACE = 400_000
"""Characters that are read, which is about 130,000 tokens."""

_ANSWER = re.compile(
    r"(?:final[ _]answer[*_` ]{0,4}[:：]\s*+.*+"
    r"|```\w*\s*\S{2,8}\s*```|<answer>[^<]*</answer>)\s*+\Z",
    re.I,
)


def check_trace(text: str, fen: str, moves: Sequence[str] = (), quotes: str = "") -> TraceCheck:
    """Replay the lines that a text calculates, and check what it says of the board.

    A closing ``FINAL ANSWER:`` is the suite's to grade, and is not checked. Nor is anything after
    the first :data:`MAX_TRACE` characters.

    :param moves: played from ``fen`` by the prompt, in UCI. A line may begin after any of them.
    :param quotes: words that the prompt offers, such as comments on other games. To repeat their
        moves and pieces is no fault.
    :raises ValueError: if the FEN or one of ``moves`` is not valid.
    """
    board = board_of(fen)
    after = board.copy()
    given = [after.push_uci(move) for move in moves]
    text, answer = _split_answer(text)
    outline, quoted = Outline(text[:MAX_TRACE]), Outline(quotes)
    placer, ledger, runs = Placer(outline, board, given), Ledger(outline), find_runs(outline)
    # Reasoning may speak of the board as its answer leaves it.
    answered = (placer.asked.play(run[0].move) for run in find_runs(Outline(answer)))
    placer.visited.update(dict.fromkeys(filter(None, answered), 0))
    lines = LineChecker(placer, ledger, {each.move for run in find_runs(quoted) for each in run})
    lines.check(runs)
    pieces = PieceChecker(placer, ledger, runs, quoted)
    pieces.check()
    for checker in ReachChecker, EffectChecker, AttackChecker, SquareChecker, MaterialChecker:
        checker(placer, ledger).check()
    faults, corrections = (_as_written(found, outline) for found in ledger.settled())
    return TraceCheck(
        fen,
        _cut_at_corrections(corrections, lines.lines),
        faults,
        unplaced=lines.unplaced,
        set_aside=lines.set_aside,
        pieces=pieces.checked,
        given=placer.asked.moves,
        corrections=corrections,
        claims=len(ledger.claims),
        unread=max(len(text) - MAX_TRACE, 0),
    )


def recalled_check(
    recall: Recall, text: str, fen: str, moves: Sequence[str], quotes: str
) -> TraceCheck:
    """Return what :func:`check_trace` would, from the store if these very checks made it."""
    arguments = text, fen, moves, quotes
    found = recall(("trace check", _version(), *arguments), lambda: check_trace(*arguments))
    return msgspec.convert(found, TraceCheck)


@cache
def _version() -> str:
    """Return a digest of the rules' source, which changes whenever they do."""
    rules = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.py"))]
    return digest(version("chesseval"), chess.__version__, rules)


def _cut_at_corrections(
    corrections: tuple[TraceFault, ...], lines: list[CalculatedLine]
) -> tuple[CalculatedLine, ...]:
    """Return the lines, each cut off before an illegal move that the trace takes back."""
    undone = {fault.start for fault in corrections}
    cut = (
        replace(line, steps=line.steps[: line.broken.step], broken=None)
        if line.broken and line.steps[line.broken.step].start in undone
        else line
        for line in lines
    )
    return tuple(line for line in cut if line.steps)


def _as_written(faults: list[TraceFault], outline: Outline) -> tuple[TraceFault, ...]:
    """Return the faults with their places in the text as it was written."""
    spans = ((fault, outline.as_written(fault.start, fault.end)) for fault in faults)
    return tuple(replace(fault, start=start, end=end) for fault, (start, end) in spans)


def _split_answer(text: str) -> tuple[str, str]:
    """Return the text before its closing answer, and that answer."""
    line = _ANSWER.search(text, max(len(text) - MAX_ANSWER, 0))
    return (text[: line.start()], line[0]) if line else (text, "")
