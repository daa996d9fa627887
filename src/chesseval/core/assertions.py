"""Assertion helpers, and the comparisons beneath them."""

import re
from collections.abc import Iterable, Set

from chesseval.core.answers import unwrap
from chesseval.core.attempt import Attempt, Outcome, Verdict
from chesseval.core.text import one_line

# In a FEN, and in bxc3 against Bxc3, the letter case is the meaning.
_CASE_MATTERS = re.compile(r"(?:\w{1,8}/){7}|[bB]x[ac]")


class Miss(AssertionError):
    """An answer is not right. In a marked benchmark this is a measurement, not a failure."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(f"{verdict.outcome}: {one_line(verdict.message)}")
        self.verdict = verdict


def require(verdict: Verdict) -> None:
    """Raise :class:`Miss` unless the verdict is correct."""
    __tracebackhide__ = True
    if verdict.outcome is not Outcome.CORRECT:
        raise Miss(verdict)


def assert_correct(attempt: Attempt) -> None:
    """Assert that the suite's scoring finds the attempt right."""
    __tracebackhide__ = True
    if attempt.verdict is None:
        raise TypeError(
            "assert_correct takes the result of attempt(); check ask() with assert_exact"
        )
    require(attempt.verdict)


def assert_exact(answer: object, expected: object) -> None:
    """Assert one value. Markup does not count, nor does letter case unless it changes the chess."""
    __tracebackhide__ = True
    key = str(expected)
    if answer is None:
        raise Miss(no_answer(key))
    require(compare_values(str(answer), key, same=plain(answer) == plain(expected)))


def assert_set(answer: str | Iterable[object] | None, expected: str | Iterable[object]) -> None:
    """Assert a set, given as a collection or as text with commas. Order does not count."""
    __tracebackhide__ = True
    wanted = _members(expected)
    key = ", ".join(sorted(wanted))
    if answer is None:
        raise Miss(no_answer(key))
    given = _members(answer)
    text = answer if isinstance(answer, str) else ", ".join(sorted(given))
    require(compare_sets(text, key, given, wanted))


def no_answer(expected: str) -> Verdict:
    """Return the verdict on a reply that gives no final answer."""
    return Verdict(Outcome.FORMAT_ERROR, None, expected, message="the reply gives no final answer")


def compare_values(answer: str, expected: str, *, same: bool) -> Verdict:
    """Return the verdict on one value, of which the caller says whether it is the ``same``."""
    if same:
        return Verdict(Outcome.CORRECT, answer, expected)
    message = f"answered {one_line(answer, 120) or 'nothing'}, expected {expected}"
    return Verdict(Outcome.WRONG, answer, expected, message=message)


def compare_sets(answer: str, expected: str, given: Set[str], wanted: Set[str]) -> Verdict:
    """Return the verdict on a set, which names the members that are extra or missing."""
    faults = {"extra": given - wanted, "missing": wanted - given}
    faults = {fault: members for fault, members in faults.items() if members}
    if not faults:
        return Verdict(Outcome.CORRECT, answer, expected)
    message = "; ".join(
        f"{fault} {one_line(', '.join(sorted(members)), 140)}" for fault, members in faults.items()
    )
    return Verdict(Outcome.WRONG, answer, expected, "_and_".join(faults) + "_items", message)


def plain(value: object) -> str:
    """Return a value without its markup, and in small letters unless the case is chess."""
    text = unwrap(str(value))
    return text if _CASE_MATTERS.match(text) else text.casefold()


def _members(values: str | Iterable[object]) -> set[str]:
    parts = re.split(r"[,;\n]", values) if isinstance(values, str) else values
    return {plain(part) for part in set(map(str, parts))} - {"", "none"}
