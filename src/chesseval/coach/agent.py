"""The coach as a model spec: ``coach/provider/model[,switch=value…]``."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, ClassVar, get_type_hints

import msgspec
from msgspec.structs import replace

from chesseval import Agent, Model, ModelSpec, Provider, Reply, Request, UsageError
from chesseval.coach.consultation import CoachConsultation
from chesseval.coach.notes import OWN_ROUTER
from chesseval.coach.resources import Resources
from chesseval.coach.switches import Switches


class Coach(Agent):
    """The agent that answers a beginner from the board and from texts, with a model's help."""

    keys: ClassVar[Mapping[str, Any]] = get_type_hints(Switches, include_extras=True)
    default_model = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self.switches = Switches(**self.options)
        self.resources = Resources(self.switches)
        self._has_calling = False

    def wrap(self, provider: Provider) -> None:
        super().wrap(provider)
        self.take_features(provider.features)

    def check(self) -> None:
        if not (self.spec.model or find_spec("torch")):
            raise UsageError('its own model needs an extra: pip install ".[coach]" in a clone')

    def take_features(self, features: frozenset[str]) -> None:
        self._has_calling = self.switches.calling and "tools" in features

    @property
    def is_keyless(self) -> bool:
        """Whether it has only its own small model, whose words are not fit to show a learner."""
        return self.spec.model in ("", self.default_model)

    @property
    def adds_to_facts(self) -> bool:
        """Whether a person gets the board's answer, and then a model's words."""
        return not self.is_keyless and self.switches.facts is not False

    @property
    def tools(self) -> list[str]:
        switches = self.switches
        # Stored results tell one coach from another by these names, so they stay as they are.
        tools = ["facts"] if switches.facts else []
        tools += switches.move_tools + switches.tutor_tools
        if not switches.routes_by_model(self._has_calling):
            tools.append(OWN_ROUTER)
        return tools

    @property
    def other_models(self) -> list[str]:
        switches = self.switches
        specs = [switches.engine_spec, switches.tuned_spec, *switches.web_specs.values()]
        return [spec for spec in specs if spec]

    async def respond(self, request: Request, model: Model) -> Reply:
        consultation = CoachConsultation(
            request,
            model,
            self.resources,
            has_calling=self._has_calling,
            is_keyless=self.is_keyless,
        )
        consultation.notes.tools = self.tools
        reply = await consultation.reply()
        return replace(reply, notes=msgspec.to_builtins(consultation.notes))


def seat(model: Model) -> Coach:
    """Return a coach for a model that is no agent. It needs no engine, and the model speaks."""
    coach = Coach(ModelSpec("coach", extra={"engine": False, "facts": False}))
    coach.take_features(model.features)
    return coach
