"""Say why a move is illegal, in a player's words."""

import chess


def describe(board: chess.BaseBoard, square: chess.Square) -> str:
    """Name the piece on an occupied square: "the pawn on g6"."""
    piece_type = board.piece_type_at(square)
    assert piece_type is not None
    return f"the {chess.piece_name(piece_type)} on {chess.square_name(square)}"


def why_illegal(board: chess.Board, origins: chess.SquareSet, target: chess.Square) -> str | None:
    """Explain why none of the pieces on ``origins`` can go to ``target``.

    Speaks of the piece that comes nearest. Returns None if none even moves that way.
    """
    aimed = [origin for origin in origins if _aims_at(board, origin, target)]
    if not aimed:
        return None
    origin = min(aimed, key=lambda square: len(_blockers(board, square, target)))
    if blockers := _blockers(board, origin, target):
        return f"blocked by {describe(board, blockers[0])}"
    if board.color_at(target) == board.turn:
        return f"{describe(board, target)} is {_side(board)}'s own"
    if board.piece_type_at(origin) == chess.PAWN:
        straight = chess.square_file(origin) == chess.square_file(target)
        if straight and board.piece_at(target):
            return f"blocked by {describe(board, target)}"
        if not straight and not board.piece_at(target) and target != board.ep_square:
            return f"there is nothing to capture on {chess.square_name(target)}"
    return _why_king_unsafe(board, chess.Move(origin, target))


def why_no_castling(board: chess.Board, *, kingside: bool) -> str:
    """Explain why the side to move cannot castle on that wing."""
    king = board.king(board.turn)
    rights = board.clean_castling_rights() & board.occupied_co[board.turn]
    rooks = [r for r in chess.SquareSet(rights) if king is not None and (r > king) == kingside]
    if king is None or not rooks:
        return f"{_side(board)} has lost the right to castle on that side"
    if blockers := _blockers(board, king, rooks[0]):
        return f"blocked by {describe(board, blockers[0])}"
    if board.is_check():
        return "the king is in check"
    return "the king would cross or land on an attacked square"


def _side(board: chess.Board) -> str:
    return chess.COLOR_NAMES[board.turn].title()


def _aims_at(board: chess.Board, origin: chess.Square, target: chess.Square) -> bool:
    """Whether the piece could make the move on an otherwise empty board."""
    alone = chess.Board.empty()
    alone.turn = board.turn
    alone.set_piece_at(origin, board.piece_at(origin))
    pushes = alone.generate_pseudo_legal_moves(to_mask=chess.BB_SQUARES[target])
    return target in alone.attacks(origin) or any(pushes)


def _blockers(board: chess.Board, origin: chess.Square, target: chess.Square) -> list[chess.Square]:
    between = chess.SquareSet(chess.between(origin, target) & board.occupied)
    return sorted(between, key=lambda square: chess.square_distance(origin, square))


def _why_king_unsafe(board: chess.Board, move: chess.Move) -> str:
    after = board.copy(stack=False)
    after.push(move)
    king = after.king(board.turn)
    attackers = [] if king is None else list(after.attackers(after.turn, king))
    if not attackers:
        return "the rules do not allow it"
    attacker = describe(after, attackers[0])
    if move.to_square == king:
        return f"the king would be attacked by {attacker}"
    if attackers[0] in board.checkers():
        return f"the king is in check from {attacker}"
    return f"{describe(board, move.from_square)} is pinned by {attacker}"
