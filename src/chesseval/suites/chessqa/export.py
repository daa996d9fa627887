"""The files of ChessQA's own harness: a result line for each item, and ``_stats.json``.

They go by the paper's scoring. What the format has no place for is under the key ``chesseval``.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from chesseval.cli import say
from chesseval.core.attempt import Attempt, Job, Outcome, Result, Verdict, total
from chesseval.core.errors import UsageError
from chesseval.core.files import atomic_write, read_json_lines
from chesseval.core.messages import digest
from chesseval.core.spec import ModelSpec
from chesseval.report.series import Series
from chesseval.stats.intervals import rate
from chesseval.suites.chessqa import paper
from chesseval.suites.chessqa.questions import DATA

FORMAT = 1
SUITE = "chessqa"
LONGEST_NAME = 150
_ERROR_TYPES = {
    Outcome.CORRECT: "correct",
    Outcome.WRONG: "wrong_answer",
    Outcome.ILLEGAL: "wrong_answer",
    Outcome.TRUNCATED: "max_token_reached",
    Outcome.FORMAT_ERROR: "format_error",
    Outcome.REFUSED: "format_error",
    Outcome.ERROR: "error",  # The harness says format_error, which blames the model.
}
_LIST_ERROR_TYPES = {
    "extra_items": "multi_extra_items",
    "missing_items": "multi_missing_items",
    "extra_and_missing_items": "multi_false_items",
}
_COST_SOURCES = ("unknown", "computed", "reported", "free")
"""The least sure first."""

Json = dict[str, Any]


@dataclass(frozen=True)
class _WrittenLine:
    """What the stats need of a line that has been written."""

    result: Result
    error_type: str
    extracted: bool


def write(selected: list[Series], folder: Path) -> Iterator[Path]:
    """Write a pair of files for each ChessQA series and trial, and yield their paths."""
    if folder.is_file() or folder.suffix.lower() in (".jsonl", ".csv", ".md"):
        raise UsageError("the chessqa format is several files: name a folder with --output")
    ours = [series for series in selected if series.suite == SUITE and series.rows]
    if not ours:
        raise UsageError(
            "the chessqa format holds ChessQA's results, and these have none: "
            "choose another --format"
        )
    for suite in sorted({series.suite for series in selected} - {SUITE}):
        say(f"{suite} is left out, for it is not ChessQA")
    taken: Counter[str] = Counter()
    for series in ours:
        stem = _stem(series)
        taken[stem.lower()] += 1
        number = taken[stem.lower()]
        if number > 1:
            stem += f"-{number}"
        trials = sorted({job.trial for job in series.rows})
        for trial in trials:
            name = stem + (f"-trial{trial}" if series.latest.run.trials > 1 else "")
            results, stats = folder / f"{name}.jsonl", folder / f"{name}_stats.json"
            lines = _write_results(series, trial, results)
            with atomic_write(stats) as file:
                file.write(msgspec.json.format(msgspec.json.encode(_stats(series, lines))) + b"\n")
            yield from (results, stats)


def _reasons(series: Series) -> bool:
    return msgspec.convert(series.latest.run.models[series.model], ModelSpec).reasons


def _stem(series: Series) -> str:
    """Return the files' name, in which the harness keeps a run's settings."""
    name = re.sub(r"[^\w.-]", "_", series.model, flags=re.ASCII).lstrip(".-")[:LONGEST_NAME]
    suffixes = {
        "-thinking": _reasons(series),
        "-piecearr": series.latest.variant.get("context"),
        "-fmt2": series.latest.variant.get("format_example") == 2,
    }
    return name + "".join(suffix for suffix, applies in suffixes.items() if applies)


def _write_results(series: Series, trial: int, path: Path) -> list[_WrittenLine]:
    """Write one trial's lines, in the order of the published questions."""
    lines, series_digest = [], digest(series.model, series.latest.settings)[:8]
    tasks = (task for source in DATA.paths() for _, task in read_json_lines(source))
    with atomic_write(path) as file:
        for task in tasks:
            job = Job(SUITE, task["task_id"], series.model, trial)
            if row := series.rows.get(job):
                inference = _inference(series.attempt(row.result), row.result, series_digest)
                file.write(msgspec.json.encode(task | {"inference": inference}) + b"\n")
                error_type, extracted = inference["error_type"], inference["extraction_successful"]
                lines.append(_WrittenLine(row.result, error_type, extracted))
    return lines


def _inference(attempt: Attempt, result: Result, series_digest: str) -> Json:
    """Return what the harness adds to a question's line."""
    failed = attempt.error is not None
    verdict = Verdict(Outcome.ERROR) if failed else paper.grade(attempt)
    extracted = None if failed else paper.extract(attempt.text)
    return {
        "prompt": attempt.item.prompt,
        "response": f"ERROR: {attempt.error}" if failed else attempt.text,
        "thinking_content": "" if failed else attempt.reply.trace,
        "extracted": extracted or "",
        "extraction_successful": extracted is not None,
        "is_correct": verdict.outcome is Outcome.CORRECT,
        "error_type": _LIST_ERROR_TYPES.get(verdict.detail, _ERROR_TYPES[verdict.outcome]),
        "usage": {} if failed else _usage(result),
        "latency_ms": round(1000 * result.latency_s),
        "chesseval": {
            "format": FORMAT,
            "series": series_digest,
            "trial": result.trial,
            "outcome": verdict.outcome,
            "stop": result.stop,
            "stop_detail": "" if failed else attempt.reply.stop_detail,
            "max_tokens": None if failed else attempt.own_calls[-1].request.max_tokens,
            "fidelity": result.fidelity,
            "cost_source": None if failed else _cost_source(result),
        },
    }


def _cost_source(result: Result) -> str:
    """Return where a cost comes from. Of several calls, the least sure source stands."""
    return min(result.cost_source.split("+"), key=_COST_SOURCES.index)


def _usage(result: Result) -> Json:
    """Return the tokens and cost. What is unknown is left out, as a provider would leave it."""
    reasoning = result.reasoning_tokens
    usage = {
        "prompt_tokens": result.input_tokens,
        "completion_tokens": result.output_tokens,
        "total_tokens": total([result.input_tokens, result.output_tokens]),
        "cost": result.cost_usd,
        "completion_tokens_details": None if reasoning is None else {"reasoning_tokens": reasoning},
    }
    return {name: value for name, value in usage.items() if value is not None}


def _stats(series: Series, lines: list[_WrittenLine]) -> Json:
    errors = Counter(line.error_type for line in lines)
    complete = not (series.not_run or errors["error"])
    whole, variant = _tally(lines, complete), series.latest.variant
    rights = ((line.result.group, line.error_type == "correct") for line in lines)
    return {
        "model": series.model,
        "accuracy": whole["accuracy"],
        "format_correct_rate": whole["extraction_success_rate"],
        "total": len(lines),
        "correct": whole["correct"],
        "format_correct": whole["extraction_success"],
        "error_type_stats": errors,
        "error_type_rates": {name: n / len(lines) for name, n in errors.items() if complete},
        "usage": _total_usage(lines, whole),
        "task_type_stats": _tallies(lines, "task_type", complete),
        "task_category_stats": _tallies(lines, "category", complete),
        "metadata": {
            "n_samples_per_task": series.info.sample,
            "add_context": variant.get("context"),
            "format_example_group": variant.get("format_example"),
            "enable_thinking": _reasons(series),
        },
        "chesseval": {
            "format": FORMAT,
            "runs": series.runs,
            "settings": series.latest.settings | {"scoring": "paper"},
            "complete": complete,
            "not_run": series.not_run,
            "rate": rate(rights) if complete else None,
        },
    }


def _tallies(lines: list[_WrittenLine], field: str, complete: bool) -> Json:
    groups = defaultdict(list)
    for line in lines:
        groups[getattr(line.result, field)].append(line)
    return {name: _tally(group, complete) for name, group in groups.items()}


def _tally(lines: list[_WrittenLine], complete: bool) -> Json:
    correct = sum(line.error_type == "correct" for line in lines)
    extracted = sum(line.extracted for line in lines)
    cost, tokens = _total_of(lines, "cost_usd"), _total_of(lines, "input_tokens", "output_tokens")
    rated = len(lines) if complete else None  # An incomplete run has no rates.
    return {
        "total": len(lines),
        "correct": correct,
        "cost": cost,
        "tokens": tokens,
        "extraction_success": extracted,
        "accuracy": _ratio(correct, rated),
        "extraction_success_rate": _ratio(extracted, rated),
        "avg_cost": _ratio(cost, rated),
        "avg_tokens": _ratio(tokens, rated),
    }


def _total_usage(lines: list[_WrittenLine], whole: Json) -> Json:
    return {
        "total_cost": whole["cost"],
        "total_prompt_tokens": _total_of(lines, "input_tokens"),
        "total_completion_tokens": _total_of(lines, "output_tokens"),
        "total_tokens": whole["tokens"],
        "error_count": sum(line.error_type == "error" for line in lines),
        "extraction_success_count": whole["extraction_success"],
        "extraction_success_rate": whole["extraction_success_rate"],
        "avg_cost_per_task": whole["avg_cost"],
        "avg_tokens_per_task": whole["avg_tokens"],
    }


def _total_of(lines: list[_WrittenLine], *fields: str) -> float | None:
    """Add up fields of the answered lines."""
    answered = (line.result for line in lines if line.error_type != "error")
    return total([getattr(result, field) for result in answered for field in fields])


def _ratio(part: float | None, whole: int | None) -> float | None:
    return None if part is None or whole is None else part / whole
