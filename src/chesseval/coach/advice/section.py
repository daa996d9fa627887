"""The suite's part of a report: agreement and centipawn loss, by phase."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean, median
from typing import Any

from chesseval import Outcome, Result, Section
from chesseval.coach.advice.grading import CAP, CLOSE
from chesseval.coach.advice.items import PHASES
from chesseval.toolkit import count, out_of

HEADER = ["phase", "agreement", f"within {CLOSE} cp", "legal", "mean loss", "median"]


def section(results: list[Result]) -> Section:
    phases = {phase: [r for r in results if r.task_type == phase] for phase in PHASES}
    groups = {name: group for name, group in phases.items() if group} | {"all": results}
    figures = {name: _figures(group) for name, group in groups.items()}
    rows = [[name, *_cells(group, figures[name])] for name, group in groups.items()]
    data = {"phases": figures, "cap_cp": CAP, "close_cp": CLOSE, **_tool_use(results)}
    return Section("Advice against Stockfish", [HEADER, *rows], list(_notes(results)), data)


def _loss(result: Result) -> int | None:
    return result.data.get("loss_cp")


def _is_close(result: Result) -> bool:
    loss = _loss(result)
    return loss is not None and loss <= CLOSE


def _figures(results: list[Result]) -> dict[str, Any]:
    losses = [loss for loss in map(_loss, results) if loss is not None]
    return {
        "attempts": len(results),
        "agreed": sum(result.outcome is Outcome.CORRECT for result in results),
        "close": sum(map(_is_close, results)),
        "legal": len(losses),
        "mean_loss_cp": fmean(losses) if losses else None,
        "median_loss_cp": median(losses) if losses else None,
    }


def _cells(results: list[Result], figures: dict[str, Any]) -> list[str]:
    legal = figures["legal"]
    return [
        out_of((result.group, result.outcome is Outcome.CORRECT) for result in results),
        out_of((result.group, _is_close(result)) for result in results),
        f"{legal}/{len(results)}",
        f"{figures['mean_loss_cp']:.0f} (n={legal})" if legal else "-",
        f"{figures['median_loss_cp']:.0f}" if legal else "-",
    ]


def _tool_use(results: list[Result]) -> dict[str, Any]:
    """Return whether the model had the engine, and how many moves each tool chose for it."""
    choosers = Counter(result.data.get("chosen_by") for result in results)
    return {
        "had_engine": any(result.data.get("had_engine") for result in results),
        "chosen_by_tools": {who: n for who, n in choosers.items() if who not in (None, "model")},
    }


def _notes(results: list[Result]) -> Iterator[str]:
    tool_use, total = _tool_use(results), len(results)
    if tool_use["had_engine"]:
        yield (
            "The model consulted the engine that it is scored against, so these figures say little "
            "of its own chess."
        )
    if tools := tool_use["chosen_by_tools"]:
        which = ", ".join(f"{tool} {moves}" for tool, moves in sorted(tools.items()))
        yield f"A tool chose {sum(tools.values())}/{total} moves in the model's stead ({which})."
    if missing := Counter(result.outcome.value for result in results if _loss(result) is None):
        why = ", ".join(f"{number} {outcome}" for outcome, number in sorted(missing.items()))
        yield (
            f"{missing.total()}/{total} attempts have no legal move ({why}), and so no loss. The "
            f"mean and the median leave them out; agreement and within {CLOSE} cp count them."
        )
    if failed := missing[Outcome.ERROR]:
        yield f"{count(failed, 'attempt')} ended in an error, through no fault of the model's."
    if judges := {f"{r.data['engine']} at depth {r.data['depth']}" for r in results if r.data}:
        yield (
            f"Loss is in centipawns from the mover's side, by {' and '.join(sorted(judges))}. "
            f"Evaluations, mates and losses are capped at {CAP:,}."
        )
