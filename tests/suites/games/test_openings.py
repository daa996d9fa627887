import itertools
import zipfile
from contextlib import closing

import chess
import pytest

from chesseval import Settings
from chesseval.core.errors import UsageError
from chesseval.store.records import RunInfo
from chesseval.store.store import Store
from chesseval.suites.games.openings import SMALL_BOOK, draw_openings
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
    [opening] = draw_openings(tmp_path / "book", 5).openings
    assert opening.board.epd() == chess.Board(SICILIAN).epd()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1. e4\n1. e4 e4", "book:2: 1...e4"),
        ("1. f3 e5 2. g4 Qh4#", "no openings from which a game can go on"),
        ("8/8/8/8/8/8/8/8 w - -", "book:1: .*impossible position"),
        ("name,moves\nKing's,\n", "book:2: the row has neither"),
        ("\n", "holds no openings"),
    ],
)
def test_fault_is_named_by_its_line(tmp_path, text, message):
    (tmp_path / "book").write_text(text)
    with pytest.raises(UsageError, match=message):
        draw_openings(tmp_path / "book", 5)


def test_both_colours_play_each_opening(tmp_path):
    (tmp_path / "book").write_text("e4\nd4\nc4\n")
    items = list(Games(Settings(games=4, colour="both", openings=tmp_path / "book")).items())
    assert [item.id for item in items] == ["white-001", "black-001", "white-002", "black-002"]
    assert items[0].fen == items[1].fen != items[2].fen == items[3].fen


def quiet_lines(number):
    white, black = (
        [" ".join(pair) for pair in itertools.permutations([file + rank for file in "abcdefgh"], 2)]
        for rank in "36"
    )
    lines = ((a.split(), b.split()) for a, b in itertools.product(white, black))
    both = [f"1. {a[0]} {b[0]} 2. {a[1]} {b[1]}" for a, b in lines]
    return [*both, *(f"{line} 3. Nh3" for line in both if "h3" not in line)][:number]


def test_a_large_book_gives_one_draw_however_it_is_saved_and_a_larger_draw_extends_it(tmp_path):
    lines = quiet_lines(SMALL_BOOK + 1)
    (tmp_path / "text").write_text("\n".join(lines))
    with zipfile.ZipFile(tmp_path / "zipped", "w") as archive:
        archive.writestr("book.pgn", "".join(f'[Event "?"]\r\n\r\n{x} *\r\n' for x in lines[::-1]))
        archive.writestr("__MACOSX/._book.pgn", "\0\0")
    few, more = draw_openings(tmp_path / "text", 3), draw_openings(tmp_path / "zipped", 30)
    assert few.is_by_text
    assert few.openings == more.openings[:3]
    assert len({opening.board.move_stack[0] for opening in more.openings}) > 4


def test_only_the_drawn_lines_of_a_real_book_are_replayed(data, monkeypatch):
    boards, board = [], chess.pgn.Headers.board
    monkeypatch.setattr(chess.pgn.Headers, "board", lambda tags: boards.append(1) or board(tags))
    openings = draw_openings(data / "epd/UHO_4060_v4.epd.zip", 4).openings
    assert len({opening.board.epd() for opening in openings}) == 4
    assert len(boards) <= 12


def test_a_store_that_drew_from_a_whole_book_keeps_that_draw(tmp_path):
    book = tmp_path / "book"
    book.write_text("\n".join(quiet_lines(SMALL_BOOK + 1)))
    settings = Settings(games=1, openings=book, dir=tmp_path / "results")
    assert Games(settings).variant["draw"] == "by text"
    run = RunInfo("1", "", "", "paper", None, 42, 1, variants={"games": {"openings": "book"}})
    with closing(Store(settings.dir)) as store:
        store.save_run(run)
    suite = Games(settings)
    assert "draw" not in suite.variant
    as_the_first_release_drew = "position startpos moves h2h3 h7h6 b2b3 f7f6"
    assert next(suite.items()).data["position"] == as_the_first_release_drew
