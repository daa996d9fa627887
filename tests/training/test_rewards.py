import json
import random

import chess
import pytest

import chesseval
from chesseval import UsageError, training

REWARDS = [
    training.correct_reward,
    training.legal_reward,
    training.engine_reward,
    training.format_reward,
]


@pytest.fixture(scope="module")
def moves(stockfish):
    return training.best_moves(6, seed=3, depth=4)


def earned(record, completion):
    """Call each reward as TRL's trainer does."""
    columns = {name: [value] for name, value in record.items() if name != "prompt"}
    extra = {"prompts": [record["prompt"]], "completion_ids": [[1]], "trainer_state": None}
    return [reward(completions=[completion], **extra, **columns)[0] for reward in REWARDS]


def test_a_seed_gives_the_same_plain_records(moves):
    assert training.best_moves(2, seed=3, depth=4) == json.loads(json.dumps(moves[:2]))
    assert training.best_moves(1, seed=4, depth=4)[0]["fen"] != moves[0]["fen"]


def test_rewards_of_text_and_of_chat(moves):
    for record in moves:
        losses = json.loads(record["losses"])
        worst = max(losses, key=losses.get)
        reply = f"<think>{' '.join(losses)}</think>Not {worst}.\nFINAL ANSWER: {record['answer']}"
        assert earned(record, reply) == [1, 1, 1, 1]
        assert earned(record, [{"role": "assistant", "content": reply}]) == [1, 1, 1, 1]
        san = chess.Board(record["fen"]).san(chess.Move.from_uci(worst))
        assert earned(record, san) == [0, 1, 1 - losses[worst] / 1000, 0]
        assert earned(record, "FINAL ANSWER: a1h7") == [0, 0, 0, 1]
        assert earned(record, [{"role": "assistant", "content": None}]) == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("opening", "each", "between"),
    [
        *(("FINAL ANSWER: ", "{}", between) for between in (" ", ", ", " or ", "/", "\n", " and ")),
        *(("", each, "\n") for each in ("FINAL ANSWER: {}", "{}", "- {}", "I play {}.")),
        *(("", each, " ") for each in ("{}", "<answer>{}</answer>", '{{"move": "{}"}}')),
        ("", "\\boxed{{{}}}", " "),
        ("FINAL ANSWER: ", "{} for some players", ", "),
    ],
)
def test_listing_moves_earns_nothing(moves, opening, each, between):
    rng = random.Random(0)
    for record in moves:
        others = [move for move in json.loads(record["losses"]) if move != record["answer"]]
        for size in (1, len(others)):
            rest = rng.sample(others, size)
            for listed in ([record["answer"], *rest], [*rest, record["answer"]]):
                assert earned(record, opening + between.join(map(each.format, listed))) == [0] * 4


@pytest.mark.parametrize("reward", [training.correct_reward, training.format_reward])
@pytest.mark.parametrize("item", [None, float("nan"), "", "fresh_1", "{}", {"id": "a"}])
def test_an_item_that_is_not_from_a_record_is_named(reward, item):
    with pytest.raises(UsageError, match="the column item must hold the JSON of a record"):
        reward(["e4"], item=[item])


@pytest.mark.parametrize(
    ("fen", "losses", "message"),
    [
        (chess.STARTING_FEN, ["{}"], "fen must be a list of 1 value, one for each completion"),
        ([chess.STARTING_FEN], [], "losses must be a list of 1 value"),
        ([chess.STARTING_FEN], [{"e2e4": 0}], "the column losses must hold the JSON"),
        ([chess.STARTING_FEN], ['{"e1e8": 0}'], "losses does not go with the position"),
        ([None], ['{"e2e4": 0}'], "losses does not go with the position"),
    ],
)
def test_columns_that_do_not_fit_are_named(fen, losses, message):
    with pytest.raises(UsageError, match=message):
        training.engine_reward(["e4"], fen=fen, losses=losses)


def test_other_kinds_of_question_have_no_reward_for_a_move(stockfish):
    questions = training.questions(1, only=["structural"], games=1, chat=False)
    problems = training.retro_problems(1, contract="set", tier=1, chat=False)
    assert len(questions) > 5
    for record in (*questions, *problems):
        assert isinstance(record["prompt"], str)
        assert earned(record, f"FINAL ANSWER: {record['answer']}") == [1, None, None, 1]
        assert earned(record, "FINAL ANSWER: z9")[0] == 0
        if record["form"] == "moves" and record["answer"] != "none" and record in questions:
            assert earned(record, f"FINAL ANSWER: {record['answer']}, a1h7") == [0, None, None, 0]


def test_positions_of_the_shipped_items_are_left_out(tmp_path):
    shipped = [chesseval.load(suite, limit=1)[0].fen for suite in ("fresh", "advice")]
    fens = [*(f"{fen.rsplit(' ', 2)[0]} 7 70" for fen in shipped), "k7/8/8/8/8/8/r7/7K w - - 0 1"]
    path = tmp_path / "mine.csv"
    path.write_text("fen,question,answer\n" + "".join(f"{fen},How many?,2\n" for fen in fens))
    kept = training.records(chesseval.load("fresh", tasks=path, board="diagram"))
    assert [record["fen"] for record in kept] == fens[-1:]
    with pytest.raises(UsageError, match="these are the evaluation items"):
        training.records(chesseval.load("retrogen"))
