"""Find the games in files and folders, and who played them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from chesseval import UsageError
from chesseval.coach.index.players import group, parse
from chesseval.toolkit import read_records

SIDES = ("Black", "White")  # By python-chess's colours.
RATING_GAP = 150
"""Elo points. Names that are never rated closer than this are two players'."""
_PGN = re.compile(r"[^.].*\.pgn(\.gz|\.zst)?", re.I)


def pgn_files(paths: Iterable[Path]) -> list[Path]:
    """Return the files that are named, and the PGN files at any depth in the folders."""
    files = []
    for path in paths:
        if path.is_dir():
            found = [
                file for file in path.rglob("*") if _PGN.fullmatch(file.name) and file.is_file()
            ]
            if not found:
                raise UsageError(f"{path} holds no .pgn, .pgn.gz or .pgn.zst file")
            files += sorted(found)
        elif path.is_file():
            files.append(path)
        else:
            problem = "not a regular file" if path.exists() else "no such file"
            raise UsageError(f"{path}: {problem}: name a PGN file or a folder")
    return files


def players_of(files: Iterable[Path]) -> list[list[str]]:
    """Return each player's spellings, the commonest first. This reads tags, so it is quick."""
    counts = _PlayerCounts()
    for file in files:
        for record in read_records(file):
            counts.add(record.tags)
    return group((name for name, _ in counts.games.most_common()), counts.apart)


class _PlayerCounts:
    """What the tags say about whether names that fit are one person's."""

    def __init__(self) -> None:
        self.games = Counter[str]()
        self._opponents: set[frozenset[str]] = set()
        self._fide_ids: dict[str, str] = {}
        self._ratings: dict[str, set[int]] = defaultdict(set)

    def add(self, tags: dict[str, str]) -> None:
        self._opponents.add(frozenset(tags.get(side, "") for side in SIDES))
        for side in SIDES:
            name = tags.get(side, "")
            self.games[name] += 1
            fide_id = tags.get(f"{side}FideId", "")
            if re.fullmatch(r"[1-9]\d+", fide_id):
                self._fide_ids[name] = fide_id
            elo = tags.get(f"{side}Elo", "")
            if re.fullmatch(r"[1-9]\d{2,3}", elo):
                self._ratings[name].add(int(elo))

    def apart(self, a: str, b: str) -> bool:
        """Whether the tags show that two names that fit are namesakes, and not one player."""
        if sorted(parse(a).words) == sorted(parse(b).words):
            return False
        fide_ids = {self._fide_ids[name] for name in (a, b) if name in self._fide_ids}
        return {a, b} in self._opponents or len(fide_ids) > 1 or self._rated_apart(a, b)

    def _rated_apart(self, a: str, b: str) -> bool:
        if parse(a).is_user_name or parse(b).is_user_name:  # Sites rate on scales of their own.
            return False
        gaps = (abs(one - other) for one in self._ratings[a] for other in self._ratings[b])
        return min(gaps, default=0) > RATING_GAP
