"""The files and stored runs that a page takes for granted, by the page's name."""

import gzip
import json
import re
import shutil
from types import SimpleNamespace

import zstandard

import chesseval
from tests.docs.pages import ROOT, blocks
from tests.support.wire import Say

MATE = "6k1/5ppp/8/8/8/8/8/4R1K1 w - - 0 1"
HAIKU = "anthropic/claude-haiku-4-5"
PUZZLE = "p1,r5k1/5ppp/8/8/8/8/8/4R1K1 b - - 0 1,a8a2 e1e8,600,80,90,100,mateIn1,\n"


def game(white, black, moves="1. e4 e5 2. Nf3 Nc6 3. Bb5 a6"):
    return f'[White "{white}"]\n[Black "{black}"]\n[Result "1-0"]\n\n{moves} 1-0\n\n'


def block(page, language):
    return next(text for kind, text in blocks(ROOT / "docs" / page) if kind == language)


def advice(reader, data):
    reader.write("my-games.pgn", game("Ann", "Bob", "1. e4"))


def chessqa(reader, data):
    ids = (json.loads(line)["task_id"] for line in _lines(data / "chessqa" / "motifs.jsonl"))
    replies = (json.dumps({"item": item, "response": "FINAL ANSWER: None"}) for item in ids)
    reader.write("anthropic_claude-haiku-4.5.jsonl", "\n".join(replies))


def coach_index(reader, data):
    reader.write("games/one.pgn", game("Carlsen,M", "Nakamura,Hikaru"))
    reader.write("more.pgn.gz", gzip.compress(game("Nakamura,Hikaru", "Carlsen,M").encode()))


def coach_tutor(reader, data):
    reader.write("my-lessons/forks.md", "# Forks\n\nA fork attacks two pieces at once.\n")


def compare(reader, data):
    for variant in ("", "--context"):
        reader.shell(
            f"chesseval run chessqa -k motifs {variant} "
            f"--model {HAIKU},name=haiku --model random,name=sonnet"
        )
    named = dict.fromkeys(re.findall(r"\d{8}-\d{4}", block("compare.md", "sh")))
    runs = sorted(path.name for path in (reader.folder / "results" / "runs").iterdir())
    reader.stand_ins |= zip(named, runs, strict=True)


def export(reader, data):
    reader.shell(f"chesseval run chessqa -k motifs --model {HAIKU},name=haiku")
    for seed, machine in enumerate(["laptop", "server"]):
        reader.shell(f"chesseval run advice --seed {seed} --dir {machine}/results")


def failures(reader, data):
    reader.shell("chesseval run advice --dir damaged")
    reader.stand_ins["results"] = "salvaged"  # The page's `mv` is not run.


def fine_tuning(reader, data):
    games = (game("Carlsen,M", "Bob", f"1. {file}4 e6") for file in "abcdefgh")
    reader.write("games/carlsen.pgn.gz", gzip.compress("".join(games).encode()))


def fresh_questions(reader, data):
    reader.write("games.pgn", game("Ann", "Bob", "1. e4 e5 2. Nf3 Nc6 3. Bc4 Nd4 4. Bxf7+ Kxf7"))
    reader.write("lichess_db_puzzle.csv.zst", zstandard.compress(PUZZLE.encode()))


def games(reader, data):
    reader.write("club.pgn", game("Ann", "Bob"))


def gate(reader, data):
    """A gate that has no right answers to lose fails, so this model knows the keys."""
    keys = {item.prompt: item.expected for item in chesseval.load("fresh")}

    def respond(request):
        return Say(f"FINAL ANSWER: {keys[request.body['messages'][-1]['content']]}")

    reader.server.respond = respond


def models(reader, data):
    reader.write("pyproject.toml", block("models.md", "toml"))


def own_tasks(reader, data):
    reader.write("mine.csv", block("own-tasks.md", "csv"))


def plugins(reader, data):
    reader.write("pytest.ini", "")  # The suite is two items, and the page scores both.


def prompts(reader, data):
    reader.write("ask.txt", block("prompts.md", "text"))


def puzzles(reader, data):
    lines = gzip.decompress((data / "lichess" / "puzzles_sample.csv.gz").read_bytes()).splitlines(
        True
    )
    reader.write(
        "mirror/puzzles/lichess_db_puzzle.csv.zst", zstandard.compress(b"".join(lines[:70]))
    )
    reader.write("pytest.ini", "")  # Rounds cannot be sampled.
    reader.env["CHESSEVAL_MIRROR"] = (reader.folder / "mirror").as_uri()
    reader.env["CHESSEVAL_DATA"] = str(reader.folder / "data")


def ratings(reader, data):
    reader.write("club.pgn", game("Ann", "Bob"))


def results(reader, data):
    reader.shell("chesseval run advice")


def running(reader, data):
    benchmark = "benchmarks/test_chessqa.py"
    reader.write(benchmark, (ROOT / benchmark).read_bytes())


def site(reader, data):
    reader.shell("chesseval run advice")


def statistics(reader, data):
    reader.names["results"] = [SimpleNamespace(group=str(n), outcome="wrong") for n in range(40)]


def trace_checks(reader, data):
    reader.shell(f"chesseval run fresh -k mate_in_1 --model {HAIKU}")


def upgrading(reader, data):
    shutil.copytree(ROOT / "tests" / "formats" / "1" / "store", reader.folder / "results")


def _lines(path):
    return path.read_text("utf-8").splitlines()
