"""The tutorial's plugin is built from its page, installed, and taken from a run to a site."""

import csv
import json
import re
import shutil
import subprocess
import sys

import chess
import pytest

from tests.docs.pages import TUTORIAL, Command, blocks, examples
from tests.support.wire import Say


@pytest.fixture
def installed(bench):
    for _, text in blocks(TUTORIAL):
        if named := re.match(r"# (\S+\.(?:py|toml))\n", text):
            bench.write(f"source/{named[1]}", text)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-index", "--target=lib", "./source"], cwd=bench.folder, check=True)
    bench.env["PYTHONPATH"] = str(bench.folder / "lib")
    return bench


def forgets_the_last_move(request):
    """Right in the games that White begins with a knight."""
    moves, board = re.search("begins (.*?)\\\\n", request.text)[1], chess.Board()
    for san in re.sub(r"\d+\.", "", moves).split():
        board.push_san(san)
    if not moves.startswith("1. N"):
        board.pop()
    return Say(f"FINAL ANSWER: {board.board_fen()}")


def site_text(folder):
    return "".join(path.read_text("utf-8") for path in folder.glob("data/**/*.js"))


def test_from_install_to_site_and_after_the_code_is_gone(installed, server):
    bench, server.respond = installed, forgets_the_last_move
    spec = server.spec("compat", "name=m")
    for example in examples(TUTORIAL):
        if isinstance(example, Command):
            session = bench.cli(*(spec if word == "random" else word for word in example.words[1:]))
            assert (session.code, "warning" in session.out) == (0, False)
    summary = bench.summary()
    [report] = summary["scores"]
    assert summary["run"]["variants"] == {"blindfold": {"plies": 6}}
    assert 0 < report["total"]["outcomes"]["correct"] < len(server.requests) == 40
    assert report["sections"][0]["title"] == "Pieces that it lost track of"
    with (bench.folder / "blindfold.csv").open(encoding="utf-8-sig") as file:
        scores = [float(row["score.pieces_right"]) for row in csv.DictReader(file)]
    assert report["means"]["pieces_right"]["mean"] == pytest.approx(sum(scores) / 40)
    assert 0.85 < min(scores) < max(scores) == 1
    site = site_text(bench.folder / "blindfold-site")
    for shown in ("What the model read.", "remembered", "lost track of", "pieces right"):
        assert shown in site

    shutil.rmtree(bench.folder / "lib")
    [kept] = json.loads(bench.cli("report", "--regrade", "--json").out)["scores"]
    assert "cannot be found" in kept["notes"][0]
    assert kept | {"notes": []} == report
    assert bench.cli("site", "later").code == 0
    assert "lost track of" in site_text(bench.folder / "later")
