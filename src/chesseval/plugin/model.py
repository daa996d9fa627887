"""The object behind the ``chess_model`` and ``chess_provider`` fixtures."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec
import pytest
from msgspec.structs import replace

from chesseval.core.attempt import OWN_TESTS, Attempt, Item, Job, own_item
from chesseval.core.errors import ProviderError, Stopped, UsageError
from chesseval.core.hooks import Registry
from chesseval.core.request import Request, digest
from chesseval.core.suite import Graded
from chesseval.core.text import one_line
from chesseval.plugin.cases import Case, function_of
from chesseval.plugin.link import Link


@dataclass
class AttemptLog:
    """What one test has asked so far."""

    nodeid: str
    case: Case
    graded: dict[Job, Graded] = field(default_factory=dict)
    asked: dict[Job, Attempt] = field(default_factory=dict)
    turns: Counter[Job] = field(default_factory=Counter)
    stopped: Stopped | None = None


class ChessModel:
    def __init__(self, name: str, sheet: AttemptLog, link: Link, registry: Registry) -> None:
        self.name = name
        self._sheet = sheet
        self._link = link
        self._registry = registry

    def __repr__(self) -> str:
        return f"<ChessModel {self.name}>"

    def attempt(self, item: Item) -> Attempt:
        """Return this model's graded attempt at ``chess_item``, from the store if it is there."""
        __tracebackhide__ = True
        sheet, case = self._sheet, self._sheet.case
        if case.suite is None or item != case.item:
            raise UsageError(
                "attempt() takes the chess_item of a marked test; ask() takes any prompt"
            )
        job = Job(case.suite, item.id, self.name, case.trial)
        suite = self._registry.suite(case.suite)
        try:
            attempt = self._link.attempt(job, function_of(sheet.nodeid))
        except Stopped as stopped:
            sheet.stopped, attempt = stopped, Attempt(job, item, error=str(stopped))
        except pytest.fail.Exception as timeout:
            sheet.graded[job] = suite.graded(Attempt(job, item, error=_cut_short(timeout)))
            raise
        if attempt.error is None and (data := suite.analyse(attempt, self._recall)) is not None:
            attempt = replace(attempt, data=data)
            self._link.amend(job, data)
        sheet.graded[job] = suite.graded(attempt)
        if self._registry.settings.check_traces:
            from chesseval.analysis.traces import check_turns

            check_turns(attempt, self._recall)
        return _answered(sheet.graded[job].attempt)

    def ask(self, prompt: str | Request, **fields: Any) -> Attempt:
        """Ask anything. ``fields`` are those of :class:`Request`, such as ``system``.

        The same prompt, asked again in one test, is a new sample.
        """
        __tracebackhide__ = True
        sheet = self._sheet
        request = (
            Request.of(prompt, **fields) if isinstance(prompt, str) else replace(prompt, **fields)
        )
        job = Job(OWN_TESTS, sheet.nodeid, self.name, sheet.case.trial)
        try:
            sheet.asked[job] = self._link.ask(job, request, sheet.turns[job])
        except Stopped as stopped:
            sheet.stopped = stopped
            raise
        except pytest.fail.Exception as timeout:
            so_far = sheet.asked.get(job) or Attempt(job, own_item(job, request))
            sheet.asked[job] = replace(so_far, error=_cut_short(timeout))
            raise
        sheet.turns[job] += 1
        return _answered(sheet.asked[job])

    def _recall(self, key: object, work: Callable[[], Any]) -> Any:
        if (analysis := self._link.analysis(digest(key))) is None:
            analysis = msgspec.json.encode(work())
            self._link.save_analysis(digest(key), analysis)
        return msgspec.json.decode(analysis)


def _cut_short(timeout: BaseException) -> str:
    """Only another plugin's signal handler can fail a test while it waits for a model."""
    return f"the test was ended while it waited for the model: {one_line(str(timeout))}"


def _answered(attempt: Attempt) -> Attempt:
    __tracebackhide__ = True
    if attempt.error is not None:
        raise ProviderError(attempt.error)
    return attempt
