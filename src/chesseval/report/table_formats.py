"""Tables of all models as text, Markdown, CSV and LaTeX."""

import csv
import io
from collections.abc import Callable, Iterator

from chesseval.core.attempt import CORRECT, Score
from chesseval.core.text import count, dollars, one_line
from chesseval.report import markdown
from chesseval.report.checkpoints import STEP, curve_notes
from chesseval.report.export import csv_cell
from chesseval.report.table import ModelRow, ScoreCell, ScoreTable
from chesseval.report.text import aligned, score_text, variant_facts, wrapped
from chesseval.stats.intervals import MIN_GROUPS, percent

_CSV_COLUMNS = (
    *("n", "attempts", "correct", "estimate", "low", "high", "rank_low", "rank_high"),
    *("cost_usd", "no_answer", "placed"),
)
_CURVE_WIDTH = 50
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # After a row's end, these would be its arguments.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def title(table: ScoreTable) -> str:
    direction = ["lower is better"] if table.score.better == "lower" else []
    metric = [table.metric, *direction] if table.metric != CORRECT else []
    items = count(table.items, "common item" if len(table.rows) > 1 else "item")
    items = items if table.shares_items or len(table.rows) == 1 else "each model's own items"
    return one_line(f"{table.suite}: {', '.join([items, *metric, *variant_facts(table.variant)])}")


def notes(table: ScoreTable) -> list[str]:
    """Return how to read the table, and then what is amiss with its rows."""
    said = []
    if _is_ranked(table):
        said += ["Ranks are ranges, by paired tests that allow for the number of pairs (95%)."]
    if table.metric == CORRECT and any(0 < row.groups < MIN_GROUPS for row in table.rows):
        said += [f"With fewer than {MIN_GROUPS} groups of items, there are counts and no rate."]
    of_sections = (note for section in table.sections for note in section.notes)
    return [*said, *curve_notes(table.curves, table.score), *table.notes, *of_sections]


def text_lines(tables: list[ScoreTable]) -> Iterator[str]:
    for table in tables:
        yield title(table)
        yield from (f"  {line}" for line in aligned(_totals(table)))
        yield from (f"  {line}".rstrip() for line in _curve_lines(table))
        for rows in _further(table):
            yield from ("", *(f"  {line}" for line in aligned(rows)))
        yield ""
        for note in notes(table):
            first, *rest = wrapped(note)
            yield from (f"  {first}", *(f"    {line}" for line in rest))
        yield ""


def markdown_lines(tables: list[ScoreTable]) -> Iterator[str]:
    for table in tables:
        yield from (f"### {markdown.text(title(table))}", "")
        for rows in (_totals(table), *_further(table)):
            yield from (*markdown.table([list(map(markdown.text, row)) for row in rows]), "")
        yield from (*(f"- {markdown.text(note)}" for note in notes(table)), "")


def latex_lines(tables: list[ScoreTable]) -> Iterator[str]:
    yield r"% Needs \usepackage{booktabs,graphicx}"
    for table in tables:
        yield from (r"\begin{table}", r"\centering\small")
        yield rf"\caption{{{_latex(' '.join([f'{title(table)}.', *notes(table)]))}}}"
        for header, *rows in (_totals(table), *_further(table)):
            yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
            yield rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}"
            lines = [rf"{' & '.join(map(_latex, row))} \\" for row in (header, *rows)]
            yield from (r"\toprule", lines[0], r"\midrule", *lines[1:], r"\bottomrule")
            yield r"\end{tabular}}\par\medskip"
        yield from (r"\end{table}", "")


def csv_lines(tables: list[ScoreTable]) -> Iterator[str]:
    """Yield a row for each model, with rates from 0 to 1, and columns for each category."""
    names = sorted({name for table in tables for row in table.rows for name in row.categories})
    parts = ("n", "correct", "estimate", "low", "high")
    has_curves = any(table.curves for table in tables)
    header = ["suite", "metric", "model", *_CSV_COLUMNS, "options"]
    header += ["step", "first_fall"] * has_curves
    is_rated = any(table.leaderboard for table in tables)
    caveats = list(dict.fromkeys(c for table in tables for row in table.rows for c in row.caveats))
    header += ["rating", "rating_low", "rating_high"] * is_rated
    header += [title.replace(" ", "_") for title in caveats]
    rows: list[list[object]] = [[*header, *(f"{name}.{part}" for name in names for part in parts)]]
    rows += (
        [table.suite, table.metric, row.model]
        + [getattr(row, column) for column in _CSV_COLUMNS]
        + [", ".join(variant_facts(table.variant))]
        + [row.settings.get(STEP), any(c.fell_at == row.model for c in table.curves)] * has_curves
        + [getattr(row.rating, part, None) for part in ("value", "low", "high")] * is_rated
        # A spreadsheet would take 3/12 for a date.
        + [row.caveats.get(title, "").replace("/", " of ") for title in caveats]
        + [getattr(row.categories.get(name), part, None) for name in names for part in parts]
        for table in tables
        for row in table.rows
    )
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(csv_cell, row) for row in rows)
    yield text.getvalue()


FORMATS: dict[str, Callable[[list[ScoreTable]], Iterator[str]]] = {
    "text": text_lines,
    "markdown": markdown_lines,
    "csv": csv_lines,
    "latex": latex_lines,
}


def _totals(table: ScoreTable) -> list[list[str]]:
    """Return a header and the rows, without the columns in which no model has anything."""
    rows, is_correct = table.rows, table.metric == CORRECT
    estimate = "rate" if is_correct else table.metric
    columns = {
        "model": [row.model for row in rows],
        "step": [row.settings.get(STEP, "") * bool(table.curves) for row in rows],
        "rank": [_rank(row) * _is_ranked(table) for row in rows],
        **rating_columns(table),
        "correct": [f"{row.correct}/{row.attempts}" * is_correct for row in rows],
        "attempts": [str(row.attempts) * (not is_correct) for row in rows],
        f"{'weighted ' * table.is_weighted}{estimate} (95%)": [
            _estimate(row, table) * row.covers_table for row in rows
        ],
        "no answer": [str(row.no_answer) * any(r.no_answer for r in rows) for row in rows],
        "cost": [_cost(row) for row in rows],
    }
    for name in sorted({name for row in rows for name in row.means}):
        means = (row.means.get(name) for row in rows)
        columns[name] = ["-" if mean is None else score_text(mean, Score()) for mean in means]
    kept = ([name, *cells] for name, cells in columns.items() if any(cells))
    return [list(row) for row in zip(*kept, strict=True)]


def rating_columns(table: ScoreTable) -> dict[str, list[str]]:
    """Return by title the cells of the ratings, and of what must stand beside them."""
    if not table.leaderboard:
        return {}
    titles = dict.fromkeys(title for row in table.rows for title in row.caveats)
    return {f"{table.leaderboard.title} (95%)": [str(row.rating or "-") for row in table.rows]} | {
        title: [row.caveats.get(title, "-") for row in table.rows] for title in titles
    }


def _further(table: ScoreTable) -> list[list[list[str]]]:
    """Return the tables below the totals, each with its title in its corner."""
    own = (
        [[section.title.lower(), *section.rows[0][1:]], *section.rows[1:]]
        for section in table.sections
        if section.rows
    )
    return list(filter(None, [_categories(table), *own]))


def _curve_lines(table: ScoreTable) -> Iterator[str]:
    """Draw each checkpoint's estimate and interval on one scale, a line for each step."""
    cells = {
        row.model: (row.low, row.estimate, row.high)
        for row in table.rows
        if row.covers_table
        and row.low is not None
        and row.high is not None
        and row.estimate is not None
        if table.metric != CORRECT or row.groups >= MIN_GROUPS
    }
    for curve in table.curves:
        drawn = {step: cells[model] for step, model in curve.steps.items() if model in cells}
        values = [value for cell in drawn.values() for value in cell]
        least, most = min(values, default=0), max(values, default=0)
        if least == most:
            continue
        ends = [
            f"{percent(v)}%" if table.score.is_rate else score_text(v, table.score)
            for v in (least, most)
        ]
        rows = [
            [f"{curve.name} step".strip(), ends[0] + ends[1].rjust(_CURVE_WIDTH - len(ends[0]))]
        ]
        for step, cell in drawn.items():
            low, at, high = (round((_CURVE_WIDTH - 1) * (v - least) / (most - least)) for v in cell)
            bar = " " * low + "-" * (at - low) + "o" + "-" * (high - at)
            has_fallen = curve.fell_at == curve.steps[step]
            rows.append([step, bar.ljust(_CURVE_WIDTH) + ("  first fall" if has_fallen else "")])
        width = max(len(one_line(label)) for label, _ in rows)
        yield from ("", *(f"{one_line(label):<{width}}  {bar}" for label, bar in rows))


def _categories(table: ScoreTable) -> list[list[str]]:
    names = sorted({name for row in table.rows for name in row.categories})
    rows = [
        [row.model, *(_brief(row.categories.get(name), table) for name in names)]
        for row in table.rows
        if row.n
    ]
    return [["by category", *names], *rows] if len(names) > 1 else []


def _is_ranked(table: ScoreTable) -> bool:
    return sum(row.rank_low is not None for row in table.rows) > 1


def _rank(row: ModelRow) -> str:
    ranks = "-".join(str(rank) for rank in dict.fromkeys([row.rank_low, row.rank_high]) if rank)
    return f"({ranks})" if row.placed and ranks else ranks


def _cost(row: ModelRow) -> str:
    return "" if not row.n else "unknown" if row.cost_usd is None else dollars(row.cost_usd)


def _estimate(cell: ScoreCell, table: ScoreTable) -> str:
    if cell.estimate is None or (table.metric == CORRECT and cell.groups < MIN_GROUPS):
        return ""
    if cell.low is None or cell.high is None:
        return score_text(cell.estimate, table.score)
    if table.score.is_rate:
        return f"{percent(cell.estimate)}% ({percent(cell.low)}-{percent(cell.high)})"
    low, high = (score_text(bound, Score()) for bound in (cell.low, cell.high))
    return f"{score_text(cell.estimate, table.score)} ({low} to {high})"


def _brief(cell: ScoreCell | None, table: ScoreTable) -> str:
    if cell is None or cell.estimate is None:
        return "-"
    if table.metric != CORRECT:
        return _estimate(cell, table)
    counts, estimate = f"{cell.correct}/{cell.attempts}", _estimate(cell, table)
    return f"{counts}, {estimate}" if estimate else counts


def _latex(text: str) -> str:
    return one_line(text, 10_000).translate(_LATEX)
