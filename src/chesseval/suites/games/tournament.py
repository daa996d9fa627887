"""Who scored what against whom."""

from collections.abc import Mapping

from chesseval.core.leaderboard import ModelResults
from chesseval.core.suite import Section
from chesseval.suites.games.performance import POINTS, Performance


def cross_table(rows: Mapping[str, ModelResults]) -> Section:
    """Return each row's points against each other model."""
    games = {
        label: list(filter(None, map(Performance.read, row.results))) for label, row in rows.items()
    }
    models = list(dict.fromkeys(row.model for row in rows.values()))
    table = [["", *(str(number) for number in range(1, len(models) + 1)), "points"]]
    for label, row in rows.items():
        cells = (_points([g for g in games[label] if g.opponent.name == name]) for name in models)
        table.append([f"{models.index(row.model) + 1} {label}", *cells, _points(games[label])])
    return Section(
        "Cross table", table, ["A cell has the row's points, out of its finished games."]
    )


def by_opponent(games: list[Performance]) -> Section:
    """Return one model's row of the cross table, with its colours apart."""
    rows = [["", "as White", "as Black", "points"]]
    for name in dict.fromkeys(game.opponent.name for game in games):
        own = [game for game in games if game.opponent.name == name]
        sides = ([game for game in own if game.colour == colour] for colour in ("white", "black"))
        rows.append([name, *map(_points, sides), _points(own)])
    return Section("By opponent", rows)


def _points(games: list[Performance]) -> str:
    points = [each for game in games if (each := POINTS[game.score]) is not None]
    return f"{sum(points):g}/{len(points)}" if games else "-"
