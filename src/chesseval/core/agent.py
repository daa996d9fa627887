"""The interface that an agent implements."""

from abc import abstractmethod
from typing import Any, ClassVar

from msgspec.structs import replace

from chesseval.core.errors import UsageError
from chesseval.core.provider import Heartbeat, Provider
from chesseval.core.reply import Reply
from chesseval.core.request import Request
from chesseval.core.spec import KEYS, ModelSpec
from chesseval.core.suite import Model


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
        self.features = provider.features & {"images", "schema", "hosted_code"}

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
