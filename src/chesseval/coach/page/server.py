"""Serve the page to this machine only."""

import asyncio
import inspect
import os
import secrets
import threading
from collections.abc import AsyncIterator, Callable
from functools import partial
from importlib.resources import files
from pathlib import PurePath
from typing import Any, Self

import msgspec
from aiohttp import web

from chesseval import UsageError
from chesseval.coach.page import guards
from chesseval.coach.page.state import PageState
from chesseval.toolkit import board_assets, one_line

ACTIONS = (
    *("new_game", "upload", "pick", "saved_games", "reopen", "delete"),
    *("move", "undo", "retry", "review", "play_on", "go", "step", "ask", "stop", "wait"),
)
"""The methods of the page's state that the page may call."""
MOST_BYTES = 2**20
"""The largest body of a request."""
MOST_UPLOADED = 70 * 2**20
"""Bytes of an upload's body, which is a file of 50 MiB in base64."""
TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


class PageServer:
    """Listens, on a thread of its own, for as long as its ``with`` block lasts."""

    def __init__(self, state: PageState, port: int = 0) -> None:
        """Port 0 is any free one."""
        self._port, self._token = port, secrets.token_urlsafe(24)
        self._runner = web.AppRunner(
            _application(state, self._token),
            shutdown_timeout=0.1,
            handler_cancellation=True,
            auto_decompress=False,
        )

    @property
    def url(self) -> str:
        """The page's address. Its token is a fragment, so it shows in no log and no referrer."""
        return f"http://{guards.LOOPBACK}:{self._runner.addresses[0][1]}/#{self._token}"

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        try:
            asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()
        except OSError as error:
            self.__exit__()
            reason = os.strerror(error.errno or 0)
            raise UsageError(
                f"cannot listen on port {self._port}: {reason}. Give another --port, or none"
            ) from None
        return self

    def wait(self) -> None:
        """Block until Ctrl-C, which on Windows would not interrupt a wait without end."""
        while not threading.Event().wait(1):
            pass

    def __exit__(self, *error: object) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _listen(self) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, guards.LOOPBACK, self._port).start()

    async def _close(self) -> None:
        await self._runner.cleanup()
        # The calls that these wait for go on, until their state closes.
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _application(state: PageState, token: str) -> web.Application:
    app = web.Application(middlewares=[guards.guard(token)], client_max_size=MOST_BYTES)
    app.on_response_prepare.append(guards.add_headers)
    app.cleanup_ctx.append(partial(_lifetime, state))
    own = {file.name: file.read_bytes() for file in (files(__package__) / "static").iterdir()}
    for name, content in (board_assets() | own).items():
        path = "/" if name == "index.html" else f"/{name}"
        app.router.add_get(path, partial(_file, content, TYPES[PurePath(name).suffix]))
    for name in ACTIONS:
        action = getattr(state, name)
        app.router.add_post(f"/api/{name}", partial(_act, state, action, _body_of(action)))
    return app


async def _lifetime(state: PageState, app: web.Application) -> AsyncIterator[None]:
    state.start()
    yield
    state.close()


def _body_of(action: Callable[..., Any]) -> type[msgspec.Struct]:
    """Return the type of a request's body: its action's arguments, and nothing more."""
    parameters = inspect.signature(action).parameters
    fields = [(name, parameter.annotation) for name, parameter in parameters.items()]
    return msgspec.defstruct(action.__name__, fields, forbid_unknown_fields=True)


async def _file(content: bytes, media_type: str, request: web.Request) -> web.Response:
    return web.Response(body=content, content_type=media_type, charset="utf-8")


async def _act(
    state: PageState,
    action: Callable[..., Any],
    body: type[msgspec.Struct],
    request: web.Request,
) -> web.Response:
    """Carry out an action, and answer with the whole state and whatever it returns."""
    if action == state.upload:
        request = request.clone(client_max_size=MOST_UPLOADED)
    try:
        arguments = msgspec.json.decode(await request.read(), type=body)
        result = action(*msgspec.structs.astuple(arguments))
        result = await result if inspect.isawaitable(result) else result
    except (UsageError, OSError, msgspec.DecodeError, UnicodeError) as error:
        raise web.HTTPBadRequest(text=one_line(str(error), 1000)) from None
    content = msgspec.json.encode(state.view() | (result or {}))
    return web.Response(body=content, content_type="application/json")
