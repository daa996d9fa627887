"""Play in a browser, with the coach beside the board. Only this machine can."""

import argparse
import signal
import sys
import threading
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from chesseval.toolkit import number, whole_number

if TYPE_CHECKING:
    from chesseval.coach.page.state import PageState


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", metavar="SPEC", help="the coach, or a model for it (default: the coach alone)")
    add(
        "--opponent",
        metavar="SPEC",
        action="append",
        default=[],
        help="another model to play; repeatable",
    )
    add("--games", metavar="DIR", type=Path, help="a game index, from `chesseval coach index`")
    add("--texts", metavar="DIR", type=Path, help="texts for the tutor, beside its primer")
    add("--openings", metavar="PATH", type=Path, help="a table of named openings, or a folder")
    add(
        "--budget",
        metavar="USD",
        type=number(0, 10**6),
        help="the most that the page may spend",
    )
    add("--dir", type=Path, help="where games and calls are kept (default: in your data folder)")
    add("--port", type=whole_number(0, 65_535), default=0, help="default: any free one")
    add("--no-browser", action="store_true", help="only print the address")


def main(args: argparse.Namespace) -> int:
    from platformdirs import user_data_path

    from chesseval import Session, UsageError
    from chesseval.coach.page.models import model_choices, prepared
    from chesseval.coach.page.server import PageServer
    from chesseval.coach.page.state import PageState

    folder = args.dir or user_data_path("chesseval") / "coach"
    with ExitStack() as afterwards, Session(folder, budget=args.budget) as session:
        try:
            choices = model_choices(
                session,
                args.model,
                args.opponent,
                games=args.games,
                texts=args.texts,
                openings=args.openings,
            )
            if sys.stderr.isatty():
                print("loading the coach", file=sys.stderr)
            choices = prepared(session, choices)
        except UsageError as error:  # The checks are a pytest run's, whose options have a prefix.
            raise UsageError(str(error).replace("--chess-", "--")) from None
        state = PageState(session, choices, args.budget)
        with PageServer(state, args.port) as server, suppress(KeyboardInterrupt):
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that replies are stored.
            afterwards.callback(_leave, state, folder)
            print(*state.notices, f"serving {server.url} (Ctrl-C stops)", sep="\n", flush=True)
            if not args.no_browser:  # A browser in the terminal does not return.
                threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
            with suppress(KeyboardInterrupt):
                server.wait()
            if state.is_busy:
                print("waiting to store the calls in flight (Ctrl-C abandons them)", flush=True)
    return 0


def _leave(state: "PageState", folder: Path) -> None:
    # All is stored. Python still waits for a model that is loading, and Ctrl-C may end that.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    print(f"spent {state.spent}; the calls are in {folder}", flush=True)
