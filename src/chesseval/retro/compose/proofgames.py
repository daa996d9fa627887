"""Composing proof games that are hard for a reason.

Every move must show in the diagram, which leaves no move to spare, except the moves of hidden
men, which leave no trace: a pawn that promotes and is captured, or an officer that captures and
goes back home.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from time import process_time

import chess
from chess import BB_SQUARES, KING, PAWN, ROOK, Bitboard, Color, PieceType

from chesseval.retro.compose.chance import random_square
from chesseval.retro.engine.position import OFFICERS, START, Position, rank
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

_HIDDEN_IN_LONG_GAMES = {
    CAPTURED_PROMOTION: (CAPTURED_PROMOTION, CAPTURED_PROMOTION),
    SWITCHBACK: (SWITCHBACK, SWITCHBACK),
    SHUT_DOOR: (CAPTURED_PROMOTION,),
}
"""By the theme of a long game, the theme of each of its hidden men."""
_LONG_GAME_PLIES = 41

_KING_AND_ROOK_STARTS = (
    (0, chess.BB_FILE_E, chess.BB_FILE_A | chess.BB_FILE_H),
    (1, chess.BB_FILE_G, chess.BB_FILE_A | chess.BB_FILE_F),
    (1, chess.BB_FILE_C, chess.BB_FILE_D | chess.BB_FILE_H),
)
"""At home, or just after castling: the moves made, the king's file and the rooks' files."""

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
    return moves + min(
        castling
        + _officer_moves(position, KING, king & back_rank)
        + _officer_moves(position, ROOK, rooks & back_rank)
        for castling, king, rooks in _KING_AND_ROOK_STARTS
    )


def _pawn_moves(color: Color, square: chess.Square, walls: Bitboard) -> list[int]:
    """For each file, the fewest moves in which its pawn reaches *square*."""
    ranks = advance(color, square)

    def moves(captures: int) -> int:
        has_double_step = captures <= ranks - 2
        return ranks - 1 if has_double_step else ranks

    by_file = pawn_captures(color, BB_SQUARES[square], walls)
    return [NEVER if captures == NEVER else moves(captures) for captures in by_file]


def _officer_moves(position: Position, piece: PieceType, homes: Bitboard) -> int:
    """The fewest moves of the mover's men of one type, each from a home or from a promotion."""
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
class _HiddenMan:
    """A man whose moves leave no trace in the diagram."""

    color: Color
    piece: PieceType
    home: chess.Square
    square: chess.Square | None
    moves: int = 0
    has_captured: bool = False

    def preferred_moves(self, board: chess.Board, rng: random.Random) -> list[chess.Move]:
        """Its legal moves: captures first or, for an officer that has captured, homeward first."""
        if self.square is None or self.is_done:
            return []
        moves = list(board.generate_legal_moves(from_mask=BB_SQUARES[self.square]))
        rng.shuffle(moves)
        if self.piece != PAWN and self.has_captured:
            walls = board.occupied ^ BB_SQUARES[self.square]
            route = distances(self.piece, BB_SQUARES[self.home], walls)
            return sorted(moves, key=lambda move: route[move.to_square])
        return sorted(moves, key=lambda move: not board.is_capture(move))

    def may_be_taken(self, board: chess.Board) -> bool:
        """Whether it is a pawn that has promoted and has moved on."""
        promoted = self.square is not None and board.piece_type_at(self.square) != self.piece
        return promoted and self.moves > _MOVES_TO_PROMOTE

    def follow(self, board: chess.Board, move: chess.Move) -> None:
        """Note a *move* that is about to be played on *board*."""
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
        board = chess.Board()
        hidden = [_hidden_man(each, rng) for each in _hidden_themes(theme, plies)]
        while board.ply() < plies and (move := _next_move(board, theme, hidden, plies, rng)):
            for man in hidden:
                man.follow(board, move)
            board.push(move)
        if board.ply() < plies or board.is_game_over() or not _hides_just_these(board, hidden):
            continue
        if theme != SHUT_DOOR or shut_in(board):
            yield board


def _hides_just_these(board: chess.Board, hidden: list[_HiddenMan]) -> bool:
    """Whether each hidden man has done its part, and no other man has had a move to spare."""
    if len({man.home for man in hidden if man.is_done}) < len(hidden):
        return False
    return not hidden or spare_moves(board) <= sum(man.moves for man in hidden)


def shut_in(board: chess.BaseBoard) -> Bitboard:
    """The men who could not get to their squares now, with the pawns where they stand."""
    shut = 0
    for square, man in board.piece_map(mask=~board.pawns).items():
        homes = START.men(man.piece_type, man.color)
        reach = region(man.piece_type, man.color, homes & ~board.pawns, board.pawns)
        if not reach & BB_SQUARES[square]:
            shut |= BB_SQUARES[square]
    return shut


def _shut_in_after(board: chess.Board, move: chess.Move) -> Bitboard:
    after = board.copy(stack=False)
    after.push(move)
    return shut_in(after)


def _hidden_themes(theme: str, plies: int) -> tuple[str, ...]:
    """The theme of each hidden man in a game."""
    if plies >= _LONG_GAME_PLIES:
        return _HIDDEN_IN_LONG_GAMES[theme]
    return () if theme == NO_SPARE_MOVES else (theme,)


def _hidden_man(theme: str, rng: random.Random) -> _HiddenMan:
    color = rng.random() < 0.5
    piece = PAWN if theme == CAPTURED_PROMOTION else rng.choice(OFFICERS)
    home = random_square(START.men(piece, color), rng)
    return _HiddenMan(color, piece, home, home)


def _next_move(
    board: chess.Board, theme: str, hidden: list[_HiddenMan], plies: int, rng: random.Random
) -> chess.Move | None:
    """A move of a hidden man's, or else one that shows in the diagram. None gives the game up."""
    moves = list(board.legal_moves)
    rng.shuffle(moves)
    if theme == SHUT_DOOR:
        moves.sort(key=lambda move: -_shut_in_after(board, move).bit_count())
    on_board = [man for man in hidden if man.square is not None]
    for man in on_board:
        if man.moves >= _MOST_HIDDEN_MOVES and not man.is_done and man.color == board.turn:
            return None
        # The fewer plies are left, the likelier it is to move.
        if rng.random() * (plies - board.ply()) < 16 * len(hidden):
            for move in man.preferred_moves(board, rng):
                if not _hides_moves(board, move):
                    return move
        takers = [move for move in moves if move.to_square == man.square]
        moves = [move for move in moves if man.square not in (move.from_square, move.to_square)]
        if man.may_be_taken(board) and (capture := _first_that_shows(board, takers, on_board)):
            return capture
    harmless = (move for move in moves if not _hides_moves(board, move))
    return _first_that_shows(board, harmless, on_board)


def _hides_moves(board: chess.Board, move: chess.Move) -> bool:
    """Whether *move* captures a man that has moved."""
    if not board.is_capture(move):
        return False
    arrivals = (earlier.to_square for earlier in board.move_stack)
    return board.is_en_passant(move) or move.to_square in arrivals


def _first_that_shows(
    board: chess.Board, moves: Iterable[chess.Move], hidden: list[_HiddenMan]
) -> chess.Move | None:
    """The first of *moves* that adds one to its side's count."""

    def count(color: Color) -> int:
        diagram = board.copy(stack=False)
        for man in hidden:
            if man.square is not None and man.color == color:
                diagram.remove_piece_at(man.square)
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
