import gzip
from concurrent.futures import ThreadPoolExecutor

import chess
import numpy as np
import pytest
import zstandard

from chesseval import DataUnavailable, UsageError
from chesseval.board.pgn import read_games
from chesseval.cli import main
from chesseval.coach.index import GameIndex, Precedent, table
from chesseval.toolkit import Embedder


def game(white, black, moves, **tags):
    tags = {"Event": "?", "Date": "2018.11.09", "White": white, "Black": black} | tags
    return "".join(f'[{tag} "{value}"]\n' for tag, value in tags.items()) + f"\n{moves} *\n\n"


def after(moves):
    board = chess.Board()
    for move in moves.split():
        board.push_san(move)
    return board


def offered(folder, moves, player=None):
    board = after(moves)
    return [(board.san(p.move), p.games, p.exact) for p in GameIndex(folder).query(board, player)]


GAMES = (
    game("Carlsen,M", "Caruana,F", "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. O-O")
    + game("Magnus Carlsen", "Réti, Richard", "1. e4 c5 2. Nf3 (2. c3) d6")
    + game("Carlsen, Henrik", "MagnusCarlsen", "1. d4 d5 2. c4 e6")
)


@pytest.fixture
def build(tmp_path, index_command):
    def build(text=GAMES, *options):
        (tmp_path / "games.pgn").write_text(text, encoding="utf-8")
        return index_command(tmp_path / "games.pgn", *options)

    return build


def test_exact_moves_come_first_and_then_legal_moves_from_nearby(build, folder):
    assert build() == {
        "games": 3,
        "moves": 15,
        "players": 4,
        "skipped": {},
        "faults": [],
        "merged": [["Carlsen,M", "Magnus Carlsen", "MagnusCarlsen"]],
    }
    assert offered(folder, "") == [
        ("e4", 2, True),
        ("d4", 1, True),
        ("Nf3", 2, False),
        ("c4", 1, False),
    ]
    assert GameIndex(folder).query(after("e4 e5 Nf3 d6"), limit=1) == [
        Precedent(chess.Move.from_uci("f1b5"), 1, False, "Carlsen - Caruana, 2018", distance=4)
    ]


def test_transposition_is_exact_but_other_rights_are_not(build, folder):
    build(GAMES + game("A, B", "C, D", "1. e4 a6 2. e5 d5 3. Nf3"))
    assert offered(folder, "Nf3 Nc6 e4 e5")[0] == ("Bb5", 1, True)
    assert offered(folder, "e4 e5 Ke2 Ke7 Ke1 Ke8")[0] == ("Nf3", 1, False)
    assert offered(folder, "e4 a6 e5 d5")[0] == ("Nf3", 1, True)
    assert ("Nf3", 1, False) in offered(folder, "e4 d5 e5 a6")  # No en passant here.


def test_capture_that_was_always_made_beats_a_commoner_move(build, folder):
    quiet = [game("A, B", "C, D", f"1. e4 {reply} 2. Nf3") for reply in ("a6", "b6", "c6")]
    build("".join(quiet) + game("A, B", "C, D", "1. e4 d5 2. exd5"))
    assert offered(folder, "e4 d5 h3 h6")[:2] == [("exd5", 1, False), ("Nf3", 3, False)]


def test_repeated_position_counts_its_game_once(build, folder):
    build(game("A, B", "C, D", "1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3"))
    assert offered(folder, "") == [("Nf3", 1, True)]


def test_one_players_moves_in_any_spelling(build, folder):
    build()
    index = GameIndex(folder)
    assert index.players[0] == index.player_in("like Magnus") == "Carlsen,M"
    assert offered(folder, "", "Carlsen, Magnus") == [("e4", 2, True), ("Nf3", 2, False)]
    assert offered(folder, "d4", "magnuscarlsen")[0] == ("d5", 1, True)
    assert offered(folder, "e4", "richard reti") == [("c5", 1, True), ("d6", 1, False)]
    assert build(GAMES, "--player", "Henrik Carlsen")["skipped"] == {"other players": 2}
    assert GameIndex(folder).players == ["Carlsen, Henrik"]
    assert offered(folder, "d4") == []


@pytest.mark.parametrize(
    ("short", "long", "players"),
    [
        ({"WhiteElo": 2640}, {"WhiteElo": 2600}, 1),
        ({"WhiteElo": 2640}, {"WhiteElo": 2400}, 2),
        ({"WhiteFideId": 100}, {"WhiteFideId": 200}, 2),
        ({"Black": "Rao, Sandeep"}, {}, 2),
    ],
)
def test_tags_tell_namesakes_apart(build, short, long, players):
    games = game("Rao,S", "?", "1. e4 e5", **short) + game("Rao, Sandeep", "?", "1. d4", **long)
    assert build(games)["players"] == players


def test_folder_of_compressed_files_with_a_game_in_two(tmp_path, index_command):
    copy = game("Carlsen, Magnus", "Fabiano Caruana", "1.e4 {!} e5 2.Nf3 Nc6 3.Bb5 a6 4.0-0")
    rematch = copy.replace("2018", "2019")
    (games := tmp_path / "games" / "old").mkdir(parents=True)
    (games / "a.PGN.gz").write_bytes(gzip.compress(GAMES.encode("utf-16")))
    (games.parent / "b.pgn.zst").write_bytes(zstandard.compress((copy + rematch).encode()))
    (games / "._a.pgn").write_bytes(b"\0")
    summary = index_command(games.parent)
    assert (summary["games"], summary["skipped"]) == (4, {"duplicate": 1})


def test_bad_games_are_counted_with_reasons(build, tmp_path):
    bad = game("A", "B", "1. e4 e5 2. Ke3") + game("A", "B", "1. e4", Variant="Atomic")
    summary = build(bad + game("A", "B", "") + GAMES)
    assert summary["skipped"] == {"unplayable": 1, "variant": 1, "no moves": 1}
    [fault] = summary["faults"]
    assert fault.startswith(f"{tmp_path / 'games.pgn'}:6: 2.Ke3: ")


def test_wild_pgn_is_found_again_from_any_thread(data, index_command, folder):
    summary = index_command(data / "wild_pgn")
    assert (summary["games"], summary["skipped"]) == (21, {"variant": 24, "no moves": 2})
    index = GameIndex(folder)
    nodes = list(next(read_games(data / "wild_pgn" / "twic_style.pgn")).mainline())
    boards = [node.parent.board() for node in nodes]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(index.query, boards))
    for node, board, answer in zip(nodes, boards, answers, strict=True):
        assert node.move in [p.move for p in answer if p.exact]
        assert all(p.move in board.legal_moves for p in answer)
        assert all(p.move in board.mirror().legal_moves for p in index.query(board.mirror()))


def test_failed_build_leaves_the_older_index(build, folder, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"PK")
        raise OSError("No space left on device")

    build()
    with pytest.raises(UsageError, match=r"no game to index: 1 skipped \(no moves\)"):
        build(game("A", "B", ""))
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        build(game("A", "B", "1. h4"))
    assert [path.name for path in folder.iterdir()] == [table.FILE]
    assert offered(folder, "")[0] == ("e4", 2, True)


def test_folder_of_other_things_is_neither_written_nor_opened(build, folder):
    folder.mkdir()
    (folder / "thesis.txt").write_text("mine")
    with pytest.raises(UsageError, match="is not a game index, nor empty"):
        build()
    with pytest.raises(UsageError, match="is not a game index"):
        GameIndex(folder)
    assert [path.name for path in folder.iterdir()] == ["thesis.txt"]


def test_file_in_the_folders_place_is_kept(build, folder):
    folder.write_text("mine")
    with pytest.raises(UsageError, match="is not a folder that can be written"):
        build()
    assert folder.read_text() == "mine"


def test_later_format_and_damage_are_refused(build, folder, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(table, "FORMAT", 2)
        build()
    with pytest.raises(UsageError, match="of format 2, and this chesseval reads format 1"):
        GameIndex(folder)
    build()
    whole = (folder / table.FILE).read_bytes()
    for damaged in b"", b"text", whole[:-30], whole.replace(b"Caruana", b"Karuana"):
        (folder / table.FILE).write_bytes(damaged)
        with pytest.raises(UsageError, match="is damaged"):
            GameIndex(folder)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give either PGN files"),
        (["lost.pgn"], "lost.pgn: no such file"),
        (["--fen", "8/8 w"], "--fen: "),
        (["--fen", "8/8/8/8/8/8/8/8 w - - 0 1"], "the position is impossible"),
        (["--fen", chess.STARTING_FEN, "--method", "minilm"], "the index's own --method"),
    ],
)
def test_bad_arguments(index_command, arguments, message):
    with pytest.raises(UsageError, match=message):
        index_command(*arguments)


def test_query_by_the_command(build, folder, index_command, capsys):
    build()
    query = ["--fen", after("e4").fen(), "--player", "Fabi"]
    assert index_command(*query)[0] == {
        "move": "e7e5",
        "san": "e5",
        "games": 1,
        "exact": True,
        "example": "Carlsen - Caruana, 2018",
        "distance": 0,
    }
    assert main(["coach", "index", "--folder", str(folder), *query]) == 0
    first = capsys.readouterr().out.splitlines()[0]
    assert " ".join(first.split()) == "e5 1 game here Carlsen - Caruana, 2018"


def test_minilm_ranks_neighbours_by_the_embedding_of_the_fen(local_models, build, folder):
    pytest.importorskip("faiss", reason="needs the `coach` extra")
    try:
        embedder = Embedder()
    except DataUnavailable as error:
        pytest.skip(str(error))
    build(GAMES, "--method", "minilm")
    index, board = GameIndex(folder), after("a3 a6")
    sources = [("", "e4"), ("e4 e5", "Nf3"), ("e4 c5", "Nf3"), ("", "d4"), ("d4 d5", "c4")]
    here, *vectors = embedder.embed([board.fen(), *(after(line).fen() for line, _ in sources)])
    cosines = {}
    for (_, move), vector in zip(sources, vectors, strict=True):
        cosines[move] = max(cosines.get(move, -1), round(float(vector @ here), 5))
    found = [cosines.pop(board.san(p.move)) for p in index.query(board)]
    assert (found, cosines) == (sorted(found, reverse=True), {})
    assert {board.san(p.move) for p in index.query(board, "Henrik Carlsen")} == {"d4", "c4"}
    assert index.query(chess.Board())[0].exact
