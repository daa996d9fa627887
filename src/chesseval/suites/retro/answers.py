"""Find the submission in a reply, and the answer in the submission."""

import json
import re
from collections import deque
from itertools import takewhile
from typing import Any, Literal, NamedTuple

from chesseval.core.answers import FINAL_ANSWER, split_thinking
from chesseval.core.text import storable
from chesseval.retro.grades import TOO_LONG, Grade
from chesseval.retro.grading import grade_event_set, grade_events
from chesseval.retro.notation import MAX_ANSWER, runs
from chesseval.retro.replay import grade_game
from chesseval.retro.tasks import Task

_MOST_TRIED = 20
_MOST_REREAD = 2_000_000
"""Characters of broken JSON that are read in search of an object inside it."""
_MARKER = re.compile(
    FINAL_ANSWER + r"[*_` ]{0,4}(?:[:：]|$)|^[*#_ ]{0,8}answer[*_ ]{0,4}:", re.I | re.M
)
_PROSE = re.compile(r"\b(?!white|black|move|passant)[a-z]{4,}\b", re.I)
_ASIDE = re.compile(r"\([^()]{0,300}\)")
_BULLET = re.compile(r"\s{0,8}(?:[-*•]|\d{1,2}[.)])\s")
_GAME = re.compile(r"\b1\. ?\S{2,8} \S{2,8} 2\.")


class Submission(NamedTuple):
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
    return Submission(storable(solution), "json")


def json_object(text: str, field: str) -> dict[str, Any] | None:
    """Return the last JSON object that has this field, though prose or a fence surround it."""
    decoder, found, end, allowance = json.JSONDecoder(strict=False), None, 0, _MOST_REREAD
    for opening in deque(re.finditer(r'(?:^|\s|`)\{\s*"|\{\s*"' + field, text), maxlen=500):
        start = text.index("{", opening.start())
        if allowance < 0:
            break
        if start < end:
            continue
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            allowance -= getattr(error, "pos", len(text)) - start
            continue
        found = value if field in value else found
    return found


def grade_submission(text: str, task: Task) -> Grade:
    """Check the answer on a board. Which part is the answer never depends on the key."""
    if len(text) > MAX_ANSWER:
        return TOO_LONG
    answer = _answer(text, task)
    if task.contract == "game":
        return grade_game(answer, task.placement, task.plies)
    if task.contract == "suffix":
        return grade_events(answer, task.answers[0], task.placement)
    return grade_event_set(answer, task.answers, task.placement)


def _answer(text: str, task: Task) -> str:
    """Return the moves after the last marker that has any, without a proof that follows them."""
    end = len(text)
    for marker in reversed(deque(_MARKER.finditer(text), maxlen=_MOST_TRIED)):
        rest, end = text[marker.end() : end], marker.start()
        if _plies(block := _first_block(rest, is_list=task.contract == "set")) >= task.plies:
            return block
        if _plies(rest):
            return rest
    return text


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
