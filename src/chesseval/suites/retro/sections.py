"""The retro suites' part of a report: answers, proofs and rewards, each apart."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from statistics import fmean
from typing import Any

import chess

from chesseval.core.attempt import Outcome, Result
from chesseval.core.suite import Section
from chesseval.core.text import count
from chesseval.stats.intervals import out_of, percent, rate
from chesseval.suites.retro.answers import CLAIMED_IMPOSSIBLE
from chesseval.suites.retro.items import CLAIM, TaskKind, task_of
from chesseval.suites.retro.misses import NEAR_MISSES, men_right
from chesseval.suites.retro.verdicts import UNSURE, RetroRecord

Cells = dict[str, list[Result]]

_STATUSES = ("complete", "incomplete", "false_step", "unresolved")
_MOST_REASONS = 3
_MEANINGS = {
    "legal_plies": "plies played legally",
    "men_right": "men on their squares",
    "suffix_right": "last plies right",
    "witnesses": "endings with a legal game",
}


def sections(results: list[Result], caveats: list[str]) -> list[Section]:
    claims = [result for result in results if _kind(result).contract == CLAIM]
    tasks = [result for result in results if _kind(result).contract != CLAIM]
    rated = not _errors(results)  # A rate over failed calls would blame the model for them.
    found = []
    if tasks:
        found.append(_answers(tasks, rated))
    if any(record.judge for record in _records(tasks)):
        found.append(_proofs(tasks, rated))
    if near := _near_misses(tasks):
        found.append(near)
    if claims:
        found.append(_claims(claims))
    notes = [*_protocol(results), *caveats]
    return [*found, Section("How to read these figures", notes=notes)] if found else []


def _answers(results: list[Result], rated: bool) -> Section:
    cells = _cells(results) | _cells(results, _tier)
    rows = [
        [name, str(_tasks(cell)), _right(cell, rated) + _error_note(cell)]
        for name, cell in cells.items()
    ]
    data = {
        name: {
            "tasks": _tasks(cell),
            "attempts": len(cell),
            "right": sum(map(_is_right, cell)),
            "errors": _errors(cell),
        }
        for name, cell in cells.items()
    }
    notes = list(_answer_notes(results))
    return Section("Answers, checked on a board", [["", "tasks", "right"], *rows], notes, data)


def _near_misses(results: list[Result]) -> Section | None:
    data = {
        name: {
            score: fmean(shares)
            for score in NEAR_MISSES
            if (shares := [r.scores[score] for r in cell if score in r.scores])
        }
        for name, cell in _cells(results, lambda kind: [kind.contract]).items()
    }
    rows = [
        [name, _MEANINGS[score], f"{percent(mean)}%"]
        for name, means in data.items()
        for score, mean in means.items()
    ]
    notes = ["These are means over the answered attempts, checked on a board."]
    if games := [record for record in _records(results) if record.contract == "game"]:
        at_start = fmean(men_right(chess.Board(), game.placement) for game in games)
        notes.append(f"Before any move, {percent(at_start)}% of the men stand right.")
    return Section("Near misses", [["", "share of", "mean"], *rows], notes, data) if rows else None


def _answer_notes(results: list[Result]) -> Iterator[str]:
    if denied := sum(result.detail == CLAIMED_IMPOSSIBLE.detail for result in results):
        yield f"{denied} of the answers say that the task has no solution. Every task has one."
    if flagged := sum(bool(record.review) for record in _records(results)):
        yield f"Flagged for review, as readable in two ways: {flagged} of the answers."
    if marked := sum(bool(record.check_marks) for record in _records(results)):
        yield f"A check mark is missing or wrong in {marked} of the answers, which fails none."
    sides = defaultdict[tuple[str, int], dict[bool, bool]](dict)
    for result in filter(_is_answered, results):
        sides[task_of(result.item), result.trial][_kind(result).code] = _is_right(result)
    if len({_kind(result).code for result in results}) == 2:
        yield "The suite's total pools the two conditions, and describes neither: quote these rows."
        pairs = Counter((side[False], side[True]) for side in sides.values() if len(side) == 2)
        yield (
            f"Answered in both conditions: {pairs.total()} of {len(sides)} tasks and trials. Right "
            f"only with code: {pairs[False, True]}. Right only without: {pairs[True, False]}."
        )


def _proofs(results: list[Result], rated: bool) -> Section:
    data = {name: _rewards(cell, rated) for name, cell in _cells(results).items()}
    if _unmarked(results):
        data = {name: cell | {"mean": None, "interval": None} for name, cell in data.items()}
    statuses = ["/".join(str(cell["proof"][s]) for s in _STATUSES) for cell in data.values()]
    rows = [
        [
            name,
            "-" if not any(cell["proof"].values()) else status,
            f"{cell['scored']}/{cell['attempts']}",
            str(cell["null"]),
            "-" if cell["mean"] is None else f"{percent(cell['mean'])}%",
        ]
        for (name, cell), status in zip(data.items(), statuses, strict=True)
    ]
    header = ["", "proofs", "scored", "null reward", "mean reward"]
    notes = list(_proof_notes(results))
    return Section("Proofs and rewards", [header, *rows], notes, data, _judge_failure(results))


def _unmarked(results: list[Result]) -> Counter[str]:
    """Count why the judge's replies gave no reward, or nothing if any gave one."""
    judged = [record for record in _records(results) if record.rubric]
    is_marked = any(record.reward is not None for record in judged)
    return _tally(record.null_reason for record in judged if not is_marked)


def _judge_failure(results: list[Result]) -> str:
    """A judge that was unsure has not failed, and would not be asked again."""
    reasons = _unmarked(results)
    if not reasons or UNSURE in reasons:
        return ""
    [(reason, _)] = reasons.most_common(1)
    return (
        f"no proof was marked, so there is no mean reward ({reason}). "
        "The answers are stored: run again, or name another judge with --chess-judge."
    )


def _rewards(results: list[Result], rated: bool) -> dict[str, Any]:
    records = _records(results)
    scored = [
        (result.group, record.reward)
        for result, record in zip(results, records, strict=True)
        if record.reward is not None
    ]
    statuses = Counter[str](record.proof for record in records if record.proof)
    # With no proof marked, the games and the empty replies would pass for the whole row.
    telling = scored and not _unmarked(results)
    return {
        "attempts": len(results),
        "proof": {status: statuses[status] for status in _STATUSES},
        "scored": len(scored),
        "null": len(results) - len(scored),
        "mean": fmean(reward for _, reward in scored) if telling else None,
        "interval": rate(scored) if rated and telling else None,
    }


def _proof_notes(results: list[Result]) -> Iterator[str]:
    yield "Proofs are counted as complete/incomplete/false step/unresolved."
    judges = " and ".join(sorted(_tally(record.judge for record in _records(results))))
    yield f"A game's reward is 1 or 0. The others are the opinion of {judges}."
    if origins := _tally(record.rubric_origin for record in _records(results)):
        yield f"Rubrics: {'; '.join(f'{name} ({n})' for name, n in sorted(origins.items()))}."
    reasons = _tally(record.null_reason for record in _records(results)) + Counter(
        {"the model's call failed": _errors(results)}
    )
    if reasons:
        yield (
            f"The means leave out {count(reasons.total(), 'null reward')}, and so may be too high "
            "or too low. A rerun asks again where a call or a judge failed."
        )
    for reason, number in reasons.most_common(_MOST_REASONS):
        yield f"{number} null: {reason}"


def _claims(results: list[Result]) -> Section:
    data = {name: _claim_counts(cell) for name, cell in _cells(results, _tier_or_all).items()}
    rows = [[name, *(f"{a}/{b}" for a, b in cell.values())] for name, cell in data.items()]
    header = ["", "true accepted", "false rejected", "both right"]
    note = "Each task has one true and one false claim. A constant answer never gets both right; "
    note += "a coin does so one time in four."
    return Section("Is the ending forced?", [header, *rows], [note], data)


def _claim_counts(results: list[Result]) -> dict[str, tuple[int, int]]:
    pairs = defaultdict(list)
    for result in results:
        pairs[task_of(result.item), result.trial].append(_is_right(result))
    hits = {
        "true": [_is_right(result) for result in results if result.expected == "yes"],
        "false": [_is_right(result) for result in results if result.expected == "no"],
        "pairs": [all(pair) for pair in pairs.values() if len(pair) == 2],
    }
    return {name: (sum(values), len(values)) for name, values in hits.items()}


def _protocol(results: list[Result]) -> Iterator[str]:
    """Say where the attempts departed from the paper's protocol."""
    answered = list(filter(_is_answered, results))
    total = count(len(answered), "answered attempt")
    if blind := len(answered) - sum(bool(record.image) for record in _records(answered)):
        yield f"{blind} of {total} had text and no picture: the model could not take one."
    if free := len(answered) - sum(bool(record.schema) for record in _records(answered)):
        yield f"{free} of {total} had no JSON schema: the model could not take one."
    if capped := sum(bool(record.max_tokens) for record in _records(answered)):
        caps = " and ".join(sorted(_tally(record.max_tokens for record in _records(answered))))
        yield f"{capped} of {total} had a token cap ({caps})."
    if offered := [result for result in answered if _kind(result).code]:
        used = sum(bool(record.code_runs) for record in _records(offered))
        yield f"Code was run in {used} of the {count(len(offered), 'attempt')} that could run it."
    if errors := _errors(results):
        yield f"{count(errors, 'attempt')} ended in a failed call: counted, and never as right."


def _contract(kind: TaskKind) -> list[str]:
    return [kind.contract, "all"]


def _tier(kind: TaskKind) -> list[str]:
    return [f"tier {kind.tier}"] if kind.tier else []


def _tier_or_all(kind: TaskKind) -> list[str]:
    return [*_tier(kind), "all"]


def _cells(results: list[Result], labels: Callable[[TaskKind], list[str]] = _contract) -> Cells:
    """Group results into a table's rows. No row mixes conditions, or a user's tasks with ours."""
    cells = defaultdict(list)
    for result in results:
        kind = _kind(result)
        for label in labels(kind):
            name = f"{'own ' if kind.own else ''}{label}, {kind.condition}"
            cells[kind.own, kind.code, label == "all", name].append(result)
    return {key[-1]: cells[key] for key in sorted(cells)}


def _right(results: list[Result], rated: bool) -> str:
    hits = [(result.group, _is_right(result)) for result in results]
    return out_of(hits) if rated else f"{sum(hit for _, hit in hits)}/{len(hits)}"


def _error_note(results: list[Result]) -> str:
    errors = _errors(results)
    return f" ({count(errors, 'error')})" if errors else ""


def _kind(result: Result) -> TaskKind:
    return TaskKind.of(result.task_type)


def _tasks(results: list[Result]) -> int:
    return len({task_of(result.item) for result in results})


def _is_right(result: Result) -> bool:
    return result.outcome is Outcome.CORRECT


def _is_answered(result: Result) -> bool:
    return result.outcome is not Outcome.ERROR


def _errors(results: list[Result]) -> int:
    return len(results) - sum(map(_is_answered, results))


def _records(results: list[Result]) -> list[RetroRecord]:
    return [RetroRecord.of(result) for result in results]


def _tally(values: Iterable[object]) -> Counter[str]:
    return Counter(str(value) for value in values if value)
