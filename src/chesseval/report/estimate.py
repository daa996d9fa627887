"""What ``--chess-estimate`` prints."""

from collections.abc import Iterator

from chesseval.core.attempt import total
from chesseval.core.text import count, dollars, one_line
from chesseval.runner.estimate import GUESSED_SHARE, CostEstimate


def estimate_lines(estimates: list[CostEstimate]) -> Iterator[str]:
    """Yield each model's cost on each suite with what it rests on, and then the total."""
    for estimate in estimates:
        yield one_line(f"{estimate.model} on {estimate.suite}: {_cost_range([estimate])}")
        yield f"  {count(estimate.to_ask, 'attempt')} to ask, {estimate.stored:,} stored"
        if estimate.from_replies:
            samples = count(estimate.samples, "stored attempt")
            yield f"  {estimate.from_replies:,} projected by task type from {samples}"
        if blind := estimate.to_ask - estimate.from_replies:
            advice = "a run with --chess-sample 1 narrows this"
            cap = "" if estimate.high is None else " up to the token cap"
            yield f"  {blind:,} from the prompt alone{cap}; {advice}"
        if estimate.borrowed and estimate.likely:
            yield "  the central figure borrows the token counts of other models' stored replies"
        if estimate.guessed and estimate.likely:
            yield f"  the central figure is a guess: {GUESSED_SHARE:.0%} of the token cap a reply"
    if len(estimates) > 1:
        yield f"total: {_cost_range(estimates)}"
    yield "Tests without the chess_suite marker are not estimated."


def remainder_lines(estimates: list[CostEstimate]) -> Iterator[str]:
    """Yield what a stopped run has still to buy: in full for one model, or a line for each."""
    if len(estimates) == 1:
        yield from estimate_lines(estimates)
        return
    for estimate in estimates:
        left = f"{count(estimate.to_ask, 'attempt')} to ask, {_cost_range([estimate])}"
        yield one_line(f"{estimate.model} on {estimate.suite}: {left}", 1000)
    yield f"total: {_cost_range(estimates)}"


def _cost_range(estimates: list[CostEstimate]) -> str:
    low = sum(estimate.low or 0 for estimate in estimates)
    high = sum(estimate.high or 0 for estimate in estimates)
    if any(estimate.low is None for estimate in estimates):
        return "unknown (price_in= and price_out= give a price)"
    likely = total(estimate.likely for estimate in estimates)
    central = f"about {dollars(likely)}, " if likely else ""
    if any(estimate.high is None for estimate in estimates):
        return f"{central}at least {dollars(low)}, with no upper bound"
    if not high:
        return dollars(0)
    span = f"{dollars(low)} to {dollars(high)}"
    return f"{central}from {span}" if central else span
