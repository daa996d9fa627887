"""How the site shows a suite's items and attempts, unless the suite has a presenter of its own."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

import chess

from chesseval.board.fen import FEN_PATTERN, board_of
from chesseval.core.attempt import Attempt, Item, Result
from chesseval.core.messages import Form
from chesseval.report.summary import server_name
from chesseval.site import shapes, steps
from chesseval.site.marks import add_reply
from chesseval.site.pages import (
    AttemptView,
    BoardView,
    ItemView,
    ShownText,
    shortened,
    shown_moves,
    whole,
)
from chesseval.site.privacy import public
from chesseval.traces.check.findings import AttemptCheck

GIST = 600
"""Characters of a prompt that stand beside the board. A question with options stands whole."""

_POSITION = re.compile(
    rf"(?:The position,|You are \w+ a chess position) in FEN: {FEN_PATTERN.pattern}\.?"
)
_HOW_TO_ANSWER = re.compile(r"\n(?:Analyze step by step|Give |Write |Reason as much)")


class Presenter:
    """Turns a suite's attempts into what its pages show. A suite may override any part."""

    success = "correct"
    """The word for an attempt that is right."""
    map_title = "Correct answers by task type"
    figure_title = ""
    lists_moves = False
    """Whether an item's page lists the moves in a column of their own, as suits a whole game."""

    def page_of(self, result: Result) -> str:
        """Return the id of the page that shows an attempt, beside the others of that id."""
        return result.item

    def outcome(self, result: Result) -> str:
        """Return how an attempt ended: its outcome, or win, draw, loss or unfinished."""
        return result.outcome

    def columns(self, result: Result) -> dict[str, str]:
        """Return what a list of attempts shows of one, by the title of each column."""
        return {"Answer": result.answer or "", "Key": result.expected or ""}

    def record(self, results: list[Result]) -> str | None:
        """Return a line that stands beside a model's count of right answers."""
        return None

    def figure(self, results: Mapping[str, list[Result]]) -> str | None:
        """Return an SVG drawing of some models' results, which are given by label."""
        return None

    def item_view(self, attempt: Attempt) -> ItemView:
        """Return the item as this attempt met it: its prompt, position and key."""
        item = attempt.item
        view = ItemView(list(prompts(attempt)), item.expected, asks=_gist(item))
        if board := _board(item):
            view.fen, view.check = item.fen, board.is_check()
            view.single = item.form is Form.MOVE
            view.flipped = view.single and board.turn == chess.BLACK
            view.shapes = shapes.shapes(item.expected, item.form, board)
            view.views = _given_moves(item, board) | _position("key", item.expected, item)
        return view

    def attempt_view(self, attempt: Attempt, checks: list[AttemptCheck | None]) -> AttemptView:
        """Return the model's replies and answer. ``checks`` has one for each of its turns."""
        item, view = attempt.item, AttemptView(facts=list(facts(attempt)))
        add_turns(view, attempt, checks)
        view.unsound = any(check and check.rests_on is not None for check in checks)
        answer = attempt.verdict and attempt.verdict.answer
        if answer and (board := _board(item)):
            view.shapes = shapes.shapes(answer, item.form, board)
            view.views = _position("answer", answer, item)
        return view


def _board(item: Item) -> chess.Board | None:
    with suppress(ValueError):
        return board_of(item.fen) if item.fen else None
    return None


def prompts(attempt: Attempt) -> Iterator[tuple[str, str]]:
    """Yield a title and a text for each part of the model's first request."""
    if not attempt.own_calls:
        yield "User", attempt.item.prompt
        return
    request = attempt.own_calls[0].request
    if request.system:
        yield "System", request.system
    for message in request.messages:
        pictures = ", with a picture" if message.images else ""
        yield message.role.capitalize() + pictures, message.text


def facts(attempt: Attempt) -> Iterator[tuple[str, str]]:
    """Yield a label and a text for each thing that is known of the model's last call."""
    if not attempt.own_calls:
        return
    call = attempt.own_calls[-1]
    reply, cap = call.reply, call.request.max_tokens
    known = {
        "token cap": f"{cap:,}" if cap else "",
        "stop reason": reply.stop_detail or reply.stop,
        "served by": server_name(reply),
        "warnings": "; ".join(reply.warnings),
    }
    yield from ((name, public(value)) for name, value in known.items() if value)


def add_turns(view: AttemptView, attempt: Attempt, checks: list[AttemptCheck | None]) -> None:
    """Add each of the model's turns, what was said to it between, and an agent's steps."""
    view.steps = steps.of_attempt(attempt)
    for number, (turn, check) in enumerate(zip(attempt.turns, checks, strict=False)):
        if number:
            message = turn.calls[0].request.messages[-1]
            title = message.role.capitalize()
            view.texts.append(ShownText(title, whole(message.text), searched=False))
        add_reply(view, turn.reply, check)


def _gist(item: Item) -> str:
    """Return how a prompt begins, after the position that the board shows anyway."""
    task = _HOW_TO_ANSWER.split(item.prompt)[0]
    task = re.sub(r"\n+", "\n", _POSITION.sub("", task)).strip()
    return task if item.form is Form.CHOICE else shortened(task, GIST)


def _given_moves(item: Item, board: chess.Board) -> dict[str, BoardView]:
    with suppress(ValueError, TypeError):  # Another suite may mean something else by "moves".
        if moves := item.given_moves:
            legal = board.copy()
            ucis = [legal.push_uci(move).uci() for move in moves]
            caption = "The moves that the question gives."
            return {
                "given": BoardView("Moves", caption, board.fen(), shown_moves(board.copy(), ucis))
            }
    return {}


def _position(name: str, text: str, item: Item) -> dict[str, BoardView]:
    """Return under this name the position that a key or an answer describes, if it is one."""
    described = shapes.placement(text, item.form)
    if described is None:
        return {}
    key = shapes.placement(item.expected, item.form)
    rings = shapes.differences(described, key) if key else []
    caption = f"The pieces as the {name} has them."
    if rings:
        caption += " Rings: unlike the key."
    return {name: BoardView(name.capitalize(), caption, described.board_fen(), shapes=rings)}
