"""Find a request's reply in the store by its key, and store a reply that has just arrived."""

from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from chesseval.core.attempt import Call
from chesseval.core.errors import Failure, ProviderError, StoreError
from chesseval.core.messages import (
    FREE,
    READER,
    Fidelity,
    Hint,
    Reply,
    Request,
    Stop,
    Usage,
    digest,
    trace_coverage,
)
from chesseval.core.provider import Provider
from chesseval.core.secrets import Scrubber
from chesseval.core.spec import PLAIN_CAP, REASONING_CAP
from chesseval.core.text import one_line, well_formed
from chesseval.runner.money import price_of_reply
from chesseval.store.store import Store
from chesseval.store.unstored import PaidReply, save_or_set_aside

FULL_COVERAGE = 0.4
"""A trace that shows less of the billed reasoning is a summary, whatever it is called."""
PLAIN_WORDS = 5
"""A reply with so many words before its answer shows some reasoning."""
SEARCHED_CHARS = 5000
"""How much of an error is searched for credentials: far more than its one line shows."""


class Order(NamedTuple):
    """A request that the store cannot answer."""

    key: str
    request: Request
    account: str
    """The name on its bill: the model's, or that of the agent that asked."""


class Cache:
    """One model's stored replies: those of every run, or of ``only_run``."""

    def __init__(self, provider: Provider, store: Store | None, only_run: str | None) -> None:
        self.provider = provider
        self._store = store
        self._only_run = only_run

    def prepare(self, request: Request, sample: object) -> tuple[str, Request]:
        """Return the key, and the request as it will be sent.

        ``sample`` tells apart the requests that are alike but must not share a reply.
        """
        self.provider.require(request.features)
        key, sent = self._keyed(request, sample)
        if request.hint.former and not self._is_paid_for(key):
            old_key, old_sent = self.prepare(request.hint.former, sample)
            if self._is_paid_for(old_key):
                return old_key, old_sent
        # Format 1 gave such a model the plain cap. A reply that finished under it is still good.
        if self.provider.spec.reasons_unasked and request.max_tokens == REASONING_CAP:
            old_key, old_sent = self._keyed(replace(request, max_tokens=PLAIN_CAP), sample)
            is_same_cap = old_sent.max_tokens == sent.max_tokens
            has_old = self._is_paid_for(old_key, truncated_too=is_same_cap)
            if has_old and not self._is_paid_for(key, truncated_too=False):
                return old_key, old_sent
        return key, sent

    def find(self, key: str, request: Request) -> Call | None:
        """Return the stored call under a key, if there is one, priced by today's spec."""
        found = self._store and self._store.find_reply(key, self._only_run)
        if not found:
            return None
        call, reply = found
        reply = replace(reply, cost=price_of_reply(reply, self.provider))
        return Call(call, self.provider.spec.name, request, reply, cached=True)

    def _keyed(self, request: Request, sample: object) -> tuple[str, Request]:
        """Apply the spec's cap and temperature, and return the key and the request."""
        spec = self.provider.spec
        temperature = request.temperature if spec.temperature is None else spec.temperature
        cap = spec.max_tokens or request.max_tokens
        sent = replace(request, max_tokens=cap, temperature=temperature, hint=Hint())
        asked = digest(sent, sample)
        hint = replace(request.hint, seed=int(asked[:15], 16), former=None)
        sent = replace(sent, max_tokens=self.provider.cap_for(sent), hint=hint)
        return digest(self._identity, asked), sent

    def _is_paid_for(self, key: str, *, truncated_too: bool = True) -> bool:
        """Whether a reply is stored under this key, or waits in a batch."""
        if self._store is None:
            return False
        if found := self._store.find_reply(key, self._only_run):
            return truncated_too or found[1].stop is not Stop.TRUNCATED
        return self._store.batch_of(key) is not None

    @cached_property
    def _identity(self) -> dict[str, Any]:
        # Leaving out what is unset keeps the keys when a later version adds a setting.
        identity = {"revision": self.provider.revision} | self.provider.identity()
        return {key: value for key, value in identity.items() if value is not None}


class UnusableReply(ProviderError):
    """A reply arrived and was billed, but its server had spoilt it."""

    def __init__(self, reply: Reply) -> None:
        assert reply.fault is not None
        failure = Failure.REJECTED if reply.fault.lasting else Failure.DROPPED
        super().__init__(one_line(str(reply.fault)), failure)
        self.billed = True


def as_received(reply: Reply, request: Request, provider: Provider, seconds: float) -> Reply:
    """Return a reply as it is stored, but for its price."""
    reply = _storable(reply, provider.scrubber)
    return replace(
        reply,
        latency=reply.latency if reply.replayed else round(seconds, 3),
        fidelity=_fidelity(reply),
        warnings=reply.warnings + _warnings(reply, request, provider),
        fault=reply.fault or provider.fault_in(reply, request),
        reader=READER,
    )


def store_reply(store: Store, paid: PaidReply, provider: Provider) -> Reply:
    """Store a reply, and return it with its price. A paid one is stored before it is priced."""
    is_stored = False
    if provider.paid:
        with suppress(StoreError):  # The second write sets it aside.
            is_stored = paid.save(store)
    priced = replace(paid.reply, cost=price_of_reply(paid.reply, provider))
    if not is_stored or priced.cost != paid.reply.cost:
        save_or_set_aside(store, replace(paid, reply=priced))
    return priced


def as_composed(reply: Reply, agent: Provider, steps: list[Call]) -> Reply:
    """Return an agent's reply without tokens or cost, since its steps have been billed."""
    unbilled = replace(reply, usage=Usage(0, 0, 0), cost=FREE, latency=0.0, composed=True)
    reader = min((step.reply.reader for step in steps), default=READER)
    fidelity = reply.fidelity or _fidelity(reply)
    return _storable(replace(unbilled, fidelity=fidelity, reader=reader), agent.scrubber)


def safe_error(error: ProviderError, provider: Provider) -> ProviderError:
    """Make an error fit to be stored and shown: one line, without credentials."""
    error.names_fault = provider.names_faults
    error.args = (one_line(provider.scrubber.message(str(error)[:SEARCHED_CHARS])),)
    return error


def _storable(reply: Reply, scrubber: Scrubber) -> Reply:
    """Hide the credentials, and mend characters that a stream cut in half."""
    document = msgspec.json.encode(well_formed(msgspec.to_builtins(reply, enc_hook=str)))
    try:
        return msgspec.json.decode(scrubber.json(document), type=Reply, strict=False)
    except msgspec.ValidationError as error:
        raise ProviderError(f"the reply is malformed: {error}", Failure.DROPPED) from None


def _fidelity(reply: Reply) -> Fidelity:
    """Return how much of its reasoning a reply really shows, whatever its provider claims."""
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
