import json

import pytest

from chesseval import Settings
from chesseval.core.attempt import Job, Result
from chesseval.core.registry import Registry
from chesseval.runner.broker import Broker
from chesseval.runner.plan import Plan
from tests.support.bench import BENCHMARKS


@pytest.fixture
def session(bench):
    """Run a benchmark's own module in a real pytest session."""

    def session(suite, *args, models=()):
        name = f"test_{suite}.py"
        bench.write(name, (BENCHMARKS / name).read_text("utf-8"))
        return bench.run(name, "-rfEs", *args, models=models)

    return session


@pytest.fixture
def attempt(tmp_path):
    """Attempt items through a real broker and store, in this process, and return the results."""

    def attempt(spec, *ids, suite="retrochessbench", **settings):
        registry = Registry(Settings(model=(spec,), dir=tmp_path / "results", **settings))
        with Broker(registry) as broker:
            [model], items = broker.models(), broker.listing(suite).items
            ids = ids or [item.id for item in items if not item.skip]
            jobs = [Job(suite, id, model, 1) for id in ids]
            broker.plan(Plan({"test": jobs}, [model]))
            attempts = [broker.attempt(job, "test") for job in jobs]
            return [Result.of(*registry.suite(suite).graded(one)) for one in attempts]

    return attempt


@pytest.fixture
def write(tmp_path):
    def write(*rows, name="mine.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def report():
    """The text of a suite's sections, made with default settings as `chesseval report` does."""

    def report(results):
        sections = Registry(Settings()).suite(results[0].suite).sections(results)
        lines = (line for s in sections for line in (s.title, *map(" | ".join, s.rows), *s.notes))
        return "\n".join(lines)

    return report
