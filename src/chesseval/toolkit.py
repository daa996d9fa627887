"""What the built-in suites are made of, for plugins that need the same. See docs/reference.md."""

from chesseval.board import motifs
from chesseval.board.analysis import EngineLine, analysis_request
from chesseval.board.drawing import show_position
from chesseval.board.engine import Engine, find_stockfish
from chesseval.board.evaluation import Review, review_request
from chesseval.board.fen import FEN_PATTERN
from chesseval.board.moves import looks_like_move, parse_move, side_name
from chesseval.board.pgn import BadGame, GameText, read_records
from chesseval.board.referee import game_outcome, position_command
from chesseval.cli.stored import add_selection, print_json, selected_series
from chesseval.core.answers import final_answer, json_object
from chesseval.core.arguments import number, whole_number
from chesseval.core.attempt import unfinished
from chesseval.core.files import atomic_write, read_json_lines, read_lines
from chesseval.core.provider import innermost
from chesseval.core.spec import named
from chesseval.core.suite import file_names, judge_name, request_for
from chesseval.core.text import count, dollars, one_line, well_formed
from chesseval.core.thinking import split_thinking
from chesseval.embeddings import Embedder
from chesseval.judge import (
    JUDGE_FAILURES,
    FallbackSender,
    Unusable,
    consult,
    is_quoted,
    judge_request,
    object_schema,
    read_judgement,
)
from chesseval.reading.positions import read_positions
from chesseval.reading.replies import played_move
from chesseval.site.assets import board_assets
from chesseval.site.pages import (
    AttemptView,
    BoardView,
    BrokenMove,
    ItemView,
    ShownMove,
    ShownText,
    shown_moves,
)
from chesseval.site.presenter import Presenter
from chesseval.stats.intervals import out_of, rate
from chesseval.suites.games.openings import read_openings
from chesseval.traces.check.text import check_trace

# The first release's names for what has since been renamed.
Courier = FallbackSender
outcome = game_outcome
present = show_position
question = request_for
replacing = atomic_write

# Clearer names for what it exported under a common word.
count_with_noun = count
number_argument = number
whole_number_argument = whole_number
rate_with_interval = rate

__all__ = [
    "FEN_PATTERN",
    "JUDGE_FAILURES",
    "AttemptView",
    "BadGame",
    "BoardView",
    "BrokenMove",
    "Courier",
    "Embedder",
    "Engine",
    "EngineLine",
    "FallbackSender",
    "GameText",
    "ItemView",
    "Presenter",
    "Review",
    "ShownMove",
    "ShownText",
    "Unusable",
    "add_selection",
    "analysis_request",
    "atomic_write",
    "board_assets",
    "check_trace",
    "consult",
    "count",
    "count_with_noun",
    "dollars",
    "file_names",
    "final_answer",
    "find_stockfish",
    "game_outcome",
    "innermost",
    "is_quoted",
    "json_object",
    "judge_name",
    "judge_request",
    "looks_like_move",
    "motifs",
    "named",
    "number",
    "number_argument",
    "object_schema",
    "one_line",
    "out_of",
    "outcome",
    "parse_move",
    "played_move",
    "position_command",
    "present",
    "print_json",
    "question",
    "rate",
    "rate_with_interval",
    "read_json_lines",
    "read_judgement",
    "read_lines",
    "read_openings",
    "read_positions",
    "read_records",
    "replacing",
    "request_for",
    "review_request",
    "selected_series",
    "show_position",
    "shown_moves",
    "side_name",
    "split_thinking",
    "unfinished",
    "well_formed",
    "whole_number",
    "whole_number_argument",
]
