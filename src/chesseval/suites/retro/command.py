"""Find the last moves of a position, verify certified tasks, or generate new ones."""

import argparse
import json
import random
import sys
import textwrap
from collections import Counter
from pathlib import Path

import chess

from chesseval.board.moves import side_name
from chesseval.core.arguments import whole_number
from chesseval.core.errors import UsageError
from chesseval.core.text import count, one_line
from chesseval.retro.certificates import tasks
from chesseval.retro.certificates.balance import balance
from chesseval.retro.certificates.certify import game_ending_with, with_forced_past
from chesseval.retro.certificates.checker import CertificateError, verify
from chesseval.retro.certificates.explain import as_retractions, ply_by_ply
from chesseval.retro.compose import generate
from chesseval.retro.engine.lines import RetroLine
from chesseval.retro.engine.position import Position, read_placement
from chesseval.retro.engine.search import DEFAULT_LIMITS, Limits, Solution, solve

_SHOWN = 20
"""Endings, and plies of a proof, that are printed without ``--all``."""
_GAMES_SOUGHT = 5
"""With more endings than this, no game is sought for any."""
_GAME_TRIES = 4
_SHORT_LINE = 4
"""Plies of the longest line that is named in full."""


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    for name, add_arguments, run in (
        ("solve", _configure_solve, _solve),
        ("verify", _configure_verify, _verify),
        ("generate", _configure_generate, _generate),
    ):
        action = actions.add_parser(
            name, help=run.__doc__, description=run.__doc__, allow_abbrev=False
        )
        add_arguments(action)
        action.set_defaults(run=run)


def main(args: argparse.Namespace) -> int:
    return int(args.run(args))


def _configure_solve(parser: argparse.ArgumentParser) -> None:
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


def _solve(args: argparse.Namespace) -> int:
    """List the endings that cannot be refuted, and say why the others fail."""
    try:
        board = read_placement(args.placement)
    except ValueError as error:
        raise UsageError(f"bad placement: {error}. Give the first field of a FEN") from None
    limits = Limits(args.depth, args.nodes, args.endings)
    solution = solve(board, args.last, _last_mover(args), limits)
    if args.json:
        endings = [ending.spelled() for ending in solution.endings]
        print(json.dumps({"complete": solution.complete, "endings": endings}))
        return 0
    print(_diagram(board), end="\n\n")
    if sides := list(balance(Position.of(board, chess.WHITE))):
        print("The balance:", *map(_wrap, sides), sep="\n", end="\n\n")
    shown = None if args.all else _SHOWN
    proved = _print_endings(solution, limits, shown)
    _print_tries(solution, shown)
    print(f"\n{_conclusion(solution, proved, args)}")
    return 0


def _last_mover(args: argparse.Namespace) -> chess.Color | None:
    """Return who moved last, by --mover or else by the FEN's side to move, if either says."""
    if args.mover:
        return chess.WHITE if args.mover == "white" else chess.BLACK
    fields = args.placement.split()
    return {"w": chess.BLACK, "b": chess.WHITE}.get(fields[1]) if len(fields) > 1 else None


def _diagram(board: chess.BaseBoard) -> str:
    ranks = [f"{8 - index}  {row}" for index, row in enumerate(str(board).splitlines())]
    white, black = (board.occupied_co[color].bit_count() for color in chess.COLORS)
    return "\n".join([*ranks, f"   a b c d e f g h   ({white}+{black})"])


def _print_endings(solution: Solution, limits: Limits, shown: int | None) -> int:
    """Print the endings, and return how many were proved possible by a game."""
    proved = 0
    for ending in solution.endings[:shown]:
        print(f"{side_name(ending.last_mover)} moved last: {' '.join(ending.spelled())}")
        if len(solution.endings) > _GAMES_SOUGHT:
            continue
        print(_wrap(f"As retractions: {as_retractions(ending)}"))
        longer = with_forced_past(ending, limits)
        if more := len(longer.events) - len(ending.events):
            print(
                f"  Before these, {count(more, 'ply')} more can have been played in one way only."
            )
        if game := game_ending_with(longer, random.Random(0), tries=_GAME_TRIES):
            proved += 1
            print(_wrap(f"Legal, by the game {_numbered(game)}"))
        else:
            print("  Not refuted, but no game was found: it may yet be illegal.")
    _print_rest(len(solution.endings), shown)
    return proved


def _numbered(game: str) -> str:
    moves = enumerate(game.split())
    return " ".join(san if ply % 2 else f"{ply // 2 + 1}.{san}" for ply, san in moves)


def _print_tries(solution: Solution, shown: int | None) -> None:
    """Print the refuted moves with their reasons, ply by ply."""
    plies = list(ply_by_ply(solution.refuted))
    for later, refuted in plies[:shown]:
        side = side_name(later.start.mover)
        where = (
            f"Before {_earliest(later)}, {side}" if later.events else f"On the last move, {side}"
        )
        print(f"\n{where} did not play:")
        for reason, moves in refuted.items():
            print(_wrap(f"{moves}: {reason}"))
    _print_rest(len(plies), shown)


def _earliest(line: RetroLine) -> str:
    """Name a long line by its earliest move."""
    if len(line.events) <= _SHORT_LINE:
        return as_retractions(line)
    dots = "." if len(line.events) % 2 else "..."
    return f"-{(len(line.events) + 1) // 2}{dots}{line.spelled()[0]}"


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


def _configure_verify(parser: argparse.ArgumentParser) -> None:
    text = "a folder that generate wrote (default: all that is shipped)"
    parser.add_argument("folder", nargs="?", type=Path, help=text)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _verify(args: argparse.Namespace) -> int:
    """Check every task's certificate. Exits 1 if one fails."""
    listed, certificates = list[tasks.RetroTask](), dict[str, tasks.Certificate]()
    for folder in [args.folder] if args.folder else [tasks.SHIPPED, tasks.BENCHMARK]:
        listed += tasks.load_tasks(folder)
        certificates |= tasks.load_certificates(folder)
    failures = {}
    for task in listed:
        try:
            if task.id not in certificates:
                raise CertificateError("it has no certificate")
            verify(task, certificates[task.id])
        except CertificateError as error:
            failures[task.id] = str(error)
    if args.json:
        print(json.dumps({"tasks": len(listed), "failures": failures}))
    else:
        for identifier, reason in failures.items():
            print(f"{one_line(identifier)}: {reason}")
        verified = [task for task in listed if task.id not in failures]
        print(f"{len(verified)}/{len(listed)} certificates hold{_counts_by_kind(verified)}")
    return 1 if failures else 0


def _counts_by_kind(listed: list[tasks.RetroTask]) -> str:
    counts = Counter((task.contract, task.tier) for task in listed)
    lines = []
    for (contract, tier), number in sorted(counts.items()):
        origin = f"tier {tier}" if tier else "published"
        lines.append(f"\n  {contract:6} {origin}: {number}")
    return "".join(lines)


def _configure_generate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, help="where to write tasks.jsonl and certificates.jsonl.gz")
    add("--seed", type=int, required=True, help="keep it secret for a private set")
    add(
        "--count",
        type=whole_number(1, 10_000),
        metavar="N",
        help="default: as many as are shipped of these tiers",
    )
    add("--contract", choices=["game", "suffix", "set"], help="only this kind")
    add(
        "--tier",
        type=int,
        action="append",
        choices=generate.USUAL_TIERS + generate.HARD_TIERS,
        help="a tier to make; repeat it for several (default: 1 to 4)",
    )
    add(
        "--time-limit",
        type=whole_number(0),
        default=generate.TIME_LIMIT,
        metavar="SECONDS",
        help="CPU time after which a task is left out (default: %(default)s)",
    )
    add("--force", action="store_true", help="replace the set that the folder holds")


def _generate(args: argparse.Namespace) -> int:
    """Make certified tasks. The same options give the same tasks. Exits 1 if one is left out."""
    orders = generate.orders(args.count, args.contract, args.tier or generate.USUAL_TIERS)
    if not orders:
        tier = args.tier[0]
        raise UsageError(f"--tier {tier} has no tasks with --contract {args.contract}: drop either")
    if args.folder.exists() and not args.folder.is_dir():
        raise UsageError(f"{args.folder} is not a folder: name a new one")
    if (args.folder / "tasks.jsonl").exists() and not args.force:
        raise UsageError(f"{args.folder} holds tasks already: name another folder, or give --force")
    certified: list[generate.Certified] = []
    try:
        for number, (recipe, serial) in enumerate(orders, 1):
            earlier = [task for task, _ in certified]
            if made := generate.make(recipe, serial, args.seed, args.time_limit, earlier):
                certified.append(made)
            news = made[0].id if made else f"no {recipe.theme} task within --time-limit"
            print(f"[{number}/{len(orders)}] {news}", file=sys.stderr)
    finally:
        # A whole set takes minutes: Ctrl-C keeps what is finished.
        if certified:
            tasks.save(args.folder, certified, args.seed)
    listed = [task for task, _ in certified]
    counts = _counts_by_kind(listed)
    print(f"Wrote {len(listed)}/{len(orders)} certified tasks to {args.folder}{counts}")
    return 1 if len(listed) < len(orders) else 0
