"""Make a problem of one row of a user's file."""

import re
from dataclasses import replace
from typing import Any, cast, get_args

import chess

from chesseval.core.text import one_line
from chesseval.retro.grading import MAX_ENDINGS
from chesseval.retro.keys import EndingKey
from chesseval.retro.notation import runs
from chesseval.retro.position import read_placement
from chesseval.retro.replay import grade_game
from chesseval.retro.tasks import Contract
from chesseval.suites.retro.problems import Problem
from chesseval.suites.tasks.columns import Row, as_text, text_of, value_of
from chesseval.suites.tasks.faults import BadRow, quoted

MAX_PLIES = 1000
MAX_TIER = 99

_SIDES: dict[str, chess.ColorName] = {
    "w": "white",
    "white": "white",
    "b": "black",
    "black": "black",
}


def problem_of(row: Row, listed: Problem | None) -> Problem:
    """Return the row's problem, checked on a board. ``listed`` is the benchmark's of that id."""
    placement = _placement(row)
    contract = _contract(row) or (listed.contract if listed else None)
    if contract is None:
        raise BadRow("the row needs a kind (game, suffix or set), or the id of a benchmark task")
    plies = _number(row, "plies", MAX_PLIES) or (listed.plies if listed else 0)
    problem = Problem(
        _label(text_of(row, "id"), "id"),
        contract,
        _number(row, "tier", MAX_TIER),
        placement,
        plies,
        _mover(row),
        answers=(),
        family=_label(_cell(row, "family", "group"), "family"),
        composer=_cell(row, "composer"),
        source=_cell(row, "source"),
        own=True,
    )
    solution = _flat(row.get("answers") or value_of(row, "solution") or value_of(row, "answer"))
    return _as_listed(problem, solution, listed) if listed else _solved(problem, solution)


def _as_listed(given: Problem, solution: str, listed: Problem) -> Problem:
    if (given.contract, given.plies) != (listed.contract, listed.plies):
        due = f"of the kind {listed.contract}, with {listed.plies} plies"
        raise BadRow(f"the benchmark's {listed.id} is {due}: give another task another id")
    if listed.placement not in ("", given.placement):
        raise BadRow(f"the benchmark's {listed.id} has another diagram: {listed.placement}")
    given = _solved(given, solution or " ".join(listed.answers))
    if given.contract != "game" and _events(given) != _events(listed):
        return replace(given, id=listed.id)  # With another key, it must not count as that task.
    if listed.placement:
        return listed
    answers, placement = given.answers, given.placement
    return replace(listed, placement=placement, answers=answers, mover=given.mover, supplied=True)


def _events(problem: Problem) -> set[object]:
    return {EndingKey.read(answer, None).events for answer in problem.answers}


def _solved(problem: Problem, solution: str) -> Problem:
    """Return the problem with its key, which must lead to the diagram."""
    words = [word for run in runs(solution) for word in run.moves]
    if solution and not words:
        raise BadRow(f"the solution {quoted(solution)} holds no moves")
    if problem.contract != "set" and len(words) > MAX_PLIES:
        raise BadRow(f"the solution has more than {MAX_PLIES:,} plies")
    if problem.contract == "game":
        return _game(problem, words)
    if not words:
        raise BadRow(f"a {problem.contract} needs a solution, such as b2-b1=B Rf2xNf3+")
    plies = problem.plies or (1 if problem.contract == "set" else len(words))
    if len(words) % plies or (problem.contract == "suffix" and len(words) != plies):
        raise BadRow(f"the solution has {len(words)} plies, and an ending has {plies}")
    written = dict.fromkeys(tuple(words[at : at + plies]) for at in range(0, len(words), plies))
    if len(written) > MAX_ENDINGS:
        raise BadRow(f"the solution has more than {MAX_ENDINGS} endings")
    endings = (_ending(problem, ending) for ending in written)
    return replace(problem, plies=plies, answers=tuple(dict.fromkeys(endings)))


def _game(problem: Problem, words: list[str]) -> Problem:
    if not (plies := problem.plies or len(words)):
        raise BadRow("a game needs its length in plies, or a solution")
    game = " ".join(words)
    if game and not (grade := grade_game(game, problem.placement, plies)).correct:
        raise BadRow(f"the solution fails: {grade.message}")
    return replace(problem, plies=plies, mover=None, answers=(game,) if game else ())


def _ending(problem: Problem, words: tuple[str, ...]) -> str:
    try:
        key = EndingKey.read(" ".join(words), problem.placement)
    except ValueError as error:
        raise BadRow(str(error)) from None
    # Castling is spelled alike for both sides, so it does not show who moved.
    if key.after[-1].mover not in problem.movers and not key.events[-1].is_castling:
        raise BadRow(f"the last move, {words[-1]}, is not {problem.mover}'s")
    return " ".join(key.spelled)


def _placement(row: Row) -> str:
    if not (text := _cell(row, "placement", "diagram") or text_of(row, "fen")):
        raise BadRow("the row has no placement")
    try:
        return read_placement(text).board_fen()
    except ValueError as error:
        raise BadRow(f"bad placement: {error}") from None


def _contract(row: Row) -> Contract | None:
    text = _cell(row, "kind", "contract").casefold()
    if text and text not in get_args(Contract):
        raise BadRow(f"the kind must be game, suffix or set, not {quoted(text)}")
    return cast(Contract, text) if text else None


def _mover(row: Row) -> chess.ColorName | None:
    text = _cell(row, "lastmover", "mover").casefold()
    if text and text not in _SIDES:
        raise BadRow(f"the last mover must be white or black, not {quoted(text)}")
    return _SIDES.get(text)


def _number(row: Row, name: str, most: int) -> int:
    """Return a whole number, or 0 for an empty cell."""
    if not (text := _cell(row, name)):
        return 0
    whole = re.fullmatch(r"(\d{1,9})(?:[.,]0{1,2})?", text)
    if not whole or not 1 <= int(whole[1]) <= most:
        raise BadRow(f"{name} must be a whole number from 1 to {most:,}, not {quoted(text)}")
    return int(whole[1])


def _label(text: str, name: str) -> str:
    if one_line(text, 200) != text:
        raise BadRow(f"the {name} must be one plain line of 200 characters at most")
    return text


def _cell(row: Row, *names: str) -> str:
    return next((as_text(row[name], name) for name in names if name in row), "")


def _flat(moves: Any) -> str:
    """Moves are text, a list, or for a set a list of lists."""
    parts = moves if isinstance(moves, list) else [moves]
    return " ".join(as_text(part, "solution") for part in parts).strip()
