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
_BAD_MODEL = re.compile(r"model_not_found|not a valid model|unknown model|invalid model", re.I)
_NO_SUCH_FEATURE = re.compile(r"No endpoints found that support")  # OpenRouter, of images.
_RETRY_DELAY = re.compile(r"retryDelay['\"]: ['\"](\d+(?:\.\d+)?)s")
_GATEWAY_TIMEOUTS = (504, 524)


def classify(error: Exception, url: str) -> ProviderError:
    import aiohttp

    # aiohttp gives a status of its own making to a response that is not HTTP.
    answered = None if isinstance(error, aiohttp.ClientError) else error
    status = getattr(answered, "status_code", None) or getattr(answered, "code", None)
    body = getattr(answered, "body", None) or getattr(answered, "details", None)
    if isinstance(status, int) or body:
        headers = getattr(getattr(error, "response", None), "headers", None) or {}
        return from_body(body or str(error), status if isinstance(status, int) else None, headers)
    causes = list(_causes(error))
    no_connection = aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError
    if any(isinstance(cause, no_connection) for cause in causes):
        return ProviderError(f"cannot reach {url}: {causes[-1]}", Failure.UNREACHABLE)
    cause = next((cause for cause in reversed(causes) if str(cause)), error)
    return ProviderError(f"the stream broke: {type(cause).__name__}: {cause}", Failure.DROPPED)


def from_body(body: Any, status: int | None = None, headers: Any = None) -> ProviderError:
    """Classify an error body. One that came inside a stream has no status, or 200."""
    text = str(body)
    if status in (None, 200):
        status = 429 if "rate_limit" in text else None
    failure, cause = _diagnose(status, text)
    parts = [cause, f"HTTP {status}" if status else "error in the stream", _message(body)]
    wait = _retry_after(headers or {}, text)
    wait = wait if wait is not None and math.isfinite(wait) else None
    return ProviderError(": ".join(filter(None, parts)), failure, wait)


def _diagnose(status: int | None, text: str) -> tuple[Failure, str]:
    if status == 402 or (status in (None, 400, 403, 429) and _SPENT.search(text)):
        return Failure.FATAL, "the quota is spent"
    if status == 401 or _BAD_KEY.search(text):
        return Failure.FATAL, "the API key was refused"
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
    while isinstance(body, dict) and (inner := body.get("message") or body.get("error")):
        body = inner
    return str(body)


def _retry_after(headers: Any, text: str) -> float | None:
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
    for _ in range(10):
        if error is None:
            return
        yield error
        error = error.__cause__
