"""The keys of a ``coach/`` spec."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta


@dataclass(frozen=True)
class Switches:
    """The keys of a ``coach/`` spec, which say what tools the coach has."""

    facts: bool | None = None
    """Whether the board speaks first. By default it does to a person, and not in a suite."""
    fen: bool = True
    legal: bool = True
    engine: bool = True
    engine_depth: Annotated[int, Meta(ge=1, le=30)] = 12
    games: str | None = None
    """An index's folder."""
    style: bool = True
    player: str | None = None
    """Whose style to follow, unless a question names another."""
    tuned: str | None = None
    """A model spec, or an adapter's folder."""
    openings: str | None = None
    """A table of named openings, or a folder of them."""
    library: bool = True
    texts: str | None = None
    primer: bool = True
    """Off to answer from ``texts`` alone."""
    wikipedia: bool | str = False
    """On, or another address."""
    tavily: bool | str = False
    calling: bool = True
    """Off for a server that offers function calling to a model that has none."""
    supervisor: Literal["model", "examples", "words"] | None = None

    @property
    def move_tools(self) -> list[str]:
        """The switches of the move agent's tools that are on, in the order of their use."""
        on = {
            "fen": self.fen,
            "style": self.style and self.games,
            "games": self.games,
            "tuned": self.tuned,
            "engine": self.engine,
            "legal": self.legal,
        }
        return [name for name, is_on in on.items() if is_on]

    @property
    def tutor_tools(self) -> list[str]:
        return ["library", *self.web_specs] if self.library else list(self.web_specs)

    @property
    def engine_spec(self) -> str | None:
        return f"stockfish,depth={self.engine_depth}" if self.engine else None

    @property
    def tuned_spec(self) -> str | None:
        is_folder = self.tuned and Path(self.tuned).expanduser().is_dir()
        return f"hf/{self.tuned}" if is_folder else self.tuned

    @property
    def web_specs(self) -> dict[str, str]:
        """The model spec of each search service that is on, by its name."""
        given = {"wikipedia": self.wikipedia, "tavily": self.tavily}
        return {
            name: name if url is True else f"{name},base_url={url}"
            for name, url in given.items()
            if url
        }

    def routes_by_model(self, has_calling: bool) -> bool:
        """Whether the model routes each question.

        By default it needs function calling: one without is likely too small to be trusted.
        """
        if self.supervisor:
            return self.supervisor == "model"
        return has_calling and not self.facts

    @property
    def routes_by_meaning(self) -> bool:
        """Whether the router loads the embedding model, as the library does anyway."""
        return self.supervisor == "examples" or (self.supervisor != "words" and self.library)
