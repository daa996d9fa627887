"""Read the retrograde problems in a user's files, or name all that is wrong with them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast, get_args

import chess

from chesseval.core.errors import BadValue, UsageError
from chesseval.core.messages import digest
from chesseval.core.text import one_line, quoted
from chesseval.reading.cells import (
    Row,
    RowErrors,
    as_text,
    is_retro_header,
    is_retrograde,
    text_of,
    value_of,
)
from chesseval.reading.tasks import gather_rows
from chesseval.retro.certificates.checker import CertificateError, verify
from chesseval.retro.certificates.tasks import VERSION, Certificate, Contract, load_certificates
from chesseval.retro.compose.generate import DEVICES
from chesseval.retro.engine.position import read_placement
from chesseval.retro.grading.expected import EndingKey
from chesseval.retro.grading.grades import MAX_ENDINGS, grade_game
from chesseval.retro.grading.notation import runs
from chesseval.suites.retro.problems import Problem, inventory

MAX_PLIES = 1000
MAX_TIER = 99

_SIDES: dict[str, chess.ColorName] = {
    "w": "white",
    "white": "white",
    "b": "black",
    "black": "black",
}


@dataclass
class LoadedProblems:
    """The problems in a user's files, and where each stands."""

    problems: dict[str, Problem] = field(default_factory=dict)
    places: dict[str, tuple[Path, int]] = field(default_factory=dict)
    """The file and line of each."""
    unused: list[Path] = field(default_factory=list)
    """The files that hold no retrograde problem."""

    def add(self, problem: Problem, path: Path, line: int) -> None:
        """Add a problem. One without an id gets one from what it asks."""
        if not problem.id:
            asked = digest(problem.contract, problem.placement, problem.plies, problem.mover)
            problem = replace(problem, id=f"retro_{asked[:12]}")
        if "+" in problem.id:
            raise BadValue("an id cannot hold +, which marks a condition")
        if before := self.places.get(problem.id):
            raise BadValue(f"the task {quoted(problem.id)} came before, at {before[0]}:{before[1]}")
        self.problems[problem.id], self.places[problem.id] = problem, (path, line)

    def certificates(self) -> dict[str, Certificate]:
        """Return the generated tasks' certificates, where they lie beside them, verified."""
        folders = {
            id: self.places[id][0].parent for id, problem in self.problems.items() if problem.tier
        }
        by_folder = {
            folder: load_certificates(folder)
            for folder in set(folders.values())
            if (folder / "certificates.jsonl.gz").exists()
        }
        return {
            id: self._verified(certificate)
            for id, folder in folders.items()
            if (certificate := by_folder.get(folder, {}).get(id))
        }

    def _verified(self, certificate: Certificate) -> Certificate:
        try:
            verify(self.problems[certificate.id], certificate)
        except CertificateError as error:
            path, line = self.places[certificate.id]
            raise UsageError(
                f"{path}:{line}: its certificate fails: {error}. Generate the set again"
            ) from None
        return certificate


def read_problems(paths: Iterable[Path]) -> LoadedProblems:
    """Return the files' problems in order. A folder stands for the ``tasks.jsonl`` in it."""
    files = [path / "tasks.jsonl" if path.is_dir() else path for path in paths]
    listed = {id.casefold(): problem for id, problem in inventory().items()}

    def benchmark_task(row: Row) -> Problem | None:
        return listed.get(str(value_of(row, "id")).casefold())

    def wanted(row: Row) -> bool:
        return is_retrograde(row) or "plies" in row or bool(benchmark_task(row))

    faults, loaded = RowErrors(), LoadedProblems()
    for path, line, row in gather_rows(files, faults, wanted):
        with faults.at(path, line):
            if not is_retro_header(row):
                loaded.add(_problem_of(row, benchmark_task(row)), path, line)
            elif str(row.get("version")) != str(VERSION):
                raise BadValue(f"this chesseval reads version {VERSION} of generated tasks only")
    faults.check()
    used = {path for path, _ in loaded.places.values()}
    loaded.unused = [path for path in dict.fromkeys(files) if path not in used]
    return loaded


def _problem_of(row: Row, listed: Problem | None) -> Problem:
    """Return the row's problem, checked on a board. ``listed`` is the benchmark's of that id."""
    placement = _placement(row)
    contract = _contract(row) or (listed.contract if listed else None)
    if contract is None:
        raise BadValue("the row needs a kind (game, suffix or set), or the id of a benchmark task")
    plies = _number(row, "plies", MAX_PLIES) or (listed.plies if listed else 0)
    problem = Problem(
        id=_label(text_of(row, "id"), "id"),
        contract=contract,
        tier=_number(row, "tier", MAX_TIER),
        placement=placement,
        plies=plies,
        mover=_mover(row),
        answers=(),
        themes=_devices(row),
        family=_label(_cell(row, "family", "group"), "family"),
        composer=_cell(row, "composer"),
        source=_cell(row, "source"),
        own=True,
    )
    solution = _flat(row.get("answers") or value_of(row, "solution") or value_of(row, "answer"))
    return _as_listed(problem, solution, listed) if listed else _solved(problem, solution)


def _as_listed(given: Problem, solution: str, listed: Problem) -> Problem:
    """Return the problem of a row that has a benchmark task's id, with which it must agree."""
    if (given.contract, given.plies) != (listed.contract, listed.plies):
        due = f"of the kind {listed.contract}, with {listed.plies} plies"
        raise BadValue(f"the benchmark's {listed.id} is {due}: give another task another id")
    if listed.placement not in ("", given.placement):
        raise BadValue(f"the benchmark's {listed.id} has another diagram: {listed.placement}")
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
        raise BadValue(f"the solution {quoted(solution)} holds no moves")
    if problem.contract != "set" and len(words) > MAX_PLIES:
        raise BadValue(f"the solution has more than {MAX_PLIES:,} plies")
    if problem.contract == "game":
        return _solved_game(problem, words)
    if not words:
        raise BadValue(f"a {problem.contract} needs a solution, such as b2-b1=B Rf2xNf3+")
    plies = problem.plies or (1 if problem.contract == "set" else len(words))
    if len(words) % plies or (problem.contract == "suffix" and len(words) != plies):
        raise BadValue(f"the solution has {len(words)} plies, and an ending has {plies}")
    written = dict.fromkeys(tuple(words[at : at + plies]) for at in range(0, len(words), plies))
    if len(written) > MAX_ENDINGS:
        raise BadValue(f"the solution has more than {MAX_ENDINGS} endings")
    endings = (_ending(problem, ending) for ending in written)
    return replace(problem, plies=plies, answers=tuple(dict.fromkeys(endings)))


def _solved_game(problem: Problem, words: list[str]) -> Problem:
    plies = problem.plies or len(words)
    if not plies:
        raise BadValue("a game needs its length in plies, or a solution")
    game = " ".join(words)
    if game and not (grade := grade_game(game, problem.placement, plies)).correct:
        raise BadValue(f"the solution fails: {grade.message}")
    return replace(problem, plies=plies, mover=None, answers=(game,) if game else ())


def _ending(problem: Problem, words: tuple[str, ...]) -> str:
    """Check one ending against the diagram, and return it in the key's spelling."""
    try:
        key = EndingKey.read(" ".join(words), problem.placement)
    except ValueError as error:
        raise BadValue(str(error)) from None
    # Castling is spelled alike for both sides, so it does not show who moved.
    if key.after[-1].mover not in problem.movers and not key.events[-1].is_castling:
        raise BadValue(f"the last move, {words[-1]}, is not {problem.mover}'s")
    return " ".join(key.spelled)


def _devices(row: Row) -> tuple[str, ...]:
    """Return those of a row's themes that say which tasks are alike."""
    return tuple(device for device in DEVICES if device in str(row.get("themes")))


def _placement(row: Row) -> str:
    text = _cell(row, "placement", "diagram") or text_of(row, "fen")
    if not text:
        raise BadValue("the row has no placement")
    try:
        return read_placement(text).board_fen()
    except ValueError as error:
        raise BadValue(f"bad placement: {error}") from None


def _contract(row: Row) -> Contract | None:
    text = _cell(row, "kind", "contract").casefold()
    if text and text not in get_args(Contract):
        raise BadValue(f"the kind must be game, suffix or set, not {quoted(text)}")
    return cast(Contract, text) if text else None


def _mover(row: Row) -> chess.ColorName | None:
    text = _cell(row, "lastmover", "mover").casefold()
    if text and text not in _SIDES:
        raise BadValue(f"the last mover must be white or black, not {quoted(text)}")
    return _SIDES.get(text)


def _number(row: Row, name: str, most: int) -> int:
    """Return a whole number, or 0 for an empty cell."""
    text = _cell(row, name)
    if not text:
        return 0
    whole = re.fullmatch(r"(\d{1,9})(?:[.,]0{1,2})?", text)
    if not whole or not 1 <= int(whole[1]) <= most:
        raise BadValue(f"{name} must be a whole number from 1 to {most:,}, not {quoted(text)}")
    return int(whole[1])


def _label(text: str, name: str) -> str:
    if one_line(text, 200) != text:
        raise BadValue(f"the {name} must be one plain line of 200 characters at most")
    return text


def _cell(row: Row, *names: str) -> str:
    return next((as_text(row[name], name) for name in names if name in row), "")


def _flat(moves: Any) -> str:
    """Return a solution as one text. It may be a list, or for a set a list of lists."""
    parts = moves if isinstance(moves, list) else [moves]
    return " ".join(as_text(part, "solution") for part in parts).strip()
