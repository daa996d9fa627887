"""Find the last moves of a position, verify certified tasks, or generate new ones."""

import argparse

from chesseval.cli.retro import generate, solve, verify

_ACTIONS = {"solve": solve, "verify": verify, "generate": generate}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    for name, action in _ACTIONS.items():
        summary = action.__doc__
        action.configure(
            actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        )


def main(args: argparse.Namespace) -> int:
    return int(_ACTIONS[args.action].main(args))
