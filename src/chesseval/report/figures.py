"""Figures of a table of models, drawn with matplotlib."""

import math
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import cycle, pairwise
from operator import itemgetter
from textwrap import fill
from typing import NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter
from matplotlib.transforms import Affine2D, Bbox

from chesseval.core.attempt import CORRECT, Score
from chesseval.core.leaderboard import UNKNOWN, RatedPlayer
from chesseval.core.text import one_line
from chesseval.report.archive import UNSET
from chesseval.report.checkpoints import STEP, Curve, curve_notes
from chesseval.report.factor import ordered_values, without_key
from chesseval.report.table import ModelRow, ScoreCell, ScoreTable
from chesseval.report.table_formats import title
from chesseval.report.text import mean_text

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
"""Okabe and Ito's, which colour-blind readers can tell apart. Markers differ too, for print."""
MARKERS = "osD^vP<X"
WIDTH = 6.5
"""Inches: the text of a page."""
_POINTS_PER_INCH = 72
_MARK_RADIUS, _LABEL_GAP, _LABEL_STEP = 4, 7, 3
"""In points: the room kept for a mark, from it to its label, and between a label's places."""
_LEADER = {"arrowstyle": "-", "color": "0.6", "linewidth": 0.5, "shrinkA": 0, "shrinkB": 3}
"""The line from a mark to a label that is not level with it."""
_ROW_HEIGHT = 0.17
"""Inches: enough for one line of labels."""

_CAPTIONED = ("paper's", "part of the suite", "WARNING", "INCOMPLETE")
"""Words of the table's notes that a figure must repeat."""

Label = tuple[str, float, float]
"""A name, and the coordinates of its mark."""


class _Place(NamedTuple):
    """Where a label may stand, in points."""

    offset: tuple[int, int]
    """From its mark."""
    box: Bbox


def style() -> AbstractContextManager[None]:
    """Return the settings under which figures are drawn and saved."""
    return rc_context(
        {
            "font.size": 8,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "text.parse_math": False,  # A name with two dollar signs is no formula.
            "pdf.fonttype": 42,  # Publishers refuse Type 3.
            "svg.fonttype": "none",
            "svg.hashsalt": "chesseval",
            "savefig.dpi": 300,
        }
    )


def cost_figure(table: ScoreTable) -> Figure | None:
    """Draw each model's score against its cost, with the frontier. None if no cost is known."""
    costs = {
        row.model: 1000 * row.usd_per_attempt
        for row in table.rows
        if row.usd_per_attempt is not None and row.covers_table
    }
    rows = [row for row in table.rows if row.model in costs]
    if not rows:
        return None
    unknown = [row.model for row in table.rows if row.n and row.usd_per_attempt is None]
    height = max(4.2, 1.2 + _ROW_HEIGHT * len(rows))  # Equal costs put all labels in one column.
    figure, axes = _figure(table, height, _not_shown("a price", unknown))
    paid = [cost for cost in costs.values() if cost]
    free = min(paid, default=1.0) / 10  # A logarithmic axis has no place for nothing.
    costs = {model: cost or free for model, cost in costs.items()}
    for row in rows:
        _marks(axes, [costs[row.model]], [row], COLOURS[0], "o")
    points = [(costs[row.model], row.estimate or 0) for row in rows if not row.placed]
    frontier = list(_frontier(points, table.score))
    if len(frontier) > 1:
        xs, ys = zip(*frontier, strict=True)
        name = "the best for the money"
        axes.step(xs, ys, "--", where="post", color=COLOURS[1], lw=1, zorder=1, label=name)
        figure.legend(loc="outside upper right", frameon=False)
    _cost_axis(axes, list(costs.values()), free)
    _label(axes, [(row.model, costs[row.model], row.estimate or 0) for row in rows])
    return figure


def _cost_axis(axes: Axes, costs: list[float], free: float) -> None:
    """Lay out a logarithmic axis of dollars, on which the place ``free`` stands for nothing."""

    def tick_text(cost: float, _: int) -> str:
        if cost == free:
            return "free"
        return f"${cost:.2f}" if 0.1 <= cost < 1 else f"${cost:,.6g}"

    ticks = [free] if free in costs else []
    if paid := [cost for cost in costs if cost != free]:
        round_costs = (digit * 10.0**power for power in range(-6, 7) for digit in (1, 3))
        ticks += (cost for cost in round_costs if min(paid) / 3 <= cost <= max(paid) * 3)
    axes.set_xscale("log")
    axes.set_xlim(min(costs) / 2, max(costs) * 3)
    axes.set_xticks(ticks)
    axes.xaxis.set_major_formatter(FuncFormatter(tick_text))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.tick_params(axis="x", which="minor", length=0)
    axes.set_xlabel("cost of 1,000 attempts, in US dollars (logarithmic)")


def _frontier(points: list[tuple[float, float]], score: Score) -> Iterator[tuple[float, float]]:
    """Yield the points that beat all that cost no more."""
    if not score.better:
        return
    sign = -1 if score.better == "lower" else 1
    best = -math.inf
    for cost, value in sorted(points, key=lambda point: (point[0], -sign * point[1])):
        if sign * value > best:
            best = sign * value
            yield cost, value


def task_type_figure(table: ScoreTable) -> Figure | None:
    """Draw a cell for each task type and model, with its counts. None if there is no result."""
    rows = [row for row in table.rows if row.n]
    types = sorted({name for row in rows for name in row.task_types})
    if not types:
        return None
    cells = [[row.task_types.get(name) for row in rows] for name in types]
    names = [one_line(row.model, 80) for row in rows]
    width = max(WIDTH, 3.4 + 0.42 * len(rows))
    height = 1.4 + _ROW_HEIGHT * len(types) + 0.04 * max(map(len, names))
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.add_subplot()
    shades = np.array([[cell and cell.estimate for cell in line] for line in cells], dtype=float)
    low = 0 if table.score.is_rate else None
    high = 1 if table.metric == CORRECT else None
    colours = "cividis_r" if table.score.better == "lower" else "cividis"
    image = axes.imshow(shades, cmap=colours, vmin=low, vmax=high, aspect="auto")
    is_light = image.to_rgba(shades)[..., 1] > 0.5
    for y, line in enumerate(cells):
        for x, cell in enumerate(line):
            if cell and cell.estimate is not None:
                ink = "black" if is_light[y, x] else "white"
                axes.text(
                    x, y, _cell_text(cell, table), color=ink, size=6, ha="center", va="center"
                )
    axes.set_xticks(range(len(rows)), names, rotation=45, ha="left", rotation_mode="anchor")
    axes.set_yticks(range(len(types)), [one_line(name, 50) for name in types], size=7)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    scale = PercentFormatter(1) if table.score.is_rate else None
    figure.colorbar(
        image,
        label=_measure(table, is_weighted=False),
        format=scale,
        shrink=min(1, 15 / len(types)),
    )
    absent = [row.model for row in table.rows if not row.n]
    _caption(figure, table, _not_shown("these items", absent))
    return figure


def _cell_text(cell: ScoreCell, table: ScoreTable) -> str:
    if table.metric == CORRECT:
        return f"{cell.correct}/{cell.attempts}"
    return mean_text(cell.estimate or 0, table.score)


def key_figure(table: ScoreTable, key: str) -> Figure | None:
    """Draw the score against a key or a tag, a line for each model. None if it has one value."""
    shown = [row for row in table.rows if row.n and row.covers_table]
    rows = [row for row in shown if key in row.settings]
    swept = {without_key(row.model, key) for row in rows}
    rows += [row for row in shown if key not in row.settings and row.model in swept]
    values = ordered_values([_value(row, key) for row in sorted(rows, key=lambda row: row.place)])
    if len(values) < 2:
        return None
    curves = table.curves if key == STEP else []
    if sum(len(curve.steps) for curve in curves) == sum(key in row.settings for row in table.rows):
        lines, names_each_mark = _lines_of_curves(rows, curves), False
    else:
        lines = _lines_by_name(rows, key, values)
        names_each_mark = len(lines) == len(rows) == len(values)
    if (
        names_each_mark
    ):  # Each value's model has a name of its own, and together they make one line.
        lines = {"": [row for [row] in lines.values()]}

    figure, axes = _figure(table, 3.8, " ".join(curve_notes(curves, table.score)))
    places = _key_axis(axes, key, values)
    span = max(places.values()) - min(places.values())
    drawn, labels = [], []
    for number, (line, colour, marker) in enumerate(
        zip(lines.values(), cycle(COLOURS), cycle(MARKERS))
    ):
        aside = 0.012 * span * (number - (len(lines) - 1) / 2)  # So that no interval hides another.
        xs = [places[_value(row, key)] + aside for row in line]
        ys = [row.estimate or 0 for row in line]
        drawn += axes.plot(xs, ys, f"-{marker}", c=colour, ms=4, lw=1)
        _marks(axes, xs, line, colour, marker)
        if names_each_mark:
            labels += [(row.model, x, y) for row, x, y in zip(line, xs, ys, strict=True)]
    for fall in (curve.first_fall for curve in curves):
        if fall and fall.step in places:
            axes.axvline(places[fall.step], color="0.9", linewidth=9, zorder=0)
    axes.margins(x=0.08)
    if any(lines):
        names = [one_line(name, 60) for name in lines]
        figure.legend(drawn, names, loc="outside right upper", frameon=False)
    _label(axes, labels)
    return figure


def _value(row: ModelRow, key: str) -> str:
    return row.settings.get(key, UNSET)


def _lines_of_curves(rows: list[ModelRow], curves: list[Curve]) -> dict[str, list[ModelRow]]:
    by_model = {row.model: row for row in rows}
    return {
        curve.name: [by_model[model] for model in curve.steps.values() if model in by_model]
        for curve in curves
    }


def _lines_by_name(rows: list[ModelRow], key: str, values: list[str]) -> dict[str, list[ModelRow]]:
    """Group the rows whose names differ only in the key, in the order of its values."""
    lines: dict[str, list[ModelRow]] = {}
    for row in sorted(rows, key=lambda row: values.index(_value(row, key))):
        lines.setdefault(without_key(row.model, key), []).append(row)
    return lines


def _key_axis(axes: Axes, key: str, values: list[str]) -> dict[str, float]:
    """Lay out an axis of a key's values, and return their places: by size, if all are numbers."""
    try:
        places = {value: float(value) for value in values}
    except ValueError:
        places, is_crowded = {value: float(place) for place, value in enumerate(values)}, False
    else:
        span = max(places.values()) - min(places.values())
        is_crowded = any(abs(b - a) < span / 14 for a, b in pairwise(places.values()))
    if not is_crowded:
        axes.set_xticks(list(places.values()), [one_line(value, 24) for value in values])
    axes.set_xlabel(one_line(key))
    return places


def rating_figure(table: ScoreTable) -> Figure | None:
    """Draw each player's rating with its interval, and a bound as an arrow. None without any."""
    board = table.leaderboard
    if board is None:
        return None
    players = [player for player in board.players if player.rating != UNKNOWN]
    if not players:
        return None
    figure = Figure(figsize=(WIDTH, 1.5 + 0.3 * len(players)), layout="constrained")
    axes = figure.add_subplot()
    ends = [end for p in players for end in (p.rating.low, p.rating.high) if end is not None]
    margin = max(100, (max(ends) - min(ends)) / 10)
    left, right = min(ends) - margin, max(ends) + margin
    for y, player in enumerate(players):
        value, low, high = player.rating.value, player.rating.low, player.rating.high
        if low is not None and high is not None:
            axes.hlines(y, low, high, color=COLOURS[0], linewidth=1.2)
        if value is not None:
            axes.plot([value], [y], "o", color=COLOURS[0], ms=4.5)
        elif low is None or high is None:
            end, edge, head = (high, left, "<") if low is None else (low, right, ">")
            axes.plot(
                [end or 0, edge], [y, y], f":{head}", markevery=[1], c=COLOURS[1], ms=5, lw=1.2
            )
            axes.plot([end or 0], [y], "|", color=COLOURS[1], ms=7)
    axes.set_yticks(range(len(players)), [one_line(player.name, 45) for player in players])
    axes.set_ylim(len(players) - 0.5, -0.5)
    beside = axes.secondary_yaxis("right")
    beside.set_ticks(range(len(players)), list(map(_rating_text, players)), size=6.5)
    beside.tick_params(length=0)
    beside.spines[:].set_visible(False)
    axes.grid(axis="x", color="0.9", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.set_xlabel(f"{board.title}, with 95% intervals")
    # A pool also has players from other tables, so this table's title would not describe it.
    is_pool = len(board.players) > len(board.rows)
    notes = [f"All players of {table.suite}, in one pool." if is_pool else f"{title(table)}."]
    notes.append(_not_shown("a rating", [p.name for p in board.players if p not in players]))
    if any(player.rating.value is None for player in players):
        notes.append("An arrow starts at a bound.")
    _write_below(figure, [*notes, *board.notes])
    return figure


def _rating_text(player: RatedPlayer) -> str:
    """Return a rating with its caveats, but for those that count nothing."""
    caveats = [f"{title} {n}" for title, n in player.caveats.items() if not n.startswith("0/")]
    return "\n".join(filter(None, [str(player.rating), ", ".join(caveats)]))


def _not_shown(lack: str, models: list[str]) -> str:
    return f"Not shown, for lack of {lack}: {', '.join(models)}." if models else ""


def _figure(table: ScoreTable, height: float, note: str) -> tuple[Figure, Axes]:
    """Return a captioned figure, whose vertical axis is the table's score."""
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    axes = figure.add_subplot()
    axes.set_ylabel(f"{_measure(table, is_weighted=table.is_weighted)}, with 95% intervals")
    axes.grid(axis="y", color="0.9", linewidth=0.6)
    axes.set_axisbelow(True)
    if table.score.is_rate:
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if any(row.placed and row.covers_table for row in table.rows):
        note = f"A hollow mark has fewer items. {note}"
    lacking = [row.model for row in table.rows if not row.covers_table]
    _caption(figure, table, f"{note} {_not_shown('some task types', lacking)}")
    return figure, axes


def _caption(figure: Figure, table: ScoreTable, note: str) -> None:
    """Write below a figure what it rests on, for it will be shown without its table."""
    notes = [each for each in table.notes if any(words in each for words in _CAPTIONED)]
    _write_below(figure, [f"{title(table)}.", note, *notes])


def _write_below(figure: Figure, sentences: list[str]) -> None:
    text = one_line(" ".join(sentences), 900)
    figure.supxlabel(fill(text, 125), x=0.01, ha="left", size=6.5, color="0.3")


def _measure(table: ScoreTable, *, is_weighted: bool) -> str:
    unit = f" ({table.score.unit})" if table.score.unit else ""
    weighted = ", weighted by task type" if is_weighted else ""
    return one_line(f"{table.metric.replace('_', ' ')}{unit}{weighted}")


def _marks(axes: Axes, xs: list[float], rows: list[ModelRow], colour: str, marker: str) -> None:
    for x, row in zip(xs, rows, strict=True):
        if row.low is not None and row.high is not None:
            axes.vlines(x, row.low, row.high, color=colour, linewidth=0.8, alpha=0.55)
        face = "white" if row.placed else colour
        axes.plot([x], [row.estimate or 0], marker, color=colour, markerfacecolor=face, ms=4.5)


def _label(axes: Axes, labels: list[Label]) -> None:
    """Write each name as near to its mark as it can stand clear of the others.

    Models that have the same mark share one label, with a line for each.
    """
    names: dict[tuple[float, float], list[str]] = {}
    for name, x, y in labels:
        names.setdefault((round(x, 12), round(y, 12)), []).append(one_line(name, 60))
    FigureCanvasAgg(axes.figure).draw()
    to_points = Affine2D().scale(_POINTS_PER_INCH / axes.figure.dpi)
    frame = axes.get_window_extent().transformed(to_points)
    marks = {point: (axes.transData + to_points).transform(point) for point in names}
    taken = [Bbox([mark, mark]).padded(_MARK_RADIUS) for mark in marks.values()]
    for point in sorted(names, key=lambda point: -len(names[point])):
        annotate = partial(axes.annotate, xy=point, textcoords="offset points", in_layout=False)
        text = annotate("\n".join(names[point]), xytext=(0, 0), va="center", size=7)
        text.set_bbox({"facecolor": "white", "alpha": 0.7, "pad": 0.3, "linewidth": 0})
        width, height = text.get_window_extent().transformed(to_points).size
        places = _places(marks[point], width, height, frame)
        (across, up), box = _clearest(places, frame, taken)
        text.set(position=(across, up), ha="left" if across > 0 else "right")
        taken.append(box)
        if up:
            annotate("", xytext=(across, up), arrowprops=_LEADER, zorder=2)


def _places(mark: np.ndarray, width: float, height: float, frame: Bbox) -> Iterator[_Place]:
    """Yield the places for a label of this size, the nearest to its mark first.

    The left comes before the right, where the frontier leaves each mark.
    """
    x, y = mark
    for distance in range(0, round(frame.height), _LABEL_STEP):
        for up in (distance, -distance):
            for across, left in ((-_LABEL_GAP, -_LABEL_GAP - width), (_LABEL_GAP, _LABEL_GAP)):
                box = Bbox.from_bounds(x + left, y + up - height / 2, width, height)
                yield _Place((across, up), box.padded(0.5))


def _clearest(places: Iterable[_Place], frame: Bbox, taken: list[Bbox]) -> _Place:
    """Return the first place that is clear and inside the frame, or else the least bad one."""
    ranked = []
    for place in places:
        box = place.box
        covers_axes = box.x0 < frame.x0 or box.y0 < frame.y0 or box.y1 > frame.y1
        flaws = covers_axes, box.count_overlaps(taken), box.x1 > frame.x1
        if not any(flaws):
            return place
        ranked.append((flaws, place))
    return min(ranked, key=itemgetter(0))[1]
