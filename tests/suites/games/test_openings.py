import chess
import pytest

from chesseval import Settings
from chesseval.core.errors import UsageError
from chesseval.suites.games.openings import read_openings
from chesseval.suites.games.suite import Games

SICILIAN = "rnbqkbnr/pp1ppppp/8/2p5/4P3/8/PPPP1PPP/RNBQKBNR w KQkq -"


@pytest.mark.parametrize(
    "text",
    [
        "1. e4 c5",
        "1. f3 e5 2. g4 Qh4#\n1. e4 c5",
        "# mine\r\n\r\ne2e4 c7c5\r\n",
        '[Opening "Sicilian"]\n\n1. e4 {best} c5 (1... e5) *',
        "eco\tname\tpgn\nB20\tSicilian\t1. e4 c5\n",
        'My book\n\n"Name";"Moves"\n"Sicilian; open";"1.e4 c5"\n;\n',
        f"{SICILIAN} 0 2",
        f"pgn,epd\n1. e4 c5,{SICILIAN}",
        f"fen,moves\n{chess.STARTING_FEN},e4 c5",
        f"{SICILIAN} 0 2 Nf3 Nf6 Ng1 Ng8",
        f'{SICILIAN} bm Nf3; id "B20";',
    ],
)
def test_each_form_gives_the_position(tmp_path, text):
    (tmp_path / "book").write_text(text, "utf-8-sig")
    [opening] = read_openings(tmp_path / "book")
    assert opening.board.epd() == chess.Board(SICILIAN).epd()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1. e4\n1. e4 e4", "book:2: 1...e4"),
        ("1. f3 e5 2. g4 Qh4#", "no openings from which a game can go on"),
        ("8/8/8/8/8/8/8/8 w - -", "book:1: .*impossible position"),
        ("name,moves\nKing's,\n", "book:2: the row has neither"),
        ("\n", "holds no openings"),
        pytest.param("e4\n" * 50_001, "more than 50,000 openings", id="many"),
    ],
)
def test_fault_is_named_by_its_line(tmp_path, text, message):
    (tmp_path / "book").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_openings(tmp_path / "book")


def test_both_colours_play_each_opening(tmp_path):
    (tmp_path / "book").write_text("e4\nd4\nc4\n")
    items = list(Games(Settings(games=4, colour="both", openings=tmp_path / "book")).items())
    assert [item.id for item in items] == ["white-001", "black-001", "white-002", "black-002"]
    assert items[0].fen == items[1].fen != items[2].fen == items[3].fen
