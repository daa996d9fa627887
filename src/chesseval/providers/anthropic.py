"""Anthropic's Messages API, and its batches."""

import asyncio
import json
from collections import defaultdict
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar

from msgspec.structs import replace

from chesseval.core.errors import UsageError
from chesseval.core.messages import CodeRun, Feature, Message, Reply, Request, ToolCall, Usage
from chesseval.core.provider import BatchProvider, BatchResults, Heartbeat
from chesseval.core.spec import ModelSpec, claimed_fidelity
from chesseval.providers.failures import from_body
from chesseval.providers.fields import Json, Pieces, base64_of, dig, name_in, tokens, without_none
from chesseval.providers.remote import Remote, ReplyReader, sdk_events

LEAST_BUDGET = 1024
BUDGET_SHARES = {"low": 0.2, "medium": 0.5, "high": 0.8, "xhigh": 0.9, "max": 0.95}
"""The share of the token cap that stands for each effort, where a model takes only a budget."""
FALLBACK_CAP = 32_768
"""The API requires a cap. This is sent if neither the request nor the Models API gives one."""
UNSENT_EFFORT = "effort was not sent: this model takes only the thinking budget"


class Messages(Remote):
    """Claude through the anthropic SDK, wherever it is hosted. A host supplies the client."""

    features = frozenset({Feature.IMAGES, Feature.SCHEMA, Feature.TOOLS, Feature.HOSTED_CODE})
    cap_fields = ("max_tokens",)
    names_faults = True
    unsendable: ClassVar[tuple[str, ...]] = ("temperature", "top_p", "seed")

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        if spec.temperature is not None:
            raise UsageError("Anthropic's API takes no temperature")
        if spec.effort == "minimal":
            raise UsageError("Anthropic's least effort is low: give effort=low, or thinking=off")
        budget = spec.thinking_budget
        if budget and not LEAST_BUDGET <= budget < (spec.max_tokens or FALLBACK_CAP):
            raise UsageError(f"thinking must be at least {LEAST_BUDGET}, and below max_tokens")

    def connect(self, sdk: Any, **options: Any) -> Any:
        """Return the SDK's client for this host."""
        raise NotImplementedError

    async def model_info(self) -> Json:
        """Return what the model accepts, in the form of the Models API."""
        raise NotImplementedError

    @cached_property
    def client(self) -> Any:
        import anthropic

        options = self.route.sdk_options(anthropic)
        return self.connect(anthropic, base_url=self.url, default_headers=self.headers, **options)

    async def aclose(self) -> None:
        if "client" in vars(self):
            await self.client.close()

    async def complete(self, request: Request, heartbeat: Heartbeat) -> Reply:
        reply = await super().complete(request, heartbeat)
        sent_effort = dig(reply.reasoning_payload, "output_config", "effort")
        if self.spec.effort and self.spec.thinking_budget and not sent_effort:
            return replace(reply, warnings=(*reply.warnings, UNSENT_EFFORT))
        return reply

    async def body(self, request: Request, conceded: set[str]) -> Json:
        info = await self.model_info() if self.spec.reasons or not request.max_tokens else {}
        cap = request.max_tokens or info.get("max_tokens") or FALLBACK_CAP
        thinking, effort = self._reasoning(info, cap)
        schema = request.schema and {"type": "json_schema", "schema": request.schema}
        containers = (dig(turn.native, "container") for turn in reversed(request.messages))
        return without_none(
            model=self.spec.model,
            max_tokens=cap,
            system=request.system,
            messages=[_turn(message) for message in request.messages],
            stop_sequences=list(request.stop) or None,
            thinking=thinking,
            output_config=without_none(effort=effort, format=schema) or None,
            tools=_tools(request) or None,
            container=next(filter(None, containers), None),  # Else the model's files would be gone.
        )

    def events(self, body: Json, conceded: set[str]) -> AsyncGenerator[Json]:
        from anthropic import AsyncStream

        return sdk_events(self.client.post, AsyncStream[object], "/v1/messages", body)

    def reader(self, body: Json) -> ReplyReader:
        return MessageReader(body)

    def _reasoning(self, info: Json, cap: int) -> tuple[Json | None, str | None]:
        """Return ``thinking`` and ``effort`` in the form that this model takes."""
        spec, effort = self.spec, self.spec.reasoning_effort
        if not (spec.reasons or spec.reasons_unasked):
            return {"type": "disabled"} if spec.thinking_off else None, None
        budget = spec.thinking_budget
        adaptive = dig(info, "capabilities", "thinking", "types", "adaptive", "supported")
        if effort and not budget and adaptive is False:
            budget = max(LEAST_BUDGET, int(cap * BUDGET_SHARES[effort]))
        if dig(info, "capabilities", "effort", "supported") is False:
            effort = None
        kind = {"type": "enabled", "budget_tokens": budget} if budget else {"type": "adaptive"}
        return {**kind, "display": "summarized"}, effort


class Anthropic(Messages, BatchProvider):
    """Claude at Anthropic's own API."""

    default_url = "https://api.anthropic.com"
    url_env = "ANTHROPIC_BASE_URL"
    key_envs = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    price_list = "anthropic"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._info: Json | None = None
        self._info_lock = asyncio.Lock()

    def finds_credentials(self) -> bool:
        return self._has_profile

    @cached_property
    def _has_profile(self) -> bool:
        """Whether the SDK finds a profile or a workload identity, whose tokens it refreshes."""
        import anthropic
        from anthropic.lib.credentials import default_credentials

        try:
            return default_credentials(base_url=self.url) is not None
        except anthropic.AnthropicError as error:
            raise UsageError(self.scrubber.message(str(error))) from None

    def connect(self, sdk: Any, **options: Any) -> Any:
        kind = "auth_token" if self.key_env == "ANTHROPIC_AUTH_TOKEN" else "api_key"
        return sdk.AsyncAnthropic(**options, **{kind: self.secret or None})

    async def model_info(self) -> Json:
        """Ask the Models API once. A proxy may not offer it, and then defaults apply."""
        import anthropic

        async with self._info_lock:
            if self._info is None:
                try:
                    model = await self.client.models.retrieve(self.spec.model)
                    self._info = model.to_dict(warnings=False)
                except anthropic.APIStatusError as error:
                    if error.status_code not in (400, 403, 404, 405, 501):
                        raise
                    self._info = {}
            return self._info or {}

    async def submit(self, requests: dict[str, Request]) -> str:
        with self.classifying():
            entries = [
                {
                    "custom_id": key,
                    "params": self.as_sent(await self.body(request, set()), {"stream"}),
                }
                for key, request in requests.items()
            ]
            return str((await self.client.messages.batches.create(requests=entries)).id)

    async def results(self, batch: str, requests: dict[str, Request]) -> BatchResults | None:
        results: BatchResults = {}
        with self.classifying():
            if (await self.client.messages.batches.retrieve(batch)).processing_status != "ended":
                return None
            async for line in await self.client.messages.batches.results(batch):
                key, result = line.custom_id, line.result.to_dict(mode="json", warnings=False)
                if "error" in result:
                    results[key] = from_body(result["error"], otherwise=500)
                elif "message" in result and key in requests:
                    body = await self.body(requests[key], set())
                    results[key] = self.batch_entry(requests[key], body, result["message"])
        return results


class MessageReader(ReplyReader):
    """Gathers a message."""

    def __init__(self, body: Json) -> None:
        self._body = body
        self._message: Json = {}
        self._blocks: dict[int, Json] = {}
        self._deltas: defaultdict[tuple[int, str], Pieces] = defaultdict(Pieces)
        """By the block's index and the field that they add to."""

    def add(self, event: Json) -> int:
        match event.get("type"):
            case "content_block_delta":
                return self._add_delta(event["index"], event["delta"])
            case "content_block_start":
                self._blocks[event["index"]] = {**event["content_block"]}
            case "message_start":
                self._begin(event["message"])
            case "message_delta":
                new_counts = without_none(**event.get("usage") or {})
                usage = (self._message.get("usage") or {}) | new_counts
                self._message |= without_none(**event["delta"], usage=usage)
            case "message_stop":
                self.is_whole = True
            case _ if event.get("error"):
                raise from_body(event)
            case _ if "content" in event:
                self._begin(event)
                self.is_whole = True
        self.reason = self._message.get("stop_reason")
        return 0

    def reply(self) -> Reply:
        message, blocks = self._message, self._whole_blocks()
        calls = [block for block in blocks if block["type"] == "tool_use"]
        effort = dig(self._body, "output_config", "effort")
        is_paused = self.reason == "pause_turn"
        native: Any = blocks if calls or is_paused else None
        if native and (container := dig(message, "container", "id")):
            native = {"content": blocks, "container": container}
        return Reply(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            trace="\n\n".join(filter(None, (block.get("thinking") for block in blocks))),
            fidelity=claimed_fidelity(f"{name_in(message, 'model')} {self._body['model']}"),
            stop_detail=name_in(message.get("stop_details"), "category"),
            usage=_usage(message.get("usage")),
            served_model=name_in(message, "model"),
            reasoning_payload=without_none(
                thinking=self._body.get("thinking"), output_config=effort and {"effort": effort}
            ),
            tool_calls=tuple(ToolCall(c["id"], c["name"], json.dumps(c["input"])) for c in calls),
            code_runs=_code_runs(self._earlier_blocks(), blocks, is_paused=is_paused),
            native=native,
        )

    def _begin(self, message: Json) -> None:
        self._message = message
        self._blocks = dict(enumerate(message.get("content") or []))
        self._deltas.clear()

    def _add_delta(self, index: int, delta: Json) -> int:
        if "citation" in delta:
            block = self._blocks[index]
            block["citations"] = [*(block.get("citations") or []), delta["citation"]]
        if "signature" in delta:
            self._blocks[index]["signature"] = delta["signature"]
        fields = delta.keys() & {"text", "thinking", "partial_json"}
        return sum(self._deltas[index, field].add(delta[field]) for field in fields)

    def _whole_blocks(self) -> list[Json]:
        blocks = {index: dict(block) for index, block in self._blocks.items()}
        for (index, field), pieces in self._deltas.items():
            if field == "partial_json":
                with suppress(ValueError):  # The reply was cut inside a tool's input.
                    blocks[index]["input"] = json.loads(str(pieces))
            else:
                blocks[index][field] = (blocks[index].get(field) or "") + str(pieces)
        return list(blocks.values())

    def _earlier_blocks(self) -> list[Json]:
        turns = (turn["content"] for turn in self._body["messages"] if turn["role"] == "assistant")
        return [block for content in turns if isinstance(content, list) for block in content]


def _turn(message: Message) -> Json:
    if message.native:
        return {"role": message.role, "content": dig(message.native, "content") or message.native}
    if message.answers:
        result = {"type": "tool_result", "tool_use_id": message.answers.id, "content": message.text}
        return {"role": "user", "content": [result]}
    if not (message.images or message.tool_calls):
        return {"role": message.role, "content": message.text}
    blocks: list[Json] = [
        {
            "type": "image",
            "source": {"type": "base64", "media_type": image.media_type, "data": base64_of(image)},
        }
        for image in message.images
    ]
    if message.text:
        blocks.append({"type": "text", "text": message.text})
    blocks += [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        for call in message.tool_calls
    ]
    return {"role": message.role, "content": blocks}


def _tools(request: Request) -> list[Json]:
    tools: list[Json] = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        for tool in request.tools
    ]
    if request.hosted_code:
        tools.append({"type": "code_execution_20260521", "name": "code_execution"})
    return tools


def _usage(usage: Any) -> Usage:
    # Anthropic alone counts cached tokens apart from the input.
    read = tokens(usage, "cache_read_input_tokens") or 0
    written = tokens(usage, "cache_creation_input_tokens") or 0
    fresh = tokens(usage, "input_tokens")
    return Usage(
        input=None if fresh is None else fresh + read + written,
        output=tokens(usage, "output_tokens"),
        reasoning=tokens(usage, "output_tokens_details", "thinking_tokens"),
        cache_read=read,
        cache_write=written,
    )


def _code_runs(earlier: list[Json], blocks: list[Json], *, is_paused: bool) -> tuple[CodeRun, ...]:
    """Return the code that a reply ran, with its output.

    Code that a pause parts from its result belongs to the reply that brings the result.
    """
    results = {b["tool_use_id"]: b.get("content") for b in blocks if "tool_use_id" in b}
    uses = [block for block in earlier if block.get("id") in results]
    uses += [block for block in blocks if block.get("id") in results or not is_paused]
    return tuple(
        CodeRun(_code(use.get("input") or {}), _output(results.get(use["id"])))
        for use in uses
        if use["type"] == "server_tool_use"
    )


def _code(arguments: Json) -> str:
    """Return a command or a script as it is, and a file edit as JSON."""
    return str(*arguments.values()) if len(arguments) == 1 else json.dumps(arguments)


def _output(result: Any) -> str:
    if isinstance(result, dict) and "stdout" in result:
        return f"{result['stdout']}{result.get('stderr') or ''}"
    return json.dumps(result) if result else ""
