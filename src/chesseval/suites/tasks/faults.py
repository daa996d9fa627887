"""Name bad rows by file and line, several at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chesseval.core.errors import UsageError
from chesseval.core.text import one_line


class BadRow(ValueError):
    """A row cannot be used. The message is the reason, without the file and the line."""


class RowErrors:
    """Gathers faults, and raises them as one :class:`UsageError` when it has ``most``."""

    def __init__(self, most: int = 20) -> None:
        self._most = most
        self._found: list[tuple[Path, int, str]] = []

    def __len__(self) -> int:
        return len(self._found)

    def add(self, path: Path, line: int, reason: str) -> None:
        self.add_named(path, line, f"{path}:{line}: {one_line(reason, 500)}")

    def add_named(self, path: Path, line: int, message: str) -> None:
        """Add a fault whose message already says where it is."""
        self._found.append((path, line, message))
        if len(self._found) >= self._most:
            raise UsageError(self._report() + "\n(there may be more)" * (self._most > 1))

    @contextmanager
    def at(self, path: Path, line: int) -> Iterator[None]:
        """Note a :class:`BadRow` from the block, and carry on after it."""
        try:
            yield
        except BadRow as error:
            self.add(path, line, str(error))

    def check(self) -> None:
        """Raise what was gathered, if anything."""
        if self._found:
            raise UsageError(self._report())

    def _report(self) -> str:
        return "\n".join(message for _, _, message in sorted(set(self._found)))


def quoted(text: str) -> str:
    """Return a cell's text, short enough for a message."""
    return f"'{one_line(text, 100)}'"
