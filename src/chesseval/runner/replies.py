"""Make a provider's reply ready to be stored."""

import json

import msgspec
from msgspec.structs import replace

from chesseval.core.errors import Failure, ProviderError
from chesseval.core.provider import Provider
from chesseval.core.reply import FREE, Fidelity, Reply, Stop, Usage, trace_coverage
from chesseval.core.request import Request
from chesseval.core.text import one_line
from chesseval.runner import keys
from chesseval.runner.prices import price

FULL_COVERAGE = 0.4
"""A trace that shows less of the billed reasoning is a summary, whatever it is called."""
PLAIN_WORDS = 5
SEARCHED = 5000
"""Characters of an error: far more than its one line shows."""


def finish(reply: Reply, request: Request, provider: Provider, seconds: float) -> Reply:
    reply = _storable(reply, provider.secret)
    return replace(
        reply,
        latency=reply.latency if reply.replayed else round(seconds, 3),
        cost=price(reply, provider),
        fidelity=_fidelity(reply),
        warnings=reply.warnings + _warnings(reply, request, provider),
    )


def composed(reply: Reply, agent: Provider) -> Reply:
    """An agent may hand on one of its steps' replies, whose bill must not count twice."""
    unbilled = replace(reply, usage=Usage(0, 0, 0), cost=FREE, latency=0.0, composed=True)
    return _storable(replace(unbilled, fidelity=reply.fidelity or _fidelity(reply)), agent.secret)


def safe(error: ProviderError, provider: Provider) -> ProviderError:
    """Make an error fit to be stored and shown: one line, without the key."""
    error.args = (one_line(keys.blanked(str(error)[:SEARCHED], provider.secret)),)
    return error


def _storable(reply: Reply, secret: str) -> Reply:
    """Blank out the key, and mend characters that a stream cut in half."""
    try:
        text = msgspec.json.encode(reply).decode()
    except UnicodeEncodeError:
        text = json.dumps(msgspec.to_builtins(reply), ensure_ascii=False)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if len(secret) >= keys.SHORTEST:
        text = text.replace(msgspec.json.encode(secret)[1:-1].decode(), keys.BLANK)
    try:
        return msgspec.json.decode(text, type=Reply, strict=False)
    except msgspec.ValidationError as error:
        raise ProviderError(f"the reply is malformed: {error}", Failure.DROPPED) from None


def _fidelity(reply: Reply) -> Fidelity:
    if reply.trace.strip():
        coverage = trace_coverage(len(reply.trace), reply.usage.reasoning)
        if coverage is not None and coverage < FULL_COVERAGE:
            return Fidelity.SUMMARY
        return reply.fidelity or Fidelity.FULL_TEXT
    before_answer = reply.text.lower().rsplit("final answer", 1)[0]
    explains = len(before_answer.split(maxsplit=PLAIN_WORDS)) >= PLAIN_WORDS
    return Fidelity.PLAIN if explains and reply.stop is not Stop.REFUSED else Fidelity.NONE


def _warnings(reply: Reply, request: Request, provider: Provider) -> tuple[str, ...]:
    reasoned = reply.trace or reply.usage.reasoning
    over_cap = request.max_tokens and (reply.usage.output or 0) > 1.05 * request.max_tokens + 16
    checks = {
        "reasoning was asked for, and none came back": (
            provider.spec.reasons and not reasoned and reply.stop is not Stop.REFUSED
        ),
        "the model reasoned, though thinking is off": provider.spec.thinking_off and reasoned,
        "more output tokens than max_tokens allows": over_cap,
        "fees for hosted code are not in the cost": reply.code_runs,
    }
    return tuple(warning for warning, applies in checks.items() if applies)
