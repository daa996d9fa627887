"""Read the values of command-line options, with complaints that say what was expected."""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

_GIVEN = "chesseval_flags_given"


class Unexpected(argparse.ArgumentTypeError, ValueError):
    """An option's text is not of the kind that it takes."""

    def __init__(self, expected: str) -> None:
        super().__init__(f"expected {expected}")
        self.expected = expected


def whole_number(least: int, most: int = 10**9) -> Callable[[str], int]:
    """Return the argparse type of a whole number within bounds."""

    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise Unexpected(f"a whole number from {least} to {most:,}")
        return int(text)

    return parse


def number(least: float, most: float) -> Callable[[str], float]:
    """Return the argparse type of a number within bounds, which may have a $ or a %."""

    def parse(text: str) -> float:
        with suppress(ValueError):
            value = float(text.removeprefix("$").removesuffix("%"))
            if least <= value <= most:
                return value
        raise Unexpected(f"a number from {least:,.15g} to {most:,.15g}")

    return parse


def key_with_values(text: str) -> tuple[str, tuple[str, ...]]:
    """Read ``KEY=A,B``."""
    key, _, listed = text.partition("=")
    values = tuple(dict.fromkeys(value.strip() for value in listed.split(",")))
    if not (key.strip() and all(values)) or "=" in listed:
        raise ValueError("give a key of a spec and its values, as in board=fen,diagram")
    return key.strip(), values


def one_of(*choices: str) -> Callable[[str], str]:
    """Return the argparse type of a word among these."""

    def parse(text: str) -> str:
        if text not in choices:
            raise Unexpected(" or ".join(choices))
        return text

    return parse


class StoreLast(argparse.Action):
    """Stores a value as argparse usually does, and notes the flag for :func:`repeated_flags`."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        setattr(namespace, self.dest, value)
        if flag:
            setattr(namespace, _GIVEN, (*getattr(namespace, _GIVEN, ()), self.option_strings[-1]))


def repeated_flags(namespace: argparse.Namespace) -> Iterator[str]:
    """Yield a warning for each option that takes one value and was given several."""
    for flag, times in Counter(getattr(namespace, _GIVEN, ())).items():
        if times > 1:
            yield given_twice(flag, times)


def given_twice(flag: str, times: int) -> str:
    """Return the warning for an option that takes one value and was given several."""
    return f"{flag} takes one value and is given {times} times: only the last counts"
