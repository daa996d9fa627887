"""The positions of games, each with what came before and after, and what a person wrote of it."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import chess
import chess.pgn

from chesseval.core.text import one_line

MAX_SEQUEL = 15
"""Plies that are kept after each position."""
MAX_PLIES = 1000
"""Of one game. Every position that is drawn is held in memory."""
MIN_LETTERS = 16
"""In the words of a comment that is fit to be an option."""
MAX_COMMENT = 600
"""Characters."""

_COMMAND = re.compile(r"\[[%#][^\[\]]*\]")
_AUTOMATIC = re.compile(
    r"^[-+]?M?[\d.]+/\d+"  # An engine's score and depth.
    r"|(?:Inaccuracy|Mistake|Blunder|unavoidable|checkmate sequence)\. (?:\S+ was best|Best move)"
    r"|^[A-E]\d\d:? "  # An opening's name.
    r"|^(?:[10½/2-]+ )?(?:White|Black|Draw|(?:The )?[Gg]ame) (?:resigns|forfeits|left"
    r"|(?:wins|won|(?:is )?drawn|is a draw|ends in a draw)(?: by| on|\.?$)|by)"
)


class Moment(NamedTuple):
    """A position of a game, with what came before and after it."""

    fen: str
    sequel: tuple[str, ...]
    """The next moves of the game, in UCI."""
    captured_on: chess.Square | None
    """Where the move before took a piece, if it did."""
    comment: str
    """What an annotator wrote about the next move."""
    source: str

    @property
    def position(self) -> str:
        """The FEN without its counters."""
        return self.fen.rsplit(" ", 2)[0]

    def board(self) -> chess.Board:
        return chess.Board(self.fen)


def moments_of(game: chess.pgn.Game, source: str) -> Iterator[Moment]:
    """Yield the position before each move of the main line.

    A Chess960 game counts once neither side may castle: from then on it is ordinary chess.
    """
    board, nodes = game.board(), list(islice(game.mainline(), MAX_PLIES))
    moves = tuple(node.move.uci() for node in nodes)
    captured_on = None
    for ply, node in enumerate(nodes):
        if not (board.chess960 and board.clean_castling_rights()):
            comment = prose(node.comments, board, node.move, game.headers)
            yield Moment(board.fen(), moves[ply : ply + MAX_SEQUEL], captured_on, comment, source)
        captured_on = node.move.to_square if board.is_capture(node.move) else None
        board.push(node.move)


def prose(
    comments: list[str], board: chess.Board, move: chess.Move, tags: Mapping[str, str]
) -> str:
    """Return a comment that is fit to be an option, with colours for the players' names.

    One that is automatic, too short or too long, or that quotes its own move, gives "".
    """
    written = (_COMMAND.sub(" ", comment).strip() for comment in comments)
    by_hand = " ".join(comment for comment in written if not _AUTOMATIC.search(comment))
    text = " ".join(by_hand.split())
    letters = sum(map(len, re.findall(r"[^\W\d]{3,}", text)))
    if len(text) > MAX_COMMENT or letters < MIN_LETTERS:
        return ""
    if re.search(rf"(?<![\w-]){re.escape(board.san(move).rstrip('+#'))}(?![\w-])", text):
        return ""
    for side in ("White", "Black"):
        text = _unnamed(text, tags.get(side, ""), side)
    return one_line(text, 2 * MAX_COMMENT)


def _unnamed(text: str, player: str, side: str) -> str:
    """Put a side in place of its player's surname, and of any first names before that."""
    names = [name for name in re.findall(r"\w{3,}", player) if name not in ("White", "Black")]
    if not 1 <= len(names) <= 4:
        return text
    surname = names[0] if "," in player else names[-1]
    return re.sub(rf"\b(?:(?:{'|'.join(names)}) )*{surname}\b", side, text)
