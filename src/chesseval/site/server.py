"""Serve a site to this machine only."""

import sys
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote, urlsplit

from chesseval.core.errors import UsageError

LOOPBACK = "127.0.0.1"


class SiteServer(ThreadingHTTPServer):
    """Serves a site's folder to this machine only."""

    request_queue_size = 64  # A page asks for all its scripts at once.

    def __init__(self, folder: Path, port: int = 0) -> None:
        """Port 0 is any free one."""
        try:
            super().__init__((LOOPBACK, port), partial(_Handler, directory=str(folder)))
        except OSError as error:
            raise UsageError(
                f"cannot listen on port {port}: {error.strerror}. Give another --port, or none"
            ) from None

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.server_port}/"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A reader may leave in mid-load.
            super().handle_error(request, client_address)


class _Handler(SimpleHTTPRequestHandler):
    """Serves files, but no listing, no hidden file, and nothing under another host's name."""

    # Windows takes these from its registry, which may call a script plain text.
    extensions_map = {".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8"}

    def send_head(self) -> BinaryIO | None:
        # Another site could point its own name at this address, and so read the results.
        if self.headers.get("Host", "").partition(":")[0] not in (LOOPBACK, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN, f"Open this site at {LOOPBACK} or localhost")
            return None
        if "/." in unquote(urlsplit(self.path).path):  # Such as the .git of a published site.
            self.send_error(HTTPStatus.NOT_FOUND)
            return None
        return super().send_head()

    def list_directory(self, path: object) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")  # The port may serve other results tomorrow.
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the terminal quiet."""
