"""Recompute ChessQA's keys on the board, and say what is amiss with a question."""

import re
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import chess
from msgspec.structs import replace

from chesseval.board.facts import NONE, OF_PIECE, OF_POSITION, fens_after, spell_members
from chesseval.board.fen import board_of
from chesseval.board.mates import mating_moves
from chesseval.board.moves import describe_piece
from chesseval.core.attempt import Item
from chesseval.core.messages import Form


class KeyFault(Enum):
    """A key is wrong or incomplete. The audited scoring mends it."""

    PROMOTION = "a checking promotion lacks its piece letter"
    BATTERY_ORDER = "a battery is not in the order that the prompt asks for"
    PINNED_PIECE = "a pinned piece is given squares that it cannot reach"
    OTHER_MATE = "another move also mates in one"
    EN_PASSANT = "the classic en passant field is refused"
    WRONG_KEY = "the key differs from the board in some other way"


class Flag(Enum):
    """A question is weaker than it looks. No score changes."""

    ABSOLUTE_PINS = "the prompt omits that only pins to the king count"
    SKEWER_GEOMETRY = 'the key is geometry alone, though the prompt says "forced to move"'
    CASTLING_RIGHTS = "the FEN has impossible castling rights"
    CONTEXT_TELLS = "the context variant prints the answer"
    CONTEXT_UNUSED = "the context variant adds nothing"
    EXAMPLE_IS_KEY = "the format example equals the key"
    REPEATED_POSITION = "all four semantic task types ask about this position"


class AuditFinding(NamedTuple):
    """Something that is amiss with a question, and the reason."""

    kind: KeyFault | Flag
    reason: str


FAULTY = frozenset(Path(__file__).with_name("faulty.txt").read_text("utf-8").split())
"""The ids of the questions in which :func:`fault` finds one, as a test confirms. They are listed
because working out every key again would add a tenth to each run."""

_FLAGGED_TYPES = {  # By the beginning of the task type.
    Flag.ABSOLUTE_PINS: ("motifs_pin",),
    Flag.SKEWER_GEOMETRY: ("motifs_skewer",),
    Flag.CONTEXT_TELLS: ("structural_piece_arrangement", "structural_legal_move"),
    Flag.CONTEXT_UNUSED: ("structural_state_tracking", "semantic"),
    Flag.REPEATED_POSITION: ("semantic",),
}


def right_answers(item: Item) -> list[str]:
    """Return the recomputed key, then any other right answer.

    Where no rule decides, as with an evaluation or a comment, the published key stands.
    """
    if item.form is Form.CHOICE:
        return [item.expected]
    board = board_of(item.fen)
    if of_position := OF_POSITION.get(item.task_type):
        return [spell_members(of_position(board))]
    if of_piece := OF_PIECE.get(item.task_type):
        return [spell_members(of_piece(board, chess.parse_square(item.data["square"])))]
    if item.form is Form.FEN:
        return fens_after(board, item.data["moves"])
    if item.form is Form.MOVE and board.gives_checkmate(board.parse_uci(item.expected)):
        mates = {move.uci() for move in mating_moves(board, 1)}
        return [item.expected, *sorted(mates - {item.expected})]
    return [item.expected]


def corrected(item: Item) -> Item:
    """Return the item with its key mended, and with any other right answers accepted."""
    if item.id not in FAULTY:
        return item
    key, *accepted = right_answers(item)
    return replace(item, expected=key, data=item.data | {"accepted": accepted})


def findings(item: Item) -> list[AuditFinding]:
    """Return all that is amiss with one question: the fault in its key, if any, and its flags."""
    return [*filter(None, [fault(item)]), *flags(item)]


def fault(item: Item) -> AuditFinding | None:
    """Compare the published key with the board's, and return what is wrong with it."""
    key, *others = right_answers(item)
    published, recomputed = set(item.expected.split(", ")), set(key.split(", "))
    if published != recomputed:
        return _wrong_key(item, published - recomputed, recomputed - published)
    if others and item.form is Form.FEN:
        field = others[0].split()[3]
        return AuditFinding(
            KeyFault.EN_PASSANT, f"{field} is as right as - in the en passant field"
        )
    if others:
        return AuditFinding(
            KeyFault.OTHER_MATE, f"besides {key}, {spell_members(others)} mates too"
        )
    return None


def flags(item: Item) -> list[AuditFinding]:
    """Return what makes a question weaker than it looks."""
    return [AuditFinding(flag, flag.value) for flag in _flags(item)]


def _flags(item: Item) -> Iterator[Flag]:
    yield from (flag for flag, types in _FLAGGED_TYPES.items() if item.task_type.startswith(types))
    if board_of(item.fen).status() & chess.STATUS_INVALID_CASTLING_RIGHTS:
        yield Flag.CASTLING_RIGHTS
    examples = re.findall(r"(?:^Example [\w ]+: |e\.g\., )([^)\n]+)", item.prompt, re.M)
    if item.expected in (example.rstrip(".") for example in examples):
        yield Flag.EXAMPLE_IS_KEY


def _wrong_key(item: Item, false: set[str], lacking: set[str]) -> AuditFinding:
    """Tell the kind of fault from the key's false members and from those that it lacks."""
    has, right = spell_members(sorted(false)), spell_members(sorted(lacking))
    reason = f"the key has {has} for {right}"
    if item.form is Form.MOVES and false == {move.rstrip("qrbn") for move in lacking}:
        return AuditFinding(KeyFault.PROMOTION, reason)
    reordered = {">".join(sorted(battery.split(">"))) for battery in false}
    if item.form is Form.BATTERIES and lacking == reordered:
        return AuditFinding(KeyFault.BATTERY_ORDER, reason)
    if item.form is Form.SQUARES and lacking <= {NONE}:
        board, square = board_of(item.fen), chess.parse_square(item.data["square"])
        if board.is_pinned(bool(board.color_at(square)), square):
            reason = f"{describe_piece(board, square)} is pinned, and cannot reach {has}"
            return AuditFinding(KeyFault.PINNED_PIECE, reason)
    return AuditFinding(KeyFault.WRONG_KEY, reason)
