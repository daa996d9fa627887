"""A run's settings. Each field is a ``--chess-`` option and a ``chess_`` ini value.

Every pytest run of the environment imports this module, so it imports nothing heavy.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

SMOKE_SEED = 42


class Option(NamedTuple):
    help: str
    metavar: str | None = None
    """None for a flag."""
    parse: Callable[[str], Any] = str
    """Raises ValueError with what it expected."""
    repeatable: bool = False


def option(default: Any, *args: Any, **kwargs: Any) -> Any:
    return field(default=default, metadata={"option": Option(*args, **kwargs)})


def whole_number(least: int, most: int = 10**9) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise ValueError(f"a whole number from {least} to {most:,}")
        return int(text)

    return parse


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text not in choices:
            raise ValueError(" or ".join(choices))
        return text

    return parse


@dataclass(frozen=True)
class Settings:
    model: tuple[str, ...] = option(
        ("random",),
        "provider/model[,key=value...] or a table's name; repeatable (default: random)",
        "SPEC",
        repeatable=True,
    )
    dir: Path = option(Path("results"), "results folder (default: results)", "DIR", Path)
    jsonl: Path | None = option(None, "write a JSON line for each attempt", "FILE", Path)
    sample: int | None = option(None, "run N items of each task type", "N", whole_number(1))
    seed: int = option(SMOKE_SEED, "seed of the sample (default: 42)", "S", whole_number(0, 2**63))
    trials: int = option(1, "attempts at each item (default: 1)", "N", whole_number(1, 1000))
    concurrency: int | None = option(
        None, "most calls in flight for a model", "N", whole_number(1, 10_000)
    )
    no_cache: bool = option(False, "ask afresh, and pay again; stored replies are kept")
    strict: bool = option(False, "fail each item that is not correct")
    context: bool = option(False, "ChessQA: add the pieces and the legal moves to the prompt")
    format_example: int = option(
        1, "ChessQA: which format example to show (default: 1)", "1|2", whole_number(1, 2)
    )
