"""Show a position as FEN, as a text diagram, in words or as a picture.

Every form states all that a FEN does, and only ``fen`` holds one.
"""

import chess

from chesseval.board.fen import full_fen
from chesseval.board.moves import side_name

BOARD_FORMS = ("fen", "diagram", "words", "image")
IMAGE_SIZE = 780
"""Pixels a side: twice the drawing's own size, so that the squares' edges are sharp."""

_LEGEND = "Capital letters are White's pieces, small letters Black's, and dots empty squares."


def show_position(board: chess.Board, form: str) -> str:
    """Return the text that sets a position before a model. ``image`` goes with :func:`png`."""
    match form:
        case "fen":
            return f"The position, in FEN: {full_fen(board)}"
        case "diagram":
            pieces = f"The position, from White's side. {_LEGEND}\n\n{diagram(board)}"
        case "words":
            pieces = f"The position, piece by piece.\n\n{words(board)}"
        case "image":
            pieces = "The picture shows the position, from White's side."
        case _:
            raise ValueError(f"unknown board form {form!r}")
    return f"{pieces}\n\n{state(board)}"


def diagram(board: chess.BaseBoard) -> str:
    """Return the board as eight labelled lines of letters and dots."""
    ranks = zip(reversed(chess.RANK_NAMES), str(board).splitlines(), strict=True)
    return "\n".join([*map(" ".join, ranks), "  " + " ".join(chess.FILE_NAMES)])


def words(board: chess.BaseBoard) -> str:
    """Return a line for each side: "White: king on g1; rooks on a1, f1." """
    return "\n".join(
        f"{side_name(color)}: {_pieces_in_words(board, color)}." for color in chess.COLORS
    )


def state(board: chess.Board) -> str:
    """Return what the pieces do not show: the turn, castling, en passant and the counters."""
    passed = "none" if board.ep_square is None else chess.square_name(board.ep_square)
    return (
        f"{side_name(board.turn)} is to move.\n"
        f"Castling rights: {'; '.join(_castling(board, color) for color in chess.COLORS)}.\n"
        f"En passant square: {passed}.\n"
        f"Half-moves since the last capture or pawn move: {board.halfmove_clock}.\n"
        f"Move number: {board.fullmove_number}."
    )


def png(placement: chess.BaseBoard | str) -> bytes:
    """Draw a board, or a FEN's first field, from White's side. It shows no side to move.

    The same pieces give the same bytes, which matters because they are part of a reply's key.
    """
    import resvg_py
    from chess import svg

    board = chess.BaseBoard(placement.split()[0]) if isinstance(placement, str) else placement
    # The coordinates are drawn as outlines, so no font is needed.
    picture = svg.board(board, size=IMAGE_SIZE)
    return resvg_py.svg_to_bytes(svg_string=str(picture), skip_system_fonts=True)


def _pieces_in_words(board: chess.BaseBoard, color: chess.Color) -> str:
    kinds = []
    for piece_type in reversed(chess.PIECE_TYPES):
        if squares := sorted(map(chess.square_name, board.pieces(piece_type, color))):
            name = chess.piece_name(piece_type) + ("s" if len(squares) > 1 else "")
            kinds.append(f"{name} on {', '.join(squares)}")
    return "; ".join(kinds) or "no pieces"


def _castling(board: chess.Board, color: chess.Color) -> str:
    rights = {
        "kingside": board.has_kingside_castling_rights(color),
        "queenside": board.has_queenside_castling_rights(color),
    }
    return f"{side_name(color)} {' and '.join(wing for wing in rights if rights[wing]) or 'none'}"
