"""Answer what the plan is: what is urgent, and then what the pieces and pawns ask for."""

from collections.abc import Iterator

import chess

from chesseval.coach.facts.case import BREAK, CaseFile, Layers
from chesseval.coach.facts.dangers import in_check, threatened
from chesseval.coach.facts.effects import explain, is_passed
from chesseval.coach.facts.material import paying_captures, surplus
from chesseval.coach.facts.voice import listed, sentence
from chesseval.toolkit import motifs

ENDGAME_PIECES = 6
"""The most pieces, apart from kings and pawns, that an endgame has."""
AT_A_TIME = 3
"""Aims in one answer."""

_START = chess.Board()


async def plan(case: CaseFile) -> Layers:
    """Give what is urgent and the first aims, and then the other aims and a move."""
    board, urgent = case.board, in_check(case.voice, case.board)
    for side in (board.turn, not board.turn):
        threat = await case.analyst.threat(board, side)
        if threat and (side == board.turn or side != case.side):
            urgent = urgent or [threatened(case, threat)]
    ideas = aims(case)
    if urgent:
        urgent.append("That comes before any plan.")
    yield [*urgent, BREAK, *ideas[:AT_A_TIME]]
    best = await case.analyst.best(board)
    said = ideas[AT_A_TIME:]
    if case.has_engine and board.turn == case.side:
        case.recommended = board, best.moves[0]
        said += [f"I recommend {board.san(best.moves[0])}.", explain(board, best.moves[0])]
    yield said


def aims(case: CaseFile) -> list[str]:
    """Return what the position asks of the person, the most pressing first."""
    board = case.board
    is_endgame = (board.occupied & ~board.pawns & ~board.kings).bit_count() <= ENDGAME_PIECES
    if is_endgame:
        found = [*_material_aims(case), *_king_aims(case), *_pawn_aims(case)]
    else:
        found = [*_opening_aims(case), *_material_aims(case), *_pawn_aims(case)]
    return [*found, "Find the piece of yours that does the least, and give it a better square."]


def _opening_aims(case: CaseFile) -> Iterator[str]:
    board, side = case.board, case.side
    pawns = board.pieces(chess.PAWN, side)
    at_home = pawns & _START.pawns & (chess.BB_FILE_D | chess.BB_FILE_E)
    if at_home and not pawns & chess.BB_CENTER:
        yield "You have no pawn on the four centre squares: aim to push your d-pawn or e-pawn."
    minors = board.pieces(chess.KNIGHT, side) | board.pieces(chess.BISHOP, side)
    back_rank = chess.BB_RANK_1 if side == chess.WHITE else chess.BB_RANK_8
    start = board.root() if board.chess960 else _START
    if unmoved := [at for at in minors & back_rank if board.piece_at(at) == start.piece_at(at)]:
        yield f"Bring {case.voice.pieces(board, unmoved)} into play."
    if board.has_castling_rights(side):
        yield "You have not castled yet: do it soon, to make your king safer."


def _material_aims(case: CaseFile) -> Iterator[str]:
    board, side = case.board, case.side
    lead, pieces = surplus(board, side).points, board.occupied & ~board.pawns & ~board.kings
    can_trade = all(pieces & board.occupied_co[each] for each in chess.COLORS)
    if paying_captures(board):  # The count is about to change.
        return
    if lead >= 2 and can_trade:
        yield "You are ahead in material: trade pieces, and keep your pawns."
    elif lead <= -2 and can_trade:
        yield "You are behind in material: avoid even trades of pieces, and look for tactics."
    elif lead >= 5 and board.occupied_co[not side].bit_count() == 1:
        yield "The enemy king is alone: drive it to the edge, and take care not to stalemate it."


def _king_aims(case: CaseFile) -> Iterator[str]:
    king = case.board.king(case.side)
    assert king is not None
    is_far = all(chess.square_distance(king, at) > 1 for at in chess.SquareSet(chess.BB_CENTER))
    if is_far and not case.board.pieces(chess.QUEEN, not case.side):
        piece = case.voice.piece(case.board, king)
        yield f"Few pieces are left, so {piece} can join in: look for a safe way forward."


def _pawn_aims(case: CaseFile) -> Iterator[str]:
    board, side, voice = case.board, case.side, case.voice
    for owner, advice in ((side, "support it, and push it"), (not side, "block it, or attack it")):
        passed = [at for at in board.pieces(chess.PAWN, owner) if is_passed(board, at)]
        if passed:
            furthest = voice.piece(board, max(passed) if owner == chess.WHITE else min(passed))
            yield sentence(f"{furthest} is a passed pawn, which no pawn can stop: {advice}")
    rooks = board.pieces(chess.ROOK, side)
    files = dict(zip(chess.FILE_NAMES, chess.BB_FILES, strict=True))
    free = [f"{name}-file" for name, file in files.items() if not board.pawns & file]
    is_used = any(rooks & file for file in files.values() if not board.pawns & file)
    if rooks and 0 < len(free) <= 2 and not is_used:
        yield f"There is no pawn on the {listed(free)}: a rook of yours belongs there."
    for pawn in board.pieces(chess.PAWN, not side):
        if not is_passed(board, pawn) and not motifs.neighbouring_pawns(board, pawn):
            target = voice.piece(board, pawn)
            yield sentence(f"{target} is isolated, so no pawn defends it: aim at it")
            break
