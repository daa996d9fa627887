import gzip
import io
import random

import chess
import chess.pgn
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chesseval.board.pgn import MAX_GAME, read_games
from chesseval.core.errors import UsageError

GAME = '[Event "A"]\n[White "Réti"]\n\n1. e4 e5 2. Nf3 {Hits e5.} Nc6 3. Bc4 Nf6\n4. O-O 1-0\n\n'
MOVES = "e2e4 e7e5 g1f3 b8c6 f1c4 g8f6 e1g1"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("pgn") / "games.pgn"

    def read(content, skip=None):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_games(path, skip))

    return read


def moves(game):
    return " ".join(move.uci() for move in game.mainline_moves())


SAVED = {
    "clean": GAME,
    "byte order mark and CRLF": "\ufeff" + GAME.replace("\n", "\r\n"),
    "Latin-1": GAME.encode("latin-1"),
    "gzip": gzip.compress(GAME.encode()),
    "blank lines everywhere": GAME.replace("\n", "\n\n\n"),
    "no blank line": GAME.replace("\n\n", "\n"),
    "one line": GAME.replace("\n", " "),
    "no result": GAME.replace("1-0", ""),
    "title": "My games (1 of 2)\n\n" + GAME,
    "remark after the result": GAME.replace("1-0", "1-0 {Time ran out.}"),
    "figurines and zeros": GAME.replace("Nf", "♘f").replace("O-O", "0-0"),
    "small tags and curly quotes": GAME.replace('[White "Réti"]', "[white “Réti”]"),
    "no-break spaces": GAME.replace(" ", "\xa0"),
    "marks": GAME.replace("e4 e5", "e4!? $14 +/- 1... e5 N ="),
    "result in a comment and a variation": GAME.replace("Nc6", "Nc6 (2... f6 1-0) {\n0-1 ( [\n}"),
    "null move in a variation": GAME.replace("Nc6", "Nc6 (2... -- 3. Nxe5 (3. d4))"),
    "rest-of-line comment": GAME.replace("Nf6\n", "Nf6 ; a { brace\n% escaped (\n"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_games_read_the_same_however_they_were_saved(read, content):
    games = read(content * 2)
    assert [(game.headers["White"], moves(game)) for game in games] == [("Réti", MOVES)] * 2
    assert list(games[1].mainline())[2].comments == ["Hits e5."]


def test_games_need_no_tags(read):
    games = read("1.e4 e5 1-0\n1.d4 *")
    assert [(moves(g), g.headers["Result"]) for g in games] == [("e2e4 e7e5", "1-0"), ("d2d4", "*")]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (GAME.replace("4. O-O", "4. O-O-O"), ":5: 4.O-O-O: blocked by the queen on d1"),
        (GAME.replace("Bc4", "Lc4"), ":4: 3.Lc4: 'Lc4' is not a move"),
        (GAME.replace("Nc6", "--"), ":4: 2...--"),
        (GAME.replace("}", ""), ":4: a comment's brace has no partner"),
        (GAME.replace("Nc6", "Nc6 ("), ":4: a variation is never closed"),
        (GAME.replace("Nc6", "Nc6" + "(d6" * 999), ":4: variations are nested more than"),
        ('[Variant "Atomic"]\n' + GAME, ":1: Atomic has rules of its own"),
        ('[FEN "8/8/8/8/8/8/8/K7 w - - 0 1"]\n' + GAME, ":1: the game starts from an impossible"),
        ('[FEN "nonsense"]\n' + GAME, ":1: expected 8 rows"),
    ],
)
def test_a_bad_game_is_named_by_line_and_spoils_no_other(read, bad, message):
    with pytest.raises(UsageError, match=f"games.pgn{message}"):
        read(bad + GAME)
    skipped = []
    assert [moves(game) for game in read(bad + GAME, skipped.append)] == [MOVES]
    assert len(skipped) == 1


def test_an_endless_game_is_refused(read):
    with pytest.raises(UsageError, match="a game is longer than"):
        read("1. e4 {" + "words\n" * MAX_GAME)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers())
def test_what_python_chess_writes_reads_back_the_same(read, seed):
    rng, game = random.Random(seed), chess.pgn.Game()
    nodes = [game]
    for _ in range(40):
        parent = rng.choice(nodes[-3:])
        if legal := sorted(parent.board().legal_moves, key=str):
            nodes.append(node := parent.add_variation(rng.choice(legal)))
            node.comments = rng.choice([[], ["1-0 (really)"], ['[Site "x"]', "; two"]])
            node.nags = set(rng.sample(range(1, 20), rng.randrange(2)))
    assert [str(again) for again in read(str(game))] == [str(game)]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"{}();%*$!?\n ", "e4 ", "e5 ", "1.", "$1", '[A "b"]', "!!!"])))
def test_any_text_gives_legal_games_or_a_named_fault(read, pieces):
    faults = []
    assert all(game.end().board().is_valid() for game in read("".join(pieces), faults.append))
    assert all(fault.line >= 1 and str(fault) for fault in faults)


def test_wild_files_read_as_python_chess_reads_them(data):
    paths = sorted((data / "wild_pgn").glob("*.pgn"))
    assert paths
    for path in paths:
        text = io.StringIO(path.read_text("utf-8-sig", "replace"))
        theirs = iter(lambda text=text: chess.pgn.read_game(text), None)
        assert list(map(moves, read_games(path))) == list(map(moves, theirs))
