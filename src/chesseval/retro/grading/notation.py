"""Finding the lines of moves in an answer: in prose, lists and tables, forward or as retractions.

Single moves are left to :mod:`chesseval.board.moves`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from chesseval.board.moves import join_pieces, looks_like_move, spell

MAX_ANSWER = 200_000
"""The most characters of an answer that are read."""
NULL_MOVES = ("--", "0000", "Z0")

_TABLE_RULE = re.compile(r"^[ :-]*+\|[ |:-]*+$", re.M)
_COMMENT = re.compile(r"\{[^{}\"]{0,300}\}|\((?=[^()]{0,300}[a-z]{3})[^()]{0,300}\)")
_EN_PASSANT = re.compile(r"(?<=[36+#]) ?\(?(?:e\. ?p\b\.?|ep\b|en passant)\)?")
_PROMOTION = re.compile(r"(?<=[18])\(([QRBNS])\)")
_UNNAMED_VICTIM = re.compile(r"(?<=[x×:])[X?](?=[a-h][1-8])")
_TOKEN = re.compile(
    r"(?P<number>[-−–]?\d{1,3})(?![\w-])|(?P<word>[^\s.,;|*`_\"'“”()\[\]{}<>$…→/]+)"
)
_MAY_BE_MOVE = re.compile(r"\d|[Oo]\W*[Oo]|--")
_GARBLED = re.compile(r"[A-Z]?[a-z]?\d?[x-]?[a-z]\d(?:=?[A-Z])?[+#]?")
_FILLER = re.compile(r"\W*|(?:white|black|w|b|ply|move|then|and|or):?", re.I)
_PAUSE = re.compile(r"(?<!\.)\.\s|\n\n")
_PROSE = re.compile(r" [a-z]{2,}\b")
_BACKWARD = re.compile(r"retract|newest first|backward|reverse|last (?:move )?first", re.I)
_FORWARD = re.compile(r"forward|chronological|oldest first", re.I)


@dataclass
class WrittenLine:
    """Moves that are written one after another."""

    lead_in: str
    written: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    number_at: dict[int, int] = field(default_factory=dict)
    """The same numbers, by the index of the move that each stands before."""

    @property
    def is_backward(self) -> bool:
        """Whether the newest move comes first, by its numbers or by the words before it."""
        if self.numbers and self.numbers[0] < 0:
            return self.numbers[0] >= self.numbers[-1]
        return bool(_BACKWARD.search(self.lead_in)) and not _FORWARD.search(self.lead_in)

    @property
    def moves(self) -> list[str]:
        """The moves in the order of play."""
        return self.written[::-1] if self.is_backward else self.written

    def goes_on_with(self, number: int) -> bool:
        """Whether a move with this number may be the next of the line."""
        if not self.numbers or (number < 0) != (self.numbers[-1] < 0):
            return False
        step = number - self.numbers[-1]
        return abs(step) <= 1 if number < 0 else step in (0, 1)


def runs(text: str) -> list[WrittenLine]:
    """Every run of moves in *text*. Numbered moves go on across any comment between them."""
    text = _UNNAMED_VICTIM.sub("", _PROMOTION.sub(r"=\1", _TABLE_RULE.sub("", text)))
    text = join_pieces(_EN_PASSANT.sub("ep", text))
    bare, comments = _COMMENT.subn(" ", text)
    return _runs(bare) or (_runs(text) if comments else [])


def _runs(text: str) -> list[WrittenLine]:
    found: list[WrittenLine] = []
    current = numbered = None
    for start, number, move in _moves(text):
        if move is None:
            current = None
            continue
        restarts = number == 1 and numbered and len(numbered.written) > 1
        if number is not None and numbered and numbered.goes_on_with(number) and not restarts:
            current = numbered
        elif current is None or (number is not None and current.numbers):
            current = WrittenLine(_lead_in(text, start))
            found.append(current)
        if number is not None:
            current.numbers.append(number)
            current.number_at[len(current.written)] = number
            numbered = current
        current.written.append(move)
    return found


def _moves(text: str) -> Iterator[tuple[int, int | None, str | None]]:
    """Each move with its place and any number before it. A word of prose comes as None."""
    number, in_line, last_end = None, False, 0
    for token in _TOKEN.finditer(text):
        word = (token["word"] or "").rstrip(":")
        if token["number"]:
            number = int(token["number"].replace("−", "-").replace("–", "-"))
        elif _is_move(word, in_line or number is not None, text[token.end() : token.end() + 12]):
            # "... Rxf3+. Then f2 is free": a new sentence, though no word has come between.
            apart = in_line and number is None and _PAUSE.search(text, last_end, token.start())
            if apart and _PROSE.match(text, token.end()):
                yield token.start(), None, None
            yield token.start(), number, word
            number, in_line, last_end = None, True, token.end()
        elif not _FILLER.fullmatch(word):
            yield token.start(), None, None
            number, in_line = None, False


def _is_move(word: str, in_line: bool, following: str) -> bool:
    """Whether *word* is meant as a move. It is *in_line* after another move or a number."""
    if not _MAY_BE_MOVE.search(word):  # Most words are prose, and this is quick.
        return False
    if looks_like_move(word):
        return True
    # Inside a line of moves, a bad one must be reported and not skipped. A dash may be prose.
    if word == "--" and re.match(r"\s*[A-Za-z]{3}", following) and not re.search(r"\d", following):
        return False
    return in_line and (word in NULL_MOVES or (len(word) < 12 and bool(_GARBLED.fullmatch(word))))


def _lead_in(text: str, start: int) -> str:
    """The end of the last sentence before *start*."""
    before = text[max(0, start - 120) : start].rstrip(" \n\t.:-*|`0123456789")
    return re.split(r"[.\n]", before)[-1]


def main_line(text: str, plies: int | None) -> tuple[list[str], bool]:
    """The line that *text* gives as its answer, and whether another could be meant.

    That is the last run of the right length, or else the longest.
    A line is chosen by its place and length alone, never by whether it is right.
    """
    lines = [run.moves for run in runs(text)]
    fitting = [line for line in lines if len(line) == plies]
    if plies == 1:
        fitting = [line for line in fitting if not is_square(line[0])] or fitting
    if not fitting:
        return max(reversed(lines), key=len, default=[]), False
    rivals = {tuple(map(spell, line)) for line in fitting}
    return fitting[-1], len(rivals) > 1


def is_square(word: str) -> bool:
    """Whether *word* may just name a square, as prose often does."""
    return len(word) == 2
