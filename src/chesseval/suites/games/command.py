"""Write a run's games as annotated PGN and figures, or analyse any PGN."""

import argparse
import asyncio
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

import chess
from chess.engine import EngineError
from msgspec.structs import replace

from chesseval.board.engine import Pool
from chesseval.board.evaluation import review
from chesseval.board.pgn import BadGame
from chesseval.cli import say, stored
from chesseval.core.arguments import whole_number
from chesseval.core.errors import ChessevalError, UsageError, unknown
from chesseval.core.files import atomic_write
from chesseval.core.text import count, one_line
from chesseval.report.archive import Archive, selector_of
from chesseval.report.series import Series
from chesseval.report.text import aligned, wrapped
from chesseval.suites.games import OPTIONS
from chesseval.suites.games.figure import figure, medians, medians_figure, with_evaluations
from chesseval.suites.games.performance import Performance
from chesseval.suites.games.pgn import from_pgn, is_game_file, records_in, to_pgn
from chesseval.suites.games.record import SUITE, Game
from chesseval.suites.games.standing import Standing

FORMAT = 1
MOST_PANELS = 12
MOST_SKIPS_NAMED = 5
DEPTH = OPTIONS["analysis_depth"].default

_ROUND_ROBIN_ITEM = re.compile(r"\w+-(?P<number>\d+)-vs-")


@dataclass
class Entrant:
    """One player of a collection: its games, and how many it could not finish."""

    games: list[tuple[int, chess.Color]] = field(default_factory=list)
    """The place of each in the collection, and this player's side in it."""
    errors: int = 0
    not_run: int = 0


@dataclass
class GameCollection:
    """The games that the command works on, and who played them."""

    games: list[Game] = field(default_factory=list)
    entrants: dict[str, Entrant] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)

    def add(self, game: Game, names: dict[chess.Color, str]) -> None:
        """Add a game, and count it for the player of each of these sides."""
        for side, name in names.items():
            self.entrants.setdefault(name, Entrant()).games.append((len(self.games), side))
        self.games.append(game)

    def without_mirrors(self) -> list[Game]:
        """Return the games, with those of a round robin once and not for each of their players."""
        games: dict[object, Game] = {}
        for place, game in enumerate(self.games):
            key: object = place
            if item := _ROUND_ROBIN_ITEM.match(game.tags.get("Item", "")):
                players = game.white.name, game.black.name
                key = item["number"], players, game.tags.get("Trial"), game.movetext()
            games.setdefault(key, game)
        return list(games.values())

    def performances(self) -> dict[str, list[Performance]]:
        """Return each player's games in numbers. Whoever has the most comes first."""
        ranked = sorted(self.entrants.items(), key=lambda entry: -len(entry[1].games))
        return {
            name: [Performance.of(self.games[place], side) for place, side in entrant.games]
            for name, entrant in ranked
        }


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = stored.SELECTORS
    parser.add_argument(
        "sources", nargs="*", metavar="SOURCE", help="PGN files, or selectors (default: last games)"
    )
    parser.add_argument("--all", action="store_true", help="every run, with like ones put together")
    stored.add_dir(parser)
    parser.add_argument(
        "-o", "--out", type=Path, help="where to write (default for a stored run: DIR/games)"
    )
    parser.add_argument(
        "--player", action="append", metavar="NAME", help="of the files: only these"
    )
    parser.add_argument(
        "--depth",
        type=whole_number(1, 30),
        metavar="N",
        help=f"evaluate afresh (default for files: {DEPTH})",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    files = [Path(source) for source in args.sources if is_game_file(source)]
    if files:
        if len(files) < len(args.sources) or args.all:
            raise UsageError("give either PGN files or stored runs")
        collection, out = _from_files(files, args.player), args.out
    else:
        collection, folder = _from_store(args)
        out = args.out or folder / "games"
    if out and (out / "games.pgn").resolve() in map(Path.resolve, files):
        raise UsageError(f"{out / 'games.pgn'} would be overwritten: give another --out")
    if files or args.depth:
        depth = args.depth or DEPTH
        collection.games = asyncio.run(_reviewed(collection.games, depth))
    players = collection.performances()
    written = list(_write(out, collection.without_mirrors(), players)) if out else []
    _print(collection, players, written, knows_retries=not files, as_json=args.json)
    return 0


def _from_files(files: list[Path], wanted: list[str] | None) -> GameCollection:
    collection, seen = GameCollection(), set[str]()
    for path in files:
        for record in records_in(path):
            try:
                game = from_pgn(record.game())
            except BadGame as error:
                collection.skipped.append(one_line(f"{path}:{error.line}: {error}", 1000))
                continue
            names = {side: game.player(side).name for side in (chess.WHITE, chess.BLACK)}
            seen.update(names.values())
            if wanted:
                names = {side: name for side, name in names.items() if name in wanted}
            if names:
                collection.add(game, names)
    if not seen:
        nothing = f"no games in {', '.join(map(str, files))}"
        raise UsageError("\n".join([*collection.skipped[:MOST_SKIPS_NAMED], nothing]))
    if missing := set(wanted or ()) - seen:
        raise unknown("player", min(missing), seen)
    return collection


def _from_store(args: argparse.Namespace) -> tuple[GameCollection, Path]:
    if args.player:
        raise UsageError("--player is for PGN files: name a stored model as a selector")
    collection = GameCollection()
    with stored.open_archive(args) as archive:
        selected = _select(archive, args)
        for series in selected:
            _add_series(collection, selector_of(series, selected), series, archive)
        if not collection.games:
            raise UsageError(
                f"no game in {archive.store.folder} matches and was played to its end: "
                "run the games suite, or name a PGN file"
            )
        return collection, archive.store.folder


def _select(archive: Archive, args: argparse.Namespace) -> list[Series]:
    runs = [run.id for run in archive.runs if SUITE in run.sizes]
    if not runs:
        raise UsageError(f"there are no games in {archive.store.folder}: see `chesseval run games`")
    selectors = args.sources or ["" if args.all else f"@{runs[-1]}"]
    return [
        series for text in selectors for series in archive.select(text) if series.suite == SUITE
    ]


def _add_series(collection: GameCollection, name: str, series: Series, archive: Archive) -> None:
    entrant = collection.entrants[name] = Entrant(not_run=series.not_run)
    for job, row in series.rows.items():
        attempt = archive.store.attempt(row.entry.run, job)
        if attempt.error:
            entrant.errors += 1
            continue
        game = Game.of(attempt)
        tags = {"Event": name, "Site": "chesseval", "Round": str(len(entrant.games) + 1)}
        tags |= {"Date": _date(archive, row.entry.run), "Item": job.item, "Trial": str(job.trial)}
        collection.add(replace(game, tags=game.tags | tags), {game.colour == "white": name})
    if not entrant.games:
        collection.skipped.append(one_line(f"{name}: none of its games was played to its end"))
        del collection.entrants[name]


def _date(archive: Archive, run: str) -> str:
    """Return the day on which a run began, as PGN writes it."""
    return archive.find_run(run).started[:10].replace("-", ".")


async def _reviewed(games: list[Game], depth: int) -> list[Game]:
    async def reviewed(game: Game) -> Game:
        return game.reviewed(await pool.run(partial(review, game.board(), depth)))

    with closing(Pool()) as pool:
        try:
            return await asyncio.gather(*map(reviewed, games))
        except EngineError as error:
            raise ChessevalError(f"Stockfish failed: {error}") from None


def _write(out: Path, games: list[Game], players: dict[str, list[Performance]]) -> Iterator[Path]:
    texts = {"games.pgn": "".join(map(to_pgn, games))}
    analysed = with_evaluations(players)
    if shown := dict(islice(analysed.items(), MOST_PANELS)):
        texts |= {"games.svg": figure(shown), "medians.svg": medians_figure(shown)}
    for name, text in texts.items():
        with atomic_write(out / name) as file:
            file.write(text.encode())
        yield out / name
    if len(analysed) > MOST_PANELS:
        say(f"the figures show {MOST_PANELS} players only")


def _print(
    collection: GameCollection,
    players: dict[str, list[Performance]],
    written: list[Path],
    *,
    knows_retries: bool,
    as_json: bool,
) -> None:
    sections = {
        name: _standing(games, collection.entrants[name]).section(knows_retries=knows_retries)
        for name, games in players.items()
    }
    if as_json:
        rows = {
            name: section.data | {"medians": medians(players[name])}
            for name, section in sections.items()
        }
        others = {"skipped": collection.skipped, "files": list(map(str, written))}
        stored.print_json({"format": FORMAT, "players": rows, **others})
        return
    for name, section in sections.items():
        notes = (line for note in section.notes for line in wrapped(note))
        print(one_line(name), one_line(section.title), *aligned(section.rows), *notes, sep="\n  ")
        print()
    for reason in collection.skipped:
        print(f"left out: {reason}")
    for path in written:
        print(f"wrote {path}")


def _standing(games: list[Performance], entrant: Entrant) -> Standing:
    standing = Standing.of(games, entrant.errors)
    if entrant.not_run:
        note = f"Incomplete, so not rated: {count(entrant.not_run, 'game')} not played."
        standing = replace(standing, rating=None, notes=[note, *standing.notes])
    return standing
