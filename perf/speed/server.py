"""A server of four protocols that costs as little as it can. It prints its port.

A model's name is its behaviour: `wait1.0-think30000` waits a second, then streams 30,000 reasoning
events before its answer, and with `-paced` it sends 100 of them a second. /stats gives the requests
so far, the most in flight, and when the first came.
"""

import asyncio
import json
import re
import time
from typing import NamedTuple

from aiohttp import web

WORDS = ["The rook ", "reaches the ", "back rank ", "with check.", "\n\nFINAL ANSWER: ", "e1e8"]
THOUGHT = "Nf3 "
HEAD = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "loopback"}
USAGE = {"prompt_tokens": 200, "completion_tokens": 20, "total_tokens": 220}
MESSAGE = {"role": "assistant", "content": "".join(WORDS)}
WHOLE = HEAD | {
    "object": "chat.completion",
    "choices": [{"index": 0, "message": MESSAGE, "finish_reason": "stop"}],
    "usage": USAGE,
}
BURST = 100
PACE = 0.01
stats = {"requests": 0, "in_flight": 0, "most_in_flight": 0, "first_at": None}


class Stream(NamedTuple):
    opening: list[bytes]
    thought: bytes
    answer: list[bytes]


def data(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def chat():
    def chunk(delta, reason=None):
        return data(HEAD | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]})

    ending = [chunk({}, "stop"), data(HEAD | {"choices": [], "usage": USAGE}), b"data: [DONE]\n\n"]
    words = [chunk({"content": word}) for word in WORDS]
    return Stream([chunk({"role": "assistant"})], chunk({"reasoning": THOUGHT}), words + ending)


def responses():
    text = {"type": "output_text", "text": "".join(WORDS)}
    done = {"status": "completed", "output": [{"type": "message", "content": [text]}]}
    done["usage"] = {"input_tokens": 200, "output_tokens": 20}
    answer = [
        *({"type": "response.output_text.delta", "delta": word} for word in WORDS),
        {"type": "response.output_text.done"},
        {"type": "response.completed", "response": done},
    ]
    thought = data({"type": "response.reasoning_summary_text.delta", "delta": THOUGHT})
    return Stream([data({"type": "response.created"})], thought, list(map(data, answer)))


def messages():
    def start(index, kind):
        block = {"type": kind, kind: ""}
        return data({"type": "content_block_start", "index": index, "content_block": block})

    def delta(index, kind, text):
        more = {"type": f"{kind}_delta", kind: text}
        return data({"type": "content_block_delta", "index": index, "delta": more})

    message = {"model": "loopback", "content": [], "usage": {"input_tokens": 200}}
    stop = {"delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 20}}
    ending = [data({"type": "message_delta"} | stop), data({"type": "message_stop"})]
    return Stream(
        [data({"type": "message_start", "message": message}), start(0, "thinking")],
        delta(0, "thinking", THOUGHT),
        [start(1, "text"), *(delta(1, "text", word) for word in WORDS), *ending],
    )


def gemini():
    usage = {"promptTokenCount": 200, "candidatesTokenCount": 20, "totalTokenCount": 220}

    def chunk(part, **more):
        candidate = {"content": {"parts": [part], "role": "model"}, "index": 0} | more
        return data({"candidates": [candidate], "usageMetadata": usage, "modelVersion": "loopback"})

    answer = [*(chunk({"text": word}) for word in WORDS), chunk({"text": ""}, finishReason="STOP")]
    return Stream([], chunk({"text": THOUGHT, "thought": True}), answer)


STREAMS = {
    "completions": chat(),
    "responses": responses(),
    "messages": messages(),
    "streamGenerateContent": gemini(),
}


async def complete(request):
    stats["first_at"] = stats["first_at"] or time.time()
    body = await request.json()
    model = body.get("model", request.path)
    wait, thoughts, paced = re.search(r"wait([\d.]+)(?:-think(\d+))?(-paced)?", model).groups()
    stream = STREAMS[re.split("[/:]", request.path)[-1]]
    stats["requests"] += 1
    stats["in_flight"] += 1
    stats["most_in_flight"] = max(stats["most_in_flight"], stats["in_flight"])
    try:
        await asyncio.sleep(float(wait))
        if "messages" in body and not body.get("stream"):  # As Inspect asks.
            return web.json_response(WHOLE)
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for event in stream.opening:
            await response.write(event)
        await think(response, stream.thought, int(thoughts or 0), PACE if paced else 0)
        for event in stream.answer:
            await response.write(event)
        return response
    finally:
        stats["in_flight"] -= 1


async def think(response, thought, events, pace):
    """At a pace, each write holds the events that have fallen due since the last."""
    began, sent = time.monotonic(), 0
    while sent < events:
        await asyncio.sleep(pace)
        due = min(events, int((time.monotonic() - began) / pace) if pace else sent + BURST)
        await response.write(thought * (due - sent))
        sent = due


async def take_stats(request):
    taken = dict(stats)
    stats.update(requests=0, most_in_flight=0, first_at=None)
    return web.json_response(taken)


async def main():
    app = web.Application()
    app.add_routes([web.post("/{api:.+}", complete), web.get("/stats", take_stats)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=4096).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main())
