"""Tables of all models as text, Markdown, CSV and LaTeX."""

import csv
import io
from collections.abc import Callable, Iterator

from chesseval.core.attempt import CORRECT, Score
from chesseval.core.leaderboard import UNKNOWN
from chesseval.core.text import count, dollars, one_line
from chesseval.report import markdown
from chesseval.report.checkpoints import STEP, curve_notes
from chesseval.report.export import csv_cell
from chesseval.report.table import ModelRow, ScoreCell, ScoreTable
from chesseval.report.text import aligned, number_text, score_text, variant_facts, wrapped
from chesseval.stats.intervals import MIN_GROUPS, Estimate, percent

_CSV_COLUMNS = (
    *("n", "attempts", "correct", "estimate", "low", "high", "rank_low", "rank_high"),
    *("cost_usd", "no_answer", "placed"),
)
_CSV_CATEGORY_COLUMNS = ("n", "correct", "estimate", "low", "high")
_CURVE_WIDTH = 50
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # After a row's end, these would be its arguments.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def title(table: ScoreTable) -> str:
    """Return the suite, the items, the score and the options that a table is about."""
    if len(table.rows) == 1:
        facts = [count(table.items, "item")]
    elif table.shares_items:
        facts = [count(table.items, "common item")]
    else:
        facts = ["each model's own items"]
    if table.metric != CORRECT:
        facts.append(table.metric)
        if table.score.better == "lower":
            facts.append("lower is better")
    facts += variant_facts(table.variant)
    return one_line(f"{table.suite}: {', '.join(facts)}")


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
        for rows in _tables_below(table):
            yield from ("", *(f"  {line}" for line in aligned(rows)))
        yield ""
        for note in notes(table):
            first, *rest = wrapped(note)
            yield from (f"  {first}", *(f"    {line}" for line in rest))
        yield ""


def markdown_lines(tables: list[ScoreTable]) -> Iterator[str]:
    for table in tables:
        yield from (f"### {markdown.text(title(table))}", "")
        for rows in (_totals(table), *_tables_below(table)):
            yield from (*markdown.text_table(rows), "")
        yield from (*(f"- {markdown.text(note)}" for note in notes(table)), "")


def latex_lines(tables: list[ScoreTable]) -> Iterator[str]:
    yield r"% Needs \usepackage{booktabs,graphicx}"
    for table in tables:
        yield from (r"\begin{table}", r"\centering\small")
        yield rf"\caption{{{_latex(' '.join([f'{title(table)}.', *notes(table)]))}}}"
        for header, *rows in (_totals(table), *_tables_below(table)):
            yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
            yield rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}"
            lines = [rf"{' & '.join(map(_latex, row))} \\" for row in (header, *rows)]
            yield from (r"\toprule", lines[0], r"\midrule", *lines[1:], r"\bottomrule")
            yield r"\end{tabular}}\par\medskip"
        yield from (r"\end{table}", "")


def csv_lines(tables: list[ScoreTable]) -> Iterator[str]:
    """Yield a row for each model, with rates from 0 to 1, and columns for each category."""
    rows = [row for table in tables for row in table.rows]
    categories = sorted({name for row in rows for name in row.categories})
    caveats = dict.fromkeys(caveat for row in rows for caveat in row.caveats)
    has_curves = any(table.curves for table in tables)
    has_ratings = any(table.leaderboard for table in tables)

    def cells(table: ScoreTable, row: ModelRow) -> Iterator[tuple[str, object]]:
        yield from (("suite", table.suite), ("metric", table.metric), ("model", row.model))
        yield from ((column, getattr(row, column)) for column in _CSV_COLUMNS)
        yield "options", ", ".join(variant_facts(table.variant))
        if has_curves:
            yield "step", row.settings.get(STEP)
            yield "first_fall", any(curve.fell_at == row.model for curve in table.curves)
        if has_ratings:
            rating = row.rating or UNKNOWN
            yield "rating", rating.value
            yield from (("rating_low", rating.low), ("rating_high", rating.high))
        for caveat in caveats:  # A spreadsheet would take 3/12 for a date.
            yield caveat.replace(" ", "_"), row.caveats.get(caveat, "").replace("/", " of ")
        for name in categories:
            for column in _CSV_CATEGORY_COLUMNS:
                yield f"{name}.{column}", getattr(row.categories.get(name), column, None)

    lines = [list(cells(table, row)) for table in tables for row in table.rows]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(csv_cell(header) for header, _ in lines[0])
    writer.writerows([csv_cell(value) for _, value in line] for line in lines)
    yield text.getvalue()


FORMATS: dict[str, Callable[[list[ScoreTable]], Iterator[str]]] = {
    "text": text_lines,
    "markdown": markdown_lines,
    "csv": csv_lines,
    "latex": latex_lines,
}


def _totals(table: ScoreTable) -> list[list[str]]:
    """Return a header and the rows, without the columns in which no model has anything."""
    rows = table.rows
    columns = {"model": [row.model for row in rows]}
    if table.curves:
        columns["step"] = [row.settings.get(STEP, "") for row in rows]
    if _is_ranked(table):
        columns["rank"] = list(map(_rank, rows))
    columns |= rating_columns(table)
    if table.metric == CORRECT:
        columns["correct"] = [f"{row.correct}/{row.attempts}" for row in rows]
    else:
        columns["attempts"] = [str(row.attempts) for row in rows]
    measure = "rate" if table.metric == CORRECT else table.metric
    header = f"weighted {measure} (95%)" if table.is_weighted else f"{measure} (95%)"
    columns[header] = [_estimate(row, table) if row.covers_table else "" for row in rows]
    if any(row.no_answer for row in rows):
        columns["no answer"] = [str(row.no_answer) for row in rows]
    columns["cost"] = list(map(_cost, rows))
    for name in sorted({name for row in rows for name in row.means}):
        means = (row.means.get(name) for row in rows)
        columns[name] = ["-" if mean is None else number_text(mean) for mean in means]
    kept = ([name, *cells] for name, cells in columns.items() if any(cells))
    return [list(row) for row in zip(*kept, strict=True)]


def rating_columns(table: ScoreTable) -> dict[str, list[str]]:
    """Return by title the cells of the ratings, and of what must stand beside them."""
    if not table.leaderboard:
        return {}
    columns = {f"{table.leaderboard.title} (95%)": [str(row.rating or "-") for row in table.rows]}
    for caveat in dict.fromkeys(caveat for row in table.rows for caveat in row.caveats):
        columns[caveat] = [row.caveats.get(caveat, "-") for row in table.rows]
    return columns


def _tables_below(table: ScoreTable) -> list[list[list[str]]]:
    """Return the tables below the totals, each with its title in its corner."""
    own = (
        [[section.title.lower(), *section.rows[0][1:]], *section.rows[1:]]
        for section in table.sections
        if section.rows
    )
    return list(filter(None, [_categories(table), *own]))


def _curve_lines(table: ScoreTable) -> Iterator[str]:
    """Draw each checkpoint's estimate and interval on one scale, a line for each step."""
    intervals = {
        row.model: row.interval
        for row in table.rows
        if row.interval and row.covers_table and not _has_counts_only(row, table)
    }
    for curve in table.curves:
        drawn = {step: intervals[m] for step, m in curve.steps.items() if m in intervals}
        least = min((interval.low for interval in drawn.values()), default=0)
        most = max((interval.high for interval in drawn.values()), default=0)
        if least == most:
            continue
        rows = [(f"{curve.name} step".strip(), _scale(least, most, table.score))]
        for step, interval in drawn.items():
            remark = "  first fall" if curve.fell_at == curve.steps[step] else ""
            rows.append((step, _bar(interval, least, most) + remark))
        width = max(len(one_line(label)) for label, _ in rows)
        yield from ("", *(f"{one_line(label):<{width}}  {bar}" for label, bar in rows))


def _scale(least: float, most: float, score: Score) -> str:
    """Return the line above the bars, with the value at each end."""
    left, right = (
        f"{percent(end)}%" if score.is_rate else score_text(end, score) for end in (least, most)
    )
    return left + right.rjust(_CURVE_WIDTH - len(left))


def _bar(interval: Estimate, least: float, most: float) -> str:
    """Draw an interval as ``---o---``, at its place on a scale."""
    low, middle, high = (
        round((_CURVE_WIDTH - 1) * (value - least) / (most - least))
        for value in (interval.low, interval.value, interval.high)
    )
    return (" " * low + "-" * (middle - low) + "o" + "-" * (high - middle)).ljust(_CURVE_WIDTH)


def _categories(table: ScoreTable) -> list[list[str]]:
    names = sorted({name for row in table.rows for name in row.categories})
    rows = [
        [row.model, *(_category_cell(row.categories.get(name), table) for name in names)]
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
    if not row.n:
        return ""
    return "unknown" if row.cost_usd is None else dollars(row.cost_usd)


def _has_counts_only(cell: ScoreCell, table: ScoreTable) -> bool:
    return table.metric == CORRECT and cell.groups < MIN_GROUPS


def _estimate(cell: ScoreCell, table: ScoreTable) -> str:
    if cell.estimate is None or _has_counts_only(cell, table):
        return ""
    interval = cell.interval
    if interval is None:
        return score_text(cell.estimate, table.score)
    if table.score.is_rate:
        return str(interval)
    low, high = number_text(interval.low), number_text(interval.high)
    return f"{score_text(cell.estimate, table.score)} ({low} to {high})"


def _category_cell(cell: ScoreCell | None, table: ScoreTable) -> str:
    if cell is None or cell.estimate is None:
        return "-"
    if table.metric != CORRECT:
        return _estimate(cell, table)
    counts, estimate = f"{cell.correct}/{cell.attempts}", _estimate(cell, table)
    return f"{counts}, {estimate}" if estimate else counts


def _latex(text: str) -> str:
    return one_line(text, 10_000).translate(_LATEX)
