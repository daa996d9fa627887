import json
import random
import sys
from collections import Counter

import chess
import chess.pgn
import pytest
import zstandard

from chesseval import embeddings
from chesseval.board.pgn import read_games
from chesseval.core.errors import UsageError
from chesseval.core.sampling import StreamSample
from chesseval.reading.tasks import read_tasks, write_tasks
from chesseval.suites.fresh.generate import QuestionRecipe, generate
from chesseval.suites.fresh.generate.comments import true_sentences
from chesseval.suites.fresh.generate.moments import prose

BACK_RANK = "6k1/5ppp/8/8/8/8/5PPP/4R1K1"
PUZZLES = f"""PuzzleId,FEN,Moves,Rating,Themes
good,7k/5ppp/8/8/8/8/5PPP/4R1K1 b - - 0 1,h8g8 e1e8,999,short
bad,{BACK_RANK} b - - 0 1,g8g6 e1e8,1000,short
"""
TOPICS = ("The king is in danger", "The pawn ending is drawn", "The open file belongs to a rook")


@pytest.fixture
def games(tmp_path):
    """Random games, with a comment on every fourth move."""
    rng, texts = random.Random(1), []
    for number in range(4):
        node = game = chess.pgn.Game()
        for ply in range(48):
            node = node.add_variation(rng.choice(sorted(node.board().legal_moves, key=str)))
            node.comments = [f"{rng.choice(TOPICS)}, says note {number}x{ply}."] * (ply % 4 == 3)
        texts.append(str(game))
    path = tmp_path / "games.pgn"
    path.write_text("\n\n".join(texts), "utf-8")
    return path


@pytest.fixture(scope="module")
def embedder(local_models):
    from huggingface_hub import snapshot_download

    try:
        patterns = ["config.json", "tokenizer*", "model.safetensors"]
        return snapshot_download(QuestionRecipe.embedder, allow_patterns=patterns)
    except OSError as error:
        pytest.skip(f"needs {QuestionRecipe.embedder}: {error}")


def evaluation(placement, *searches):
    evals = [{"pvs": [score], "depth": depth} for depth, score in searches]
    return json.dumps({"fen": f"{placement} b - -", "evals": evals}) + "\n"


def test_the_seed_alone_decides_and_each_type_stands_alone(games):
    def made(**options):
        return generate(QuestionRecipe((games,), per_type=4, **options))

    both = made(only=("structural", "fork"))
    assert len({task.task_type for task in both}) == 12
    assert both == made(only=("structural", "fork"))
    assert made(only=("fork",)) == both[-4:] != made(only=("fork",), seed=1)


def test_what_is_written_reads_back_as_a_task_file(games, tmp_path):
    tasks = generate(QuestionRecipe((games,), per_type=8, only=("structural", "motifs", "keyword")))
    write_tasks(tmp_path / "out.jsonl", tasks)
    assert read_tasks([tmp_path / "out.jsonl"]) == tasks


def test_semantic_keys_are_the_annotators_own_and_distractors_are_alike(games, embedder):
    nodes = [node for game in read_games(games) for node in game.mainline() if node.comments]
    notes = {(node.parent.board().fen(), node.move.uci()): node.comments[0] for node in nodes}
    topics = Counter()
    for task in generate(QuestionRecipe((games,), only=("semantic",), embedder=embedder)):
        assert task.options["ABCD".index(task.answer)] == notes[task.fen, *task.moves]
        topics[task.task_type] += len({option.partition(",")[0] for option in task.options})
    assert len(topics) == 4
    assert topics["semantic_easy_random"] > 1.5 * topics["semantic_keyword"]
    assert topics["semantic_easy_random"] > 1.5 * topics["semantic_embedding"]


def test_embeddings_see_meaning_without_shared_words(embedder):
    texts = ["A terrible mistake.", "What an awful blunder!", "A terrible bishop endgame begins."]
    _, blunder, _ = cosines = embeddings.similarities(texts, embedder)(0)
    assert cosines[0] == pytest.approx(1)
    assert blunder > cosines[2]


def test_without_the_extra_the_other_types_are_still_made(games, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    notes = []
    tasks = generate(QuestionRecipe((games,), only=("semantic",)), notes.append)
    assert len({task.task_type for task in tasks}) == 3
    assert ".[local]" in notes[-1]


@pytest.mark.parametrize(
    ("comment", "kept"),
    [
        ("[%clk 0:01:00] Paul Morphy grabs the centre.", "White grabs the centre."),
        ("An \x1b[31malarming choice of opening", "An \\x1b[31malarming choice of opening"),
        ("With e4 he grabs the centre at once.", ""),
        ("(0.39 → -4.17) Inaccuracy. Nf3 was best.", ""),
        ("+0.13/12 0.29s, White wins by adjudication", ""),
        ("B31 Sicilian Defense: Rossolimo Attack", ""),
        ("Black wins by checkmate.", ""),
        ("Best!", ""),
    ],
)
def test_only_prose_becomes_an_option(comment, kept):
    tags = {"White": "Morphy, Paul", "Black": "?"}
    assert prose([comment], chess.Board(), chess.Move.from_uci("e2e4"), tags) == kept


def test_the_facts_of_a_move():
    board = chess.Board("r3k3/3n4/8/1p6/P7/8/4B3/4R1K1 w - - 0 1")
    assert true_sentences(board, board.parse_san("Bxb5+")) == {
        "A bishop takes a pawn.",
        "The move gives check.",
        "It attacks the knight on d7.",
        "It pins the knight on d7 to the king.",
        "It defends the pawn on a4.",
        "It is defended by the pawn on a4.",
    }


def test_a_puzzle_begins_after_the_opponents_move_and_a_bad_one_is_named(tmp_path):
    path, notes = tmp_path / "puzzles.csv.zst", []
    path.write_bytes(zstandard.compress(PUZZLES.encode()))
    [task] = generate(QuestionRecipe((path,)), notes.append)
    assert (task.fen, task.answer) == (f"{BACK_RANK} w - - 1 2", "e1e8")
    assert task.task_type == "short_tactics_rating_beginner"
    assert any("puzzles.csv.zst:3: 'g8g6' cannot be played" in note for note in notes)


def test_the_deepest_evaluation_counts_within_fifty_centipawns(tmp_path):
    path, notes = tmp_path / "evals.jsonl", []
    rows = [
        evaluation(BACK_RANK, (20, {"cp": 0}), (40, {"cp": -250})),
        evaluation(BACK_RANK.replace("4R1", "3R2"), (40, {"cp": -251})),
        evaluation(BACK_RANK.replace("4R1", "2R3"), (40, {"mate": 1})),
        evaluation(BACK_RANK.replace("6k1", "8"), (40, {"cp": 0})),
        evaluation(BACK_RANK, (40, {"cp": "much"})),
        evaluation(BACK_RANK),
    ]
    path.write_text("".join(rows), "utf-8")
    assert [task.answer for task in generate(QuestionRecipe((path,)), notes.append)] == ["-200"]
    assert notes[-1] == "skipped 3 in all"


def test_a_sample_is_the_same_in_any_order():
    def drawn(numbers):
        sample = StreamSample(5, seed=0)
        for number in numbers:
            sample.offer(str(number), number)
        return sample.values()

    assert drawn(range(500)) == drawn([*range(499, -1, -1), *range(500)])
    assert len(drawn(range(500))) == 5


def test_the_engine_plays_and_judges_the_same_each_time(stockfish):
    recipe = QuestionRecipe(games=1, per_type=1, nodes=2000, only=("neutral", "keyword"))
    tasks = generate(recipe)
    assert [task.category for task in tasks] == ["Position Judgement", "Semantic"]
    assert generate(recipe) == tasks


def test_the_engine_finds_tactics_in_a_game(stockfish, tmp_path):
    path = tmp_path / "mate.pgn"
    path.write_text('[FEN "r5k1/5ppp/8/8/8/8/4RPPP/4R1K1 w - - 0 1"] 1. Re8+ Rxe8 2. Rxe8#')
    with pytest.raises(UsageError, match="need --engine"):
        generate(QuestionRecipe((path,), only=("mate_in",)))
    tasks = generate(QuestionRecipe((path,), only=("mate_in",), engine=True))
    assert [task.answer for task in tasks] == ["e1e8", "e2e8"]


def test_every_wild_file_is_read_whole_or_refused_for_having_no_moves(data):
    paths = [*(data / "wild_pgn").iterdir(), *(data / "lichess").iterdir()]
    for path in paths:
        notes = []
        recipe = QuestionRecipe((path,), per_type=2, only=("structural", "rating", "judgement"))
        if "no_moves" in path.name:
            with pytest.raises(UsageError, match="no game with moves"):
                generate(recipe)
        else:
            assert all(chess.Board(task.fen).is_valid() for task in generate(recipe, notes.append))
            assert not any("skipped" in note for note in notes)
    assert paths


def test_the_command_makes_a_file_that_runs_and_overwrites_nothing(bench, games):
    command = ("generate", games, "--only=fork", "--per-type=3")
    assert "Wrote 3 questions" in bench.cli(*command).out
    written = (bench.folder / "fresh.jsonl").read_bytes()
    assert bench.cli(*command, "--seed=1").code == 4
    bench.env["PYTHONHASHSEED"] = "7"
    assert bench.cli(*command, "--force").code == 0
    assert (bench.folder / "fresh.jsonl").read_bytes() == written
    session = bench.cli("run", "--tasks=fresh.jsonl", "--jsonl=out.jsonl")
    assert (session.code, len(session.results)) == (0, 3)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            f"fen,best_move\n{BACK_RANK} w - -,Re8\n",
            {},
            "input:2: a row of fen, bestmove is no Lichess puzzle",
        ),
        ("Dear diary\n", {}, "input: this is neither PGN"),
        ('[Event "?"] *', {}, "no game with moves"),
        ("1. e4 *", {"only": ("motif_pins",)}, "Did you mean 'motifs_pin'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, content, options, message):
    (tmp_path / "input").write_text(content)
    with pytest.raises(UsageError, match=message):
        generate(QuestionRecipe((tmp_path / "input",), **options))
