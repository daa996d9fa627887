"""Sort the SDKs' errors into the classes of failure that the broker acts on."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from chesseval.core.errors import Failure, ProviderError

# Gemini says "exceeded your current quota" of its per-minute limit too, so that phrase is no sign.
_SPENT = re.compile(
    r"insufficient_quota|spend_limit|billing_(?:error|hard_limit)|credit balance|usage limits"
    r"|per[ _-]?day|daily (?:\w+ )?(?:quota|limit)|insufficient (?:credits|funds|balance)",
    re.I,
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid|invalid_api_key|authentication_error")
_BAD_MODEL = re.compile(
    r"model_not_found|not a valid model|unknown model|invalid model|model identifier is invalid",
    re.I,
)
_NO_SUCH_FEATURE = re.compile(r"No endpoints found that support")  # OpenRouter, of images.
_RETRY_DELAY = re.compile(r"retryDelay['\"]: ['\"](\d+(?:\.\d+)?)s")
_PASSING = re.compile(r"in[_ -]flight|token_limit_exceeded", re.I)
"""OpenRouter's 402 while other calls hold the balance, and OpenAI's full batch queue."""
_GATEWAY_TIMEOUTS = (504, 524)
_STATUS_OF_KIND = {
    429: re.compile(r"rate.?limit|throttl|resource_exhausted|too_many_requests", re.I),
    503: re.compile(r"overloaded|unavailable|api_error|server_?error|internal|_expired", re.I),
    404: re.compile(r"not_found", re.I),
    400: re.compile(r"invalid_(?:request|argument|prompt)|validation", re.I),
}
"""An error inside a stream has no status of its own, but names its kind."""
_CREDENTIAL_LIBRARIES = (
    "azure.",
    "botocore.exceptions",
    "google.auth.",
    "anthropic.lib.credentials",
)
_CREDENTIAL_ERRORS = {"CredentialsError", "IdentityTokenFileError"}
_NO_CONNECTION = {
    "ConnectError",
    "ConnectTimeout",
    "ProxyError",
    "TransportError",
    "TokenConnectionError",
}


def classify(error: Exception, url: str) -> ProviderError:
    """Classify what a client raised."""
    causes = list(_causes(error))
    if unsent := next(filter(None, (_if_unsent(cause, url) for cause in causes)), None):
        return unsent
    # aiohttp gives a status of its own making to a response that is not HTTP.
    answered = None if type(error).__module__.startswith("aiohttp") else error
    status = getattr(answered, "status_code", None) or getattr(answered, "code", None)
    body = getattr(answered, "body", None) or getattr(answered, "details", None)
    if isinstance(status, int) or body:
        headers = getattr(getattr(error, "response", None), "headers", None)
        status = status if isinstance(status, int) else None
        return from_body(body or str(error), status, headers=headers)
    cause = next((cause for cause in reversed(causes) if str(cause)), error)
    return ProviderError(f"the stream broke: {type(cause).__name__}: {cause}", Failure.DROPPED)


def from_body(
    body: Any, status: int | None = None, otherwise: int | None = None, *, headers: Any = None
) -> ProviderError:
    """Classify an error's body. ``otherwise`` is its status if neither it nor HTTP gives one."""
    text, in_stream = str(body), status in (None, 200)
    if in_stream:
        status = _status_in(body) or otherwise
    failure, cause = _diagnose(status, text)
    place = "error in the stream" if in_stream and not otherwise else ""
    parts = [cause, place, f"HTTP {status}" if status else "", _message(body)]
    wait = _retry_after(headers or {}, text)
    wait = wait if wait is not None and math.isfinite(wait) else None
    return ProviderError(": ".join(filter(None, parts)), failure, wait, status=status)


def _if_unsent(cause: BaseException, url: str) -> ProviderError | None:
    """Return the error if it shows that the request never left, and so cannot have been billed."""
    import aiohttp

    module, name = type(cause).__module__, type(cause).__name__
    if isinstance(cause, aiohttp.ClientHttpProxyError):
        if cause.status == 407:
            return from_body(cause.message, 407)
        return ProviderError(f"the proxy answered HTTP {cause.status}", Failure.UNREACHABLE)
    if (
        isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
        or module.startswith(("aiohttp_socks", "python_socks"))
        or (module.startswith("httpcore") and name in _NO_CONNECTION)
    ):
        return ProviderError(f"cannot reach {url}: {cause}", Failure.UNREACHABLE)
    if module.startswith(_CREDENTIAL_LIBRARIES) or name in _CREDENTIAL_ERRORS:
        failure = Failure.UNREACHABLE if name in _NO_CONNECTION else Failure.FATAL
        return ProviderError(f"cannot get credentials: {cause}", failure)
    return None


def _levels(body: Any) -> Iterator[dict[str, Any]]:
    """Yield an error's body, and each ``error`` object that is nested in it."""
    while isinstance(body, dict):
        yield body
        body = body.get("error")


def _status_in(body: Any) -> int | None:
    """Return the HTTP status that an error's body gives, or that its kind stands for."""
    fields = ("status_code", "code", "status", "type")
    codes = [str(level[field]) for level in _levels(body) for field in fields if field in level]
    if number := next((code for code in codes if re.fullmatch(r"[45]\d\d", code)), None):
        return int(number)
    for status, kind in _STATUS_OF_KIND.items():
        if kind.search(" ".join(codes)):
            return status
    return 429 if _STATUS_OF_KIND[429].search(str(body)) else None


def _diagnose(status: int | None, text: str) -> tuple[Failure, str]:
    """Return an error's class of failure, and its cause in plain words if it stops the run."""
    if status in (400, 402, 429) and _PASSING.search(text):
        return Failure.RATE_LIMIT, ""
    if status == 402 or (status in (None, 400, 403, 429) and _SPENT.search(text)):
        return Failure.FATAL, "the quota is spent"
    if status == 401 or _BAD_KEY.search(text):
        return Failure.FATAL, "the API key was refused"
    if status == 407:
        return Failure.FATAL, "the proxy refused its user name or password"
    if status == 404 and _NO_SUCH_FEATURE.search(text):
        return Failure.REJECTED, ""
    if status == 404 or _BAD_MODEL.search(text):
        return Failure.FATAL, "unknown model, or a wrong base_url"
    if status == 403 and not re.search("moderation|flagged", text):
        return Failure.FATAL, "access was denied"
    if status == 429:
        return Failure.RATE_LIMIT, ""
    if status is None or status in _GATEWAY_TIMEOUTS:
        return Failure.DROPPED, ""
    if status in (408, 409) or (status >= 500 and status != 501):
        return Failure.UNAVAILABLE, ""
    return Failure.REJECTED, ""


def _message(body: Any) -> str:
    """Return the innermost message of an error's body, with the field that it objects to."""
    field = next((level["param"] for level in _levels(body) if level.get("param")), "")
    while isinstance(body, dict) and (inner := body.get("message") or body.get("error")):
        body = inner
    return str(body) if str(field) in str(body) else f"{body} ({field})"


def _retry_after(headers: Any, text: str) -> float | None:
    """Return the seconds that a server asks to wait, in its headers or in its body."""
    with suppress(TypeError, ValueError):
        return float(headers.get("retry-after-ms")) / 1000
    with suppress(TypeError, ValueError):
        return float(headers.get("retry-after"))
    with suppress(TypeError, ValueError):
        when = parsedate_to_datetime(headers.get("retry-after"))
        return (when - datetime.now(UTC)).total_seconds()
    delay = _RETRY_DELAY.search(text)
    return float(delay[1]) if delay else None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an error and its chain of causes, which is cut short in case it is a loop."""
    for _ in range(10):
        if error is None:
            return
        yield error
        error = error.__cause__
