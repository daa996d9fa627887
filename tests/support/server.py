"""A model server on loopback that speaks every provider's protocol."""

import asyncio
import json
import re
import threading
import time
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from aiohttp import web

from tests.support import wire
from tests.support.wire import Fail, Say

MODELS = {
    "anthropic": "claude-haiku-4-5",
    "openai": "gpt-6-sol",
    "google": "gemini-3.8-flash",
}


class Received(NamedTuple):
    number: int
    path: str
    headers: dict
    body: dict
    at: float

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def cap(self):
        found = re.search(r'"max_?(?:completion_|output_?)?tokens": (\d+)', self.text, re.I)
        return found and int(found[1])


class Server:
    """Set ``respond`` to a function from a ``Received`` to a ``Say``, a ``Fail`` or raw bytes."""

    def __init__(self, tls=None):
        self.tls = tls
        self.respond = lambda request: Say()
        self.model_info = None
        self.requests = []
        self.in_flight = self.most_in_flight = self.answered = 0
        self.gate = threading.Event()
        self.app = web.Application(client_max_size=2**26)
        self.app.router.add_get("/v1/models/{model:[^:/]+}", self._model)
        self.app.router.add_post("/v1/messages", partial(self._stream, wire.anthropic))
        self.app.router.add_post("/v1/responses", partial(self._stream, wire.responses))
        self.app.router.add_post("/v1/chat/completions", partial(self._stream, wire.chat))
        legacy = partial(wire.chat, legacy=True)
        self.app.router.add_post("/v1/completions", partial(self._stream, legacy))
        route = "/{version}/models/{model}:{verb:(streamG|g)enerateContent}"
        self.app.router.add_post(route, partial(self._stream, wire.gemini))

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(self.app, shutdown_timeout=0.01, handler_cancellation=True)
        self._loop.run_until_complete(self._runner.setup())
        site = web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048, ssl_context=self.tls)
        self._loop.run_until_complete(site.start())
        self.url = f"http{'s' * bool(self.tls)}://127.0.0.1:{self._runner.addresses[0][1]}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *error):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def spec(self, provider="compat", *keys, model=None):
        url = self.url if provider in ("anthropic", "google") else f"{self.url}/v1"
        model = model or MODELS.get(provider, "toy")
        return ",".join([f"{provider}/{model}", f"base_url={url}", "api_key_env=TOY_KEY", *keys])

    def script(self, *turns):
        """Respond with these in order, and with the last from then on."""
        first = len(self.requests)
        self.respond = lambda request: turns[min(request.number - first, len(turns) - 1)]

    def wait_until(self, condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "the server waited in vain"
            time.sleep(0.01)

    async def _model(self, request):
        return web.json_response(self.model_info or {}, status=200 if self.model_info else 404)

    async def _stream(self, protocol, request):
        body = await request.json()
        headers = {name.lower(): value for name, value in request.headers.items()}
        received = Received(len(self.requests), request.path, headers, body, time.monotonic())
        self.requests.append(received)
        turn = self.respond(received)
        if isinstance(turn, Fail):
            return web.json_response(turn.body, status=turn.status, headers=turn.headers)
        if isinstance(turn, bytes):
            return web.Response(body=turn, content_type="text/event-stream")
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(turn.delay)
            while turn.hold and not self.gate.is_set():
                await asyncio.sleep(0.02)
        finally:
            self.in_flight -= 1
        if turn.stop == "truncated" and turn.output_tokens == Say.output_tokens:
            turn = replace(turn, output_tokens=received.cap or turn.output_tokens)
        model = request.match_info.get("model") or body["model"]
        return await self._send(request, turn, *protocol(turn, model))

    async def _send(self, request, say, head, tail):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for event in head + (tail if say.cut in (None, "late") else []):
            name = f"event: {event['type']}\n" if "type" in event else ""
            await response.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if say.cut == "stall":
            await asyncio.sleep(60)
        if say.cut in ("reset", "late"):
            await asyncio.sleep(0.2)
            request.transport.abort()
        elif "completions" in request.path:
            await response.write(b"data: [DONE]\n\n")
        self.answered += say.cut is None
        return response
