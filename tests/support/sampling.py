"""Draw samples from a real matrix of outcomes, to see how often their intervals are right."""

import gzip
import json
from statistics import fmean
from types import SimpleNamespace

from chesseval import Item
from chesseval.core.sampling import Selection, asking_order, sample
from chesseval.report.basis import Basis
from chesseval.stats.intervals import rate


def real_matrix(data):
    """Return lang-chess's items, and each model's outcomes by id.

    Its tasks are equal in size, so each is split by the men on the board into unequal task types.
    """
    with gzip.open(data / "results" / "langchess_25x1600.jsonl.gz") as file:
        rows = {str(number): json.loads(line) for number, line in enumerate(file)}
    items = []
    for name, row in rows.items():
        men = sum(map(str.isalpha, row["fen"].split()[0]))
        stage = sum(men > most for most in (8, 13, 28))
        items.append(
            Item(name, task_type=f"{row['task']}-{stage}", category=row["task"], group=row["fen"])
        )
    models = rows["0"]["correct"]
    return items, {m: {name: row["correct"][m] for name, row in rows.items()} for m in models}


def coverage(items, outcomes, draws, per_type=None, limit=None):
    """Return the share of intervals that hold the true rate, the mean error, and the mean width."""
    truth = {model: fmean(own.values()) for model, own in outcomes.items()}
    held, errors, widths = [], [], []
    for seed in range(draws):
        ids = (
            sample(items, per_type, seed)
            if per_type
            else {i.id for i in asking_order(items, seed)[:limit]}
        )
        drawn = [
            SimpleNamespace(item=i.id, task_type=i.task_type, group=i.group)
            for i in items
            if i.id in ids
        ]
        basis = Basis.of(drawn, [Selection.of(items, ids, seed)])
        for model, own in outcomes.items():
            found = rate(basis.observations(drawn, lambda r, own=own: own[r.item]), fewest=1)
            held.append(found.low <= truth[model] <= found.high)
            errors.append(found.value - truth[model])
            widths.append(found.high - found.low)
    return fmean(held), fmean(errors), fmean(widths)
