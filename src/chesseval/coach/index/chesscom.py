"""Download a player's games from chess.com's published-data API, one request at a time."""

import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

import msgspec

from chesseval import DataUnavailable, UsageError
from chesseval.toolkit import atomic_write, one_line

TRIES = 6
TIMEOUT = 60
MAX_WAIT = 600
MAX_REPLY = 2**27
SETTLING = timedelta(days=1)
"""The API may serve a reply that is 12 hours old, so a month is whole only some time after it."""
_MONTH = re.compile(r".*/([0-9]{4})/(0[1-9]|1[0-2])/?")
_HINTS = {
    403: "chess.com wants to know who is asking: give --contact",
    404: "check the user name",
}

T = TypeVar("T")


class _Archives(msgspec.Struct):
    """chess.com's list of a player's monthly archives."""

    archives: list[str]


class _ArchivedGame(msgspec.Struct):
    """One game of a monthly archive."""

    pgn: str = "*"  # Bughouse games have none.
    rules: str = "chess"

    def text(self) -> str:
        rules = re.sub(r"\W", "", self.rules)
        return ("" if rules == "chess" else f'[Variant "{rules}"]\n') + f"{self.pgn}\n\n"


class _Month(msgspec.Struct):
    """One monthly archive."""

    games: list[_ArchivedGame]


class _NoRedirects(HTTPRedirectHandler):
    """Keeps a request at the address that it was sent to."""

    def redirect_request(self, *args: object, **kwargs: object) -> None:
        return None


class ChessCom:
    """A client of the API. It makes every address from ``base_url``, and none from a reply."""

    def __init__(self, base_url: str, contact: str | None, say: Callable[[str], None]) -> None:
        if not re.fullmatch(r"https?://[!-~]+", base_url):
            raise UsageError(f"--chesscom-url: {base_url!r} is not an http or https address")
        if contact and not re.fullmatch(r"[ -~]{1,200}", contact):
            raise UsageError("--contact: give an e-mail address or a user name, in ASCII")
        self._base_url, self._say = base_url.rstrip("/"), say
        self._agent = f"chesseval/{version('chesseval')}"
        self._agent += f" (contact: {contact})" if contact else ""

    def download(self, user: str, folder: Path) -> list[Path]:
        """Return a PGN file for each month. Those that are whole in ``folder`` are kept."""
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,50}", user):
            raise UsageError(f"--chesscom: {user[:80]!r} is not a chess.com user name")
        user = user.lower()  # The API redirects any other spelling.
        months = set()
        for address in self._get(f"{user}/games/archives", _Archives).archives:
            month = _MONTH.fullmatch(address)
            if not month:
                raise DataUnavailable(f"chess.com lists no month in {one_line(address, 100)}")
            months.add(f"{month[1]}-{month[2]}")
        if not months:
            raise UsageError(f"--chesscom: {user} has no games: check the user's name")
        return [self._month(user, month, folder / user) for month in sorted(months)]

    def _month(self, user: str, month: str, folder: Path) -> Path:
        whole, unfinished = folder / f"{month}.pgn", folder / f"{month}.unfinished.pgn"
        if not whole.exists():
            path = whole if month < f"{datetime.now(UTC) - SETTLING:%Y-%m}" else unfinished
            self._say(f"fetching {user} {month}")
            games = self._get(f"{user}/games/{month.replace('-', '/')}", _Month).games
            with atomic_write(path) as file:
                file.write("".join(game.text() for game in games).encode())
            if path == unfinished:
                return unfinished
        unfinished.unlink(missing_ok=True)
        return whole

    def _get(self, path: str, shape: type[T]) -> T:
        url = f"{self._base_url}/player/{path}"
        for attempt in range(1, TRIES + 1):
            wait = 2.0 ** (attempt - 1)
            try:
                return msgspec.json.decode(self._read(url), type=shape)
            except HTTPError as error:
                error.close()
                problem = "; ".join(filter(None, [f"HTTP {error.code}", _HINTS.get(error.code)]))
                if error.code != 429 and error.code < 500:
                    raise DataUnavailable(f"cannot fetch {url}: {problem}") from None
                wait = _retry_after(error.headers.get("Retry-After", ""), wait)
            except (OSError, HTTPException) as error:
                problem = one_line(str(getattr(error, "reason", error)), 100)
            except (ValueError, RecursionError) as error:
                problem = one_line(str(error), 100)
                raise DataUnavailable(f"{url} is not chess.com's API: {problem}") from None
            if wait > MAX_WAIT:
                problem += f", and it asks to be left for {wait:,.0f} s"
            if wait > MAX_WAIT or attempt == TRIES:
                break
            self._say(f"{problem}: asking again in {wait:.0f} s")
            time.sleep(wait)
        raise DataUnavailable(f"cannot fetch {url}: {problem}. The same command carries on later")

    def _read(self, url: str) -> bytes:
        request = Request(url, headers={"User-Agent": self._agent, "Accept": "application/json"})
        with build_opener(_NoRedirects).open(request, timeout=TIMEOUT) as response:
            content: bytes = response.read(MAX_REPLY + 1)
            if len(content) > MAX_REPLY:
                raise ValueError(f"the reply is larger than {MAX_REPLY >> 20} MiB")
            if response.length:
                raise ConnectionError("the reply was cut short")
        return content


def _retry_after(header: str, default: float) -> float:
    """Return the seconds to wait, from a header that holds either seconds or a date."""
    if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", header.strip()):
        return float(header)
    try:
        return max((parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds(), 0)
    except (TypeError, ValueError):
        return default
