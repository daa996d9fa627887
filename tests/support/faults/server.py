"""A server whose answer is a function of the request, and the faults that can take its place."""

import asyncio
import hashlib
import json
import random
import re
from collections import Counter
from dataclasses import dataclass, replace

import chess
from aiohttp import web

from tests.support.server import Server
from tests.support.wire import Fail, Say

TAG = re.compile(r"tag:(\w+)")
HTML = b"<!doctype html>\n<html><body>Sign in to the network</body></html>\n"


@dataclass
class Spoilt(Say):
    """``spoil`` takes the events before the stop reason and the rest, and returns the body."""

    spoil: object = None
    content_type: str = "text/event-stream"
    stall: bool = False


def sse(*events):
    names = (f"event: {e['type']}\n" if isinstance(e, dict) and "type" in e else "" for e in events)
    lines = (f"{name}data: {json.dumps(e)}\n\n" for name, e in zip(names, events, strict=True))
    return "".join(lines).encode()


def retyped(value, names, new):
    """Return the events with ``new`` in the place of each field that has one of these names."""
    if isinstance(value, dict):
        return {k: new if k in names else retyped(v, names, new) for k, v in value.items()}
    return [retyped(v, names, new) for v in value] if isinstance(value, list) else value


def with_fields(names, new):
    return lambda head, tail: sse(*retyped(head + tail, names.split(), new))


def spoilt(spoil, **fields):
    return lambda say: Spoilt(**vars(say), spoil=spoil, **fields)


def failing(status, body=None, wait="0"):
    fail = Fail(status, headers={"retry-after": wait})
    return lambda say: replace(fail, body=body or fail.body)


def cut(how):
    return lambda say: replace(say, cut=how)


BAD_JSON = b'event: content_block_delta\ndata: {"type": "content_blo\n\n'
MALFORMED = {
    "bad JSON": spoilt(lambda head, tail: sse(*head[:-2]) + BAD_JSON + sse(head[-1], *tail)),
    "invalid UTF-8": spoilt(lambda head, tail: sse(*head, *tail).replace(b"The", b"\xff\xc3")),
    "numbers for text": spoilt(with_fields("text content thinking", 7)),
    "lists for text": spoilt(with_fields("text content thinking", [["x"]])),
    "text for lists": spoilt(with_fields("choices candidates output content_block", "x")),
    "no objects": spoilt(lambda head, tail: b"event: message_start\n" + sse([1], "x", None, 3)),
    "HTML": spoilt(lambda head, tail: HTML, content_type="text/html"),
    "nothing": spoilt(lambda head, tail: b""),
}
QUOTAS = {
    "messages": failing(400, {"error": {"message": "Your credit balance is too low"}}),
    "responses": failing(429, {"error": {"code": "insufficient_quota"}}),
    "completions": failing(402),
    "streamGenerateContent": failing(429, {"error": {"details": [{"quotaId": "RequestsPerDay"}]}}),
}


def tag_of(request):
    return hashlib.sha256(f"{request.path}{request.text}".encode()).hexdigest()[:12]


def answer(request):
    """Right, wrong, illegal or truncated, by the request alone. The reasoning names the request."""
    tag = tag_of(request)
    chance = random.Random(tag)
    moves = ["e1e8", "e1e8", "e1e2"]
    if fens := re.findall(r"FEN: ([^\\]+)", request.text):
        board = chess.Board(fens[-1])
        moves = [*sorted(map(board.san, board.legal_moves)), "Ka5", "Qh9"]
    return Say(
        f"Final Answer: {chance.choice(moves)}",
        thinking=f"tag:{tag} " + "The rook ♖ is loose. " * chance.choice([1, 20, 600]),
        stop="truncated" if chance.random() < 0.05 else "done",
        delay=chance.uniform(0.01, 0.08),
    )


class FaultyServer(Server):
    """``fault`` takes a request and its answer, and returns what is sent instead."""

    def __init__(self):
        super().__init__()
        self.fault = None
        self.respond = self._respond
        self.refused = Counter()

    def _respond(self, request):
        turn = self.fault(request, answer(request)) if self.fault else answer(request)
        if isinstance(turn, Fail):
            self.refused[tag_of(request)] += 1
        return turn

    async def _send(self, request, say, head, tail):
        if not isinstance(say, Spoilt):
            return await super()._send(request, say, head, tail)
        response = web.StreamResponse(headers={"content-type": say.content_type})
        await response.prepare(request)
        await response.write(say.spoil(head, tail))
        await asyncio.sleep(60 if say.stall else 0)
        return response
