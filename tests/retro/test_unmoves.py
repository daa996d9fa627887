import chess
import pytest

from chesseval.retro.certificates.checker import predecessors
from chesseval.retro.engine.position import Position
from chesseval.retro.engine.unmoves import retract, unmoves


def by_white(placement):
    position = Position.of(chess.BaseBoard(placement), chess.WHITE)
    return position, {str(event): event for event in unmoves(position)}


def test_a_king_may_have_begun_its_turn_in_check():
    _, events = by_white("k7/8/8/8/8/8/4K3/r7")
    assert "Ke1-e2" in events


def test_the_other_king_cannot_have_been_in_check():
    _, events = by_white("4k3/8/8/8/8/8/8/K3R3")
    assert "Rd1-e1" in events
    assert "Re2-e1" not in events


def test_no_pawn_is_captured_on_a_back_rank():
    _, events = by_white("R7/8/7k/8/8/8/8/K7")
    assert {"a7-a8=R", "b7xNa8=R", "Rb8xQa8"} <= events.keys()
    assert "Rb8xPa8" not in events


def test_en_passant_implies_the_double_step():
    position, events = by_white("7k/8/4P3/8/8/8/8/K7")
    before = retract(position, events["d5xPe6ep"])
    assert [str(event) for event in unmoves(before)] == ["e7-e5"]


def test_castling_implies_an_unmoved_king_and_rook():
    position, events = by_white("k7/8/8/8/8/8/P7/5RK1")
    before = retract(position, events["O-O"])
    earlier = retract(before, next(e for e in unmoves(before) if str(e) == "Kb8-a8"))
    assert list(unmoves(earlier)) == []


@pytest.mark.parametrize("placement", ["4r2k/8/8/8/8/8/8/5RK1", "5r1k/8/8/8/8/8/8/5RK1"])
def test_no_castling_out_of_or_through_check(placement):
    assert "O-O" not in by_white(placement)[1]


def test_the_checker_finds_the_same_unmoves_in_published_problems(published):
    for problem in published("last_moves").values():
        for mover in chess.COLORS:
            position = Position.of(chess.BaseBoard(problem["placement"]), mover)
            theirs = [str(event) for event, _ in predecessors(position.board())]
            assert sorted(map(str, unmoves(position))) == sorted(theirs), problem["id"]
