"""What the providers that speak HTTP have in common."""

import asyncio
import base64
import os
import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

from chesseval.core.errors import Failure, ProviderError, UsageError
from chesseval.core.provider import Heartbeat, Provider
from chesseval.core.reply import Reply, Stop
from chesseval.core.request import Image, Request
from chesseval.core.spec import ModelSpec
from chesseval.providers.failures import classify

Json = dict[str, Any]

CONNECT_SECONDS = 30.0
KEEPALIVE_SECONDS = 5.0


class Remote(Provider):
    keys: ClassVar[Mapping[str, Any]] = {"extra_body": dict[str, Any]}
    timeout = 1800.0  # A model may think for many minutes without streaming a word.
    default_url: ClassVar[str | None] = None
    url_env: ClassVar[str] = ""
    key_envs: ClassVar[tuple[str, ...]] = ()
    """Where its key may be, in order. With none, a key is optional."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        url = spec.base_url or os.environ.get(self.url_env) or self.default_url
        if not spec.model:
            raise UsageError(f"name a model, as in {spec.provider}/MODEL")
        if not url:
            raise UsageError("needs base_url=, such as base_url=http://127.0.0.1:8080/v1")
        self.url = url.rstrip("/")
        self._key_envs = (spec.api_key_env,) if spec.api_key_env else self.key_envs
        keys = {name: os.environ.get(name, "").strip() for name in self._key_envs}
        self.key_env = next((name for name in keys if keys[name]), "")
        self.secret = keys.get(self.key_env, "")

    def identity(self) -> Json:
        return super().identity() | {"base_url": self.url}

    def check(self) -> None:
        if self._key_envs and not self.secret:
            # A name that is not in capitals may be the key itself.
            names = [
                name if name.isupper() else "api_key_env's variable" for name in self._key_envs
            ]
            raise UsageError(f"no API key: set {' or '.join(names)}")
        if not re.fullmatch(r"[!-~]*", self.secret):
            raise UsageError(f"the API key in {self.key_env} has a space or a non-ASCII character")

    async def complete(self, request: Request, heartbeat: Heartbeat) -> Reply:
        with self.classifying():
            return await self.stream(request, heartbeat)

    @contextmanager
    def classifying(self) -> Iterator[None]:
        """Turn whatever the SDK raises into a :class:`ProviderError`."""
        try:
            yield
        except ProviderError:
            raise
        except Exception as error:
            raise classify(error, self.url) from error

    @abstractmethod
    async def stream(self, request: Request, heartbeat: Heartbeat) -> Reply:
        """Make the call, and let the client's errors through."""


def stop_for(reason: str | None, stops: Mapping[str, Stop]) -> Stop:
    """Translate a stop reason. No SDK raises on a stream that closes cleanly but early."""
    if not reason:
        raise ProviderError("the stream ended without a stop reason", Failure.DROPPED)
    if reason not in stops:
        raise ProviderError(f"the reply broke off: {reason}", Failure.DROPPED)
    return stops[reason]


@contextmanager
def keeping_finished(finished: Callable[[], object]) -> Iterator[None]:
    """Ignore a stream that breaks or stalls after its stop reason: the reply is whole."""
    try:
        yield
    except (Exception, asyncio.CancelledError):
        if not finished():
            raise


def without_none(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def dig(value: Any, *path: str) -> Any:
    """Look into nested objects, any of which may be missing or null."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def tokens(usage: Any, *path: str) -> int | None:
    """A count that makes no sense is unknown. It must neither be priced nor lose the reply."""
    number = dig(usage, *path)
    return int(number) if type(number) in (int, float) and 0 <= number < 2**40 else None


def name_in(value: Any, key: str) -> str:
    return name if isinstance(name := dig(value, key), str) else ""


def base64_of(image: Image) -> str:
    return base64.b64encode(image.data).decode()


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{base64_of(image)}"


def sdk_options(sdk: Any) -> Json:
    """Client options for the anthropic and openai SDKs, which leave all control to the broker."""
    import httpx2

    pool = httpx2.Limits(max_connections=10_000, keepalive_expiry=KEEPALIVE_SECONDS)
    return {
        "max_retries": 0,
        "timeout": sdk.Timeout(None, connect=CONNECT_SECONDS),
        "http_client": sdk.DefaultAioHttpClient(limits=pool),
    }
