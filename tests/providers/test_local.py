"""Models that run on this machine: transformers, llama-server and the baselines."""

import json
import os
import socket
import subprocess
import threading
from contextlib import suppress
from copy import copy
from urllib.request import urlopen

import chess
import pytest

from chesseval import Request, Stop, read_move
from chesseval.core.errors import Stopped
from chesseval.core.messages import Hint
from chesseval.core.spec import parse_spec
from chesseval.suites.games.prompts import open_score
from tests.support.bench import BENCHMARKS

CHESSQA = BENCHMARKS / "test_chessqa.py"
GAMES = BENCHMARKS / "test_games.py"
FRANCE = "What is the capital of France? Answer in one word."


@pytest.fixture(scope="module")
def generator(small_model):
    from chesseval.providers.generation import Generator

    return Generator(parse_spec(f"hf/{small_model}"), {}, small_model)


def generate(generator, *requests):
    events = generator.run(requests, threading.Event())
    replies = {index: reply for index, reply in events if not isinstance(reply, int)}
    return [replies[index] for index in range(len(requests))]


def test_batch_decodes_as_transformers_does_one_by_one(generator):
    prompts = {
        FRANCE: 24,
        "Name a chess piece that moves in straight lines, and say how.": 12,
        "Hi": 3,
    }
    replies = generate(generator, *(Request.of(p, max_tokens=cap) for p, cap in prompts.items()))
    for (prompt, cap), reply in zip(prompts.items(), replies, strict=True):
        inputs = generator.tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, return_tensors="pt"
        )
        [tokens] = generator.model.generate(**inputs, max_new_tokens=cap, do_sample=False)
        new = tokens[reply.usage.input :]
        assert reply.text == generator.tokenizer.decode(new, skip_special_tokens=True)
        assert reply.usage.output == len(new)
    assert [reply.stop for reply in replies] == [Stop.DONE, Stop.TRUNCATED, Stop.TRUNCATED]


def test_sampling_is_seeded_and_choices_constrain(generator):
    def sampled(seed):
        return Request.of("Tell a story.", max_tokens=6, temperature=2.0, hint=Hint(seed=seed))

    constrained = Request.of("Your move?", max_tokens=9, choices=(" Nf3", " Nc3", " O-O-O"))
    too_long = Request.of("word " * 9000)
    one, same, other, move, error = generate(
        generator, *map(sampled, (1, 1, 2)), constrained, too_long
    )
    assert one.text == same.text != other.text
    assert move.text in constrained.choices
    assert "context holds 8192" in str(error)


def test_choices_are_split_as_in_a_real_game_score(generator):
    from chesseval.providers.generation import continuation

    board, encode = chess.Board(), generator.tokenizer.encode
    for played in "e4 d5 exd5 Nf6 Bb5+ Nbd7 Nf3 a6 O-O".split():  # noqa: SIM905
        score = open_score(board)
        for move in map(board.san, board.legal_moves):
            tokens = continuation(generator.tokenizer, f" {move}")
            assert encode(score) + tokens == encode(f"{score} {move}")
        board.push_san(played)


def test_a_choice_that_begins_another_needs_no_end_token(generator):
    def next_move(castling):
        text = f"{castling} Nf6 {castling} Nf6 {castling} Nf6 {castling} Nf6"
        return Request.of(text, max_tokens=9, choices=(" O-O", " O-O-O"))

    base = copy(generator)
    base.chat = False
    replies = generate(base, next_move("O-O"), next_move("O-O-O"))
    assert [reply.text for reply in replies] == [" O-O", " O-O-O"]


def test_real_model_answers_real_questions(data, small_model, bench):
    session = bench.run(
        CHESSQA, "-k", "smoke and motifs_d", models=[f"hf/{small_model},max_tokens=6"]
    )
    assert session.code == 0
    assert [(r["output_tokens"], r["outcome"]) for r in session.results] == [(6, "truncated")] * 2
    assert "$0.00 for 2 replies (free)" in session.out


def test_folder_that_holds_no_model_stops_the_run(local_models, ask, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(Stopped, match="cannot load the model"):
        ask(f"hf/{tmp_path}/empty")


@pytest.fixture(scope="module")
def llama():
    program, model = map(os.environ.get, ("CHESSEVAL_LLAMA_SERVER", "CHESSEVAL_GGUF"))
    if not (program and model):
        pytest.skip("needs llama-server: set CHESSEVAL_LLAMA_SERVER and CHESSEVAL_GGUF")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -c 4096 -np 2 -t 1 --offline --log-disable"
    with subprocess.Popen([program, "-m", model, *options.split()]) as process:
        try:
            for _ in range(600):
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                with suppress(subprocess.TimeoutExpired):
                    pytest.fail(f"llama-server exited with {process.wait(0.1)}")
            yield f"llamacpp/smol,base_url=http://127.0.0.1:{port}/v1,temperature=0"
        finally:
            process.kill()


def test_llama_server(llama, ask):
    reply = ask(f"{llama},max_tokens=40", FRANCE).reply
    assert "Paris" in reply.text
    assert (reply.stop, reply.cost.source) == (Stop.DONE, "free")
    assert reply.usage.input > 10
    moves = tuple(f" {chess.Board().san(move)}" for move in chess.Board().legal_moves)
    assert ask(f"{llama},api=completions", Request.of("1.", choices=moves)).text in moves
    schema = {"type": "object", "properties": {"mate": {"type": "boolean"}}, "required": ["mate"]}
    request = Request.of(
        "Is it mate?", schema=schema | {"additionalProperties": False}, max_tokens=60
    )
    assert json.loads(ask(llama, request).text).keys() == {"mate"}


def test_llama_server_answers_real_questions(llama, data, bench):
    session = bench.run(CHESSQA, "-k", "smoke and motifs_d", models=[f"{llama},max_tokens=4"])
    assert [(r["output_tokens"], r["stop"]) for r in session.results] == [(4, "truncated")] * 2


def test_llama_server_plays_under_a_grammar(llama, bench):
    options = ("--chess-games=1", "--chess-max-plies=3", "--chess-analysis-depth=0")
    model = f"{llama},api=completions"
    [result] = bench.run(GAMES, *options, "--chess-opponent=random", models=[model]).results
    assert result["data"]["player"]["constrained"]
    assert (result["data"]["moves"], result["data"]["retries"]) == (2, 0)


def test_random_plays_legal_moves_that_differ_by_trial(ask):
    prompt = f"Your move in {chess.STARTING_FEN}."
    moves = {read_move(ask("random", prompt, trial).text, chess.Board()) for trial in range(1, 6)}
    assert len(moves) > 1


def test_stockfish_answers_what_an_engine_can(stockfish, data, bench):
    selection = "smoke and (mateIn or losing or motifs_pin)"
    session = bench.run(CHESSQA, "-k", selection, models=["stockfish"])
    outcomes = {result["task_type"]: result["outcome"] for result in session.results}
    assert (
        outcomes["short_tactics_theme_mateIn1"]
        == outcomes["short_tactics_theme_mateIn2"]
        == "correct"
    )
    assert outcomes["motifs_pin"] == "refused"
    assert session.results[1]["answer"] in ("-400", "-200")


def test_missing_stockfish_is_named(bench):
    session = bench.toy().run(models=["stockfish,path=/no/such/engine"])
    assert session.code == 4
    assert "Stockfish was not found at /no/such/engine" in session.out
