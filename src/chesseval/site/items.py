"""An item with every model's attempt at it. Only one item's traces are in memory at a time."""

from collections import defaultdict
from typing import Any

from msgspec.structs import asdict

from chesseval.core.attempt import OWN_TESTS, Attempt, Outcome, Result
from chesseval.core.messages import Feature
from chesseval.report.series import SeriesRow
from chesseval.site.marks import coverage
from chesseval.site.models import ModelPage
from chesseval.site.pages import ItemView, shortened
from chesseval.site.privacy import public
from chesseval.traces.judge import Judgements

_BRIEF = ("trial", "paper", "audited", "detail", "fidelity", "cost_usd", "cost_source")
_SHOWN = (*_BRIEF, "answer", "input_tokens", "output_tokens", "reasoning_tokens", "latency_s")
_LISTED = (*_BRIEF, "category", "task_type", "output_tokens")
_LISTED_WIDTH = 160

ShownAttempt = tuple[ModelPage, SeriesRow]


def entries(models: list[ModelPage]) -> dict[str, list[ShownAttempt]]:
    """Return the attempts at each item of one suite."""
    found = defaultdict(list)
    for model in models:
        for row in model.series.rows.values():
            found[_id(row.result, model)].append((model, row))
    return found


def page(entries: list[ShownAttempt], judgements: Judgements) -> dict[str, Any]:
    """Return an item's data, and give each model the row that lists its attempt."""
    first, presenter = entries[0][1].result, entries[0][0].presenter
    item = _id(first, entries[0][0])
    questions: dict[object, ItemView] = {}
    attempts = []
    for model, row in entries:
        result, (attempt, turns) = row.result, model.traces.check(row)
        asked = _asked(attempt, result)
        if asked not in questions:
            questions[asked] = presenter.item_view(attempt)
        reading, checks = presenter.attempt_view(attempt, turns), list(filter(None, turns))
        reading.facts = [*model.scores_of(result), *reading.facts]
        reading.checked = coverage(checks, judgements.of(attempt))
        outcome = {"outcome": presenter.outcome(result)}
        shown = {name: getattr(result, name) for name in _SHOWN} | {"message": _message(result)}
        place = {"label": model.label, "question": list(questions).index(asked)}
        attempts.append(shown | outcome | place | asdict(reading))
        marks = {
            "item": item,
            "version": row.version,
            "graded": result.outcome,
            "unsound": reading.unsound,
            "flagged": bool(questions[asked].findings),
            "faults": sum(check.trace.mistakes for check in checks) if checks else None,
            "taken_back": any(check.trace.corrections for check in checks),
        }
        model.rows.append(_listed(result, presenter.columns(result)) | outcome | marks)
        model.mistakes.add(item, result.trial, reading, checks)
        model.search.add(item, result.trial, reading)
    tags = dict.fromkeys([first.category, first.task_type.replace("_", " ")])
    head: dict[str, Any] = {"suite": first.suite, "id": item, "tags": list(tags)}
    head["lists_moves"] = presenter.lists_moves
    return head | {"questions": list(questions.values()), "attempts": attempts}


def _asked(attempt: Attempt, result: Result) -> object:
    """What attempts have in common if they were asked in the same words."""
    requests = [call.request for call in attempt.own_calls[:1]]
    return result.fingerprint, *((r.as_text(), Feature.IMAGES in r.features) for r in requests)


def _id(result: Result, model: ModelPage) -> str:
    """A test's id holds its model's name, which may be a path."""
    return public(result.item) if result.suite == OWN_TESTS else model.presenter.page_of(result)


def _message(result: Result) -> str:
    """A suite's verdict speaks of the answer. An error or a user's assertion may say anything."""
    ours = result.outcome is not Outcome.ERROR and result.suite != OWN_TESTS
    return result.message if ours else public(result.message)


def _listed(result: Result, columns: dict[str, str]) -> dict[str, Any]:
    return {name: getattr(result, name) for name in _LISTED} | {
        "message": shortened(_message(result), _LISTED_WIDTH),
        "columns": {title: shortened(text, _LISTED_WIDTH) for title, text in columns.items()},
    }
