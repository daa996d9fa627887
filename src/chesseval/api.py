"""The names that ``chesseval`` exports."""

from chesseval.board.moves import AmbiguousMoveError, IllegalMoveError, UnreadableMoveError
from chesseval.board.replies import read_move
from chesseval.core.assertions import assert_correct, assert_exact, assert_set
from chesseval.core.attempt import Attempt, Item, Outcome, Verdict
from chesseval.core.errors import Failure, ProviderError
from chesseval.core.hooks import hookimpl
from chesseval.core.provider import Provider
from chesseval.core.reply import Reply, Stop, Usage
from chesseval.core.request import Form, Image, Message, Request, Tool
from chesseval.core.suite import Model, Suite
from chesseval.retro.assertions import assert_event_set, assert_events, assert_replay
from chesseval.suites.retro.reward import terminal_reward

__all__ = [
    "AmbiguousMoveError",
    "Attempt",
    "Failure",
    "Form",
    "IllegalMoveError",
    "Image",
    "Item",
    "Message",
    "Model",
    "Outcome",
    "Provider",
    "ProviderError",
    "Reply",
    "Request",
    "Stop",
    "Suite",
    "Tool",
    "UnreadableMoveError",
    "Usage",
    "Verdict",
    "assert_correct",
    "assert_event_set",
    "assert_events",
    "assert_exact",
    "assert_replay",
    "assert_set",
    "hookimpl",
    "read_move",
    "terminal_reward",
]
