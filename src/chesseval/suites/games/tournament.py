"""Who scored what against whom."""

from collections.abc import Iterable, Mapping

from chesseval.core.leaderboard import ModelResults
from chesseval.core.suite import Section
from chesseval.suites.games.performance import POINTS, Performance
from chesseval.suites.games.rated_games import StoredGames, other_side


def cross_table(rows: Mapping[str, ModelResults]) -> Section:
    """Return each model's points against each other. A game counts if either has it in its row."""
    stored = StoredGames(list(rows.values()))
    names = list(dict.fromkeys(stored.name_of(row, row.model) for row in rows.values()))
    games = {(game.white.name, game.black.name, game.occasion): game.points for game in stored}
    table = [["", *(str(number) for number in range(1, len(names) + 1)), "points"]]
    for number, name in enumerate(names, 1):
        own = [(black, points) for (white, black, _), points in games.items() if white == name]
        own += [
            (white, other_side(points))
            for (white, black, _), points in games.items()
            if black == name
        ]
        cells = (_out_of(points for met, points in own if met == other) for other in names)
        table.append([f"{number} {name}", *cells, _out_of(points for _, points in own)])
    return Section(
        "Cross table", table, ["A cell has the row's points, out of its finished games."]
    )


def by_opponent(games: list[Performance]) -> Section:
    """Return one model's row of the cross table, with its colours apart."""
    rows = [["", "as White", "as Black", "points"]]
    for name in dict.fromkeys(game.opponent.name for game in games):
        own = [game for game in games if game.opponent.name == name]
        as_white = [POINTS[game.score] for game in own if game.colour == "white"]
        as_black = [POINTS[game.score] for game in own if game.colour == "black"]
        rows.append([name, _out_of(as_white), _out_of(as_black), _out_of(as_white + as_black)])
    return Section("By opponent", rows)


def _out_of(results: Iterable[float | None]) -> str:
    games = list(results)
    finished = [points for points in games if points is not None]
    return f"{sum(finished):g}/{len(finished)}" if games else "-"
