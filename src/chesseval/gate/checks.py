"""Test one model's results on one suite against their baseline."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from chesseval.analysis.paired import chance_of_drop
from chesseval.core.attempt import Outcome
from chesseval.core.result import Result
from chesseval.core.settings import Settings
from chesseval.core.text import count, one_line
from chesseval.gate.baseline import Baseline, BaselineEntry, Setup, entry_name

UPDATE = "--snapshot-update records it"


class GateCheck(NamedTuple):
    passed: bool
    headline: str
    details: list[str]


class OutcomeChange(NamedTuple):
    before: BaselineEntry
    now: Result

    @property
    def change(self) -> int:
        return (self.now.outcome is Outcome.CORRECT) - (self.before.outcome is Outcome.CORRECT)

    def __str__(self) -> str:
        was, now = (f"{s.outcome} ({one_line(s.answer or 'no answer', 100)})" for s in self)
        change = "lost" if self.change < 0 else "gained"
        return f"{change} {entry_name(self.now)}: was {was}, now {now}"


def check(
    baseline: Baseline, results: list[Result], planned: int, setup: Setup, settings: Settings
) -> GateCheck:
    answered = [result for result in results if result.outcome is not Outcome.ERROR]
    if len(answered) < planned:
        return GateCheck(
            False, f"incomplete: {len(answered):,} of {count(planned, 'attempt')} answered", []
        )
    if not baseline.entries:
        return GateCheck(False, f"no baseline at {baseline.shown}; {UPDATE}", [])
    if unlike := list(_unlike(baseline, results, setup)):
        headline = f"no like baseline for {len(unlike):,} of {count(len(results), 'attempt')}"
        return GateCheck(False, f"{headline}; {UPDATE}", unlike)
    pairs = [OutcomeChange(baseline.entries[entry_name(result)], result) for result in results]
    changed = sorted((pair for pair in pairs if pair.change), key=lambda pair: pair.change)
    lost = sum(pair.change < 0 for pair in changed)
    compared = f"{len(pairs):,} of {count(len(baseline.entries), 'baseline')} compared"
    headline = f"{lost:,} lost, {len(changed) - lost:,} gained, {compared}"
    passed, reason = (not lost, "") if settings.gate == "strict" else _paired(pairs, settings)
    return GateCheck(passed, headline + reason, list(map(str, changed)))


def is_drop(
    changes: list[int], attempts: int, level: float, least_drop: float
) -> tuple[bool, float]:
    """Return whether the groups' changes are a significant drop, and the p-value."""
    chance = chance_of_drop(changes)
    lost = -sum(changes)
    return lost > 0 and chance <= level and 100 * lost >= least_drop * attempts, chance


def _paired(pairs: list[OutcomeChange], settings: Settings) -> tuple[bool, str]:
    changes, right_before = Counter[str](), set()
    for pair in pairs:
        changes[pair.now.group] += pair.change
        if pair.before.outcome is Outcome.CORRECT:
            right_before.add(pair.now.group)
    level = settings.gate_level
    dropped, chance = is_drop(list(changes.values()), len(pairs), level, settings.gate_drop)
    points = 100 * changes.total() / len(pairs)
    reason = f"; {points:+.1f} points, p = {chance:.2g} at level {level:g}"
    if settings.gate_drop:
        reason += f", least drop {settings.gate_drop:g}"
    if 0.5 ** len(right_before) > level:
        reason += "; so few were right before that no drop could fail"
    return not dropped, reason


def _unlike(baseline: Baseline, results: list[Result], setup: Setup) -> Iterator[str]:
    setup_id = setup.id
    for result in results:
        name = entry_name(result)
        if (entry := baseline.entries.get(name)) is None:
            yield f"{name}: none was recorded"
        elif entry.setup != setup_id:
            yield f"{name}: recorded with {baseline.setups.get(entry.setup)}; this run has {setup}"
        elif entry.item != result.fingerprint:
            yield f"{name}: its prompt or its key has changed"
