"""The ladder's ratings, as ``perf/ladder_calibrate.py`` measured them."""

from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from chesseval.board.levels import RUNGS, Level
from chesseval.core.spec import ModelSpec


class Rung(Struct, frozen=True):
    value: int
    low: int
    """Of the 95% interval."""
    high: int


class Ladder(Struct, frozen=True):
    engine: str
    rungs: list[Rung]


@cache
def ladder() -> Ladder:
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
