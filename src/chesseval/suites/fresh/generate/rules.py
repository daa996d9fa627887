"""Structural and motif questions. Each says exactly what its key, from ``board.facts``, counts."""

import random
from collections.abc import Iterator
from typing import Any

import chess

from chesseval.board.facts import NONE, OF_PIECE, OF_POSITION, fens_after, piece_name, spell_members
from chesseval.board.moves import side_name
from chesseval.core.messages import Form
from chesseval.reading.tasks import Task
from chesseval.suites.fresh.generate.moments import Moment

NONE_EVERY = 8
"""At most one key in so many is "none": enough that a model must look, too few to guess it."""

_LINE = (
    "a bishop, rook or queen attacks an enemy piece or pawn, and the next occupied square behind "
    "it on that line holds"
)
_OWN_TURN = "Suppose that it is {side}'s turn. "
_PINNED = " A pinned piece may move only along the line of the pin."
_TRACKING = (Form.FEN, "What is the position after these moves?")
_QUESTIONS = {
    "structural_piece_arrangement": (Form.ARRANGEMENT, "Where does every piece and pawn stand?"),
    "structural_legal_move_piece": (Form.MOVES, "List every legal move of {piece}."),
    "structural_legal_move_all": (Form.MOVES, "List every legal move of the side to move."),
    "structural_check_detection": (
        Form.PIECES,
        "Which pieces or pawns are giving check to the side to move?",
    ),
    "structural_check_in_1": (
        Form.MOVES,
        "List every legal move with which the side to move gives check or mate.",
    ),
    "structural_capture_squares": (
        Form.SQUARES,
        _OWN_TURN + "On which squares can {piece} legally capture?" + _PINNED,
    ),
    "structural_control_squares": (
        Form.SQUARES,
        _OWN_TURN + "To which empty squares can {piece} legally move?" + _PINNED,
    ),
    "structural_protect_squares": (
        Form.SQUARES,
        "On which squares does {piece} protect a piece or pawn of its own side, other than the "
        "king? It protects one if it could legally capture an enemy standing there instead."
        + _PINNED,
    ),
    "structural_state_tracking_short": _TRACKING,
    "structural_state_tracking_mid": _TRACKING,
    "structural_state_tracking_long": _TRACKING,
    "motifs_pin": (
        Form.LINES,
        f"List every absolute pin, by either side: {_LINE} the enemy king. A pin to any other "
        "piece does not count.",
    ),
    "motifs_skewer": (
        Form.LINES,
        f"List every skewer, by either side: {_LINE} an enemy of lower value. The king ranks "
        "highest, then queen, rook, bishop and knight (which are equal), and pawn. Only the "
        "geometry counts, not whether anything is defended, pinned or forced to move.",
    ),
    "motifs_fork": (
        Form.FORKS,
        "List every fork that stands on the board, by either side: one piece attacks two or more "
        "enemy pieces. Pawns and kings count, as attackers and as targets, and it does not matter "
        "whether anything is defended or pinned. Give all of an attacker's targets together.",
    ),
    "motifs_battery": (
        Form.BATTERIES,
        "List every battery, of either side: two or more pieces of one colour on a line that they "
        "all move along, with only empty squares between them. That means rooks and queens on a "
        "rank or file, or bishops and queens on a diagonal. Three in a row are one battery.",
    ),
    "motifs_discovered_check": (
        Form.MOVES,
        "List every legal move of the side to move that gives discovered check: afterwards a piece "
        "that did not move gives check. Double checks count.",
    ),
    "motifs_double_check": (
        Form.MOVES,
        "List every legal move of the side to move after which two pieces give check at once.",
    ),
}
TASK_TYPES = tuple(_QUESTIONS)
_PLIES = {
    "structural_state_tracking_short": (1, 5),
    "structural_state_tracking_mid": (6, 10),
    "structural_state_tracking_long": (11, 15),
}
_SPECIAL_MOVES = (
    " A promotion is a separate move for each piece chosen."
    " Castling is written as the king's move of two squares."
)


def search(task_type: str, moments: list[Moment], rng: random.Random) -> Iterator[Task]:
    """Yield questions whose keys all differ, but for a few that are "none"."""
    seen: set[str] = set()
    with_none: Task | None = None
    for moment in moments:
        task = _question_on(task_type, moment, rng)
        if task is None or task.answer in seen:
            continue
        if task.answer == NONE:
            with_none = task
            continue
        seen.add(task.answer)
        yield task
        if with_none and len(seen) % (NONE_EVERY - 1) == 0:
            yield with_none
            with_none = None


def _question_on(task_type: str, moment: Moment, rng: random.Random) -> Task | None:
    """Return a question of this type on the position, or None if it allows none."""
    board = moment.board()
    if task_type in _PLIES:
        plies = rng.randint(*_PLIES[task_type])
        moves = moment.sequel[:plies]
        if len(moves) < plies:
            return None
        key, *classic = fens_after(board, moves)
        return _task(task_type, moment, key, moves=moves, accepted=tuple(classic))
    if task_type in OF_POSITION:
        return _task(task_type, moment, spell_members(OF_POSITION[task_type](board)))
    subjects = _subjects(task_type, board)
    if not subjects:
        return None
    square, piece = rng.choice(sorted(board.piece_map(mask=subjects).items()))
    key = spell_members(OF_PIECE[task_type](board, square))
    name = f"the {piece_name(piece).lower()} on {chess.square_name(square)}"
    words = {"piece": name, "side": side_name(piece.color)}
    return _task(task_type, moment, key, words)


def _subjects(task_type: str, board: chess.Board) -> chess.Bitboard:
    """Return the pieces of which the question has one plain meaning."""
    if _QUESTIONS[task_type][0] is Form.MOVES:
        return board.occupied_co[board.turn]
    # Checks, en passant and castling would each need a ruling on what "capture" or "move" means.
    return chess.BB_EMPTY if board.is_check() else board.occupied & ~board.pawns & ~board.kings


def _task(
    task_type: str, moment: Moment, key: str, words: dict[str, str] | None = None, **fields: Any
) -> Task:
    form, question = _QUESTIONS[task_type]
    if form is Form.MOVES:
        question += _SPECIAL_MOVES
    return Task(
        id="",
        fen=moment.fen,
        question=question.format_map(words or {}),
        answer=key,
        form=form,
        task_type=task_type,
        category=task_type.partition("_")[0].title(),
        metadata={"source": moment.source},
        **fields,
    )
