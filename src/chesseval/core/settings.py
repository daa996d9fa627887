"""A run's settings. Each field is a ``--chess-`` option and a ``chess_`` ini value.

Every pytest run of the environment imports this module, so it imports nothing heavy.
"""

from collections.abc import Callable
from contextlib import suppress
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

    @property
    def ini_type(self) -> str:
        """TOML has numbers, and pytest holds a value to the type that was declared."""
        return getattr(self.parse, "ini_type", "string")


def option(default: Any, *args: Any, **kwargs: Any) -> Any:
    return field(default=default, metadata={"option": Option(*args, **kwargs)})


@dataclass(frozen=True)
class WholeNumber:
    least: int
    most: int = 10**9
    ini_type = "int"

    def __call__(self, text: str) -> int:
        if not text.isdecimal() or not self.least <= int(text) <= self.most:
            raise ValueError(f"a whole number from {self.least} to {self.most:,}")
        return int(text)


@dataclass(frozen=True)
class Number:
    least: float
    most: float
    ini_type = "float"

    def __call__(self, text: str) -> float:
        with suppress(ValueError):
            if self.least <= (number := float(text.removeprefix("$"))) <= self.most:
                return number
        raise ValueError(f"a number from {self.least:g} to {self.most:,.15g}")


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
    sample: int | None = option(None, "run N items of each task type", "N", WholeNumber(1))
    seed: int = option(SMOKE_SEED, "seed of the sample (default: 42)", "S", WholeNumber(0, 2**63))
    trials: int = option(1, "attempts at each item (default: 1)", "N", WholeNumber(1, 1000))
    scoring: str = option(
        "paper",
        "which scoring decides (default: paper)",
        "paper|audited",
        one_of("paper", "audited"),
    )
    concurrency: int | None = option(
        None, "most calls in flight for a model", "N", WholeNumber(1, 10_000)
    )
    no_cache: bool = option(False, "ask afresh, and pay again; stored replies are kept")
    estimate: bool = option(False, "project the cost, and make no call")
    budget: float | None = option(None, "the most that this run may spend", "USD", Number(0, 10**6))
    batch: bool = option(False, "use the providers' batch APIs: half the price, within a day")
    gate: str | None = option(
        None, "fail on a regression from the snapshots", "strict|paired", one_of("strict", "paired")
    )
    gate_level: float = option(
        0.05, "paired gate: significance level (default: 0.05)", "P", Number(0.000001, 0.5)
    )
    gate_drop: float = option(
        0.0, "paired gate: least drop that fails (default: 0)", "POINTS", Number(0, 100)
    )
    snapshots: Path = option(
        Path("snapshots"), "baselines' folder (default: snapshots)", "DIR", Path
    )
    strict: bool = option(False, "fail each item that is not correct")
    check_traces: bool = option(False, "check the reasoning now, on the workers, for later reports")
    tasks: tuple[Path, ...] = option(
        (), "a file of your own items; repeatable", "FILE", Path, repeatable=True
    )
    board: str = option(
        "fen",
        "fresh and your own items: how the position is shown (default: fen)",
        "fen|diagram|words|image",
        one_of("fen", "diagram", "words", "image"),
    )
    condition: str = option(
        "no-tools",
        "retro suites: without tools, with hosted code, or each in turn (default: no-tools)",
        "no-tools|code|both",
        one_of("no-tools", "code", "both"),
    )
    judge: str | None = option(
        None, "retro suites, tutor: the model that scores proofs or claims", "SPEC"
    )
    diagnostic: bool = option(False, "retro suites: supply an ending, and ask whether it is forced")
    context: bool = option(False, "ChessQA: add the pieces and the legal moves to the prompt")
    format_example: int = option(
        1, "ChessQA: which format example to show (default: 1)", "1|2", WholeNumber(1, 2)
    )
    games: int = option(50, "games: how many to play (default: 50)", "N", WholeNumber(1, 100_000))
    colour: str = option(
        "white",
        "games: the model's side (default: white)",
        "white|black|both",
        one_of("white", "black", "both"),
    )
    opponent: str = option(
        "stockfish,level=0",
        "games: any model, such as stockfish,rung=3 (default: stockfish,level=0)",
        "SPEC",
    )
    openings: Path | None = option(None, "games: lines or positions to start from", "FILE", Path)
    max_plies: int | None = option(
        None, "games: leave a game unfinished after N half-moves", "N", WholeNumber(1)
    )
    prompt: str = option(
        "score",
        "games: continue the score, repeat it first, or answer from a FEN (default: score)",
        "score|repeat|arena",
        one_of("score", "repeat", "arena"),
    )
    examples: bool = option(False, "games: show three example turns first")
    legal_moves: bool = option(False, "games: list the legal moves")
    trailing_space: bool = option(False, "games: put a space after the last move number")
    unconstrained: bool = option(False, "games: let a model that could be held to legal moves err")
    tries: int | None = option(
        None, "games: tries at a move (default: 10; arena: 4)", "N", WholeNumber(1, 100)
    )
    on_illegal: str | None = option(
        None,
        "games: what follows the last try (default: random; arena: forfeit)",
        "random|forfeit",
        one_of("random", "forfeit"),
    )
    analysis_depth: int = option(
        10, "games: depth of the evaluations, 0 for none (default: 10)", "N", WholeNumber(0, 30)
    )
