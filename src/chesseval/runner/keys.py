"""Blank out an API key that a server echoes, however it was escaped or cut on the way."""

import re

BLANK = "[API key]"
SHORTEST = 8
"""A shorter key is a placeholder, and blanking it out would maim ordinary words."""
PIECE = 12
"""So many of a key's characters in a row are blanked out."""
_CHARACTER = re.compile(
    r"(?:%(?:25)?|\\+u00|&#x)([0-9a-f]{2});?|\\*(.)", flags=re.IGNORECASE | re.DOTALL
)


def blanked(text: str, secret: str) -> str:
    if len(secret) < SHORTEST:
        return text
    key, (plain, starts) = _unescaped(secret)[0], _unescaped(text)
    width = min(PIECE, len(key))
    pieces = {key[at : at + width] for at in range(len(key) - width + 1)}
    kept: list[str] = []
    done = 0
    for at in range(len(plain)):
        if plain[at : at + width] in pieces:
            if at > done or not kept:
                kept += [text[starts[done] : starts[at]], BLANK]
            done = at + width
    return "".join(kept) + text[starts[done] :]


def _unescaped(text: str) -> tuple[str, list[int]]:
    """Undo the escapes of URLs, JSON, Python and HTML, and say where each character began."""
    found = list(_CHARACTER.finditer(text))
    plain = "".join(chr(int(each[1], 16)) if each[1] else each[2] for each in found)
    return plain, [*(each.start() for each in found), len(text)]
