"""``chesseval check``: make one small call to a model, and describe what came of it."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.json import decode, encode
from msgspec.structs import replace

from chesseval.core.answers import final_answer
from chesseval.core.attempt import OWN_TESTS, Job, total
from chesseval.core.errors import Stopped, UsageError
from chesseval.core.messages import Form, Hint, Reply, Request, Stop, Usage
from chesseval.core.plugins import Plugins
from chesseval.core.provider import Provider, innermost
from chesseval.core.registry import Registry
from chesseval.core.secrets import hidden_settings
from chesseval.core.settings import RunSettings
from chesseval.runner.broker import Broker
from chesseval.runner.replies import Cache
from chesseval.runner.run import Run

FOLDER = "checks"
"""Checks are stored in this subfolder of the results, so that reports do not take them for runs."""
CAP = 2048
PATIENCE = 5.0
"""Seconds for which a rate limit is waited out."""

FEN = "6k1/5ppp/8/8/8/8/8/4R1K1 w - - 0 1"
PROMPT = (
    f"White mates in one move in the position {FEN}. Be brief, and end with "
    "FINAL ANSWER: <the move in UCI notation>"
)


class Check(Struct):
    """What was sent to a model, and what came of it."""

    model: str
    prompt: str
    sent: dict[str, Any] | None = None
    """The address, the spec's own headers and the body, where the provider speaks HTTP."""
    reply: Reply | None = None
    usage: Usage = Usage()
    cost_usd: float | None = None
    error: str | None = None
    warnings: list[str] = []
    cap_in_runs: int | None = None
    format: int = 1


def check_model(spec: str, folder: Path, plugins: Plugins) -> Check:
    """Make the call, once, and store it. Raise :class:`UsageError` if it cannot be made."""
    registry = Registry(
        RunSettings(dir=folder / FOLDER, no_cache=True), Path.cwd(), plugins=plugins
    )
    broker = Broker(registry)
    name, provider = broker.add_model(spec), innermost(registry.provider(spec))
    broker.check([name])
    provider.spec = replace(provider.spec, retries=0, patience=PATIENCE)
    cap = CAP + (provider.spec.thinking_budget or 0)
    request = Request.of(PROMPT, max_tokens=cap, hint=Hint(fen=FEN, form=Form.MOVE))
    usual = replace(request, max_tokens=provider.spec.usual_cap)
    check = Check(name, PROMPT, cap_in_runs=_as_sent(usual, provider).max_tokens)
    with broker:
        try:
            attempt = broker.ask(Job(OWN_TESTS, "check", name, 1), request, 0)
            check.error = attempt.error
            check.reply = None if attempt.error else attempt.reply
        except Stopped as stopped:
            if broker.run is None or broker.run.usage_error:
                raise UsageError(str(stopped)) from None
            check.error = str(stopped).removeprefix(f"{provider.spec.name}: ")
        with suppress(Exception):  # The error that it would meet again is shown already.
            check.sent = broker.wait_for(_describe(request, provider))
        broker.finish()
        assert broker.run is not None
        _add_bill(check, broker.run)
    check.warnings += _warnings(check)
    return check


def _as_sent(request: Request, provider: Provider) -> Request:
    return Cache(provider, None, None).prepare(request, None)[1]


async def _describe(request: Request, provider: Provider) -> dict[str, Any] | None:
    async with asyncio.timeout(PATIENCE):
        sent = await provider.describe(_as_sent(request, provider))
    if sent is None:
        return None
    return dict(decode(provider.scrubber.json(encode(hidden_settings(sent)))))


def _add_bill(check: Check, run: Run) -> None:
    """Count every reply, for an agent makes several calls, and a spoilt reply is billed too."""
    charges = run.store.charges(run.info.id)
    receipts = [charge.receipt for charge in charges if not charge.receipt.composed]
    may_be_billed = any(state.has_unknown_cost for _, state in run.store.unanswered(run.info.id))
    check.cost_usd = None if may_be_billed or run.meter.unpriced else run.meter.usd
    check.usage = Usage(
        total(receipt.usage.input for receipt in receipts),
        total(receipt.usage.output for receipt in receipts),
        total(receipt.usage.reasoning for receipt in receipts),
    )
    check.warnings += dict.fromkeys(w for receipt in receipts for w in receipt.warnings)


def _warnings(check: Check) -> Iterator[str]:
    reply = check.reply
    if reply is None:
        return
    if check.usage.input is None or check.usage.output is None:
        yield "the server gave no token counts"
    elif check.cost_usd is None:
        yield "the price is unknown: give price_in= and price_out=, which a budget needs"
    if reply.stop is Stop.TRUNCATED:
        yield "the reply ran out of tokens"
    elif reply.stop is Stop.REFUSED:
        yield "the model refused"
    elif final_answer(reply.text) is None:
        yield "the reply has no FINAL ANSWER"
