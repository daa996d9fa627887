"""Data sets and reward functions for reinforcement learning, as TRL's GRPO trainer takes them."""

from chesseval.training.datasets import best_moves, questions, records, retro_problems
from chesseval.training.rewards import correct_reward, engine_reward, format_reward, legal_reward

__all__ = [
    "best_moves",
    "correct_reward",
    "engine_reward",
    "format_reward",
    "legal_reward",
    "questions",
    "records",
    "retro_problems",
]
