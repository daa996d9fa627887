"""When a game is over, and how a game so far is handed to an engine."""

import chess


def game_outcome(board: chess.Board) -> chess.Outcome | None:
    """Return how the game has ended. Nobody claims draws here, so they are automatic."""
    if ended := board.outcome():
        return ended
    if board.is_fifty_moves():
        return chess.Outcome(chess.Termination.FIFTY_MOVES, None)
    if board.is_repetition():
        return chess.Outcome(chess.Termination.THREEFOLD_REPETITION, None)
    return None


def position_command(board: chess.Board) -> str:
    """Return UCI's ``position`` line, which has the history that a FEN lacks."""
    start = board.root().fen()
    moves = " ".join(move.uci() for move in board.move_stack)
    origin = "startpos" if start == chess.STARTING_FEN else f"fen {start}"
    return f"position {origin}" + (f" moves {moves}" if moves else "")


def read_position_command(text: str) -> chess.Board | None:
    """Return the game that a ``position`` line gives, or None if the text is no such line."""
    origin, _, moves = text.partition(" moves ")
    if origin == "position startpos":
        origin = f"position fen {chess.STARTING_FEN}"
    if not origin.startswith("position fen "):
        return None
    try:
        board = chess.Board(origin.removeprefix("position fen "))
        for move in moves.split():
            board.push_uci(move)
    except ValueError:
        return None
    return board
