"""A conftest.py that gives the chessqa suite made-up questions: its own are not ours to ship."""

from pathlib import Path

from chesseval.core.datasets import DataSet

DataSet.paths = lambda self: [Path(__file__).with_name("questions.jsonl")]
