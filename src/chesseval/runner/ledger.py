"""Which stored replies each attempt rests on, for reports that span several runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.json import encode
from msgspec.structs import replace

from chesseval.core.attempt import Job
from chesseval.core.reply import Cost
from chesseval.runner.corrections import RecordReader
from chesseval.runner.database import Database
from chesseval.runner.records import Receipt
from chesseval.runner.store import FILE_NAME, Charge

_EACH = "(SELECT value FROM json_each(?{}))"


class StoredAttempt(NamedTuple):
    id: int
    run: str
    question: tuple[str | None, str]
    """The item's position and key, which no prompt variant changes."""
    calls: tuple[int, ...]


class Ledger:
    """Reads a store, and never a trace."""

    def __init__(self, folder: Path) -> None:
        self._db = Database(folder / FILE_NAME)
        self._read = RecordReader(self._db)

    def close(self) -> None:
        self._db.close()

    def entries(self, run: str) -> dict[Job, StoredAttempt]:
        """Return each attempt that the run made, graded or not."""
        rows = self._db.rows(
            "SELECT id, json_extract(text, '$.item.fen'), json_extract(text, '$.item.expected'),"
            " suite, item, model, trial"
            " FROM (SELECT *, CAST(attempt AS TEXT) AS text FROM attempts WHERE run = ?)",
            run,
        )
        calls = defaultdict(list)
        for row, call in self._db.rows(
            "SELECT id, call FROM attempts JOIN attempt_calls AS used ON used.attempt = id"
            " WHERE run = ? ORDER BY id, position",
            run,
        ):
            calls[row].append(call)
        return {
            Job(*job): StoredAttempt(row, run, (fen, expected or ""), tuple(calls[row]))
            for row, fen, expected, *job in rows
        }

    def charges(self, entries: Iterable[StoredAttempt], runs: list[str]) -> Iterator[Charge]:
        """Yield each reply of these attempts once. It is reused unless these runs bought it.

        The replies that these runs bought and could not use come last.
        """
        for model, reused, run, receipt, cost in self._db.rows(
            f"SELECT used.model, run NOT IN {_EACH.format(2)} OR calls.model != used.model,"
            " run, receipt, cost FROM attempt_calls AS used JOIN calls ON calls.id = call"
            f" WHERE attempt IN {_EACH.format(1)} GROUP BY used.model, call",
            _json(entry.id for entry in entries),
            _json(runs),
        ):
            unpriced = self._read(receipt, Receipt, run, model)
            yield Charge(model, bool(reused), replace(unpriced, cost=self._db.decode(cost, Cost)))
        for model, receipt in self._db.rows(
            "SELECT model, receipt FROM calls"
            f" WHERE state = 'unusable' AND run IN {_EACH.format(1)}",
            _json(runs),
        ):
            yield Charge(model, False, self._read(receipt, Receipt))

    def unanswered(
        self, entries: Iterable[StoredAttempt], runs: list[str]
    ) -> Counter[tuple[str, str]]:
        """Count by model and state the calls of these runs or attempts that brought no reply."""
        rows = self._db.rows(
            "SELECT model, state, count(*) FROM calls WHERE state != 'answered' AND"
            f" (run IN {_EACH.format(2)} OR state IN ('lost', 'in_doubt')"
            f" AND key IN (SELECT key FROM calls WHERE id IN {_EACH.format(1)})) GROUP BY 1, 2",
            _json(call for entry in entries for call in entry.calls),
            _json(runs),
        )
        return Counter({(model, state): number for model, state, number in rows})


def _json(values: Iterable[object]) -> str:
    return encode(list(values)).decode()
