"""The wire format of Chat Completions and of legacy Completions."""

import json
from typing import Any

from chesseval.core.answers import split_thinking
from chesseval.core.families import claimed_fidelity
from chesseval.core.messages import Fidelity, Message, Reply, Request, Stop, ToolCall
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
from chesseval.providers.remote import ReplyReader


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
    turn = without_none(
        role=message.role,
        content=content,
        tool_calls=calls or None,
        tool_call_id=message.answers and message.answers.id,
    )
    if isinstance(message.native, list):
        return turn | {"reasoning_details": message.native}
    return turn | (message.native or {})


class ChatReader(ReplyReader):
    """Gathers the first choice of a completion."""

    def __init__(self, model: str, reasoning_payload: Json) -> None:
        self._model, self._reasoning_payload = model, reasoning_payload
        self._text, self._trace = Pieces(), Pieces()
        self._details: list[Json] = []
        self._calls: dict[Any, ToolCall] = {}
        self._refused = self._wants_trace_back = self._has_begun = False
        self._facts: Json = {}

    def add(self, event: Json) -> int:
        had_usage = "usage" in self._facts
        usage = event.get("usage") or dig(event, "x_groq", "usage")
        self._facts |= without_none(
            usage=usage or None, model=event.get("model") or None, provider=event.get("provider")
        )
        choice: Json = next(
            (each for each in event.get("choices") or () if not each.get("index")), {}
        )
        if error := event.get("error") or choice.get("error"):
            raise from_body(error)
        characters = self._add_delta(choice.get("delta") or choice.get("message") or {})
        # Together repeats each delta in the field of the legacy protocol.
        characters = characters or self._text.add(choice.get("text") or "")
        self.reason = choice.get("finish_reason") or self.reason
        # Counts close a reply only if they first come after its text. Some servers send them with
        # every piece.
        if characters or (usage and not had_usage):
            self.is_whole = bool(usage) and not had_usage and self._has_begun
        self._has_begun |= characters > 0
        self.is_whole |= "message" in choice and "delta" not in choice
        return characters

    def reply(self) -> Reply:
        inline_trace, text = split_thinking(str(self._text))
        summarised = any(d.get("type") == "reasoning.summary" for d in self._details)
        return Reply(
            text=text,
            trace=str(self._trace) + inline_trace,
            fidelity=Fidelity.SUMMARY if summarised else claimed_fidelity(self._model),
            stop=Stop.REFUSED if self._refused else Stop.DONE,
            stop_detail="refusal" if self._refused else "",
            usage=read_usage(self._facts.get("usage"), "prompt", "completion"),
            cost=reported_cost(self._facts.get("usage")),
            served_model=name_in(self._facts, "model"),
            served_by=name_in(self._facts, "provider"),
            reasoning_payload=self._reasoning_payload,
            tool_calls=tuple(self._calls.values()),
            native=self._native() if self._calls else None,
        )

    def _native(self) -> Any:
        """Return the reasoning that must go back with a tool's result, in the form it came in."""
        if self._details:
            return self._details
        return {"reasoning_content": str(self._trace)} if self._wants_trace_back else None

    def _add_delta(self, delta: Json) -> int:
        details = delta.get("reasoning_details") or ()
        trace = delta.get("reasoning") or delta.get("reasoning_content")
        trace = trace or "".join(d.get("text") or d.get("summary") or "" for d in details)
        characters = self._trace.add(trace)
        characters += self._add_content(delta.get("content") or delta.get("refusal"), self._text)
        for detail in details:
            self._add_detail(detail)
        for piece in delta.get("tool_calls") or ():
            characters += self._add_to_call(piece)
        self._refused |= bool(delta.get("refusal"))
        self._wants_trace_back |= delta.get("reasoning_content") is not None
        if routing := dig(delta.get("provider_metadata"), "gateway", "routing"):
            self._facts["provider"] = routing.get("finalProvider")
        return characters

    def _add_content(self, content: Any, into: Pieces) -> int:
        """Add text, or a list of parts, among which Mistral sends its thinking."""
        if not isinstance(content, list):
            return into.add(content or "")
        characters = 0
        for part in content:
            is_thought = part.get("type") in ("thinking", "reasoning")
            said = part.get("text") or part.get("thinking") or part.get("summary")
            characters += self._add_content(said, self._trace if is_thought else into)
        return characters

    def _add_detail(self, detail: Json) -> None:
        """A gateway streams a block of reasoning as a detail for each token, and takes it whole."""
        last = self._details[-1] if self._details else {}
        field = next((field for field in ("text", "summary") if field in detail), None)
        if field and field in last and all(last.get(k) == detail.get(k) for k in ("type", "index")):
            said = (last[field] or "") + (detail[field] or "")
            last |= {key: value for key, value in detail.items() if value} | {field: said}
        else:
            self._details.append(dict(detail))

    def _add_to_call(self, piece: Json) -> int:
        index = piece.get("index")
        if index is None:  # Then each new id begins a call.
            index = piece.get("id") or next(reversed(self._calls), 0)
        call = self._calls.get(index, ToolCall(f"call_{index}", "", ""))
        arguments = dig(piece, "function", "arguments") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments)
        self._calls[index] = ToolCall(
            piece.get("id") or call.id,
            dig(piece, "function", "name") or call.name,
            call.arguments + arguments,
        )
        return len(arguments)
