"""The coach and the opponents. The command line names them, and the page chooses among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from chesseval import Agent, Provider, Session, UsageError
from chesseval.coach.library import can_search
from chesseval.coach.page.opponent import Opponent
from chesseval.toolkit import find_stockfish

LOCAL_COACH = "coach,max_tokens=120"
"""Short answers, for a CPU writes slowly."""
CAUTION = "This small model's own words are often wrong: --model names another."
STRENGTHS = {
    "easy": "rung=7",
    "very easy": "rung=4",
    "medium": "rung=10",
    "hard": "rung=12",
    "very hard": "depth=12",
}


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


def model_choices(
    session: Session,
    model: str | None = None,
    opponents: Sequence[str] = (),
    *,
    games: Path | None = None,
    texts: Path | None = None,
) -> ModelChoices:
    """Check every model before the first call, or raise :class:`UsageError`."""
    coach = _as_coach(session, model or LOCAL_COACH) + _key("games", games) + _key("texts", texts)
    offered = [Opponent.of(session, spec) for spec in opponents]
    notices = []
    try:
        find_stockfish()
    except UsageError as error:
        notices.append(f"Stockfish is off, as an opponent and as the coach's engine: {error}")
        coach += _without("engine", session, coach)
    else:
        for words, key in STRENGTHS.items():
            offered.append(Opponent.of(session, f"stockfish,{key}", f"Stockfish, {words}"))
    if not can_search() and (no_library := _without("library", session, coach)):
        notices.append('The tutor has no library: pip install ".[coach]" in a clone')
        coach += no_library
    session.check(coach)
    offered.append(Opponent.of(session, "random", "Random moves"))
    try:
        offered.append(_coachs_model(session, coach))
    except UsageError as error:  # A table can hold values that a spec's text cannot.
        notices.append(f"To play the coach's model, name it with --opponent ({error})")
    return ModelChoices(coach, _introduction(_agent(session, coach)), _distinct(offered), notices)


def _distinct(opponents: list[Opponent]) -> list[Opponent]:
    firsts: dict[Provider, Opponent] = {}
    for opponent in opponents:
        firsts.setdefault(opponent.provider, opponent)
    return list(firsts.values())


def _introduction(coach: Agent) -> str:
    model, tools = coach.spec.model or coach.default_model, ", ".join(coach.tools) or "none"
    return f"Model: {model}. Tools: {tools}." + ("" if coach.spec.model else f" {CAUTION}")


def _agent(session: Session, spec: str) -> Agent:
    agent = session.provider(spec)
    assert isinstance(agent, Agent)
    return agent


def _as_coach(session: Session, spec: str) -> str:
    """Wrap a plain model. Any agent, a table's included, sits as it is."""
    spec = spec.strip().rstrip(",")
    is_coach = spec.partition(",")[0].partition("/")[0] == "coach"
    if is_coach or isinstance(_agent(session, f"coach/{spec}").wrapped, Agent):
        return spec
    return f"coach/{spec}"


def _key(name: str, folder: Path | None) -> str:
    if folder and "," in str(folder):
        raise UsageError(f"--{name}: a model spec cannot hold a path with a comma: {folder}")
    return f",{name}={folder}" if folder else ""


def _without(tool: str, session: Session, coach: str) -> str:
    """A tool that was asked for by name stays on, to be refused."""
    agent = _agent(session, coach)
    return f",{tool}=off" if tool in agent.keys.keys() - agent.options.keys() else ""


def _coachs_model(session: Session, coach: str) -> Opponent:
    """With the same keys, so that a local model is loaded once."""
    agent = _agent(session, coach)
    model = agent.spec.model or agent.default_model
    spec = ",".join([model, *(f"{key}={value}" for key, value in agent.handed_on.items())])
    return Opponent.of(session, spec, model)
