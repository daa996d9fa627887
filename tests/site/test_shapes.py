import chess
import pytest

from chesseval.core.messages import Form
from chesseval.site.shapes import placement, shapes


@pytest.mark.parametrize(
    ("form", "answer", "drawn"),
    [
        (Form.MOVE, "**Nf3**", "g1f3"),
        (Form.MOVE, "e2e5", "e2e5"),
        (Form.MOVE, "Qh5", ""),
        (Form.MOVE, "e4 or d4", ""),
        (Form.MOVES, "e4, d2d4, e2e4", "e2e4 d2d4"),
        (Form.PIECES, "White Knight at f6", "f6"),
        (Form.LINES, "b3>f7>g8", "b3f7 f7g8"),
        (Form.FORKS, "f7>d8-h8", "f7d8 f7h8"),
        (Form.CHOICE, "e4", ""),
    ],
)
def test_an_answer_is_drawn_by_its_form(form, answer, drawn):
    found = shapes(answer, form, chess.Board())
    assert ["".join(shape.values()) for shape in found] == drawn.split()


def test_an_answer_may_be_a_position():
    arrangement = "White King: ['a1'], Black Pawn: ['a8', 'h8']"
    assert placement(arrangement, Form.ARRANGEMENT).board_fen() == "p6p/8/8/8/8/8/8/K7"
    assert placement("8/8/8/8/8/8/8/88 w", Form.FEN) is None
