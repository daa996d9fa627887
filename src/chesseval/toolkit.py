"""What the built-in suites are made of, for plugins that need the same. See docs/reference.md."""

from chesseval.board.drawing import show_position
from chesseval.board.engine import Engine, find_stockfish
from chesseval.board.evaluation import Review, review_request
from chesseval.board.fen import FEN_PATTERN
from chesseval.board.moves import looks_like_move, parse_move
from chesseval.board.pgn import BadGame, read_records
from chesseval.board.referee import game_outcome, position_command
from chesseval.core.answers import final_answer, json_object, split_thinking
from chesseval.core.arguments import number, whole_number
from chesseval.core.attempt import unfinished
from chesseval.core.files import atomic_write, read_json_lines, read_lines
from chesseval.core.suite import request_for
from chesseval.core.text import count, dollars, one_line
from chesseval.embeddings import Embedder
from chesseval.judge import FallbackSender
from chesseval.reading.positions import read_positions
from chesseval.site.assets import board_assets
from chesseval.stats.intervals import out_of, rate
from chesseval.traces.check.text import check_trace

# Second names, which the first release gave or which say more than its own.
Courier = FallbackSender
outcome = game_outcome
present = show_position
question = request_for
replacing = atomic_write
count_with_noun = count
number_argument = number
whole_number_argument = whole_number
rate_with_interval = rate

__all__ = [
    "FEN_PATTERN",
    "BadGame",
    "Courier",
    "Embedder",
    "Engine",
    "FallbackSender",
    "Review",
    "atomic_write",
    "board_assets",
    "check_trace",
    "count",
    "count_with_noun",
    "dollars",
    "final_answer",
    "find_stockfish",
    "game_outcome",
    "json_object",
    "looks_like_move",
    "number",
    "number_argument",
    "one_line",
    "out_of",
    "outcome",
    "parse_move",
    "position_command",
    "present",
    "question",
    "rate",
    "rate_with_interval",
    "read_json_lines",
    "read_lines",
    "read_positions",
    "read_records",
    "replacing",
    "request_for",
    "review_request",
    "show_position",
    "split_thinking",
    "unfinished",
    "whole_number",
    "whole_number_argument",
]
