"""An examiner's link to the broker, in one process or over execnet, and machines that go away.

xdist ends in an internal error when it cannot send to a worker, or cannot connect to replace one.
It has no hook for either, so :class:`LostMachines` wraps two of its own methods.
"""

import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, Protocol, get_type_hints

import msgspec
import pytest

from chesseval.core.attempt import Attempt, Job
from chesseval.core.errors import ChessevalError, NotNeeded, Stopped, UsageError
from chesseval.core.messages import Request
from chesseval.runner.plan import Listing, Plan

_ERRORS = {"stopped": Stopped, "not needed": NotNeeded, "usage": UsageError, "fault": RuntimeError}


class Link(Protocol):
    """What an examiner asks of the broker, which may be in another process."""

    def models(self) -> list[str]: ...
    def listing(self, suite: str) -> Listing: ...
    def add_model(self, spec: str) -> str: ...
    def plan(self, plan: Plan) -> None: ...
    def attempt(self, job: Job, test: str) -> Attempt: ...
    def retry(self, job: Job) -> None: ...
    def ask(self, job: Job, request: Request, turn: int) -> Attempt: ...
    def amend(self, job: Job, data: dict[str, Any]) -> None: ...
    def analysis(self, key: str) -> bytes | None: ...
    def save_analysis(self, key: str, analysis: bytes) -> None: ...


@cache
def _types(method: str) -> tuple[Any, Any]:
    """Return a method's arguments as one tuple type, and the type of its result."""
    *arguments, result = get_type_hints(getattr(Link, method)).values()
    return tuple.__class_getitem__(tuple(arguments)), result


class RemoteLink:
    """A worker's :class:`Link`."""

    def __init__(self, channel: Any) -> None:
        self._channel = channel
        self._lock = threading.Lock()
        self._calls = 0

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_") or not hasattr(Link, method):
            raise AttributeError(method)
        return lambda *arguments: self._call(method, arguments)

    def _call(self, method: str, arguments: tuple[Any, ...]) -> Any:
        with self._lock:
            self._calls += 1
            self._channel.send((self._calls, method, msgspec.json.encode(arguments)))
            number = None
            while number != self._calls:  # A test that timed out leaves its answer behind.
                number, status, payload = self._channel.receive()
        if status in _ERRORS:
            raise _ERRORS[status](payload)
        return msgspec.json.decode(payload, type=_types(method)[1])


def serve(link: Callable[[], Link], channel: Any, call: tuple[int, str, bytes]) -> None:
    """Make a worker's call on the broker, and send back its result or its error."""
    number, method, payload = call
    answer: tuple[str, str | bytes]
    try:
        arguments = msgspec.json.decode(payload, type=_types(method)[0])
        answer = "ok", msgspec.json.encode(getattr(link(), method)(*arguments))
    except (ChessevalError, pytest.UsageError) as error:
        kinds = (name for name, kind in _ERRORS.items() if isinstance(error, kind))
        answer = next(kinds, "usage"), str(error)
    except Exception:
        answer = "fault", f"in the controller:\n{traceback.format_exc()}"
    with suppress(OSError):  # The worker is gone.
        channel.send((number, *answer))


class LostMachines:
    """Carries on without a worker whose machine has gone away. It alone uses xdist's insides."""

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, node: Any) -> None:
        session = node.config.pluginmanager.getplugin("dsession")
        # An xdist that lacks these keeps its own behaviour, and the stored replies are safe.
        can_wrap = hasattr(session, "_clone_node") and hasattr(node, "sendcommand")
        if can_wrap and not node.gateway.spec.popen:
            session._clone_node = partial(_replace, session)
            node.sendcommand = partial(_send, node)


def _send(node: Any, name: str, **arguments: object) -> None:
    with suppress(OSError):  # Its end will be heard of next, and its tests handed out again.
        type(node).sendcommand(node, name, **arguments)


def _replace(session: Any, node: Any) -> None:
    from execnet import HostNotFound

    try:
        type(session)._clone_node(session, node)
    except (OSError, EOFError, HostNotFound):
        if any(not other.shutting_down for other in session.sched.nodes):
            session.report_line(f"{node.gateway.id} no longer answers: the others take its tests")
        else:
            session.shouldstop = f"{node.gateway.id} no longer answers, and no worker is left"
