import copy
import random
from dataclasses import replace

import chess
import pytest

from chesseval.core.errors import UsageError
from chesseval.retro.certificates.certify import game_ending_with, tree_of
from chesseval.retro.certificates.checker import CertificateError, verify
from chesseval.retro.certificates.rubrics import rubric
from chesseval.retro.certificates.tasks import (
    Certificate,
    RetroTask,
    load_certificates,
    load_tasks,
    save,
)
from chesseval.retro.engine.search import solve

PLACEMENT = "8/8/8/1r1b4/B7/2K5/8/3k4"
TASK = RetroTask("smullyan", "suffix", 1, PLACEMENT, 3, None, ("c2-c4 b4xPc3ep+ Kb3xPc3+",))


@pytest.fixture(scope="module")
def certificate():
    solution = solve(chess.BaseBoard(PLACEMENT), 3)
    game = game_ending_with(solution.endings[0], random.Random(0))
    made = Certificate(TASK.id, (game,), tree_of(solution))
    verify(TASK, made)
    return made


@pytest.mark.parametrize(
    ("forge", "complaint"),
    [
        (lambda tree: tree["white"].pop("Kb3xNc3"), "Kb3xNc3 is overlooked in the diagram"),
        (lambda tree: tree.pop("black"), "no rule refutes the position in the diagram"),
        (lambda tree: tree["white"].update({"Kb3xNc3": "cage"}), "no rule refutes"),
        (lambda tree: tree["white"].update({"Kb3xNc3": 7}), "the position before Kb3xNc3"),
        (lambda tree: tree["white"].update({"Kb3xNc3": "repeated"}), "refuted nowhere"),
        (lambda tree: tree["white"].update({"Kb3xNc3": "ending"}), "wrong length"),
        (lambda tree: tree["white"].update({"Kb3xPc3": {}}), "is overlooked before Kb3xPc3"),
        (lambda tree: tree["white"].update({"Ka1-a2": "cage"}), "Ka1-a2 cannot be taken back"),
    ],
)
def test_a_forged_tree_fails(certificate, forge, complaint):
    tree = copy.deepcopy(certificate.tree)
    forge(tree)
    with pytest.raises(CertificateError, match=complaint):
        verify(TASK, replace(certificate, tree=tree))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"answers": ("c2-c4 b4xPc3ep+ Kb3xNc3+",)}, "no game ends with"),
        ({"answers": ()}, "0 answers"),
        ({"placement": "8/8/8/1r1b4/B7/2K5/7P/3k4"}, "does not reach"),
        ({"mover": "black"}, "wrong side"),
        ({"plies": 0}, "plies"),
    ],
)
def test_a_certificate_proves_only_its_own_task(certificate, change, complaint):
    with pytest.raises(CertificateError, match=complaint):
        verify(replace(TASK, **change), certificate)


@pytest.mark.parametrize("opening", ["-- --", "e5", "Nf3 Nf6 Ng1 Ng8 " * 5])
def test_a_game_must_be_legal_and_unfinished(certificate, opening):
    with pytest.raises(CertificateError, match=r"not legal|is over"):
        verify(TASK, replace(certificate, games=(f"{opening} {certificate.games[0]}",)))


def test_the_rubric_names_the_false_tries(certificate):
    answer, *proof = rubric(TASK, certificate)
    assert answer.by_board
    assert any("Kb3x(N,B)c3" in obligation.text for obligation in proof)


def test_a_set_is_read_back(certificate, tmp_path):
    save(tmp_path, [(TASK, certificate)], seed=0)
    assert load_certificates(tmp_path) == {TASK.id: certificate}
    (tmp_path / "certificates.jsonl.gz").unlink()
    assert load_tasks(tmp_path) == [TASK]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"version":1', '"version":2', "1: this chesseval reads version 1, not 2"),
        ("retro-tasks", "other", "1: this is not"),
        ('"plies":3', '"plies":"3"', "2: .*plies"),
        ('"suffix"', '"prefix"', "2: .*contract"),
        ("3k4", "8", "2: Black has 0 kings"),
        ('"themes":', '"themes":' + "[" * 10**5, "2: the JSON is too deep"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_its_line(certificate, tmp_path, old, new, complaint):
    save(tmp_path, [(TASK, certificate)], seed=0)
    path = tmp_path / "tasks.jsonl"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UsageError, match=f"tasks.jsonl:{complaint}"):
        load_tasks(tmp_path)
