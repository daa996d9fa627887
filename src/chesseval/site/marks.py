"""Mark in a reply the lines that it calculates and the faults that were found."""

from collections.abc import Iterator
from itertools import pairwise

import chess

from chesseval.core.messages import Fidelity, Reply, trace_coverage
from chesseval.core.text import count
from chesseval.site.pages import (
    AttemptView,
    BoardView,
    BrokenMove,
    ShownFault,
    ShownText,
    Span,
    shown_moves,
    whole,
)
from chesseval.site.privacy import public
from chesseval.site.shapes import attempted
from chesseval.traces.check.findings import AttemptCheck, CalculatedLine, JudgedMistakes, TraceCheck

_SURE = "A line that the reply calculates."
_UNSURE = "The text does not say where this line begins. It is legal from here."


def add_reply(
    reading: AttemptView, reply: Reply, check: AttemptCheck | None, turn: int | None = None
) -> list[ShownText]:
    """Add a reply's trace, code and visible text to a reading, and return them."""

    def parts(source: str, text: str) -> list[str | Span]:
        checked = check.trace if check and check.source == source else None
        return list(_marked(reading, text, checked, turn)) if checked else whole(text)

    texts = []
    if reply.trace.strip():
        texts += [ShownText("Trace", parts("trace", reply.trace), reply.fidelity, _coverage(reply))]
    fidelity = None if texts else reply.fidelity or Fidelity.NONE
    for run in reply.code_runs:
        texts += [ShownText("Code", whole(run.code)), ShownText("Its output", whole(run.output))]
    texts += [
        ShownText("Tool call", [f"{call.name}({call.arguments})"]) for call in reply.tool_calls
    ]
    texts += [ShownText("Reply", parts("text", reply.text), fidelity)]
    for text in texts:
        text.turn = turn
    reading.texts += texts
    return texts


def coverage(checks: list[AttemptCheck], judgement: JudgedMistakes | None) -> list[str] | None:
    """Say how much was checked, lest "no fault" be read as "sound"."""
    if not checks:
        return None
    lines = sum(len(check.trace.lines) for check in checks)
    pieces = sum(check.trace.pieces for check in checks)
    unplaced = sum(check.trace.unplaced for check in checks)
    aside = sum(check.trace.set_aside for check in checks)
    labels = {label.mistake.replace("_", " ") for check in checks for label in check.labels}
    notes = [
        f"Replayed {count(lines, 'line')}, and checked {count(pieces, 'statement')} "
        "of where a piece stands.",
        f"Not checked: {count(unplaced, 'move')} whose position is unclear, "
        f"and {aside:,} named as a threat, a plan or a rejected idea.",
    ]
    notes += [f"Kinds of mistake, by rule: {', '.join(sorted(labels))}."] if labels else []
    return notes + list(_opinions(judgement)) if judgement else notes


def _opinions(judgement: JudgedMistakes) -> Iterator[str]:
    for label in judgement.labels:
        mistake = label.mistake.replace("_", " ")
        yield f"In the opinion of {public(judgement.judge)}, {mistake}: {label.reason}"


def _coverage(reply: Reply) -> str | None:
    share = trace_coverage(len(reply.trace), reply.usage.reasoning)
    return None if share is None else f"about {share:.0%} of the billed reasoning"


def _marked(
    reading: AttemptView, text: str, check: TraceCheck, turn: int | None
) -> Iterator[str | Span]:
    marks: dict[tuple[int, int], Span] = {}
    for found in check.lines:
        name = str(len(reading.lines) + 1)
        line = reading.lines[name] = _line(found, check.fen, text)
        # What follows an illegal move has no position, and stays plain text.
        steps = found.steps[: found.broken.step + 1] if found.broken else found.steps
        for ply, step in enumerate(steps, line.first):
            marks[step.start, step.end] = Span("", name, ply)
    for fault in check.faults:
        span = marks.setdefault((fault.start, fault.end), Span(""))
        span.fault = len(reading.faults)
        kind = fault.kind.replace("_", " ").capitalize()
        rings = [] if span.line else attempted(text[fault.start : fault.end])
        reading.faults.append(ShownFault(kind, fault.reason, turn, span.line, span.ply or 0, rings))
    yield from _cut(text, marks)


def _cut(text: str, marks: dict[tuple[int, int], Span]) -> Iterator[str | Span]:
    """Yield pieces that add up to the text. Where a fault and a move overlap, the fault wins."""
    cuts = sorted({0, len(text), *(edge for edges in marks for edge in edges)})
    places = {cut: index for index, cut in enumerate(cuts)}
    owners: dict[int, Span] = {}
    for (start, end), span in sorted(marks.items(), key=lambda mark: mark[1].fault is not None):
        owners |= dict.fromkeys(cuts[places[start] : places[end]], span)
    for start, end in pairwise(cuts):
        owner, piece = owners.get(start), text[start:end]
        yield Span(piece, owner.line, owner.ply, owner.fault) if owner else piece


def _line(found: CalculatedLine, fen: str, text: str) -> BoardView:
    board = chess.Board(fen)
    moves = shown_moves(board, found.before, "earlier")
    moves += shown_moves(board, found.moves[len(found.before) :])
    line = BoardView("", _SURE if found.sure else _UNSURE, fen, moves, first=len(found.before) + 1)
    if found.broken:
        step = found.steps[found.broken.step]
        written = text[step.start : step.end]
        line.broken = BrokenMove(written, found.broken.reason, attempted(written))
    return line
