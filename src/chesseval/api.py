"""The names that ``chesseval`` exports."""

from typing import TYPE_CHECKING

from chesseval.board.moves import AmbiguousMoveError, IllegalMoveError, UnreadableMoveError
from chesseval.core.assertions import assert_correct, assert_exact, assert_set
from chesseval.core.attempt import Attempt, Item, Outcome, Result, Score, Verdict
from chesseval.core.datasets import DataSet
from chesseval.core.errors import (
    ChessevalError,
    DataUnavailable,
    Failure,
    ProviderError,
    UsageError,
)
from chesseval.core.leaderboard import Leaderboard, ModelResults, RatedPlayer, Rating
from chesseval.core.messages import (
    Form,
    Hint,
    Image,
    Message,
    Reply,
    Request,
    Stop,
    Tool,
    ToolCall,
    Usage,
)
from chesseval.core.plugins import hookimpl, installed_settings_type
from chesseval.core.provider import Agent, Heartbeat, Provider
from chesseval.core.settings import Option
from chesseval.core.spec import ModelSpec
from chesseval.core.suite import Model, Recall, Section, Suite
from chesseval.reading.marking import assert_move
from chesseval.reading.replies import read_move
from chesseval.report.export import read_results
from chesseval.report.series import Series
from chesseval.retro.grading.grades import assert_event_set, assert_events, assert_replay
from chesseval.runner.offline import grade, load
from chesseval.runner.session import Session
from chesseval.runner.tracker import Tracker
from chesseval.suites.retro.answers import retro_tasks, terminal_reward

if TYPE_CHECKING:
    from chesseval.core.settings import RunSettings as Settings
else:

    def __getattr__(name: str) -> object:
        # Its fields come from the plugins, which may themselves be importing this module.
        if name == "Settings":
            return installed_settings_type()
        raise AttributeError(name)


__all__ = [
    "Agent",
    "AmbiguousMoveError",
    "Attempt",
    "ChessevalError",
    "DataSet",
    "DataUnavailable",
    "Failure",
    "Form",
    "Heartbeat",
    "Hint",
    "IllegalMoveError",
    "Image",
    "Item",
    "Leaderboard",
    "Message",
    "Model",
    "ModelResults",
    "ModelSpec",
    "Option",
    "Outcome",
    "Provider",
    "ProviderError",
    "RatedPlayer",
    "Rating",
    "Recall",
    "Reply",
    "Request",
    "Result",
    "Score",
    "Section",
    "Series",
    "Session",
    "Settings",
    "Stop",
    "Suite",
    "Tool",
    "ToolCall",
    "Tracker",
    "UnreadableMoveError",
    "Usage",
    "UsageError",
    "Verdict",
    "assert_correct",
    "assert_event_set",
    "assert_events",
    "assert_exact",
    "assert_move",
    "assert_replay",
    "assert_set",
    "grade",
    "hookimpl",
    "load",
    "read_move",
    "read_results",
    "retro_tasks",
    "terminal_reward",
]
