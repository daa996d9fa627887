"""Grading last moves: one ending in order, or a set of alternative endings."""

from collections.abc import Sequence
from dataclasses import replace

from chesseval.core.text import count
from chesseval.retro.grades import TOO_LONG, Grade, mark_note
from chesseval.retro.keys import EndingKey
from chesseval.retro.notation import MAX_ANSWER, is_square, main_line, runs

MAX_ENDINGS = 200
_SHOWN = 8
_NO_MOVES = Grade("format_error", "no_moves", "the answer holds no moves")
_LEFT_OPEN = {
    "origin": "it does not say where the move began",
    "victim": "it does not name the captured man",
}


def grade_events(answer: str, expected: str, placement: str | None = None) -> Grade:
    """Whether *answer* gives the *expected* events, in order."""
    key = EndingKey.read(expected, placement)
    if len(answer) > MAX_ANSWER:
        return TOO_LONG
    words, review = main_line(answer, len(key.events))
    if not words:
        return _NO_MOVES
    grade = _against(words, key)
    if not grade.correct and _against(words[::-1], key).correct:
        message = "the moves are right but newest first, and not marked as retractions"
        grade = Grade("wrong", "reversed", message, review=True)
    return replace(grade, read=tuple(words), review=review or grade.review)


def _against(words: Sequence[str], key: EndingKey) -> Grade:
    if len(words) != len(key.events):
        return Grade(
            "wrong", "wrong_length", f"found {count(len(words), 'ply')}, not {len(key.events)}"
        )
    notes = []
    for ply, (word, due) in enumerate(zip(words, key.spelled, strict=True), start=1):
        if not key.admits(word, ply - 1):
            return Grade(
                "wrong", "wrong_event", f"ply {ply}, {word}: expected {due}", breaks_at=ply
            )
        notes += mark_note(f"ply {ply}", word, "#" if "#" in due else "+" * ("+" in due))
    for ply, word in enumerate(words, start=1):
        if missing := key.left_open(words, ply - 1):
            message = f"ply {ply}, {word}: {_LEFT_OPEN[missing]}; expected {key.spelled[ply - 1]}"
            return Grade("wrong", f"unnamed_{missing}", message, breaks_at=ply, review=True)
    return Grade("correct", notes=tuple(notes))


def grade_event_set(answer: str, expected: Sequence[str], placement: str | None = None) -> Grade:
    """Whether *answer* gives the *expected* endings, in any order, and no other.

    Every move in the answer counts as a claim, whole games apart: pass the list, not the proof.
    """
    keys = [EndingKey.read(ending, placement) for ending in expected]
    if len({len(key.events) for key in keys}) != 1:
        raise ValueError("the expected endings must be at least one, and of one length")
    if len(answer) > MAX_ANSWER:
        return TOO_LONG
    claims, scattered = _claims(answer, len(keys[0].events))
    if not claims:
        return _NO_MOVES
    if len(claims) > MAX_ENDINGS:
        return Grade("wrong", "extra_items", f"found {len(claims)} endings, not {len(keys)}")
    grade = _match(claims, keys)
    read = tuple(" ".join(claim) for claim in claims)
    return replace(grade, read=read, review=grade.review or (scattered and not grade.correct))


def _claims(answer: str, plies: int) -> tuple[list[tuple[str, ...]], bool]:
    """The distinct endings in *answer*, and whether they came from several places."""
    lines = [run for run in runs(answer) if not _is_game(run.written, run.numbers, plies)]
    lines = [run for run in lines if not all(map(is_square, run.written))] or lines
    claims = (
        tuple(moves[start : start + plies])
        for moves in (run.moves for run in lines)
        for start in range(0, len(moves), plies)
    )
    return list(dict.fromkeys(claims)), len(lines) > 1


def _is_game(written: list[str], numbers: list[int], plies: int) -> bool:
    """A list numbers each ending; a game numbers every other ply."""
    return len(numbers) > 2 and numbers[0] == 1 and plies == 1 and len(written) > len(numbers) + 1


def _match(claims: list[tuple[str, ...]], keys: list[EndingKey]) -> Grade:
    # A claim with no mark of en passant means the plain capture, if both are expected.
    keys = sorted(keys, key=lambda key: sum(event.en_passant for event in key.events))
    missing, extra, vague = list(keys), [], []
    notes: list[str] = []
    for claim in claims:
        grades = [(key, _against(claim, key)) for key in keys]
        if right := next(((key, grade) for key, grade in grades if grade.correct), None):
            missing = [key for key in missing if key is not right[0]]
            notes += right[1].notes
        elif unsure := next((grade for _, grade in grades if grade.review), None):
            vague.append(unsure)
        else:
            extra.append(" ".join(claim))
    if vague:
        message = vague[0].message.removeprefix("ply 1, ").partition("; expected")[0]
        return replace(vague[0], message=message, breaks_at=None)
    if not missing and not extra:
        return Grade("correct", notes=tuple(notes))
    faults = {"extra": extra, "missing": [" ".join(key.spelled) for key in missing]}
    faults = {kind: endings for kind, endings in faults.items() if endings}
    detail = "_and_".join(faults) + "_items"
    return Grade("wrong", detail, "; ".join(map(_listing, faults, faults.values())))


def _listing(kind: str, endings: list[str]) -> str:
    hidden = len(endings) - _SHOWN
    return f"{kind}: {', '.join(endings[:_SHOWN])}" + f" and {hidden} more" * (hidden > 0)
