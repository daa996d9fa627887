"""What the words around a move say of it. They are English words."""

import re
from bisect import bisect_right

import chess

REACH = 240
"""Characters that are read on either side."""

_SENTENCE_END = re.compile(r"\n|[.!?](?<!\..)(?<![\s*`(]\d.)(?<![\s*`(]\d\d.)[*`)]{0,4}\s")
_INTENTION = re.compile(
    r"\b(?:threat|prepar|plan|intend|idea|aim|prevent|stop|avoid|later|eventual|future|support"
    r"|potential|possibl[ey] |e\.g|such as|like\b|typical|often|usual|otherwise|ready|maneu?v"
    r"|manoeuv|sets? up|setting up|if it were|next\b|hop(?:e|ing))"
)
_THREAT = re.compile(r"\b(?:threat|prepar|plan|intend|prevent|stop|avoid|later|eventual|future)")
_PAST = re.compile(
    r"\b(?:played|last move|previous|earlier|ar[io]s(?:e|es|en|ing)\b|so far|histor|attempt)"
)
_DENIAL = re.compile(r"\b(?:not|no|never|cannot|illegal|impossible|without)\b|n['’]t\b")
_REJECTION = re.compile(
    r"\b(?:illegal|invalid|impossible)\b|[✗❌✘]|\A[*`]*\?\W{1,4}no\b"
    r"|(?:\bnot|n['’]t) (?:\w+ ){0,2}?(?:legal|possible|allowed|valid|available|playable|option)"
)
_DOUBT = re.compile(
    r"\b(?:wait|oops|typo|correction|sorry|i mean|no(?=\s*[,.!)—–-])|nope|no such|no longer"
    r"|there(?: is|['’]s) no|still (?:in check|attacked|on)|(?:into|be in) check|off the board"
    r"|blocked|occupied|pinned|in the way|own (?:pawn|piece|knight|bishop|rook|queen|king)|friendly"
    r"|(?:is|it['’]s) (?:attacked|covered|controlled|guarded|protected|defended) by)\b"
    r"|(?:not|n['’]t) (?:\w+ ){0,2}?(?:work|reach|move|go|take|capture|play|do|castle|jump|land)"
)
_NO_CHECK = re.compile(
    r"(?:\bnot?|n['’]t) (?:\w+ ){0,3}?(?:check|mate)|\b(?:wait|no(?=\s*[,.!)—–-])|nope|oops"
    r"|almost|nearly|is (?:it|that|this) (?:\w+ )?(?:check|mate))"
)
_NO_MATE = re.compile(r"\A[*`]*\?|\b(?:but|unless|however|except|if it|would|escapes?)\b")
_SAID = re.compile(
    r"[!*` ]*(?:,? ?which |[-–—:] (?:[Tt]his )?)?(?:is|gives|delivers|delivering|giving) (?:a )?"
    r"(?:(?P<mate>(?:check)?mate)|check)\b(?! (?:in|threat|next|soon|after|if)|[?-])"
)
_OPENING = re.compile(
    r"[\W\d_]*(?:(?:so|but|now|ok|okay|wait|actually|alternatively|first|however|and),? )*"
    r"(?:after|if|what if|(?:what|how) about|(?:by )?playing|consider|try|analy[sz]\w+(?: of)?"
    r"|(?:let me|let['’]s) (?:look at|go back to|try|check|consider|\w*(?:analy[sz]e|examine))"
    r"|(?:the|my) (?:\w+ )?(?:move|line|sequence|variation)(?: is)?"
    r"|(?:option|candidate|line) ?\w?)?"
    r"(?: (?:i|we|white|black) plays?)?[\W_]*"
)
_CONDITION = re.compile(r"\b(?:after|if)(?: \w+ plays)?[ *`]*\Z")
_ANSWERED = re.compile(
    r"[!?*`]*(?:[,:.][*`]*)? (?:(?:and|then|now|when|if) )*"
    r"(?:(?P<side>white|black) (?:(?:can|must|will|simply|just|then) )*"
    r"(?:plays?|has|(?:respond|repl|answer|continue|recapture|capture|take|block)\w*(?: with)?) )?"
    r"[*`]*"
)
_BESIDE = re.compile(r"[!?*`]*(?:,? or|,|/) ?[*`]*")
_DETOUR = re.compile(
    r"\b(?:instead|else|other|any|or|alternativ\w+|whe(?:re|n)ever|once|eventually"
    r"|(?:if|after|when) (?!(?:(?:white|black) \w+ (?:with )?)?[*`(]*\Z))\b"
)


class Sentences:
    """Finds where the sentences of a text begin."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = [0, *(end.end() for end in _SENTENCE_END.finditer(text))]

    def start(self, offset: int) -> int:
        return self._starts[bisect_right(self._starts, offset) - 1]

    def lead_in(self, offset: int) -> str:
        """Return the sentence up to here, in lower case."""
        return self._text[max(self.start(offset), offset - REACH) : offset].lower()


def is_intention(lead: str, *, numbered: bool) -> bool:
    """Whether what follows is a threat or a plan. Without a number, so is any example."""
    return bool(_THREAT.search(lead[-50:]) if numbered else _INTENTION.search(lead[-90:]))


def is_past(lead: str) -> bool:
    return bool(_PAST.search(lead[-60:]))


def is_denied(lead: str) -> bool:
    return bool(_DENIAL.search(lead[-40:]))


def opens_a_line(lead: str) -> bool:
    """Whether nothing before the move ties it to an earlier one."""
    return len(lead) < 70 and bool(_OPENING.fullmatch(lead))


def proposes(lead: str) -> bool:
    """Whether words, and not only a bullet, open the line."""
    return opens_a_line(lead) and any(map(str.isalpha, lead))


def answers(lead: str, gap: str, turn: chess.Color) -> bool:
    """Whether the words between two moves make the second the reply to the first."""
    if len(gap) > 60 or not (words := _ANSWERED.fullmatch(gap.lower())):
        return False
    if words["side"]:
        return words["side"] == chess.COLOR_NAMES[turn]
    return "." not in gap and bool(_CONDITION.search(lead))


def offers_both(gap: str) -> bool:
    return bool(_BESIDE.fullmatch(gap))


def is_direct(gap: str) -> bool:
    """Whether the words between two numbered moves leave no room for another, told in prose."""
    return len(gap) < REACH and not _DETOUR.search(gap.lower())


def rejects_move(after: str) -> bool:
    return bool(_REJECTION.search(after.lower()))


def doubts_move(after: str) -> bool:
    return rejects_move(after) or bool(_DOUBT.search(after.lower()))


def doubts_mark(after: str, mark: str) -> bool:
    after = after.lower()
    return bool(_NO_CHECK.search(after) or (mark == "#" and _NO_MATE.search(after[:80])))


def said_mark(text: str, end: int) -> str:
    """Return + or # where words do a mark's work, as in "Re8 is mate"."""
    said = _SAID.match(text, end)
    return "" if not said else "#" if said["mate"] else "+"
