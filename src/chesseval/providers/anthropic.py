"""Anthropic's Messages API."""

import asyncio
import json
from functools import cached_property
from typing import TYPE_CHECKING

from chesseval.core.errors import UsageError
from chesseval.core.provider import Heartbeat
from chesseval.core.reply import CodeRun, Reply, Stop, Usage
from chesseval.core.request import Message, Request, ToolCall
from chesseval.core.spec import ModelSpec
from chesseval.providers.fidelity import claimed_fidelity
from chesseval.providers.remote import (
    Json,
    Remote,
    base64_of,
    dig,
    keeping_finished,
    name_in,
    sdk_options,
    stop_for,
    tokens,
    without_none,
)

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

STOPS = {
    "end_turn": Stop.DONE,
    "stop_sequence": Stop.DONE,
    "max_tokens": Stop.TRUNCATED,
    "model_context_window_exceeded": Stop.TRUNCATED,
    "refusal": Stop.REFUSED,
    "tool_use": Stop.TOOL_CALL,
    "pause_turn": Stop.PAUSED,
}
LEAST_BUDGET = 1024
BUDGET_SHARES = {"low": 0.2, "medium": 0.5, "high": 0.8, "xhigh": 0.9, "max": 0.95}
"""Of the token cap, for models that take a thinking budget and no effort."""
FALLBACK_CAP = 32_768


class Anthropic(Remote):
    default_url = "https://api.anthropic.com"
    url_env = "ANTHROPIC_BASE_URL"
    key_envs = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    features = frozenset({"images", "schema", "tools", "hosted_code"})
    price_list = "anthropic"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        if spec.temperature is not None:
            raise UsageError("Anthropic's API takes no temperature")
        if spec.effort == "minimal":
            raise UsageError("Anthropic's least effort is low")
        budget = spec.thinking_budget
        if budget and not LEAST_BUDGET <= budget < (spec.max_tokens or FALLBACK_CAP):
            raise UsageError(f"thinking must be at least {LEAST_BUDGET}, and below max_tokens")
        self._info: Json | None = None
        self._info_lock = asyncio.Lock()

    @cached_property
    def client(self) -> "AsyncAnthropic":
        import anthropic

        kind = "auth_token" if self.key_env == "ANTHROPIC_AUTH_TOKEN" else "api_key"
        options: Json = sdk_options(anthropic) | {kind: self.secret}
        return anthropic.AsyncAnthropic(base_url=self.url, **options)

    async def aclose(self) -> None:
        if "client" in vars(self):
            await self.client.close()

    async def stream(self, request: Request, heartbeat: Heartbeat) -> Reply:
        body = await self.body(request)
        extra = self.options.get("extra_body")
        message = None
        with keeping_finished(lambda: message and message.stop_reason):
            async with self.client.messages.stream(**body, extra_body=extra) as events:
                async for event in events:
                    heartbeat(len(getattr(event, "text", "") or getattr(event, "thinking", "")))
                    message = events.current_message_snapshot
        return self.read(message.to_dict(mode="json", warnings=False) if message else {}, body)

    async def body(self, request: Request) -> Json:
        info = await self._model_info() if self.spec.reasons or not request.max_tokens else {}
        cap = request.max_tokens or info.get("max_tokens") or FALLBACK_CAP
        thinking, effort = self._reasoning(info, cap)
        schema = request.schema and {"type": "json_schema", "schema": request.schema}
        return without_none(
            model=self.spec.model,
            max_tokens=cap,
            system=request.system,
            messages=[_turn(message) for message in request.messages],
            stop_sequences=list(request.stop) or None,
            thinking=thinking,
            output_config=without_none(effort=effort, format=schema) or None,
            tools=_tools(request) or None,
        )

    def read(self, message: Json, body: Json) -> Reply:
        reason = message.get("stop_reason")
        stop = stop_for(reason, STOPS)
        blocks = message.get("content") or []
        calls = [block for block in blocks if block["type"] == "tool_use"]
        effort = dig(body, "output_config", "effort")
        return Reply(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            trace="\n\n".join(filter(None, (block.get("thinking") for block in blocks))),
            fidelity=claimed_fidelity(self.spec.model),
            stop=stop,
            stop_detail=dig(message, "stop_details", "category") or str(reason),
            usage=_usage(message.get("usage") or {}),
            served_model=name_in(message, "model"),
            reasoning_payload=without_none(
                thinking=body.get("thinking"), output_config=effort and {"effort": effort}
            ),
            tool_calls=tuple(ToolCall(c["id"], c["name"], json.dumps(c["input"])) for c in calls),
            code_runs=_code_runs(blocks),
            native=blocks if stop in (Stop.TOOL_CALL, Stop.PAUSED) else None,
        )

    def _reasoning(self, info: Json, cap: int) -> tuple[Json | None, str | None]:
        """Return ``thinking`` and ``effort`` in the form that this model takes."""
        spec, effort = self.spec, self.spec.reasoning_effort
        if not spec.reasons:
            return {"type": "disabled"} if spec.thinking_off else None, None
        budget = spec.thinking_budget
        adaptive = dig(info, "capabilities", "thinking", "types", "adaptive", "supported")
        if effort and not budget and adaptive is False:
            budget = max(LEAST_BUDGET, int(cap * BUDGET_SHARES[effort]))
        if dig(info, "capabilities", "effort", "supported") is False:
            effort = None
        kind = {"type": "enabled", "budget_tokens": budget} if budget else {"type": "adaptive"}
        return {**kind, "display": "summarized"}, effort

    async def _model_info(self) -> Json:
        """Ask once what the model accepts. A proxy may not say, and then defaults apply."""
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
            return self._info


def _turn(message: Message) -> Json:
    if message.answers:
        result = {"type": "tool_result", "tool_use_id": message.answers.id, "content": message.text}
        return {"role": "user", "content": [result]}
    if not (message.images or message.tool_calls):
        return {"role": message.role, "content": message.native or message.text}
    blocks: list[Json] = [
        {
            "type": "image",
            "source": {"type": "base64", "media_type": image.media_type, "data": base64_of(image)},
        }
        for image in message.images
    ]
    blocks += [{"type": "text", "text": message.text}] if message.text else []
    blocks += [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        for call in message.tool_calls
    ]
    return {"role": message.role, "content": message.native or blocks}


def _tools(request: Request) -> list[Json]:
    tools: list[Json] = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        for tool in request.tools
    ]
    if request.hosted_code:
        tools.append({"type": "code_execution_20260521", "name": "code_execution"})
    return tools


def _usage(usage: Json) -> Usage:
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


def _code_runs(blocks: list[Json]) -> tuple[CodeRun, ...]:
    results = {block["tool_use_id"]: block["content"] for block in blocks if "tool_use_id" in block}
    uses = (block for block in blocks if block["type"] == "server_tool_use")
    return tuple(CodeRun(_code(use["input"]), _output(results.get(use["id"]))) for use in uses)


def _code(arguments: Json) -> str:
    """Return a command or a script as it is, and a file edit as JSON."""
    return str(*arguments.values()) if len(arguments) == 1 else json.dumps(arguments)


def _output(result: Json | None) -> str:
    if result and "stdout" in result:
        return f"{result['stdout']}{result.get('stderr') or ''}"
    return json.dumps(result) if result else ""
