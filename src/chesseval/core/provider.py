"""The interfaces that a provider and an agent implement."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from msgspec.structs import replace

from chesseval.core.errors import ProviderError, UsageError, unknown
from chesseval.core.messages import Feature, Reply, Request, ServerFault
from chesseval.core.prompting import GENERAL_KEYS, Prompting, is_general
from chesseval.core.secrets import Scrubber, secrets_in
from chesseval.core.spec import KEYS, ModelSpec, convert
from chesseval.core.suite import Model

Heartbeat = Callable[[int], None]
"""Called for each streamed event with the number of characters that it brought."""

BatchResults = dict[str, Reply | ProviderError]
"""What a batch brought, by the keys under which its requests were submitted."""


class Provider(ABC):
    """One model behind one wire protocol. Only :meth:`complete` must be written.

    It is built during collection, so anything slow, such as importing an SDK, waits for a call.
    """

    keys: ClassVar[Mapping[str, Any]] = {}
    """The spec keys that it takes beyond the common ones, with their types."""
    features: frozenset[str] = frozenset()
    """What it can take of :attr:`Request.features`. See :class:`Feature`."""
    concurrency = 256
    """The most calls in flight, unless the user says."""
    timeout: float | None = None
    """The longest silence of a stream in seconds, unless the user says."""
    price_list: str | None = None
    """The provider's id, or its URL, in genai-prices."""
    free = False
    """Whether its calls are known to cost nothing."""
    breaker = True
    """Whether many failures in a row mean that the next call would fail too."""
    secret = ""
    """Its API key, which is hidden in all that is stored or shown."""
    requests_per_minute: int | None = None
    tokens_per_minute: int | None = None
    """The broker spaces its calls so as to stay under these."""
    names_faults = False
    """Whether its server's errors say which part of a request they object to."""
    noisy_modules: ClassVar[tuple[str, ...]] = ()
    """Modules of its SDK whose warnings pytest should not show."""

    @classmethod
    def short_name(cls, model: str) -> str:
        """Return a model's name as labels and published pages show it."""
        return model

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        own = {key: value for key, value in spec.extra.items() if key in self.keys}
        general = {key: value for key, value in spec.extra.items() if key not in self.keys}
        if strays := [key for key in general if not is_general(key)]:
            raise unknown("key", strays[0], KEYS | GENERAL_KEYS | self.keys.keys())
        try:
            self.options: dict[str, Any] = {
                key: convert(key, value, self.keys[key]) for key, value in own.items()
            }
        except (ValueError, RecursionError) as error:
            raise UsageError(str(error)) from None
        self.prompting = Prompting.of(general)
        self.revision = str(general["revision"]) if "revision" in general else None
        """Tells apart the weights that one name and address serve, in each reply's key."""

    @property
    def paid(self) -> bool:
        """Whether a call spends money now."""
        return not (self.free and self.spec.price_in is None)

    @property
    def scrubber(self) -> Scrubber:
        """Hides its API key, and any other credential in its spec."""
        return Scrubber([self.secret, *secrets_in(self.spec.extra)])

    @property
    def billed_model(self) -> str:
        """The model that its requests name, by whose price a budget goes."""
        return self.spec.model

    def identity(self) -> dict[str, Any]:
        """All that affects an answer, apart from the request. It goes into each reply's key."""
        return {
            "provider": self.spec.provider,
            "model": self.spec.model,
            "base_url": self.spec.base_url,
            "effort": self.spec.effort,
            "thinking": self.spec.thinking,
            **self.options,
        }

    def check(self) -> None:  # noqa: B027
        """Raise :class:`UsageError` if no call can succeed, as for want of a key."""

    def require(self, features: frozenset[str]) -> None:
        """Raise :class:`UsageError` unless it has all these features."""
        if lacking := features - self.features:
            raise UsageError(f"{self.spec.name} cannot take {' or '.join(sorted(lacking))}")

    def cap_for(self, request: Request) -> int | None:
        """Return the token cap that it will really send with this request."""
        return request.max_tokens

    def most_output(self, request: Request) -> int | None:
        """Return the most output tokens that the request can be billed for, if that is bounded."""
        return request.max_tokens

    def fault_in(self, reply: Reply, request: Request) -> ServerFault | None:
        """Return how its server spoilt a reply, if it did. Such a reply is asked for again."""
        return None

    def covers(self, item: str, trial: int) -> bool:
        """Whether it can answer this item at all. Others are deselected."""
        return True

    async def describe(self, request: Request) -> dict[str, Any] | None:
        """Return what it sends for a request, as JSON, for ``chesseval check`` to show."""
        return None

    @abstractmethod
    async def complete(self, request: Request, heartbeat: Heartbeat) -> Reply:
        """Make one call and return the whole reply, or raise :class:`ProviderError`.

        Never retry: only the broker knows what may have been billed.
        """

    async def aclose(self) -> None:  # noqa: B027
        """Release clients and processes."""


class BatchProvider(Provider):
    """A provider with a batch API. Both methods raise :class:`ProviderError`."""

    @abstractmethod
    async def submit(self, requests: dict[str, Request]) -> str:
        """Submit requests under these keys, and return the batch's id."""

    @abstractmethod
    async def results(self, batch: str, requests: dict[str, Request]) -> BatchResults | None:
        """Return None until the batch has ended. A key that is left out is asked again."""


class Agent(Provider):
    """Code around another model, named ``agent/provider/model``. Write :meth:`respond`.

    The spec's keys that are not among its own :attr:`keys` go to the model that it wraps.
    Its calls are stored and priced under its own name. Its code runs again in every run, so an
    edit to it takes effect at once, and only the requests that changed are bought.
    """

    default_model: ClassVar[str] = ""
    """The spec that it wraps, unless the user names one."""
    wrapped: Provider

    def __init__(self, spec: ModelSpec) -> None:
        own = {key: value for key, value in spec.extra.items() if key in self.keys}
        super().__init__(replace(spec, extra=own))
        self.spec = spec
        if not (spec.model or self.default_model):
            raise UsageError(f"name the model that it wraps, as in {spec.provider}/PROVIDER/MODEL")

    @property
    def handed_on(self) -> dict[str, Any]:
        """The keys that are meant for the model that it wraps."""
        spec, plain = self.spec, ModelSpec("")
        common = {key: getattr(spec, key) for key in KEYS - {"name"}}
        given = {key: value for key, value in common.items() if value != getattr(plain, key)}
        return given | {key: value for key, value in spec.extra.items() if key not in self.keys}

    def wrap(self, provider: Provider) -> None:
        """Take the model that it wraps, and with it the features that pass through an agent."""
        self.wrapped = provider
        self.prompting = provider.prompting
        self.features = provider.features & {Feature.IMAGES, Feature.SCHEMA, Feature.HOSTED_CODE}

    @property
    def tools(self) -> list[str]:
        """The names of the tools that are switched on, which reports show beside its scores."""
        return []

    @property
    def other_models(self) -> list[str]:
        """The specs that it gives to :meth:`Model.other`, to be checked before any call."""
        return []

    @property
    def paid(self) -> bool:
        return False

    def covers(self, item: str, trial: int) -> bool:
        return self.wrapped.covers(item, trial)

    @abstractmethod
    async def respond(self, request: Request, model: Model) -> Reply:
        """Answer a request by asking ``model``, and ``model.other(spec)``, as often as it needs.

        It must make the same requests when it runs again, for that is how a run resumes.
        """

    async def complete(self, request: Request, heartbeat: Heartbeat) -> Reply:
        raise NotImplementedError("an agent makes no call of its own")


def innermost(provider: Provider) -> Provider:
    """Return the model inside any agents."""
    return innermost(provider.wrapped) if isinstance(provider, Agent) else provider
