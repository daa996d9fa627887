"""Every call, reply, attempt and result of a results folder."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec import Raw
from msgspec.json import decode, encode
from msgspec.structs import astuple, replace

from chesseval.core.attempt import OWN_TESTS, Attempt, Call, Item, Job, Outcome, Result
from chesseval.core.errors import ProviderError, StoreError, UsageError
from chesseval.core.messages import Cost, Reply, Request, digest
from chesseval.core.sampling import Selection
from chesseval.store.database import Database
from chesseval.store.records import CallState, Receipt, RecordReader, RunInfo

T = TypeVar("T")

SELECTION = "selection "
"""Begins the key of a run's selection, which is kept with the analyses."""
FILE_NAME = "store.sqlite"
SUMMARY_NAME = "summary.json"
MOST_QUEUED = 256
"""How many records may wait in memory before they are written together."""

_JOB = "run = ? AND suite = ? AND item = ? AND model = ? AND trial = ?"
_ROW = f"SELECT id FROM attempts WHERE {_JOB}"
_USED = "attempts JOIN attempt_calls AS used ON used.attempt = attempts.id"
# A list is passed as one parameter, in JSON, because SQLite limits the number of parameters.
_FIRST_LIST = "(SELECT value FROM json_each(?1))"
_SECOND_LIST = "(SELECT value FROM json_each(?2))"


class Charge(NamedTuple):
    """One reply on a model's bill, bought in the run or reused by it."""

    model: str
    reused: bool
    receipt: Receipt


class BatchEntry(NamedTuple):
    """A call that waits in a provider's batch."""

    call: int
    sent_at: float
    request: Request


class StoredAttempt(NamedTuple):
    """Where an attempt is in the store, and the calls that it rests on."""

    id: int
    run: str
    question: tuple[str | None, str, str | None]
    """The item's position, key and other accepted answers, which no prompt variant changes."""
    calls: tuple[int, ...]


def not_a_results_folder(folder: Path) -> UsageError:
    """Return the error for a folder that was named as a source of results, and has no store."""
    return UsageError(
        f"{folder} is not a results folder: it has no {FILE_NAME}: name the folder that holds one"
    )


class Store:
    """Reads and writes the runs, calls, attempts and results of one results folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._db = Database(folder / FILE_NAME)
        self._read = RecordReader(self._db)

    @classmethod
    def existing(cls, folder: Path) -> "Store":
        """Open a folder's store, or raise :class:`UsageError` if it has none."""
        if not cls.exists(folder):
            raise UsageError(f"no results in {folder}: run a benchmark first, or give --dir")
        return cls(folder)

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / FILE_NAME).is_file()

    def close(self) -> None:
        self._db.close()

    def check(self) -> None:
        """Raise :class:`StoreError` if any page is damaged. The first write does so too."""
        with self._db.transaction():
            pass

    def run_folder(self, run: str) -> Path:
        return self.folder / "runs" / run

    def save_run(self, info: RunInfo) -> None:
        query = "INSERT INTO runs VALUES (?, ?) ON CONFLICT DO UPDATE SET info = excluded.info"
        self._db.write(query, info.id, encode(info))
        self._db.write_tally()

    def end_run(self, info: RunInfo) -> None:
        """Save a run's last record. Its calls that are still in flight are now in doubt."""
        self.doubt_calls(info.id)
        self.save_run(info)

    def doubt_calls(self, run: str) -> None:
        """Mark as in doubt the calls that a run has in flight."""
        self._db.write("UPDATE calls SET state = 'in_doubt' WHERE run = ? AND state = 'sent'", run)

    def doubt_request(self, key: str) -> None:
        """Mark as in doubt the calls of any run that are in flight under this key."""
        self._db.write("UPDATE calls SET state = 'in_doubt' WHERE key = ? AND state = 'sent'", key)

    def runs(self) -> list[RunInfo]:
        """Return the runs, oldest first."""
        rows = self._db.rows("SELECT info FROM runs ORDER BY rowid")
        return [self._read(info, RunInfo) for (info,) in rows]

    def find_reply(self, key: str, run: str | None = None) -> tuple[int, Reply] | None:
        """Return the latest reply under this key, of any run or of the one given."""
        rows = self._db.rows(
            "SELECT id, reply, run, model FROM calls WHERE key = ? AND state = 'answered'"
            " AND run = coalesce(?, run) ORDER BY sent_at DESC LIMIT 1",
            key,
            run,
        )
        if not rows:
            return None
        [(call, reply, buyer, model)] = rows
        return call, self._read(reply, Reply, buyer, model)

    def has_replies(self, model: str) -> bool:
        query = "SELECT 1 FROM calls WHERE model = ? AND state = 'answered' LIMIT 1"
        return bool(self._db.rows(query, model))

    def begin_call(self, run: str, key: str, model: str, request: Request) -> int:
        """Record a call as sent, and return its id."""
        query = (
            "INSERT INTO calls (run, key, model, state, sent_at, request)"
            " VALUES (?, ?, ?, 'sent', ?, ?) RETURNING id"
        )
        return int(self._db.write(query, run, key, model, time.time(), encode(request))[0][0])

    def claim_call(self, run: str, key: str, model: str, request: Request) -> int | None:
        """Begin a call, unless its reply is stored, in a batch, or in flight in another run."""
        query = (
            "INSERT INTO calls (run, key, model, state, sent_at, request)"
            " SELECT ?1, ?2, ?3, 'sent', ?4, ?5 WHERE NOT EXISTS (SELECT 1 FROM calls"
            " WHERE key = ?2 AND (state IN ('answered', 'batched')"
            " OR state = 'sent' AND run != ?1)) RETURNING id"
        )
        rows = self._db.write(query, run, key, model, time.time(), encode(request))
        return int(rows[0][0]) if rows else None

    def senders(self, key: str) -> list[str]:
        """Return the runs that have this request in flight, or had when they were killed."""
        rows = self._db.rows("SELECT run FROM calls WHERE key = ? AND state = 'sent'", key)
        return [run for (run,) in rows]

    def answer_call(self, call: int, key: str, run: str, reply: Reply) -> bool:
        """Keep a reply, as paid by the run that received it. Return whether the call is known."""
        query = (
            "UPDATE calls SET state = ?, run = ?, receipt = ?, reply = ?"
            " WHERE id = ? AND key = ? RETURNING id"
        )
        state = CallState.UNUSABLE if reply.fault else CallState.ANSWERED
        receipt = encode(Receipt.of(reply))
        return bool(self._db.write(query, state, run, receipt, encode(reply), call, key))

    def fail_call(self, call: int, error: ProviderError) -> None:
        """Record a call as failed, or as lost if it may have been billed."""
        query = "UPDATE calls SET state = ?, error = ?, request = NULL WHERE id = ?"
        state = CallState.LOST if error.billed else CallState.FAILED
        self._db.write(query, state, str(error), call)

    def batch_calls(self, calls: dict[str, int], batch: str) -> bool:
        """Note the batch of these calls, given by key. Return whether any of them is known."""
        query = (
            "UPDATE calls SET state = iif(state IN ('sent', 'in_doubt'), 'batched', state),"
            " batch = ? WHERE key = ? AND id = ?"
        )
        with self._db.transaction() as db:
            return db.executemany(query, [(batch, *call) for call in calls.items()]).rowcount > 0

    def batch_of(self, key: str) -> str | None:
        """Return the batch in which this request is waiting, if any."""
        rows = self._db.rows("SELECT batch FROM calls WHERE key = ? AND state = 'batched'", key)
        return rows[0][0] if rows else None

    def waiting_batches(self, model: str) -> list[str]:
        """Return the batches that were submitted in this model's name, and not yet collected."""
        query = "SELECT DISTINCT batch FROM calls WHERE model = ? AND state = 'batched'"
        return [batch for (batch,) in self._db.rows(query, model)]

    def batch_entries(self, batch: str) -> dict[str, BatchEntry]:
        """Return the calls that are waiting in a batch, by key, in the order of submission."""
        rows = self._db.rows(
            "SELECT key, id, sent_at, request FROM calls"
            " WHERE batch = ? AND state = 'batched' ORDER BY id",
            batch,
        )
        return {
            key: BatchEntry(call, sent_at, self._db.decode(request, Request))
            for key, call, sent_at, request in rows
        }

    def save(self, run: str, attempts: Sequence[Attempt], results: Sequence[Result]) -> None:
        """Store attempts and results in one transaction.

        An attempt replaces any earlier one at its job. A result may be of an attempt that was
        stored before.
        """
        jobs = [(run, *astuple(attempt.job)) for attempt in attempts]
        with self._db.transaction() as db:
            db.executemany(f"DELETE FROM attempt_calls WHERE attempt = ({_ROW})", jobs)
            db.executemany(
                "INSERT INTO attempts (run, suite, item, model, trial, attempt)"
                " VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET attempt = excluded.attempt",
                [(run, *astuple(a.job), encode(replace(a, calls=()))) for a in attempts],
            )
            db.executemany(
                f"INSERT INTO attempt_calls VALUES (({_ROW}), ?, ?, ?, ?, ?, ?)",
                [
                    (*job, at, call.id, call.model, call.cached, encode(call.reply.cost), call.via)
                    for job, attempt in zip(jobs, attempts, strict=True)
                    for at, call in enumerate(attempt.calls)
                ],
            )
            # A test that timed out has a verdict, though its attempt may never have ended.
            db.executemany(
                "INSERT OR IGNORE INTO attempts (run, suite, item, model, trial, attempt)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                [
                    (run, *astuple(r.job), encode(Attempt(r.job, Item(r.item), error=r.message)))
                    for r in results
                    if r.outcome is Outcome.ERROR
                ],
            )
            db.executemany(
                f"UPDATE attempts SET result = ? WHERE {_JOB}",
                [(encode(result), run, *astuple(result.job)) for result in results],
            )

    def attempt(self, run: str, job: Job) -> Attempt:
        """Return a run's attempt at a job, with its calls."""
        # There is a row for each call, and only the first carries the attempt itself.
        rows = self._db.rows(
            "SELECT iif(position, NULL, attempts.attempt),"
            " call, used.model, cached, cost, via, request, reply FROM attempts"
            " LEFT JOIN attempt_calls AS used ON used.attempt = attempts.id"
            f" LEFT JOIN calls ON calls.id = call WHERE attempts.id = ({_ROW}) ORDER BY position",
            run,
            *astuple(job),
        )
        calls = tuple(self._call(run, *row[1:]) for row in rows if row[1] is not None)
        return replace(self._read(rows[0][0], Attempt), calls=calls)

    def analysis(self, key: str) -> bytes | None:
        """Return the JSON that was saved under a key, if it is there and can be read."""
        rows = self._db.rows("SELECT analysis FROM analyses WHERE key = ?", key)
        try:
            return bytes(decode(rows[0][0], type=Raw)) if rows else None
        except (ValueError, TypeError):  # It is damaged, and can be worked out again.
            return None

    def save_analysis(self, key: str, analysis: bytes) -> None:
        self._db.write("INSERT OR REPLACE INTO analyses VALUES (?, ?)", key, analysis)

    def save_analyses(self, analyses: dict[str, bytes]) -> None:
        with self._db.transaction() as db:
            db.executemany("INSERT OR REPLACE INTO analyses VALUES (?, ?)", analyses.items())

    def save_selection(self, selection: Selection) -> str:
        """Keep a selection once, however many runs and models share it, and return its key."""
        key = SELECTION + digest(selection)
        self.save_analysis(key, encode(selection))
        return key

    def selection(self, run: RunInfo, model: str, suite: str) -> Selection | None:
        """Return what a run selected. Format 1 did not record it."""
        stored = self.analysis(run.selections.get(model, {}).get(suite, ""))
        return self._db.decode(stored, Selection) if stored else None

    def graded_jobs(self) -> set[Job]:
        """Return the jobs on which any run has a verdict."""
        query = "SELECT DISTINCT suite, item, model, trial FROM attempts WHERE result IS NOT NULL"
        return {Job(*row) for row in self._db.rows(query)}

    def ungraded_attempts(self, run: str) -> Iterator[Attempt]:
        """Yield the attempts that a run has finished, and that no test has graded."""
        query = "SELECT suite, item, model, trial FROM attempts WHERE run = ? AND result IS NULL"
        attempts = (self.attempt(run, Job(*row)) for row in self._db.rows(query, run))
        return (a for a in attempts if a.error is None and a.job.suite != OWN_TESTS)

    def servers(self, run: str) -> dict[tuple[str, str], set[tuple[str, str]]]:
        """Return by model and suite each model that was called, and what its server called it."""
        servers = defaultdict(set)
        for model, suite, called, served in self._db.rows(
            "SELECT DISTINCT attempts.model, suite, iif(via = '', used.model, via),"
            " coalesce(json_extract(CAST(receipt AS TEXT), '$.served_model'), '')"
            f" FROM {_USED} JOIN calls ON calls.id = used.call WHERE attempts.run = ?",
            run,
        ):
            servers[model, suite].add((called, served))
        return dict(servers)

    def results(self, run: str, only: tuple[str, str] | None = None) -> list[Result]:
        """Return a run's results, or only those of one model and suite."""
        rows = self._db.rows(
            "SELECT result FROM attempts WHERE run = ? AND result IS NOT NULL"
            " AND model = coalesce(?, model) AND suite = coalesce(?, suite)"
            " ORDER BY suite, model, item, trial",
            run,
            *(only or (None, None)),
        )
        return [self._read(result, Result, run) for (result,) in rows]

    def charges(self, run: str) -> Iterator[Charge]:
        """Yield each reply that the run bought, graded or not, and each that it reused."""
        bought = (
            "SELECT model, receipt FROM calls WHERE run = ? AND state IN ('answered', 'unusable')"
        )
        for model, receipt in self._db.rows(bought, run):
            yield Charge(model, False, self._read(receipt, Receipt, run, model))
        reused = (
            f"SELECT used.model, receipt, used.cost FROM {_USED} JOIN calls ON calls.id = used.call"
            " WHERE attempts.run = ? AND used.cached"
            " AND (calls.run != attempts.run OR calls.model != used.model)"
            " GROUP BY used.model, used.call"
        )
        for model, receipt, cost in self._db.rows(reused, run):
            yield Charge(model, True, self._priced_receipt(receipt, cost, run, model))

    def unanswered(self, run: str) -> Counter[tuple[str, CallState]]:
        """Count by model and state the calls that brought no reply to this run's requests.

        Earlier runs' tries count too, for they are part of what the replies cost, and so do the
        calls that those runs left waiting in batches.
        """
        rows = self._db.rows(
            "WITH asked AS (SELECT key, model FROM calls WHERE run = ?1"
            " OR (state = 'batched' AND run < ?1)"
            f" UNION SELECT key, used.model FROM {_USED} JOIN calls ON calls.id = used.call"
            " WHERE attempts.run = ?1)"
            " SELECT asked.model, state, count(*) FROM asked JOIN calls USING (key)"
            " WHERE state IN ('lost', 'in_doubt', 'batched')"
            " OR (state != 'answered' AND run = ?1)"
            " GROUP BY 1, 2",
            run,
        )
        return Counter({(model, CallState(state)): number for model, state, number in rows})

    def stored_attempts(self, run: str) -> dict[Job, StoredAttempt]:
        """Return each attempt that the run made, graded or not."""
        rows = self._db.rows(
            "SELECT id, json_extract(text, '$.item.fen'), json_extract(text, '$.item.expected'),"
            " json_extract(text, '$.item.data.accepted'), suite, item, model, trial"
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
            Job(*job): StoredAttempt(row, run, (fen, expected or "", accepted), tuple(calls[row]))
            for row, fen, expected, accepted, *job in rows
        }

    def charges_for(self, attempts: Iterable[StoredAttempt], runs: list[str]) -> Iterator[Charge]:
        """Yield each reply of these attempts once. It is reused unless these runs bought it.

        The replies that these runs bought and could not use come last.
        """
        for model, reused, run, receipt, cost in self._db.rows(
            f"SELECT used.model, run NOT IN {_SECOND_LIST} OR calls.model != used.model,"
            " run, receipt, cost FROM attempt_calls AS used JOIN calls ON calls.id = call"
            f" WHERE attempt IN {_FIRST_LIST} GROUP BY used.model, call",
            _json_list(attempt.id for attempt in attempts),
            _json_list(runs),
        ):
            yield Charge(model, bool(reused), self._priced_receipt(receipt, cost, run, model))
        for model, receipt in self._db.rows(
            f"SELECT model, receipt FROM calls WHERE state = 'unusable' AND run IN {_FIRST_LIST}",
            _json_list(runs),
        ):
            yield Charge(model, False, self._read(receipt, Receipt))

    def unanswered_for(
        self, attempts: Iterable[StoredAttempt], runs: list[str]
    ) -> Counter[tuple[str, CallState]]:
        """Count by model and state the calls of these runs or attempts that brought no reply."""
        rows = self._db.rows(
            "SELECT model, state, count(*) FROM calls WHERE state != 'answered' AND"
            f" (run IN {_SECOND_LIST} OR state IN ('lost', 'in_doubt')"
            f" AND key IN (SELECT key FROM calls WHERE id IN {_FIRST_LIST})) GROUP BY 1, 2",
            _json_list(call for attempt in attempts for call in attempt.calls),
            _json_list(runs),
        )
        return Counter({(model, CallState(state)): number for model, state, number in rows})

    def earlier_summary(self, run: str, kind: type[T]) -> T | None:
        """Return the summary.json that was written when a run ended, if it can be read."""
        try:
            return self._read((self.run_folder(run) / SUMMARY_NAME).read_bytes(), kind)
        except (OSError, StoreError):
            return None

    def _priced_receipt(self, receipt: bytes, cost: bytes, run: str, model: str) -> Receipt:
        """Decode a receipt, with the cost at which an attempt used its reply."""
        return replace(self._read(receipt, Receipt, run, model), cost=self._db.decode(cost, Cost))

    def _call(
        self,
        run: str,
        call: int,
        model: str,
        cached: int,
        cost: bytes,
        via: str,
        request: bytes,
        reply: bytes,
    ) -> Call:
        priced = replace(self._read(reply, Reply, run, model), cost=self._db.decode(cost, Cost))
        return Call(call, model, self._read(request, Request), priced, bool(cached), via)


def _json_list(values: Iterable[object]) -> str:
    return encode(list(values)).decode()


class WriteQueue:
    """Gathers attempts and results, which the store writes far more cheaply many at once.

    A reply never waits here. What does can be made again from the stored replies, for free.
    It is safe from any thread.
    """

    def __init__(self, store: Store, run: str) -> None:
        self._store, self._run = store, run
        self._attempts: dict[Job, Attempt] = {}
        self._results: list[Result] = []
        self._lock = threading.RLock()

    def add_attempt(self, attempt: Attempt) -> None:
        with self._lock:
            self._attempts[attempt.job] = attempt
            if len(self._attempts) >= MOST_QUEUED:
                self.flush()

    def add_result(self, result: Result) -> None:
        with self._lock:
            self._results.append(result)

    def attempt(self, job: Job) -> Attempt:
        """Return the run's attempt at a job, whether it is queued or stored."""
        return self._attempts.get(job) or self._store.attempt(self._run, job)

    def amend(self, job: Job, data: dict[str, Any]) -> None:
        self.add_attempt(replace(self.attempt(job), data=data))

    def flush(self) -> None:
        with self._lock:
            if self._attempts or self._results:
                self._store.save(self._run, list(self._attempts.values()), self._results)
                self._attempts, self._results = {}, []
