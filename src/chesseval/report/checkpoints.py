"""The checkpoints of a training run in the order of their steps, and where the score fell."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

from msgspec import Struct

from chesseval.core.attempt import Score
from chesseval.core.prompting import TAG
from chesseval.report.factor import ordered_values, without_key
from chesseval.report.text import score_text
from chesseval.stats.intervals import Observation, weighted_mean
from chesseval.stats.paired import LEVEL, holm, paired_test

STEP = f"{TAG}step"


class Fall(Struct):
    """A checkpoint that is worse than an earlier one, by a paired test."""

    step: str
    since: str
    """The latest earlier step that is better."""
    change: float
    p_value: float
    """One-sided, and adjusted for all the pairs of the curve."""


class Curve(Struct):
    """The checkpoints of one training run."""

    name: str
    """What tells it from the table's other curves, if there are any."""
    steps: dict[str, str]
    """Each checkpoint's model by its step, in order."""
    first_fall: Fall | None = None

    @property
    def fell_at(self) -> str | None:
        """The model of the first fall."""
        return self.steps[self.first_fall.step] if self.first_fall else None


def curves_of(settings: Mapping[str, Mapping[str, str]]) -> list[Curve]:
    """Put the models that have a step into curves, given each model's settings.

    Those whose names differ only in the step and the revision belong together. Checkpoints that
    each have a name of their own belong together if their other tags are alike.
    """
    by_name: dict[str, list[str]] = {}
    for model in settings:
        if STEP in settings[model]:
            by_name.setdefault(without_key(model, STEP), []).append(model)
    groups: dict[str, list[str]] = {}
    for name, models in by_name.items():
        own = settings[models[0]]
        tags = sorted(f"{key}={own[key]}" for key in own if key.startswith(TAG) and key != STEP)
        groups.setdefault(name if len(models) > 1 else ",".join(tags), []).extend(models)
    curves = []
    for name, models in groups.items():
        steps = {settings[model][STEP]: model for model in models}
        if len(steps) == len(models) > 1:
            curves.append(Curve(name, {step: steps[step] for step in ordered_values([*steps])}))
    return [Curve("", curves[0].steps)] if len(curves) == 1 else curves


def first_fall(
    curve: Curve, changes: Callable[[str, str], Sequence[Observation]], score: Score
) -> Fall | None:
    """Return the first checkpoint that is significantly worse than any earlier one.

    Holding each only against the one before would miss a slow decline.

    :param changes: gives the second model's score less the first's, on each item.
    """
    falls = []
    for since, step in combinations(curve.steps, 2):
        each = changes(curve.steps[since], curve.steps[step])
        change = weighted_mean(each) if each else 0.0
        is_worse = change > 0 if score.better == "lower" else change < 0
        p_value = paired_test(each, is_rate=score.is_rate, quick=True) / 2 if is_worse else 1.0
        falls.append(Fall(step, since, change, p_value))
    for fall, adjusted in zip(falls, holm([fall.p_value for fall in falls]), strict=True):
        fall.p_value = adjusted
    place = list(curve.steps).index
    significant = (fall for fall in falls if fall.p_value < LEVEL)
    return min(significant, key=lambda f: (place(f.step), -place(f.since)), default=None)


def curve_notes(curves: list[Curve], score: Score) -> Iterator[str]:
    """Say of each curve where it first fell."""
    if not score.better:
        return
    for curve in curves:
        name = f"{curve.name}: " if curve.name else ""
        fall = curve.first_fall
        if fall is None:
            yield f"{name}No step is significantly worse than an earlier one."
            continue
        size = abs(fall.change)
        amount = f"{100 * size:.1f} points" if score.is_rate else score_text(size, score)
        yield (
            f"{name}The score first fell at step {fall.step}, where it is {amount} worse than at "
            f"step {fall.since} (p = {fall.p_value:.2g}, allowing for all pairs of steps)."
        )
