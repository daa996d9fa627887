"""Any server that speaks Chat Completions or legacy Completions, and presets for some."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal
from urllib.parse import urlsplit

from chesseval.core.errors import UsageError
from chesseval.core.provider import Heartbeat
from chesseval.core.reply import Reply
from chesseval.core.request import Request
from chesseval.core.spec import ModelSpec
from chesseval.providers.chat import Chunks, chat_fields
from chesseval.providers.remote import Json, Remote, keeping_finished, without_none

if TYPE_CHECKING:
    from chesseval.providers.events import EventClient


class Compat(Remote):
    keys: ClassVar[Mapping[str, Any]] = {**Remote.keys, "api": Literal["chat", "completions"]}
    features = frozenset({"images", "schema", "tools"})
    cap_field: ClassVar[str] = "max_completion_tokens"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.price_list = self.price_list or self.url
        self._legacy = self.options.get("api") == "completions"
        if self._legacy:
            self.features &= {"choices"}
        self._reasoning = self.reasoning()

    def reasoning(self) -> Json:
        """Return the fields that switch this server's reasoning."""
        if self.spec.thinking_budget:
            raise UsageError("this server takes no thinking budget: give effort= instead")
        return without_none(reasoning_effort=self.spec.reasoning_effort)

    def constraint(self, choices: tuple[str, ...]) -> Json:
        """Return the fields that hold the reply to ``choices``, if that is among its features."""
        return {}

    async def stream(self, request: Request, heartbeat: Heartbeat) -> Reply:
        chunks = Chunks()
        path = "/completions" if self._legacy else "/chat/completions"
        body = self.body(request) | {"stream": True} | self.options.get("extra_body", {})
        with keeping_finished(lambda: chunks.reason):
            await self._client.post(path, body, lambda chunk: heartbeat(chunks.add(chunk)))
        return chunks.reply(self.spec.model, self._reasoning)

    async def aclose(self) -> None:
        if "_client" in vars(self):
            await self._client.close()

    @cached_property
    def _client(self) -> "EventClient":
        from chesseval.providers.events import EventClient

        return EventClient(self.url, self.secret)

    def body(self, request: Request) -> Json:
        if self._legacy:
            fields = without_none(prompt=request.as_text(), max_tokens=request.max_tokens)
        else:
            fields = chat_fields(request) | without_none(**{self.cap_field: request.max_tokens})
        return without_none(
            model=self.spec.model,
            temperature=request.temperature,
            stop=list(request.stop) or None,
            stream_options={"include_usage": True},
            **fields,
            **self._reasoning,
            **self.constraint(request.choices) if request.choices else {},
        )


class Gateway(Compat):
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
    default_url = "https://openrouter.ai/api/v1"
    key_envs = ("OPENROUTER_API_KEY",)
    price_list = "openrouter"


class Vercel(Gateway):
    default_url = "https://ai-gateway.vercel.sh/v1"
    key_envs = ("AI_GATEWAY_API_KEY",)


class SelfHosted(Compat):
    """A server that users run themselves. On this machine it is known to be free."""

    cap_field = "max_tokens"
    concurrency = 8

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.free = urlsplit(self.url).hostname in ("127.0.0.1", "localhost", "::1")


class Ollama(SelfHosted):
    default_url = "http://127.0.0.1:11434/v1"


class Templated(SelfHosted):
    """A server that switches reasoning through the model's chat template."""

    features = Compat.features | {"choices"}

    def reasoning(self) -> Json:
        if not super().reasoning():
            return {}
        switches = without_none(
            enable_thinking=self.spec.reasons, reasoning_effort=self.spec.effort
        )
        return {"chat_template_kwargs": switches}


class VLLM(Templated):
    default_url = "http://127.0.0.1:8000/v1"
    concurrency = 256

    def constraint(self, choices: tuple[str, ...]) -> Json:
        return {"structured_outputs": {"choice": list(choices)}}


class LlamaCpp(Templated):
    default_url = "http://127.0.0.1:8080/v1"

    def constraint(self, choices: tuple[str, ...]) -> Json:
        literals = (json.dumps(choice, ensure_ascii=False) for choice in choices)
        return {"grammar": "root ::= " + " | ".join(literals)}
