"""Find the moves that a text writes, and join those that follow one another."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import chess

from chesseval.board.moves import spell
from chesseval.traces.check.cues import PIECE, SQUARE, piece_of
from chesseval.traces.check.outline import Outline

LONGEST_LIST = 15
"""A number up to this, at the head of a row, may number a list and not a move."""

_MOVE = re.compile(
    r"""(?=[\d.…a-hKQRBNO♔-♟])
    (?: (?<![\w.])(?P<number>\d{1,3})(?P<dots>\.?\ ?(?:\.{2,4}|…)|\.)\ {0,2}
      | (?P<ellipsis>\.\.\.|…)(?:(?<![\w?!]\.\.\.)(?<![\w?!]…)\ )?
      | (?<![^\W_])(?<![a-h][1-8][->]) )
    (?P<written>
      (?P<move> [O0]-[O0](?:-[O0])?
        | (?:[KQRBN]|[♔-♟]\ufe0f?)?[a-h]?[1-8]?[-–x×]?[a-h][1-8](?:(?<=[18])=?[QRBNqrbn])? )
      (?<!\b\d[a-h]\d)
      (?P<mark>[+\#]{0,2}) )
    (?P<glyph>[!?]{0,2})
    (?![^\W_]|[->][a-h1-8]|[+\#=])""",
    re.X,
)
_IN_WORDS = re.compile(
    rf"(?P<piece>{PIECE})(?: (?:from|on|at) (?P<origin>{SQUARE}))?"
    r"(?: (?:can|could|must|will|would|then|now|also|back|up|down|over|forward|has to|moves?|goes"
    r"|go|jumps?|retreats?|advances?|steps?|escapes?|swings?|slides?|to move))*+"
    rf" (?:to|(?:captures?|takes?)(?: on)?) (?P<target>{SQUARE})\b(?![-\w])"
)
_NO_MOVES = re.compile(
    r"(?<![\w/])(?:[1-8pnbrqkPNBRQK]{1,9}/){3,}\w+|\"\d[a-h]\d\""
    r"|(?:(?<=: )|(?<=has ))K[a-h][1-8](?:,? [QRBNP][a-h][1-8]\b(?![+#])){2,}"
    rf"|\b(?:{SQUARE} ?= ?\w+(?: \(\w+\))?, )+{SQUARE} ?= ?\w+"
)
"""A FEN, a side's pieces as "Kg1, Qd1, Ra1", and a rank that is read out as "a8=R, b8=N"."""
_PARTS = re.compile(r"([KQRBNP])?([a-h])?([1-8])?[-x]?([a-h][1-8])")
_SQUARES = re.compile(r"[a-h][1-8](?:[-–][a-h][1-8])?")
_TIGHT = re.compile(r"[ \t]*(?:(?:->|→|e\.p\.) *)?")
_LOOSE = re.compile(r"[\s*,;]*")
_ROW_HEAD = re.compile(r"(?:\A|\n)[ \t#>]*\Z")
_ENTRY_HEAD = re.compile(r"\n *(?:[-*•#]+|\d+[.)]) +\Z")
_ENTRY_TAIL = re.compile(
    rf"[!?]*(?::| [-–—]) (?:this|(?!\w*'|is|has|was|contains|holds|{PIECE})\w+(?:s|ing))\b", re.I
)
"""What follows a pawn's move at the head of a list's entry, and not a square: "d4: Opens lines"."""
_COUNTED = re.compile(r"\b(?:mate in|rank|row|step|option|candidate|line|case) \Z", re.I)
_PLAYED = re.compile(
    r"(?:\b(?:play(?:s|ing)?|[Aa]fter|[Ii]f|the move|push(?:es|ing)?|(?:respon|repl)\w+ with"
    r"|Option \w:|forc(?:es|ing)) |\A\s*)\Z"
)
_PLACE = re.compile(
    rf"\b(?:on|at|to|from|the|of|via|is|square|controls|attacks|covers|defends|{PIECE}) \Z"
)
_NOUN = re.compile(rf"[ -](?:{PIECE}|square|diagonal|file|is|was|has|and)", re.I)


class MoveShape(NamedTuple):
    """Enough of a move to rule out most boards cheaply."""

    piece: chess.PieceType | None
    origins: chess.Bitboard
    target: chess.Square | None
    """None for castling."""


class Mention(NamedTuple):
    """One move as a text writes it."""

    number_start: int
    """Where its move number begins, or else the move itself."""
    start: int
    end: int
    move: str
    mark: str = ""
    """+ or #, if any."""
    ply: int | None = None
    """By its number: 0 for "1.", 1 for "1...", and so on."""
    black: bool = False
    """Whether dots before it give it to Black."""
    listed: bool = False
    """Whether the number may be a list's."""
    vague: bool = False
    """Whether it may be no more than a square's name."""
    in_words: bool = False
    """Whether it is told in words, as in "the rook from e1 to e8"."""

    @property
    def is_numbered(self) -> bool:
        """Whether it has a number that can only be a move's."""
        return self.ply is not None and not self.listed

    @property
    def target(self) -> chess.Square | None:
        return shape(self.move).target


MoveRun = list[Mention]


@lru_cache(maxsize=4096)
def shape(move: str) -> MoveShape:
    """Return what a written move says of its piece, its origin and its target."""
    parts = _PARTS.match(move)
    if not parts:
        return MoveShape(chess.KING, chess.BB_ALL, None)
    letter, file, rank, target = parts.groups()
    origins = chess.BB_FILES[chess.FILE_NAMES.index(file)] if file else chess.BB_ALL
    origins &= chess.BB_RANKS[int(rank) - 1] if rank else chess.BB_ALL
    if not (letter or file):
        origins &= chess.BB_FILES[chess.FILE_NAMES.index(target[0])]
    if letter == "K" and not file:
        origins &= chess.BB_KING_ATTACKS[chess.parse_square(target)]
    unnamed = None if file and rank else chess.PAWN
    piece = chess.PIECE_SYMBOLS.index(letter.lower()) if letter else unnamed
    return MoveShape(piece, origins, chess.parse_square(target))


def find_runs(outline: Outline) -> list[MoveRun]:
    """Return a text's moves in runs. Those with no words between them are one run."""
    text = _NO_MOVES.sub(lambda found: "#" * len(found[0]), outline.text)
    in_words = [[_move_in_words(words)] for words in _IN_WORDS.finditer(outline.words)]
    ends = {run[0].end for run in in_words}
    runs = (_without_squares(text, joined) for joined in _joined(text))
    return sorted([*in_words, *(run for run in runs if run and run[0].end not in ends)])


def _move_in_words(words: re.Match[str]) -> Mention:
    """Return the move that words such as "the rook from e1 to e8" tell."""
    letter = chess.piece_symbol(piece_of(words["piece"])).upper()
    move = f"{letter}{words['origin'] or ''}{words['target']}"
    start, end = words.span()
    move = move if words["origin"] else move.removeprefix("P")
    return Mention(start, start, end, move, in_words=True)


def _joined(text: str) -> Iterator[MoveRun]:
    """Yield the moves that are written in notation, in runs."""
    run: MoveRun = []
    due: int | None = None
    for mention in map(_mention, _MOVE.finditer(text)):
        if run and not _follows(text[run[-1].end : mention.number_start], mention, due):
            yield run
            run, due = [], None
        run.append(mention)
        ply = due if mention.ply is None else mention.ply
        due = None if ply is None else ply + 1
    if run:
        yield run


def _follows(gap: str, mention: Mention, due: int | None) -> bool:
    """Whether a move goes on with the run before the ``gap``, whose next ply is ``due``."""
    gap = gap.lstrip("!" if due is None else "!?")  # Outside a score, ? ends a question.
    if mention.ply is not None and due is not None:
        return mention.ply == due and "\n\n" not in gap and bool(_LOOSE.fullmatch(gap))
    return bool(gap and _TIGHT.fullmatch(gap))


_spelled = lru_cache(maxsize=4096)(spell)


def _mention(match: re.Match[str]) -> Mention:
    number, dots, ellipsis = match["number"], match["dots"], match["ellipsis"]
    written, mark, glyph = match["move"], match["mark"], match["glyph"]
    text, begin, ply, listed = match.string, match.start(), None, False
    black = bool(ellipsis) or (bool(number) and dots != ".")
    if number and int(number) and not _COUNTED.search(text, max(begin - 12, 0), begin):
        ply = 2 * (int(number) - 1) + (1 if black else 0)
        heads_row = _ROW_HEAD.search(text, max(begin - 16, 0), begin)
        listed = bool(heads_row) and int(number) <= LONGEST_LIST and dots[:2] in (".", ". ")
    marked = mark or "!" in glyph or black or (ply is not None and not listed)
    is_place = not black and ply is None and _PLACE.search(text, max(begin - 16, 0), begin)
    vague = bool(is_place or not marked) and bool(_SQUARES.fullmatch(written))
    start, end = match.span("written")
    move = _spelled(written)
    return Mention(begin, start, end, move, mark[-1:], ply, black=black, listed=listed, vague=vague)


def _without_squares(text: str, run: MoveRun) -> MoveRun:
    """Drop the names of squares from a run's ends. Between two moves, they are moves."""
    if run[-1].vague and _NOUN.match(text, run[-1].end):
        run = run[:-1]
    if not run or not run[0].vague:
        return run
    window = max(run[0].number_start - 16, 0), run[0].number_start
    if all(mention.vague for mention in run):
        is_score = run[0].ply == 0 or (len(run) > 1 and run[0].ply is not None)
        is_played = _PLAYED.search(text, *window) or (run[0].listed and "-" in run[0].move)
        heads_entry = _ENTRY_HEAD.search(text, max(run[0].start - 16, 0), run[0].start)
        is_candidate = heads_entry and _ENTRY_TAIL.match(text, run[-1].end)
        return run if is_score or is_played or is_candidate else []
    return run[1:] if _PLACE.search(text, *window) else run
