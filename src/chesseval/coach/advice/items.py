"""The positions, shipped or the user's, as a beginner's questions."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import chess
import msgspec

from chesseval import Form, Item, UsageError
from chesseval.coach.advice.grading import Evaluations
from chesseval.toolkit import one_line, read_json_lines, read_positions, side_name

SHIPPED = Path(__file__).with_name("positions.jsonl")
PROMPT = """\
I'm new to chess, and I'm playing {side} in this position (FEN):
{fen}
It's my turn. What is the best move for me, and why?
End with a line "FINAL ANSWER: <move>", giving one move in algebraic notation."""


PHASES = OPENING, MIDDLEGAME, ENDGAME = ("opening", "middlegame", "endgame")

_STEMS = {"open": OPENING, "early": OPENING, "mid": MIDDLEGAME, "end": ENDGAME, "late": ENDGAME}


def shipped_items() -> Iterator[Item]:
    for _, row in read_json_lines(SHIPPED):
        board, best = chess.Board(row["fen"]), msgspec.convert(row["evaluations"], Evaluations).best
        yield _item(row["id"], board, phase_of(board), expected=best, data=row["evaluations"])


def own_items(paths: Iterable[Path]) -> list[Item]:
    """Return an item for each distinct position. Its id outlasts any edit of the files."""
    items: dict[str, Item] = {}
    for board, stated, group in read_positions(paths):
        name = f"position-{hashlib.sha256(board.epd().encode()).hexdigest()[:12]}"
        if name not in items:
            phase = _phase_called(stated) if stated else phase_of(board)
            items[name] = _item(name, board, phase, group=group)
    return list(items.values())


def _phase_called(name: str) -> str:
    """Return the phase that a name such as ``early_game`` or ``Middle game`` means."""
    for stem, phase in _STEMS.items():
        if name.casefold().startswith(stem):
            return phase
    known = ", ".join(PHASES)
    raise UsageError(f"--chess-tasks: {one_line(name, 50)!r} is not a phase: {known}")


def _item(name: str, board: chess.Board, phase: str, **fields: Any) -> Item:
    prompt = PROMPT.format(side=side_name(board.turn), fen=board.fen())
    labels: dict[str, Any] = {"task_type": phase, "category": phase.title()}
    return Item(name, prompt, fen=board.fen(), form=Form.MOVE, **labels, **fields)


def phase_of(board: chess.Board) -> str:
    """Return a position's phase, by its pieces, their development and the move's number."""
    pieces = (board.occupied & ~board.pawns & ~board.kings).bit_count()
    if pieces <= 6:
        return ENDGAME
    homes = {chess.WHITE: chess.BB_RANK_1, chess.BLACK: chess.BB_RANK_8}
    at_home = min((board.occupied_co[side] & rank).bit_count() for side, rank in homes.items())
    is_opening = pieces > 10 and at_home >= 4 and board.fullmove_number <= 12
    return OPENING if is_opening else MIDDLEGAME
