"""The theme and the rating band under which a puzzle is filed."""

from collections.abc import Collection

THEMES = (
    *("mateIn1", "mateIn2", "mateIn3", "zugzwang", "trappedPiece", "capturingDefender"),
    *("intermezzo", "clearance", "promotion", "skewer", "attraction", "deflection"),
    *("discoveredAttack", "pin", "fork", "sacrifice", "hangingPiece", "quietMove"),
    *("defensiveMove", "endgame"),
)
"""Of Lichess's themes, the short mates and then the motifs, with the rarer ones first."""
BAND = 500
"""Rating points."""
_LOWEST_EDGE, _HIGHEST_EDGE = 1000, 2500


def as_lichess_spells(theme: str) -> str:
    """Return a known theme in Lichess's letter case, and any other as it is."""
    return next((known for known in THEMES if known.casefold() == theme.casefold()), theme)


def main_theme(themes: Collection[str]) -> str:
    """Return the first of :data:`THEMES` that a puzzle has, or else "other"."""
    return next((theme for theme in THEMES if theme in themes), "other")


def band_of(rating: int | None) -> str:
    """Return the range that a rating lies in, such as "1500-1999"."""
    if rating is None:
        return "unrated"
    if rating < _LOWEST_EDGE:
        return f"0-{_LOWEST_EDGE - 1}"
    edge = rating // BAND * BAND
    return f"{_HIGHEST_EDGE}+" if edge >= _HIGHEST_EDGE else f"{edge}-{edge + BAND - 1}"
