"""A judge model's labels for the failure taxonomy: buying them, and reading those that are stored.

The judge keeps a store of its own inside the results folder, so that its runs are never taken for
a benchmark's, and its cost never for a model's.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from chesseval.analysis.traces import JudgedMistakes, reasoning
from chesseval.analysis.traces.judging import INSTRUCTIONS, evidence, read_judgement
from chesseval.core.attempt import Attempt, Item, Job, Outcome, Verdict, unfinished
from chesseval.core.errors import Stopped, UsageError
from chesseval.core.hooks import Registry, hookimpl
from chesseval.core.request import Request, digest
from chesseval.core.result import Result
from chesseval.core.settings import Settings
from chesseval.core.suite import Model, Suite
from chesseval.report.spending import Spending, added_up
from chesseval.runner.broker import Broker
from chesseval.runner.run import Run
from chesseval.runner.store import Store

FOLDER = "trace-judge"
SUITE = "trace_judge"

Misses = Mapping[str, Callable[[], Attempt]]
"""By :func:`case_of`. Each is read from the store only when its turn comes."""


@dataclass(frozen=True)
class Judgements:
    """Judges' labels, and their names."""

    judge: str | None = None
    by_case: dict[str, JudgedMistakes] = field(default_factory=dict)

    def of(self, attempt: Attempt) -> JudgedMistakes | None:
        return self.by_case.get(case_of(attempt)) if self.by_case and attempt.own_calls else None


class JudgeRun(msgspec.Struct):
    spending: Spending
    asked: int
    unreadable: int
    errors: list[str]
    stopped: str
    """Why it ended early, if it did."""


def stored_judgements(store: Store) -> Judgements:
    """Return the latest labels of each miss, whichever judge gave them. Makes no call.

    ``store`` is the benchmark's. A label's offsets index the text that ``check_attempt`` checks.
    """
    if not Store.exists(store.folder / FOLDER):
        return Judgements()
    with closing(Store(store.folder / FOLDER)) as own:
        runs = sorted(own.runs(), key=lambda run: run.started)  # A merge appends old ones.
        results = (result for run in runs for result in own.results(run.id))
        latest = {result.item: result for result in results if result.data}
    judges = ", ".join(sorted({result.model for result in latest.values()}))
    by_case = {
        case: msgspec.convert(result.data, JudgedMistakes) for case, result in latest.items()
    }
    return Judgements(judges or None, by_case)


def case_of(attempt: Attempt) -> str:
    """Name a miss by what the judge sees, so that no run of the same reply is judged twice."""
    return digest(INSTRUCTIONS, _evidence(attempt))[:24]


def judge(spec: str, misses: Misses, settings: Settings) -> JudgeRun | None:
    """Have each miss labelled, unless it has been. ``settings.dir`` holds the judge's store."""
    registry = Registry(settings, Path.cwd())
    registry.register(suite := _Judging(settings, misses))
    broker = Broker(registry)
    name = broker.add_model(spec)
    jobs = [Job(SUITE, item.id, name, 1) for item in broker.listing(SUITE).items]
    broker.plan({SUITE: jobs}, [name])
    try:
        with suppress(Stopped):
            for job in jobs:
                _record(broker, suite, broker.attempt(job, SUITE))
    except BaseException:
        broker.stop("interrupted")
        raise
    finally:
        if broker.run:
            _finish(broker, broker.run)
    return _account(broker.run, name, len(jobs)) if broker.run else None


class _Judging(Suite):
    def __init__(self, settings: Settings, misses: Misses) -> None:
        super().__init__(settings)
        self._misses = misses

    @hookimpl
    def chesseval_suites(self) -> dict[str, Callable[[Settings], Suite]]:
        return {SUITE: lambda _: self}

    def items(self) -> Iterator[Item]:
        return map(Item, self._misses)

    async def attempt(self, item: Item, model: Model) -> None:
        prompt = _evidence(self._misses[item.id]())
        await model.ask(Request.of(prompt, system=INSTRUCTIONS, max_tokens=model.spec.usual_cap))

    def grade(self, attempt: Attempt) -> Verdict:
        if cut_short := unfinished(attempt):
            return cut_short
        text = _reasoning(self._misses[attempt.item.id]())
        if judgement := read_judgement(attempt.job.model, attempt.text, text):
            return Verdict(Outcome.CORRECT, data=msgspec.to_builtins(judgement))
        return Verdict(Outcome.FORMAT_ERROR)


def _reasoning(attempt: Attempt) -> str:
    found = reasoning(attempt.reply)
    return found.text if found else ""


def _evidence(attempt: Attempt) -> str:
    return evidence(attempt.item.prompt, attempt.item.expected, _reasoning(attempt), attempt.text)


def _record(broker: Broker, suite: Suite, attempt: Attempt) -> None:
    broker.record(Result.of(*suite.graded(attempt)))


def _finish(broker: Broker, run: Run) -> None:
    """Wait for the calls in flight, for they are paid. A second interrupt abandons them."""
    cause = run.info.cause
    broker.stop(cause or "the judging is over")
    with suppress(KeyboardInterrupt):
        broker.drain()
    broker.close()
    run.end(complete=not cause)


def _account(run: Run, name: str, asked: int) -> JudgeRun:
    with closing(run.store) as store:
        if run.usage_error:
            raise UsageError(run.info.cause)
        results = store.results(run.info.id)
        errors = [result.message for result in results if result.outcome is Outcome.ERROR]
        unreadable = sum(not result.data for result in results) - len(errors)
        [spent] = added_up(
            run.info, [name], store.charges(run.info.id), store.unanswered(run.info.id)
        )
        return JudgeRun(spent, asked, unreadable, errors, run.info.cause)
