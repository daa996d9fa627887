"""A folder of pairs: our own record of them, and the same in the forms that trainers take."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import chess
import msgspec
from msgspec import Struct

from chesseval import UsageError
from chesseval.coach.tuning.pairs import Split, TrainingPair
from chesseval.coach.tuning.prompts import turns
from chesseval.toolkit import atomic_write, one_line, parse_move, read_json_lines

RECORD = "pairs.jsonl"
FORMAT = "chesseval-pairs"
VERSION = 1


class Header(Struct, kw_only=True):
    format: str = FORMAT
    version: int = VERSION
    prompt: Literal["position", "history"]
    player: str | None
    seed: int


def check_vacant(folder: Path) -> None:
    """Refuse a folder in which writing would replace files that are not ours."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder}: this is a file, and a folder is needed")
    if (folder / RECORD).exists():
        with closing(read_json_lines(folder / RECORD)) as lines:  # type: ignore[type-var]
            _header(folder / RECORD, lines)
    elif taken := [name for name in _files(None, Split([], [])) if (folder / name).exists()]:
        raise UsageError(f"{folder / taken[0]} would be overwritten: name another folder")


def write_pairs(folder: Path, header: Header, split: Split) -> list[Path]:
    files = _files(header, split)
    with ExitStack() as stack:  # Files of two splits must not mix, so all are complete first.
        for name, rows in files.items():
            file = stack.enter_context(atomic_write(folder / name))
            file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)
    return [folder / name for name in files]


def read_pairs(folder: Path, most_train: int | None, most_test: int) -> tuple[Header, Split]:
    """Return the first pairs of each side."""
    path = folder / RECORD
    if not path.is_file():
        raise UsageError(f"{folder}: it has no {RECORD}, which `chesseval coach pairs` writes")
    lines, split = read_json_lines(path), Split([], [])
    header = _header(path, lines)
    for number, row in lines:
        pairs, most = (split.test, most_test) if row.get("held_out") else (split.train, most_train)
        if len(pairs) != most:
            pairs.append(_pair(row, f"{path}:{number}"))
    if not (split.train and split.test):
        raise UsageError(f"{path}: it needs pairs to train on, and pairs that are held out")
    if {pair.game for pair in split.train} & {pair.game for pair in split.test}:
        raise UsageError(f"{path}: a game is both trained on and held out")
    return header, split


def _files(header: Header | None, split: Split) -> dict[str, Iterable[object]]:
    """The services refuse keys that they do not know, so their files hold nothing of ours."""
    own = chain([header], _own(split.test, held_out=True), _own(split.train, held_out=False))
    return {
        RECORD: own,
        "train.chat.jsonl": map(_chat, split.train),
        "test.chat.jsonl": map(_chat, split.test),
        "train.completion.jsonl": map(_completion, split.train),
        "test.completion.jsonl": map(_completion, split.test),
    }


def _own(pairs: list[TrainingPair], *, held_out: bool) -> Iterator[object]:
    return (msgspec.structs.asdict(pair) | {"held_out": held_out} for pair in pairs)


def _chat(pair: TrainingPair) -> object:
    return {"messages": [*turns(pair.prompt), {"role": "assistant", "content": pair.move}]}


def _completion(pair: TrainingPair) -> object:
    return {"prompt": pair.request.as_text(), "completion": f" {pair.move}"}


def _header(path: Path, lines: Iterator[tuple[int, dict[str, Any]]]) -> Header:
    number, row = next(lines, (1, {}))
    if row.get("format") != FORMAT:
        raise UsageError(f"{path}:{number}: `chesseval coach pairs` did not write this file")
    if row.get("version") != VERSION:
        raise UsageError(f"{path}: it is in a later format than {VERSION}: upgrade chesseval")
    try:
        return msgspec.convert(row, Header)
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}:{number}: {one_line(str(error))}") from None


def _pair(row: dict[str, Any], where: str) -> TrainingPair:
    try:
        pair = msgspec.convert(row, TrainingPair)
        parse_move(pair.move, chess.Board(pair.fen))
    except ValueError as error:
        raise UsageError(f"{where}: {one_line(str(error))}") from None
    return pair
