"""Chat Completions and legacy Completions: any server that speaks them, and presets for some."""

import json
import re
from collections.abc import AsyncGenerator, Mapping
from functools import cached_property
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, ClassVar, Literal
from urllib.parse import urlsplit

from chesseval.core.errors import UsageError
from chesseval.core.messages import Feature, Fidelity, Message, Reply, Request, Stop, ToolCall
from chesseval.core.provider import Heartbeat
from chesseval.core.spec import ModelSpec, claimed_fidelity
from chesseval.core.thinking import split_thinking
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
from chesseval.providers.remote import OVERRAN, Remote, ReplyReader

if TYPE_CHECKING:
    import aiohttp

_UNKNOWN_FIELD = re.compile(
    r"not (?:supported|permitted|allowed)|unsupported|unknown|unrecogni[sz]ed|unexpected|extra",
    re.I,
)
_OVER_THE_LIMIT = re.compile(
    r"max_\w*tokens.{0,60}(?:less than|at most|too large|exceed|range|maximum)", re.I
)
_CONTEXT = re.compile(r"context (?:length|window|limit)|max_model_len", re.I)


class Compat(Remote):
    """A server that speaks OpenAI's older protocols."""

    keys: ClassVar[Mapping[str, Any]] = {
        **Remote.keys,
        "api": Literal["chat", "completions"],
        "cap_field": Literal["max_tokens", "max_completion_tokens"],
    }
    features = frozenset({Feature.IMAGES, Feature.SCHEMA, Feature.TOOLS})
    concessions: ClassVar[Mapping[str, str]] = {
        "cap": "the server refused the token cap as too large, so its own limit applied"
    }
    cap_fields = ("max_tokens", "max_completion_tokens")
    cap_field = "max_completion_tokens"
    seed_field = "seed"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.price_list = self.price_list or self.url
        self._legacy = self.options.get("api") == "completions"
        if self._legacy:
            self.features &= {Feature.CHOICES}
        self.cap_field = self.options.get("cap_field") or self._usual_cap_field()
        self._reasoning = self.reasoning()

    def reasoning(self) -> Json:
        """Return the fields that switch this server's reasoning."""
        if self.spec.thinking_budget:
            raise UsageError("this server takes no thinking budget: give effort= instead")
        return without_none(reasoning_effort=self.spec.reasoning_effort)

    def constraint(self, choices: tuple[str, ...]) -> Json:
        """Return the fields that hold the reply to ``choices``, if that is among its features."""
        return {}

    async def complete(self, request: Request, heartbeat: Heartbeat) -> Reply:
        reply = await super().complete(request, heartbeat)
        ignored_cap = OVERRAN in reply.warnings or reply.exceeds(request.max_tokens)
        if ignored_cap and self._may_change_cap_field:
            self.concede("cap_field")  # A server that does not know the field may say nothing.
        return reply

    async def body(self, request: Request, conceded: set[str]) -> Json:
        cap_field = "max_tokens" if "cap_field" in conceded else self.cap_field
        # A host that reads only max_tokens needs it, whatever extra_body calls the cap.
        is_needed = cap_field == "max_tokens" or "max_tokens" not in self.extra_body
        sends_cap = is_needed and "cap" not in conceded
        asks_for_usage = conceded.isdisjoint({"stream", "stream_options"})
        prompt = {"prompt": request.as_text()} if self._legacy else _chat_fields(request)
        constraint = self.constraint(request.choices) if request.choices else {}
        return without_none(
            model=self.spec.model,
            **prompt,
            **{cap_field: request.max_tokens if sends_cap else None},
            temperature=request.temperature,
            top_p=self.options.get("top_p"),
            **{self.seed_field: self.options.get("seed")},
            stop=list(request.stop) or None,
            stream_options={"include_usage": True} if asks_for_usage else None,
            **self._reasoning,
            **constraint,
        )

    def events(self, body: Json, conceded: set[str]) -> AsyncGenerator[Json]:
        from chesseval.providers.events import post

        path = "/completions" if self._legacy else "/chat/completions"
        return post(self._session, self.url + path, self._all_headers, body)

    def reader(self, body: Json) -> ReplyReader:
        return ChatReader(self.spec.model, {name: body[name] for name in self._reasoning})

    def objection_in(self, message: str, request: Request) -> str | None:
        has_no_room = _CONTEXT.search(message) and str(request.max_tokens) in message
        if has_no_room or _OVER_THE_LIMIT.search(message):
            return "cap"
        # A server that echoes the request names every field, so the surest sign comes first.
        if _UNKNOWN_FIELD.search(message):
            if self.cap_field in message and self._may_change_cap_field:
                return "cap_field"
            if "stream_options" in message:
                return "stream_options"
        return super().objection_in(message, request)

    def concede(self, objection: str) -> None:
        if objection != "cap":  # The cap may still fit beside a shorter prompt.
            super().concede(objection)

    async def aclose(self) -> None:
        if "_session" in vars(self):
            await self._session.close()

    @property
    def _may_change_cap_field(self) -> bool:
        """Whether the cap may move to ``max_tokens``.

        It never moves the other way, for a server that does not know the newer name may ignore it.
        """
        return self.cap_field != "max_tokens" and "cap_field" not in self.options

    @cached_property
    def _session(self) -> "aiohttp.ClientSession":
        return self.route.aiohttp_session()

    @cached_property
    def _all_headers(self) -> dict[str, str]:
        return {
            "authorization": f"Bearer {self.secret or 'none'}",  # Some servers want one, any one.
            "content-type": "application/json",
            "user-agent": f"chesseval/{version('chesseval')}",
            **self.headers,
        }

    def _usual_cap_field(self) -> str:
        """Return the cap's field. A plain ``compat/`` at a preset's address takes the preset's."""
        if self._legacy:
            return "max_tokens"
        by_host = {urlsplit(host.default_url or "").hostname: host for host in _HOSTS}
        return by_host.get(urlsplit(self.url).hostname, self).cap_field


class DeepSeek(Compat):
    """DeepSeek's own API."""

    default_url = "https://api.deepseek.com"
    key_envs = ("DEEPSEEK_API_KEY",)
    price_list = "deepseek"
    cap_field = "max_tokens"
    features = frozenset({Feature.TOOLS})

    def reasoning(self) -> Json:
        if self.spec.thinking_off:
            return {"thinking": {"type": "disabled"}}
        effort = super().reasoning()
        return {"thinking": {"type": "enabled"}, **effort} if effort else {}


class XAI(Compat):
    """xAI's own API."""

    default_url = "https://api.x.ai/v1"
    key_envs = ("XAI_API_KEY",)
    price_list = "x-ai"


class Mistral(Compat):
    """Mistral's own API."""

    default_url = "https://api.mistral.ai/v1"
    key_envs = ("MISTRAL_API_KEY",)
    price_list = "mistral"
    cap_field = "max_tokens"
    seed_field = "random_seed"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.concede("stream_options")  # It always sends the counts, and forbids unknown fields.


class Groq(Compat):
    """A model that Groq hosts."""

    default_url = "https://api.groq.com/openai/v1"
    key_envs = ("GROQ_API_KEY",)
    price_list = "groq"


class Together(Compat):
    """A model that Together hosts."""

    default_url = "https://api.together.xyz/v1"
    key_envs = ("TOGETHER_API_KEY",)
    price_list = "together"
    cap_field = "max_tokens"


class Gateway(Compat):
    """A service that passes requests on to many makers, and has one field for their reasoning."""

    cap_field = "max_tokens"

    def reasoning(self) -> Json:
        spec = self.spec
        if spec.thinking_budget and spec.effort:
            raise UsageError("a gateway takes an effort or a thinking budget, not both")
        if spec.thinking_off:
            return {"reasoning": {"enabled": False}}
        setting = without_none(max_tokens=spec.thinking_budget, effort=spec.reasoning_effort)
        return {"reasoning": {"enabled": True, **setting}} if setting else {}


class OpenRouter(Gateway):
    """A model through OpenRouter."""

    default_url = "https://openrouter.ai/api/v1"
    key_envs = ("OPENROUTER_API_KEY",)
    price_list = "openrouter"


class Vercel(Gateway):
    """A model through Vercel's AI Gateway."""

    default_url = "https://ai-gateway.vercel.sh/v1"
    key_envs = ("AI_GATEWAY_API_KEY",)

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.price_list = spec.model.partition("/")[0]  # It charges each maker's list price.


class SelfHosted(Compat):
    """A server that users run themselves. On this machine it is known to be free."""

    cap_field = "max_tokens"
    concurrency = 8

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.free = urlsplit(self.url).hostname in ("127.0.0.1", "localhost", "::1")


class Ollama(SelfHosted):
    """A model that an Ollama server runs."""

    default_url = "http://127.0.0.1:11434/v1"


class Templated(SelfHosted):
    """A server that switches reasoning through the model's chat template."""

    features = Compat.features | {Feature.CHOICES}

    def reasoning(self) -> Json:
        if not super().reasoning():
            return {}
        switches = without_none(
            enable_thinking=self.spec.reasons, reasoning_effort=self.spec.effort
        )
        return {"chat_template_kwargs": switches}


class VLLM(Templated):
    """A model that a vLLM server runs."""

    default_url = "http://127.0.0.1:8000/v1"
    concurrency = 256

    def constraint(self, choices: tuple[str, ...]) -> Json:
        return {"structured_outputs": {"choice": list(choices)}}


class LlamaCpp(Templated):
    """A model that llama.cpp's server runs."""

    default_url = "http://127.0.0.1:8080/v1"

    def constraint(self, choices: tuple[str, ...]) -> Json:
        literals = (json.dumps(choice, ensure_ascii=False) for choice in choices)
        return {"grammar": "root ::= " + " | ".join(literals)}


_HOSTS = (DeepSeek, XAI, Mistral, Groq, Together, OpenRouter, Vercel)


def _chat_fields(request: Request) -> Json:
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
        """Join a detail to its block of reasoning, which a gateway streams but takes back whole."""
        last = self._details[-1] if self._details else {}
        field = next((field for field in ("text", "summary") if field in detail), None)
        if field and field in last and all(last.get(k) == detail.get(k) for k in ("type", "index")):
            said = (last[field] or "") + (detail[field] or "")
            last |= {key: value for key, value in detail.items() if value} | {field: said}
        else:
            self._details.append(dict(detail))

    def _add_to_call(self, piece: Json) -> int:
        """Add a piece to the tool call that it is of, and return the length of its arguments."""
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
