"""Types of the options that the two commands take."""

from argparse import ArgumentTypeError
from contextlib import suppress


def positive(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) <= 10**9):
        raise ArgumentTypeError(f"expected a whole number from 1 to a billion, not {text!r}")
    return int(text)


def seed(text: str) -> int:
    return 0 if text == "0" else positive(text)


def fraction(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < 1:
            return float(text)
    raise ArgumentTypeError(f"expected a number between 0 and 1, not {text!r}")
