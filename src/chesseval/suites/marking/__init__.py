"""Mark an answer as a chess player would: by what it says, however it is written."""

import re
from collections.abc import Callable

from chesseval.core.answers import final_answer, unlisted
from chesseval.core.assertions import compare_values, no_answer, plain
from chesseval.core.attempt import Attempt, Item, Outcome, Verdict, unfinished
from chesseval.core.request import Form
from chesseval.core.text import one_line
from chesseval.suites.marking.choices import mark_choice
from chesseval.suites.marking.lists import LIST_FORMS, join_lines, mark_list
from chesseval.suites.marking.moves import mark_move
from chesseval.suites.marking.positions import mark_fen
from chesseval.suites.marking.statements import Hedge, Unreadable

__all__ = ["mark", "mark_text"]

_NEEDLESS_PLUS = re.compile(r"^\+(?=\d)")


def mark(attempt: Attempt) -> Verdict:
    """Return the audited verdict on an attempt at a question."""
    return unfinished(attempt) or mark_text(attempt.text, attempt.item)


def mark_text(reply: str, item: Item) -> Verdict:
    """Return the verdict on a finished reply.

    It is right if it agrees with the item's key, or with one of ``item.data["accepted"]``.
    """
    answer = final_answer(join_lines(reply, item) if item.form in LIST_FORMS else reply)
    if answer is None:
        return no_answer(item.expected)
    try:
        keys = [item.expected, *item.data.get("accepted", [])]
        verdicts = [_MARKERS[item.form](answer, key, item) for key in keys]
    except Hedge:
        message = f"{one_line(answer, 120)!r} does not settle on one answer"
        return Verdict(Outcome.WRONG, answer, item.expected, "hedge", message)
    except Unreadable as error:
        message = f"{one_line(answer, 120)!r} {error}"
        return Verdict(Outcome.FORMAT_ERROR, answer, item.expected, "unreadable", message)
    if any(verdict.outcome is Outcome.CORRECT for verdict in verdicts[1:]):
        return Verdict(Outcome.CORRECT, answer, item.expected)
    return verdicts[0]


def _mark_words(answer: str, key: str, item: Item) -> Verdict:
    # An answer of "1. e4 e5" has lost what looked like its bullet, so the key must lose that too.
    said, *keys = (plain(_NEEDLESS_PLUS.sub("", text)) for text in (answer, key, unlisted(key)))
    return compare_values(answer, key, same=said in keys)


_MARKERS: dict[Form, Callable[[str, str, Item], Verdict]] = {
    Form.TEXT: _mark_words,
    Form.CHOICE: mark_choice,
    Form.MOVE: mark_move,
    Form.FEN: mark_fen,
    **dict.fromkeys(LIST_FORMS, mark_list),
}
