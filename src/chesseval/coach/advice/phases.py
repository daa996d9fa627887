"""Tell a position's phase from the board, for a FEN's move number is often missing or made up."""

import chess

PHASES = OPENING, MIDDLEGAME, ENDGAME = ("opening", "middlegame", "endgame")

_STEMS = {"open": OPENING, "early": OPENING, "mid": MIDDLEGAME, "end": ENDGAME, "late": ENDGAME}


def phase_of(board: chess.Board) -> str:
    pieces = (board.occupied & ~board.pawns & ~board.kings).bit_count()
    if pieces <= 6:
        return ENDGAME
    homes = {chess.WHITE: chess.BB_RANK_1, chess.BLACK: chess.BB_RANK_8}
    at_home = min((board.occupied_co[side] & rank).bit_count() for side, rank in homes.items())
    return OPENING if pieces > 10 and at_home >= 4 and board.fullmove_number <= 12 else MIDDLEGAME


def phase_called(name: str) -> str | None:
    """Return the phase that a name such as ``early_game`` or ``Middle game`` means."""
    return next((phase for stem, phase in _STEMS.items() if name.casefold().startswith(stem)), None)
