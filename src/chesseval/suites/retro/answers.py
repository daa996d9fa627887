"""Find the answer in a reply and grade it, as plain functions that also serve as rewards."""

import re
from collections import deque
from collections.abc import Iterable, Reversible
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from chesseval.core.answers import FINAL_ANSWER, json_object
from chesseval.core.thinking import split_thinking
from chesseval.retro.certificates.tasks import SHIPPED, RetroTask, load_tasks
from chesseval.retro.grading.grades import (
    TOO_LONG,
    Grade,
    grade_event_set,
    grade_events,
    grade_game,
)
from chesseval.retro.grading.notation import MAX_ANSWER, runs
from chesseval.suites.retro.impossible import answers_impossible, concludes_impossible
from chesseval.suites.retro.prompts import prompt

_MOST_MARKERS = 20
"""Only a reply's last so many answer markers are read."""
_MARKER = re.compile(
    FINAL_ANSWER + r"[*_` ]{0,4}(?:[:：]|$)|^[*#_ ]{0,8}answer[*_ ]{0,4}:", re.I | re.M
)
_PROSE = re.compile(r"\b(?!white|black|move|passant)[a-z]{4,}\b", re.I)
_ASIDE = re.compile(r"\([^()]{0,300}\)")
_BULLET = re.compile(r"\s{0,8}(?:[-*•]|\d{1,2}[.)])\s")
_GAME = re.compile(r"\b1\. ?\S{2,8} \S{2,8} 2\.")

CLAIMED_IMPOSSIBLE = Grade(
    "wrong", "claimed_impossible", "it says that the task has no solution, and there is one"
)

FLAWED_CAP = 0.9
"""The most that a wrong ending, or a proof that is not complete, can earn."""


class Submission(NamedTuple):
    """The part of a reply that is graded, and whether it came as JSON."""

    text: str
    form: Literal["json", "text"]


def submission(reply: str) -> Submission:
    """Return the field ``solution`` of a reply in JSON, or else all of the reply."""
    visible = split_thinking(reply)[1]
    solution = (json_object(visible, "solution") or {}).get("solution")
    if isinstance(solution, list) and all(isinstance(part, str) for part in solution):
        solution = "\n".join(solution)
    if not isinstance(solution, str):
        return Submission(visible, "text")
    return Submission(solution, "json")


def grade_submission(text: str, task: RetroTask) -> Grade:
    """Check the answer on a board. Which part is the answer never depends on the key."""
    if len(text) > MAX_ANSWER:
        return TOO_LONG
    markers = deque(_MARKER.finditer(text), maxlen=_MOST_MARKERS)
    # A plain "Answer:" may answer a question inside the proof.
    firm = [marker for marker in markers if "final" in marker[0].lower()] or markers
    if firm and answers_impossible(text[firm[-1].end() :]):
        return CLAIMED_IMPOSSIBLE
    final = _final_answer(text, markers, task)
    grade = _grade(final or text, task)
    # A reply that gives no final answer may quote lines that it rejects.
    denies = not (final or grade.correct) and concludes_impossible(text)
    return CLAIMED_IMPOSSIBLE if denies else grade


def _grade(answer: str, task: RetroTask) -> Grade:
    if task.contract == "game":
        return grade_game(answer, task.placement, task.plies)
    if task.contract == "suffix":
        return grade_events(answer, task.answers[0], task.placement)
    return grade_event_set(answer, task.answers, task.placement)


def _final_answer(text: str, markers: Reversible[re.Match[str]], task: RetroTask) -> str | None:
    """Return the moves after the last marker that has any, without a proof that follows them."""
    end = len(text)
    for marker in reversed(markers):
        rest, end = text[marker.end() : end], marker.start()
        if task.contract == "set" and _GAME.search(rest.strip().partition("\n")[0]):
            rest = re.sub(f"{_GAME.pattern}.*", "", rest)  # Each ending stands before its game.
        block = _first_block(rest, is_list=task.contract == "set")
        if _plies(block) >= task.plies:
            return block
        if _plies(rest):
            return rest
    return None


def _first_block(text: str, *, is_list: bool) -> str:
    """Return the text up to its first moves, and the lines that go on with them."""
    lines = text.splitlines()
    first = next((n for n, line in enumerate(lines) if re.search(r"\d|O-O", line)), len(lines))

    def goes_on(line: str) -> bool:
        is_prose = _PROSE.search(_ASIDE.sub("", line))
        if not is_list:
            return bool(line.strip()) and not is_prose
        next_point = _BULLET.match(line) and _BULLET.match(lines[first])
        return not _GAME.search(line) and bool(next_point or not is_prose)

    return "\n".join([*lines[: first + 1], *takewhile(goes_on, lines[first + 1 :])])


def _plies(text: str) -> int:
    return sum(len(run.written) for run in runs(text))


def retro_tasks(folder: Path | str = SHIPPED) -> list[tuple[str, RetroTask]]:
    """Return each task of a generated set, after its prompt. By default, the shipped set's."""
    return [(prompt(task), task) for task in load_tasks(Path(folder))]


def terminal_reward(reply: str, task: RetroTask) -> float:
    """Return 1.0 if the reply's answer is right, else 0.0. It calls no model and reads no proof.

    The reply may be JSON with a field ``solution``, or plain text.
    """
    return float(grade_submission(submission(reply).text, task).correct)


def rubric_reward(marks: Iterable[tuple[int, float]], *, flawless: bool) -> float:
    """Return the reward for (weight, score) pairs whose weights sum to 100.

    ``flawless`` says that the ending is right and the proof complete. Otherwise the cap applies.
    """
    earned = sum(weight * score for weight, score in marks) / 100
    return earned if flawless else min(earned, FLAWED_CAP)
