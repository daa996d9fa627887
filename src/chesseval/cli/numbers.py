"""Numbers on the command line."""

import argparse
from collections.abc import Callable

from chesseval.core.settings import WholeNumber


def whole_number(least: int, most: int = 10**9) -> Callable[[str], int]:
    """Return an argparse type whose complaint says what is expected."""

    def parse(text: str) -> int:
        try:
            return WholeNumber(least, most)(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"expected {error}") from None

    return parse
