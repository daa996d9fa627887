"""Write results in the format of Every Eval Ever, a shared record of evaluations."""

import hashlib
import re
import uuid
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from chesseval.core.attempt import CORRECT, OWN_TESTS, Attempt, Outcome, Result
from chesseval.core.files import atomic_write
from chesseval.core.messages import digest
from chesseval.report.series import Series
from chesseval.report.table import ScoreCell, ScoreTable, score_tables

SCHEMA_VERSION = "0.3.0"

Record = dict[str, Any]


def write(selected: list[Series], folder: Path) -> Iterator[Path]:
    """Write each series as ``data/SUITE/DEVELOPER/MODEL/UUID.json``, with its samples beside it."""
    for series in selected:
        if series.suite == OWN_TESTS or not any(r.scores for r in series.basis.results):
            continue
        # The same results get the same name, so that a second export replaces the first.
        name = uuid.UUID(digest(series.suite, series.model, series.runs[0])[:32], version=4)
        stem = f"data/{_component(series.suite)}/{_model_id(series)}/{name}"
        summary, checksum = _summary(series), hashlib.sha256()
        with atomic_write(folder / f"{stem}_samples.jsonl") as file:
            for result in series.basis.results:
                line = msgspec.json.encode(_sample(summary, result, series.attempt(result))) + b"\n"
                checksum.update(line)
                file.write(line)
        summary["detailed_evaluation_results"] = {
            "format": "jsonl",
            "file_path": f"{stem}_samples.jsonl",
            "hash_algorithm": "sha256",
            "checksum": checksum.hexdigest(),
            "total_rows": len(series.basis.results),
        }
        with atomic_write(folder / f"{stem}.json") as file:
            file.write(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
        yield from (folder / f"{stem}.json", folder / f"{stem}_samples.jsonl")


def _component(name: str) -> str:
    """Return a name that any file system, and that project's own, takes for one folder."""
    plain = re.sub(r"[^\w.+-]+", "-", name, flags=re.ASCII).strip(".-")[:100] or "unknown"
    is_reserved = re.fullmatch(r"(data|con|prn|aux|nul|(com|lpt)\d)(\..*)?", plain, re.I)
    return f"_{plain}" if is_reserved else plain


def _model_id(series: Series) -> str:
    """Return ``DEVELOPER/MODEL``. The provider stands in for a part that the spec lacks."""
    settings = series.latest.settings
    provider = settings.get("provider", "unknown")
    parts = [provider, *filter(None, settings.get("model", "").split("/"))]
    developer, model = parts[-2:] if len(parts) > 1 else (provider, provider)
    return f"{_component(developer)}/{_component(model)}"


def _summary(series: Series) -> Record:
    run, model = series.latest.run, _model_id(series)
    when = str(datetime.fromisoformat(run.started).timestamp())
    tables = [table for metric in series.score_types for table in score_tables([series], metric)]
    return {
        "schema_version": SCHEMA_VERSION,
        "evaluation_id": f"{series.suite}/{model}/{when}/{digest(series.model)[:8]}",
        "evaluation_timestamp": when,
        "retrieved_timestamp": when,
        "source_metadata": {
            "source_name": "chesseval",
            "source_type": "evaluation_run",
            "source_organization_name": "unknown",
            "evaluator_relationship": "other",
        },
        "eval_library": {"name": "chesseval", "version": run.version},
        "model_info": {
            "name": series.model,
            "id": model,
            "developer": model.partition("/")[0],
            "additional_details": {"deployment_type": "unknown", "model_availability": "unknown"},
        },
        "evaluation_results": [result for table in tables for result in _results(table)],
    }


def _results(table: ScoreTable) -> Iterator[Record]:
    [row], score = table.rows, table.score
    cells: dict[str, ScoreCell] = {table.suite: row}
    if len(row.categories) > 1:
        cells |= {f"{table.suite}/{name}": cell for name, cell in row.categories.items()}
    bounds = {"score_type": "continuous", "min_score": 0, "max_score": 1} if score.is_rate else {}
    for name, cell in cells.items():
        if cell.estimate is None or score.better is None:  # The format must know the direction.
            continue
        uncertainty: Record = {"num_samples": cell.attempts}
        if cell.low is not None:
            interval = {"lower": cell.low, "upper": cell.high, "confidence_level": 0.95}
            uncertainty["confidence_interval"] = interval
        yield {
            "evaluation_result_id": f"{name}/{table.metric}",
            "evaluation_name": name,
            "source_data": {"dataset_name": table.suite, "source_type": "other"},
            "metric_config": {
                "metric_name": "accuracy" if table.metric == CORRECT else table.metric,
                "lower_is_better": score.better == "lower",
                **bounds,
            },
            "score_details": {
                "score": cell.estimate,
                "details": {"correct": str(cell.correct), "notes": " ".join(table.notes)},
                "uncertainty": uncertainty,
            },
            "generation_config": {"additional_details": row.settings},
        }


def _sample(summary: Record, result: Result, attempt: Attempt) -> Record:
    calls, is_right = attempt.own_calls, result.outcome is Outcome.CORRECT
    answer = {
        "turn_idx": 0,
        "source": "output.raw",
        "extracted_value": result.answer,
        "extraction_method": "chesseval",
        "is_terminal": True,
    }
    tokens = None
    if result.input_tokens is not None and result.output_tokens is not None:
        tokens = {
            "input_tokens": result.input_tokens,
            "output_tokens": result.output_tokens,
            "total_tokens": result.input_tokens + result.output_tokens,
            "reasoning_tokens": result.reasoning_tokens,
        }
    return {
        "schema_version": SCHEMA_VERSION,
        "evaluation_id": summary["evaluation_id"],
        "model_id": summary["model_info"]["id"],
        "evaluation_name": result.suite,
        "evaluation_result_id": f"{result.suite}/{CORRECT}",
        "sample_id": result.item,
        "interaction_type": "single_turn",
        "input": {
            "raw": attempt.item.prompt,
            "formatted": calls[0].request.as_text() if calls else None,
            "reference": [attempt.item.expected, *attempt.item.data.get("accepted", [])],
        },
        "output": {
            "raw": [call.reply.text for call in calls],
            "reasoning_trace": [call.reply.trace for call in calls if call.reply.trace] or None,
        },
        "answer_attribution": [] if result.answer is None else [answer],
        "evaluation": {"score": float(is_right), "is_correct": is_right},
        "token_usage": tokens,
        "error": attempt.error,
        "metadata": {
            "trial": str(result.trial),
            "outcome": result.outcome,
            "task_type": result.task_type,
            "category": result.category,
        },
    }
