"""Leave out the sentences of a model that the board does not bear out."""

import re
from contextlib import suppress
from typing import NamedTuple

import chess

from chesseval import Reply, Stop
from chesseval.coach.facts.analyst import NEARLY_A_PAWN
from chesseval.coach.facts.case import Case
from chesseval.coach.facts.material import after, paying_captures, with_turn
from chesseval.coach.facts.naming import named_moves, named_pieces
from chesseval.coach.facts.voice import LEADS
from chesseval.toolkit import check_trace, game_outcome, parse_move

MOST_CHARACTERS = 6_000
"""Of a reply that are checked. What follows them is not shown."""

_ANSWER_LINE = re.compile(r"[*_# ]{0,6}FINAL ANSWER\b.*", re.I | re.S)
# The dot of a move's number ends no sentence, and nor does the mark after a move.
_SENTENCE = re.compile(
    r"(?:\b\d+\.+ ?(?=[KQRBNOa-h][a-hx1-8-])|[1-8+#][!?]+(?= [a-z])|.)*?"
    r"(?:[.!?]+[*)”\"]*(?=\s)|$)\s*",
    re.M,
)
_MOVE = re.compile(
    r"\b(?:[KQRBN][a-h1-8]?x?[a-h][1-8]|[a-h]x[a-h][1-8]|O-O(?:-O)?)(?:=[QRBN])?"
    r"|(?:(?<=play )|(?<=try )|(?<=push )|(?<=Play )|(?<=\d\. )|(?<=\d\.))[a-h][1-8]\b"
)
_DENIAL = re.compile(r"\b(?:not|no|never|nothing|cannot|avoid|without)\b|n['’]t\b", re.I)
_CONDITION = re.compile(r"\b(?:if|when|whenever|unless|usually|often|always|general)\b", re.I)
_PRAISE = re.compile(
    r"\b(?:best|good|great|strong\w*|excellent|brilliant|fine|right|solid|recommend|suggest"
    r"|should|try|consider)\b|^\W*play\b",
    re.I,
)
_BLAME = re.compile(
    r"\b(?:blunder\w*|mistake|bad|poor|weak|terrible|error|los(?:es|t)|hangs)\b", re.I
)
_STANDING = re.compile(
    r"\b(?P<who>you|white|black|your opponent)(?: are| is|['’]re| stands?| ha(?:s|ve))"
    r"(?: (?!not)\w+){0,2}? (?P<how>winning|better|ahead|advantage|losing|lost|worse|behind)\b"
    r"(?! (?:an?|the|your|in development|off)\b)",
    re.I,
)
_EVEN = re.compile(r"\b(?:position|game) is (?:\w+ )?(?:equal|even|balanced|level|drawn)\b", re.I)
_OUTCOME = re.compile(
    r"\b(?:win|won|los[et]|hang|drop)\w* (?:an?|the|your|his|her|their|\w+['’]s)(?: \w+)?? "
    r"(?P<piece>queen|rook|bishop|knight|pawn)\b"
    r"|\b(?:forc\w+|threat\w*|is|be|have|has|deliver\w*|allow\w*) (?:a |to )?(?:check)?mate\b"
    r"|mate in \w+",
    re.I,
)
_SAFETY = re.compile(r"\b(?:is|are) (?:\w+ly )?(?:(?P<safe>safe)|hanging|in danger|under attack)\b")
_NOW = re.compile(r"\b(?:now|next move)\b", re.I)
_THIS_GAME = re.compile(r"\b(?:your|you have|here|this (?:position|game)|right now)\b", re.I)


class Vetted(NamedTuple):
    """What is left of a reply, and how many of its sentences were left out."""

    text: str
    struck: int


def prose(reply: Reply) -> str:
    """Return a reply without its answer line, and without a sentence that was cut short."""
    text = _ANSWER_LINE.sub("", reply.text).strip()
    return text if reply.stop is Stop.DONE else text[: text.rfind(". ") + 1]


async def vet(text: str, case: Case, facts: str) -> Vetted:
    """Return what a model says of a game, less what the board refutes or the facts do not hold."""
    sentences = _sentences(text)
    kept = _unrefuted(sentences, case)
    kept = [each for each in kept if not await _contradicts(each, case, facts)]
    # A sentence that is gone may have been what placed the next.
    kept = _unrefuted(kept, case)
    return Vetted("".join(kept).strip(), len(sentences) - len(kept))


def vet_lesson(text: str, case: Case) -> Vetted:
    """Like :func:`vet`, for a general answer: only what it says of this game is checked."""
    sentences, kept = _sentences(text), []
    for each in sentences:
        is_about_it = _THIS_GAME.search(each) and re.search("[a-h][1-8]", each)
        if not is_about_it or _CONDITION.search(each) or _unrefuted([each], case):
            kept.append(each)
    return Vetted("".join(kept).strip(), len(sentences) - len(kept))


def _sentences(text: str) -> list[str]:
    found = list(filter(None, _SENTENCE.findall(text[:MOST_CHARACTERS])))
    return found[:-1] if len(text) > MOST_CHARACTERS else found


def _unrefuted(sentences: list[str], case: Case) -> list[str]:
    """Drop the sentences with a fault, until the trace checks find none in the rest."""
    start, moves = _start(case)
    while sentences:
        check = check_trace("".join(sentences), start.fen(), moves)
        faults = [fault.start for fault in (*check.faults, *check.corrections)]
        legal = {step.start for line in check.lines for step in line.steps if step.uci}
        kept, at = [], 0
        for each in sentences:
            strays = (m for m in _MOVE.finditer(each) if at + m.start() not in legal)
            is_possible = _DENIAL.search(each) or all(_is_playable(m[0], case) for m in strays)
            if is_possible and not any(at <= fault < at + len(each) for fault in faults):
                kept.append(each)
            at += len(each)
        if len(kept) == len(sentences):
            break
        sentences = kept
    return sentences


def _start(case: Case) -> tuple[chess.Board, list[str]]:
    """Return the first position that an answer may be about, and the moves from there to now."""
    start, _ = case.discussed or (case.board, None)
    moves = case.board.move_stack[len(start.move_stack) :]
    return start, [] if start.chess960 else [move.uci() for move in moves]


def _is_playable(written: str, case: Case) -> bool:
    """Whether a move belongs to the position, to one that was discussed, or to a quoted line."""
    tried = filter(None, (case.discussed, case.recommended))
    boards = [case.board, *(each for board, move in tried for each in (board, after(board, move)))]
    is_quoted = any(written in line.text for line in case.voice.lines)
    return is_quoted or any(_is_legal(written, board) for board in boards)


def _is_legal(written: str, board: chess.Board) -> bool:
    """Whether either side could play it."""
    for side in chess.COLORS:
        with suppress(ValueError):
            return bool(parse_move(written, with_turn(board, side)))
    return False


async def _contradicts(sentence: str, case: Case, facts: str) -> bool:
    """Whether a sentence gives a verdict, which no trace check tests, that the board does not."""
    is_denied, is_conditional = _DENIAL.search(sentence), _CONDITION.search(sentence)
    if await _misjudges_a_move(sentence, case, facts, is_denied=bool(is_denied)):
        return True
    if is_denied:
        return False
    written = _MOVE.search(sentence)
    if (
        written
        and _NOW.search(sentence[: written.start()])
        and not _is_legal(written[0], case.board)
    ):
        return True
    if (written or not is_conditional) and _invents_an_outcome(sentence, facts):
        return True
    if is_conditional:
        return False
    return _misjudges_safety(sentence, case) or await _misjudges_standing(sentence, case)


def _invents_an_outcome(sentence: str, facts: str) -> bool:
    """Whether it has a piece won or lost, or a mate, of which the facts know nothing."""
    for found in _OUTCOME.finditer(sentence):
        known = rf"(?:wins?|loses|gives up|captures) [\w ,]*{found['piece']}"
        if not re.search(known if found["piece"] else "(?<!threat of )checkmate", facts, re.I):
            return True
    return False


async def _misjudges_a_move(sentence: str, case: Case, facts: str, *, is_denied: bool) -> bool:
    board, _ = case.discussed or (case.board, None)
    written = _MOVE.search(sentence)
    named = named_moves(written[0] if written else sentence)[:1]
    moves = []
    with suppress(ValueError):
        moves = [move for each in named for move in each.readings(board)]
    if len(moves) != 1 or game_outcome(board):
        return False
    judged = await case.analyst.judge(board, moves[0])
    is_praised, is_blamed = bool(_PRAISE.search(sentence)), bool(_BLAME.search(sentence))
    if is_denied and is_praised != is_blamed:
        is_praised, is_blamed = is_blamed, is_praised
    if judged.is_flawed:
        is_new = bool(written) and board.san(moves[0]) not in facts
        return not is_blamed and (is_praised or (is_new and not is_denied))
    return case.has_engine and is_blamed and not is_praised


def _misjudges_safety(sentence: str, case: Case) -> bool:
    claim = _SAFETY.search(sentence)
    named = claim and named_pieces(sentence[: claim.start()], case.board, case.side)
    if not (claim and named) or _MOVE.search(sentence):
        return False
    board, (squares, _) = case.board, named
    for square in squares:
        enemy = not board.color_at(square)
        is_loose = any(
            move.to_square == square for move in paying_captures(with_turn(board, enemy))
        )
        if not is_loose if claim["safe"] else board.is_attacked_by(enemy, square):
            return False
    return True


async def _misjudges_standing(sentence: str, case: Case) -> bool:
    claims, is_even = list(_STANDING.finditer(sentence)), _EVEN.search(sentence)
    if not (claims or is_even):
        return False
    outlooks = [await case.analyst.best(case.board)]
    if case.discussed:
        judged = await case.analyst.judge(*case.discussed)
        outlooks += [judged.played] + [judged.best] * bool(_MOVE.search(sentence))
    if is_even and all(abs(each.score(case.side)) > 2 * NEARLY_A_PAWN for each in outlooks):
        return True
    for claim in claims:
        sides = {"you": case.side, "white": chess.WHITE, "black": chess.BLACK}
        side, how = sides.get(claim["who"].lower(), not case.side), claim["how"].lower()
        leader = side if how in ("winning", "better", "ahead", "advantage") else not side
        least = sorted(LEADS)[1] if how in ("winning", "losing", "lost") else min(LEADS) / 2
        if all(each.score(leader) < least for each in outlooks):
            return True
    return False
