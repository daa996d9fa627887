"""Google's Gemini API."""

import json
import warnings
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

from chesseval.core.errors import UsageError
from chesseval.core.provider import Heartbeat
from chesseval.core.reply import CodeRun, Fidelity, Reply, Stop, Usage
from chesseval.core.request import Message, Request, ToolCall
from chesseval.core.spec import ModelSpec
from chesseval.providers.remote import (
    Json,
    Remote,
    dig,
    keeping_finished,
    stop_for,
    tokens,
    without_none,
)

if TYPE_CHECKING:
    from google.genai.client import Client

_REFUSALS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR")
STOPS = dict.fromkeys(_REFUSALS, Stop.REFUSED) | {
    "STOP": Stop.DONE,
    "MAX_TOKENS": Stop.TRUNCATED,
    "CONTINUATION": Stop.PAUSED,
}
BUDGETS = {"minimal": 512, "low": 1024, "medium": 8192, "high": 24_576, "xhigh": 24_576}
"""For Gemini 2, which has no thinking levels."""


class Google(Remote):
    default_url = "https://generativelanguage.googleapis.com"
    url_env = "GOOGLE_GEMINI_BASE_URL"
    key_envs = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
    features = frozenset({"images", "schema", "tools", "hosted_code"})
    price_list = "google"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        if spec.effort == "max":
            raise UsageError("Gemini's greatest effort is xhigh")
        if spec.effort and spec.thinking_budget:
            raise UsageError("Gemini takes an effort or a thinking budget, not both")

    @cached_property
    def client(self) -> "Client":
        import aiohttp
        from google.genai import Client, types

        # It warns of a stop reason that it does not know, in the server's own raw words.
        warnings.filterwarnings("ignore", category=UserWarning, module="google.genai._common")
        # The SDK's own session raises a DeprecationWarning, which pytest may turn into an error.
        pool = aiohttp.TCPConnector(limit=0, keepalive_timeout=5)
        self._session = aiohttp.ClientSession(connector=pool, trust_env=True)
        options = types.HttpOptions(
            base_url=self.url,
            aiohttp_client=self._session,
            # Without this, the SDK silently sends a request again when a connection drops.
            retry_options=types.HttpRetryOptions(attempts=1),
            extra_body=self.options.get("extra_body"),
        )
        return Client(api_key=self.secret, vertexai=False, http_options=options)

    async def aclose(self) -> None:
        if "client" in vars(self):
            await self.client.aio.aclose()
            self.client.close()
            await self._session.close()

    async def stream(self, request: Request, heartbeat: Heartbeat) -> Reply:
        body = self.body(request)
        response: Json = {}
        with keeping_finished(lambda: "finish_reason" in response):
            async for chunk in await self.client.aio.models.generate_content_stream(**body):
                heartbeat(sum(len(part.text or "") for part in chunk.parts or ()))
                add_chunk(response, plain(chunk))
        return self.read(response, body)

    def body(self, request: Request) -> Json:
        messages, token = list(request.messages), None
        while dig(messages[-1].native, "continuation_token"):
            paused = messages.pop().native  # The token stands for all that was said so far.
            token = token or paused["continuation_token"]
        config = without_none(
            system_instruction=request.system,
            max_output_tokens=request.max_tokens,
            temperature=request.temperature,
            stop_sequences=list(request.stop) or None,
            thinking_config=self._reasoning(),
            response_mime_type=request.schema and "application/json",
            response_json_schema=request.schema,
            tools=_tools(request) or None,
            continuation_token=token,
            # Each request is billed, so the broker must see each one.
            automatic_continuation=False,
            automatic_function_calling={"disable": True},
        )
        turns = groupby(messages, key=lambda message: message.role)
        contents = [
            {
                "role": "model" if role == "assistant" else "user",
                "parts": [part for message in turn for part in _parts(message)],
            }
            for role, turn in turns
        ]
        return {"model": self.spec.model, "contents": contents, "config": config}

    def read(self, response: Json, body: Json) -> Reply:
        parts = response.get("parts", [])
        blocked = dig(response, "prompt_feedback", "block_reason")
        stop = Stop.REFUSED if blocked else stop_for(response.get("finish_reason"), STOPS)
        calls = _tool_calls(parts)
        native = {"parts": parts} if calls else None
        if stop is Stop.PAUSED:
            native = {"parts": parts, "continuation_token": response["continuation_token"]}
        return Reply(
            text="".join(part.get("text", "") for part in parts if not part.get("thought")),
            trace="".join(part.get("text", "") for part in parts if part.get("thought")),
            fidelity=Fidelity.SUMMARY,
            stop=Stop.TOOL_CALL if calls and stop is Stop.DONE else stop,
            stop_detail=blocked or response["finish_reason"],
            usage=_usage(response.get("usage_metadata") or {}),
            served_model=response.get("model_version", ""),
            reasoning_payload=without_none(thinking_config=body["config"].get("thinking_config")),
            tool_calls=calls,
            code_runs=_code_runs(parts),
            native=native,
        )

    def _reasoning(self) -> Json | None:
        spec, effort = self.spec, self.spec.reasoning_effort
        if spec.thinking_off:
            return {"thinking_budget": 0}
        if effort and not spec.model.startswith("gemini-2"):
            return {"thinking_level": effort.upper(), "include_thoughts": True}
        budget = BUDGETS[effort] if effort else spec.thinking_budget
        return {"thinking_budget": budget, "include_thoughts": True} if budget else None


def plain(model: Any) -> Json:
    return dict(model.model_dump(mode="json", exclude_none=True, warnings=False))


def add_chunk(response: Json, chunk: Json) -> Json:
    """Fold a chunk, or a whole response, into one flat object with all the parts."""
    candidate = (chunk.pop("candidates", None) or [{}])[0]
    parts = response.setdefault("parts", [])
    for part in dig(candidate, "content", "parts") or []:
        if parts and _is_more_of(parts[-1], part):  # A part for each token would fill the memory.
            parts[-1]["text"] += part["text"]
        else:
            parts.append(part)
    response |= chunk | candidate
    return response


def _is_more_of(last: Json, part: Json) -> bool:
    """Only bare text is joined, for a signed part must go back as it came."""
    bare = "text" in part and part.keys() <= {"text", "thought"} and part.keys() == last.keys()
    return bare and part.get("thought") == last.get("thought") and len(last["text"]) < 4096


def _parts(message: Message) -> list[Json]:
    if message.native:
        return list(message.native["parts"])
    if call := message.answers:
        result = {"name": call.name, "response": {"result": message.text}}
        return [{"function_response": result | without_none(id=call.id or None)}]
    parts: list[Json] = [
        {"inline_data": {"data": image.data, "mime_type": image.media_type}}
        for image in message.images
    ]
    parts += [{"text": message.text}] if message.text else []
    calls = ({"name": c.name, "args": json.loads(c.arguments)} for c in message.tool_calls)
    return parts + [{"function_call": call} for call in calls]


def _tools(request: Request) -> list[Json]:
    functions = [
        {"name": t.name, "description": t.description, "parameters_json_schema": t.parameters}
        for t in request.tools
    ]
    tools: list[Json] = [{"function_declarations": functions}] if functions else []
    return tools + ([{"code_execution": {}}] if request.hosted_code else [])


def _tool_calls(parts: list[Json]) -> tuple[ToolCall, ...]:
    calls = (part["function_call"] for part in parts if "function_call" in part)
    return tuple(ToolCall(c.get("id", ""), c["name"], json.dumps(c.get("args", {}))) for c in calls)


def _code_runs(parts: list[Json]) -> tuple[CodeRun, ...]:
    runs: list[CodeRun] = []
    for part in parts:
        if code := dig(part, "executable_code", "code"):
            runs.append(CodeRun(code, ""))
        elif runs and (output := dig(part, "code_execution_result", "output")):
            runs[-1] = CodeRun(runs[-1].code, output)
    return tuple(runs)


def _usage(usage: Json) -> Usage:
    counts = (name for name in usage if name.endswith("_count"))
    if "prompt_token_count" not in usage or any(tokens(usage, name) is None for name in counts):
        return Usage()
    # Gemini alone counts thoughts apart from the output, though it bills them as output.
    thoughts = usage.get("thoughts_token_count")
    return Usage(
        input=usage["prompt_token_count"] + usage.get("tool_use_prompt_token_count", 0),
        output=usage.get("candidates_token_count", 0) + (thoughts or 0),
        reasoning=thoughts,
        cache_read=usage.get("cached_content_token_count", 0),
    )
