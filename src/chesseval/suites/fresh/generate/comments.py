"""Find what a person wrote about a move, among the clocks and evaluations."""

import re
from collections.abc import Mapping

import chess

from chesseval.core.text import one_line

MIN_LETTERS = 16
MAX_COMMENT = 600

_COMMAND = re.compile(r"\[[%#][^\[\]]*\]")
_AUTOMATIC = re.compile(
    r"^[-+]?M?[\d.]+/\d+"  # An engine's score and depth.
    r"|(?:Inaccuracy|Mistake|Blunder|unavoidable|checkmate sequence)\. (?:\S+ was best|Best move)"
    r"|^[A-E]\d\d:? "  # An opening's name.
    r"|^(?:[10½/2-]+ )?(?:White|Black|Draw|(?:The )?[Gg]ame) (?:resigns|forfeits|left"
    r"|(?:wins|won|(?:is )?drawn|is a draw|ends in a draw)(?: by| on|\.?$)|by)"
)


def prose(
    comments: list[str], board: chess.Board, move: chess.Move, tags: Mapping[str, str]
) -> str:
    """Return a comment that is fit to be an option, with colours for the players' names.

    One that is automatic, too short or too long, or that quotes its own move, gives "".
    """
    written = (_COMMAND.sub(" ", comment).strip() for comment in comments)
    text = " ".join(" ".join(text for text in written if not _AUTOMATIC.search(text)).split())
    if len(text) > MAX_COMMENT or sum(map(len, re.findall(r"[^\W\d]{3,}", text))) < MIN_LETTERS:
        return ""
    if re.search(rf"(?<![\w-]){re.escape(board.san(move).rstrip('+#'))}(?![\w-])", text):
        return ""
    for side in ("White", "Black"):
        text = _unnamed(text, tags.get(side, ""), side)
    return one_line(text, 2 * MAX_COMMENT)


def _unnamed(text: str, player: str, side: str) -> str:
    names = [name for name in re.findall(r"\w{3,}", player) if name not in ("White", "Black")]
    if not 1 <= len(names) <= 4:
        return text
    surname = names[0] if "," in player else names[-1]
    return re.sub(rf"\b(?:(?:{'|'.join(names)}) )*{surname}\b", side, text)
