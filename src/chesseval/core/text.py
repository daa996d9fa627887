"""Small pieces of messages. Text from a model, a server or a file stays harmless in them."""

import re

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def one_line(text: str, width: int = 300) -> str:
    """Return the text on one short line, with control characters spelled out."""
    text = " ".join(text[: 4 * width].split())
    text = _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)
    return text if len(text) <= width else text[: width - 3] + "..."


def storable(text: str) -> str:
    """JSON can spell half a character, which cannot be written as UTF-8."""
    return text.encode("utf-8", "replace").decode()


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
