"""Keep what was paid for and the store cannot take, until a later run can store it."""

from contextlib import suppress
from pathlib import Path

import msgspec
from platformdirs import user_state_path

from chesseval.core.errors import StoreError
from chesseval.core.files import atomic_write
from chesseval.core.messages import Reply, Value, digest
from chesseval.store.store import Store


class PaidReply(Value, frozen=True, tag="answer/1"):
    """A reply that has arrived, and the call that it answers."""

    call: int
    key: str
    run: str
    reply: Reply

    def save(self, store: Store) -> bool:
        """Store the reply. Return whether the store knows its call."""
        return store.answer_call(self.call, self.key, self.run, self.reply)


class SubmittedBatch(Value, frozen=True, tag="submission/1"):
    """A batch's id and its calls. Without these it would be paid for and never collected."""

    batch: str
    calls: dict[str, int]
    """By key."""

    def save(self, store: Store) -> bool:
        """Store the batch's id. Return whether the store knows any of its calls."""
        return store.batch_calls(self.calls, self.batch)


def save_or_set_aside(store: Store, paid: PaidReply | SubmittedBatch) -> None:
    """Store it, or else set it aside and raise :class:`StoreError`."""
    try:
        paid.save(store)
    except StoreError:
        # If there is no room there either, its calls are reported as in doubt.
        with (
            suppress(OSError),
            atomic_write(unstored_folder(store.folder) / f"{digest(paid)}.json") as file,
        ):
            file.write(msgspec.json.encode(paid))
        raise


def restore_unstored(store: Store, results: Path | None = None) -> None:
    """Store what was set aside. ``results`` is the folder that it was meant for, if another."""
    for path in unstored_files(results or store.folder):
        try:
            paid = msgspec.json.decode(path.read_bytes(), type=PaidReply | SubmittedBatch)
        except (OSError, ValueError):  # Another run took it, or it is cut short or of a later kind.
            continue
        if paid.save(store):
            with suppress(OSError):
                path.unlink()


def unstored_files(results: Path) -> list[Path]:
    return list(unstored_folder(results).glob("*.json"))


def unstored_folder(results: Path) -> Path:
    """Return where a results folder's replies are set aside: in the user's state folder."""
    return user_state_path("chesseval") / "unstored" / digest(str(results.resolve()))[:16]
