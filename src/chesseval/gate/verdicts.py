"""Decide whether one model passes the gate on one suite."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from chesseval.core.attempt import CORRECT, Job, Result
from chesseval.core.text import count
from chesseval.gate.changes import Change
from chesseval.gate.evidence import Evidence
from chesseval.gate.standard import CompletedPrefix, Standard
from chesseval.stats.paired import chance_of_fall
from chesseval.stats.sequential import SequentialTest
from chesseval.store.records import GateVerdict


class Finding(NamedTuple):
    """What one rule says of a run."""

    passed: bool
    reason: str
    details: Sequence[str] = ()
    blamed: Sequence[Job] = ()
    """The jobs whose rerun could change it. If there are none, it takes a rerun of all."""
    skipped: bool = False


class Decision(NamedTuple):
    """A gate's verdict, and the jobs that ``--lf`` must run again."""

    verdict: GateVerdict
    to_rerun: Sequence[Job] = ()


def decide(standard: Standard, evidence: Evidence) -> Decision:
    """Hold a run to its baseline and to the floor, as far as the settings ask for each."""
    settings, findings = standard.settings, dict[str, Finding]()
    results = _counted(standard, evidence)
    if settings.gate:
        findings[settings.gate] = _against_baseline(standard, evidence, results)
    if settings.gate_floor is not None:
        findings["floor"] = _against_floor(standard, evidence, results, settings.gate_floor)
    failed = [finding for finding in findings.values() if not finding.passed]
    verdict = GateVerdict(
        standard.model,
        standard.suite,
        passed=not failed,
        headline="; ".join(f"{rule}: {finding.reason}" for rule, finding in findings.items()),
        details=[detail for finding in findings.values() for detail in finding.details],
        notes=[*_notes(standard, evidence, results), *evidence.cache_note()],
        skipped=all(finding.skipped for finding in findings.values()),
    )
    whole = [*evidence.jobs, *evidence.unasked]
    return Decision(verdict, [job for finding in failed for job in finding.blamed or whole])


def is_drop(
    changes: Sequence[float], attempts: int, level: float, least_drop: float
) -> tuple[bool, float]:
    """Return whether the groups' changes are a significant drop, and the p-value."""
    chance, lost = chance_of_fall(changes), -sum(changes)
    return lost > 0 and chance <= level and lost >= least_drop * attempts - 1e-9, chance


def _counted(standard: Standard, evidence: Evidence) -> dict[Job, Result]:
    """Return the answers that count.

    A rerun gives a second chance to the lost attempts alone, which would hide a real drop among
    the noise. So unless it recovers every one, a paired gate keeps to the first answers.
    """
    answered = evidence.answered
    changes = (standard.change(answered[job]) for job in evidence.replaced)
    if standard.settings.gate == "paired" and any(c and c.gain < 0 for c in changes):
        return answered | evidence.replaced
    return answered


def _against_baseline(
    standard: Standard, evidence: Evidence, results: Mapping[Job, Result]
) -> Finding:
    if obstacle := standard.obstacle(evidence.jobs, evidence.unasked):
        return Finding(False, *obstacle)
    if not evidence.jobs or evidence.mixture:
        return Finding(False, evidence.mixture or "no item was asked")
    if standard.settings.gate == "sequential":
        return _sequential(standard, evidence)
    changes = _changes(standard, evidence.jobs, results)
    lost = [change.now.job for change in changes if change.gain < 0]
    tally, details = _tally(standard, changes), _listed(changes)
    if missing := [job for job in evidence.jobs if job not in results]:
        return Finding(
            False, f"{_incomplete(evidence.jobs, results)}; {tally}", details, lost + missing
        )
    if standard.settings.gate == "paired":
        passed, reason = _paired(standard, changes)
        return Finding(passed, f"{tally}; {reason}", details, lost)
    if not any(map(standard.at_stake, evidence.jobs)):
        return Finding(True, f"{tally}; there was nothing to lose", details, skipped=True)
    return Finding(not lost, tally, details, lost)


def _paired(standard: Standard, changes: list[Change]) -> tuple[bool, str]:
    gains = {change.now.job: change.gain for change in changes}
    groups, level = standard.in_groups(gains), standard.settings.gate_level
    sums = [sum(gains[job] for job in group) for group in groups]
    dropped, chance = is_drop(sums, len(changes), level, standard.least_drop)
    reason = f"{_mean_change(standard, changes)}, p = {chance:.2g} {_terms(standard)}"
    if not dropped and (why := _cannot_fail(standard, groups)):
        return False, f"{reason}; {why}"
    return not dropped, reason


def _sequential(standard: Standard, evidence: Evidence) -> Finding:
    prefix, answered = CompletedPrefix(standard, evidence.jobs), evidence.answered
    for result in evidence.results.values():
        prefix.add(result)
    test, changes = prefix.test, _changes(standard, prefix.jobs, answered)
    tally, details = _tally(standard, changes), _listed(changes)
    needed = prefix.jobs if test.is_decided else evidence.jobs
    if not test.shows_drop and not all(job in answered for job in needed):
        return Finding(False, f"{_incomplete(needed, answered)}; {tally}", details)
    reason = f"{tally}; {_mean_change(standard, changes)}"
    after = f"after {len(prefix.jobs):,} of {count(len(evidence.jobs), 'attempt')}"
    if test.shows_drop:
        e_value = f"e = {test.of_drop.value:.3g} {_terms(standard)}"
        return Finding(False, f"{reason}; a drop was shown {after}, {e_value}", details)
    if why := _cannot_fail(standard, standard.in_groups(evidence.jobs)):
        return Finding(False, f"{reason}; {why}", details)
    if test.excludes_drop:
        e_value = f"e = {test.of_no_drop.value:.3g} {_terms(standard)}"
        return Finding(True, f"{reason}; the least drop was excluded {after}, {e_value}", details)
    e_value = f"e = {test.of_drop.value:.2g} {_terms(standard)}"
    is_shown = test.of_drop.value >= 1 / standard.settings.gate_level
    finding = "the drop is less than the least that fails" if is_shown else "no drop was shown"
    return Finding(True, f"{reason}; {finding}, {e_value}", details)


def _cannot_fail(standard: Standard, groups: list[list[Job]]) -> str | None:
    """Return why the gate would pass even if all were lost, if it would."""
    stakes = [stake for group in groups if (stake := sum(map(standard.at_stake, group)))]
    level = standard.settings.gate_level
    if standard.metric.score.is_rate and sum(stakes) < standard.least_drop * sum(map(len, groups)):
        return "this gate cannot fail, for its baseline has less than the least drop to lose"
    if len(stakes) < _fewest_groups(level, sequential=standard.settings.gate == "sequential"):
        return (
            f"this gate cannot fail, with only {count(len(stakes), 'group')} that can lose: "
            "select more items, or use the strict gate"
        )
    return None


def _fewest_groups(level: float, *, sequential: bool) -> int:
    """Return how many groups must all lose for a drop to be significant."""
    test, groups = SequentialTest(level), 0
    while not (test.shows_drop if sequential else 0.5**groups <= level):
        test.add(-1, 1)
        groups += 1
    return groups


def _against_floor(
    standard: Standard, evidence: Evidence, results: Mapping[Job, Result], floor: float
) -> Finding:
    jobs, metric = [*evidence.jobs, *evidence.unasked], standard.metric
    if evidence.mixture:
        return Finding(False, evidence.mixture)
    if missing := [job for job in jobs if job not in results]:
        return Finding(False, _incomplete(jobs, results), blamed=missing)
    values = [
        results[job].scores[metric.name] for job in jobs if metric.name in results[job].scores
    ]
    scored = f"{len(values):,} of {count(len(jobs), 'attempt')}"
    if 2 * len(values) <= len(jobs):
        return Finding(False, f"only {scored} have a {metric.name}")
    mean = metric.scale * fmean(values)
    unit = "%" if metric.score.is_rate else f" {metric.score.unit}"
    passed = metric.sign * (mean - floor) >= -1e-9
    figure, limit = (f"{value:.4g}{unit}".strip() for value in (mean, floor))
    if metric.name == CORRECT:
        figure = f"{sum(values):,.0f}/{len(values):,} correct ({figure})"
    else:
        figure = f"a mean {metric.name} of {figure}, on {scored},"
    return Finding(passed, f"{figure} {'meets' if passed else 'misses'} {limit}")


def _changes(
    standard: Standard, jobs: Sequence[Job], results: Mapping[Job, Result]
) -> list[Change]:
    changes = (standard.change(results[job]) for job in jobs if job in results)
    return [change for change in changes if change]


def _listed(changes: list[Change]) -> list[str]:
    changed = (change for change in changes if change.gain)
    return list(map(str, sorted(changed, key=lambda c: (c.gain, c.now.item, c.now.trial))))


def _tally(standard: Standard, changes: list[Change]) -> str:
    lost, gained = sum(c.gain < 0 for c in changes), sum(c.gain > 0 for c in changes)
    baselines = count(len(standard.baseline.entries), "baseline")
    return f"{lost:,} lost, {gained:,} gained, {len(changes):,} of {baselines} compared"


def _incomplete(jobs: Sequence[Job], results: Mapping[Job, Result]) -> str:
    answered = sum(job in results for job in jobs)
    return f"incomplete: {answered:,} of {count(len(jobs), 'attempt')} answered"


def _mean_change(standard: Standard, changes: list[Change]) -> str:
    return standard.metric.difference(fmean(change.gain for change in changes))


def _terms(standard: Standard) -> str:
    level, least_drop = standard.settings.gate_level, standard.settings.gate_drop
    return f"at level {level:g}" + (f", least drop {least_drop:g}" if least_drop else "")


def _notes(standard: Standard, evidence: Evidence, results: Mapping[Job, Result]) -> Iterator[str]:
    if any(results[job] is first for job, first in evidence.replaced.items()):
        yield "the rerun did not recover all that was lost, so the first answers count"
    if not standard.settings.gate:
        return
    baseline, weights = standard.baseline, evidence.weights
    if weights.served and baseline.weights and baseline.weights.served != weights.served:
        yield f"warning: the baseline is of {baseline.weights}, and this run of {weights}"
    if any(not entry.key for entry in baseline.entries.values()) and any(
        "accepted" in item.data for item in standard.items.values()
    ):
        yield "this baseline is too old to show an edit of the accepted answers: update it"
