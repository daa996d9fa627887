"""Composing proof games that are hard for a reason.

Every move must show in the diagram, which leaves no move to spare, except the moves of actors
that leave no trace: a pawn that promotes and is captured, or an officer that captures and goes
back home.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from time import process_time

import chess
from chess import BB_SQUARES, KING, PAWN, ROOK, Bitboard, Color, PieceType

from chesseval.retro.engine.position import START, Position, rank
from chesseval.retro.engine.routes import (
    NEVER,
    advance,
    cheapest_assignment,
    distances,
    pawn_captures,
    region,
)

NO_SPARE_MOVES = "no spare moves"
CAPTURED_PROMOTION = "captured promotion"
SWITCHBACK = "switchback"
SHUT_DOOR = "shut door"
"""An officer had to pass before a pawn closed its only way."""

_CASTS = {
    CAPTURED_PROMOTION: (CAPTURED_PROMOTION, CAPTURED_PROMOTION),
    SWITCHBACK: (SWITCHBACK, SWITCHBACK),
    SHUT_DOOR: (CAPTURED_PROMOTION,),
}
"""The actors of a long game."""
_LONG = 41
"""Plies."""

_MOVES_TO_PROMOTE = 5
_MOST_HIDDEN_MOVES = 8
_SHUFFLES = 20


def fewest_moves(board: chess.BaseBoard, color: Color) -> int:
    """A lower bound on the moves that *color* needs to put its men where they stand."""
    position = Position.of(board, color)
    pawns = chess.scan_reversed(position.men(PAWN, color) & ~position.home_pawns)
    moves = cheapest_assignment(_pawn_moves(color, pawn, position.home_pawns) for pawn in pawns)
    for piece in (chess.KNIGHT, chess.BISHOP, chess.QUEEN):
        moves += _officer_moves(position, piece, START.men(piece, color))
    back_rank = rank(color, 1)
    # The files on which king and rooks set out: at home, or just after castling.
    a, c, d, e, f, g, h = (chess.BB_FILES[file] & back_rank for file in (0, 2, 3, 4, 5, 6, 7))
    return moves + min(
        castling + _officer_moves(position, KING, king) + _officer_moves(position, ROOK, rooks)
        for castling, king, rooks in ((0, e, a | h), (1, g, a | f), (1, c, d | h))
    )


def _pawn_moves(color: Color, square: chess.Square, walls: Bitboard) -> list[int]:
    ranks = advance(color, square)
    captures = pawn_captures(color, BB_SQUARES[square], walls)
    return [NEVER if count == NEVER else ranks - (count <= ranks - 2) for count in captures]


def _officer_moves(position: Position, piece: PieceType, homes: Bitboard) -> int:
    walls, men = position.home_pawns, position.men(piece, position.mover)
    routes = [distances(piece, BB_SQUARES[home], walls) for home in chess.scan_reversed(homes)]
    promoted = distances(piece, rank(position.mover, 8), walls)
    spare_columns = 0 if piece == KING else men.bit_count()
    return cheapest_assignment(
        [route[square] for route in routes] + [_MOVES_TO_PROMOTE + promoted[square]] * spare_columns
        for square in chess.scan_reversed(men)
    )


def spare_moves(board: chess.Board) -> int:
    """The plies of the game on *board* that its diagram does not account for."""
    return board.ply() - sum(fewest_moves(board, color) for color in chess.COLORS)


def order_is_easy(game: Sequence[chess.Move], rng: random.Random) -> bool:
    """Whether knowing the moves is enough: a random legal order of them also works."""
    goal = chess.Board()
    for move in game:
        goal.push(move)
    for _ in range(_SHUFFLES):
        board, left = chess.Board(), list(game)
        while playable := [move for move in left if board.is_legal(move)]:
            board.push(rng.choice(playable))
            left.remove(board.peek())
        if not left and board.board_fen() == goal.board_fen():
            return True
    return False


@dataclass
class _Actor:
    """The man whose moves leave no trace."""

    color: Color
    piece: PieceType
    home: chess.Square
    square: chess.Square | None
    moves: int = 0
    has_captured: bool = False

    def wishes(self, board: chess.Board, rng: random.Random) -> list[chess.Move]:
        if self.square is None or self.is_done:
            return []
        moves = list(board.generate_legal_moves(from_mask=BB_SQUARES[self.square]))
        rng.shuffle(moves)
        if self.piece != PAWN and self.has_captured:
            route = distances(self.piece, BB_SQUARES[self.home], board.occupied ^ 1 << self.square)
            return sorted(moves, key=lambda move: route[move.to_square])
        return sorted(moves, key=lambda move: not board.is_capture(move))

    def may_be_taken(self, board: chess.Board) -> bool:
        promoted = self.square is not None and board.piece_type_at(self.square) != self.piece
        return promoted and self.moves > _MOVES_TO_PROMOTE

    def watch(self, board: chess.Board, move: chess.Move) -> None:
        if move.from_square == self.square:
            self.square, self.moves = move.to_square, self.moves + 1
            self.has_captured |= board.is_capture(move)
        elif move.to_square == self.square:
            self.square = None

    @property
    def is_done(self) -> bool:
        if self.piece == PAWN:
            return self.square is None
        return self.has_captured and self.square == self.home


def proof_games(
    theme: str, plies: int, rng: random.Random, deadline: float
) -> Iterator[chess.Board]:
    """Games of the theme, until the *deadline* in CPU time."""
    while process_time() < deadline:
        roles = _CASTS[theme] if plies >= _LONG else () if theme == NO_SPARE_MOVES else (theme,)
        board, actors = chess.Board(), [_cast(role, rng) for role in roles]
        while board.ply() < plies and (move := _next_move(board, theme, actors, plies, rng)):
            for actor in actors:
                actor.watch(board, move)
            board.push(move)
        if board.ply() < plies or board.is_game_over() or not _played_out(board, actors):
            continue
        if theme != SHUT_DOOR or shut_in(board):
            yield board


def _played_out(board: chess.Board, actors: list[_Actor]) -> bool:
    """Whether each actor has done its part, and no other man has had a move to spare."""
    if len({actor.home for actor in actors if actor.is_done}) < len(actors):
        return False
    return not actors or spare_moves(board) <= sum(actor.moves for actor in actors)


def shut_in(board: chess.BaseBoard) -> Bitboard:
    """The men who could not get to their squares now, with the pawns where they stand."""
    shut = 0
    for square, man in board.piece_map(mask=~board.pawns).items():
        homes = START.men(man.piece_type, man.color)
        if not region(man.piece_type, man.color, homes & ~board.pawns, board.pawns) >> square & 1:
            shut |= BB_SQUARES[square]
    return shut


def _shut_in_after(board: chess.Board, move: chess.Move) -> Bitboard:
    after = board.copy(stack=False)
    after.push(move)
    return shut_in(after)


def _cast(theme: str, rng: random.Random) -> _Actor:
    color = rng.random() < 0.5
    piece = PAWN if theme == CAPTURED_PROMOTION else rng.choice(chess.PIECE_TYPES[1:5])
    home = rng.choice(list(chess.scan_reversed(START.men(piece, color))))
    return _Actor(color, piece, home, home)


def _next_move(
    board: chess.Board, theme: str, actors: list[_Actor], plies: int, rng: random.Random
) -> chess.Move | None:
    moves = list(board.legal_moves)
    rng.shuffle(moves)
    if theme == SHUT_DOOR:
        moves.sort(key=lambda move: -_shut_in_after(board, move).bit_count())
    on_stage = [actor for actor in actors if actor.square is not None]
    for actor in on_stage:
        if actor.moves >= _MOST_HIDDEN_MOVES and not actor.is_done and actor.color == board.turn:
            return None
        if rng.random() * (plies - board.ply()) < 16 * len(actors):
            for move in actor.wishes(board, rng):
                if not _hides_moves(board, move):
                    return move
        takers = [move for move in moves if move.to_square == actor.square]
        moves = [move for move in moves if actor.square not in (move.from_square, move.to_square)]
        if actor.may_be_taken(board) and (capture := _showing(board, takers, on_stage)):
            return capture
    return _showing(board, (m for m in moves if not _hides_moves(board, m)), on_stage)


def _hides_moves(board: chess.Board, move: chess.Move) -> bool:
    """Whether *move* captures a man that has moved."""
    if not board.is_capture(move):
        return False
    return board.is_en_passant(move) or any(m.to_square == move.to_square for m in board.move_stack)


def _showing(
    board: chess.Board, moves: Iterable[chess.Move], actors: list[_Actor]
) -> chess.Move | None:
    """The first of *moves* that adds one to its side's count."""

    def count(color: Color) -> int:
        diagram = board.copy(stack=False)
        for actor in actors:
            if actor.square is not None and actor.color == color:
                diagram.remove_piece_at(actor.square)
        return fewest_moves(diagram, color)

    color = board.turn
    before = count(color)
    for move in moves:
        board.push(move)
        after = count(color)
        board.pop()
        if after == before + 1:
            return move
    return None
