import json
from collections import Counter

import pytest

from chesseval import Settings
from chesseval.retro.certificates.tasks import RetroTask, load_tasks
from chesseval.retro.grading.expected import EndingKey
from chesseval.suites.retro.answers import terminal_reward
from chesseval.suites.retro.diagnostic import claims, read_yes_or_no
from chesseval.suites.retro.problems import inventory
from chesseval.suites.retro.suite import RetroChessBench, RetroGen
from tests.support.wire import Say

R02, P0292 = inventory()["R02"], inventory()["P0292"]
RIGHT = R02.answers[0]
WRONG = RIGHT.replace("xN", "xQ")
MATES = ("b7xRc8=R#", "b7xNc8=R#")
SET = RetroTask("set", "set", 1, "2R4k/8/7K/8/8/8/8/8", 1, None, MATES)


@pytest.mark.parametrize(
    ("reply", "reward"),
    [
        (RIGHT, 1),
        (json.dumps({"solution": f"Not {WRONG}.\nFINAL ANSWER: {RIGHT}"}), 1),
        (f"Here it is:\n```json\n{json.dumps({'solution': RIGHT})}\n```", 1),
        (json.dumps({"notes": WRONG, "solution": RIGHT.split()}), 1),
        (json.dumps({"solution": f"\ud800 {RIGHT}"}), 1),
        (f"**Final answer:** {RIGHT}\nThe try {WRONG} fails.", 1),
        (f"FINAL ANSWER:\n\n{RIGHT.replace(' ', chr(10))}\n\n1. e4 e5", 1),
        (f"FINAL ANSWER: {RIGHT}\nThat is my final answer: it is forced.", 1),
        ("FINAL ANSWER: -1.Rf2xSf3+ b2-b1B -2.Ba4-c2 b3-b2 -3.Bc6-a4", 1),
        (f"FINAL ANSWER: {WRONG}\nThe try {RIGHT} fails.", 0),
        (f"FINAL ANSWER: {RIGHT}\nNo, wait.\nFINAL ANSWER: {WRONG}", 0),
        (f"FINAL ANSWER: {WRONG} or {RIGHT}", 0),
        (f"<think>{RIGHT}</think>I give up.", 0),
        ('{"solution": null}', 0),
        pytest.param('{"solution": ' * 20_000, 0, id="deep"),
        ("", 0),
    ],
)
def test_the_terminal_reward(reply, reward):
    assert terminal_reward(reply, R02) == reward


def test_a_game_may_take_many_lines_and_is_read_to_its_end():
    plies = P0292.answers[0].split()
    lines = [f"{n // 2 + 1}. {' '.join(plies[n : n + 2])}" for n in range(0, len(plies), 2)]
    assert terminal_reward("FINAL ANSWER:\n" + "\n".join(lines), P0292) == 1
    assert terminal_reward("FINAL ANSWER:\n" + "\n".join([*lines, "Rb8"]), P0292) == 0


@pytest.mark.parametrize("joint", [", ", "\n", "\n- ", "\n\n", " (a capture)\n"])
def test_a_set_is_read_without_the_tries_of_its_proof(joint):
    answer = f"Not c7-c8=R#.\nFINAL ANSWER: {joint.join(MATES)}"
    assert terminal_reward(f"{answer}\nThe capture b7xQc8=R# fails.", SET) == 1
    assert terminal_reward(f"{answer}\n\n1. e4 e5 2. d4 d5 3. c4 c5", SET) == 1
    assert terminal_reward(f"{answer}{joint}b7xQc8=R#", SET) == 0


def test_a_generated_key_earns_the_reward():
    items = {item.id: item for item in RetroGen(Settings()).items()}
    for task in load_tasks()[::5]:
        assert terminal_reward(f"FINAL ANSWER: {items[task.id].expected}", task) == 1
        assert task.placement in items[task.id].prompt
        assert task.id not in items[task.id].prompt


def test_the_longest_generated_endings_are_one_family():
    endings = [item for item in RetroGen(Settings()).items() if item.task_type == "suffix_tier4"]
    assert len(endings) > len({item.group for item in endings}) == 1


def test_retrogen_runs_and_reports_by_tier(session):
    run = session("retrogen", "-k", "smoke")
    assert run.code == 0
    assert {result["data"]["contract"] for result in run.results} == {"game", "suffix", "set"}
    assert "tier 4, no-tools" in run.out


def test_claims_come_in_pairs_that_look_alike():
    firsts = Counter()
    for task in load_tasks()[::3]:
        if pair := claims(task):
            false, true = sorted(pair, key=lambda claim: claim.truth)
            assert set(true.endings) == set(task.answers) != set(false.endings)
            assert len(set(false.endings)) == len(true.endings)
            for ending in false.endings:
                assert len(EndingKey.read(ending, task.placement).events) == task.plies
            firsts[pair[0].truth] += 1
    assert min(firsts["yes"], firsts["no"]) > 10


@pytest.mark.slow
@pytest.mark.parametrize("word", ["yes", "no"])
def test_a_constant_answer_gets_no_pair_right(attempt, server, report, word):
    server.script(Say(json.dumps({"solution": f"FINAL ANSWER: {word}"})))
    results = attempt(server.spec(), diagnostic=True)
    counts = "3/3 | 0/3" if word == "yes" else "0/3 | 3/3"
    assert f"all, no-tools | {counts} | 0/3" in report(results)
    assert "leaves out 1 task with only one claim" in report(results[1:])


def test_a_proof_game_is_no_part_of_the_diagnostic():
    items = RetroChessBench(Settings(diagnostic=True)).items()
    assert not [item for item in items if item.id.startswith("P")]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("No other move works.\nFINAL ANSWER: **Yes**.", "yes"),
        ("No, the rook may have taken a queen.", "no"),
        ("FINAL ANSWER: not forced", "no"),
        ("No other move works.", None),
        ("FINAL ANSWER: yes, or no", None),
        ("FINAL ANSWER: yes/no", None),
    ],
)
def test_reading_yes_or_no(text, verdict):
    assert read_yes_or_no(text) == verdict
