"""OpenAI's Responses API, and its batches."""

import json
import re
from collections.abc import AsyncGenerator, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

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
)
from chesseval.core.provider import BatchProvider, BatchResults
from chesseval.core.spec import ModelSpec
from chesseval.providers.failures import from_body
from chesseval.providers.fields import (
    Json,
    Pieces,
    data_url,
    dig,
    name_in,
    read_usage,
    reported_cost,
    without_none,
)
from chesseval.providers.remote import Remote, ReplyReader, sdk_events

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_ENDED_BATCH = ("completed", "failed", "expired", "cancelled")


class Responses(Remote):
    """A model through the openai SDK, wherever it is hosted. A host supplies the client."""

    features = frozenset({Feature.IMAGES, Feature.SCHEMA, Feature.TOOLS, Feature.HOSTED_CODE})
    cap_fields = ("max_output_tokens",)
    names_faults = True
    unsendable = ("stop", "seed")
    concessions: ClassVar[Mapping[str, str]] = {
        "summary": "there is no trace: the server refused to give reasoning summaries, "
        "as OpenAI does until an organisation is verified"
    }

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        if spec.thinking_budget:
            raise UsageError("OpenAI takes no thinking budget: give effort= instead")

    def connect(self, sdk: Any, **options: Any) -> Any:
        """Return the SDK's client for this host."""
        return sdk.AsyncOpenAI(api_key=self.secret, base_url=self.url, **options)

    @cached_property
    def client(self) -> Any:
        import openai

        return self.connect(openai, default_headers=self.headers, **self.route.sdk_options(openai))

    async def aclose(self) -> None:
        if "client" in vars(self):
            await self.client.close()

    async def body(self, request: Request, conceded: set[str]) -> Json:
        reasons = self.spec.reasons or self.spec.reasons_unasked
        summary = "auto" if reasons and "summary" not in conceded else None
        schema = {"type": "json_schema", "name": "answer", "schema": request.schema, "strict": True}
        include = ["code_interpreter_call.outputs"] if request.hosted_code else []
        if request.tools and reasons:
            include.append("reasoning.encrypted_content")
        return without_none(
            model=self.spec.model,
            instructions=request.system,
            input=[item for message in request.messages for item in _items(message)],
            max_output_tokens=request.max_tokens,
            temperature=request.temperature,
            top_p=self.options.get("top_p"),
            reasoning=without_none(effort=self.spec.reasoning_effort, summary=summary) or None,
            text=request.schema and {"format": schema},
            tools=_tools(request) or None,
            include=include or None,
            store=False,
        )

    def events(self, body: Json, conceded: set[str]) -> AsyncGenerator[Json]:
        from openai import AsyncStream

        return sdk_events(self.client.post, AsyncStream[object], "/responses", body)

    def reader(self, body: Json) -> ReplyReader:
        return ResponseReader(body)

    def objection_in(self, message: str, request: Request) -> str | None:
        if re.search(r"reasoning[. ]summar", message):
            return "summary"
        return super().objection_in(message, request)


class OpenAI(Responses, BatchProvider):
    """A model at OpenAI's own API."""

    default_url = "https://api.openai.com/v1"
    url_env = "OPENAI_BASE_URL"
    key_envs = ("OPENAI_API_KEY",)
    price_list = "openai"

    async def submit(self, requests: dict[str, Request]) -> str:
        lines = []
        for key, request in requests.items():
            body = self.as_sent(await self.body(request, self.conceded), {"stream"})
            line = {"custom_id": key, "method": "POST", "url": "/v1/responses", "body": body}
            lines.append(json.dumps(line) + "\n")
        with self.classifying():
            upload = ("chesseval.jsonl", "".join(lines).encode())
            file = await self.client.files.create(file=upload, purpose="batch")
            batch = await self.client.batches.create(
                input_file_id=file.id, endpoint="/v1/responses", completion_window="24h"
            )
        return str(batch.id)

    async def results(self, batch: str, requests: dict[str, Request]) -> BatchResults | None:
        with self.classifying():
            state = await self.client.batches.retrieve(batch)
            if state.status not in _ENDED_BATCH:
                return None
            if state.status == "failed" and state.errors and state.errors.data:
                error = state.errors.data[0].to_dict()  # The file was turned down as a whole.
                return {key: from_body(error, otherwise=400) for key in requests}
            # An expired batch has the replies that were made in time, and they are billed.
            files = filter(None, (state.error_file_id, state.output_file_id))
            contents = [(await self.client.files.content(file)).content for file in files]
            lines = [json.loads(line) for text in contents for line in text.splitlines() if line]
        return {
            line["custom_id"]: await self._entry(line, requests[line["custom_id"]])
            for line in lines
            if line["custom_id"] in requests
        }

    async def _entry(self, line: Json, request: Request) -> Reply | ProviderError:
        status, response = dig(line, "response", "status_code"), dig(line, "response", "body")
        if status == 200:
            return self.batch_entry(request, await self.body(request, self.conceded), response)
        error = from_body(line.get("error") or response, status, otherwise=500)
        return self.failed_entry(request, error)


class ResponseReader(ReplyReader):
    """Gathers a response. Its last event has it all, unless a proxy has left the output out."""

    def __init__(self, body: Json) -> None:
        self._body = body
        self._response: Json = {}
        self._items: list[Json] = []
        self._text, self._trace = Pieces(), Pieces()

    def add(self, event: Json) -> int:
        match event.get("type"):
            case "response.output_text.delta":
                return self._text.add(event["delta"])
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                return self._trace.add(event["delta"])
            case "response.output_item.done":
                self._items.append(event["item"])
            case "error":
                raise from_body(event)
            case kind if kind in _LAST_EVENTS:
                self._end({"status": kind.removeprefix("response.")} | event["response"])
            case None if "output" in event or "error" in event:
                self._end(event)
            case _ if event.get("error"):
                raise from_body(event)
        return len(event.get("delta") or "")

    def reply(self) -> Reply:
        response = self._response
        output = response.get("output") or self._items
        parts = [part for item in output for part in item.get("content") or []]
        summary = [part["text"] for item in output for part in item.get("summary") or []]
        raw = [part["text"] for part in parts if part["type"] == "reasoning_text"]
        calls = [item for item in output if item["type"] == "function_call"]
        uses_a_tool = any(item["type"].endswith("_call") for item in output)
        refusal = "".join(part["refusal"] for part in parts if part["type"] == "refusal")
        text = "".join(part["text"] for part in parts if part["type"] == "output_text")
        return Reply(
            text=refusal + (text or str(self._text)),
            trace="\n\n".join(raw or summary) or str(self._trace),
            fidelity=Fidelity.FULL_TEXT if raw else Fidelity.SUMMARY,
            stop=Stop.REFUSED if refusal else Stop.DONE,
            stop_detail="refusal" if refusal else "",
            usage=read_usage(response.get("usage"), "input", "output"),
            cost=reported_cost(response.get("usage")),
            served_model=name_in(response, "model"),
            reasoning_payload=without_none(reasoning=self._body.get("reasoning")),
            tool_calls=tuple(ToolCall(c["call_id"], c["name"], c["arguments"]) for c in calls),
            code_runs=tuple(_code_run(i) for i in output if i["type"] == "code_interpreter_call"),
            native=output if calls or (uses_a_tool and not text) else None,
        )

    def _end(self, response: Json) -> None:
        if response.get("error"):
            raise from_body(response["error"])
        self._response, self.is_whole = response, True
        self.reason = dig(response, "incomplete_details", "reason") or response.get("status")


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
            yield {
                "type": "function_call",
                "call_id": call.id,
                "name": call.name,
                "arguments": call.arguments,
            }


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
