"""Read the one move of a short answer, which may repeat it, go on with a line, or add a remark."""

import re
from itertools import takewhile
from typing import NamedTuple

import chess

from chesseval.board.moves import (
    AmbiguousMoveError,
    UnreadableMoveError,
    board_after,
    legal_reading,
    looks_like_move,
    parse_move,
    spell,
)
from chesseval.core.answers import MAX_ANSWER
from chesseval.reading.spelling import PIECE_NAME, in_notation

# A colon is a capture in B:c6, and punctuation in "Move:e4".
_WORD = re.compile(r"""(?:[^\s,;:.…/()\[\]{}"'“”‘’<>|_—，。]|(?<![a-z]{2}):(?=[a-h][1-8]))+""")
_SQUARE = re.compile(r"[a-h][1-8]")
_BEFORE_A_SQUARE = re.compile(r"\b(?:on|at|from|to|the|of|my|via|towards?) \Z", re.I)
_AFTER_A_SQUARE = re.compile(
    rf" (?:(?:{PIECE_NAME}|square)s?\b(?! move| push| advance)|is (?:attacked|defended|weak)\b)",
    re.I,
)
_NO_WORD = re.compile(r"[\W\d_]*(?:(?:and|e\.p|(?i:uci|san))\b[\W\d_]*)?")
_MOVE_NUMBER = re.compile(r"\d ?[.…]")
# The colon of "Worst move:" or "Last move:" keeps those words with the move.
_CLAUSE_END = re.compile(r"[,;!(—]|(?<!st move):|(?<!\d)\.\s|\s[-–]\s|(?<=[a-h]\d)\.\s")

_DOUBT = re.compile(
    r"\b(?:or|vs|either|alternative\w*|maybe|perhaps|possibly|otherwise|else)\b", re.I
)
_DENIAL = r"\b(?:not|never|cannot|illegal|wrong|avoid\w*|instead of|than|anything but)\b|n['’]t\b"
NOT_CHOSEN = re.compile(
    _DENIAL + r"|\b(?:if|unless|whether|because|since|could|might|may|consider|candidates?"
    r"|threat\w*|second|worst|such as|played|last|previous|your?|opponent|they|he|after(?= *\Z))\b",
    re.I,
)
"""In the clause that leads up to a move, shows that it is only spoken of."""
_TAKEN_BACK = re.compile(
    r"\W*(?:or|vs|maybe|perhaps|possibly|(?:no|nope)(?=\W*\Z|,)|(?:which |that |it |but )*"
    r"(?:(?:is |was |would be )?(?:illegal|impossible)|(?:is|does|wo)n['’]t|does not work|fails"
    r"|(?:is|was|would be|seems|looks) (?:not(?! only| just| bad)|wrong|bad"
    r"|a blunder|a mistake)))\b",
    re.I,
)
"""After a move, shows that the answer does not stand by it."""
_EXPLAINS = re.compile(
    _DENIAL + r"|\b(?:because|since|so|as|if|then|followed|next|before|after|with|to|for|over|plan"
    r"|idea|threat|mate in|(?!noth|someth)\w{3,}ing|\w+(?<![aiu's])s)\b",
    re.I,
)
"""Between the answer and another move, shows that this belongs to a reason or a plan."""
_OFFERS = re.compile(
    _DOUBT.pattern + r"|\b(?:but|(?:al)?though|however|actually|wait|second|backup|fallback"
    r"|(?:i|we) (?:also )?\w+|if (?:not|that|this|it|illegal)\b[\w' ]*?(?:then|,|\Z))",
    re.I,
)
"""Between the answer and another move, shows that this is offered too."""
_PRAISE = re.compile(
    r"\W*(?:too|instead(?! of)|(?:is |would be |would )?(?:also|equally|just as)"
    r"|(?:is|would be) (?:even )?(?:better|stronger|best|fine|good|possible|playable))\b",
    re.I,
)
"""After another move, shows the same."""
_PIECE_BEFORE = re.compile(
    r"\b(?:king|queen|rook|bishop|knight|horse|kt)\b|\b[kqrbn][\W_]*\Z", re.I
)
_PIECE_AFTER = re.compile(
    r"\W*(?:(?:with|using|by) (?:the |my |a )?(?:king|queen|rook|bishop|knight)\b"
    r"|(?:king|queen|rook|bishop|knight)(?: move)?\W*\Z)",
    re.I,
)


class HedgeError(AmbiguousMoveError):
    """An answer offers alternatives, or takes itself back."""


class NamedMove(NamedTuple):
    """A word that has the shape of a move, with the text up to the ones before and after it."""

    before: str
    word: str
    after: str


def named_moves(text: str) -> list[NamedMove]:
    """Return the moves that a text names, leaving out squares such as that of "the pawn on e4"."""
    text = in_notation(text[:MAX_ANSWER])
    words = [word for word in _WORD.finditer(text) if _is_move(word)]
    ends = [0, *(word.end() for word in words)]
    starts = [*(word.start() for word in words), len(text)]
    gaps = [text[end:start] for end, start in zip(ends, starts, strict=True)]
    return [NamedMove(gaps[at], word[0], gaps[at + 1]) for at, word in enumerate(words)]


def begins_with_move(text: str) -> bool:
    """Whether no word comes before the first move."""
    moves = named_moves(text[:100])
    return bool(moves and _NO_WORD.fullmatch(moves[0].before))


def is_only_moves(text: str) -> bool:
    """Whether the text has moves, and no other words."""
    moves = named_moves(text)
    gaps = (gap for move in moves for gap in (move.before, move.after))
    return bool(moves) and all(map(_NO_WORD.fullmatch, gaps))


def last_clause(text: str) -> str:
    """Return the words after the last punctuation that ends a clause."""
    return _CLAUSE_END.split(text)[-1]


def read_stated_move(answer: str, board: chess.Board) -> chess.Move:
    """Return the move that an answer stands by, as in "Re8+ (e1e8)" or "Re8#, not Kf1".

    :raises ValueError: as :func:`read_move` does, with a :class:`HedgeError` for a hedge.
    """
    squares = re.fullmatch(r"([a-h][1-8]) ([a-h][1-8][qrbn]?)", answer)
    if squares and board.color_at(chess.parse_square(squares[1])) == board.turn:
        answer = squares[1] + squares[2]
    if looks_like_move(answer):
        return parse_move(in_notation(answer), board)
    moves = _after_the_game(named_moves(answer), board)
    if not moves or NOT_CHOSEN.search(last_clause(moves[0].before)):
        raise UnreadableMoveError("the answer holds no move")
    first, *others = moves
    is_pawn_move = re.match(r"[a-h](?![1-8]\W?[a-h])", first.word)
    if is_pawn_move and (_PIECE_BEFORE.search(first.before) or _PIECE_AFTER.match(first.after)):
        raise UnreadableMoveError(f"the answer names a piece, but {first.word} is a pawn's move")
    spellings = [first, *takewhile(lambda other: _restates(first, other, board), others)]
    move, later = _resolved(spellings, board), moves[len(spellings) :]
    is_line = _goes_on(move, others, board) or _goes_on(move, later, board)
    if rival := _rival(move, later, board, is_explained=is_line):
        raise HedgeError(f"it offers both {first.word} and {rival}")
    if _DOUBT.search(first.before) or _TAKEN_BACK.match(spellings[-1].after):
        raise HedgeError(f"it names {first.word}, but does not stand by it")
    return move


def _after_the_game(moves: list[NamedMove], board: chess.Board) -> list[NamedMove]:
    """Leave out the moves with which an answer repeats the game from its start."""
    replayed = chess.Board()
    for at, named in enumerate(moves[:-1], 1):
        move = legal_reading(named.word, replayed)
        if move is None:
            break
        replayed.push(move)
        if replayed.epd() == board.epd() and board != chess.Board():
            return moves[at:]
    return moves


def _is_move(word: re.Match[str]) -> bool:
    """Whether a word is a move, and not a square as in "the pawn on e4"."""
    if not _SQUARE.fullmatch(word[0].rstrip("?!")):
        return looks_like_move(word[0])
    is_placed = _BEFORE_A_SQUARE.search(word.string, max(word.start() - 10, 0), word.start())
    return not (is_placed or _AFTER_A_SQUARE.match(word.string, word.end()))


def _restates(first: NamedMove, other: NamedMove, board: chess.Board) -> bool:
    """Whether the next word spells the first move again, if not always rightly."""
    one, two = legal_reading(first.word, board), legal_reading(other.word, board)
    if one and two:
        return one == two and _is_joined(other)
    targets = [_SQUARE.findall(spell(move.word))[-1:] for move in (first, other)]
    return targets[0] == targets[1] and bool(_NO_WORD.fullmatch(other.before))


def _is_joined(move: NamedMove) -> bool:
    """Whether only punctuation, "and" or "or" parts a move from the one before it."""
    return bool(_NO_WORD.fullmatch(_DOUBT.sub("", move.before)))


def _resolved(spellings: list[NamedMove], board: chess.Board) -> chess.Move:
    """Return the first spelling's move. If it fits two, a second may say which: "Rd1 (a1d1)"."""
    try:
        return parse_move(spellings[0].word, board)
    except AmbiguousMoveError:
        readings = {legal_reading(spelling.word, board) for spelling in spellings}
        legal = [move for move in readings if move]
        if len(legal) != 1:
            raise
        return legal[0]


def _goes_on(move: chess.Move, later: list[NamedMove], board: chess.Board) -> bool:
    """Whether the answer is a line of play that begins with the move."""
    after = board_after(board, move)
    if not (later and _NO_WORD.fullmatch(later[0].before) and legal_reading(later[0].word, after)):
        return False
    if not legal_reading(later[0].word, board):
        return True
    # Either side could play it, so only the numbering or a third move can show a line.
    is_spaced = not re.search(r"[,/;|(]|and", later[0].before)
    return is_spaced and (len(later) > 1 or bool(_MOVE_NUMBER.search(later[0].before)))


def _rival(
    move: chess.Move, later: list[NamedMove], board: chess.Board, *, is_explained: bool
) -> str | None:
    """Return another move that the answer offers, as opposed to one that it only speaks of."""
    is_listed = True
    for other in later:
        # In "not Kf1 or Kh1", the second move is explained as the first is.
        if not (is_explained and other.before.strip() == "or"):
            is_explained = _is_explained(other.before, was_explained=is_explained)
        reading = legal_reading(other.word, board)
        is_listed = is_listed and _is_joined(other)
        is_offered = (reading or is_listed or _DOUBT.search(other.before)) and not is_explained
        if reading != move and (is_offered or (reading and _PRAISE.match(other.after))):
            return other.word
    return None


def _is_explained(gap: str, *, was_explained: bool) -> bool:
    """Whether a move after these words belongs to a reason or a plan. The last to tell counts."""
    offered = max((word.end() for word in _OFFERS.finditer(gap)), default=None)
    return bool(_EXPLAINS.search(gap, offered or 0)) or (was_explained and offered is None)
