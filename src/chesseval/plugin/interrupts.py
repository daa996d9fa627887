"""Ctrl-C during a run: the first ends the tests, and the second the wait for calls in flight."""

import signal
import threading
from contextlib import ExitStack
from types import FrameType

from chesseval.core.signals import ending_as_ctrl_c, ignore_endings

RETRY = 0.002
"""Seconds after which a Ctrl-C that came at a bad moment is sent again."""


class Interrupts:
    """Handles Ctrl-C in the top process, unless the program has a handler of its own."""

    def __init__(self) -> None:
        self.is_abandoning = False
        """Whether Ctrl-C has asked to give up the calls in flight."""
        self._is_pending = False
        self._endings = ExitStack()

    def listen(self) -> None:
        """Let Ctrl-C, SIGTERM and SIGHUP end the tests."""
        self._endings.enter_context(ending_as_ctrl_c())
        self._install(self._interrupt)

    def raise_if_lost(self) -> None:
        """Raise again an interrupt that other code has swallowed, as a failed import may."""
        if self._is_pending:
            raise KeyboardInterrupt

    def defer(self) -> None:
        """Make the next Ctrl-C end only the wait, so that the run is still recorded."""
        self._is_pending = False
        ignore_endings()
        if not self.is_abandoning:
            self._install(self._abandon)

    def close(self) -> None:
        """Put back the usual handlers."""
        self.is_abandoning = self._is_pending = False
        self._install(signal.default_int_handler)
        self._endings.close()

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        if frame and _is_bad_moment(frame) and hasattr(signal, "pthread_kill"):
            threading.Timer(RETRY, signal.pthread_kill, [threading.get_ident(), number]).start()
        else:
            self._is_pending = True
            raise KeyboardInterrupt

    def _abandon(self, number: int, frame: FrameType | None) -> None:
        self.is_abandoning = True
        self._install(signal.default_int_handler)

    def _install(self, handler: "signal._HANDLER") -> None:
        replaceable = (signal.default_int_handler, self._interrupt, self._abandon)
        is_main_thread = threading.current_thread() is threading.main_thread()
        if is_main_thread and signal.getsignal(signal.SIGINT) in replaceable:
            signal.signal(signal.SIGINT, handler)


INTERRUPTS = Interrupts()
"""A process has only one handler for a signal."""


def _is_bad_moment(frame: FrameType) -> bool:
    """Whether pytest would end with a traceback if it were interrupted in this frame.

    pluggy and contextlib would leave a hook half done, and pytest cannot describe an instruction
    that has no line number. None of these can block, so a better moment comes at once.
    """
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return frame.f_lineno is None or package in ("pluggy", "contextlib")
