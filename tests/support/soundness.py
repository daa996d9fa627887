"""Games to take back move by move. The retro engine must never refute what was really played."""

import gzip
import json
import random
from itertools import cycle

import chess
import chess.pgn

from chesseval.retro.certificates.checker import predecessors
from chesseval.retro.engine.events import Event
from chesseval.retro.engine.position import Position
from chesseval.retro.engine.search import Limits, Search
from chesseval.retro.engine.unmoves import retract, unmoves

LOOKAHEAD = Limits(depth=3)
CROSS_CHECK_EVERY = 25

# Weights for (captures, pawn moves, king moves). Few captures keep the budgets tight; many king
# moves with few pawn moves make cages.
STYLES = ((1, 1, 1), (0.05, 4, 1), (5, 5, 1), (0.3, 0.15, 5))


def random_game(seed):
    rng, board = random.Random(seed), chess.Board()
    capture, pawn, king = STYLES[seed % len(STYLES)]

    def weight(move):
        if board.is_castling(move) or board.is_en_passant(move):
            return 30
        piece = {chess.PAWN: pawn, chess.KING: king}.get(board.piece_type_at(move.from_square), 1)
        return piece * (capture if board.is_capture(move) else 1)

    while board.ply() < 200 and (moves := list(board.legal_moves)):
        board.push(rng.choices(moves, map(weight, moves))[0])
    return board


def grandmaster_games(data):
    files = [gzip.open(path, "rt") for path in sorted((data / "grandmasters").glob("*.pgn.gz"))]  # noqa: SIM115
    for file in cycle(files):
        game = chess.pgn.read_game(file)
        if not game.errors and "FEN" not in game.headers:
            yield game.end().board()


def published_games(data):
    more = (data / "more" / f"{name}.jsonl" for name in ("last_moves", "proof_games"))
    for path in (*sorted((data / "retro").glob("*.jsonl")), *more):
        for problem in map(json.loads, path.read_text().splitlines()):
            board = chess.Board()
            for san in (
                problem["solution"] if problem["kind"] == "game" else problem.get("witness", ())
            ):
                board.push_san(san)
            yield board


def failures(game):
    """Take a game back move by move, carrying what each retraction implies."""
    board = game.copy()
    position = Position.of(board, not board.turn)
    while board.move_stack:
        move = board.pop()
        played, listed = Event.of(board, move), list(unmoves(position))
        if played not in listed:
            yield f"{played} is not among the un-moves after {board.fen()}"
        if board.ply() % CROSS_CHECK_EVERY == 0:
            checked = [event for event, _ in predecessors(position.board())]
            if sorted(map(str, listed)) != sorted(map(str, checked)):
                yield f"the checker finds other un-moves in {position.board().fen()}"
        if (refutation := Search(LOOKAHEAD).refute(position)) is not None:
            yield f"{played} after {board.fen()} is refuted: {str(refutation)[:200]}"
        position = retract(position, played)
        if position[:9] != Position.of(board, not board.turn)[:9]:
            yield f"taking back {played} does not give {board.fen()}"
