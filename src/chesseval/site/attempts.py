"""Turn one model's attempts at one suite into what the pages show. Any process can do this."""

import signal
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import asdict

from chesseval.core.attempt import CORRECT, OWN_TESTS, Attempt, Outcome, Result, Score
from chesseval.core.messages import Feature, digest
from chesseval.core.plugins import Plugins
from chesseval.core.suite import Section
from chesseval.report.series import SeriesRow
from chesseval.report.text import score_text
from chesseval.site.fallback import FallbackPresenter
from chesseval.site.folder import SiteDraft
from chesseval.site.marks import coverage
from chesseval.site.mistakes import MistakeIndex
from chesseval.site.pages import shortened
from chesseval.site.presenter import Presenter
from chesseval.site.privacy import public
from chesseval.site.search import SearchIndex
from chesseval.store.store import Store
from chesseval.traces.judge import Judgements
from chesseval.traces.report import TraceCounter
from chesseval.traces.text import trace_sections

# The fields of a result that an item's page shows, and those that a list of attempts shows.
_BRIEF = ("trial", "paper", "audited", "detail", "fidelity", "cost_usd", "cost_source")
_SHOWN = (*_BRIEF, "answer", "input_tokens", "output_tokens", "reasoning_tokens", "latency_s")
_LISTED = (*_BRIEF, "category", "task_type", "output_tokens")
_LISTED_WIDTH = 160


class ModelAttempts(NamedTuple):
    """The attempts to be shown, with all that is needed to show them."""

    suite: str
    label: str
    presenter: object
    rows: list[SeriesRow]
    """In the order of their pages' ids."""
    score_types: dict[str, Score]
    judgements: Judgements
    spool: Path
    """Where each attempt waits, as a line of JSON, until its item's file is written."""


class ShownAttempts(NamedTuple):
    """What a model's own page needs of its attempts."""

    listed: list[dict[str, Any]]
    mistakes: dict[str, Any]
    texts: dict[str, str | int]
    checks: list[Section]
    files: list[str]
    warnings: list[str]


class Spooled(Struct):
    """An attempt as its item's file holds it."""

    question: str
    """What attempts have in common if they were asked in the same words."""
    attempt: Raw


def page_id(result: Result, presenter: Presenter) -> str:
    """Return the id of an attempt's page. A test's id holds a model's name, which may be a path."""
    return public(result.item) if result.suite == OWN_TESTS else presenter.page_of(result)


def show(model: ModelAttempts, store: Store, root: Path, plugins: Plugins) -> ShownAttempts:
    """Write the spool, the search's texts and the examples of mistakes, an attempt at a time."""
    draft, key, counter = SiteDraft(root), (model.suite, model.label), TraceCounter(store)
    presenter = FallbackPresenter(model.suite, model.presenter, plugins)
    mistakes, search, listed = MistakeIndex(draft, key), SearchIndex(draft, key), []
    with model.spool.open("wb") as spool:
        for row, (attempt, turns) in zip(model.rows, counter.check_all(model.rows), strict=True):
            result, item = row.result, page_id(row.result, presenter)
            view = presenter.attempt_view(attempt, turns)
            checks = [check for check in turns if check]
            view.facts = [*_scores(result, model.score_types), *view.facts]
            view.checked = coverage(checks, model.judgements.of(attempt))
            question, message = _question(attempt, result), _message(result)
            common = {"outcome": presenter.outcome(result), "question": question}
            shown = {name: getattr(result, name) for name in _SHOWN} | common | asdict(view)
            encoded = msgspec.json.encode(shown | {"label": model.label, "message": message})
            spool.write(msgspec.json.encode(Spooled(question, Raw(encoded))) + b"\n")
            marks = {
                "item": item,
                "version": row.version,
                "graded": result.outcome,
                "unsound": view.unsound,
                "faults": sum(check.trace.mistakes for check in checks) if checks else None,
                "taken_back": any(check.trace.corrections for check in checks),
            }
            listed.append(_listed(result, message, presenter.columns(result)) | common | marks)
            mistakes.add(item, result.trial, view, checks)
            search.add(item, result.trial, view)
    traces = counter.counted(model.label, model.suite, [], model.judgements)
    sections = list(trace_sections(traces, model.judgements.judge))
    examples, texts = mistakes.close(), search.close()
    return ShownAttempts(listed, examples, texts, sections, draft.files, plugins.warnings)


def show_in_worker(model: ModelAttempts, folder: Path, root: Path) -> ShownAttempts:
    """Call :func:`show` in another process, which opens the store for itself."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The command reports Ctrl-C, and only once.
    with closing(Store(folder)) as store:
        return show(model, store, root, Plugins())


def _scores(result: Result, score_types: dict[str, Score]) -> Iterator[tuple[str, str]]:
    for name, score in score_types.items():
        if name in result.scores and name != CORRECT:
            yield name.replace("_", " "), score_text(result.scores[name], score)


def _question(attempt: Attempt, result: Result) -> str:
    """Return a digest of the item, and of the words in which it was first put to the model."""
    requests = [call.request for call in attempt.own_calls[:1]]
    words = ((request.as_text(), Feature.IMAGES in request.features) for request in requests)
    return digest(result.fingerprint, *words)[:12]


def _message(result: Result) -> str:
    """Return a verdict's message, fit to publish. An error or a user's test may say anything."""
    ours = result.outcome is not Outcome.ERROR and result.suite != OWN_TESTS
    return result.message if ours else public(result.message)


def _listed(result: Result, message: str, columns: dict[str, str]) -> dict[str, Any]:
    return {name: getattr(result, name) for name in _LISTED} | {
        "message": shortened(message, _LISTED_WIDTH),
        "columns": {title: shortened(text, _LISTED_WIDTH) for title, text in columns.items()},
    }
