"""The checker of certificates.

It shares neither the search nor the un-move generator. It finds earlier positions by setting them
up and letting python-chess play the move forward. What it takes on trust are the rules at the
leaves, in ``budgets``, ``victims``, ``cages`` and ``tempo``, which it runs again.
"""

from collections.abc import Iterator

import chess
from chess import BB_SQUARES, PAWN, Board, Move, Piece

from chesseval.core.text import one_line
from chesseval.retro.certificates.tasks import ENDING, Certificate, RetroTask
from chesseval.retro.engine.budgets import overdrawn
from chesseval.retro.engine.cages import caged
from chesseval.retro.engine.events import Event, spell_events
from chesseval.retro.engine.lines import REPEATED
from chesseval.retro.engine.position import Position
from chesseval.retro.engine.tempo import starved
from chesseval.retro.engine.victims import victimless

MAX_DEPTH = 200
MAX_GAME_PLIES = 2000

_FURTHER_RULES = {"cage": caged, "victims": victimless, "tempo": starved}
"""The rules at the leaves besides the budgets, which they presume to hold."""


class CertificateError(ValueError):
    """A certificate does not prove its task. The message says where it fails."""


def verify(task: RetroTask, certificate: Certificate) -> None:
    """Raise ``CertificateError`` unless the answers are possible and no other ending is."""
    count = len(task.answers)
    _require(count == 1 or (count and task.contract == "set"), f"there are {count} answers")
    _require(len(certificate.games) == count, "each answer needs a game")
    for answer, game in zip(task.answers, certificate.games, strict=True):
        _check_game(task, answer, game)
    if task.contract != "game":
        _Walk(task).check(certificate)


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise CertificateError(one_line(complaint))


def _check_game(task: RetroTask, answer: str, game: str) -> None:
    """Require a legal game that reaches the diagram, and ends with the moves of *answer*."""
    board, moves = Board(), game.split()
    _require(len(moves) <= MAX_GAME_PLIES, f"a game has over {MAX_GAME_PLIES} plies")
    for ply, san in enumerate(moves, start=1):
        _require(not board.is_game_over(), f"a game is over before ply {ply}")
        if not _push(board, san):
            raise CertificateError(f"ply {ply} of a game, {one_line(san, 12)}, is not legal")
    _require(board.board_fen() == task.placement, "a game does not reach the diagram")
    _require((not board.turn) in task.movers, "the wrong side moves last in a game")
    fits = len(moves) == task.plies if task.contract == "game" else len(moves) >= task.plies > 0
    _require(fits, f"a game has {len(moves)} plies")
    last = [board.pop() for _ in range(task.plies)][::-1]
    _require(spell_events(board, last) == answer.split(), f"no game ends with {answer}")


def _push(board: Board, san: str) -> bool:
    """Play a move, and return whether it is legal. A null move is not."""
    try:
        return bool(board.push_san(san))
    except ValueError:
        return False


class _Walk:
    """Checks a certificate's tree, branch by branch."""

    def __init__(self, task: RetroTask) -> None:
        self.task = task
        self.closed: set[Position] = set()
        """The positions of which every un-move is refuted."""
        self.repeated: set[Position] = set()
        """The positions that are said to be closed elsewhere."""

    def check(self, certificate: Certificate) -> None:
        endings = []
        for mover in self.task.movers:
            board = Board(f"{self.task.placement} {'b' if mover else 'w'} - - 0 1")
            endings += self.walk(board, certificate.tree.get(chess.COLOR_NAMES[mover]), ())
        _require(self.repeated <= self.closed, "a repeated position is refuted nowhere")
        _require(sorted(endings) == sorted(self.task.answers), "the endings are not the answers")

    def walk(self, board: Board, node: object, line: tuple[Event, ...]) -> list[str]:
        """Check *node*, and return the endings that it leaves standing."""
        where = f"before {' '.join(map(str, line))}" if line else "in the diagram"
        position = _position(board)
        if node == ENDING:
            _require(len(line) == self.task.plies, f"an ending of the wrong length {where}")
            return [" ".join(spell_events(board, (event.move for event in line)))]
        _require(not position.is_start(), f"the game can begin {where}")
        _require(len(line) < MAX_DEPTH, f"a refutation is over {MAX_DEPTH} plies deep")
        if node == REPEATED:
            self.repeated.add(position)
            return []
        if not isinstance(node, dict):
            _require(_breaks(board, position, node), f"no rule refutes the position {where}")
            return []
        endings, unvisited = [], set(node)
        for event, earlier in predecessors(board):
            _require(str(event) in node, f"{event} is overlooked {where}")
            endings += self.walk(earlier, node[str(event)], (event, *line))
            unvisited.discard(str(event))
        # Explanations and rubrics follow every branch, so one too many is a fault as well.
        _require(not unvisited, f"{', '.join(sorted(unvisited))} cannot be taken back {where}")
        if not endings:
            self.closed.add(position)
        return endings


def _breaks(board: Board, position: Position, rule: object) -> bool:
    """Whether the position breaks the *rule* that a leaf names."""
    if rule == "check":
        return board.was_into_check()
    flaw = overdrawn(position)
    if isinstance(rule, str) and rule in _FURTHER_RULES:
        return bool(flaw or _FURTHER_RULES[rule](position))
    return flaw is not None and flaw.rule == rule


def _position(board: Board) -> Position:
    """The board as the rules take it, with what its castling and en passant rights imply."""
    unmoved = board.castling_rights
    for back_rank in (chess.BB_RANK_1, chess.BB_RANK_8):
        if unmoved & back_rank:
            unmoved |= back_rank & chess.BB_FILE_E
    pawn = 0 if board.ep_square is None else BB_SQUARES[board.ep_square + (-8 if board.turn else 8)]
    return Position.after_move(board)._replace(unmoved=unmoved, double_step=pawn)


def predecessors(board: Board) -> Iterator[tuple[Event, Board]]:
    """Each position from which a legal move leads to *board*, with all the rights that it has."""
    for earlier, move in _set_ups(board):
        if earlier.was_into_check() or not earlier.is_legal(move):
            continue
        event = Event.of(earlier, move)
        after = earlier.copy(stack=False)
        after.push(move)
        if (
            chess.BaseBoard.__eq__(after, board)
            and after.castling_rights == board.castling_rights
            and board.ep_square in (None, after.ep_square)
        ):
            yield event, earlier


def _set_ups(board: Board) -> Iterator[tuple[Board, Move]]:
    """Positions and moves to try. Most are wrong, which costs only time."""
    mover = not board.turn
    for target, man in board.piece_map(mask=board.occupied_co[mover]).items():
        edge = BB_SQUARES[target] & chess.BB_BACKRANKS
        if man.piece_type != PAWN:
            for origin in chess.SquareSet(board.attacks_mask(target) & ~board.occupied):
                yield from _with_victims(board, man, Move(origin, target))
        if man.piece_type == chess.KING:
            yield from _uncastled(board, target)
        elif man.piece_type == PAWN or edge:
            near = chess.BB_KING_ATTACKS[target] | chess.BB_FILES[chess.square_file(target)]
            for origin in chess.SquareSet(near & ~board.occupied & ~chess.BB_BACKRANKS):
                if 0 < (target - origin if mover else origin - target) <= 16:
                    move = Move(origin, target, man.piece_type if edge else None)
                    yield from _with_victims(board, Piece(PAWN, mover), move)
                    yield from _before_en_passant(board, move)


def _taken_back(board: Board, man: Piece, move: Move) -> Board:
    earlier = board.copy(stack=False)
    earlier.turn, earlier.ep_square = man.color, None
    earlier.remove_piece_at(move.to_square)
    earlier.set_piece_at(move.from_square, man)
    return earlier


def _with_victims(board: Board, man: Piece, move: Move) -> Iterator[tuple[Board, Move]]:
    """The positions before *move*, with nothing on its target and with each possible victim."""
    king, target = board.king(board.turn), BB_SQUARES[move.to_square]
    assert king is not None
    occupied = board.occupied | BB_SQUARES[move.from_square]
    if board.attackers_mask(man.color, king, occupied) & ~target:
        return  # Another man's check would remain, whatever was captured.
    yield _taken_back(board, man, move), move
    for victim in range(chess.KNIGHT if target & chess.BB_BACKRANKS else PAWN, chess.KING):
        earlier = _taken_back(board, man, move)
        earlier.set_piece_at(move.to_square, Piece(victim, board.turn))
        yield earlier, move


def _before_en_passant(board: Board, move: Move) -> Iterator[tuple[Board, Move]]:
    mover, target = not board.turn, move.to_square
    if chess.square_rank(target) != (5 if mover else 2):
        return
    if not board.occupied & (BB_SQUARES[target - 8] | BB_SQUARES[target + 8]):
        earlier = _taken_back(board, Piece(PAWN, mover), move)
        earlier.set_piece_at(target + (-8 if mover else 8), Piece(PAWN, board.turn))
        earlier.ep_square = target
        yield earlier, move


def _uncastled(board: Board, king: chess.Square) -> Iterator[tuple[Board, Move]]:
    mover = not board.turn
    home = chess.E1 if mover else chess.E8
    beside, corner = (home + 1, home + 3) if king > home else (home - 1, home - 4)
    vacated = not board.occupied & (BB_SQUARES[home] | BB_SQUARES[corner])
    if abs(king - home) == 2 and vacated and board.piece_at(beside) == Piece(chess.ROOK, mover):
        earlier = _taken_back(board, Piece(chess.KING, mover), Move(home, king))
        earlier.set_piece_at(corner, earlier.remove_piece_at(beside))
        earlier.castling_rights |= BB_SQUARES[corner]
        yield earlier, Move(home, king)
