"""Mark a FEN, field by field. Its letter case is its meaning."""

import re
from functools import partial

import chess

from chesseval.core.attempt import Item, Outcome, Verdict
from chesseval.suites.marking.statements import Hedge, Unreadable, read_statement, scan

_FEN = re.compile(
    r"(?<![\w/])(?:\w{1,9}/){7}\w{1,9}(?![\w/])"
    r"(?: [wbWB]\b(?: (?:[A-HKQa-hkq]{1,4}\b|[-–—])(?: (?:[a-h][1-8]|[-–—])(?: \d+){0,2})?)?)?"
)
_FIELDS = ("placement", "turn", "castling", "en passant", "halfmove clock", "move number")
_EN_PASSANT = _FIELDS.index("en passant")


def mark_fen(answer: str, key: str, item: Item) -> Verdict:
    """Compare as many fields as the key has."""
    reading = read_statement(answer.replace(" / ", "/"), partial(scan, _FEN))
    if len(reading.members) > 1:
        raise Hedge
    if not reading.is_list:
        raise Unreadable("is not a FEN")
    given = _fields(reading.members.pop()) + ["missing"] * len(_FIELDS)
    for field, (name, wanted) in enumerate(zip(_FIELDS, _fields(key), strict=False)):
        needless = field == _EN_PASSANT and given[field] == "-" and not _can_take_in_passing(key)
        if given[field] != wanted and not needless:
            message = f"{name} is {given[field]}, expected {wanted}"
            return Verdict(Outcome.WRONG, answer, key, name.replace(" ", "_"), message)
    return Verdict(Outcome.CORRECT, answer, key)


def _fields(fen: str) -> list[str]:
    fields = re.sub("[–—]", "-", fen).split()
    fields[1:2] = map(str.lower, fields[1:2])
    fields[2:3] = ("".join(sorted(rights)) for rights in fields[2:3])
    return fields


def _can_take_in_passing(fen: str) -> bool:
    return chess.Board(fen).has_legal_en_passant()
