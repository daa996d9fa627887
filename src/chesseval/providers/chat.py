"""The wire format of Chat Completions and of legacy Completions."""

from typing import Any

from chesseval.core.answers import split_thinking
from chesseval.core.reply import Cost, Fidelity, Reply, Stop
from chesseval.core.request import Message, Request, ToolCall
from chesseval.providers.fidelity import claimed_fidelity
from chesseval.providers.openai import read_usage
from chesseval.providers.remote import Json, data_url, dig, stop_for, without_none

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


class Chunks:
    """Gathers a stream's chunks into one reply."""

    def __init__(self) -> None:
        self._text: list[str] = []
        self._trace: list[str] = []
        self._details: list[Json] = []
        self._calls: dict[int, ToolCall] = {}
        self._refused = False
        self.reason: str | None = None
        self._facts: Json = {}

    def add(self, chunk: Json) -> int:
        """Take in a chunk, and return how many characters it brought."""
        choice = (chunk.get("choices") or [{}])[0]
        delta = choice.get("delta") or {}
        details = delta.get("reasoning_details") or []
        text = delta.get("content") or delta.get("refusal") or choice.get("text") or ""
        trace = delta.get("reasoning") or delta.get("reasoning_content")
        trace = trace or "".join(d.get("text") or d.get("summary") or "" for d in details)
        self._text.append(text)
        self._trace.append(trace)
        self._details += details
        self._refused |= bool(delta.get("refusal"))
        self.reason = choice.get("finish_reason") or self.reason
        for piece in delta.get("tool_calls") or []:
            self._add_to_call(piece)
        self._facts |= {key: chunk[key] for key in ("usage", "model", "provider") if chunk.get(key)}
        if routing := dig(delta, "provider_metadata", "gateway", "routing"):
            self._facts["provider"] = routing.get("finalProvider")
        return len(text) + len(trace)

    def reply(self, model: str, reasoning_payload: Json) -> Reply:
        reason = self.reason
        if reason == "stop":
            reason = "refusal" if self._refused else "tool_calls" if self._calls else reason
        inline_trace, text = split_thinking("".join(self._text))
        summarised = any(d.get("type") == "reasoning.summary" for d in self._details)
        cost = dig(self._facts, "usage", "cost")
        return Reply(
            text=text,
            trace="".join(self._trace) + inline_trace,
            fidelity=Fidelity.SUMMARY if summarised else claimed_fidelity(model),
            stop=stop_for(reason, STOPS),
            stop_detail=str(reason),
            usage=read_usage(self._facts.get("usage"), "prompt", "completion"),
            cost=Cost() if cost is None else Cost(self._with_own_key(float(cost)), "reported"),
            served_model=self._facts.get("model", ""),
            served_by=self._facts.get("provider") or "",
            reasoning_payload=reasoning_payload,
            tool_calls=tuple(self._calls.values()),
            native=self._details or None if self._calls else None,
        )

    def _with_own_key(self, cost: float) -> float:
        """A gateway that used the user's own upstream key reports only its fee as the cost."""
        usage = self._facts["usage"]
        upstream = dig(usage, "cost_details", "upstream_inference_cost")
        return cost + float(upstream or 0) if usage.get("is_byok") else cost

    def _add_to_call(self, piece: Json) -> None:
        index = piece.get("index") or 0
        call = self._calls.get(index, ToolCall(f"call_{index}", "", ""))
        self._calls[index] = ToolCall(
            piece.get("id") or call.id,
            dig(piece, "function", "name") or call.name,
            call.arguments + (dig(piece, "function", "arguments") or ""),
        )
