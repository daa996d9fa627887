"""The file that ``--chess-jsonl`` names: a line for each result, written as it is graded."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from chesseval.core.attempt import Result
from chesseval.core.errors import UsageError
from chesseval.core.files import MAX_LINE, is_same_file
from chesseval.core.settings import RunSettings


class ResultsFile:
    """An open file of results. It replaces an earlier run's results, and never any other file."""

    def __init__(self, path: Path, settings: RunSettings) -> None:
        try:
            if path.is_file() and path.stat().st_size:
                _check_replaceable(path, settings)
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("wb", buffering=0)
        except OSError as error:
            raise UsageError(f"--chess-jsonl: cannot write {path}: {error.strerror}") from None

    def write(self, result: Result) -> None:
        self._file.write(msgspec.json.encode(result) + b"\n")

    def close(self) -> None:
        self._file.close()


def _check_replaceable(path: Path, settings: RunSettings) -> None:
    if any(is_same_file(path, other) for other in _inputs(settings)):
        raise UsageError(f"--chess-jsonl would overwrite {path}, which this run reads")
    if not _holds_results(path):
        raise UsageError(
            f"--chess-jsonl would overwrite {path}, which holds no run's results: "
            "name a new file, or give your own items with --chess-tasks"
        )


def _holds_results(path: Path) -> bool:
    with path.open("rb") as file, suppress(msgspec.DecodeError):
        return bool(msgspec.json.decode(file.readline(MAX_LINE), type=Result))
    return False


def _inputs(settings: RunSettings) -> Iterator[Path]:
    """Yield whatever the settings may name as a file, that of a model such as replay/FILE too."""
    for name, value in vars(settings).items():
        for each in value if isinstance(value, tuple) else [value]:
            if isinstance(each, Path) and name != "jsonl":
                yield each
            elif isinstance(each, str):
                yield Path(each.partition(",")[0].partition("/")[2])
