"""Mark in a reply the lines that it calculates and the faults that were found."""

from collections.abc import Iterator
from itertools import pairwise

from chesseval.board.fen import board_of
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
from chesseval.site.shapes import Shape, attempted, shapes_named_in
from chesseval.traces.check.findings import (
    AttemptCheck,
    CalculatedLine,
    FaultKind,
    JudgedMistakes,
    TraceCheck,
    TraceFault,
)

_SURE = "A line that the reply calculates."
_UNSURE = "The text does not say where this line begins. This position is a guess."
_JUDGED = "The position in which the statement was judged."
_UNPLACED = "The statement is tied to no one line. This is where the reply starts."


def add_reply(
    view: AttemptView, reply: Reply, check: AttemptCheck | None, turn: int | None = None
) -> list[ShownText]:
    """Add a reply's trace, code and visible text to an attempt's view, and return them."""

    def parts(source: str, text: str) -> list[str | Span]:
        if check and check.source == source:
            return list(_marked(view, text, check, turn))
        return whole(text)

    texts = []
    if reply.trace.strip():
        remark = _billed_share(reply)
        texts += [ShownText("Trace", parts("trace", reply.trace), reply.fidelity, remark)]
    fidelity = None if texts else reply.fidelity or Fidelity.NONE
    for run in reply.code_runs:
        texts += [ShownText("Code", whole(run.code)), ShownText("Its output", whole(run.output))]
    texts += [
        ShownText("Tool call", [f"{call.name}({call.arguments})"]) for call in reply.tool_calls
    ]
    texts += [ShownText("Reply", parts("text", reply.text), fidelity)]
    for text in texts:
        text.turn = turn
    view.texts += texts
    return texts


def coverage(checks: list[AttemptCheck], judgement: JudgedMistakes | None) -> list[str] | None:
    """Say how much was checked, lest "no fault" be read as "sound"."""
    if not checks:
        return None
    lines = sum(len(check.trace.lines) for check in checks)
    claims = sum(check.trace.claims for check in checks)
    unread = sum(check.trace.unread for check in checks)
    unplaced = sum(check.trace.unplaced for check in checks)
    aside = sum(check.trace.set_aside for check in checks)
    labels = {label.mistake.replace("_", " ") for check in checks for label in check.labels}
    notes = [
        f"Replayed {count(lines, 'line')}, and checked {count(claims, 'claim')} on the board.",
        f"Not checked: {count(unplaced, 'move')} whose position is unclear, "
        f"and {aside:,} named as a threat, a plan or a rejected idea.",
    ]
    if unread:
        notes.append(f"Not read: {count(unread, 'character')} past the size limit.")
    if labels:
        notes.append(f"Kinds of mistake, by rule: {', '.join(sorted(labels))}.")
    if judgement:
        notes += _opinions(judgement)
    return notes


def _opinions(judgement: JudgedMistakes) -> Iterator[str]:
    for label in judgement.labels:
        mistake = label.mistake.replace("_", " ")
        yield f"In the opinion of {public(judgement.judge)}, {mistake}: {label.reason}"


def _billed_share(reply: Reply) -> str | None:
    share = trace_coverage(len(reply.trace), reply.usage.reasoning)
    return None if share is None else f"about {share:.0%} of the billed reasoning"


def _marked(
    view: AttemptView, text: str, check: AttemptCheck, turn: int | None
) -> Iterator[str | Span]:
    """Yield the text in marked pieces, and add the lines and faults that they refer to."""
    trace = check.trace
    marks: dict[tuple[int, int], Span] = {}
    for found in trace.lines:
        name = str(len(view.lines) + 1)
        line = view.lines[name] = _line(found, trace.fen, text)
        # What follows an illegal move has no position, and stays plain text.
        steps = found.steps[: found.broken.step + 1] if found.broken else found.steps
        for ply, step in enumerate(steps, line.first):
            marks[step.start, step.end] = Span("", name, ply)
    first_claims: dict[tuple[str, bool], int] = {}
    for fault, taken_back in _in_order(trace):
        span = marks.setdefault((fault.start, fault.end), Span(""))
        span.fault = len(view.faults)
        first = first_claims.setdefault((fault.claim, taken_back), span.fault)
        if span.line:  # It is a move of a line, which shows it.
            name, ply, shapes = span.line, span.ply or 0, []
        else:
            name, ply = _position(view, trace, fault)
            shapes = _pointed_at(fault, text)
        repeats = None if first == span.fault else first
        view.faults.append(
            ShownFault(
                fault.kind,
                fault.reason,
                check.fidelity,
                name,
                ply,
                turn,
                shapes,
                taken_back,
                repeats,
            )
        )
    yield from _cut(text, marks)


def _in_order(trace: TraceCheck) -> list[tuple[TraceFault, bool]]:
    """Return the false statements as the text has them, each with whether it is taken back."""
    found = [(fault, False) for fault in trace.faults]
    found += [(fault, True) for fault in trace.corrections]
    return sorted(found, key=lambda each: each[0].start)


def _position(view: AttemptView, trace: TraceCheck, fault: TraceFault) -> tuple[str, int]:
    """Add the position in which a statement was judged, and return its name and its ply."""
    moves = shown_moves(board_of(trace.fen), fault.moves or (), "earlier")
    name = f"fault{len(view.faults)}"
    sure = fault.moves is not None
    caption = _JUDGED if sure else _UNPLACED
    view.positions[name] = BoardView("", caption, trace.fen, moves, first=len(moves), sure=sure)
    return name, len(moves)


def _pointed_at(fault: TraceFault, text: str) -> list[Shape]:
    written = text[fault.start : fault.end]
    return attempted(written) if fault.kind is FaultKind.ILLEGAL_MOVE else shapes_named_in(written)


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
    board = board_of(fen)
    moves = shown_moves(board, found.before, "earlier")
    moves += shown_moves(board, found.moves[len(found.before) :])
    caption = _SURE if found.sure else _UNSURE
    line = BoardView("", caption, fen, moves, first=len(found.before) + 1, sure=found.sure)
    if found.broken:
        step = found.steps[found.broken.step]
        written = text[step.start : step.end]
        line.broken = BrokenMove(written, found.broken.reason, attempted(written))
    return line
