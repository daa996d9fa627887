"""Index games, fine-tune a model, or play with the coach at your side."""

import argparse

from chesseval.coach.index import command as index
from chesseval.coach.page import command as serve
from chesseval.coach.tuning import pairs_command, train_command

COMMANDS = {"serve": serve, "index": index, "pairs": pairs_command, "train": train_command}


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, module in COMMANDS.items():
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(
            name, help=summary, description=module.__doc__, allow_abbrev=False
        )
        module.configure(command)
        command.set_defaults(run=module.main)


def main(args: argparse.Namespace) -> int:
    return int(args.run(args))
