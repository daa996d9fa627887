"""When a call is tried again, and when the run gives up."""

import pytest

from chesseval import Failure, ModelSpec, ProviderError
from chesseval.runner.limits import FIRST_CALLS, OUTAGE, Breaker, Retries

SPEC = ModelSpec("toy", retries=3, patience=10)


def error(failure, retry_after=None):
    return ProviderError("it went wrong", failure, retry_after)


@pytest.mark.parametrize(
    ("failure", "retries"),
    [
        (Failure.REJECTED, 0),
        (Failure.DROPPED, 1),
        (Failure.UNAVAILABLE, 3),
        (Failure.UNREACHABLE, 3),
        (Failure.RATE_LIMIT, 20),
    ],
)
def test_how_often_each_failure_is_tried_again(failure, retries):
    tries = Retries(SPEC)
    assert sum(tries.delay(error(failure)) is not None for _ in range(20)) == retries


def test_waits_double_unless_the_server_names_one():
    tries = Retries(SPEC)
    for most in (0.5, 1, 2, 4, 8, 16, 32, 32):
        assert most / 2 <= tries.delay(error(Failure.RATE_LIMIT)) <= most
    assert tries.delay(error(Failure.RATE_LIMIT, 7)) == 7
    assert tries.delay(error(Failure.RATE_LIMIT, 86_400)) == 600


def test_fatal_failure_or_a_limit_beyond_patience_stops_the_run():
    assert Breaker(SPEC).after_try(error(Failure.FATAL)) == "it went wrong"
    assert Breaker(SPEC).after_try(error(Failure.RATE_LIMIT, 9)) is None
    assert "patience=10" in Breaker(SPEC).after_try(error(Failure.RATE_LIMIT, 11))


def failures_until_stopped(breaker, failure):
    causes = (breaker.after_last_try(error(failure), number) for number in range(200))
    return next((failures for failures, cause in enumerate(causes, 1) if cause), None)


@pytest.mark.parametrize(
    ("failure", "unproven", "after_a_reply"),
    [
        (Failure.REJECTED, FIRST_CALLS, None),
        (Failure.UNREACHABLE, FIRST_CALLS, OUTAGE),
        (Failure.DROPPED, FIRST_CALLS, OUTAGE),
        (Failure.UNAVAILABLE, OUTAGE, OUTAGE),
    ],
)
def test_failures_in_a_row_that_stop_the_run(failure, unproven, after_a_reply):
    assert failures_until_stopped(Breaker(SPEC), failure) == unproven
    breaker = Breaker(SPEC)
    breaker.answered()
    assert failures_until_stopped(breaker, failure) == after_a_reply
