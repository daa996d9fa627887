"""Show a results folder in a browser, or a site that is already built. Only this machine can."""

import argparse
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from chesseval.cli import site
from chesseval.core.arguments import whole_number
from chesseval.core.errors import UsageError
from chesseval.site.folder import is_site
from chesseval.site.server import SiteServer


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", nargs="?", type=Path, help="a built site (default: build one)")
    site.add_contents(parser)
    parser.add_argument(
        "--port", type=whole_number(0, 65_535), default=0, help="default: any free one"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def main(args: argparse.Namespace) -> int:
    if args.site and (args.dir or args.only or args.scoring):
        raise UsageError("a built site is served as it is, without --dir, --only or --scoring")
    if args.site and not is_site(args.site):
        raise UsageError(f"{args.site} is not a chesseval site: for results, give --dir")
    with tempfile.TemporaryDirectory(prefix="chesseval-") as scratch:
        folder = args.site or Path(scratch)
        with SiteServer(folder, args.port) as server:  # First, for a build can take minutes.
            if not args.site:
                print("building the site", flush=True)
                print(site.write(args, folder))
            _serve(server, browse=not args.no_browser)
    return 0


def _serve(server: SiteServer, *, browse: bool) -> None:
    with suppress(KeyboardInterrupt):
        print(f"serving {server.url} (Ctrl-C stops)", flush=True)
        if browse:  # A browser in the terminal does not return, and needs the server meanwhile.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()
