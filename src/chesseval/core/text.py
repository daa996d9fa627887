"""Small pieces of messages. Text from a model, a server or a file stays harmless in them."""

import json
import re
import traceback
from pathlib import PurePath
from typing import TypeVar, cast

T = TypeVar("T")

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def one_line(text: str, width: int = 300) -> str:
    """Return the text on one short line, with control characters spelled out."""
    text = " ".join(text[: 4 * width].split())
    text = _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)
    return text if len(text) <= width else text[: width - 3] + "..."


def well_formed(value: T, instead: str = "\ufffd") -> T:
    """Return text, or a JSON value, that can be written as UTF-8.

    JSON can spell half a character, a stream can cut one in two, and a file's name can hold stray
    bytes. Halves that belong together are joined, and any other gives way to ``instead``.
    """
    text = json.dumps(value, ensure_ascii=False)
    if not _SURROGATE.search(text):
        return value
    joined = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return cast(T, json.loads(_SURROGATE.sub(instead, joined)))


def describe_error(error: Exception) -> str:
    """Return an error of a plugin's code on one line, with the file and line that raised it."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({PurePath(place.filename).name}:{place.lineno})"


def count(number: int, noun: str) -> str:
    """Return "1 call" or "1,200 calls"."""
    if number != 1:
        noun = re.sub(r"(?<![aeou])y$", "ie", noun) + "s"
    return f"{number:,} {noun}"


def dollars(usd: float) -> str:
    """Return an amount, which is never rounded down to nothing."""
    if 0 < usd < 0.0001:
        return "under $0.0001"
    return f"${usd:,.4f}" if 0 < usd < 1 else f"${usd:,.2f}"


def quoted(text: str) -> str:
    """Return a cell's text, short enough for a message."""
    return f"'{one_line(text, 100)}'"
