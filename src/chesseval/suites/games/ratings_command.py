"""Rate all players in one pool, from stored games or from any PGN."""

import argparse
from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path

import msgspec

from chesseval.cli import say, stored
from chesseval.core.arguments import number
from chesseval.core.errors import UsageError
from chesseval.core.text import count
from chesseval.report.text import aligned, wrapped
from chesseval.suites.games.pgn import is_game_file, records_in
from chesseval.suites.games.pool import PoolPlayer, RatingPool, rate_pool
from chesseval.suites.games.rated_games import RatedGame, StoredGames, from_text
from chesseval.suites.games.record import SUITE

FORMAT = 1


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = stored.SELECTORS
    parser.set_defaults(intermixed=True)
    add = parser.add_argument
    add("sources", nargs="*", metavar="SOURCE", help="selectors or PGN files (default: all games)")
    add(
        "--anchor",
        action="append",
        default=[],
        type=_anchor,
        metavar="NAME=RATING",
        help="fix a player's rating, in place of the ladder; repeatable",
    )
    stored.add_dir(parser)
    add("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    if len(dict(args.anchor)) < len(set(args.anchor)):
        raise UsageError("--anchor gives one player two ratings: leave one out")
    files = {Path(text).resolve(): Path(text) for text in args.sources if is_game_file(text)}
    selectors = [text for text in args.sources if not is_game_file(text)]
    games, notes = _stored(args, selectors) if selectors or not files else ([], [])
    pool = rate_pool(chain(games, *map(_games_in, files.values())), dict(args.anchor))
    pool.notes += notes
    if not pool.games:
        raise UsageError(" ".join(["no game between two players has a result.", *pool.notes]))
    if args.json:
        stored.print_json({"format": FORMAT, **msgspec.structs.asdict(pool)})
    else:
        print(*_lines(pool), sep="\n")
    for warning in pool.warnings:
        say(f"warning: {warning}")
    return 0


def _anchor(text: str) -> tuple[str, float]:
    name, _, rating = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=RATING, as in maia-1100=1100")
    return name.strip(), number(-10_000, 10_000)(rating)


def _stored(args: argparse.Namespace, selectors: list[str]) -> tuple[list[RatedGame], list[str]]:
    """Return the stored games that the selectors name, and what is missing from them."""
    with stored.open_archive(args) as archive:
        selected = [series for series in archive.select_all(selectors) if series.suite == SUITE]
        if not selected:
            raise UsageError(
                f"there are no such games in {archive.store.folder}: see `chesseval run games`. "
                "Puzzle ratings are in `chesseval table`"
            )
        games = StoredGames([series.model_results() for series in selected])
    notes = []
    if games.failed:
        notes.append(f"Left out, because a call failed: {count(games.failed, 'attempt')}.")
    if unfinished := dict.fromkeys(series.model for series in selected if series.not_run):
        notes.append(
            f"INCOMPLETE: {'; '.join(unfinished)}: only the games before the first gap in the "
            "order of asking count, for the short ones end first."
        )
    return list(games), notes


def _games_in(path: Path) -> Iterator[RatedGame]:
    games = map(from_text, records_in(path))
    first = next(games, None)
    if first is None:
        raise UsageError(f"{path}: it holds no game in PGN: name a PGN file, or stored results")
    yield from chain([first], games)


def _lines(pool: RatingPool) -> Iterator[str]:
    yield f"{count(pool.games, 'game')} of {count(len(pool.players), 'player')}"
    for group, players in groupby(pool.players, lambda player: player.group):
        if len(pool.scales) > 1 or not group:
            yield from ("", f"group {group}" if group else "without a finished game")
        yield from (f"  {line}" for line in aligned(_rows(list(players))))
        scale = f"Ratings have 95% intervals. {pool.scales[group - 1]}" if group else ""
        yield from (f"  {line}" for line in wrapped(scale))
    yield ""
    for note in (f"White's advantage is {pool.white_advantage}.", *pool.notes):
        yield from wrapped(note)


def _rows(players: list[PoolPlayer]) -> list[list[str]]:
    rated = [player.rated for player in players]
    columns = {
        "player": [player.name for player in players],
        "rating": [str(player.rating) for player in rated],
        "results": [f"+{player.wins} ={player.draws} -{player.losses}" for player in players],
    }
    if any(player.unfinished for player in players):
        columns["unfinished"] = [str(player.unfinished) for player in players]
    columns |= {title: [player.caveats[title] for player in rated] for title in rated[0].caveats}
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]
