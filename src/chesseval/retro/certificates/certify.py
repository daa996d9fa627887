"""Make the games and the tree of a certificate from a search's findings, and walk such a tree."""

import random
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import chess

from chesseval.retro.certificates.tasks import ENDING, Certificate, RetroTask
from chesseval.retro.engine.events import Event
from chesseval.retro.engine.lines import Refutation, RetroLine
from chesseval.retro.engine.position import Position
from chesseval.retro.engine.search import Limits, Search, Solution, flaw
from chesseval.retro.engine.tempo import MAX_OFFICER_MOVES, is_short_of_moves
from chesseval.retro.engine.unmoves import unmoves
from chesseval.retro.engine.witness import find_game

_LONGEST_UNLOCKING = 60
"""The most plies that are taken back from an ending before a game is looked for."""
_MOST_UNLOCKING = 150
"""The most positions that one try visits on the way."""


def game_ending_with(
    ending: RetroLine, rng: random.Random, effort: int = 3000, tries: int = 1
) -> str | None:
    """A whole game in SAN that ends with *ending*, if one is found.

    The later *tries* first go back until neither side is short of moves.
    """
    opening = find_game(ending.start, rng, effort)
    for attempt in range(1, tries):
        if opening is not None:
            break
        # One man that can go to and fro is often enough.
        most = 0 if attempt % 2 else MAX_OFFICER_MOVES
        if line := _unlocked(ending, most, rng, iter(range(_MOST_UNLOCKING))):
            opening = find_game(line.start, rng, effort, careful=True)
            ending = ending if opening is None else line
    return None if opening is None else _in_san([*opening, *ending.events])


def with_forced_past(line: RetroLine, limits: Limits) -> RetroLine:
    """The line taken back for as long as a single un-move stands."""
    search = Search(limits)
    for _ in range(_LONGEST_UNLOCKING):
        earlier = list(islice(search.endings(line, len(line.events) + 1, []), 2))
        if len(earlier) != 1:
            break
        line = earlier[0]
    return line


def _unlocked(
    line: RetroLine,
    most: int,
    rng: random.Random,
    allowance: Iterator[int],
    seen: tuple[Position, ...] = (),
) -> RetroLine | None:
    """The line taken back, breaking no rule, until each side has more than *most* un-moves.

    Each position that is visited uses up one of *allowance*, which all the calls share.
    """
    position = line.start
    if not any(is_short_of_moves(position, color, most) for color in chess.COLORS):
        return line
    events = list(unmoves(position)) if len(seen) < _LONGEST_UNLOCKING else []
    rng.shuffle(events)
    for event in sorted(events, key=lambda event: not (event.captured or event.promotion)):
        earlier = line.back(event)
        if earlier.start in seen or flaw(earlier.start):
            continue
        if next(allowance, None) is None:
            return None
        if unlocked := _unlocked(earlier, most, rng, allowance, (*seen, position)):
            return unlocked
    return None


def _in_san(events: Iterable[Event]) -> str | None:
    """The game in SAN, or None if the rules would have ended it early."""
    board, moves = chess.Board(), []
    for event in events:
        if board.is_game_over():
            return None
        moves.append(board.san_and_push(event.move))
    return " ".join(moves)


def tree_of(solution: Solution) -> dict[str, Refutation]:
    """A solution as a certificate's tree: by last mover, and then by un-move, newest first."""
    tree: dict[str, Any] = {}
    for line, leaf in [*((ending, ENDING) for ending in solution.endings), *solution.refuted]:
        *path, last = chess.COLOR_NAMES[line.last_mover], *map(str, reversed(line.events))
        node = tree
        for key in path:
            node = node.setdefault(key, {})
        node[last] = leaf
    return tree


def branches(task: RetroTask, certificate: Certificate) -> Iterator[tuple[RetroLine, Refutation]]:
    """Each line that leaves the answers, with its refutation. The certificate must be valid."""
    if task.contract == "game":
        return
    board = chess.BaseBoard(task.placement)
    for mover in task.movers:
        root = certificate.tree[chess.COLOR_NAMES[mover]]
        yield from _branches(RetroLine(Position.of(board, mover)), root)


def _branches(line: RetroLine, node: Refutation) -> Iterator[tuple[RetroLine, Refutation]]:
    if not any(leaf == ENDING for leaf, _ in leaves(node)):
        yield line, node
    elif not isinstance(node, str):
        for event in unmoves(line.start):
            yield from _branches(line.back(event), node[str(event)])


def leaves(node: Refutation, depth: int = 0) -> Iterator[tuple[Refutation, int]]:
    """Each leaf of a tree with its depth in plies."""
    if isinstance(node, str) or not node:
        yield node, depth
    else:
        for branch in node.values():
            yield from leaves(branch, depth + 1)
