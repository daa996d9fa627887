"""Recognise a submission which says that the task has no solution."""

import re

_GAME = (
    r"(?:\d+[- ]ply |legal |valid |such |possible |proof |complete ){0,3}"
    r"(?:games?|histor(?:y|ies)|solutions?|sequences?(?: of (?:legal )?moves)?)"
)
_PAST = r"(?:legal |possible )(?:retractions?|last moves?)"
_TASK = (
    r"\b(?:the|this) (?:given |stated |supplied |target |final |requested ){0,2}"
    r"(?:position|diagram|placement|task|problem|puzzle|stipulation|premise)"
    r"(?:,? as (?:given|stated|posed|written),?)?"
)
_HOPELESS = (
    r"impossible|(?:retro-)?illegal|unreachable|unsolvable|insoluble|unsatisfiable|inconsistent"
    r"|not (?:legal|possible|(?:legally )?reachable|solvable)"
)

_CLAIM = re.compile(
    rf"\bno {_GAME}\b[^.;]{{0,60}}?\b(?:exists?|is possible|reach(?:es)?|leads?|produces?)\b"
    rf"|\b(?:there (?:is|are|exists?|can be)|{_TASK} (?:has|admits)) no {_GAME}\b"
    rf"|{_TASK} (?:is|appears to be|must be) (?:(?!not )\w+ ){{0,2}}?(?:{_HOPELESS})"
    rf"|{_TASK} (?:can ?not|can['’]t|could not) (?:\w+ ){{0,2}}?(?:reached|arise|solved|occur)"
    rf"|\b(?:such a|the (?:requested|required)) {_GAME} "
    r"(?:does not exist|cannot exist|is impossible)"
    rf"|\bimpossible to reach {_TASK}",
    re.I,
)
_BARE_CLAIM = re.compile(
    rf"\W*(?:(?:it is |it's )?(?:{_HOPELESS})|none|(?:there (?:is|are) )?no (?:{_GAME}|{_PAST})"
    r"|it (?:can ?not|can['’]t) be (?:reached|done|solved))\b",
    re.I,
)
_GIVING_UP = re.compile(r"\b(?:found|find|for me|I (?:can|could))|\bincomplete\b", re.I)
_ABOUT_A_TRY = re.compile(
    r"\b(?:if|unless|otherwise|else|would|without|after|before|then|other|another|shorter|fewer"
    r"|whether|might|may|seems?|found|find|not (?:claim|say|mean|true)|retract\w*|ends? with)\b",
    re.I,
)
_SENTENCE_END = re.compile(r"(?<=[^\d.][.!?])\s|\n")
_OUTER_SENTENCES = 3
_ENDS = 2000
"""Characters that are read at each end of a text."""


def answers_impossible(final_answer: str) -> bool:
    """Whether what follows ``FINAL ANSWER:`` opens by denying that there is a solution."""
    opening = next(iter(_sentences(final_answer[:_ENDS])), "")
    return bool(_BARE_CLAIM.match(opening) and not _GIVING_UP.search(opening)) or _is_claim(opening)


def concludes_impossible(text: str) -> bool:
    """Whether a text opens or closes with that claim. Between, a proof says it of its tries."""
    first = _sentences(text[:_ENDS])[:_OUTER_SENTENCES]
    last = _sentences(text[-_ENDS:])[-_OUTER_SENTENCES:]
    is_bare = len(first) == 1 and answers_impossible(text)
    return is_bare or any(map(_is_claim, first + last))


def _sentences(text: str) -> list[str]:
    parts = _SENTENCE_END.split(re.sub(r"[*_`#{}]|\\(?:boxed|text\w*)", "", text))
    return [part.strip() for part in parts if re.search(r"\w", part)]


def _is_claim(sentence: str) -> bool:
    """Whether a sentence denies a solution. What follows "because" may speak of tries."""
    claim = re.split(r"\b(?:because|since|for)\b|: ", sentence, maxsplit=1)[0]
    statement = claim if _CLAIM.search(claim) else sentence
    return bool(_CLAIM.search(statement)) and not _ABOUT_A_TRY.search(statement)
