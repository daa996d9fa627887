"""What one long stream costs in each provider: python perf/streams.py [PROVIDER ...]

Streams of more and more reasoning events, four characters each, come from a loopback server in
another process. Time is this process's CPU; memory is tracemalloc's peak, in a second pass.
"""

import asyncio
import multiprocessing
import os
import sys
import time
import tracemalloc
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from chesseval import Settings
from chesseval.core.messages import Request
from chesseval.core.registry import Registry
from tests.support.faults.server import FaultyServer, Spoilt, sse

PROVIDERS = ["anthropic", "openai", "google", "compat"]
SIZES = [7_500, 30_000]
WORD = "Nf3 "


def long_reply(request):
    events = int(request.text.partition("events=")[2].partition(";")[0])
    whole = WORD * events

    def spoil(head, tail):
        first, _ = (n for n, event in enumerate(head) if WORD * 2 in str(event))
        one = sse(head[first]).replace(whole[: len(whole) // 2].encode(), WORD.encode())
        return sse(*head[:first]) + one * events + sse(*head[first + 2 :], *tail)

    return Spoilt(thinking=whole, spoil=spoil)


def serve(pipe, providers):
    with FaultyServer() as server:
        server.respond = long_reply
        pipe.send([server.spec(provider) for provider in providers])
        pipe.recv()


async def measure(spec):
    provider = Registry(Settings()).provider(spec)

    async def read(events):
        request = Request.of(f"events={events};", max_tokens=64_000)
        reply = await provider.complete(request, lambda characters: None)
        assert reply.trace == WORD * events

    await read(10)
    for events in SIZES:
        began = time.process_time()
        await read(events)
        seconds = time.process_time() - began
        tracemalloc.start()
        await read(events)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        each = f"{seconds / events * 1e6:.0f} µs an event"
        print(f"{provider.spec.provider:10} {events:6,} events: {each}, {peak / 1e6:.2f} MB")
    await provider.aclose()


def main():
    os.environ["TOY_KEY"] = "none"
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=[theirs, sys.argv[1:] or PROVIDERS])
    server.start()
    try:
        for spec in ours.recv():
            asyncio.run(measure(spec))
    finally:
        ours.send("done")


if __name__ == "__main__":
    main()
