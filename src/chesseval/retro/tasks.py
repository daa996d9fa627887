"""Generated tasks and their certificates, as they are stored.

A set is two files of JSON lines, each headed by its format and version: ``tasks.jsonl`` and,
because only checkers and judges need them, ``certificates.jsonl.gz``.
"""

import gzip
import json
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import chess

from chesseval.core.errors import UsageError
from chesseval.retro.lines import Refutation
from chesseval.retro.position import read_placement

SHIPPED = Path(__file__).parent / "data"
VERSION = 1
MAX_FILE_SIZE = 64 << 20
"""Bytes, after decompression."""

ENDING = "ending"
"""In a certificate's tree, the leaf of a line that is one of the answers."""

Contract = Literal["game", "suffix", "set"]
_T = TypeVar("_T")


@dataclass(frozen=True)
class Task:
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
    id: str
    games: tuple[str, ...]
    """For each answer, a whole game that ends with it: SAN with spaces between."""
    tree: Mapping[str, Refutation]
    """By last mover and then by un-move, newest first, down to a refutation or ``ENDING``."""


def load_tasks(folder: Path = SHIPPED) -> list[Task]:
    return _read(folder / "tasks.jsonl", "tasks", _task)


def load_certificates(folder: Path = SHIPPED) -> dict[str, Certificate]:
    certificates = _read(folder / "certificates.jsonl.gz", "certificates", _certificate)
    return {certificate.id: certificate for certificate in certificates}


def save(folder: Path, certified: list[tuple[Task, Certificate]], seed: int) -> None:
    """Write a set. The same tasks always give the same text."""
    tasks = _lines("tasks", seed, (task for task, _ in certified))
    certificates = _lines("certificates", seed, (certificate for _, certificate in certified))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "tasks.jsonl").write_bytes(tasks)
        (folder / "certificates.jsonl.gz").write_bytes(gzip.compress(certificates, mtime=0))
    except OSError as error:
        raise UsageError(f"cannot write to {folder}: {error.strerror}") from None


def _lines(kind: str, seed: int, rows: Iterable[Task | Certificate]) -> bytes:
    header = {"format": f"chesseval-retro-{kind}", "version": VERSION, "seed": seed}
    lines = (json.dumps(row, separators=(",", ":")) for row in (header, *map(asdict, rows)))
    return "".join(f"{line}\n" for line in lines).encode()


def _read(path: Path, kind: str, build: Callable[[Any], _T]) -> list[_T]:
    rows = []
    for number, line in enumerate(_content(path).splitlines() or [b""], start=1):
        try:
            if number == 1:
                _check_header(json.loads(line), kind)
            elif line.strip():
                rows.append(build(json.loads(line)))
        except RecursionError:
            raise UsageError(f"{path}, line {number}: nested too deeply") from None
        except ValueError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
    return rows


def _content(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            content = file.read(MAX_FILE_SIZE + 1)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise UsageError(f"cannot read {path}: {reason}") from None
    if len(content) > MAX_FILE_SIZE:
        raise UsageError(f"{path} holds more than {MAX_FILE_SIZE >> 20} MiB")
    return content


def _check_header(header: Any, kind: str) -> None:
    if not isinstance(header, dict) or header.get("format") != f"chesseval-retro-{kind}":
        raise ValueError(f"this is not a file of retro {kind}")
    if header.get("version") != VERSION:
        raise ValueError(f"version {header.get('version')} cannot be read; only {VERSION} can")


def _task(row: Any) -> Task:
    task = Task(
        _field(row, "id", str),
        _choice(row, "contract", ("game", "suffix", "set")),
        _field(row, "tier", int),
        _field(row, "placement", str),
        _field(row, "plies", int),
        _choice(row, "mover", ("white", "black", None)),
        _texts(row, "answers"),
        _texts(row, "themes"),
    )
    read_placement(task.placement)
    return task


def _certificate(row: Any) -> Certificate:
    return Certificate(_field(row, "id", str), _texts(row, "games"), _field(row, "tree", dict))


def _field(row: Any, name: str, kind: type[_T]) -> _T:
    value = row.get(name) if isinstance(row, dict) else None
    if not isinstance(value, kind):
        raise ValueError(f"{name!r} must be a {kind.__name__}")
    return value


def _choice(row: Any, name: str, choices: tuple[str | None, ...]) -> Any:
    if row.get(name) not in choices:
        raise ValueError(f"{name!r} must be one of {json.dumps(choices)}")
    return row.get(name)


def _texts(row: Any, name: str) -> tuple[str, ...]:
    values = _field(row, name, list)
    if not all(isinstance(value, str) for value in values):
        raise ValueError(f"{name!r} must be a list of strings")
    return tuple(values)
