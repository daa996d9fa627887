"""Keep a paid reply that the store cannot take, until a later run can store it."""

from contextlib import suppress
from pathlib import Path

import msgspec
from platformdirs import user_state_path

from chesseval.core.errors import StoreError
from chesseval.core.files import replacing
from chesseval.core.reply import Reply
from chesseval.core.request import Value, digest
from chesseval.runner.store import Store


class Answer(Value, frozen=True):
    call: int
    key: str
    run: str
    reply: Reply


def keep(store: Store, answer: Answer) -> None:
    """Store a reply, or else set it aside and raise :class:`StoreError`."""
    try:
        store.answer_call(answer.call, answer.key, answer.run, answer.reply)
    except StoreError as error:
        with suppress(OSError):
            with replacing(_folder(store) / f"{answer.run}-{answer.call}.json") as file:
                file.write(msgspec.json.encode(answer))
            raise StoreError(f"{error}; the replies in hand wait in {_folder(store)}") from None
        raise


def restore(store: Store) -> None:
    for path in _folder(store).glob("*.json"):
        with suppress(FileNotFoundError):  # Another run took it.
            answer = msgspec.json.decode(path.read_bytes(), type=Answer)
            if store.answer_call(answer.call, answer.key, answer.run, answer.reply):
                path.unlink()


def _folder(store: Store) -> Path:
    return user_state_path("chesseval") / "unstored" / digest(str(store.folder.resolve()))[:16]
