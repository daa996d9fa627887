"""A live line under pytest's letters. It is drawn on a terminal only, and never in CI."""

import os
import shutil
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress

import pytest

from chesseval.core.text import dollars, one_line
from chesseval.report.text import duration
from chesseval.runner.run import Meter, Run

TICK = 0.25
SPEED_WINDOW = 10
"""Seconds over which tokens a second are averaged."""

# Make room below, then draw there and return, so that pytest's own line goes on undisturbed.
_DRAW = "\x1bD\x1bM\x1b7\x1b[B\r\x1b[2K{}\x1b8"


def progress_text(meter: Meter, speed: float, seconds: float) -> str:
    """Return the text of the line, for a run that has gone on for ``seconds``."""
    parts = [f"{meter.done:,}/{meter.jobs:,} done"] if meter.jobs else []
    parts += [f"{meter.in_flight:,} in flight", f"~{speed:,.0f} tokens/s"]
    parts += [f"{meter.batched:,} in batches"] if meter.batched else []
    if meter.unpriced:
        parts.append(f"over {dollars(meter.usd)}" if meter.usd else "cost unknown")
    else:
        parts.append(dollars(meter.usd))
    # Stored replies come at once, and say nothing of how long the rest will take.
    bought = meter.done - meter.reused
    if bought and meter.done < meter.jobs:
        parts.append(f"~{duration(seconds / bought * (meter.jobs - meter.done))} left")
    return " | ".join(parts)


class ProgressLine:
    """Draws the calls in flight, the speed and the cost under pytest's letters."""

    def __init__(self, config: pytest.Config, run: Callable[[], Run | None]) -> None:
        self._wanted = config.pluginmanager.has_plugin("terminalreporter") and not (
            os.environ.get("CI") or os.environ.get("TERM") == "dumb" or config.getoption("usepdb")
        )
        self._plugins = config.pluginmanager
        self._run = run
        self._terminal: int | None = None
        self._text = ""
        self._lock = threading.RLock()
        self._closed = threading.Event()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logstart(self) -> Generator[None]:
        if self._wanted and sys.stdout.isatty():
            # pytest redirects the standard output while a test runs, but not here.
            self._terminal = os.dup(sys.stdout.fileno())
            threading.Thread(target=self._tick, daemon=True).start()
        elif self._terminal is None:
            self._plugins.unregister(self)
        self._wanted = False
        with self.hidden():
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self) -> Generator[None]:
        with self.hidden():
            return (yield)

    @contextmanager
    def hidden(self) -> Iterator[None]:
        with self._lock:
            self._draw("")
            yield
            self._draw(self._text)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            self._draw("")
            if self._terminal is not None:
                os.close(self._terminal)
                self._terminal = None

    def _draw(self, text: str) -> None:
        if self._terminal is not None and self._text:
            with suppress(OSError):  # The terminal was closed, and replies are still coming.
                sys.stdout.flush()
                os.write(self._terminal, _DRAW.format(text).encode())

    def _tick(self) -> None:
        began = time.monotonic()
        samples = deque([(began, 0.0)], maxlen=int(SPEED_WINDOW / TICK))
        while not self._closed.wait(TICK):
            if run := self._run():
                (then, tokens), now = samples[0], time.monotonic()
                samples.append((now, run.meter.tokens))
                text = progress_text(
                    run.meter, (run.meter.tokens - tokens) / (now - then), now - began
                )
                if run.info.cause:
                    text = f"{run.meter.in_flight:,} in flight | stopping: {run.info.cause}"
                with self._lock:
                    self._text = one_line(text, shutil.get_terminal_size().columns - 1)
                    self._draw(self._text)
