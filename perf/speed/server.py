"""A Chat Completions and Responses server that costs as little as it can. It prints its port.

A model's name is its behaviour: `wait1.0-think30000` waits a second, then streams 30,000
reasoning events before its answer. /stats gives the requests so far and the most in flight.
"""

import asyncio
import json
import re
from functools import cache

from aiohttp import web

WORDS = ["The rook ", "reaches the ", "back rank ", "with check.", "\n\nFINAL ANSWER: ", "e1e8"]
HEAD = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "loopback"}
USAGE = {"prompt_tokens": 200, "completion_tokens": 20, "total_tokens": 220}
BURST = 100
stats = {"requests": 0, "in_flight": 0, "most_in_flight": 0}


def event(delta, reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": reason}
    return f"data: {json.dumps(HEAD | {'choices': [choice]})}\n\n".encode()


@cache
def answer():
    words = [event({"role": "assistant"}), *(event({"content": word}) for word in WORDS)]
    usage = f"data: {json.dumps(HEAD | {'choices': [], 'usage': USAGE})}\n\n".encode()
    return [*words, event({}, "stop"), usage, b"data: [DONE]\n\n"]


@cache
def answer_as_responses():
    text = {"type": "output_text", "text": "".join(WORDS)}
    usage = {"input_tokens": 200, "output_tokens": 20}
    done = {"status": "completed", "output": [{"type": "message", "content": [text]}]}
    events = [
        {"type": "response.created"},
        *({"type": "response.output_text.delta", "delta": word} for word in WORDS),
        {"type": "response.output_text.done"},
        {"type": "response.completed", "response": done | {"usage": usage}},
    ]
    return [f"data: {json.dumps(event)}\n\n".encode() for event in events]


async def complete(request):
    body = await request.json()
    wait, thoughts = re.fullmatch(r"wait([\d.]+)(?:-think(\d+))?", body["model"]).groups()
    stats["requests"] += 1
    stats["in_flight"] += 1
    stats["most_in_flight"] = max(stats["most_in_flight"], stats["in_flight"])
    try:
        await asyncio.sleep(float(wait))
        return await (stream(request, int(thoughts or 0)) if body.get("stream") else whole())
    finally:
        stats["in_flight"] -= 1


async def stream(request, thoughts):
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    for _ in range(thoughts // BURST):
        await response.write(event({"reasoning": "Nf3 "}) * BURST)
        await asyncio.sleep(0)
    for chunk in answer_as_responses() if request.path.endswith("responses") else answer():
        await response.write(chunk)
    return response


async def whole():
    message = {"role": "assistant", "content": "".join(WORDS)}
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    return web.json_response(
        HEAD | {"object": "chat.completion", "choices": choices, "usage": USAGE}
    )


async def take_stats(request):
    taken = dict(stats)
    stats.update(requests=0, most_in_flight=0)
    return web.json_response(taken)


async def main():
    app = web.Application()
    app.add_routes([web.post("/v1/{api:.+}", complete), web.get("/stats", take_stats)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=4096).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main())
