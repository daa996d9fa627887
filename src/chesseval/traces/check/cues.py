"""What the words around a move or a claim say of it.

The words are English, in lower case. ``lead`` is always the sentence up to the move or the claim.
"""

import re
from collections.abc import Iterable
from typing import Literal

import chess

PIECE = r"(?:pawn|knight|bishop|rook|queen|king)"
SQUARE = r"[a-h][1-8]"
SQUARE_PATTERN = re.compile(SQUARE)

Link = Literal["beside", "reply", "next"]
"""How a move follows another: as an alternative, as the answer, or as the same side's next."""

_PLAN = re.compile(
    r"\b(?:threat|idea(?! is to play)|prepar|plan|intend|aim|prevent|stop|avoid|later|eventual"
    r"|future|support|potential|typical|often|usual|otherwise|ready|maneu?v|manoeuv|set\w* up"
    r"|rerout|if it were|hop(?:e|ing)|followed by|next\b|break\b|enabl|soon|once|castles|upcoming)"
)
_TURNING = re.compile(r", but |; |\b(?:however|if|after)\b")
_GOES_ON = re.compile(r"\W*(?:and )?(?:then|next|after that)\b")
_IN_SEQUENCE = re.compile(r"\b(?:then|after|if|followed by)\b.{0,25}\Z")
_THREAT = re.compile(r"\bthreat(?:ens|ening| of| is)(?: both| simply| to play)? \Z")
_THREATS_FOLLOW = re.compile(r"\b(?:it|this|that) threatens?[?:]\s*\n[\W\d]*\Z")
_NO_CLAIM = re.compile(
    r"\b(?:played|moved|last moves?|previous|earlier|ar[io]s(?:e|es|en|ing)\b|so far|attempt"
    r"|format|notation|user|responded|began|was\b|were\b(?! to)|opponent's move|just \w+ed\b)"
)
_HISTORY = re.compile(
    r"history|(?:last|previous|recent|partial) moves|moves (?:\w+ )?(?:played|given)"
)
_HISTORY_HEADING = re.compile(rf"(?:{_HISTORY.pattern})[\w ]{{0,12}}[:\n]")
_DENIAL = re.compile(
    r"\b(?:not|no|never|cannot|illegal|impossible|without|neither|nor|none|nothing)\b|n't\b"
)
_HEDGE = re.compile(
    r"\b(?:if|whether|unless|could|might|may|can|should|will|must|need|want|try|suppose|imagine"
    r"|potential\w*|possibl\w+|prepar\w+|plan\w*|aim\w*|later|eventual\w*|future|indirect\w*|maybe"
    r"|perhaps|ready|idea|prevent\w*|avoid\w*|stop\w*|x-ray\w*|was|were|had|previous\w*|earlier"
    r"|double-check)\b"
)
_REJECTION = re.compile(
    r"\b(?:illegal|invalid|impossible|blocked)\b|[✗❌✘]|\A\?\W{1,4}not?\b"
    r"|(?:\bnot|n't) (?:\w+ ){0,2}?(?:legal|possible|allowed|valid|available|playable|option)"
)
_OBJECTION = re.compile(
    r"\b(?:no(?=\s*[,.!)—–-])|nope|no such|no longer|there(?: is|'s) no|can(?:not|'t)"
    r"|still (?:in check|attacked|on)|(?:into|be in) check|off the board"
    rf"|blocked|blocks|occupied|in the way|own (?:piece|{PIECE})|friendly"
    r"|is pinned|(?:is|it's|are) (?:attacked|covered|controlled|guarded|protected|defended))\b"
    r"|(?:not|n't) (?:\w+ ){0,2}?(?:work|reach|move|go|take|capture|play|do|castle|jump|land)\b"
    r"|\b(?:is|it's|be) (?:\w+ )?(?:legal|possible)\?"
)
_CORRECTION = re.compile(
    r"\b(?:(?:oops|typo|correction|sorry|i mean|my mistake)\b|no,|(?<=\.\.\. )wait\b"
    r"|(?:wait|actually|hmm)\b"
    r"(?=[^\n]{0,100}?(?:\b(?:no|not|cannot|illegal|blocked|empty|mistake|wrong)\b|n't\b)))"
)
_CONTRADICTION = re.compile(
    r"\b(?:but|though)\b.{0,25}?(?:there(?:'s| is) no|no longer)|\A is(?: not|n't) (?:present|true)"
)
_NO_MARK = re.compile(
    r"\A\?|(?:\bnot?|n't) (?:\w+ ){0,3}?(?:check|mate)|\b(?:no(?=\s*[,.!)—–-])|nope"
    r"|almost|nearly|is (?:it|that|this) (?:\w+ )?(?:check|mate))"
)
_NO_MATE = re.compile(r"\b(?:but|unless|however|except|if it|escapes?)\b")
_OPENING = re.compile(
    r"""[\W\d_]*+
    (?:(?:so|but|now|ok|okay|wait|actually|alternatively|first|however|and|also|hmm|maybe|or),?\ )*
    (?: (?:what|how)\ about | (?:by\ )?playing | consider(?:ing)? | try | analy[sz]\w+(?:\ of)?
      | looking\ at | evaluating
      | (?:let\ me|let's)\ (?:also\ )?
        (?:look\ at|go\ back\ to|try|check|think\ about|(?:re)?consider|\w*(?:analy[sz]e|examine))
      | (?:the|my|another|one)\ (?:\w+\ ){0,2}?
        (?:move|line|sequence|variation|option|idea|candidate)
        (?:\ (?:is|would\ be|seems\ to\ be))?(?:\ to\ play)?
      | (?:option|candidate|line|move|try)\ ?\w?
      | (?P<supposes>after|if|what\ if) )?
    (?:\ (?:the\ )?move)?(?:\ (?:i|we|white|black)\ plays?)?[\W_]*""",
    re.X,
)
_CONDITION = re.compile(r"\b(?:after|if)(?: [\w']+){0,3}[ (.…]*\Z")
_BESIDE = re.compile(
    r"[!?]*(?: ?\([^()]*\))?(?:,? \(?(?:or|and|vs\.?)|,|/) ?(?:even |possibly )?\(?"
)
_REPLY = re.compile(
    r"\b(?:allow(?:s|ing)|fails to|(?:met|answered) (?:by|with)|forc(?:es|ing)|respon[ds]\w*"
    r"|repl(?:y|ies)|recaptur\w+|takes back)(?: [\w']+){0,3}[ :(]*\Z"
)
_NEXT = re.compile(r"\b(?:followed by|threat\w+|prepar\w+|intending)(?: [\w']+){0,3}[ :(]*\Z")
_MOVER = re.compile(
    r"""\b(?P<side>white|black|i|we|opponent|they)(?:'s)?
    (?:\ (?:can|could|must|will|would|might|may|simply|just|then|also|now|only|best|forced|main
          |two|has))*
    \ (?:plays?|has|have|tries|try|moves?\ is|defends?
        |(?:respon|repl|answer|continu|recaptur|captur|take|block|follow)\w*)
    (?:\ (?:up|back|is|it))?(?:\ with)?(?:\ the\ \w+)?[ :(]*\Z""",
    re.X,
)
_UNNAMED_MOVE = re.compile(
    r"\b(?:if|after|when|once|whe(?:re|n)ever)\b[^,:]{0,50}?"
    r"\b(?:moves?|retreats?|goes|takes|captures|recaptures|trades?|blocks|responds|exchanges?"
    r"|steps|promot\w+|castles)\b"
    r"(?!(?: back)?(?: (?:the|my) \w+)?(?: on \w\d)?(?: with(?: the \w+)?)?[ (]*\Z)"
    r"|\bto (?:move|retreat),|\b(?:any|other) (?:\w+ )?moves?\b"
)


def last_match(matches: Iterable[re.Match[str]]) -> re.Match[str] | None:
    return next(reversed(list(matches)), None)


def side_of(name: str | None, own: chess.Color) -> chess.Color | None:
    """Return the side that a word means. "I" and "we" are the side ``own``."""
    if name in ("white", "black"):
        return name == "white"
    return None if name is None else own == (name in ("i", "we", "my", "our"))


def piece_of(name: str) -> chess.PieceType:
    return chess.PIECE_NAMES.index(name)


def is_plan(lead: str) -> bool:
    """Whether what follows is a threat or a plan, which need not be playable yet."""
    return bool(_PLAN.search(_TURNING.split(lead[-90:])[-1]))


def is_threat(lead: str) -> bool:
    """Whether what follows is said to be playable at once, were the other side to pass."""
    return bool(_THREAT.search(lead[-40:]))


def announces_threats(context: str) -> bool:
    """Whether the move that follows is the first under "What does it threaten?"."""
    return bool(_THREATS_FOLLOW.search(context))


def announces_history(words: str) -> bool:
    """Whether the moves that follow are headed as those of the game so far."""
    return bool(_HISTORY_HEADING.search(words))


def claims_nothing(lead: str) -> bool:
    """Whether what follows is the game so far, or an example of notation."""
    return bool(_NO_CLAIM.search(lead[-80:]) or _HISTORY.search(lead))


def is_denied(lead: str) -> bool:
    """Whether what follows is denied."""
    return bool(_DENIAL.search(lead[-40:]))


def is_asserted(lead: str, rest: str) -> bool:
    """Whether a statement is made plainly: it is no denial, supposition or question."""
    return not (is_denied(lead) or _HEDGE.search(lead[-70:]) or rest.rstrip(") \n").endswith("?"))


def skips_a_move(words: str) -> bool:
    """Whether the words suppose a move that they do not name, as "after the king moves" does."""
    return bool(_UNNAMED_MOVE.search(words))


def goes_on(lead: str) -> bool:
    """Whether a sentence takes up the line of the one before it."""
    return bool(_GOES_ON.match(lead))


def is_in_sequence(lead: str) -> bool:
    """Whether the move that follows is said to be played next, and is not only mentioned."""
    return bool(_IN_SEQUENCE.search(lead[-40:])) or opens_a_line(lead)


def opens_a_line(lead: str) -> bool:
    """Whether nothing before the move ties it to an earlier one."""
    return len(lead) < 80 and bool(_OPENING.fullmatch(lead))


def proposes(lead: str) -> bool:
    """Whether words, and not only a bullet or an "if", put the move forward as a new try."""
    opening = _OPENING.fullmatch(lead) if len(lead) < 80 else None
    return bool(opening and not opening["supposes"] and any(map(str.isalpha, lead)))


def link(lead_before: str, gap: str) -> Link | None:
    """Tell from the words between two moves, and those before the first, how they are related."""
    if len(gap) > 160:
        return None
    is_condition = _CONDITION.search(lead_before[-60:])
    if _BESIDE.fullmatch(gap):
        return "reply" if is_condition and gap.strip("!? ") == "," else "beside"
    if (is_condition and gap.strip("!?,:) ") in ("", "then", "and then")) or _REPLY.search(gap):
        return "reply"
    return "next" if _NEXT.search(gap) else None


def mover(lead: str, own: chess.Color) -> chess.Color | None:
    """Return the side that is said to play the move that follows. "I" am the side ``own``."""
    named = _MOVER.search(lead, max(len(lead) - 60, 0))
    return side_of(named["side"], own) if named else None


def rejects_move(after: str) -> bool:
    """Whether the words after a move call it illegal."""
    return bool(_REJECTION.search(after))


def objects_to_move(after: str) -> bool:
    """Whether the words after a move give a reason why it cannot be played."""
    return bool(_OBJECTION.search(after))


def doubts_mark(after: str, mark: str) -> bool:
    """Whether the words after a check or a mate call it into question."""
    return bool(_NO_MARK.search(after) or (mark == "#" and _NO_MATE.search(after[:60])))


def contradicts(rest: str) -> bool:
    """Whether the rest of a sentence says that what it has named is not there."""
    return bool(_CONTRADICTION.search(rest))


def find_correction(words: str) -> re.Match[str] | None:
    """Find the first words, such as "wait, no", with which a trace takes something back."""
    return _CORRECTION.search(words)
