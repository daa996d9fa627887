"""Which jobs start, and when their calls may leave."""

import asyncio
from types import SimpleNamespace

import pytest

from chesseval import Request, Usage
from chesseval.core.attempt import Job
from chesseval.runner import limits
from chesseval.runner.limits import Limiter, Pacer
from chesseval.runner.scheduling import Scheduler


def jobs(model, number):
    return [Job("toy", f"q{item}", model, 1) for item in range(number)]


async def settled():
    for _ in range(20):
        await asyncio.sleep(0)


def started_jobs(planned, *, lookahead=None, stuck=(), claimed=()):
    """Return the jobs that start. Those of a ``stuck`` model never end."""
    started = []

    async def work(job):
        started.append(job)
        if job.model in stuck:
            await asyncio.Future()

    async def run():
        scheduler = Scheduler(work, lambda model: 2, lookahead)
        scheduler.add(planned)
        for job in claimed:
            await scheduler.claim(job)
        await settled()
        scheduler.clear()

    asyncio.run(run())
    return started


def test_slow_model_holds_up_no_other():
    started = started_jobs(jobs("slow", 5) + jobs("quick", 5), stuck=["slow"])
    assert set(started) == {*jobs("slow", 2), *jobs("quick", 5)}


def test_lookahead_bounds_the_jobs_that_no_test_has_asked_for():
    planned = jobs("a", 9)
    assert started_jobs(planned, lookahead=3) == planned[:3]
    assert started_jobs(planned, lookahead=3, claimed=planned[:2]) == planned[:5]


def test_claimed_job_starts_out_of_turn_and_only_once():
    planned = jobs("a", 5)
    started = started_jobs(planned, claimed=[planned[4], planned[4]])
    assert (started[2], len(started)) == (planned[4], 5)


def test_limit_halves_once_for_calls_refused_together_and_grows_back():
    async def run():
        limiter = Limiter(8)
        rounds = [await limiter.acquire() for _ in range(8)]
        for call_round in rounds:
            limiter.shrink(call_round)
            limiter.release()
        assert limiter.limit == 4
        for _ in range(4):
            limiter.grow()
        waiting = [asyncio.create_task(limiter.acquire()) for _ in range(8)]
        await settled()
        return sum(task.done() for task in waiting)

    assert asyncio.run(run()) == 5


@pytest.fixture
def departures(monkeypatch):
    """Return when each of some calls leaves, on a clock that only sleeping moves."""
    now = 0.0

    async def sleep(seconds):
        nonlocal now
        now += max(seconds, 1e-9)

    monkeypatch.setattr(limits, "monotonic", lambda: now)
    # Other threads must keep the real sleep.
    monkeypatch.setattr(limits, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": sleep}))

    async def run(pacer, usages):
        times = []
        for usage in usages:
            expected = await pacer.wait(Request.of("x" * 300, max_tokens=900))
            times.append(round(now, 3))
            pacer.settle(expected, usage)
        return times

    return lambda pacer, usages: asyncio.run(run(pacer, usages))


@pytest.mark.parametrize(
    ("rpm", "tpm", "usage", "times"),
    [
        (None, None, Usage(100, 100), [0, 0, 0]),
        (30, None, Usage(100, 100), [0, 2, 4]),
        (None, 6000, Usage(100, 100), [0, 2, 4]),
        (None, 6000, Usage(100, 1900), [0, 20, 40]),
        (None, 6000, Usage(), [0, 10, 20]),
        (12, 6000, Usage(100, 100), [0, 5, 10]),
    ],
)
def test_calls_are_spaced_by_requests_and_tokens_a_minute(departures, rpm, tpm, usage, times):
    assert departures(Pacer(rpm, tpm), [usage] * 3) == times
