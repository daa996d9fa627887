"""Count material: who has more, what a capture wins, and what a line of moves wins for good."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import chess

from chesseval.toolkit import motifs

KINDS = (chess.QUEEN, chess.ROOK, chess.BISHOP, chess.KNIGHT, chess.PAWN)
PIECE = motifs.VALUES[chess.KNIGHT]
"""Points of material."""
HORIZON = 10
"""Plies of an engine's line that are trusted. Its last moves were hardly searched."""
LONGEST_GAIN = 8
"""Plies. A beginner cannot follow a longer line to the material that it wins."""
LONGEST_SMALL_GAIN = 5
"""Plies, for less than a piece."""


@dataclass(frozen=True)
class Surplus:
    """The pieces that one side has more of, and fewer of. A knight cancels a bishop."""

    more: tuple[chess.PieceType, ...]
    fewer: tuple[chess.PieceType, ...]

    @property
    def points(self) -> int:
        more = sum(motifs.VALUES[kind] for kind in self.more)
        return more - sum(motifs.VALUES[kind] for kind in self.fewer)


@dataclass(frozen=True)
class Gain:
    """Material that a side has won once some moves are played."""

    side: chess.Color
    moves: tuple[chess.Move, ...]
    surplus: Surplus
    is_recapture: bool = False
    """Whether it only wins back what the move before them took."""

    @property
    def points(self) -> int:
        return self.surplus.points


def surplus(board: chess.Board, side: chess.Color, since: chess.Board | None = None) -> Surplus:
    """Return a side's surplus on a board, or what it has added since an earlier one."""
    leads = {
        kind: _lead(board, side, kind) - (_lead(since, side, kind) if since else 0)
        for kind in KINDS
    }
    while leads[chess.BISHOP] * leads[chess.KNIGHT] < 0:
        step = 1 if leads[chess.BISHOP] < 0 else -1
        leads[chess.BISHOP] += step
        leads[chess.KNIGHT] -= step
    return Surplus(
        tuple(kind for kind in KINDS for _ in range(leads[kind])),
        tuple(kind for kind in KINDS for _ in range(-leads[kind])),
    )


def _lead(board: chess.Board, side: chess.Color, kind: chess.PieceType) -> int:
    return len(board.pieces(kind, side)) - len(board.pieces(kind, not side))


def after(board: chess.Board, *moves: chess.Move) -> chess.Board:
    """Return the game with some more moves played."""
    board = board.copy()
    for move in moves:
        board.push(move)
    return board


def with_turn(board: chess.Board, side: chess.Color) -> chess.Board:
    """Return the position as if it were this side's move."""
    if board.turn == side:
        return board
    passed = board.copy(stack=False)
    passed.push(chess.Move.null())
    return passed.copy(stack=False)


def victim(board: chess.Board, move: chess.Move) -> chess.PieceType | None:
    """Return the kind of piece that a move captures, if any."""
    if not board.is_capture(move):
        return None
    return board.piece_type_at(move.to_square) or chess.PAWN


def exchange(board: chess.Board, move: chess.Move) -> tuple[int, tuple[chess.Move, ...]]:
    """Return what a move wins if both sides take back on its square while that pays, and how."""
    won = motifs.VALUES.get(victim(board, move) or 0, 0)
    if move.promotion:
        won += motifs.VALUES[move.promotion] - motifs.VALUES[chess.PAWN]
    then = after(board.copy(stack=False), move)
    replies = then.generate_legal_captures(to_mask=chess.BB_SQUARES[move.to_square])
    reply = min(replies, key=lambda each: motifs.value_at(then, each.from_square), default=None)
    lost, line = exchange(then, reply) if reply else (0, ())
    return (won - lost, (move, *line)) if lost > 0 else (won, (move,))


def paying_captures(board: chess.Board) -> list[chess.Move]:
    """Return the captures that come out ahead in the exchange on their square, best first."""
    values = {move: exchange(board, move)[0] for move in board.generate_legal_captures()}
    return sorted((move for move in values if values[move] > 0), key=lambda move: -values[move])


def paying_capture_of(board: chess.Board, square: chess.Square) -> chess.Move | None:
    """Return the best such capture of a piece, as if it were the other side's move."""
    captures = paying_captures(with_turn(board, not board.color_at(square)))
    return next((move for move in captures if move.to_square == square), None)


def lasting_gain(board: chess.Board, line: Sequence[chess.Move]) -> Gain | None:
    """Return what either side wins in a line and keeps, with the moves that it takes."""
    pauses = dict(_pauses(board, line))
    leads = {ply: surplus(then, chess.WHITE, board).points for ply, then in pauses.items()}
    if not leads:
        return None
    side = chess.WHITE if leads[max(leads)] > 0 else chess.BLACK
    leads = {ply: lead if side == chess.WHITE else -lead for ply, lead in leads.items()}
    kept = {ply: min(leads[later] for later in leads if later >= ply) for ply in leads}

    def is_won_by(ply: int) -> bool:
        if leads[ply] >= PIECE:
            # Whoever wins a piece may give a pawn back, and has still won a piece.
            return kept[ply] >= leads[ply] - 1 and ply <= LONGEST_GAIN
        return 0 < kept[ply] == leads[ply] and _is_forced(board, line[:ply], side)

    # A longer line is quoted only if it wins another point for every three plies.
    end = max(filter(is_won_by, leads), key=lambda ply: kept[ply] - ply / 3, default=None)
    if end is None:
        return None
    won = surplus(pauses[end], side, board)
    is_recapture = side == board.turn and _just_lost(board) >= won.points
    return Gain(side, tuple(line[:end]), won, is_recapture)


def even_trade(board: chess.Board, line: Sequence[chess.Move]) -> Sequence[chess.Move]:
    """Return the moves after which a line's first capture has been made good, if it soon is."""
    full = board.occupied.bit_count()
    for ply, then in _pauses(board, line[: LONGEST_GAIN - 1]):
        if then.occupied.bit_count() < full and not surplus(then, chess.WHITE, board).points:
            return line[:ply]
    return ()


def _is_forced(board: chess.Board, line: Sequence[chess.Move], winner: chess.Color) -> bool:
    """Whether a small gain comes by force. Engines often give a pawn away of their own accord."""
    board, offered = board.copy(stack=False), None
    for ply, move in enumerate(line):
        is_quiet = not (board.is_capture(move) or move.promotion or board.gives_check(move))
        if board.turn == winner and (move.to_square == offered or (is_quiet and ply > 1)):
            return False
        is_last_capture = ply == len(line) - 1 and board.turn == winner and board.is_capture(move)
        if is_last_capture and exchange(board, move)[0] <= 0:  # It could simply be taken back.
            return False
        is_free = ply > 0 and is_quiet and not board.is_check()
        if is_free and board.turn != winner:
            offered = move.to_square
        board.push(move)
    return len(line) <= LONGEST_SMALL_GAIN


def _pauses(board: chess.Board, line: Sequence[chess.Move]) -> Iterator[tuple[int, chess.Board]]:
    """Yield the positions of a line in which no exchange is under way, each with its ply."""
    board = board.copy(stack=False)
    for ply, move in enumerate(line[:HORIZON], 1):
        board.push(move)
        if ply == len(line):
            is_forcing = bool(paying_captures(board))
        else:
            reply = line[ply]
            is_forcing = bool(reply.promotion) or board.is_capture(reply)
        if not is_forcing:
            yield ply, board.copy(stack=False)


def _just_lost(board: chess.Board) -> int:
    """Return the points that the last move captured."""
    if not board.move_stack:
        return 0
    before = board.copy(stack=1)
    last = before.pop()
    return motifs.VALUES.get(victim(before, last) or 0, 0)
