"""Google's Gemini API, and its batches."""

import json
import os
import re
import warnings
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from functools import cached_property
from itertools import groupby
from typing import Any, ClassVar

from msgspec.structs import replace

from chesseval.core.errors import ProviderError, UsageError
from chesseval.core.messages import (
    CodeRun,
    Feature,
    Fidelity,
    Message,
    Reply,
    Request,
    Stop,
    ToolCall,
    Usage,
)
from chesseval.core.provider import BatchProvider, BatchResults
from chesseval.core.spec import ModelSpec
from chesseval.providers.failures import from_body
from chesseval.providers.fields import Json, dig, plain_json, tokens, without_none
from chesseval.providers.remote import Remote, ReplyReader

BUDGETS = {"minimal": 512, "low": 1024, "medium": 8192, "high": 24_576, "xhigh": 24_576}
"""The thinking budget that stands for each effort in Gemini 2, which has no thinking levels."""
LONGEST_PART = 4096
"""Characters up to which streamed text is joined, since each join copies the part."""
_STATUS_OF_RPC_CODE = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 16: 401}
_ENDED_BATCH = ("SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED")


class Gemini(Remote):
    """Gemini through google-genai, wherever it is hosted. A host supplies the client."""

    features = frozenset({Feature.IMAGES, Feature.SCHEMA, Feature.TOOLS, Feature.HOSTED_CODE})
    price_list = "google"
    cap_fields = ("maxOutputTokens", "max_output_tokens")
    names_faults = True
    # It warns of a stop reason that it does not know, in the server's own raw words.
    noisy_modules = ("google.genai._common",)
    concessions: ClassVar[Mapping[str, str]] = {
        "summary": "there is no trace: the server refused to include the model's thoughts"
    }

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        if spec.effort == "max":
            raise UsageError("Gemini's greatest effort is xhigh: give effort=xhigh")
        if spec.effort and spec.thinking_budget:
            raise UsageError("Gemini takes an effort or a thinking budget, not both")

    def connect(self, sdk: Any, **http_options: Any) -> Any:
        """Return the SDK's client for this host."""
        raise NotImplementedError

    @cached_property
    def client(self) -> Any:
        from google import genai

        from chesseval.providers.google_stream import take_stream

        for module in self.noisy_modules:
            warnings.filterwarnings("ignore", category=UserWarning, module=module)
        self._session = self.route.aiohttp_session(take_stream)
        return self.connect(
            genai,
            base_url=self.url,
            headers=self.headers,
            aiohttp_client=self._session,
            async_client_args=without_none(ssl=self.route.tls),
            # Without this, the SDK silently sends a request again when a connection drops.
            retry_options={"attempts": 1},
        )

    async def aclose(self) -> None:
        if "client" in vars(self):
            await self.client.aio.aclose()
            self.client.close()
            await self._session.close()

    async def body(self, request: Request, conceded: set[str]) -> Json:
        messages, token = list(request.messages), None
        while dig(messages[-1].native, "continuation_token"):
            paused = messages.pop().native  # The token stands for all that was said so far.
            token = token or paused["continuation_token"]
        config = without_none(
            system_instruction=request.system,
            max_output_tokens=request.max_tokens,
            temperature=request.temperature,
            top_p=self.options.get("top_p"),
            seed=self.options.get("seed"),
            stop_sequences=list(request.stop) or None,
            thinking_config=self._reasoning(shown="summary" not in conceded) or None,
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

    def as_sent(self, body: Json, conceded: set[str]) -> Json:
        if not self.extra_body:
            return body
        return body | {"config": body["config"] | {"http_options": {"extra_body": self.extra_body}}}

    async def events(self, body: Json, conceded: set[str]) -> AsyncGenerator[Json]:
        from chesseval.providers.google_stream import StreamBegan, chunks_of

        models = self.client.aio.models
        if "stream" in conceded:
            yield plain_json(await models.generate_content(**body))
            return
        try:
            # The SDK keeps the stream only if it uses a session of its own, as for Vertex's mTLS.
            async with aclosing(await models.generate_content_stream(**body)) as typed:
                async for chunk in typed:
                    yield plain_json(chunk)
            return
        except StreamBegan as began:
            response = began.response
        async with aclosing(chunks_of(response)) as chunks:
            async for chunk in chunks:
                yield chunk

    def reader(self, body: Json) -> ReplyReader:
        return CandidateReader(body)

    def objection_in(self, message: str, request: Request) -> str | None:
        return "summary" if re.search("include_?thoughts", message, re.I) else None

    def _reasoning(self, *, shown: bool) -> Json:
        spec, effort = self.spec, self.spec.reasoning_effort
        if spec.thinking_off:
            return {"thinking_budget": 0}
        if not (spec.reasons or spec.reasons_unasked):
            return {}
        summary = {"include_thoughts": True} if shown else {}
        if effort and not spec.model.startswith("gemini-2"):
            return {"thinking_level": effort.upper(), **summary}
        budget = BUDGETS[effort] if effort else spec.thinking_budget
        return without_none(thinking_budget=budget, **summary)


class Google(Gemini, BatchProvider):
    """Gemini at Google's developer API."""

    default_url = "https://generativelanguage.googleapis.com"
    url_env = "GOOGLE_GEMINI_BASE_URL"
    key_envs = ("GOOGLE_API_KEY", "GEMINI_API_KEY")

    def connect(self, sdk: Any, **http_options: Any) -> Any:
        # The SDK's default, v1, lacks the preview models and the -latest names.
        if not os.environ.get("GOOGLE_GENAI_API_VERSION"):
            http_options["api_version"] = "v1beta"
        return sdk.Client(api_key=self.secret, vertexai=False, http_options=http_options)

    async def submit(self, requests: dict[str, Request]) -> str:
        entries = []
        extra_config, _ = self._extra_config
        for key, request in requests.items():
            body = await self.body(request, self.conceded)
            config = {k: v for k, v in body["config"].items() if not k.startswith("automatic_")}
            for name, value in extra_config.items():
                config[name] = config.get(name, {}) | value if isinstance(value, dict) else value
            entries.append(
                {"contents": body["contents"], "config": config, "metadata": {"key": key}}
            )
        with self.classifying():
            job = await self.client.aio.batches.create(model=self.spec.model, src=entries)
        return str(job.name)

    async def results(self, batch: str, requests: dict[str, Request]) -> BatchResults | None:
        with self.classifying():
            job = plain_json(await self.client.aio.batches.get(name=batch))
        if not job.get("state", "").endswith(_ENDED_BATCH):
            return None
        entries = dig(job, "dest", "inlined_responses") or []
        if job.get("error") and not entries:
            entries = [{"error": job["error"]}] * len(requests)
        # They come in the order of submission, which serves where a key is not echoed.
        in_order = list(requests) if len(entries) == len(requests) else [None] * len(entries)
        keys = [dig(e, "metadata", "key") or key for e, key in zip(entries, in_order, strict=True)]
        return {
            key: await self._entry(entry, requests[key])
            for key, entry in zip(keys, entries, strict=True)
            if key in requests
        }

    async def _entry(self, entry: Json, request: Request) -> Reply | ProviderError:
        if error := entry.get("error"):
            status = _STATUS_OF_RPC_CODE.get(error.get("code"), 500)
            return self.failed_entry(request, from_body(error, status))
        body = await self.body(request, self.conceded)
        result = self.batch_entry(request, body, entry.get("response") or {})
        if isinstance(result, ProviderError):
            return result
        _, left_out = self._extra_config
        unsent = (f"{name} was not sent: a batch cannot take it" for name in left_out)
        return replace(result, warnings=(*result.warnings, *unsent))

    @cached_property
    def _extra_config(self) -> tuple[Json, list[str]]:
        """``extra_body`` as the SDK's config of one entry, and the fields that have no place there.

        The SDK can add raw fields only to the batch as a whole.
        """
        from google.genai.types import GenerateContentConfig

        fields = dict(self.extra_body)
        for name in ("generationConfig", "generation_config"):
            fields |= fields.pop(name, {})
        config: Json = {}
        unsent = []
        for name, value in fields.items():
            try:
                config |= plain_json(GenerateContentConfig.model_validate({name: value}))
            except ValueError:
                unsent.append(name)
        return config, unsent


class CandidateReader(ReplyReader):
    """Gathers the first candidate of a response."""

    def __init__(self, body: Json) -> None:
        self._body = body
        self._parts: list[Json] = []
        self._facts: Json = {}

    def add(self, event: Json) -> int:
        candidates = event.pop("candidates", None) or []
        candidate: Json = next((each for each in candidates if not each.get("index")), {})
        parts = dig(candidate, "content", "parts") or []
        characters = sum(len(part.get("text", "")) for part in parts)
        for part in parts:
            # A part for each token would fill the memory.
            if self._parts and _is_more_of(self._parts[-1], part):
                self._parts[-1]["text"] += part["text"]
            else:
                self._parts.append(part)
        self._facts |= event | candidate
        self.reason = self._blocked or self._facts.get("finish_reason")
        return characters

    def reply(self) -> Reply:
        parts, calls = self._parts, _tool_calls(self._parts)
        native: Json | None = {"parts": parts} if calls else None
        if self.reason == "CONTINUATION":
            native = {"parts": parts, "continuation_token": self._facts["continuation_token"]}
        thinking = self._body["config"].get("thinking_config")
        return Reply(
            text="".join(part.get("text", "") for part in parts if not part.get("thought")),
            trace="".join(part.get("text", "") for part in parts if part.get("thought")),
            fidelity=Fidelity.SUMMARY,
            stop=Stop.REFUSED if self._blocked else Stop.DONE,
            usage=_usage(self._facts.get("usage_metadata") or {}),
            served_model=self._facts.get("model_version", ""),
            reasoning_payload=without_none(thinking_config=thinking),
            tool_calls=calls,
            code_runs=_code_runs(parts),
            native=native,
        )

    @property
    def _blocked(self) -> Any:
        return dig(self._facts, "prompt_feedback", "block_reason")


def _is_more_of(last: Json, part: Json) -> bool:
    """Whether a part can be joined to the last. A signed part must go back as it came."""
    bare = "text" in part and part.keys() <= {"text", "thought"} and part.keys() == last.keys()
    return bare and part.get("thought") == last.get("thought") and len(last["text"]) < LONGEST_PART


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
    if request.hosted_code:
        tools.append({"code_execution": {}})
    return tools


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
