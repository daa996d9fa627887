"""Read the retrograde problems in a user's files, or name all that is wrong with them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from chesseval.core.errors import UsageError
from chesseval.core.request import digest
from chesseval.retro.checker import CertificateError, verify
from chesseval.retro.tasks import VERSION, Certificate, load_certificates
from chesseval.suites.retro.problems import Problem, inventory
from chesseval.suites.retro.rows import problem_of
from chesseval.suites.tasks import BadRow, Row, RowErrors, gather_rows, is_retrograde
from chesseval.suites.tasks.columns import is_retro_header, value_of
from chesseval.suites.tasks.faults import quoted


@dataclass
class Loaded:
    problems: dict[str, Problem] = field(default_factory=dict)
    places: dict[str, tuple[Path, int]] = field(default_factory=dict)
    """The file and line of each."""
    unused: list[Path] = field(default_factory=list)
    """The files that hold no retrograde problem."""

    def add(self, problem: Problem, path: Path, line: int) -> None:
        if not problem.id:
            asked = digest(problem.contract, problem.placement, problem.plies, problem.mover)
            problem = replace(problem, id=f"retro_{asked[:12]}")
        if "+" in problem.id:
            raise BadRow("an id cannot hold +, which marks a condition")
        if before := self.places.get(problem.id):
            raise BadRow(f"the task {quoted(problem.id)} came before, at {before[0]}:{before[1]}")
        self.problems[problem.id], self.places[problem.id] = problem, (path, line)

    def certificates(self) -> dict[str, Certificate]:
        """Return the generated tasks' certificates, where they lie beside them, verified."""
        generated = {id: self.places[id][0].parent for id, p in self.problems.items() if p.tier}
        stores = {
            folder: load_certificates(folder)
            for folder in set(generated.values())
            if (folder / "certificates.jsonl.gz").exists()
        }
        found = [stores.get(folder, {}).get(id) for id, folder in generated.items()]
        return {certificate.id: self._verified(certificate) for certificate in filter(None, found)}

    def _verified(self, certificate: Certificate) -> Certificate:
        try:
            verify(self.problems[certificate.id], certificate)
        except CertificateError as error:
            path, line = self.places[certificate.id]
            raise UsageError(f"{path}:{line}: its certificate fails: {error}") from None
        return certificate


def read_problems(paths: Iterable[Path]) -> Loaded:
    """Return the files' problems in order. A folder stands for the ``tasks.jsonl`` in it."""
    files = [path / "tasks.jsonl" if path.is_dir() else path for path in paths]
    listed = {id.casefold(): problem for id, problem in inventory().items()}

    def benchmark_task(row: Row) -> Problem | None:
        return listed.get(str(value_of(row, "id")).casefold())

    def wanted(row: Row) -> bool:
        return is_retrograde(row) or "plies" in row or bool(benchmark_task(row))

    faults, loaded = RowErrors(), Loaded()
    for path, line, row in gather_rows(files, faults, wanted):
        with faults.at(path, line):
            if not is_retro_header(row):
                loaded.add(problem_of(row, benchmark_task(row)), path, line)
            elif str(row.get("version")) != str(VERSION):
                raise BadRow(f"this chesseval reads version {VERSION} of generated tasks only")
    faults.check()
    used = {path for path, _ in loaded.places.values()}
    loaded.unused = [path for path in dict.fromkeys(files) if path not in used]
    return loaded
