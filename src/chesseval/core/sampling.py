"""Draw samples of a suite's items, order them for asking, and record what a run selected."""

import hashlib
import random
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Generic, Self, TypeVar

from chesseval.core.attempt import Item
from chesseval.core.messages import Value, digest
from chesseval.core.settings import DEFAULT_SEED, RunSettings
from chesseval.core.text import well_formed

T = TypeVar("T")


def sample(items: Sequence[Item], size: int, seed: int) -> set[str]:
    """Return the ids of ``size`` items of each task type, as the July 2026 campaign drew them."""
    drawn = {item.id for group in _shuffled(items, seed) for item in group[:size]}
    return in_whole_meetings(items, drawn)


def in_whole_meetings(items: Sequence[Item], ids: set[str]) -> set[str]:
    """Add to some ids the items of rivals that share their replies, so that no game is split."""
    shared = {item.shared_id for item in items if item.rival and item.id in ids}
    return ids | {item.id for item in items if item.rival and item.shared_id in shared}


def asking_order(items: Sequence[Item], seed: int) -> list[Item]:
    """Return the items in an order whose every beginning is a proportional, random sample.

    Within a task type it is the order of :func:`sample`, so each run builds on the smaller ones.
    Items that are asked in rounds keep to those, and rivals' items of one meeting stay together.
    """
    categories: dict[str, list[list[Item]]] = {}
    for group in _shuffled(items, seed):
        categories.setdefault(group[0].category, []).append(group)
    rng = random.Random(seed)
    order = _interleaved([_interleaved(groups, rng) for groups in categories.values()], rng)
    places: dict[str, int] = {}
    for place, item in enumerate(order):
        places.setdefault(_meeting(item), place)
    return sorted(order, key=lambda item: (item.round, places[_meeting(item)]))


def order_by_groups(items: Iterable[Item], seed: int) -> list[list[Item]]:
    """Return the groups of items in a random order, in which a sequential gate asks them."""
    groups: dict[str, list[Item]] = {}
    for item in items:
        groups.setdefault(item.group or item.id, []).append(item)
    return [groups[name] for name in sorted(groups, key=lambda name: digest(seed, name))]


def order_of_run(items: Sequence[Item], settings: RunSettings) -> list[Item]:
    """Return the items in the order in which a run with these settings asks them."""
    if settings.gate == "sequential":
        return [item for group in order_by_groups(items, settings.seed) for item in group]
    return asking_order(items, settings.seed)


def _meeting(item: Item) -> str:
    """Return the id that two rivals' items of one game share, or else the item's own."""
    return item.shared_id if item.rival else item.id


def _shuffled(items: Sequence[Item], seed: int) -> list[list[Item]]:
    """Return the items of each task type in a random order."""
    groups: dict[str, list[Item]] = {}
    for item in items:
        groups.setdefault(item.task_type, []).append(item)
    rng = random.Random(seed)
    for group in groups.values():
        rng.shuffle(group)
    return list(groups.values())


def _interleaved(groups: list[list[Item]], rng: random.Random) -> list[Item]:
    """Spread each group evenly over the whole. Groups of one size take turns."""
    sizes, turns = Counter(map(len, groups)), Counter[int]()
    places = []
    for group in rng.sample(groups, len(groups)):
        offset = (turns[len(group)] + 0.5) / sizes[len(group)]
        turns[len(group)] += 1
        places += [((rank + offset) / len(group), item) for rank, item in enumerate(group)]
    return [item for _, item in sorted(places, key=lambda place: place[0])]


class Selection(Value, frozen=True):
    """The items of one suite that a run selected for a model, and what they are a sample of."""

    items: tuple[str, ...]
    """Their ids, in the order of asking."""
    task_types: dict[str, int]
    """How many items the whole suite has of each."""
    sampled_types: tuple[str, ...]
    """The task types of which the items are a random sample. Empty if they were picked by name."""
    suite: str
    """A fingerprint of all the suite's items, whether they were selected or not."""

    @classmethod
    def of(cls, items: Sequence[Item], selected: Collection[str], seed: int) -> Self:
        """Record which of a suite's items were selected, and work out what they are a sample of."""
        order = [item for item in asking_order(items, seed) if not item.skip]
        chosen = [item for item in order if item.id in selected]
        if _is_beginning(order, selected):
            sampled = order
        elif any(_is_sample(items, selected, each) for each in {seed, DEFAULT_SEED}):
            sampled = chosen
        else:
            sampled = []
        return cls(
            items=tuple(item.id for item in chosen),
            task_types=_task_types(order),
            sampled_types=tuple(_task_types(sampled)),
            suite=digest(sorted((item.id, item.fen or "", item.prompt) for item in items))[:12],
        )


def _task_types(items: Iterable[Item]) -> dict[str, int]:
    return dict(Counter(item.task_type for item in items))


def _is_sample(items: Sequence[Item], selected: Collection[str], seed: int) -> bool:
    """Whether the selected items of each task type are the first that this seed draws."""
    for group in _shuffled(items, seed):
        if not _is_beginning([item for item in group if not item.skip], selected):
            return False
    return True


def _is_beginning(order: list[Item], selected: Collection[str]) -> bool:
    """Whether the selected items come before all the others."""
    size = sum(item.id in selected for item in order)
    return all(item.id in selected for item in order[:size])


class StreamSample(Generic[T]):
    """A uniform sample of a stream, in constant memory: those whose seeded hashes are lowest.

    So it does not depend on the stream's order, and holds no key twice.
    """

    def __init__(self, size: int, seed: object) -> None:
        self._size, self._seed = size, seed
        self._kept: dict[str, T] = {}

    def offer(self, key: str, value: T) -> None:
        """Consider a value for the sample. Of those with one key, only the first counts."""
        rank = hashlib.sha256(well_formed(f"{self._seed}:{key}", "?").encode()).hexdigest()
        self._kept.setdefault(rank, value)
        if len(self._kept) >= 2 * self._size:
            self._trim()

    def values(self) -> list[T]:
        """Return the sample of all that was offered so far."""
        self._trim()
        return list(self._kept.values())

    def _trim(self) -> None:
        self._kept = {rank: self._kept[rank] for rank in sorted(self._kept)[: self._size]}
