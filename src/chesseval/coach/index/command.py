"""Index games, so that the coach can say what strong players did in a position.

Give PGN files or --chesscom to build an index, and --fen to query one.
"""

import argparse
import json
import sys
from pathlib import Path

import chess

from chesseval import UsageError
from chesseval.coach.index.lookup import GameIndex
from chesseval.toolkit import count, one_line

API = "https://api.chess.com/pub"
MAX_MERGED = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("pgn", nargs="*", type=Path, metavar="PGN", help="plain, .gz or .zst files, or folders")
    add("--folder", type=Path, default=Path("game-index"), help="the index (default: %(default)s)")
    add(
        "--player",
        action="append",
        default=[],
        metavar="NAME",
        help="only this player's moves; repeatable when building",
    )
    add(
        "--method",
        choices=["bitboards", "minilm"],
        help="build to find neighbours by the board (the default), or by the FEN's embedding",
    )
    add("--chesscom", action="append", default=[], metavar="USER", help="fetch games; repeatable")
    add("--chesscom-url", default=API, metavar="URL", help="the API (default: %(default)s)")
    add("--contact", help="your e-mail address or user name, which chess.com asks for")
    add("--fen", help="show what the index offers in this position")
    add("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    if bool(args.pgn or args.chesscom) == (args.fen is not None):
        raise UsageError("give either PGN files or --chesscom to build an index, or --fen to query")
    if args.fen is None:
        _build(args)
    else:
        _query(args)
    return 0


def _build(args: argparse.Namespace) -> None:
    from chesseval.coach.index.build import build
    from chesseval.coach.index.chesscom import ChessCom
    from chesseval.coach.index.sources import pgn_files
    from chesseval.coach.index.table import DOWNLOADS, check_writable

    check_writable(args.folder)
    files = pgn_files(args.pgn)
    for user in args.chesscom:
        site = ChessCom(args.chesscom_url, args.contact, _say)
        files += site.download(user, args.folder / DOWNLOADS)
    summary = build(files, args.folder, args.player, args.method or "bitboards", _say)
    if args.json:
        print(json.dumps(vars(summary)))
        return
    print(
        f"{args.folder}: {count(summary.moves, 'move')} by {count(summary.players, 'player')}, "
        f"from {count(summary.games, 'game')}"
    )
    for reason, number in summary.skipped.most_common():
        print(f"skipped {count(number, 'game')}: {reason}")
    for fault in summary.faults:
        print(f"  {fault}")
    for spellings in summary.merged[:MAX_MERGED]:
        print(f"one player: {one_line(' = '.join(spellings))}")
    if len(summary.merged) > MAX_MERGED:
        print(f"and {len(summary.merged) - MAX_MERGED:,} more, which --json lists")


def _query(args: argparse.Namespace) -> None:
    if args.method or len(args.player) > 1:
        raise UsageError("a query takes one --player at most, and the index's own --method")
    board = _board(args.fen)
    precedents = GameIndex(args.folder).query(board, *args.player)
    if args.json:
        rows = [
            vars(each) | {"move": each.move.uci(), "san": board.san(each.move)}
            for each in precedents
        ]
        print(json.dumps(rows))
        return
    for precedent in precedents:
        where = "here" if precedent.exact else f"{count(precedent.distance, 'square')} off"
        games = count(precedent.games, "game")
        print(f"{board.san(precedent.move):8}{games:>12}  {where:16}{precedent.example}")
    if not precedents:
        print("The index offers no move here.")


def _board(fen: str) -> chess.Board:
    try:
        board = chess.Board(fen)
    except ValueError as error:
        raise UsageError(f"--fen: {one_line(str(error), 200)}") from None
    if board.status() & ~chess.STATUS_INVALID_CASTLING_RIGHTS:
        raise UsageError(
            f"--fen: the position is impossible: {board.fen()}. Give one that a game can reach"
        )
    return board


def _say(progress: str) -> None:
    print(one_line(progress), file=sys.stderr)
