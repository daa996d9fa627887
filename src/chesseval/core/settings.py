"""A run's settings. Each is a ``--chess-`` option and a ``chess_`` ini value.

Every pytest run of the environment imports this module, so it imports nothing heavy.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from chesseval.core.arguments import key_with_values, number, one_of, whole_number

DEFAULT_SEED = 42
"""The default seed, which also draws the smoke sample: one item of each task type."""


@dataclass(frozen=True)
class Option:
    """Declares a setting: its default, its help, and how its text is read.

    The class methods make the usual kinds. ``parse`` raises :class:`ValueError` for a bad text.
    """

    default: Any
    help: str
    metavar: str = "VALUE"
    parse: Callable[[str], Any] | None = None
    """By default, the text is read as the type of ``default``."""
    repeatable: bool = False
    """Whether it may be given several times. Its value is then a tuple."""
    kind: type | None = None
    """Its type in a TOML file, where ``default`` does not show it."""

    @classmethod
    def flag(cls, help: str) -> Self:
        """Return an option that takes no value, and is off unless it is given."""
        return cls(False, help)

    @classmethod
    def whole_number(cls, default: int | None, help: str, least: int, most: int = 10**9) -> Self:
        """Return an option that takes a whole number within bounds."""
        return cls(default, help, "N", whole_number(least, most), kind=int)

    @classmethod
    def choice(cls, default: str | None, help: str, *choices: str) -> Self:
        """Return an option that takes one of these words."""
        return cls(default, help, "|".join(choices), one_of(*choices))

    @classmethod
    def path(cls, help: str) -> Self:
        """Return an option that names a file. Its value is an absolute path, or None."""
        return cls(None, help, "FILE", Path)

    @property
    def is_flag(self) -> bool:
        return self.default is False

    @property
    def number_type(self) -> type | None:
        """``int`` or ``float`` if it takes a number, and otherwise None."""
        kinds: list[object] = [self.kind, self.parse, type(self.default)]
        if int in kinds:
            return int
        return float if float in kinds else None

    @property
    def description(self) -> str:
        """Its help with its default, escaped for argparse."""
        default = ", ".join(map(str, self.default or ())) if self.repeatable else self.default
        has_default = default not in (None, "") and not self.is_flag
        text = f"{self.help} (default: {default})" if has_default else self.help
        return text.replace("%", "%%")

    def read(self, text: str) -> Any:
        """Return the value that a text stands for."""
        usual = Path if isinstance(self.default, Path) else self.number_type or str
        return (self.parse or usual)(text)

    def value(self, texts: Sequence[str]) -> Any:
        """Return the setting's value, given each text that was written for it."""
        if self.is_flag:
            return True
        values = tuple(map(self.read, texts))
        return values if self.repeatable else values[-1]


def flag_of(name: str) -> str:
    """Return how a setting is spelled on pytest's command line."""
    return f"--chess-{name.replace('_', '-')}"


def _setting(option: Option) -> Any:
    return field(default=option.default, metadata={"option": option})


@dataclass(frozen=True)
class RunSettings:
    """The values of the options that belong to no one suite.

    ``chesseval.Settings`` is a subclass, with a field for each option of the installed plugins too.
    """

    model: tuple[str, ...] = _setting(
        Option(
            ("random",),
            "provider/model[,key=value...] or a name from pyproject.toml; repeatable",
            "SPEC",
            repeatable=True,
        )
    )
    dir: Path = _setting(Option(Path("results"), "results folder", "DIR", Path))
    jsonl: Path | None = _setting(Option.path("write a JSON line for each attempt"))
    sample: int | None = _setting(Option.whole_number(None, "run N items of each task type", 1))
    seed: int = _setting(
        Option.whole_number(DEFAULT_SEED, "seed of the sample and the order", 0, 2**63)
    )
    trials: int = _setting(Option.whole_number(1, "attempts at each item", 1, 1000))
    scoring: str = _setting(Option.choice("paper", "which scoring decides", "paper", "audited"))
    concurrency: int | None = _setting(
        Option.whole_number(None, "most calls in flight for a model", 1, 10_000)
    )
    no_cache: bool = _setting(Option.flag("ask afresh, and pay again; stored replies are kept"))
    estimate: bool = _setting(Option.flag("project the cost, and make no call"))
    budget: float | None = _setting(
        Option(None, "the most that this run may spend", "USD", number(0, 10**6), kind=float)
    )
    batch: bool = _setting(
        Option.flag("use the providers' batch APIs: half the price, within a day")
    )
    gate: str | None = _setting(
        Option.choice(
            None, "fail on a regression from the snapshots", "strict", "paired", "sequential"
        )
    )
    gate_level: float = _setting(
        Option(0.05, "paired or sequential gate: significance level", "P", number(0.000001, 0.5))
    )
    gate_drop: float = _setting(
        Option(0.0, "paired or sequential gate: least drop that fails", "POINTS", number(0, 10**6))
    )
    snapshots: Path = _setting(Option(Path("snapshots"), "baselines' folder", "DIR", Path))
    strict: bool = _setting(Option.flag("fail each item that is not correct"))
    check_traces: bool = _setting(
        Option.flag("check the reasoning now, on the workers, for later reports")
    )
    tasks: tuple[Path, ...] = _setting(
        Option((), "a file of your own items; repeatable", "FILE", Path, repeatable=True)
    )
    judge: str | None = _setting(Option(None, "the model that scores proofs or claims", "SPEC"))
    limit: int | None = _setting(
        Option.whole_number(None, "run N items, in proportion to the task types", 1)
    )
    sweep: tuple[tuple[str, tuple[str, ...]], ...] = _setting(
        Option(
            (),
            "run each model once for each value of a spec's key; repeatable",
            "KEY=A,B",
            key_with_values,
            repeatable=True,
        )
    )
    gate_floor: float | None = _setting(
        Option(None, "fail if a model scores less", "PERCENT", number(-(10**6), 10**6), kind=float)
    )
    metric: str = _setting(Option("correct", "the score that the gate goes by", "NAME"))

    @property
    def is_gated(self) -> bool:
        """Whether a gate or a floor can fail the run."""
        return bool(self.gate) or self.gate_floor is not None

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


RUN_OPTIONS: dict[str, Option] = {
    each.name: each.metadata["option"] for each in fields(RunSettings)
}
"""The options that belong to no one suite."""


def with_options(base: type[RunSettings], options: Mapping[str, Option]) -> type[RunSettings]:
    """Return a class of settings that has a field for each of these options too."""
    known = {each.name for each in fields(base)}
    added = [(name, Any, _setting(option)) for name, option in options.items() if name not in known]
    if not added:
        return base
    namespace = {"__module__": "chesseval", "__doc__": "The value of every option, by name."}
    return make_dataclass("Settings", added, bases=(base,), namespace=namespace, frozen=True)
