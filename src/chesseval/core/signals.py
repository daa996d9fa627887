"""Let a scheduler's SIGTERM, or a closed terminal's SIGHUP, end a program as Ctrl-C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def ending_as_ctrl_c() -> Iterator[None]:
    """Treat the first of these signals as Ctrl-C, and ignore the later ones.

    A signal that the program handles or ignores itself, as under ``nohup``, is left alone.
    """
    taken = _replace(signal.SIG_DFL, _interrupt)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def ignore_endings() -> None:
    """Within :func:`ending_as_ctrl_c`, say that the program is ending already."""
    _replace(_interrupt, signal.SIG_IGN)


def _interrupt(number: int, frame: FrameType | None) -> None:
    ignore_endings()  # `timeout` and Slurm send their signal more than once.
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    if not callable(on_ctrl_c):  # A shell's background job ignores Ctrl-C.
        raise KeyboardInterrupt
    on_ctrl_c(signal.SIGINT, frame)


def _replace(old: "signal._HANDLER", new: "signal._HANDLER") -> list[int]:
    if threading.current_thread() is not threading.main_thread():
        return []
    numbers = [number for number in _ENDINGS if signal.getsignal(number) is old]
    for number in numbers:
        signal.signal(number, new)
    return numbers
