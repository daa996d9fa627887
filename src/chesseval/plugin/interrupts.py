"""Ctrl-C during a run: the first ends the tests, and the second the wait for calls in flight."""

import signal
import sys
import threading
import traceback
from contextlib import ExitStack
from types import FrameType

from chesseval.core.signals import ending_as_ctrl_c, ignore_endings

PATIENCE = 0.5
"""Seconds for which a Ctrl-C that came at a bad moment waits for the next test to begin."""


class Interrupts:
    """Handles Ctrl-C in the top process, unless the program has a handler of its own."""

    def __init__(self) -> None:
        self.is_abandoning = False
        """Whether Ctrl-C has asked to give up the calls in flight."""
        self._is_pending = False
        self._reminder: threading.Timer | None = None
        self._endings = ExitStack()

    def listen(self) -> None:
        """Let Ctrl-C, SIGTERM and SIGHUP end the tests."""
        self._endings.enter_context(ending_as_ctrl_c())
        self._install(self._interrupt)

    def raise_if_pending(self) -> None:
        """Raise an interrupt that was held back, or that other code has swallowed."""
        if self._is_pending:
            self._cancel_reminder()
            raise KeyboardInterrupt

    def defer(self) -> None:
        """Make the next Ctrl-C end only the wait, so that the run is still recorded."""
        self._cancel_reminder()
        self._is_pending = False
        ignore_endings()
        if not self.is_abandoning:
            self._install(self._abandon)

    def close(self) -> None:
        """Put back the usual handlers."""
        self._cancel_reminder()
        self.is_abandoning = self._is_pending = False
        self._install(signal.default_int_handler)
        self._endings.close()

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        self._cancel_reminder()
        is_first, self._is_pending = not self._is_pending, True
        # pytest fails to describe a frame that has no line number.
        must_wait = frame and (frame.f_lineno is None or (is_first and _is_bad_moment(frame)))
        if not (must_wait and hasattr(signal, "pthread_kill")):
            raise KeyboardInterrupt
        # The test that is running may wait for a model for minutes.
        arguments = threading.get_ident(), number
        self._reminder = threading.Timer(PATIENCE, signal.pthread_kill, arguments)
        self._reminder.start()

    def _cancel_reminder(self) -> None:
        if self._reminder:
            self._reminder.cancel()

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
    """Whether an exception in this frame could leave pytest unable to end the run properly.

    In pytest's own code, it could leave a hook half done or the output captured. In a context
    manager's, it could leave a lock held.
    """
    if frame.f_code.co_name in ("__enter__", "__exit__"):
        return True
    modules = (str(each.f_globals.get("__name__")) for each, _ in traceback.walk_stack(frame))
    packages = (module.partition(".")[0] for module in modules)
    caller = next((name for name in packages if name not in sys.stdlib_module_names), "")
    return caller in ("_pytest", "pluggy")
