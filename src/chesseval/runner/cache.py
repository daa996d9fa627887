"""The key under which a reply is stored, and the search for it."""

from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import replace

from chesseval.core.attempt import Call
from chesseval.core.provider import Provider
from chesseval.core.reply import Stop
from chesseval.core.request import Hint, Request, digest
from chesseval.core.spec import PLAIN_CAP, REASONING_CAP
from chesseval.runner.prices import price
from chesseval.runner.store import Store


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
        # Format 1 gave such a model the plain cap. A reply that finished under it is still good.
        if self.provider.spec.reasons_unasked and request.max_tokens == REASONING_CAP:
            old_key, old_sent = self._keyed(replace(request, max_tokens=PLAIN_CAP), sample)
            is_same_cap = old_sent.max_tokens == sent.max_tokens
            if self._is_paid_for(old_key, is_same_cap) and not self._is_paid_for(key, False):
                return old_key, old_sent
        return key, sent

    def find(self, key: str, request: Request) -> Call | None:
        if not (found := self._store and self._store.find_reply(key, self._only_run)):
            return None
        call, reply = found
        reply = replace(reply, cost=price(reply, self.provider))
        return Call(call, self.provider.spec.name, request, reply, cached=True)

    def _keyed(self, request: Request, sample: object) -> tuple[str, Request]:
        spec = self.provider.spec
        temperature = request.temperature if spec.temperature is None else spec.temperature
        cap = spec.max_tokens or request.max_tokens
        sent = replace(request, max_tokens=cap, temperature=temperature, hint=Hint())
        asked = digest(sent, sample)
        hint = replace(request.hint, seed=int(asked[:15], 16))
        sent = replace(sent, max_tokens=self.provider.cap_for(sent), hint=hint)
        return digest(self._identity, asked), sent

    def _is_paid_for(self, key: str, truncated_too: bool) -> bool:
        """Whether a reply is stored under this key, or waits in a batch."""
        if self._store is None:
            return False
        if found := self._store.find_reply(key, self._only_run):
            return truncated_too or found[1].stop is not Stop.TRUNCATED
        return self._store.batch_of(key) is not None

    @cached_property
    def _identity(self) -> dict[str, Any]:
        # Leaving out what is unset keeps the keys when a later version adds a setting.
        return {key: value for key, value in self.provider.identity().items() if value is not None}
