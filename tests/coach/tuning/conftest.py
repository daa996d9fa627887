import gzip

import pytest

from chesseval.cli import main

LINES = [
    "1. e4 e5 2. Nf3 Nc6",
    "1. e4 c5 2. Nf3 d6",
    "1. e4 e6 2. Nf3 d5",
    "1. e4 c6 2. Nf3 d5",
    "1. e4 d6 2. Nf3 g6",
]


def game(moves, white="Carlsen, Magnus", black="Caruana, Fabiano"):
    return f'[Event "?"]\n[White "{white}"]\n[Black "{black}"]\n\n{moves} *\n\n'


@pytest.fixture
def games(tmp_path):
    """Two files that spell the player differently, and share a game."""
    first, second = tmp_path / "first.pgn", tmp_path / "second.pgn.gz"
    first.write_text("".join(map(game, LINES[:3])), "utf-16")
    rest = [game(line, "Carlsen,M") for line in LINES[2:]] + [game("1. d4 d5", "Carlsen, Henrik")]
    second.write_bytes(gzip.compress("".join(rest).encode()))
    return [first, second]


@pytest.fixture
def coach(capsys):
    """Run a coach command in this process, and return its exit status and all that it printed."""

    def coach(*args):
        code = main(["coach", *map(str, args)])
        printed = capsys.readouterr()
        return code, printed.out, printed.err

    return coach
