"""Rewrite moves that are spelt out or spaced apart, so that each is one word of notation."""

import re

from chesseval.board.moves import join_pieces

_LETTERS = {"king": "K", "queen": "Q", "rook": "R", "bishop": "B", "knight": "N", "pawn": "P"}
PIECE_NAME = "|".join(_LETTERS)

_SQUARE = "[a-h][1-8]"
_TAKES = (
    rf"(?:takes|captures|x|×) ?(?:(?:the |a )?(?:white |black )?(?:{PIECE_NAME}) )?(?:on |at )?"
)
_DASH = rf"[-–—](?! {_SQUARE} [a-z])"  # Not that before a remark, as in "Nf3 - e5 is next".
_FROM_TO = re.compile(
    rf"\b([KQRBN]?{_SQUARE}) ?(?:-?>|[→⇒]|{_DASH}|\\(?:to|rightarrow)\b|(?<= )(?:to |{_TAKES})) ?"
    rf"({_SQUARE}[qrbn]?)\b"
)
_IN_WORDS = re.compile(
    rf"\b(?:(?P<origin>{_SQUARE}(?=[- ])|[a-h](?=-))[- ])?(?P<piece>{PIECE_NAME}) "
    rf"(?:(?:moves |goes |back |up )?(?:to (?:the )?|[→⇒] )|(?P<takes>{_TAKES}))?"
    rf"(?P<target>{_SQUARE})\b(?!-)",
    re.I,
)
_PAWN_TAKES = re.compile(rf"(?<![\w'’-])([a-h]) ?(?:takes|x) ?({_SQUARE})\b")
_PROMOTES = re.compile(
    rf"(?<=[a-h][18])(?: ?= ?| ?\((?=\w+\))|,? (?:and )?promot\w+ (?:it )?to (?:an? )?)"
    rf"((?i:{PIECE_NAME})|[QRBN])\b\)?"
)
_WING = r"(?:king|queen)[- ]?side|short|long"
_CASTLES = re.compile(
    rf"\bcastl(?:es?|ing) (?:on the )?({_WING})\b|\b({_WING}) castl(?:es?|ing)\b", re.I
)
_SPACED_CASTLING = re.compile(r"\b[O0](?: - [O0]){1,2}\b")
# No pawn on the b-file is written so. With the a- or c-file, it is the pawn's capture.
_SMALL_BISHOP = re.compile(r"\bb(?=x?[bd-h][1-8]\b)")


def in_notation(text: str) -> str:
    """Return the text with "Knight takes e5", "♘ e5", "f3 to e5" and their like as one word."""
    text = join_pieces(_FROM_TO.sub(r"\1\2", text).replace("\\#", "#"))
    text = _PAWN_TAKES.sub(r"\1x\2", _IN_WORDS.sub(_move, text))
    text = _PROMOTES.sub(lambda found: "=" + _LETTERS.get(found[1].lower(), found[1]), text)
    text = _SPACED_CASTLING.sub(lambda found: found[0].replace(" ", ""), text)
    return _SMALL_BISHOP.sub("B", _CASTLES.sub(_castling, text))


def _move(words: re.Match[str]) -> str:
    squares = f"{words['origin'] or ''}{'x' if words['takes'] else ''}{words['target']}"
    return _LETTERS[words["piece"].lower()] + squares.lower()


def _castling(words: re.Match[str]) -> str:
    return "O-O" if (words[1] or words[2]).lower().startswith(("k", "s")) else "O-O-O"
