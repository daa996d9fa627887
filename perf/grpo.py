"""A few steps of TRL's GRPO on SmolLM2-135M, with chesseval's data set and rewards.

It needs Stockfish and ``pip install trl``. The prompts list the legal moves behind one solved
example, or so small a model would never earn a reward, and there would be nothing to learn from.
"""

import argparse
from tempfile import TemporaryDirectory

import chess
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from chesseval import training

REWARDS = [
    training.correct_reward,
    training.legal_reward,
    training.engine_reward,
    training.format_reward,
]


def question(record):
    moves = " ".join(sorted(move.uci() for move in chess.Board(record["fen"]).legal_moves))
    return {"role": "user", "content": f"Legal moves: {moves}\nChoose one."}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=12)
    args = parser.parse_args()
    example, *records = training.best_moves(1 + args.steps, seed=1)
    shot = [
        question(example),
        {"role": "assistant", "content": f"FINAL ANSWER: {example['answer']}"},
    ]
    data = Dataset.from_list([record | {"prompt": [*shot, question(record)]} for record in records])
    with TemporaryDirectory() as folder:
        config = GRPOConfig(
            folder,
            max_steps=args.steps,
            per_device_train_batch_size=8,
            num_generations=8,
            max_completion_length=16,
            learning_rate=2e-5,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            use_cpu=True,
            bf16=False,
            gradient_checkpointing=False,
            disable_tqdm=True,
        )
        trainer = GRPOTrainer(args.model, reward_funcs=REWARDS, args=config, train_dataset=data)
        trainer.train()
    print("| step |", " | ".join(reward.__name__ for reward in REWARDS), "| gradient norm |")
    for log in trainer.state.log_history[:-1]:
        means = (f"{log[f'rewards/{reward.__name__}/mean']:.2f}" for reward in REWARDS)
        print(f"| {log['step']} |", " | ".join(means), f"| {log['grad_norm']:.1f} |")


if __name__ == "__main__":
    main()
