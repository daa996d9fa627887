"""Keep a model's own words where the search page can read them without loading any item."""

from collections import defaultdict

from chesseval.site.folder import LongList, SiteDraft
from chesseval.site.pages import AttemptView, joined_text


class SearchIndex:
    """One model's traces and replies on one suite: an entry for each attempt, or turn of a game."""

    def __init__(self, draft: SiteDraft, key: object) -> None:
        self._texts = LongList(draft, "texts", key)

    def add(self, item: str, trial: int, view: AttemptView) -> None:
        turns = defaultdict(list)
        for text in view.texts:
            if text.searched:
                turns[text.turn].append(joined_text(text.parts))
        for turn, texts in turns.items():
            self._texts.append({"id": item, "trial": trial, "turn": turn, "text": "\n".join(texts)})

    def close(self) -> dict[str, str | int]:
        return self._texts.close()
