"""Leave out the sentences of a model that the board does not bear out."""

from chesseval.coach.vetting.sentences import Vetted, prose, vet, vet_lesson

__all__ = ["Vetted", "prose", "vet", "vet_lesson"]
