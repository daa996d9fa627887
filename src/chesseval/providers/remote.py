"""What the providers that speak HTTP have in common: a call, from its body to its reply."""

import asyncio
import os
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from contextlib import aclosing, contextmanager
from functools import cached_property
from typing import Annotated, Any, ClassVar

from msgspec import Meta
from msgspec.structs import replace

from chesseval.core.errors import Failure, ProviderError, UsageError
from chesseval.core.messages import Cost, Reply, Request, ServerFault, Stop, Usage
from chesseval.core.provider import Heartbeat, Provider
from chesseval.core.secrets import Scrubber, secrets_in
from chesseval.core.spec import TRANSPORT_KEYS, Count, ModelSpec
from chesseval.providers.connections import ProxyRoute, proxy_for
from chesseval.providers.failures import classify
from chesseval.providers.fields import Json, dig, merged, name_in, tokens
from chesseval.providers.stops import server_fault, with_stop

CAP_FIELDS = (
    *("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens"),
    *("max_new_tokens", "n_predict"),
)
"""Every name by which some server takes a token cap."""
SAMPLE_FIELDS = ("n", "best_of", "candidate_count", "candidateCount")
"""Each multiplies the output that is billed."""
MOST_CHARS_PER_TOKEN = 6
"""Prose has about 4. A reply that is this much longer than its cap has surely passed it."""
SPARE_CHARS = 1000
"""Characters that are read beyond that, so that a small cap cuts no reply by chance."""
LONGEST_REPLY = 4_000_000
"""Characters that are read of a reply that has no cap."""
MOST_WORDS_IN_A_TOKEN = 50
"""A server that counts one token for a reply of more words has not counted."""
SHORTEST_KEY = 16
"""A header's variable that is this long is taken for a credential, whatever its name."""
OVERRAN = "the server went on past the token cap, so the reply was cut off here"

_NO_STREAMING = re.compile(
    r"verified to stream|\bstream(?:ing)?\b.{0,40}(?:not (?:supported|permitted|allowed)|unsupp)"
    r"|(?:not support|unsupported|unknown|unrecogni[sz]ed|unexpected|extra)"
    r".{0,60}\bstream(?:ing)?\b",
    re.I,
)
_VARIABLE = re.compile(r"\$\{(\w+)\}")


class ReplyReader(ABC):
    """Gathers one response, from its events or from its whole body."""

    reason: Any = None
    """The server's word for why the reply ended, once it has come."""
    is_whole = False
    """Whether the server has closed the reply, with or without a reason."""

    @abstractmethod
    def add(self, event: Json) -> int:
        """Take in an event or a whole body, and return how many characters it brought."""

    @abstractmethod
    def reply(self) -> Reply:
        """Return what has come so far. The stop reason is not yet applied."""


class Remote(Provider):
    """A model behind an HTTP API. A protocol writes the body, the events and their reader."""

    keys: ClassVar[Mapping[str, Any]] = {
        "extra_body": dict[str, Any],
        "headers": dict[str, str],
        "top_p": Annotated[float, Meta(ge=0, le=1)],
        "seed": int,
        "stream": bool,
        "rpm": Count,
        "tpm": Count,
        "client_cert": str,
    }
    timeout = 1800.0  # A model may think for many minutes without streaming a word.
    default_url: ClassVar[str | None] = None
    url_env: ClassVar[str] = ""
    key_envs: ClassVar[tuple[str, ...]] = ()
    """Where its key may be, in order. With none, a key is optional."""
    cap_fields: ClassVar[tuple[str, ...]] = ()
    """The names under which ``extra_body`` can set the token cap in its protocol."""
    unsendable: ClassVar[tuple[str, ...]] = ()
    """Which of temperature, stop, top_p and seed its protocol has no field for."""
    concessions: ClassVar[Mapping[str, str]] = {}
    """What it leaves out of a request if the server objects, with the warning to give, if any."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        if not spec.model:
            raise UsageError(f"name a model, as in {spec.provider}/MODEL")
        url = spec.base_url or os.environ.get(self.url_env) or self.usual_url()
        self.url = url.rstrip("/")
        # Now, because this walks the environment, which pytest changes while calls are made.
        self._proxy = proxy_for(self.url)
        self._key_envs = (spec.api_key_env,) if spec.api_key_env else self.key_envs
        keys = {name: os.environ.get(name, "").strip() for name in self._key_envs}
        self.key_env = next((name for name in keys if keys[name]), "")
        self.secret = keys.get(self.key_env, "")
        self.extra_body: Json = self.options.get("extra_body", {})
        self.headers = {
            name.lower(): _VARIABLE.sub(lambda found: os.environ.get(found[1], "").strip(), value)
            for name, value in self.options.get("headers", {}).items()
        }
        self.requests_per_minute = self.options.get("rpm")
        self.tokens_per_minute = self.options.get("tpm")
        self.conceded: set[str] = set() if self.options.get("stream", True) else {"stream"}
        """What the server has objected to, and is left out of every later request."""

    def usual_url(self) -> str:
        """Return the server's address where neither the spec nor the environment gives one."""
        if not self.default_url:
            raise UsageError("needs base_url=, such as base_url=http://127.0.0.1:8080/v1")
        return self.default_url

    @cached_property
    def route(self) -> ProxyRoute:
        return ProxyRoute(self.url, self._proxy, self.options.get("client_cert"))

    @property
    def scrubber(self) -> Scrubber:
        # Any header may carry a credential, but a label must not be cut out of a model's words.
        values = [value for name, value in self.headers.items() if not name.endswith("-beta")]
        variables = [os.environ.get(name, "").strip() for name in self._header_variables]
        keys = [value for value in variables if len(value) >= SHORTEST_KEY]
        secrets = [self.secret, *keys, *secrets_in([self.extra_body, self.headers])]
        return Scrubber(secrets, suspects=values + variables)

    @property
    def billed_model(self) -> str:
        return name_in(self.extra_body, "model") or self.spec.model

    def identity(self) -> Json:
        identity = {k: v for k, v in super().identity().items() if k not in TRANSPORT_KEYS}
        # Other headers carry credentials and labels, whose change must buy nothing again.
        betas = {name: value for name, value in self.headers.items() if name.endswith("-beta")}
        return identity | {"base_url": self.url} | betas

    def check(self) -> None:
        if not self.secret and (self.spec.api_key_env or not self.finds_credentials()):
            # A name that is not in capitals may be the key itself.
            names = [
                name if name.isupper() else "api_key_env's variable" for name in self._key_envs
            ]
            raise UsageError(f"no API key: set {' or '.join(names)}")
        if not re.fullmatch(r"[!-~]*", self.secret):
            raise UsageError(f"the API key in {self.key_env} has a space or a non-ASCII character")
        for variable in self._header_variables:
            if not os.environ.get(variable):
                raise UsageError(f"a header needs the variable {variable}, which is not set")
        for name, value in self.headers.items():
            if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and re.fullmatch(r"[ -~]*", value)):
                raise UsageError("a header has a line break or a non-ASCII character")
        _ = self.route  # Making it checks the proxy and the certificates.

    def finds_credentials(self) -> bool:
        """Whether calls can be made without an API key."""
        return not self.key_envs

    def cap_for(self, request: Request) -> int | None:
        caps = self._in_extra_body(self.cap_fields)
        if not caps:
            return request.max_tokens
        return None if None in caps else max(filter(None, caps), default=None)

    def most_output(self, request: Request) -> int | None:
        samples = max(filter(None, self._in_extra_body(SAMPLE_FIELDS)), default=1)
        # The server may obey a cap that is given under another protocol's name, or ignore it.
        caps = filter(None, [request.max_tokens, *self._in_extra_body(CAP_FIELDS)])
        return request.max_tokens and max(caps) * samples

    def fault_in(self, reply: Reply, request: Request) -> ServerFault | None:
        return server_fault(reply, request.max_tokens or self.spec.usual_cap)

    async def describe(self, request: Request) -> Json:
        body = await self.body(request, self.conceded)
        return {"url": self.url, "headers": self.headers, "body": self.as_sent(body, self.conceded)}

    async def complete(self, request: Request, heartbeat: Heartbeat) -> Reply:
        conceded = set(self.conceded)
        while True:
            try:
                with self.classifying():
                    return await self._call(request, conceded, heartbeat)
            except ProviderError as error:
                # A request that is turned down as invalid is not billed, so this is no retry.
                objection = self._objection(error, request)
                if objection is None or objection in conceded:
                    raise
                conceded.add(objection)
                self.concede(objection)

    @abstractmethod
    async def body(self, request: Request, conceded: set[str]) -> Json:
        """Return a request in this protocol's form, without what has been conceded."""

    def as_sent(self, body: Json, conceded: set[str]) -> Json:
        """Return the body of a live call, with the user's own fields."""
        return merged(body | ({} if "stream" in conceded else {"stream": True}), self.extra_body)

    @abstractmethod
    def events(self, body: Json, conceded: set[str]) -> AsyncGenerator[Json]:
        """Make the call, and yield its events, or its whole body. Let the client's errors out."""

    @abstractmethod
    def reader(self, body: Json) -> ReplyReader:
        """Return a reader for the response to this body."""

    def objection_in(self, message: str, request: Request) -> str | None:
        """Return the part of a request that an error objects to, if the call can do without it."""
        return "stream" if _NO_STREAMING.search(message) else None

    def concede(self, objection: str) -> None:
        """Remember an objection, so that later requests do not meet it."""
        self.conceded.add(objection)

    def batch_entry(self, request: Request, body: Json, response: Any) -> Reply | ProviderError:
        """Read one response of a batch. A broken one must not lose the others."""
        try:
            with self.classifying():
                reader = self.reader(self.as_sent(body, {"stream"}))
                reader.add(response)
                return self._concluded(reader, request, self.conceded)
        except ProviderError as error:
            return error

    def failed_entry(self, request: Request, error: ProviderError) -> ProviderError:
        """Return the error of a batch's entry, as one to ask again if a concession mends it."""
        if objection := self._objection(error, request):
            self.concede(objection)
            error.failure = Failure.UNAVAILABLE
        return error

    @contextmanager
    def classifying(self) -> Iterator[None]:
        """Turn whatever the SDK raises into a :class:`ProviderError`."""
        try:
            yield
        except (ProviderError, UsageError):
            raise
        except Exception as error:
            raise classify(error, self.url) from error

    def _objection(self, error: ProviderError, request: Request) -> str | None:
        is_invalid = error.failure is Failure.REJECTED and error.status in (400, 422)
        return self.objection_in(str(error), request) if is_invalid else None

    async def _call(self, request: Request, conceded: set[str], heartbeat: Heartbeat) -> Reply:
        """Send one request, and read its response until it ends or has surely passed its cap."""
        body = self.as_sent(await self.body(request, conceded), conceded)
        reader = self.reader(body)
        left, has_ended = self._most_chars(request), False
        try:
            async with aclosing(self.events(body, conceded)) as events:
                async for event in events:
                    had_reason = bool(reader.reason)
                    characters = reader.add(event)
                    has_ended = bool(reader.reason) and not (had_reason and characters)
                    heartbeat(characters)
                    # Only more text counts, so a reply that came in one large piece may still end.
                    if left < 0 and characters and not reader.reason:
                        return self._overran(reader)
                    left -= characters
        except (Exception, asyncio.CancelledError):
            if not has_ended:  # A reply that ended in a stop reason is whole, whatever follows.
                raise
        return self._concluded(reader, request, conceded)

    def _most_chars(self, request: Request) -> int:
        if request.max_tokens is None or request.hosted_code:
            return LONGEST_REPLY
        return request.max_tokens * MOST_CHARS_PER_TOKEN + SPARE_CHARS

    def _overran(self, reader: ReplyReader) -> Reply:
        """Return what a server that obeys the cap would have sent. Its counts never came."""
        reply = replace(reader.reply(), usage=Usage(), cost=Cost(), tool_calls=(), native=None)
        return replace(reply, stop=Stop.TRUNCATED, stop_detail="overran", warnings=(OVERRAN,))

    def _concluded(self, reader: ReplyReader, request: Request, conceded: set[str]) -> Reply:
        """Return the reply of a response that has ended, with its stop and its warnings."""
        reply = _without_placeholders(reader.reply())
        reply = with_stop(reply, reader.reason, request.max_tokens, is_whole=reader.is_whole)
        warnings = [self.concessions.get(name) for name in sorted(conceded)]
        warnings += [
            f"{name} was not sent: this API has no such field" for name in self._unsent(request)
        ]
        return replace(reply, warnings=(*reply.warnings, *filter(None, warnings)))

    def _unsent(self, request: Request) -> list[str]:
        """Return the settings that were given, and that this protocol has no field for."""
        given = self.options | {"temperature": request.temperature, "stop": request.stop or None}
        return [name for name in self.unsendable if given.get(name) is not None]

    @property
    def _header_variables(self) -> list[str]:
        return _VARIABLE.findall(" ".join(self.options.get("headers", {}).values()))

    def _in_extra_body(self, names: tuple[str, ...]) -> list[int | None]:
        """Return the values that ``extra_body`` gives to these fields. None is no limit."""
        extra = self.extra_body
        tables = [extra, dig(extra, "generationConfig"), dig(extra, "generation_config")]
        return [
            tokens(table, name)
            for table in tables
            for name in names
            if isinstance(table, dict) and name in table
        ]


async def sdk_events(
    post: Callable[..., Any], stream_class: Any, path: str, body: Json
) -> AsyncGenerator[Json]:
    """POST through the anthropic or openai SDK, and yield plain objects.

    The SDK sends the request and raises its errors. Its reading of a stream costs several times
    ours, and is used only for Bedrock's binary frames.
    """
    from chesseval.providers.events import Events

    async with await post(
        path, body=body, cast_to=object, stream=True, stream_cls=stream_class
    ) as stream:
        if "amazon.eventstream" in stream.response.headers.get("content-type", ""):
            async for event in stream:
                yield event
            return
        events = Events()
        async for piece in stream.response.aiter_bytes():
            for event in events.feed(piece):
                yield event
        for event in events.feed(b""):
            yield event


def _without_placeholders(reply: Reply) -> Reply:
    """Return a reply without counts of 0 or 1 that cannot be true, and would price it at $0."""
    usage, words = reply.usage, (reply.text + reply.trace).split(maxsplit=MOST_WORDS_IN_A_TOKEN)
    is_false = usage.output == 0 or (usage.output == 1 and len(words) > MOST_WORDS_IN_A_TOKEN)
    if not words or not (is_false or usage.input == 0):
        return reply
    usage = replace(usage, input=usage.input or None, output=None if is_false else usage.output)
    return replace(reply, usage=usage, cost=reply.cost if reply.cost.usd else Cost())
