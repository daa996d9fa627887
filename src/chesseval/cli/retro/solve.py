"""List the endings that cannot be refuted, and say why the others fail."""

import argparse
import json
import random
import textwrap

import chess

from chesseval.core.arguments import whole_number
from chesseval.core.errors import UsageError
from chesseval.core.text import count
from chesseval.retro.certify import game_ending_with
from chesseval.retro.explain import tries
from chesseval.retro.lines import RetroLine
from chesseval.retro.position import read_placement, side_name
from chesseval.retro.search import DEFAULT_LIMITS, Limits, Solution, solve

_SHOWN = 20
"""Endings and false tries printed without ``--all``."""
_GAMES_SOUGHT = 5


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("placement", help="a FEN's first field; its second, if given, says who is to move")
    add("--last", type=whole_number(1, 100), default=1, metavar="K", help="plies to take back")
    add("--mover", choices=["white", "black"], help="who moved last (default: either)")
    for name, least, most, meaning in (
        ("depth", 0, 200, "plies of lookahead before an ending"),
        ("nodes", 1, 10**9, "positions to examine"),
        ("endings", 1, 10**6, "endings to list"),
    ):
        default = getattr(DEFAULT_LIMITS, name)
        text = f"the most {meaning} (default: {default})"
        add(f"--{name}", type=whole_number(least, most), default=default, metavar="N", help=text)
    add("--all", action="store_true", help="print every ending and every false try")
    add("--json", action="store_true", help='print {"complete": ..., "endings": [...]}')


def main(args: argparse.Namespace) -> int:
    try:
        board = read_placement(args.placement)
    except ValueError as error:
        raise UsageError(f"bad placement: {error}") from None
    to_move = "".join(args.placement.split()[1:2])
    last_mover = args.mover or {"w": "black", "b": "white"}.get(to_move)
    mover = None if last_mover is None else last_mover == "white"
    solution = solve(board, args.last, mover, Limits(args.depth, args.nodes, args.endings))
    if args.json:
        endings = [ending.spelled() for ending in solution.endings]
        print(json.dumps({"complete": solution.complete, "endings": endings}))
        return 0
    print(_diagram(board), end="\n\n")
    shown = None if args.all else _SHOWN
    proved = _print_endings(solution, shown)
    _print_tries(solution, shown)
    print(f"\n{_conclusion(solution, proved, args)}")
    return 0


def _diagram(board: chess.BaseBoard) -> str:
    ranks = [f"{8 - index}  {row}" for index, row in enumerate(str(board).splitlines())]
    white, black = (board.occupied_co[color].bit_count() for color in chess.COLORS)
    return "\n".join([*ranks, f"   a b c d e f g h   ({white}+{black})"])


def _print_endings(solution: Solution, shown: int | None) -> int:
    """Print them, and return how many were proved possible by a game."""
    proved = 0
    for ending in solution.endings[:shown]:
        print(f"{side_name(ending.last_mover)} moved last: {' '.join(ending.spelled())}")
        if len(solution.endings) > _GAMES_SOUGHT:
            continue
        print(f"  As retractions: {_retractions(ending)}")
        if game := game_ending_with(ending, random.Random(0)):
            proved += 1
            print(_wrap(f"Legal, by the game {_numbered(game)}"))
        else:
            print("  Not refuted, but no game was found: it may yet be illegal.")
    _print_rest(len(solution.endings), shown)
    return proved


def _retractions(ending: RetroLine) -> str:
    newest_first = enumerate(reversed(ending.spelled()))
    return " ".join(e if ply % 2 else f"-{ply // 2 + 1}.{e}" for ply, e in newest_first)


def _numbered(game: str) -> str:
    moves = enumerate(game.split())
    return " ".join(san if ply % 2 else f"{ply // 2 + 1}.{san}" for ply, san in moves)


def _print_tries(solution: Solution, shown: int | None) -> None:
    refuted, heading = list(tries(solution.refuted)), None
    for where, moves, reason in refuted[:shown]:
        if where != heading:
            print(f"\nNot {(heading := where)}:")
        print(_wrap(f"{moves}: {reason}"))
    _print_rest(len(refuted), shown)


def _print_rest(total: int, shown: int | None) -> None:
    if shown is not None and total > shown:
        print(f"… and {total - shown} more; --all prints them")


def _wrap(text: str) -> str:
    return textwrap.fill(
        text, 100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
    )


def _conclusion(solution: Solution, proved: int, args: argparse.Namespace) -> str:
    found = len(solution.endings)
    effort = f"({solution.nodes} positions examined, lookahead {args.depth} plies)"
    if not solution.complete:
        return f"Incomplete: --nodes or --endings cut the search at {found} standing {effort}."
    if not found:
        return f"No game ends in this position with such a last {count(args.last, 'ply')} {effort}."
    standing = "One ending stands" if found == 1 else f"{found} endings stand"
    return f"{standing}, {proved} proved by a game. Every other is refuted {effort}."
