"""The wire format of Chat Completions and of legacy Completions."""

import math
from typing import Any

from chesseval.core.answers import split_thinking
from chesseval.core.reply import Cost, Fidelity, Reply, Stop
from chesseval.core.request import Message, Request, ToolCall
from chesseval.providers.fidelity import claimed_fidelity
from chesseval.providers.openai import read_usage
from chesseval.providers.remote import Json, data_url, dig, name_in, stop_for, without_none

STOPS = {
    "stop": Stop.DONE,
    "eos": Stop.DONE,
    "end_turn": Stop.DONE,
    "length": Stop.TRUNCATED,
    "content_filter": Stop.REFUSED,
    "refusal": Stop.REFUSED,
    "tool_calls": Stop.TOOL_CALL,
}


def chat_fields(request: Request) -> Json:
    system = [{"role": "system", "content": request.system}] if request.system else []
    schema = {"name": "answer", "schema": request.schema, "strict": True}
    functions = [
        {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        for tool in request.tools
    ]
    return without_none(
        messages=system + [_turn(message) for message in request.messages],
        response_format=request.schema and {"type": "json_schema", "json_schema": schema},
        tools=[{"type": "function", "function": function} for function in functions] or None,
    )


def _turn(message: Message) -> Json:
    content: Any = message.text
    if message.images:
        images = [{"type": "image_url", "image_url": {"url": data_url(i)}} for i in message.images]
        content = [*images, {"type": "text", "text": message.text}]
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        for c in message.tool_calls
    ]
    return without_none(
        role=message.role,
        content=content,
        tool_calls=calls or None,
        tool_call_id=message.answers and message.answers.id,
        reasoning_details=message.native,
    )


class Pieces:
    """Text that comes a token at a time. As a list of strings it would take 15 times the memory."""

    def __init__(self) -> None:
        self._bytes = bytearray()

    def add(self, text: str) -> None:
        self._bytes += text.encode("utf-8", "surrogatepass")

    def __str__(self) -> str:
        return self._bytes.decode("utf-8", "surrogatepass")


class Chunks:
    """Gathers a stream's chunks into one reply."""

    def __init__(self) -> None:
        self._text, self._trace = Pieces(), Pieces()
        self._details: list[Json] = []
        self._calls: dict[int, ToolCall] = {}
        self._refused = False
        self.reason: str | None = None
        self._facts: Json = {}

    def add(self, chunk: Json) -> int:
        """Take in a chunk, and return how many characters it brought."""
        choice = (chunk.get("choices") or [{}])[0]
        delta = choice.get("delta") or {}
        details = delta.get("reasoning_details") or ()
        text = delta.get("content") or delta.get("refusal") or choice.get("text") or ""
        trace = delta.get("reasoning") or delta.get("reasoning_content")
        trace = trace or "".join(d.get("text") or d.get("summary") or "" for d in details)
        self._text.add(text)
        self._trace.add(trace)
        for detail in details:
            self._add_detail(detail)
        self._refused |= bool(delta.get("refusal"))
        self.reason = choice.get("finish_reason") or self.reason
        for piece in delta.get("tool_calls") or []:
            self._add_to_call(piece)
        for key in ("usage", "model", "provider"):
            if fact := chunk.get(key):
                self._facts[key] = fact
        if routing := dig(delta.get("provider_metadata"), "gateway", "routing"):
            self._facts["provider"] = routing.get("finalProvider")
        return len(text) + len(trace)

    def reply(self, model: str, reasoning_payload: Json) -> Reply:
        reason = self.reason
        if reason == "stop":
            reason = "refusal" if self._refused else "tool_calls" if self._calls else reason
        inline_trace, text = split_thinking(str(self._text))
        summarised = any(d.get("type") == "reasoning.summary" for d in self._details)
        return Reply(
            text=text,
            trace=str(self._trace) + inline_trace,
            fidelity=Fidelity.SUMMARY if summarised else claimed_fidelity(model),
            stop=stop_for(reason, STOPS),
            stop_detail=str(reason),
            usage=read_usage(self._facts.get("usage"), "prompt", "completion"),
            cost=self._cost(),
            served_model=name_in(self._facts, "model"),
            served_by=name_in(self._facts, "provider"),
            reasoning_payload=reasoning_payload,
            tool_calls=tuple(self._calls.values()),
            native=self._details or None if self._calls else None,
        )

    def _add_detail(self, detail: Json) -> None:
        """A gateway streams a block of reasoning as a detail for each token, and takes it whole."""
        last = self._details[-1] if self._details else {}
        field = next((field for field in ("text", "summary") if field in detail), None)
        if field and field in last and all(last.get(k) == detail.get(k) for k in ("type", "index")):
            said = (last[field] or "") + (detail[field] or "")
            last |= {key: value for key, value in detail.items() if value} | {field: said}
        else:
            self._details.append(dict(detail))

    def _cost(self) -> Cost:
        usage = self._facts.get("usage")
        if (cost := dig(usage, "cost")) is None:
            return Cost()
        # A gateway that used the user's own upstream key reports only its fee as the cost.
        upstream = dig(usage, "is_byok") and dig(usage, "cost_details", "upstream_inference_cost")
        try:
            usd = float(cost) + float(upstream or 0)
        except (TypeError, ValueError):
            return Cost()
        return Cost(usd, "reported") if 0 <= usd < math.inf else Cost()

    def _add_to_call(self, piece: Json) -> None:
        index = piece.get("index") or 0
        call = self._calls.get(index, ToolCall(f"call_{index}", "", ""))
        self._calls[index] = ToolCall(
            piece.get("id") or call.id,
            dig(piece, "function", "name") or call.name,
            call.arguments + (dig(piece, "function", "arguments") or ""),
        )
