"""The retro suites' part of a report: answers, proofs and rewards, each apart."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from statistics import fmean
from typing import Any, get_args

import chess

from chesseval.core.attempt import Outcome, Result
from chesseval.core.suite import Section
from chesseval.core.text import count
from chesseval.stats.intervals import out_of, percent, rate
from chesseval.suites.retro.answers import CLAIMED_IMPOSSIBLE
from chesseval.suites.retro.diagnostic import NO, YES
from chesseval.suites.retro.items import CLAIM, TaskKind, task_id_of
from chesseval.suites.retro.judge import ProofStatus
from chesseval.suites.retro.misses import NEAR_MISSES, men_right
from chesseval.suites.retro.verdicts import UNSURE, RetroRecord

_STATUSES = get_args(ProofStatus)
_MOST_REASONS = 3
_MEANINGS = {
    "legal_plies": "plies played legally",
    "men_right": "men on their squares",
    "suffix_right": "last plies right",
    "witnesses": "endings with a legal game",
}


def sections(results: list[Result], caveats: list[str]) -> list[Section]:
    """Return those tables that the results can fill, and then the notes on reading them."""
    claims = [result for result in results if _kind(result).contract == CLAIM]
    tasks = [result for result in results if _kind(result).contract != CLAIM]
    # A rate over failed calls would blame the model for them.
    has_intervals = not _error_count(results)
    found = []
    if tasks:
        found.append(_answers(tasks, has_intervals))
    if any(record.judge for record in _records(tasks)):
        found.append(_proofs(tasks, has_intervals))
    if near := _near_misses(tasks):
        found.append(near)
    if claims:
        found.append(_claims(claims))
    notes = [*_protocol_notes(results), *caveats]
    return [*found, Section("How to read these figures", notes=notes)] if found else []


def _answers(results: list[Result], has_intervals: bool) -> Section:
    groups = _by_row(results) | _by_row(results, _tier)
    rows = [
        [name, str(_task_count(group)), _right(group, has_intervals) + _error_note(group)]
        for name, group in groups.items()
    ]
    data = {
        name: {
            "tasks": _task_count(group),
            "attempts": len(group),
            "right": sum(map(_is_right, group)),
            "errors": _error_count(group),
        }
        for name, group in groups.items()
    }
    notes = list(_answer_notes(results))
    return Section("Answers, checked on a board", [["", "tasks", "right"], *rows], notes, data)


def _near_misses(results: list[Result]) -> Section | None:
    groups = _by_row(results, lambda kind: [kind.contract])
    data = {name: _mean_near_misses(group) for name, group in groups.items()}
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


def _mean_near_misses(results: list[Result]) -> dict[str, float]:
    means = {}
    for score in NEAR_MISSES:
        if shares := [result.scores[score] for result in results if score in result.scores]:
            means[score] = fmean(shares)
    return means


def _answer_notes(results: list[Result]) -> Iterator[str]:
    if denied := sum(result.detail == CLAIMED_IMPOSSIBLE.detail for result in results):
        say = "says" if denied == 1 else "say"
        yield f"{denied} of the answers {say} that the task has no solution. Every task has one."
    if flagged := sum(bool(record.review) for record in _records(results)):
        yield f"Flagged for review, as readable in two ways: {flagged} of the answers."
    if marked := sum(bool(record.check_marks) for record in _records(results)):
        yield f"A check mark is missing or wrong in {marked} of the answers, which fails none."
    if len({_kind(result).code for result in results}) == 2:
        yield "The suite's total pools the two conditions, and describes neither: quote these rows."
        yield _conditions_compared(results)


def _conditions_compared(results: list[Result]) -> str:
    """Count the tasks that were right with code only, and without it only."""
    is_right = defaultdict[tuple[str, int], dict[str, bool]](dict)
    for result in filter(_is_answered, results):
        is_right[task_id_of(result.item), result.trial][_kind(result).condition] = _is_right(result)
    pairs = [pair for pair in is_right.values() if len(pair) == 2]
    only_with = sum(pair["code"] and not pair["no-tools"] for pair in pairs)
    only_without = sum(pair["no-tools"] and not pair["code"] for pair in pairs)
    return (
        f"Answered in both conditions: {len(pairs)} of {len(is_right)} tasks and trials. "
        f"Right only with code: {only_with}. Right only without: {only_without}."
    )


def _proofs(results: list[Result], has_intervals: bool) -> Section:
    data = {name: _rewards(group, has_intervals) for name, group in _by_row(results).items()}
    if _unmarked(results):
        data = {name: rewards | {"mean": None, "interval": None} for name, rewards in data.items()}
    rows = [["", "proofs", "scored", "null reward", "mean reward"]]
    for name, rewards in data.items():
        proofs, mean = rewards["proof"].values(), rewards["mean"]
        rows.append(
            [
                name,
                "/".join(map(str, proofs)) if any(proofs) else "-",
                f"{rewards['scored']}/{rewards['attempts']}",
                str(rewards["null"]),
                "-" if mean is None else f"{percent(mean)}%",
            ]
        )
    notes = list(_proof_notes(results))
    return Section("Proofs and rewards", rows, notes, data, _judge_failure(results))


def _unmarked(results: list[Result]) -> Counter[str]:
    """Count why the judge's replies gave no reward, or nothing if any gave one."""
    judged = [record for record in _records(results) if record.rubric]
    if any(record.reward is not None for record in judged):
        return Counter()
    return _tally(record.null_reason for record in judged)


def _judge_failure(results: list[Result]) -> str:
    """Say why no proof was marked, if so. A judge that was only unsure has not failed."""
    reasons = _unmarked(results)
    if not reasons or UNSURE in reasons:
        return ""
    [(reason, _)] = reasons.most_common(1)
    return (
        f"no proof was marked, so there is no mean reward ({reason}). "
        "The answers are stored: run again, or name another judge with --chess-judge."
    )


def _rewards(results: list[Result], has_intervals: bool) -> dict[str, Any]:
    records = _records(results)
    scored = [
        (result.group, record.reward)
        for result, record in zip(results, records, strict=True)
        if record.reward is not None
    ]
    statuses = Counter[str](record.proof for record in records if record.proof)
    # With no proof marked, the games and the empty replies would pass for the whole row.
    has_mean = scored and not _unmarked(results)
    return {
        "attempts": len(results),
        "proof": {status: statuses[status] for status in _STATUSES},
        "scored": len(scored),
        "null": len(results) - len(scored),
        "mean": fmean(reward for _, reward in scored) if has_mean else None,
        "interval": rate(scored) if has_intervals and has_mean else None,
    }


def _proof_notes(results: list[Result]) -> Iterator[str]:
    yield "Proofs are counted as complete/incomplete/false step/unresolved."
    judges = " and ".join(sorted(_tally(record.judge for record in _records(results))))
    yield f"A game's reward is 1 or 0. The others are the opinion of {judges}."
    if origins := _tally(record.rubric_origin for record in _records(results)):
        listed = (f"{origin} ({number})" for origin, number in sorted(origins.items()))
        yield f"Rubrics: {'; '.join(listed)}."
    reasons = _tally(record.null_reason for record in _records(results))
    if errors := _error_count(results):
        reasons["the model's call failed"] += errors
    if reasons:
        yield (
            f"The means leave out {count(reasons.total(), 'null reward')}, and so may be too high "
            "or too low. A rerun asks again where a call or a judge failed."
        )
    for reason, number in reasons.most_common(_MOST_REASONS):
        yield f"{number} null: {reason}"


def _claims(results: list[Result]) -> Section:
    data = {name: _claim_counts(group) for name, group in _by_row(results, _tier_and_all).items()}
    rows = [
        [name, *(f"{right}/{asked}" for right, asked in counts.values())]
        for name, counts in data.items()
    ]
    header = ["", "true accepted", "false rejected", "both right"]
    note = (
        "Each task has one true and one false claim. A constant answer never gets both right; "
        "a coin does so one time in four."
    )
    notes = [note]
    if lone := sum(len(pair) == 1 for pair in _claim_pairs(results)):
        notes.append(
            f"The last column leaves out {count(lone, 'task')} with only one claim answered. "
            "A sample or a limit parts the claims: -k can select whole tasks."
        )
    return Section("Is the ending forced?", [header, *rows], notes, data)


def _claim_pairs(results: list[Result]) -> Iterable[list[bool]]:
    """Return whether each claim is right, by task, condition and trial."""
    pairs = defaultdict(list)
    for result in results:
        pairs[task_id_of(result.item), _kind(result).code, result.trial].append(_is_right(result))
    return pairs.values()


def _claim_counts(results: list[Result]) -> dict[str, tuple[int, int]]:
    hits = {
        "true": [_is_right(result) for result in results if result.expected == YES],
        "false": [_is_right(result) for result in results if result.expected == NO],
        "pairs": [all(pair) for pair in _claim_pairs(results) if len(pair) == 2],
    }
    return {name: (sum(values), len(values)) for name, values in hits.items()}


def _protocol_notes(results: list[Result]) -> Iterator[str]:
    """Say where the attempts departed from the paper's protocol."""
    answered = list(filter(_is_answered, results))
    records, total = _records(answered), count(len(answered), "answered attempt")
    if blind := sum(not record.image for record in records):
        yield f"{blind} of {total} had text and no picture: the model could not take one."
    if free := sum(not record.schema for record in records):
        yield f"{free} of {total} had no JSON schema: the model could not take one."
    if caps := _tally(record.max_tokens for record in records):
        yield f"{caps.total()} of {total} had a token cap ({' and '.join(sorted(caps))})."
    if offered := [result for result in answered if _kind(result).code]:
        used = sum(bool(record.code_runs) for record in _records(offered))
        yield f"Code was run in {used} of the {count(len(offered), 'attempt')} that could run it."
    if errors := _error_count(results):
        yield f"{count(errors, 'attempt')} ended in a failed call: counted, and never as right."


def _contract_and_all(kind: TaskKind) -> list[str]:
    return [kind.contract, "all"]


def _tier(kind: TaskKind) -> list[str]:
    return [f"tier {kind.tier}"] if kind.tier else []


def _tier_and_all(kind: TaskKind) -> list[str]:
    return [*_tier(kind), "all"]


def _by_row(
    results: list[Result], labels: Callable[[TaskKind], list[str]] = _contract_and_all
) -> dict[str, list[Result]]:
    """Group results into a table's rows. No row mixes conditions, or a user's tasks with ours."""
    groups = defaultdict(list)
    for result in results:
        kind = _kind(result)
        for label in labels(kind):
            name = f"{'own ' if kind.own else ''}{label}, {kind.condition}"
            groups[kind.own, kind.code, label == "all", name].append(result)
    return {key[-1]: groups[key] for key in sorted(groups)}


def _right(results: list[Result], has_intervals: bool) -> str:
    hits = [(result.group, _is_right(result)) for result in results]
    return out_of(hits) if has_intervals else f"{sum(hit for _, hit in hits)}/{len(hits)}"


def _error_note(results: list[Result]) -> str:
    errors = _error_count(results)
    return f" ({count(errors, 'error')})" if errors else ""


def _kind(result: Result) -> TaskKind:
    return TaskKind.of(result.task_type)


def _task_count(results: list[Result]) -> int:
    return len({task_id_of(result.item) for result in results})


def _is_right(result: Result) -> bool:
    return result.outcome is Outcome.CORRECT


def _is_answered(result: Result) -> bool:
    return result.outcome is not Outcome.ERROR


def _error_count(results: list[Result]) -> int:
    return len(results) - sum(map(_is_answered, results))


def _records(results: list[Result]) -> list[RetroRecord]:
    return [RetroRecord.of(result) for result in results]


def _tally(values: Iterable[object]) -> Counter[str]:
    """Count the values that are set, by their text."""
    return Counter(str(value) for value in values if value)
