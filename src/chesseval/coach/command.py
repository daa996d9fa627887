"""Index games, fine-tune a model, or play with the coach at your side."""

import argparse
from importlib import import_module

COMMANDS = {
    "serve": "web.command",
    "index": "index.command",
    "pairs": "tuning.pairs_command",
    "train": "tuning.train_command",
}


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, path in COMMANDS.items():
        try:
            module = import_module(f"chesseval.coach.{path}")
        except ModuleNotFoundError:  # TEMPORARY
            continue
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(
            name, help=summary, description=module.__doc__, allow_abbrev=False
        )
        module.configure(command)
        command.set_defaults(run=module.main)


def main(args: argparse.Namespace) -> int:
    return int(args.run(args))
