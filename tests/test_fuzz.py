"""A quick cut of perf/fuzz.py, and the faults that it has found."""

import asyncio
import gzip
import json
import random

import chess
import pytest

from chesseval import Outcome, UsageError
from chesseval.core import files
from chesseval.core.attempt import Item
from chesseval.core.messages import Hint, Request
from chesseval.core.spec import ModelSpec
from chesseval.providers.replay import Replay
from chesseval.reading.marking import mark_text
from chesseval.suites.retro.answers import submission
from tests.support.fuzz import Run
from tests.support.readers import EXPORTED, FEN, READERS, SMULLYAN

CASES = 100


@pytest.mark.slow
@pytest.mark.parametrize("name", READERS)
def test_a_reader_raises_only_its_own_errors(name, tmp_path):
    reader, rng = READERS[name], random.Random(name)
    assert sum(reader.check(sample, tmp_path) for sample in reader.samples) > 0
    for _ in range(CASES):
        reader.check(reader.spoiled(rng), tmp_path)


@pytest.mark.parametrize(
    ("name", "run", "size", "taken"),
    [
        ("assert_replay", Run("", "|", "x"), 199_000, False),
        ("UCI position", Run("position fen ", " moves ", "\n"), 10**6, True),
        ("retro judge", Run(' {"a":' * 400 + "[", "1,"), 10**6, False),
        ("openings", Run("", "/"), 199_000, False),
        ("tasks: EPD", Run(f"{FEN} bm O-O; c0 ", '\\"', "\n"), 19_000, True),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_once_took_quadratic_time_ends(name, run, size, taken, tmp_path):
    assert READERS[name].check(run.text(size), tmp_path) == taken


def test_an_object_inside_broken_json_is_still_found():
    assert submission('{"reply": {"solution": "e4"}, oops').text == "e4"


def line(**fields):
    return json.dumps(fields) + "\n"


def harness_line(**fields):
    return line(task_id="a", inference={"response": "e4"} | fields)


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("replay", harness_line(latency_ms=float("nan")), "latency_ms"),
        ("replay", harness_line(usage={"cost": -1}), ">= 0"),
        ("replay", line(item="a", response="e4", output_tokens=-5), "output_tokens"),
        ("replay", harness_line(chesseval=EXPORTED | {"format": 2}), "of format 1, not 2"),
        ("replay", line(format=2, fingerprint="", settings={}), "of format 1, not 2"),
        ("tasks: JSON Lines", line(question="Why?", answer="word " * 999), "no reply could match"),
        ("retro problems", line(kind="game", placement=SMULLYAN, solution="e4 " * 1001), "1,000"),
        (
            "retro problems",
            line(
                kind="set",
                placement=SMULLYAN,
                solution=[f"{man}a1-{to}" for man in "KQRB" for to in chess.SQUARE_NAMES],
            ),
            "more than 200 endings",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_what_was_once_taken_is_refused(name, text, complaint, tmp_path):
    (path := tmp_path / "input").write_text(text)
    with pytest.raises(UsageError, match=f"input:1: .*{complaint}"):
        READERS[name].read(path)


def test_a_recording_with_half_a_character_is_replayed(tmp_path):
    (path := tmp_path / "input").write_text(line(item="a", response="\ud83d FINAL ANSWER: e4"))
    request = Request.of("?", hint=Hint(item="a", trial=1))
    reply = asyncio.run(Replay(ModelSpec("replay", str(path))).complete(request, None))
    assert reply.text == "? FINAL ANSWER: e4"


def test_a_tag_whose_name_is_not_ascii_is_passed_over(tmp_path):
    assert READERS["PGN"].check('[Event "a"]\n[Année "2020"]\n1. e4 *\n', tmp_path)


def test_a_small_file_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_TEXT", 1000)
    (path := tmp_path / "input").write_bytes(gzip.compress(b"a\n" * 501))
    with pytest.raises(UsageError, match="holds more than"):
        files.read_text(path)


def test_a_key_that_begins_like_a_list_can_be_matched():
    item = Item("a", expected="1. e4 e5")
    assert mark_text("FINAL ANSWER: 1. e4 e5", item).outcome is Outcome.CORRECT
    assert mark_text("FINAL ANSWER: 1. d4 e5", item).outcome is Outcome.WRONG
