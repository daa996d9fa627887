"""The least that can ask the questions: the openai SDK on aiohttp, streamed. It keeps nothing."""

import asyncio
import json
import sys
from pathlib import Path

import openai


async def main(questions, url, model, width):
    client = openai.AsyncOpenAI(
        api_key="none", base_url=url, max_retries=0, http_client=openai.DefaultAioHttpClient()
    )
    places = asyncio.Semaphore(int(width))

    async def ask(question):
        async with places:
            stream = await client.chat.completions.create(
                model=model,
                messages=[{"role": "user", "content": question["input"]}],
                stream=True,
                stream_options={"include_usage": True},
            )
            parts = [c.choices[0].delta.content or "" async for c in stream if c.choices]
            return "".join(parts).endswith(question["target"])

    async with client:
        lines = Path(questions).read_text("utf-8").splitlines()
        print(sum(await asyncio.gather(*(ask(json.loads(line)) for line in lines))), "correct")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
