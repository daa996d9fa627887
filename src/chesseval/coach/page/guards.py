"""Keep other sites and hosts from driving the page, which spends the user's money."""

import secrets

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

LOOPBACK = "127.0.0.1"
TOKEN_HEADER = "X-Coach-Token"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(token: str) -> Middleware:
    """Return the middleware that refuses other sites, and any action without the token."""

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        _check_origin(request)
        if request.method not in ("GET", "HEAD"):  # Those only fetch files that hold no secret.
            _check_action(request, token)
        return await handler(request)

    return middleware


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def _check_origin(request: web.Request) -> None:
    # Another site could point its own name at this address, and so pass for this origin.
    host = request.headers.get("Host", "")
    if host.partition(":")[0] not in (LOOPBACK, "localhost"):
        raise web.HTTPForbidden(text=f"open this page at {LOOPBACK} or localhost")
    is_own = request.headers.get("Origin", f"http://{host}") == f"http://{host}"
    # Another port of this machine is "same-site". An address that the user opens is "none".
    if not (is_own and request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")):
        raise web.HTTPForbidden(text="another site cannot use this page: paste its address")


def _check_action(request: web.Request, token: str) -> None:
    given = request.headers.get(TOKEN_HEADER, "")
    if not (given.isascii() and secrets.compare_digest(given, token)):
        raise web.HTTPForbidden(text="open the whole address that `chesseval coach serve` printed")
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="the request is not JSON")
