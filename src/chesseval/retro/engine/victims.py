"""Refutation by victims: each capture that a pawn needs must have found a man on its square.

Every pawn has had a career. It stands on the board, or it promoted, or it was captured on some
file. A career takes captures on certain squares. A missing officer can be their victim only within
its own range, so a bishop only on its colour, and a missing pawn only where its own career took it.
If no choice of careers for all sixteen pawns gives each capture a victim, no game exists.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

import chess
from chess import BB_ALL, BB_FILES, BB_SQUARES, PAWN, Bitboard, Color

from chesseval.board.moves import side_name
from chesseval.core.text import count
from chesseval.retro.engine.budgets import Flaw, census, fixed_men
from chesseval.retro.engine.position import Position, behind, rank
from chesseval.retro.engine.routes import NEVER, advance, pawn_attacks, pawn_captures, region

MAX_PLANS = 150
"""A side whose pawns can have had more sets of careers than this is not refuted."""
_RANKS_BETWEEN_PAWNS = 4


class Career(NamedTuple):
    """The least that one pawn has done."""

    captures: tuple[Bitboard, ...]
    """For each, the squares on which it can have been made."""
    lost_on: Bitboard = 0
    """Where it can have been captured, if it is missing. Once promoted, that is anywhere."""
    straight: int = 0
    """The ranks that it has gone up its own file, if it never left that."""


class PawnPlan(NamedTuple):
    """The careers of one side's pawns, put together."""

    captures: tuple[Bitboard, ...]
    victims: tuple[Bitboard, ...]
    """For each of its missing men, where the other side can have captured it."""
    straight: tuple[int, ...]
    """By file."""


class Army(NamedTuple):
    """All of one side that bears on its pawns' careers."""

    color: Color
    pawns: Bitboard
    promotions: tuple[Bitboard, ...]
    lost: tuple[Bitboard, ...]
    missing: int

    @classmethod
    def of(cls, position: Position, color: Color, walls: Bitboard) -> "Army":
        side = census(position, color, walls)
        pawns = position.men(PAWN, color)
        return cls(color, pawns, side.promotions, side.lost, position.missing(color))


def victimless(position: Position) -> Flaw | None:
    """A proof that some pawn's capture can have had no victim. The budgets must hold."""
    return _victimless(*_armies(position))


def captures_by_pawns(position: Position) -> dict[Color, int]:
    """The fewest captures that each side's pawns have made. The budgets must hold."""
    white, black, walls = _armies(position)
    whites, blacks = _some_plans(white, black, walls, MAX_PLANS + 1)
    if max(len(whites), len(blacks)) <= MAX_PLANS:
        fitting = [pair for pair in product(whites, blacks) if _fit(*pair)]
        whites, blacks = [plan for plan, _ in fitting], [plan for _, plan in fitting]
    return {
        color: min((len(plan.captures) for plan in plans), default=0)
        for color, plans in ((chess.WHITE, whites), (chess.BLACK, blacks))
    }


def _armies(position: Position) -> tuple[Army, Army, Bitboard]:
    walls = fixed_men(position)
    return Army.of(position, chess.WHITE, walls), Army.of(position, chess.BLACK, walls), walls


@lru_cache(maxsize=1 << 16)
def _victimless(white: Army, black: Army, walls: Bitboard) -> Flaw | None:
    for most in (1, 8, MAX_PLANS + 1):  # The cheapest plans nearly always do.
        whites, blacks = _some_plans(white, black, walls, most)
        if any(_fit(*pair) for pair in product(whites, blacks)):
            return None
    if max(len(whites), len(blacks)) > MAX_PLANS:
        return None
    for color, own, other in ((chess.WHITE, whites, blacks), (chess.BLACK, blacks, whites)):
        if own and other and not _find_victims(own[0].captures, other[0].victims):
            needed = count(len(own[0].captures), "capture")
            return Flaw(
                "victims",
                f"{side_name(color)}'s pawns need {needed}, and too few of "
                f"{side_name(not color)}'s missing men can have come to those squares",
            )
    return Flaw("victims", "too few men can have been captured for the pawns to pass each other")


def _some_plans(
    white: Army, black: Army, walls: Bitboard, most: int
) -> tuple[list[PawnPlan], list[PawnPlan]]:
    """White's cheapest plans and Black's, at *most* so many of each."""
    return (
        list(islice(_plans(white, black.missing, walls), most)),
        list(islice(_plans(black, white.missing, walls), most)),
    )


def _fit(white: PawnPlan, black: PawnPlan) -> bool:
    """Whether both plans can be true: no pawns pass on one file, and each capture has a victim."""
    advances = zip(white.straight, black.straight, strict=True)
    return (
        not any(up and down and up + down > _RANKS_BETWEEN_PAWNS for up, down in advances)
        and _find_victims(white.captures, black.victims)
        and _find_victims(black.captures, white.victims)
    )


@lru_cache(maxsize=1 << 16)
def _find_victims(captures: tuple[Bitboard, ...], victims: tuple[Bitboard, ...]) -> bool:
    """Whether each capture can have a victim of its own, by augmenting paths."""
    taken_by: dict[int, Bitboard] = {}

    def find(capture: Bitboard, tried: set[int]) -> bool:
        for victim, squares in enumerate(victims):
            if squares & capture and victim not in tried:
                tried.add(victim)
                if victim not in taken_by or find(taken_by[victim], tried):
                    taken_by[victim] = capture
                    return True
        return False

    return all(find(capture, set()) for capture in captures)


def _plans(army: Army, most_captures: int, walls: Bitboard) -> Iterator[PawnPlan]:
    """Each plan with at most *most_captures* captures, the cheapest first."""
    color = army.color
    files = [file for file in range(8) if not army.pawns & rank(color, 2) & BB_FILES[file]]
    advanced = (BB_SQUARES[square] for square in chess.scan_reversed(army.pawns & ~walls))
    # Each man that is or was a pawn has one row, with the careers that lead to it from each file.
    rows = [
        [(file, career) for file in files for career in _careers(color, file, end, walls)]
        for end in (*advanced, *army.promotions)
    ]
    rows = [sorted(row, key=lambda choice: len(choice[1].captures)) for row in rows]
    least = [len(row[0][1].captures) if row else NEVER for row in rows]

    def choices(row: int, left: list[int], captures: int) -> Iterator[dict[int, Career]]:
        """The careers of the files that are left, with exactly so many captures in all."""
        if not left:
            if not captures:
                yield {}
            return
        missing = ((left[0], career) for career in _careers_of_missing(color, left[0], walls))
        for file, career in rows[row] if row < len(rows) else missing:
            if len(career.captures) + sum(least[row + 1 :]) > captures:
                return
            if file in left:
                rest = [other for other in left if other != file]
                for chosen in choices(row + 1, rest, captures - len(career.captures)):
                    yield chosen | {file: career}

    seen = set[PawnPlan]()
    for captures in range(sum(least), most_captures + 1):
        for chosen in choices(0, files, captures):
            plan = _put_together(chosen, army.lost)
            if plan not in seen:
                seen.add(plan)
                yield plan


def _put_together(careers: dict[int, Career], lost: Sequence[Bitboard]) -> PawnPlan:
    return PawnPlan(
        tuple(sorted(squares for career in careers.values() for squares in career.captures)),
        tuple(sorted((*lost, *(career.lost_on for career in careers.values() if career.lost_on)))),
        tuple(careers[file].straight if file in careers else 0 for file in range(8)),
    )


@lru_cache(maxsize=1 << 12)
def _careers_of_missing(color: Color, file: int, walls: Bitboard) -> list[Career]:
    """The careers of a file's pawn that is no longer on the board, the cheapest first."""
    ahead = _ahead(color, file, walls)
    careers = [Career((), ahead & BB_FILES[file])]
    for other in set(range(8)) - {file}:
        if squares := ahead & BB_FILES[other] & ~rank(color, 8):
            strays = _careers(color, file, squares, walls)
            careers += (career._replace(lost_on=squares) for career in strays)
    promotions = _careers(color, file, rank(color, 8) & ~walls, walls)
    careers += (career._replace(lost_on=BB_ALL) for career in promotions)
    return sorted(careers, key=lambda career: len(career.captures))


@lru_cache(maxsize=1 << 16)
def _careers(color: Color, file: int, ends: Bitboard, walls: Bitboard) -> list[Career]:
    """The ways from the home square of a file to one of *ends*.

    Whatever else a pawn did, it captured once on each file between its first and its last.
    """
    careers = []
    for last in range(8):
        end = ends & BB_FILES[last]
        fewest = pawn_captures(color, end, walls)[file] if end else NEVER
        if fewest == NEVER:
            continue
        route = _ahead(color, file, walls) & region(PAWN, color, end, walls)
        landings = pawn_attacks(route, color) & route
        crossed = range(last, file, 1 if last < file else -1)
        needed = tuple(landings & BB_FILES[each] for each in crossed)
        if fewest:
            careers.append(Career((*needed, *[landings] * (fewest - len(needed)))))
            continue
        careers.append(Career((), straight=advance(color, chess.msb(end))))
        if landings:  # It left its file and came back.
            careers.append(Career((landings & ~BB_FILES[file], landings & BB_FILES[file])))
    return careers


@lru_cache(maxsize=1 << 12)
def _ahead(color: Color, file: int, walls: Bitboard) -> Bitboard:
    """The squares that the pawn of a file can have stood on."""
    squares = rank(color, 2) & BB_FILES[file]
    for _ in range(6):
        squares |= (behind(squares, not color) | pawn_attacks(squares, color)) & ~walls
    return squares
