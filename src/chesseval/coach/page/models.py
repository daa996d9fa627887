"""The coach and the opponents. The command line names them, and the page chooses among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from chesseval import Agent, DataUnavailable, ModelSpec, Provider, Session, UsageError
from chesseval.coach.agent import Coach
from chesseval.coach.facts.voice import listed
from chesseval.coach.library import is_search_installed
from chesseval.coach.notes import OWN_ROUTER
from chesseval.coach.page.opponent import Opponent
from chesseval.coach.switches import Switches
from chesseval.toolkit import dollars, find_stockfish, innermost

LOCAL_COACH = "coach,max_tokens=120"
"""Its small model only plays, unless ``facts=off``. A CPU writes slowly."""
KEYLESS = "No language model writes these answers: --model adds one."
SILENCE, REASONING_SILENCE = 45, 180
"""Seconds for which a person waits on a model that says nothing."""
USUAL_PROMPT = "x" * 3000
"""As long as a question with its facts and tools."""
STRENGTHS = {
    "easy": "rung=7",
    "very easy": "rung=4",
    "medium": "rung=10",
    "hard": "rung=12",
    "very hard": "depth=12",
}
"""Stockfish as an opponent. The first is the default."""


@dataclass(frozen=True)
class ModelChoices:
    """The coach and the opponents that the page offers."""

    coach: str
    """Its spec."""
    introduction: str
    """What the page says of the coach."""
    opponents: list[Opponent]
    """The first plays the first game."""
    notices: list[str]
    """What is off, and why."""
    engine: str | None
    """The spec that reviews games."""

    def opponent_named(self, name: str | None) -> Opponent | None:
        return next((each for each in self.opponents if each.name == name), None)


def model_choices(
    session: Session,
    model: str | None = None,
    opponents: Sequence[str] = (),
    *,
    games: Path | None = None,
    texts: Path | None = None,
    openings: Path | None = None,
) -> ModelChoices:
    """Check every model before the first call, or raise :class:`UsageError`."""
    coach = _with_short_waits(session, _as_coach(session, model or LOCAL_COACH))
    coach += _path_key("games", games) + _path_key("texts", texts) + _path_key("openings", openings)
    offered = [Opponent.of(session, _with_short_waits(session, spec)) for spec in opponents]
    notices, engine = [], None
    try:
        find_stockfish()
    except UsageError as error:
        notices.append(
            f"Stockfish is off, as an opponent, as the coach's engine and for reviews: {error}"
        )
        coach += _off_key("engine", session, coach)
    else:
        engine = _engine(_agent(session, coach))
        for words, key in STRENGTHS.items():
            offered.append(Opponent.of(session, f"stockfish,{key}", f"Stockfish, {words}"))
    if not is_search_installed() and (no_library := _off_key("library", session, coach)):
        notices.append('The tutor has no library: pip install ".[coach]" in a clone')
        coach += no_library
    session.check(coach)
    offered.append(Opponent.of(session, "random", "Random moves"))
    try:
        offered.append(_coachs_model(session, coach))
    except UsageError as error:  # A table can hold values that a spec's text cannot.
        notices.append(f"To play the coach's model, name it with --opponent ({error})")
    introduction = _introduction(_agent(session, coach))
    return ModelChoices(coach, introduction, _distinct(offered), notices, engine)


def prepared(session: Session, choices: ModelChoices) -> ModelChoices:
    """Load what the coach needs, so that its first answer is as quick as the rest."""
    coach = session.provider(choices.coach)
    try:
        if isinstance(coach, Coach):
            coach.resources.prepare()
    except DataUnavailable as error:
        if not (no_library := _off_key("library", session, choices.coach)):
            raise
        notices = [*choices.notices, f"The tutor is off, for it cannot load {error}"]
        return replace(choices, coach=choices.coach + no_library, notices=notices)
    return choices


def budget_notices(session: Session, choices: ModelChoices, budget: float | None) -> list[str]:
    """Name each model that the budget cannot pay for once."""
    if budget is None:
        return []
    specs = {choices.coach: "the coach"} | {each.spec: each.name for each in choices.opponents}
    costs = {name: session.worst_case(spec, USUAL_PROMPT) or 0 for spec, name in specs.items()}
    dear = [f"{name} (up to {dollars(usd)})" for name, usd in costs.items() if usd > budget]
    notice = (
        f"The budget of {dollars(budget)} is too small for one call of {listed(dear)}. "
        "Raise --budget, or cap the replies with max_tokens=."
    )
    return [notice] if dear else []


def _engine(coach: Agent) -> str | None:
    """Return the spec of the engine that reviews games, which is the coach's if it has one."""
    own = coach.switches.engine_spec if isinstance(coach, Coach) else None
    return own or Switches().engine_spec


def _with_short_waits(session: Session, spec: str) -> str:
    """Return the spec with short limits on waiting and no retries, unless it sets its own.

    A benchmark waits and retries for an hour. A person would rather be told, and ask again.
    """
    model = innermost(session.provider(spec))
    if model.timeout is None:  # It runs on this machine.
        return spec
    silence = REASONING_SILENCE if model.spec.reasons or model.spec.reasons_unasked else SILENCE
    keys, usual = {"timeout": silence, "patience": SILENCE, "retries": 0}, ModelSpec("")
    unset = [key for key in keys if getattr(model.spec, key) == getattr(usual, key)]
    return ",".join([spec.strip().rstrip(","), *(f"{key}={keys[key]}" for key in unset)])


def _distinct(opponents: list[Opponent]) -> list[Opponent]:
    """Return each model once, under a name of its own: a saved game knows it by name."""
    firsts: dict[Provider, Opponent] = {}
    for each in opponents:
        is_taken = any(other.name == each.name for other in firsts.values())
        firsts.setdefault(
            each.provider, replace(each, name=f"{each.name} (2)") if is_taken else each
        )
    return list(firsts.values())


def _introduction(coach: Agent) -> str:
    model = coach.spec.model or coach.default_model
    tools = ", ".join(tool for tool in coach.tools if tool != OWN_ROUTER) or "none"
    if isinstance(coach, Coach) and coach.is_keyless and coach.switches.facts is not False:
        return f"{KEYLESS} Tools: {tools}."
    return f"Model: {model}. Tools: {tools}."


def _agent(session: Session, spec: str) -> Agent:
    agent = session.provider(spec)
    assert isinstance(agent, Agent)
    return agent


def _as_coach(session: Session, spec: str) -> str:
    """Return the spec of a coach around a plain model, or an agent's own spec."""
    spec = spec.strip().rstrip(",")
    is_coach = spec.partition(",")[0].partition("/")[0] == "coach"
    if is_coach or isinstance(_agent(session, f"coach/{spec}").wrapped, Agent):
        return spec
    return f"coach/{spec}"


def _path_key(name: str, folder: Path | None) -> str:
    if folder and "," in str(folder):
        raise UsageError(
            f"--{name}: a model spec cannot hold a path with a comma: {folder}. Rename the folder"
        )
    return f",{name}={folder}" if folder else ""


def _off_key(tool: str, session: Session, coach: str) -> str:
    """Return the key that switches a tool off, unless the spec asks for that tool by name."""
    agent = _agent(session, coach)
    return f",{tool}=off" if tool in agent.keys.keys() - agent.options.keys() else ""


def _coachs_model(session: Session, coach: str) -> Opponent:
    """Return the coach's model as an opponent. It keeps its keys, so it is loaded only once."""
    agent = _agent(session, coach)
    model = agent.spec.model or agent.default_model
    spec = ",".join([model, *(f"{key}={value}" for key, value in agent.handed_on.items())])
    return Opponent.of(session, spec, model)
