"""Make a provider's reply ready to be stored, and store it."""

import json
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from chesseval.core.errors import Failure, ProviderError, StoreError
from chesseval.core.provider import Provider
from chesseval.core.reply import FREE, Fidelity, Reply, Stop, Usage, trace_coverage
from chesseval.core.request import Request
from chesseval.core.secrets import Scrubber
from chesseval.core.spec import PLAIN_CAP
from chesseval.core.text import one_line
from chesseval.runner import rescue
from chesseval.runner.prices import price
from chesseval.runner.store import Store

FULL_COVERAGE = 0.4
"""A trace that shows less of the billed reasoning is a summary, whatever it is called."""
PLAIN_WORDS = 5
SEARCHED = 5000
"""Characters of an error: far more than its one line shows."""


class UnusableReply(ProviderError):
    """A reply arrived and was billed, but its server had spoilt it."""

    def __init__(self, reply: Reply) -> None:
        assert reply.fault is not None
        failure = Failure.REJECTED if reply.fault.lasting else Failure.DROPPED
        super().__init__(one_line(str(reply.fault)), failure)
        self.billed = True


def received(reply: Reply, request: Request, provider: Provider, seconds: float) -> Reply:
    """Return a reply as it is stored, but for its price."""
    reply = _storable(reply, provider.scrubber)
    return replace(
        reply,
        latency=reply.latency if reply.replayed else round(seconds, 3),
        fidelity=_fidelity(reply),
        warnings=reply.warnings + _warnings(reply, request, provider),
        fault=reply.fault or provider.fault_in(reply, request),
    )


def keep(store: Store, answer: rescue.PaidReply, provider: Provider) -> Reply:
    """Store a reply, and return it with its price. A paid one is stored before it is priced."""
    is_stored = False
    if provider.paid:
        with suppress(StoreError):  # The second write sets it aside.
            is_stored = answer.save(store)
    priced = replace(answer.reply, cost=price(answer.reply, provider))
    if not is_stored or priced.cost != answer.reply.cost:
        rescue.keep(store, replace(answer, reply=priced))
    return priced


def composed(reply: Reply, agent: Provider) -> Reply:
    """Return an agent's reply. It may be one of its steps', whose bill must not count twice."""
    unbilled = replace(reply, usage=Usage(0, 0, 0), cost=FREE, latency=0.0, composed=True)
    return _storable(replace(unbilled, fidelity=reply.fidelity or _fidelity(reply)), agent.scrubber)


def safe(error: ProviderError, provider: Provider) -> ProviderError:
    """Make an error fit to be stored and shown: one line, without credentials."""
    error.args = (one_line(provider.scrubber.message(str(error)[:SEARCHED])),)
    return error


def _storable(reply: Reply, scrubber: Scrubber) -> Reply:
    """Hide the credentials, and mend characters that a stream cut in half."""
    try:
        document = msgspec.json.encode(reply, enc_hook=str)
    except UnicodeEncodeError:
        text = json.dumps(msgspec.to_builtins(reply, enc_hook=str), ensure_ascii=False)
        document = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
    try:
        return msgspec.json.decode(scrubber.json(document), type=Reply, strict=False)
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
    spec, reasoned = provider.spec, reply.trace or reply.usage.reasoning
    has_plain_cap = request.max_tokens == PLAIN_CAP and not (spec.max_tokens or reply.replayed)
    checks = {
        "reasoning was asked for, and none came back": (
            spec.reasons and not reasoned and reply.stop is not Stop.REFUSED
        ),
        "the model reasoned, though thinking is off": spec.thinking_off and reasoned,
        "the model reasons unasked, and ran out of tokens: give thinking=on or max_tokens=": (
            reasoned and has_plain_cap and reply.stop is Stop.TRUNCATED
        ),
        "more output tokens than max_tokens allows": reply.exceeds(request.max_tokens),
        "fees for hosted code are not in the cost": reply.code_runs,
    }
    return tuple(warning for warning, applies in checks.items() if applies)
