"""Generated tasks and their certificates, as they are stored.

A set is two files of JSON lines, each headed by its format and version: ``tasks.jsonl`` and,
because only checkers and judges need them, ``certificates.jsonl.gz``.
"""

import gzip
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import chess
import msgspec

from chesseval.core.errors import UsageError
from chesseval.core.files import atomic_write, parse_json, read_text
from chesseval.core.text import one_line
from chesseval.retro.engine.lines import Refutation
from chesseval.retro.engine.position import read_placement

SHIPPED = Path(__file__).parent / "data"
BENCHMARK = SHIPPED / "benchmark"
"""The tasks of RetroChessBench that the engine has proved."""
VERSION = 1

ENDING = "ending"
"""In a certificate's tree, the leaf of a line that is one of the answers."""

Contract = Literal["game", "suffix", "set"]
_T = TypeVar("_T")


@dataclass(frozen=True)
class RetroTask:
    """A retrograde problem with its answers."""

    id: str
    contract: Contract
    tier: int
    placement: str
    plies: int
    mover: chess.ColorName | None
    """The side that moved last, where the task says so."""
    answers: tuple[str, ...]
    """Events in forward order, with spaces between. For a game, one solution of perhaps many."""
    themes: tuple[str, ...] = ()

    @property
    def movers(self) -> list[chess.Color]:
        """The sides whose last moves an answer must account for."""
        return [color for color in chess.COLORS if self.mover in (None, chess.COLOR_NAMES[color])]


@dataclass(frozen=True)
class Certificate:
    """The evidence for a task's answers: a game for each, and a tree that refutes the rest."""

    id: str
    games: tuple[str, ...]
    """For each answer, a whole game that ends with it: SAN with spaces between."""
    tree: Mapping[str, Refutation]
    """By last mover and then by un-move, newest first, down to a refutation or ``ENDING``."""


class _Stored(msgspec.Struct):
    """A certificate as it is read. Its tree is the checker's to judge."""

    id: str
    games: tuple[str, ...]
    tree: dict[str, Any]


def load_tasks(folder: Path = SHIPPED) -> list[RetroTask]:
    """Read the tasks of a set. Raises ``UsageError`` with the line that is at fault."""
    return _read(folder / "tasks.jsonl", "tasks", _task)


def load_certificates(folder: Path = SHIPPED) -> dict[str, Certificate]:
    """Read the certificates of a set, by their tasks' ids. They are not verified."""
    certificates = _read(folder / "certificates.jsonl.gz", "certificates", _certificate)
    return {certificate.id: certificate for certificate in certificates}


def save(folder: Path, certified: list[tuple[RetroTask, Certificate]], seed: int) -> None:
    """Write a set. The same tasks always give the same text."""
    tasks = _lines("tasks", seed, (task for task, _ in certified))
    certificates = _lines("certificates", seed, (certificate for _, certificate in certified))
    try:
        with atomic_write(folder / "certificates.jsonl.gz") as file:
            file.write(gzip.compress(certificates, mtime=0))
        with atomic_write(folder / "tasks.jsonl") as file:
            file.write(tasks)
    except OSError as error:
        raise UsageError(f"cannot write to {folder}: {error.strerror}") from None


def _lines(kind: str, seed: int, rows: Iterable[RetroTask | Certificate]) -> bytes:
    header = {"format": f"chesseval-retro-{kind}", "version": VERSION, "seed": seed}
    lines = (json.dumps(row, separators=(",", ":")) for row in (header, *map(asdict, rows)))
    return "".join(f"{line}\n" for line in lines).encode()


def _read(path: Path, kind: str, build: Callable[[Any], _T]) -> list[_T]:
    built: list[_T] = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if number == 1:
                _check_header(parse_json(line, path), kind)
            elif line.strip():
                built.append(build(parse_json(line, path, number)))
        except ValueError as error:
            raise UsageError(f"{path}:{number}: {one_line(str(error))}") from None
    return built


def _check_header(header: Any, kind: str) -> None:
    if not isinstance(header, dict) or header.get("format") != f"chesseval-retro-{kind}":
        raise ValueError(f"this is not a file of retro {kind}")
    version = header.get("version")
    if version != VERSION:
        raise ValueError(f"this chesseval reads version {VERSION}, not {version!r}")


def _task(row: Any) -> RetroTask:
    task = msgspec.convert(row, RetroTask)
    read_placement(task.placement)
    return task


def _certificate(row: Any) -> Certificate:
    stored = msgspec.convert(row, _Stored)
    return Certificate(stored.id, stored.games, stored.tree)
