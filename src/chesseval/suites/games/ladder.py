"""The ladder: engines of known ratings, against which a model's games are rated."""

from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from chesseval.board.levels import RUNGS, Level
from chesseval.core.spec import ModelSpec


class Rung(Struct, frozen=True):
    """The rating of one rung of the ladder, with its 95% interval."""

    value: int
    low: int
    high: int


class LadderMatch(Struct, frozen=True):
    """The games between two rungs, with even colours, from the first one's side."""

    rungs: tuple[int, int]
    wins_draws_losses: tuple[int, int, int]


class Ladder(Struct, frozen=True):
    """The rungs' ratings, as ``perf/ladder_calibrate.py`` measured them with this engine."""

    engine: str
    rungs: list[Rung]
    matches: list[LadderMatch]


@cache
def ladder() -> Ladder:
    """Return the calibration that ships with the package."""
    return msgspec.json.decode(Path(__file__).with_name("ladder.json").read_bytes(), type=Ladder)


def rung_of(spec: ModelSpec) -> int | None:
    """Return the rung that a model is, under whichever name."""
    if spec.provider == "random":
        return 0
    if spec.provider != "stockfish":
        return None
    if "rung" in spec.extra:
        return msgspec.convert(spec.extra["rung"], int, strict=False)
    if "level" in spec.extra:
        level = Level(msgspec.convert(spec.extra["level"], int, strict=False))
        return RUNGS.index(level) if level in RUNGS else None
    return None
