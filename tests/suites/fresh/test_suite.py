import base64
import re
from pathlib import Path

import pytest

from chesseval import Settings
from chesseval.board.drawing import png
from chesseval.reading.tasks import read_tasks, read_written
from chesseval.suites.fresh import suite as fresh
from tests.support.bench import BENCHMARKS
from tests.support.wire import Say

MATE = "6k1/5ppp/8/8/8/8/8/4R1K1 w - - 0 1"
ONE_TASK = f"id,fen,best_move\nmate,{MATE},Re8#\n"


@pytest.fixture
def run(bench):
    def run(tasks, *args, models=()):
        bench.write("test_fresh.py", (BENCHMARKS / "test_fresh.py").read_text("utf-8"))
        bench.write("mine.csv", tasks)
        return bench.run("--chess-tasks=mine.csv", *args, models=models)

    return run


def test_own_tasks_take_the_place_of_the_shipped_ones(run, server):
    server.script(Say("FINAL ANSWER: **Re8#**"))
    tasks = ONE_TASK + f"quiet,{MATE},Kf2\nopening,startpos,e4\n"
    session = run(tasks, "--chess-board=words", models=[server.spec()])
    assert session.code == 0
    assert session.outcomes == {"mate": "correct", "quiet": "wrong", "opening": "illegal"}
    assert "board words, tasks mine.csv" in session.out


def test_the_picture_reaches_the_model_and_is_not_paid_for_twice(run, server):
    server.script(Say("FINAL ANSWER: e1e8"))
    for cached in (False, True):
        [result] = run(ONE_TASK, "--chess-board=image", models=[server.spec("anthropic")]).results
        assert (result["outcome"], result["cached"]) == ("correct", cached)
    [request] = server.requests
    image, text = request.body["messages"][0]["content"]
    assert base64.b64decode(image["source"]["data"]) == png(MATE)
    assert "White is to move." in text["text"]
    assert MATE.split()[0] not in request.text


def test_a_model_that_takes_no_images_is_given_nothing_else(run, server):
    model = server.spec("compat", "api=completions")
    session = run(ONE_TASK, "--chess-board=image", models=[model])
    assert (session.code, server.requests) == (4, [])
    assert "cannot take images" in session.out


def test_a_bad_row_stops_the_run_before_any_call(run, server):
    session = run(ONE_TASK + f"mate,{MATE},Kf2\nb,{MATE},Qh5\n", models=[server.spec()])
    assert (session.code, server.requests) == (4, [])
    assert re.findall(r"mine\.csv:(\d): ", session.out) == ["3", "4"]
    assert "Traceback" not in session.out


def test_retrograde_problems_alone_leave_nothing_to_run(run):
    session = run(f"id,placement\na,{MATE.split()[0]}\n", "-rs")
    assert session.code == 0
    assert re.search(r"SKIPPED .*: the suite has no items", session.out)


def test_nothing_is_drawn_until_an_item_is_attempted(monkeypatch):
    monkeypatch.setattr("chesseval.reading.prompts.png", None)
    assert len(fresh.Fresh(Settings(board="image")).items()) > 1000


def test_shipped_items_pass_the_checks_that_loading_them_leaves_out():
    pairs = zip(read_tasks([fresh.SHIPPED]), read_written(fresh.SHIPPED), strict=True)
    for checked, shipped in pairs:
        assert (checked.id, checked.fen, checked.form) == (shipped.id, shipped.fen, shipped.form)
        assert checked.answer == shipped.answer


def test_the_variant_is_the_same_in_any_folder():
    settings = Settings(board="diagram", tasks=(Path("/a/one.csv"), Path("b/two.epd")))
    assert fresh.Fresh(settings).variant == {"board": "diagram", "tasks": "one.csv, two.epd"}
