"""Choose the sentences of a reply that may be shown.

No rules can refute every false thing that English can say. So a sentence about this game is shown
only if the board confirms it, and one about chess in general is let through.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from chesseval import Reply, Stop
from chesseval.coach.facts.case import CaseFile
from chesseval.coach.vetting.claims import BOARD_WORDS, is_confirmed
from chesseval.coach.vetting.scene import KIND, NOTATION, PRONOUN, is_legal
from chesseval.toolkit import check_trace

MOST_CHARACTERS = 6_000
"""How much of a reply is checked. What follows is not shown."""

_ANSWER_LINE = re.compile(r"[*_# ]{0,6}FINAL ANSWER\b.*", re.I | re.S)
_MARKUP = re.compile(r"^ *(?:#+|[-*•]|\d\.(?= (?![KQRBNO]?[a-hx-]+[1-8O])))\s+|\*\*", re.M)
# The dot of a move's number ends no sentence, and nor does the mark after a move.
_SENTENCE = re.compile(
    r"(?:\b\d+\.+ ?(?=[KQRBNOa-h][a-hx1-8-])|[1-8+#][!?]+(?= [a-z])|.)*?"
    r"(?:[.!?]+[*)”\"]*(?=\s)|$)\s*",
    re.M,
)
_IS = r"(?:is|are|was|were|has|have|had|can|cannot|could|will|['’]re|['’]ve)\b"
_POINTS_AT_THE_GAME = re.compile(
    r"\b(?:(?:here|now|currently|already|last move|in this \w+)\b"
    rf"|(?<!of )(?:this|your|the) (?:position|game) {_IS}"
    rf"|(?:your|his|her|their|opponent['’]s) (?:[\w-]+ )?(?:{KIND}|piece)s? "
    rf"(?:on [a-h][1-8]|{_IS}|\w+s\b)"
    r"|(?:you|your opponent|he|she|they)\b ?"
    rf"(?:{_IS}(?!\W*(?:right|welcome|to)\b)|lost|won|\w+ed\b))",
    re.I,
)
_NAMES_THE_BOARD = re.compile(
    rf"[a-h][1-8]|O-O|\b[a-h]-(?:file|pawn)|\b(?:White|Black)\b|\b[Tt]he {KIND} {_IS}"
    r"|\b[Tt]h(?:is|ere) (?:is|are) (?:the|no)\b|\b[Mm]aterial is\b"
)
_CHESSMEN = re.compile(rf"\b(?:{KIND}s?|castl\w+|check|draw|material|\w+side)\b", re.I)
_IN_GENERAL = re.compile(
    rf"^\W*(?:an? (?:\w+ )?{KIND}|(?:\w+ )?{KIND}s|if|when|whenever|before)\b"
    r"|\b(?:always|never|usually|often|generally|in general|as a rule|habit|principle|in chess)\b",
    re.I,
)
_CONDITION = re.compile(r"\b(?:if|when|whenever|unless|before|whether|what|which)\b[^,.;]*", re.I)


class Vetted(NamedTuple):
    """What is left of a reply, and how many of its sentences were left out."""

    text: str
    struck: int


def prose(reply: Reply) -> str:
    """Return a reply without its answer line, and without a sentence that was cut short."""
    text = _ANSWER_LINE.sub("", reply.text).strip()
    return text if reply.stop is Stop.DONE else text[: text.rfind(". ") + 1]


async def vet(text: str, case: CaseFile) -> Vetted:
    """Return what a model says of a game, less what the board does not confirm."""

    def is_about_it(sentence: str) -> bool:
        is_of_a_move = PRONOUN.match(sentence) and BOARD_WORDS.search(sentence)
        is_particular = _CHESSMEN.search(sentence) and not _IN_GENERAL.search(sentence)
        names_it = _NAMES_THE_BOARD.search(sentence) or _points_at_it(sentence)
        return bool(is_of_a_move or is_particular or names_it)

    return await _vetted(text, case, is_about_it)


async def vet_lesson(text: str, case: CaseFile) -> Vetted:
    """Like :func:`vet`, for a general answer, whose squares and moves are mostly examples."""

    def is_about_it(sentence: str) -> bool:
        move = NOTATION.match(sentence)
        is_advice = move and is_legal(move[0], case.board) and "mean" not in sentence
        is_placed = re.search(
            r"\b(?:here|this (?:position|game)|right now)\b|[a-h][1-8]", sentence, re.I
        )
        return bool(is_advice or (is_placed and _points_at_it(sentence)))

    return await _vetted(text, case, is_about_it)


def _points_at_it(sentence: str) -> bool:
    return bool(_POINTS_AT_THE_GAME.search(_CONDITION.sub("", sentence)))


async def _vetted(text: str, case: CaseFile, is_about_it: Callable[[str], bool]) -> Vetted:
    found = list(filter(None, _SENTENCE.findall(_MARKUP.sub("", text[:MOST_CHARACTERS]))))
    sentences = found[:-1] if len(text) > MOST_CHARACTERS else found
    kept = [each for each in sentences if not is_about_it(each) or await _holds(each, case)]
    return Vetted("".join(kept).strip(), len(sentences) - len(kept))


async def _holds(sentence: str, case: CaseFile) -> bool:
    """Whether the trace checks find no fault in a sentence, and the board confirms it."""
    start = case.discussed[0] if case.discussed else case.board
    played = () if start.chess960 else case.board.move_stack[len(start.move_stack) :]
    check = check_trace(sentence, start.fen(), [move.uci() for move in played])
    in_lines = {step.start for line in check.lines for step in line.steps if step.uci}
    return not (check.faults or check.corrections) and await is_confirmed(sentence, case, in_lines)
