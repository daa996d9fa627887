"""The least that can ask the questions: a maker's SDK on aiohttp, streamed. It keeps nothing."""

import asyncio
import json
import sys
from pathlib import Path


def with_chat(url, model):
    import openai

    client = openai.AsyncOpenAI(base_url=f"{url}/v1", http_client=openai.DefaultAioHttpClient())

    async def ask(text):
        messages, options = [{"role": "user", "content": text}], {"include_usage": True}
        stream = await client.chat.completions.create(
            model=model, messages=messages, stream=True, stream_options=options
        )
        return [chunk.choices[0].delta.content or "" async for chunk in stream if chunk.choices]

    return ask, client.close


def with_openai(url, model):
    import openai

    client = openai.AsyncOpenAI(base_url=f"{url}/v1", http_client=openai.DefaultAioHttpClient())

    async def ask(text):
        stream = await client.responses.create(model=model, input=text, stream=True)
        return [event.delta async for event in stream if event.type.endswith("text.delta")]

    return ask, client.close


def with_anthropic(url, model):
    import anthropic

    client = anthropic.AsyncAnthropic(base_url=url, http_client=anthropic.DefaultAioHttpClient())

    async def ask(text):
        messages = [{"role": "user", "content": text}]
        stream = await client.messages.create(
            model=model, messages=messages, max_tokens=8192, stream=True
        )
        return [event.delta.text async for event in stream if event.type == "content_block_delta"]

    return ask, client.close


def with_google(url, model):
    import aiohttp
    from google import genai

    session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
    client = genai.Client(http_options={"base_url": url, "aiohttp_client": session})

    async def ask(text):
        stream = await client.aio.models.generate_content_stream(model=model, contents=text)
        return [chunk.text or "" async for chunk in stream]

    return ask, session.close


async def main(sdk, questions, url, model, width):
    ask, close = globals()[f"with_{sdk}"](url, model)
    places = asyncio.Semaphore(int(width))

    async def is_right(question):
        async with places:
            return "".join(await ask(question["input"])).endswith(question["target"])

    lines = Path(questions).read_text("utf-8").splitlines()
    print(sum(await asyncio.gather(*(is_right(json.loads(line)) for line in lines))), "correct")
    await close()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
