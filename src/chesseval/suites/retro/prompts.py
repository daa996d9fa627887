"""What the model is asked. The words hold whether or not a picture goes with them."""

from collections.abc import Sequence
from typing import Any

import chess

from chesseval.core.text import count
from chesseval.retro.certificates.tasks import RetroTask

SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {"solution": {"type": "string"}},
    "required": ["solution"],
    "additionalProperties": False,
}

_SETTING = """\
This is a problem in retrograde chess analysis. The position arose from the usual starting \
position by legal moves, which need not have been good ones.

Piece placement (the first field of a FEN): {placement}

A picture, if there is one, shows the same placement from White's side. {mover} Nothing is given \
about castling or en passant rights. A ply is one move by one side. A game ends at mate, \
stalemate, insufficient material, fivefold repetition or 75 moves without a capture or pawn move; \
no draw is claimed."""

_EVENTS = """\
A move is written with its piece, origin and destination, the type of any man that it captures, \
and any promotion. The forms are Ng1-f3, e2-e4, Bc1xRh6, e4xPd5, e5xPd6ep, a7-a8=Q and O-O. \
Captures of different types of man are different moves."""

_QUESTIONS = {
    "game": (
        "Find a legal game of exactly {plies} from the starting position that ends in this "
        "placement. Any such game will do. Write it in standard algebraic notation."
    ),
    "suffix": (
        "Every game that reaches this placement has the same last {plies}. Find that ending, and "
        f"prove that no other is possible.\n\n{_EVENTS}"
    ),
    "set": (
        "Find every possible ending of {plies} of a game that reaches this placement. For each, "
        "give a legal game that ends with it. Prove that no other ending is possible."
        f"\n\n{_EVENTS}"
    ),
}
_LAST_LINES = {
    "game": "the whole game",
    "suffix": "the ending alone, in the order of play",
    "set": "the endings alone, separated by commas",
}
_REPLY = """\
Reply with a JSON object whose only field is the string "solution", which holds all that you \
submit. Its last line must be "FINAL ANSWER:" followed by {what}."""

_CODE = "You may write and run code."


def prompt(task: RetroTask, *, code: bool = False) -> str:
    """Return the text that sets the task. ``code`` says that the model has a code tool."""
    question = _QUESTIONS[task.contract].format(plies=count(task.plies, "ply"))
    return _whole(task, question, _LAST_LINES[task.contract], code)


def claim_prompt(task: RetroTask, endings: Sequence[str], *, code: bool = False) -> str:
    """Return the text that asks whether the game must have finished with these endings."""
    which = "this ending" if len(endings) == 1 else "one of these endings"
    listed = "\n".join(endings)
    question = (
        f"Is it forced, in every game that reaches this placement, that play finished with {which}"
        f" (in the order of play)?\n\n{listed}\n\n{_EVENTS}"
    )
    return _whole(task, question, "yes or no", code)


def _whole(task: RetroTask, question: str, last_line: str, code: bool) -> str:
    setting = _SETTING.format(placement=task.placement, mover=_mover(task))
    reply = _REPLY.format(what=last_line)
    return "\n\n".join(filter(None, [setting, question, _CODE if code else "", reply]))


def _mover(task: RetroTask) -> str:
    if task.contract == "game":
        return "The length of the game settles who moved last."
    board = chess.Board(task.placement)
    # Where a king is in check, who moved last is for the solver to see.
    if task.mover is None or board.is_check() or board.was_into_check():
        return "Who moved last is not stated."
    return f"{task.mover.title()} moved last."
