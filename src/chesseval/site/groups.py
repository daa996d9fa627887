"""The sections of the home page: one for each table that ``chesseval table`` prints."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from chesseval.core.attempt import OWN_TESTS
from chesseval.core.leaderboard import Leaderboard, RatedPlayer
from chesseval.report import table_formats
from chesseval.report.table import ModelRow, ScoreTable, score_tables
from chesseval.report.text import number_text
from chesseval.site.folder import SiteDraft
from chesseval.site.models import ModelPage, facts_of
from chesseval.site.privacy import public, public_value
from chesseval.stats.intervals import MIN_GROUPS

DOWNLOADS = ("csv", "markdown", "latex")
_ROW_FIELDS = (
    *("attempts", "correct", "estimate", "rank_low", "rank_high", "placed"),
    *("cost_usd", "usd_per_attempt"),
)


def groups(draft: SiteDraft, models: list[ModelPage]) -> Iterator[dict[str, Any]]:
    """Yield the sections of one suite. Only the models of one section are ever compared."""
    if models[0].series.suite == OWN_TESTS:
        yield _group(draft, sorted(models, key=lambda model: model.label)) | {"table": None}
        return
    tables = score_tables([model.series for model in models])
    pools: list[list[RatedPlayer]] = []
    for table in sorted(tables, key=lambda table: (len(table.variant), -len(table.rows))):
        members = [_model_of(row, models) for row in table.rows]
        shown = _published(table, [model.label for model in members])
        facts = {"facts": facts_of(table.variant)}
        data = _table(draft, shown)
        board = table.leaderboard
        if board and len(board.players) > len(board.rows) and board.players not in pools:
            pools.append(board.players)
            data["sections"].append(_whole_pool(board))
        group = _group(draft, members)
        group["notes"] = [note for note in group["notes"] if note not in " ".join(data["notes"])]
        yield group | facts | {"table": data}


def _whole_pool(board: Leaderboard) -> dict[str, Any]:
    """Return a section of all the rated players, of whom some have no row in the table."""
    rows = [[public(p.name), str(p.rating), *p.caveats.values()] for p in board.players]
    header = ["", f"{board.title} (95%)", *board.players[0].caveats]
    return {"title": "All players in one pool", "rows": [header, *rows]}


def _group(draft: SiteDraft, members: list[ModelPage]) -> dict[str, Any]:
    first, labels = members[0], [model.label for model in members]
    svg = first.presenter.figure({model.label: model.series.results for model in members})
    return {
        "suite": first.series.suite,
        "facts": [],
        "extents": sorted({model.extent for model in members}),
        "labels": labels,
        "notes": [note for note in first.notes if all(note in m.notes for m in members)],
        "figure": draft.picture((first.series.suite, labels), svg),
    }


def _model_of(row: ModelRow, models: list[ModelPage]) -> ModelPage:
    return next(
        model
        for model in models
        if (model.series.place, model.series.latest.settings) == (row.place, row.settings)
        and row.model.startswith(model.series.model)
    )


def _published(table: ScoreTable, labels: list[str]) -> ScoreTable:
    """Return the table with the site's names for its models, and nothing that is private."""
    names = {row.model: label for row, label in zip(table.rows, labels, strict=True)}
    # A note begins with the models of which it is true, as in "ann; bob: …".
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    subject = re.compile(rf"(?:^|(?<=; ))(?:{any_name})(?=[;:] )")
    return replace(
        table,
        variant=public_value(table.variant),
        rows=[
            replace(row, model=names[row.model], settings=public_value(row.settings))
            for row in table.rows
        ],
        notes=[public(subject.sub(lambda name: names[name[0]], note)) for note in table.notes],
        sections=[replace(each, rows=public_value(each.rows)) for each in table.sections],
        curves=[
            replace(
                curve,
                name=public(curve.name),
                steps={public(step): names[model] for step, model in curve.steps.items()},
            )
            for curve in table.curves
        ],
    )


def _table(draft: SiteDraft, table: ScoreTable) -> dict[str, Any]:
    files = {name: "\n".join(table_formats.FORMATS[name]([table])).rstrip() for name in DOWNLOADS}
    return {
        "items": table.items,
        "shares_items": table.shares_items,
        "ratings": list(table_formats.rating_columns(table).items()),
        "sections": [{"title": each.title, "rows": each.rows} for each in table.sections],
        "is_weighted": table.is_weighted,
        "rows": list(map(_row, table.rows)),
        "notes": table_formats.notes(table),
        "downloads": draft.add("tables", (table.suite, [row.model for row in table.rows]), files),
    }


def _row(row: ModelRow) -> dict[str, Any]:
    has_rate = row.groups >= MIN_GROUPS and row.covers_table
    return {name: getattr(row, name) for name in _ROW_FIELDS} | {
        "rate": row.interval if has_rate else None,
        "means": {name: number_text(mean) for name, mean in row.means.items()},
    }
