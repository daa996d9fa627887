"""What reports say of puzzles: the rating, and the counts by theme."""

from collections.abc import Iterator, Mapping
from statistics import fmean

from chesseval.core.attempt import CORRECT, Result
from chesseval.core.leaderboard import Leaderboard, ModelResults, RatedPlayer
from chesseval.core.suite import Section
from chesseval.core.text import count
from chesseval.report.summary import grouped
from chesseval.stats.puzzle_rating import PuzzleFit, fit_puzzles
from chesseval.suites.puzzles.themes import BAND, THEMES

TITLE = "puzzle rating"
MEANING = (
    "A puzzle rating is that of the puzzles of which the model solves half. It is no game rating."
)
UNRATED = "These puzzles have no ratings, so there is no puzzle rating."
LICHESS_RANGE = 400, 3200
"""Lichess has next to no puzzle outside these ratings."""
NARROWEST_BAND = 100
"""With fewer rating points than this left to that range's end, no further band is suggested."""


def solved_by_rating(results: list[Result]) -> list[tuple[int, float]]:
    """Return each rated puzzle's rating, and the share of its trials in which it was solved."""
    rated = [result for result in results if "rating" in result.data]
    return [
        (trials[0].data["rating"], fmean(result.scores[CORRECT] for result in trials))
        for trials in grouped(rated, lambda result: result.data["puzzle"]).values()
    ]


def rating_section(results: list[Result], remedy: str) -> Section:
    """Return one model's rating. ``remedy`` says how to get rated puzzles, if these have none."""
    solved = solved_by_rating(results)
    if failed := sum(not result.data for result in results):
        notes = [
            f"No rating, because a failed call left {count(failed, 'puzzle')} open: run it again."
        ]
        return Section(TITLE.capitalize(), notes=notes)
    if not solved:
        return Section(TITLE.capitalize(), notes=[f"{UNRATED} {remedy}"])
    fit, (easiest, hardest) = fit_puzzles(solved), _span(solved)
    slope = None if fit.rating.value is None else round(fit.slope, 2)
    rows = [
        ["rating (95%)", str(fit.rating)],
        ["rated puzzles", f"{len(solved):,}, from {easiest} to {hardest}"],
    ]
    if slope:
        rows.append(["slope, where Elo's is 1", f"about {slope:.1f}"])
    data = {"rating": fit.rating, "slope": slope, "puzzles": len(solved)}
    return Section(TITLE.capitalize(), rows, [MEANING, *_notes(fit, solved, results)], data)


def leaderboard(rows: Mapping[str, ModelResults]) -> Leaderboard | None:
    """Rate each row of a table, or return None if no puzzle has a rating."""
    players, notes = {}, dict[str, list[str]]()
    for label, row in rows.items():
        if solved := solved_by_rating(row.results):
            fit = fit_puzzles(solved)
            players[label] = RatedPlayer(label, fit.rating)
            for note in _notes(fit, solved, row.results):
                notes.setdefault(note, []).append(label)
    if not players:
        return None
    ranked = sorted(players.values(), key=lambda player: player.rating.place)
    said = [f"{'; '.join(labels)}: {note}" for note, labels in notes.items()]
    return Leaderboard(TITLE, players, ranked, [MEANING, *said])


def theme_section(columns: Mapping[str, list[Result]]) -> Section:
    """Count the solved puzzles of each theme, in a column for each title."""

    def counts(theme: str) -> Iterator[str]:
        for results in columns.values():
            own = [result for result in results if theme in result.data.get("themes", ())]
            solved = sum(result.scores[CORRECT] for result in own)
            yield f"{solved:.0f}/{len(own)}" if own else "-"

    rows = [[theme, *counts(theme)] for theme in THEMES]
    rows = [row for row in rows if set(row[1:]) != {"-"}]
    notes = ["A puzzle counts under each of its themes."]
    return Section("By theme", [["", *columns], *rows] if rows else [], notes)


def _span(solved: list[tuple[int, float]]) -> tuple[int, int]:
    return min(solved)[0], max(solved)[0]


def _notes(fit: PuzzleFit, solved: list[tuple[int, float]], results: list[Result]) -> Iterator[str]:
    """Say where the puzzles did not reach far enough for the rating, and which to ask next."""
    easiest, hardest = _span(solved)
    least, most = LICHESS_RANGE
    rating = fit.rating
    has_value = rating.value is not None
    if rating.high is None or rating.high > hardest:
        trouble = "bound it poorly from above" if has_value else "were too easy for a rating"
        advice = "None are harder."
        if most - hardest > NARROWEST_BAND:
            advice = f"Ask those rated {hardest} to {min(hardest + BAND, most)} next."
        yield f"The puzzles {trouble}. {advice}"
    if rating.low is None or rating.low < easiest:
        trouble = "bound it poorly from below" if has_value else "were too hard for a rating"
        advice = "None are easier."
        if easiest - least > NARROWEST_BAND:
            advice = f"Ask those rated {max(easiest - BAND, least)} to {easiest} next."
        yield f"The puzzles {trouble}. {advice}"
    graded = (result.data for result in results if result.data)
    unrated = {data["puzzle"] for data in graded if "rating" not in data}
    if unrated:
        yield f"The rating leaves out {count(len(unrated), 'unrated puzzle')}."
