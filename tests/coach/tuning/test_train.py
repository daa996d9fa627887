"""Real training, of a model small enough to learn two moves in a second."""

import json
import signal
import string

import chess
import pytest

from chesseval import Session, UsageError
from chesseval.coach.tuning.adapter import TrainingSettings
from chesseval.coach.tuning.pairs import TrainingPair
from chesseval.coach.tuning.prompts import move_request
from chesseval.core.spec import parse_spec

START = TrainingPair("game", chess.STARTING_FEN, chess.STARTING_FEN, "e4")
TEMPLATE = "{% for turn in messages %}{{ turn.content }}|{% endfor %}"


def check(spec):
    with Session() as session:
        session.check(spec)


@pytest.fixture(scope="module")
def tiny(local_models, tmp_path_factory):
    pytest.importorskip("peft", reason="needs the `train` extra")
    import tokenizers
    import torch
    import transformers

    folder, letters = tmp_path_factory.mktemp("tiny"), ["<end>", *string.printable]
    spelling = tokenizers.Tokenizer(
        tokenizers.models.BPE({c: n for n, c in enumerate(letters)}, [])
    )
    spelling.decoder = tokenizers.decoders.Fuse()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=spelling, eos_token="<end>", chat_template=TEMPLATE
    ).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=len(letters), num_hidden_layers=1, eos_token_id=0, initializer_range=0.2, **sizes
    )
    torch.manual_seed(0)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return folder


@pytest.fixture
def train(coach, games, tiny, tmp_path):
    coach("pairs", *games, "--player=Magnus Carlsen", "--out", tmp_path / "pairs")
    usual = ("--model", tiny, "--out", tmp_path / "adapter", "--learning-rate=0.01", "--device=cpu")
    return lambda *args: coach("train", tmp_path / "pairs", *usual, *args)


def test_adapter_learns_and_hf_plays_it_until_it_is_trained_again(train, tiny, ask, tmp_path):
    code, out, err = train("--epochs=30", "--json")
    record, adapter = json.loads(out), tmp_path / "adapter"
    before, after = record["before"], record["after"]
    assert (code, record) == (0, json.loads((adapter / "training.json").read_text()))
    assert after["loss_per_token"] < before["loss_per_token"] / 2
    assert (before["legal"]["count"], record["familiar"], record["learnt"]) == (0, 1, 240)
    assert after["legal"]["count"] >= after["as_played"]["count"] >= 1
    assert "training: 240/240 pairs" in err

    request, specs = move_request(chess.Board()), [f"hf/{adapter}", f"hf/{tiny},adapter={adapter}"]
    assert [ask(spec, request).text for spec in specs] == ["e4", "e4"]
    assert ask(specs[0], request).calls[0].cached
    assert ask(f"hf/{tiny}", request).text != "e4"
    train("--limit=1", "--learning-rate=0.000001")
    assert "e4" not in [ask(spec, request).text for spec in specs]


def test_seed_decides_the_weights(train, tmp_path):
    def weights(seed):
        train(f"--seed={seed}")
        return (tmp_path / "adapter" / "adapter_model.safetensors").read_bytes()

    assert weights(1) == weights(1) != weights(2)


def test_loss_is_on_the_move_alone_whatever_the_padding(tiny):
    import torch
    import transformers

    from chesseval.coach.tuning.learner import Learner

    learner = Learner(TrainingSettings(str(tiny), 1, 2, 0.01, 2, 0), "cpu")
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny)
    pairs, expected = [START, TrainingPair("game", chess.STARTING_FEN, "1.", "Nf3")], 0
    for prompt, move in map(learner.encode, pairs):
        labels = torch.tensor([[-100] * len(prompt) + move])
        expected += model(torch.tensor([prompt + move]), labels=labels).loss.item() * len(move)
    assert learner.loss(pairs) == (pytest.approx(expected, rel=1e-4), len("e4.Nf3."))


@pytest.mark.parametrize("template", [True, False], ids=["chat", "base"])
def test_training_sees_the_tokens_that_hf_sends(tiny, template):
    from chesseval.coach.tuning.learner import Learner
    from chesseval.providers.generation import Generator

    learner = Learner(TrainingSettings(str(tiny), 1, 2, 0.01, 2, 0), "cpu")
    generator = Generator(parse_spec(f"hf/{tiny}"), {}, str(tiny))
    if not template:
        learner._tokenizer.chat_template, generator.chat = None, False
    prompt, move = learner.encode(START)
    assert prompt == generator._encode_prompt(move_request(chess.Board()))
    assert generator.tokenizer.decode(move) == ("e4<end>" if template else " e4<end>")


def test_ctrl_c_keeps_what_was_learnt(train, ask, tmp_path, monkeypatch):
    from chesseval.coach.tuning.learner import Learner

    def interrupted(self, pairs, learn=Learner.learn):
        for number, step in enumerate(learn(self, pairs)):
            if number == 3:
                signal.raise_signal(signal.SIGINT)
            yield step

    monkeypatch.setattr(Learner, "learn", interrupted)
    code, out, _ = train("--epochs=5")
    assert (code, "Interrupted after 12/40 pairs" in out) == (130, True)
    assert json.loads((tmp_path / "adapter" / "training.json").read_text())["after"] is None
    assert ask(f"hf/{tmp_path}/adapter,max_tokens=2").reply.served_model.endswith("adapter")


def test_failure_in_a_late_batch_keeps_what_was_learnt(train, tmp_path, monkeypatch):
    from chesseval.coach.tuning.learner import Learner

    def failing(self, pairs, learn=Learner.learn):
        yield next(learn(self, pairs))
        raise RuntimeError("out of memory")

    monkeypatch.setattr(Learner, "learn", failing)
    code, _, err = train()
    assert (code, err.endswith("RuntimeError: out of memory\n")) == (1, True)
    assert json.loads((tmp_path / "adapter" / "training.json").read_text())["learnt"] == 4


def test_folder_that_is_no_adapter_is_neither_written_nor_loaded(train, tiny, tmp_path):
    files = sorted(tiny.iterdir())
    code, _, err = train("--out", tiny)
    assert (code, sorted(tiny.iterdir())) == (4, files)
    assert "neither empty nor an adapter" in err
    with pytest.raises(UsageError, match="is not an adapter's folder"):
        check(f"hf/{tiny},adapter={tmp_path}")


def test_later_adapter_and_pickled_weights_are_refused(train, tmp_path):
    train("--limit=1")
    adapter = tmp_path / "adapter"
    (adapter / "training.json").write_text('{"format": "chesseval-adapter", "version": 2}')
    with pytest.raises(UsageError, match="a later chesseval"):
        check(f"hf/{adapter}")
    (adapter / "adapter_model.safetensors").rename(adapter / "adapter_model.bin")
    with pytest.raises(UsageError, match=r"it has no adapter_model\.safetensors"):
        check(f"hf/{adapter}")


def test_bad_pair_and_bad_model_are_named(train, tmp_path):
    code, _, err = train("--model", tmp_path / "pairs")
    assert (code, "cannot load" in err, err.count("\n")) == (4, True, 1)
    record = tmp_path / "pairs" / "pairs.jsonl"
    record.write_text(record.read_text().replace('"move":"e4"', '"move":"e5"'))
    code, _, err = train()
    assert (code, "pairs.jsonl:" in err) == (4, True)
