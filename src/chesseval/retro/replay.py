"""Grading a proof game by playing it."""

from dataclasses import replace

import chess

from chesseval.board.moves import AmbiguousMoveError, IllegalMoveError, MoveError, parse_move
from chesseval.core.text import count
from chesseval.retro.events import check_mark
from chesseval.retro.grades import TOO_LONG, Grade, mark_note
from chesseval.retro.notation import MAX_ANSWER, NULL_MOVES, main_line
from chesseval.retro.position import read_placement

_DIFFERENCES_SHOWN = 4


def grade_game(answer: str, placement: str, plies: int | None) -> Grade:
    """Whether *answer* is a legal game to *placement*, of exactly *plies* unless that is None."""
    target = read_placement(placement)
    if len(answer) > MAX_ANSWER:
        return TOO_LONG
    written, review = main_line(answer, plies)
    if not written:
        return Grade("format_error", "no_game", "the answer holds no game")
    board, notes = chess.Board(), []
    for word in written:
        if grade := _play(board, word):
            break
        notes += mark_note(f"ply {board.ply()}", word, check_mark(board))
    else:
        grade = _compare(board, target, plies)
    played = tuple(move.uci() for move in board.move_stack)
    review |= grade.review
    return replace(grade, read=tuple(written), played=played, notes=tuple(notes), review=review)


def _play(board: chess.Board, word: str) -> Grade | None:
    """Make the move, or say why it cannot be made."""
    ply = board.ply() + 1

    def fault(detail: str, reason: object) -> Grade:
        return Grade("illegal", detail, f"ply {ply}, {word}: {reason}", breaks_at=ply)

    if outcome := board.outcome():
        ending = outcome.termination.name.lower().replace("_", " ")
        return fault("game_over", f"the game has already ended by {ending}")
    if word in NULL_MOVES:
        return fault("illegal_move", "a player cannot pass")
    try:
        board.push(parse_move(word, board))
    except IllegalMoveError as error:
        return fault("illegal_move", error)
    except AmbiguousMoveError as error:
        return replace(fault("ambiguous_move", error), review=True)
    except MoveError:
        return fault("unreadable_move", "this is not a move")
    return None


def _compare(board: chess.Board, target: chess.BaseBoard, plies: int | None) -> Grade:
    length = "" if plies in (None, board.ply()) else f"has {count(board.ply(), 'ply')}, not {plies}"
    differences = [
        f"{chess.square_name(square)} has {_man(board, square)}, not {_man(target, square)}"
        for square in chess.SQUARES
        if board.piece_at(square) != target.piece_at(square)
    ]
    if differences:
        hidden = len(differences) - _DIFFERENCES_SHOWN
        shown = "; ".join(differences[:_DIFFERENCES_SHOWN]) + f"; and {hidden} more" * (hidden > 0)
        also = f"{length}, and " if length else ""
        return Grade(
            "wrong", "ends_elsewhere", f"the game is legal but {also}ends elsewhere: {shown}"
        )
    if length:
        return Grade("wrong", "wrong_length", f"the game reaches the diagram but {length}")
    return Grade("correct")


def _man(board: chess.BaseBoard, square: chess.Square) -> str:
    man = board.piece_at(square)
    if man is None:
        return "nothing"
    return f"a {chess.COLOR_NAMES[man.color]} {chess.piece_name(man.piece_type)}"
