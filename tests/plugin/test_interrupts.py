import signal
import time
from contextlib import closing

import pytest

from chesseval.plugin.interrupts import Interrupts
from tests.support.bench import TOY_SUITE

SIGNALS = "def send(number, steps):\n    raise_signal(number)\n    steps.append('went on')"


def sender(module, has_lines=True):
    """Return a function of that module, during which a signal arrives."""
    names = {"__name__": module, "raise_signal": signal.raise_signal}
    exec(SIGNALS, names)
    if not has_lines:
        names["send"].__code__ = names["send"].__code__.replace(co_linetable=b"")
    return names["send"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    ("send", "expected"),
    [
        (sender("test_mine"), []),
        (sender("pluggy._execution"), ["went on"]),
        (sender("_pytest.capture"), ["went on"]),
        (sender("test_mine", has_lines=False), ["went on"]),
    ],
)
def test_an_interrupt_waits_until_pytest_can_take_it(send, expected, number):
    steps = []

    def work():
        send(number, steps)
        time.sleep(60)

    with closing(Interrupts()) as interrupts:
        interrupts.listen()
        with pytest.raises(KeyboardInterrupt):
            work()
    assert steps == expected
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


SWALLOWING = """
import signal

def pytest_collection_modifyitems():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        pass
"""


def test_an_interrupt_that_was_swallowed_still_ends_the_run_before_any_call(bench, server):
    bench.toy().write("conftest.py", TOY_SUITE + SWALLOWING)
    assert (bench.run(models=[server.spec()]).code, server.requests) == (2, [])


@pytest.mark.parametrize(
    ("send", "expected"), [(sender("_pytest.main"), 1), (sender("test_mine", has_lines=False), 2)]
)
def test_a_second_interrupt_waits_only_where_there_is_no_line(send, expected):
    steps = []

    def work():
        send(signal.SIGINT, steps)
        send(signal.SIGINT, steps)
        time.sleep(60)

    with closing(Interrupts()) as interrupts:
        interrupts.listen()
        with pytest.raises(KeyboardInterrupt):
            work()
    assert len(steps) == expected
