"""What the built-in suites are made of, for plugins that need the same. See docs/reference.md."""

from chesseval.analysis.embeddings import Embedder
from chesseval.analysis.intervals import out_of, rate
from chesseval.analysis.traces import check_trace
from chesseval.board.drawing import FEN_PATTERN, present
from chesseval.board.engine import Engine, find_stockfish
from chesseval.board.evaluation import Review, review_request
from chesseval.board.moves import looks_like_move, parse_move
from chesseval.board.pgn import BadGame, read_records
from chesseval.board.referee import outcome, position_command
from chesseval.core.answers import final_answer, json_object, split_thinking
from chesseval.core.arguments import number, whole_number
from chesseval.core.attempt import unfinished
from chesseval.core.files import read_json_lines, read_lines, replacing
from chesseval.core.suite import question
from chesseval.core.text import count, dollars, one_line
from chesseval.site.assets import board_assets
from chesseval.suites.retro.delivery import Courier
from chesseval.suites.tasks.boards import read_positions

__all__ = [
    "FEN_PATTERN",
    "BadGame",
    "Courier",
    "Embedder",
    "Engine",
    "Review",
    "board_assets",
    "check_trace",
    "count",
    "dollars",
    "final_answer",
    "find_stockfish",
    "json_object",
    "looks_like_move",
    "number",
    "one_line",
    "out_of",
    "outcome",
    "parse_move",
    "position_command",
    "present",
    "question",
    "rate",
    "read_json_lines",
    "read_lines",
    "read_positions",
    "read_records",
    "replacing",
    "review_request",
    "split_thinking",
    "unfinished",
    "whole_number",
]
