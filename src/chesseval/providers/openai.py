"""OpenAI's Responses API."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from chesseval.core.errors import Failure, ProviderError, UsageError
from chesseval.core.provider import Heartbeat
from chesseval.core.reply import CodeRun, Fidelity, Reply, Stop, Usage
from chesseval.core.request import Message, Request, ToolCall
from chesseval.core.spec import ModelSpec
from chesseval.providers.failures import from_body
from chesseval.providers.remote import (
    Json,
    Remote,
    data_url,
    dig,
    keeping_finished,
    name_in,
    sdk_options,
    stop_for,
    tokens,
    without_none,
)

if TYPE_CHECKING:
    from openai import AsyncOpenAI

STOPS = {
    "completed": Stop.DONE,
    "max_output_tokens": Stop.TRUNCATED,
    "max_messages": Stop.TRUNCATED,
    "reasoning_deadline_exceeded": Stop.TRUNCATED,
    "content_filter": Stop.REFUSED,
    "refusal": Stop.REFUSED,
    "function_call": Stop.TOOL_CALL,
}
_TERMINAL_EVENTS = {"response.completed", "response.incomplete", "response.failed"}


class OpenAI(Remote):
    default_url = "https://api.openai.com/v1"
    url_env = "OPENAI_BASE_URL"
    key_envs = ("OPENAI_API_KEY",)
    features = frozenset({"images", "schema", "tools", "hosted_code"})
    price_list = "openai"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        if spec.thinking_budget:
            raise UsageError("OpenAI takes no thinking budget: give effort= instead")

    @cached_property
    def client(self) -> "AsyncOpenAI":
        import openai

        return openai.AsyncOpenAI(api_key=self.secret, base_url=self.url, **sdk_options(openai))

    async def aclose(self) -> None:
        if "client" in vars(self):
            await self.client.close()

    async def stream(self, request: Request, heartbeat: Heartbeat) -> Reply:
        body = self.body(request)
        response: Json = {}
        items, spoke = [], False
        with keeping_finished(lambda: response):
            async with await self._events(body) as events:
                async for event in events:
                    heartbeat(len(event.get("delta") or ""))
                    if (kind := event.get("type")) == "response.output_text.delta":
                        spoke = True
                    elif kind == "response.output_item.done":
                        items.append(event["item"])
                    elif kind in _TERMINAL_EVENTS:
                        response = event["response"]
                    elif kind == "error":  # The SDK raises only on a nested one.
                        raise from_body(event)
        # A proxy may leave the output out of the last event, and that is not the model's silence.
        reply = self.read(response | {"output": response.get("output") or items}, body)
        if spoke and not reply.text and reply.stop is Stop.DONE:
            raise ProviderError("the stream's last event lacks its text", Failure.DROPPED)
        return reply

    async def _events(self, body: Json) -> Any:
        """Open a stream of plain objects, which cost half as much as the typed ones."""
        from openai import AsyncStream

        body = body | {"stream": True} | self.options.get("extra_body", {})
        return await self.client.post(
            "/responses", body=body, cast_to=object, stream=True, stream_cls=AsyncStream[object]
        )

    def body(self, request: Request) -> Json:
        effort = self.spec.reasoning_effort
        summary = "auto" if self.spec.reasons else None
        schema = {"type": "json_schema", "name": "answer", "schema": request.schema, "strict": True}
        include = ["code_interpreter_call.outputs"] if request.hosted_code else []
        include += ["reasoning.encrypted_content"] if request.tools and self.spec.reasons else []
        return without_none(
            model=self.spec.model,
            instructions=request.system,
            input=[item for message in request.messages for item in _items(message)],
            max_output_tokens=request.max_tokens,
            temperature=request.temperature,
            reasoning=effort and without_none(effort=effort, summary=summary),
            text=request.schema and {"format": schema},
            tools=_tools(request) or None,
            include=include or None,
            store=False,
        )

    def read(self, response: Json, body: Json) -> Reply:
        if response.get("error"):
            raise from_body(response["error"])
        output = response.get("output") or []
        parts = [part for item in output for part in item.get("content") or []]
        summary = [part["text"] for item in output for part in item.get("summary") or []]
        raw = [part["text"] for part in parts if part["type"] == "reasoning_text"]
        calls = [item for item in output if item["type"] == "function_call"]
        refusal = "".join(part["refusal"] for part in parts if part["type"] == "refusal")
        reason = dig(response, "incomplete_details", "reason") or response.get("status")
        if reason == "completed":
            reason = "refusal" if refusal else "function_call" if calls else reason
        return Reply(
            text=refusal + "".join(part["text"] for part in parts if part["type"] == "output_text"),
            trace="\n\n".join(raw or summary),
            fidelity=Fidelity.FULL_TEXT if raw else Fidelity.SUMMARY,
            stop=stop_for(reason, STOPS),
            stop_detail=str(reason),
            usage=read_usage(response.get("usage"), "input", "output"),
            served_model=name_in(response, "model"),
            reasoning_payload=without_none(reasoning=body.get("reasoning")),
            tool_calls=tuple(ToolCall(c["call_id"], c["name"], c["arguments"]) for c in calls),
            code_runs=tuple(_code_run(i) for i in output if i["type"] == "code_interpreter_call"),
            native=output if calls else None,
        )


def read_usage(usage: Json | None, asked: str, answered: str) -> Usage:
    """Read the counts of Responses or Chat, which differ only in their words for the two sides."""
    return Usage(
        input=tokens(usage, f"{asked}_tokens"),
        output=tokens(usage, f"{answered}_tokens"),
        reasoning=tokens(usage, f"{answered}_tokens_details", "reasoning_tokens"),
        cache_read=tokens(usage, f"{asked}_tokens_details", "cached_tokens") or 0,
        cache_write=tokens(usage, f"{asked}_tokens_details", "cache_write_tokens") or 0,
    )


def _items(message: Message) -> Iterator[Json]:
    if message.native:
        yield from message.native
    elif call := message.answers:
        yield {"type": "function_call_output", "call_id": call.id, "output": message.text}
    elif message.images:
        images = [
            {"type": "input_image", "image_url": data_url(image), "detail": "high"}
            for image in message.images
        ]
        yield {"role": "user", "content": [*images, {"type": "input_text", "text": message.text}]}
    else:
        yield {"role": message.role, "content": message.text}
        for call in message.tool_calls:
            ids = {"type": "function_call", "call_id": call.id}
            yield ids | {"name": call.name, "arguments": call.arguments}


def _tools(request: Request) -> list[Json]:
    tools: list[Json] = [
        {
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
            "strict": False,
        }
        for tool in request.tools
    ]
    if request.hosted_code:
        tools.append({"type": "code_interpreter", "container": {"type": "auto"}})
    return tools


def _code_run(item: Json) -> CodeRun:
    logs = (output.get("logs") or "" for output in item.get("outputs") or [])
    return CodeRun(item.get("code") or "", "".join(logs))
