"""Numbers on the command line: argparse types whose complaints say what is expected."""

import argparse
from collections.abc import Callable
from typing import TypeVar

from chesseval.core.settings import Number, WholeNumber

T = TypeVar("T")


def whole_number(least: int, most: int = 10**9) -> Callable[[str], int]:
    """Return the argparse type of a whole number within bounds."""
    return _explained(WholeNumber(least, most))


def number(least: float, most: float) -> Callable[[str], float]:
    """Return the argparse type of a number within bounds, which may have a dollar sign."""
    return _explained(Number(least, most))


def _explained(parse: Callable[[str], T]) -> Callable[[str], T]:
    def argument(text: str) -> T:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"expected {error}") from None

    return argument
