"""Read one written move on a board, or say in a player's words why it cannot be played."""

import re
from typing import NamedTuple

import chess

_SPELLINGS = str.maketrans(
    dict(zip("♔♕♖♗♘♙♚♛♜♝♞♟×:–—‑", "KQRBNPKQRBNPxx---", strict=True)) | dict.fromkeys("\ufe0e\ufe0f")
)
_SUFFIX = re.compile(r"(?:[+#†‡!?\s]|\(?e\.?p\.?\)?)+$")
_CASTLING = re.compile(r"[O0o]-?[O0o](?P<long>-?[O0o])?")
# A lower-case b is always a file: bxc3 is never the bishop's move. S is the problemist's knight.
_MOVE = re.compile(
    r"(?P<piece>[KQRBNSP]|[kqrn])?(?P<file>[a-h])?(?P<rank>[1-8])?"
    r"(?:-|x(?P<victim>[QRBNSP])?)?(?P<target>[a-h][1-8])"
    r"(?:[=/(]?(?P<promotion>[QRBNSKqrbnk])\)?)?"
)
_CAPITAL_UCI = re.compile(r"[A-H][1-8]-?[A-H][1-8][QRBNqrbn]?")
_MAX_TOKEN = 24
SPACED_PIECE = (
    r"(?<![\w'’=×])(?<![18][/(])(?<![18] = )"  # Not a promoted or captured piece.
    r"(?:[KQRBNkqrn♔-♟][\ufe0e\ufe0f]?[x×]?\s+(?:[x×] *)?)(?=x?[a-h][1-8](?!\w))"
)
"""A pattern for a piece's letter that stands apart from its square, as in ``N f3``."""


class MoveError(ValueError):
    """A text plays no single legal move. The message is the reason."""


class UnreadableMoveError(MoveError, chess.InvalidMoveError):
    """The text holds no move."""


class IllegalMoveError(MoveError, chess.IllegalMoveError):
    """The text names a move that cannot be played here."""


class AmbiguousMoveError(MoveError, chess.AmbiguousMoveError):
    """The text could mean more than one move."""


class WrittenMove(NamedTuple):
    """What a token states about a move other than castling; None where it is silent."""

    piece: chess.PieceType | None
    file: int | None
    rank: int | None
    victim: chess.PieceType | None
    target: chess.Square
    promotion: chess.PieceType | None


def spell(token: str) -> str:
    """Return the token in plain letters, without check marks and annotations."""
    token = token.strip()
    if len(token) > _MAX_TOKEN:
        return ""
    token = _SUFFIX.sub("", token.translate(_SPELLINGS))
    return token.lower() if _CAPITAL_UCI.fullmatch(token) else token


def join_pieces(text: str) -> str:
    """Close the gap in ``N f3`` and ``♘ x e5``, where the square alone would be a pawn's move."""
    return re.sub(SPACED_PIECE, lambda piece: "".join(piece[0].split()), text)


def looks_like_move(token: str) -> bool:
    """Whether the token has the shape of a move, on any board."""
    token = spell(token)
    return bool(_CASTLING.fullmatch(token) or _MOVE.fullmatch(token))


def parse_move(token: str, board: chess.Board) -> chess.Move:
    """Return the legal move that one token of SAN, long algebraic or UCI names.

    Wrong check and capture marks are forgiven; a wrong piece or victim is not. A null move is
    never a move, and castling is not ``e1h1`` outside Chess960.
    """
    plain = spell(token)
    if castling := _CASTLING.fullmatch(plain):
        return _castle(board, kingside=not castling["long"])
    match = _MOVE.fullmatch(plain)
    if not match:
        raise UnreadableMoveError(f"{token[:_MAX_TOKEN]!r} is not a move")
    return _find(board, _written(match))


def legal_reading(token: str, board: chess.Board) -> chess.Move | None:
    """Like :func:`parse_move`, but None where the token names no single legal move."""
    try:
        return parse_move(token, board)
    except MoveError:
        return None


def move_or_spelling(token: str, board: chess.Board) -> chess.Move | str:
    """Return the token's legal move, or else its plain spelling, to tell written moves apart."""
    return legal_reading(token, board) or spell(token)


def board_after(board: chess.Board, move: chess.Move) -> chess.Board:
    """Return a copy of the board, without its history, on which the move has been played."""
    after = board.copy(stack=False)
    after.push(move)
    return after


def side_name(color: chess.Color) -> str:
    """Return "White" or "Black"."""
    return chess.COLOR_NAMES[color].title()


def _piece_type(letter: str | None) -> chess.PieceType | None:
    return chess.PIECE_SYMBOLS.index(letter.lower().replace("s", "n")) if letter else None


def _written(match: re.Match[str]) -> WrittenMove:
    file = chess.FILE_NAMES.index(match["file"]) if match["file"] else None
    rank = chess.RANK_NAMES.index(match["rank"]) if match["rank"] else None
    piece, target = _piece_type(match["piece"]), chess.parse_square(match["target"])
    if piece is None and (file is None or rank is None):
        piece = chess.PAWN
        file = chess.square_file(target) if file is None else file
    victim, promotion = _piece_type(match["victim"]), _piece_type(match["promotion"])
    return WrittenMove(piece, file, rank, victim, target, promotion)


def _castle(board: chess.Board, *, kingside: bool) -> chess.Move:
    for move in board.generate_castling_moves():
        if board.is_kingside_castling(move) == kingside:
            return move
    raise IllegalMoveError(why_no_castling(board, kingside=kingside))


def _origins(board: chess.Board, written: WrittenMove) -> chess.Bitboard:
    """Return the squares of the mover's pieces that fit what is written."""
    origins = board.occupied_co[board.turn]
    if written.piece:
        origins &= board.pieces_mask(written.piece, board.turn)
    if written.file is not None:
        origins &= chess.BB_FILES[written.file]
    if written.rank is not None:
        origins &= chess.BB_RANKS[written.rank]
    return origins


def _find(board: chess.Board, written: WrittenMove) -> chess.Move:
    """Return the one legal move that fits what is written, or raise :class:`MoveError`."""
    origins = _origins(board, written)
    names_origin = written.file is not None and written.rank is not None
    # python-chess finds castling by the rook's square, so a king's moves are not narrowed.
    targets = chess.BB_ALL if origins & board.kings else chess.BB_SQUARES[written.target]
    moves = [
        move
        for move in board.generate_legal_moves(origins, targets)
        if move.to_square == written.target and (names_origin or not board.is_castling(move))
    ]
    if not moves:
        raise IllegalMoveError(_why_not(board, written, origins))
    if written.promotion:
        moves = [move for move in moves if move.promotion == written.promotion]
    if not moves:
        raise IllegalMoveError("no such promotion is possible")
    if len(moves) > 1:
        raise AmbiguousMoveError("it could be " + " or ".join(board.san(move) for move in moves))
    _check_victim(board, moves[0], written.victim)
    return moves[0]


def _check_victim(board: chess.Board, move: chess.Move, stated: chess.PieceType | None) -> None:
    victim = chess.PAWN if board.is_en_passant(move) else board.piece_type_at(move.to_square)
    if stated and stated != victim:
        taken = f"a {chess.piece_name(victim)}" if victim else "nothing"
        raise IllegalMoveError(f"it captures {taken}, not a {chess.piece_name(stated)}")


def _why_not(board: chess.Board, written: WrittenMove, origins: chess.Bitboard) -> str:
    """Explain why no legal move fits what is written."""
    if reason := why_illegal(board, chess.SquareSet(origins), written.target):
        return reason
    target = chess.square_name(written.target)
    piece = chess.piece_name(written.piece) if written.piece else "piece"
    side = chess.COLOR_NAMES[board.turn]
    if written.file is None or written.rank is None:
        return f"no {side} {piece} can reach {target}"
    origin = chess.square(written.file, written.rank)
    if not origins:
        return f"there is no {side} {piece} on {chess.square_name(origin)}"
    if origin == board.king(board.turn) and abs(origin - written.target) == 2:
        return why_no_castling(board, kingside=written.target > origin)
    return f"{describe_piece(board, origin)} cannot reach {target}"


def describe_piece(board: chess.BaseBoard, square: chess.Square) -> str:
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
        return f"blocked by {describe_piece(board, blockers[0])}"
    if board.color_at(target) == board.turn:
        return f"{describe_piece(board, target)} is {side_name(board.turn)}'s own"
    if board.piece_type_at(origin) == chess.PAWN:
        straight = chess.square_file(origin) == chess.square_file(target)
        if straight and board.piece_at(target):
            return f"blocked by {describe_piece(board, target)}"
        if not straight and not board.piece_at(target) and target != board.ep_square:
            return f"there is nothing to capture on {chess.square_name(target)}"
    return _why_king_unsafe(board, chess.Move(origin, target))


def why_no_castling(board: chess.Board, *, kingside: bool) -> str:
    """Explain why the side to move cannot castle on that wing."""
    king = board.king(board.turn)
    rights = board.clean_castling_rights() & board.occupied_co[board.turn]
    rooks = [at for at in chess.SquareSet(rights) if king is not None and (at > king) == kingside]
    if king is None or not rooks:
        return f"{side_name(board.turn)} has lost the right to castle on that side"
    if blockers := _blockers(board, king, rooks[0]):
        return f"blocked by {describe_piece(board, blockers[0])}"
    if board.is_check():
        return "the king is in check"
    return "the king would cross or land on an attacked square"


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
    after = board_after(board, move)
    king = after.king(board.turn)
    attackers = [] if king is None else list(after.attackers(after.turn, king))
    if not attackers:
        return "the rules do not allow it"
    attacker = describe_piece(after, attackers[0])
    if move.to_square == king:
        return f"the king would be attacked by {attacker}"
    if attackers[0] in board.checkers():
        return f"the king is in check from {attacker}"
    return f"{describe_piece(board, move.from_square)} is pinned by {attacker}"
