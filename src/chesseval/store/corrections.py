"""Read stored records, and put right what format 1 stored wrongly. The store is left as it is.

Format 1 kept some credentials, took Claude 4's summaries for its whole reasoning, and had no
scores.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Outcome, Result, with_correct
from chesseval.core.families import is_summarising_claude
from chesseval.core.messages import Fidelity, Reply
from chesseval.core.secrets import Scrubber, hidden_settings, secrets_in
from chesseval.store.database import Database
from chesseval.store.records import Receipt, RunInfo

T = TypeVar("T")

_RECORDS = {"info": RunInfo, "attempt": Attempt, "result": Result}
"""The columns that may hold a spec or an error's message."""


class Corrections:
    """Corrects the records of one store, given the stored record of each of its runs."""

    def __init__(self, runs: Iterable[bytes]) -> None:
        self._specs: list[tuple[str, str, dict[str, Any]]] = []
        for blob in runs:
            with suppress(ValueError, TypeError):  # Reading that run will say that it is damaged.
                info = msgspec.json.decode(blob, type=RunInfo)
                self._specs += [(info.id, name, spec) for name, spec in info.models.items()]
        self._models = {(run, name): spec.get("model", "") for run, name, spec in self._specs}
        self.scrubber = Scrubber(secrets_in([spec.get("extra") for *_, spec in self._specs]))

    def corrected(self, record: T, run: str = "", model: str = "") -> T:
        """Return a record as today's chesseval would have stored it."""
        changes: dict[str, Any] = {}
        if isinstance(record, Result) and not record.scores:
            changes["scores"] = with_correct({}, record.outcome)
        match record:
            case RunInfo():
                changes["cause"] = record.cause and self.scrubber.message(record.cause)
                changes["models"] = {n: hidden_settings(s) for n, s in record.models.items()}
            case Attempt(error=str(error)):
                changes["error"] = self.scrubber.message(error)
            case Result(outcome=Outcome.ERROR):
                changes["message"] = self.scrubber.message(record.message)
            case Result(fidelity=Fidelity.FULL_TEXT) if self._summarises("", run, record.model):
                changes["fidelity"] = Fidelity.SUMMARY
            case Reply(fidelity=Fidelity.FULL_TEXT) | Receipt(fidelity=Fidelity.FULL_TEXT):
                if self._summarises(record.served_model, run, model):
                    changes["fidelity"] = Fidelity.SUMMARY
        return replace(record, **changes) if changes else record  # type: ignore[type-var]

    def scrubbed_row(self, row: dict[str, Any]) -> dict[str, Any]:
        """Return a row of any table without its credentials, to be copied into another store."""
        row = {k: self.scrubber.json(v) if isinstance(v, bytes) else v for k, v in row.items()}
        if isinstance(row.get("error"), str):
            row["error"] = self.scrubber.message(row["error"])
        for column, kind in _RECORDS.items():
            if row.get(column):
                record: object = msgspec.json.decode(row[column], type=kind)
                if (corrected := self.corrected(record)) != record:
                    row[column] = msgspec.json.encode(corrected)
        return row

    def _summarises(self, served: str, run: str, name: str) -> bool:
        return is_summarising_claude(f"{served} {self._models.get((run, name), name)}")


class RecordReader:
    """Decodes the records of a database, and corrects them."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def __call__(self, blob: bytes, kind: type[T], run: str = "", model: str = "") -> T:
        """Decode a record. A reply is of this model, in this run."""
        corrections = self._corrections
        clean = corrections.scrubber.json(blob) if isinstance(blob, bytes) else blob
        return corrections.corrected(self._db.decode(clean, kind), run, model)

    @cached_property
    def _corrections(self) -> Corrections:
        return Corrections(blob for (blob,) in self._db.rows("SELECT info FROM runs"))
