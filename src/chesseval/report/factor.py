"""The effect of one key of a spec, such as a swept one, across all the models that have it."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from chesseval.core.attempt import Score
from chesseval.core.errors import UsageError
from chesseval.core.prompting import TAG
from chesseval.core.text import count, one_line
from chesseval.report.archive import UNSET
from chesseval.report.comparison import Pairing, subject_of
from chesseval.report.comparison_text import change_text, p_text
from chesseval.report.series import Series, with_score
from chesseval.report.text import aligned, wrapped
from chesseval.stats.paired import Contrast, holm


class Effect(Struct):
    """How one value of the key does against the baseline's, on one suite."""

    suite: str
    metric: str
    score: Score
    key: str
    baseline: str
    value: str
    models: dict[str, Contrast]
    total: Contrast
    """Over the pairs of all these models. A position is one group, whichever models met it."""
    adjusted_p_value: float = 1.0
    is_complete: bool = True
    notes: list[str] = []


def _changing_with(key: str) -> list[str]:
    """Return the keys that change when this one does. Each tag has a revision of its own."""
    return [key, "revision"] if key.startswith(TAG) else [key]


def without_key(name: str, key: str) -> str:
    """Return a model's name as it would be without a key, and for a tag without its revision."""
    keys = "|".join(map(re.escape, _changing_with(key)))
    return re.sub(rf"[,@](?:{keys})=[^,]*?(?=,|@\w+=|$)", "", name)


def ordered_values(values: list[str]) -> list[str]:
    """Return each value once: numbers by size, words as they came, and the unset one first."""
    distinct = list(dict.fromkeys(sorted(values, key=lambda value: value != UNSET)))
    with suppress(ValueError):
        return sorted(distinct, key=lambda value: -math.inf if value == UNSET else float(value))
    return distinct


def check_varies(key: str, settings: list[dict[str, str]]) -> None:
    """Raise :class:`UsageError`, with the keys that would do, if this one has only one value."""
    varying = {
        name for one in settings for name in one if any(o.get(name) != one[name] for o in settings)
    }
    if key not in varying:
        those = f"They differ in {', '.join(sorted(varying))}" if varying else "Sweep a key first"
        raise UsageError(f"the results do not differ in {key!r}. {those}")


def effects_of(key: str, selected: list[Series], metric: str) -> list[Effect]:
    """Hold each value of a key against its first, within each model that was run with both."""
    selected = with_score(selected, metric)
    check_varies(key, [series.latest.settings for series in selected])
    effects: list[Effect] = []
    for subject in dict.fromkeys(map(subject_of, selected)):
        own = [series for series in selected if subject_of(series) == subject]
        baseline, *values = ordered_values(
            [_value(series, key) for series in sorted(own, key=lambda series: series.place)]
        )
        found = list(filter(None, (_effect(own, key, baseline, v, metric) for v in values)))
        for effect, p_value in zip(found, holm([e.total.p_value for e in found]), strict=True):
            effect.adjusted_p_value = p_value
        effects += found
    if not effects:
        raise UsageError(
            f"no model has answered the same items under two values of {key}: run them with --sweep"
        )
    return effects


def _value(series: Series, key: str) -> str:
    return series.latest.settings.get(key, UNSET)


def _effect(own: list[Series], key: str, baseline: str, value: str, metric: str) -> Effect | None:
    """Pair the series that differ only in the key, or return None if no pair shares an item."""

    def other_settings(series: Series) -> frozenset[tuple[str, str]]:
        settings = series.latest.settings.items()
        return frozenset((name, text) for name, text in settings if name not in _changing_with(key))

    before = {other_settings(series): series for series in own if _value(series, key) == baseline}
    after = {other_settings(series): series for series in own if _value(series, key) == value}
    sides = [(before[same], after[same]) for same in before if same in after]
    pairings = [(without_key(a.model, key), Pairing(a, b, metric)) for a, b in sides]
    pairings = [(name, pairing) for name, pairing in pairings if pairing.pairs]
    if not pairings:
        return None
    score = pairings[0][1].score
    outcomes = [outcome for _, pairing in pairings for outcome in pairing.outcomes()]
    compared = [series for pair in sides for series in pair]
    return Effect(
        subject_of(own[0]),
        metric,
        score,
        key,
        baseline,
        value,
        models={name: pairing.contrast() for name, pairing in pairings},
        total=Contrast.of(outcomes, is_rate=score.is_rate),
        is_complete=all(series.complete for series in compared),
        notes=sorted(filter(None, {series.prompt_note for series in compared})),
    )


def effect_lines(effects: list[Effect]) -> Iterator[str]:
    """Yield a table for each effect, with a row for each model and one for them all."""
    for effect in effects:
        key = effect.key
        unit = "points" if effect.score.is_rate else effect.score.unit or "units"
        yield one_line(
            f"{effect.suite}, {effect.metric}: {key}={effect.value} against {key}={effect.baseline}"
        )
        adjusted = holm([contrast.p_value for contrast in effect.models.values()])
        parts = [*zip(effect.models, effect.models.values(), adjusted, strict=True)]
        parts += [(f"all {count(len(parts), 'model')}", effect.total, effect.adjusted_p_value)]
        rows = [["", "pairs", "higher", "lower", f"change in {unit} (95%)", "p"]]
        for name, contrast, p_value in parts:
            counts = map(str, (contrast.pairs, contrast.only_b, contrast.only_a))
            change = change_text(contrast.difference, effect.score)
            rows.append([name, *counts, change, p_text(p_value)])
        yield from (f"  {line}" for line in aligned(rows))
        if not effect.is_complete:
            yield "  INCOMPLETE: some runs lack answers, so this is of the pairs only"
        yield from (f"  {note}" for note in effect.notes)
        yield ""
    yield from wrapped(
        "Each model's p-value is adjusted for the other models, and the total's for the other "
        "values. The total holds for these models, and not for models in general."
    )
