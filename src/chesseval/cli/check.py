"""Make one small call to a model, and show what was sent, what came back and what it cost."""

import argparse
import json
import textwrap
from collections.abc import Iterator
from pathlib import Path

from chesseval.cli.stored import print_json
from chesseval.core.text import dollars, one_line
from chesseval.report.summary import server_name
from chesseval.runner.check import Check, check_model

SHOWN = 2000
"""Characters of a reply or a trace."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("spec", metavar="SPEC", help="a model, as --model takes it")
    parser.add_argument("--json", action="store_true", help="print it all as JSON")
    parser.add_argument("--dir", type=Path, default=Path("results"), help="results folder")


def main(args: argparse.Namespace) -> int:
    check = check_model(args.spec, args.dir, args.chesseval_plugins)
    if args.json:
        print_json(check)
    else:
        for label, text in _rows(check):
            lines = textwrap.wrap(one_line(text, SHOWN), 88, break_long_words=False) or [""]
            print(f"{label:<10}" + f"\n{'':<10}".join(lines))
    return int(check.error is not None)


def _rows(check: Check) -> Iterator[tuple[str, str]]:
    yield "model", check.model
    if sent := check.sent:
        yield "address", sent["url"]
        if sent["headers"]:
            yield "headers", ", ".join(f"{name}: {text}" for name, text in sent["headers"].items())
        yield "sent", json.dumps(sent["body"], ensure_ascii=False)
    else:
        yield "sent", check.prompt
    if reply := check.reply:
        if server := server_name(reply):
            yield "served by", server
        yield "trace", f"({reply.fidelity}) {reply.trace}" if reply.trace else "none"
        yield "reply", reply.text
        word = f" (the server said {reply.stop_detail})" if reply.stop_detail else ""
        yield "stop", f"{reply.stop}{word}"
        yield "time", f"{reply.latency:.1f} s"
    usage = check.usage
    if usage.input is not None and usage.output is not None:
        reasoning = f" ({usage.reasoning:,} of them reasoning)" if usage.reasoning else ""
        yield "tokens", f"{usage.input:,} in, {usage.output:,} out{reasoning}"
    yield "cost", "unknown" if check.cost_usd is None else dollars(check.cost_usd)
    if check.cap_in_runs:
        yield "cap", f"a benchmark's question would be sent with {check.cap_in_runs:,} tokens"
    yield from (("warning", warning) for warning in check.warnings)
    if check.error:
        yield "error", check.error
    elif not check.warnings:
        yield "verdict", "nothing is amiss"
