"""Keep credentials out of everything that is stored or shown."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

import msgspec

HIDDEN = "[hidden]"
SHORTEST = 8
"""A shorter value is a placeholder, and hiding it would maim ordinary words."""
PIECE = 12
"""In a message, so many of a credential's characters in a row are hidden."""

_SECRET_NAME = re.compile(
    r"secret|passw(?:or)?d|authorization|cookie|api.?key$"
    r"|(?:^|_)(?:keys?|token|auth|credentials?|bearer|jwt|signature)$"
)
_HARMLESS_NAME = re.compile(
    r"(?:^|_)(?:[be]os|pad|unk|stop|cache)_(?:key|token)$|token_credentials$"
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/]+)@")
_SECRET_SHAPES = re.compile(
    r"""(?<=://)[^\s/@'"]+(?:@[^\s/@'"]+)*(?=@)         # a URL's user and password
    | (?<=\bBearer\ )[\w.~+/=-]{16,} | (?<=\bBasic\ )[A-Za-z0-9+/]{16,}=*
    | \b(?:sk-|gsk_|tvly-|AIza|AKIA|ASIA|ya29\.|eyJ)[\w.-]{16,}  # the services' own prefixes
    | \b(?:xai-|hf_)[A-Za-z0-9]{30,}""",
    re.VERBOSE,
)
_NAMED_VALUE = re.compile(r"""\b([\w-]{3,40})(?:\\?["']: ?\\?["']|[=:])([^\s"'\\&,]{8,})""")
_ESCAPED_CHARACTER = re.compile(
    r"(?:%(?:25)?|\\+u00|&#x)([0-9a-f]{2});?|\\*(.)", flags=re.IGNORECASE | re.DOTALL
)


def is_secret_name(name: str) -> bool:
    """Whether a field, header or variable is named like a credential, in any style of spelling."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name).lower()
    return bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.search(words)


def secrets_in(settings: Any, *, all_secret: bool = False) -> Iterator[str]:
    """Yield each text in a JSON value that stands under the name of a credential."""
    if isinstance(settings, dict):
        for name, value in settings.items():
            yield from secrets_in(value, all_secret=all_secret or is_secret_name(name))
    elif isinstance(settings, list | tuple):
        for value in settings:
            yield from secrets_in(value, all_secret=all_secret)
    elif isinstance(settings, str):
        if all_secret:
            yield re.sub(r"(?i)^(?:bearer|basic|token) +", "", settings)
        elif table := _as_table(settings):
            yield from secrets_in(table)
        else:  # An address may have one in its query.
            named = _NAMED_VALUE.findall(settings.partition("?")[2])
            yield from (value for name, value in named if is_secret_name(name))


def hidden_settings(settings: Any, *, all_secret: bool = False) -> Any:
    """Return a JSON value without its credentials. Any header may be one, whatever its name."""
    if isinstance(settings, dict):
        return {
            name: hidden_settings(value, all_secret=all_secret or _holds_secrets(name))
            for name, value in settings.items()
        }
    if isinstance(settings, list | tuple):
        return [hidden_settings(value, all_secret=all_secret) for value in settings]
    if not isinstance(settings, str):
        return settings
    if table := _as_table(settings):  # A table that was typed into a spec is still text.
        hidden = hidden_settings(table, all_secret=all_secret)
        return settings if hidden == table else msgspec.json.encode(hidden).decode()
    if all_secret:
        return HIDDEN
    return _SECRET_SHAPES.sub(HIDDEN, Scrubber(secrets_in(settings)).text(settings))


def hidden_option(text: str) -> str:
    """Return an option's text without its credentials. It may be a model's spec, with tables."""
    return Scrubber().message(re.sub(r'(?<==)\s*\{\s*".*\}', "{}", text))


class Scrubber:
    """Hides the credentials that it is given.

    In an error's message it also hides the ``suspects``, and whatever looks like a credential.
    """

    def __init__(self, secrets: Iterable[str] = (), suspects: Iterable[str] = ()) -> None:
        real = {secret for secret in secrets if len(secret) >= SHORTEST}
        self._secrets = sorted(real, key=len, reverse=True)  # One may be part of another.
        self._suspects = list(suspects)

    def text(self, text: str) -> str:
        """Hide each whole credential."""
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        return text

    def json(self, document: bytes) -> bytes:
        """Hide each whole credential in a JSON document. A model's words are otherwise kept."""
        for secret in self._secrets:
            document = document.replace(msgspec.json.encode(secret)[1:-1], HIDDEN.encode())
        return document

    def message(self, text: str) -> str:
        """Hide the credentials in an error's message, however they were escaped or cut."""
        text = _without_pieces(text, [*self._secrets, *self._suspects, *_secrets_of_environment()])
        text = _SECRET_SHAPES.sub(HIDDEN, text)
        return _NAMED_VALUE.sub(_without_named_value, text)


def _holds_secrets(name: str) -> bool:
    return is_secret_name(name) or name.lower().endswith("headers")


def _as_table(text: str) -> dict[str, Any] | None:
    try:
        return msgspec.json.decode(text, type=dict[str, Any]) if text.startswith("{") else None
    except (ValueError, RecursionError):
        return None


def _secrets_of_environment() -> Iterator[str]:
    """Yield the credentials that an SDK may read from a variable, and proxies' passwords."""
    for name in list(os.environ):
        value = os.environ.get(name, "")  # pytest removes a variable of its own after each test.
        if password := _URL_PASSWORD.search(value):
            yield unquote(password[1])
        elif is_secret_name(name) and not os.path.isabs(value):  # noqa: PTH117
            yield value


def _without_named_value(found: re.Match[str]) -> str:
    name, value = found.groups()
    return found[0].removesuffix(value) + HIDDEN if is_secret_name(name) else found[0]


def _without_pieces(text: str, secrets: list[str]) -> str:
    """Hide each stretch of a text that is a piece of a credential, however it is escaped."""
    plain, starts = _unescaped(text)
    is_secret = bytearray(len(plain))
    for secret, _ in map(_unescaped, secrets):
        width = min(PIECE, len(secret))
        if width < SHORTEST:
            continue
        pieces = {secret[at : at + width] for at in range(len(secret) - width + 1)}
        for at in range(len(plain)):
            if plain[at : at + width] in pieces:
                is_secret[at : at + width] = b"\1" * width
    for found in reversed(list(re.finditer(b"\1+", is_secret))):
        text = text[: starts[found.start()]] + HIDDEN + text[starts[found.end()] :]
    return text


def _unescaped(text: str) -> tuple[str, list[int]]:
    """Undo the escapes of URLs, JSON, Python and HTML, and say where each character began."""
    found = list(_ESCAPED_CHARACTER.finditer(text))
    plain = "".join(chr(int(each[1], 16)) if each[1] else each[2] for each in found)
    return plain, [*(each.start() for each in found), len(text)]
